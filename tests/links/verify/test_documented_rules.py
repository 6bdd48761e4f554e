"""docs/rules.md: its example rule works as it says, and the functions that it names exist."""

import pkgutil
import re
import sys

import pytest

from links.graph import ids
from links.models import Link, Page
from tests.factories import LocalityFactory
from tests.installation import ROOT

PAGE = (ROOT / "docs" / "rules.md").read_text()
RULES, _, LISTINGS = PAGE.partition("\n## Listings")


def test_each_rule_leads_to_its_code():
    rows = [line.split(" | ") for line in RULES.splitlines() if re.match(r"\| [PL]\d+ \|", line)]
    assert [row[0][2:] for row in rows] == [f"P{n}" for n in range(1, 5)] + [f"L{n}" for n in range(1, 11)]
    for *_, planned_by, checked_by in rows:
        for package, cell in (("plan", planned_by), ("verify", checked_by)):
            for name in re.findall(r"`(.+?)`", cell):
                assert callable(pkgutil.resolve_name(f"links.{package}.{name}"))


def test_each_rule_is_read_for_listings():
    named = re.findall(
        r"[PL]\d+", " ".join(re.findall(r"^\| ([PL]\d[^|]*)\|", LISTINGS.split("\n## ")[0], re.MULTILINE))
    )
    assert sorted(named) == sorted(re.findall(r"^\| ([PL]\d+) \|", RULES, re.MULTILINE))


@pytest.fixture
def example_rule(tmp_path, monkeypatch):
    (tmp_path / "house_rules.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    yield re.search(r"`LINK_RULES=(.+?)`", PAGE)[1]
    sys.modules.pop("house_rules", None)


@pytest.fixture
def over_the_border(cast):
    """Acme is registered in Oklahoma, and only Texans serve Sulphur, Oklahoma."""
    cast.acme.branches.update(state="OK")
    return LocalityFactory(name="Sulphur", state="OK", latitude=32.8, longitude=-96.8)


@pytest.mark.django_db(databases="__all__")
def test_the_example_rule(cast, over_the_border, example_rule, build, verify, settings):
    def inbound_localities(customer):
        targets = Link.objects.filter(external=True).values_list("target", flat=True)
        return {ids.locality_of(target) for target in targets if ids.site_of(target) == customer.pk}

    def has_page(site):
        return Page.objects.filter(id=ids.pack(site.pk, cast.plumber.pk, over_the_border.pk)).exists()

    build()
    assert has_page(cast.national)
    assert cast.austin.pk in inbound_localities(cast.acme)

    settings.LINK_RULES = [example_rule]
    build()
    assert inbound_localities(cast.acme) == {ids.NO_LOCALITY}
    assert inbound_localities(cast.dune) == {ids.NO_LOCALITY, cast.dallas.pk}
    assert has_page(cast.dune)
    assert not has_page(cast.national)
    assert verify().complaint == ""

    source, target = (ids.pack(site.pk, cast.plumber.pk, cast.austin.pk) for site in (cast.local, cast.acme))
    Link.objects.filter(source=source, position=0).update(target=target)
    assert "LINK_RULES: a rule added as code refuses a link (1)" in verify().out
    build(repair=True)
    assert verify().complaint == ""


@pytest.mark.django_db(databases="__all__")
def test_a_rule_that_has_gone_is_a_refusal(cast, example_rule, build, verify, settings, monkeypatch):
    settings.LINK_RULES = [example_rule]
    build()
    monkeypatch.delattr(example_rule)
    assert verify().complaint.startswith(f"The published build names {example_rule!r}, which cannot be imported")
