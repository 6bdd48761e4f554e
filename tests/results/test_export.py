from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command

from directories.models import Customer, Keyword
from links.graph import ids
from results import counts, export, roll_up
from results.models import Kind
from tests.pages.helpers import ACME, GUIDE, get
from tests.results.helpers import PATH, exported

pytestmark = pytest.mark.django_db(databases="__all__")


def test_pages_are_exported_at_their_present_urls_before_and_after_a_roll_up(cast, build, monkeypatch):
    monkeypatch.setattr(export, "CUSTOMERS_AT_ONCE", 2)
    build()
    kept = roll_up.first_kept_day()
    old, eve = kept - timedelta(days=10), kept - timedelta(days=1)
    acme, bolt, guide = (
        ids.pack(site.pk, cast.plumber.pk, cast.austin.pk) for site in (cast.acme, cast.bolt, cast.local)
    )
    roofer = ids.pack(cast.crest.pk, cast.roofer.pk, ids.LIST)
    rows = {
        (old, acme, Kind.VIEW, 0): 5,
        (old, acme, Kind.ARRIVAL, cast.local.pk): 2,
        (eve, acme, Kind.GOOGLE, 0): 1,
        (eve, acme, Kind.BING, 0): 1,
        (eve, roofer, Kind.VIEW, 0): 9,
        (kept, acme, Kind.VIEW, 0): 1,
        (kept, acme, Kind.CALL, 0): 1,
        (kept, acme, Kind.CALL, cast.local.pk): 2,
        (kept, acme, Kind.ENQUIRY, 0): 4,
        (kept, bolt, Kind.WEBSITE, cast.local.pk): 7,
        (kept, guide, Kind.VIEW, 0): 8,
    }
    counts.store(sorted(((str(day), *key), number) for (day, *key), number in rows.items()))
    assert exported("--from", str(eve), "--site", "acme.example") == {ACME: (1, 2, 3, 4)}

    Customer.objects.filter(pk=cast.acme.pk).update(pages_url="https://www.acme.example/areas/")
    assert ACME in exported()  # Until the move is published.
    Customer.objects.filter(pk=cast.bolt.pk).update(hosting="listing", domain="")
    Customer.objects.filter(pk=cast.crest.pk).update(status="quit")
    Keyword.objects.filter(pk=cast.roofer.pk).update(status="retired")
    build(force=True)
    assert get("https://crest.example/roofer/").status_code == 410
    moved = f"https://www.acme.example/areas{PATH}"
    everything = {
        moved: (6, 2, 3, 4),
        f"{GUIDE}#bolt": (0, 0, 7, 0),
        "https://crest.example/roofer/": (9, 0, 0, 0),
        GUIDE: (8, 0, 0, 0),
    }
    assert exported() == everything
    assert exported("--site", "bolt") == {f"{GUIDE}#bolt": (0, 0, 7, 0)}

    while roll_up.roll_up_batch():
        assert exported() == everything
    month = ["--from", str(old.replace(day=1)), "--to", str(eve)]
    assert exported(*month, "--site", "https://www.acme.example/") == {moved: (5, 2, 0, 0)}
    assert exported("--from", str(kept), "--to", str(kept), "--site", "acme.example") == {moved: (1, 0, 3, 4)}
    for flag, whole in [("--from", old.replace(day=1)), ("--to", eve)]:
        with pytest.raises(CommandError, match=f"rolled up.*Use {flag} {whole},"):
            exported(flag, str(old))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--from", "3/4/2026"], "not a date such as"),
        (["--from", "2026-03-02", "--to", "2026-03-01"], "is after --to"),
        (["--site", "nobody.example"], "No site has"),
        (["--site", ""], "No site has"),
    ],
)
def test_a_wrong_flag_is_refused(flags, message):
    with pytest.raises(CommandError, match=message):
        exported(*flags)


def test_a_period_with_no_counting_is_said_to_be_one(capsys):
    call_command("export_results")
    output = capsys.readouterr()
    assert (len(output.out.splitlines()), output.err) == (1, "No server was counting on any of those days.\n")
