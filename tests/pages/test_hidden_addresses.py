"""A branch with `hide_address` gives away no street, ZIP code or coordinates, from the moment that it is saved."""

import json
import re
import zlib

import pytest

from directories.models import Branch
from links.nightly.operations import rollback_links
from links.pagestore import page_store
from links.pagestore.base import WITHDRAWN, WITHDRAWN_STAMP, dictionary_name
from pages import reader
from tests.pages.helpers import ACME, api, branch_in, edit, get, html, override

pytestmark = pytest.mark.django_db(databases="__all__")

HOUSE = {"address": "12 Secret Lane", "zip": "78759", "latitude": 30.40321, "longitude": -97.75123}
SECRETS = re.compile(r"Secret|secret-lane|78759|30\.403|97\.751")
ROUND_ROCK = "https://acme.example/plumber/round-rock-tx/"
# It prints every value in the context, with all their fields.
EVERYTHING = "{{ site }} {{ links }} {{ branches }} {{ groups }} {{ businesses }} {{ json_ld }} {{ description }}"


def leaks():
    urls = list(map(reader.current_edition().dictionary.url, page_store().all_pages().tolist()))
    files = [f"https://acme.example/{name}" for name in ("site.css", "icon.svg", "missing/")]
    answers = [*map(get, urls + files), *map(api, urls)]
    return {secret for answer in answers for secret in SECRETS.findall(answer.text)}


@pytest.mark.parametrize("overridden", [False, True])
@pytest.mark.parametrize("is_chain", [False, True])
def test_it_leaves_every_answer_at_once_and_stays_out_after_a_rollback(cast, build, data_dir, overridden, is_chain):
    house = cast.acme.branches.get()
    edit(house, key="12-secret-lane", web_page="https://shop.acme.example/12-secret-lane", **HOUSE)
    if is_chain:
        branch_in(cast.dallas, cast.acme, "Dallas")
    if overridden:
        for name in ("base.html", "error.html", "site.css", "icon.svg"):
            override(data_dir, "all", name, EVERYTHING)
    build()
    assert leaks() == {"Secret", "secret-lane", "78759"} | ({"30.403", "97.751"} if overridden else set())
    edit(house, hide_address=True)
    assert leaks() == set()
    build()
    rollback_links()
    assert leaks() == set()


def test_templates_get_blanks_the_town_and_the_distance_from_its_centre(cast, build, data_dir):
    edit(cast.acme, **HOUSE)
    build()
    place = "{{ site.address }}|{{ site.zip }}|{{ site.latitude }}|{{ site.longitude }}|{{ site.town }}|"
    override(data_dir, "all", "customer.html", place + "{{ miles|distance }}")
    cards = "{% for link in businesses %}{{ link.site.name }}: {{ link.miles|distance }};{% endfor %}"
    override(data_dir, "all", "directory.html", cards)
    assert get(ROUND_ROCK).text == "12 Secret Lane|78759|30.40321|-97.75123|Austin, TX|9 miles"
    edit(cast.acme, hide_address=True)
    assert get(ROUND_ROCK).text == "||||Austin, TX|17 miles"
    assert "Acme Plumbing: 17 miles;" in get("https://austin-guide.example/plumber/round-rock-tx/").text


def test_a_branch_with_no_own_town_is_measured_from_its_nearest_locality(cast, build):
    edit(cast.acme, city="Jollyville", hide_address=True, **HOUSE)
    build()
    assert "17 miles from Austin" in get(ACME).text


def test_the_order_of_branches_is_from_the_towns_centre(cast, build):
    edit(cast.acme, latitude=30.30)
    house = branch_in(cast.austin, cast.acme, "House", **HOUSE)
    build()

    def first_branches():
        return [html(url).all("h3")[0]["text"] for url in (ACME, ROUND_ROCK)]

    assert first_branches() == ["Acme Plumbing", "House"]
    edit(house, hide_address=True)
    assert first_branches() == ["House", "Acme Plumbing"]


def test_a_build_from_before_branches_is_served_and_obeys_both_withdrawals(cast, build):
    # The migration gives each customer's branch the customer's row id.
    branches = list(Branch.objects.all())
    Branch.objects.all().delete()
    for branch in branches:
        branch.pk = branch.customer_id
        branch.save()
    edit(cast.acme, **HOUSE)
    store, name = page_store(), dictionary_name(build().pk)
    snapshot = json.loads(zlib.decompress(store.get(name)[0])) | {"format": 2}
    for table in ("branches", "named_localities", "profiles", "branch_towns", "chain_localities"):
        del snapshot[table]
    del snapshot["sites"]["country"], snapshot["localities"]["country"]
    store.put({name: zlib.compress(json.dumps(snapshot).encode()), WITHDRAWN: b'{"format":2}', WITHDRAWN_STAMP: b"old"})

    assert "9 miles from Round Rock" in get(ROUND_ROCK).text
    assert leaks() == {"Secret", "78759"}
    edit(cast.acme, hide_address=True)
    assert "17 miles from Round Rock" in get(ROUND_ROCK).text
    assert leaks() == set()
    edit(cast.acme.branches.get(), status="closed")
    assert get(ROUND_ROCK).status_code == 410
