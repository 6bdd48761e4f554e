"""A cut-off file takes no site down: its mass withdrawal is held until a person decides."""

import pytest

from directories import edits, holds
from directories.exporting import export_lines
from directories.models import Customer
from links.errors import TooMuchRemoved
from links.nightly.build import BuildOptions
from links.nightly.operations import rollback_links
from links.pagestore import withdrawn
from links.preview.dry_run import preview
from tests.directories.conftest import load, run_import, small_gazetteer  # noqa: F401
from tests.directories.test_admin import act
from tests.directories.test_import import STAFF
from tests.directories.test_transfer import confirm, upload

pytestmark = pytest.mark.django_db(databases="__all__")

EVERYONE = range(10)
TOWNS = "id,name,state,lat,lng\n" + "".join(f"{n},Town {n},TX,30.{n:02},-97\n" for n in range(11))
KEYWORDS = "phrase,category\n" + "".join(f"service {n},trade\n" for n in range(10))


def listing(numbers, quit=()):
    rows = (f"{n},C{n},c{n}.example,30.05,-97,trade,{'quit' if n in quit else ''}\n" for n in numbers)
    return "id,name,domain,lat,lng,categories,status\n" + "".join(rows)


@pytest.fixture
def sync(load, django_capture_on_commit_callbacks):  # noqa: F811
    def run(file, *flags):
        with django_capture_on_commit_callbacks(execute=True):
            return load("--sync", *flags, customers=file)

    return run


@pytest.fixture(autouse=True)
def published(load, build, settings):  # noqa: F811
    """Ten customers with 1,100 pages between them."""
    settings.ADMINS = [("", "ops@linkloom.example")]
    load(localities=TOWNS, keywords=KEYWORDS, customers=listing(EVERYONE))
    assert build().pages == 1100


@pytest.fixture
def gone(client):
    """Return the customers whose sites answer 410, once the keeper has had its turn."""

    def look():
        withdrawn.publish_withdrawn()
        answers = {n: client.get("/", secure=True, headers={"host": f"c{n}.example"}).status_code for n in EVERYONE}
        assert set(answers.values()) <= {200, 410}
        return {n for n in EVERYONE if answers[n] == 410}

    return look


@pytest.mark.parametrize("rows", [0, 1, 7])
def test_a_cut_off_file_withdraws_nobody_and_says_so(sync, gone, build, mailoutbox, rows):
    result = sync(listing(range(rows)), "--verbosity=0")
    assert gone() == set()
    assert Customer.objects.filter(status="quit").count() == 10 - rows
    said = f"The withdrawal of {10 - rows} customers is held"
    assert said in result.err
    assert [said in mail.body for mail in mailoutbox] == [True]
    with pytest.raises(TooMuchRemoved, match=said):
        build()
    assert gone() == set()


def test_no_withdrawn_set_ever_names_a_held_customer(sync, monkeypatch):
    before, documents, stamp_of = withdrawn.current_document(), set(), withdrawn.stamp_of
    monkeypatch.setattr(withdrawn, "stamp_of", lambda document: documents.add(document) or stamp_of(document))
    sync(listing([0]))
    withdrawn.publish_withdrawn()
    assert documents == {before}


def test_builds_are_refused_during_a_hold_even_if_they_would_remove_little(sync, build, monkeypatch):
    monkeypatch.setattr("links.nightly.guard.MOST_REMOVED", 1)
    sync(listing(range(7)))
    assert "is held" in preview().run.message
    with pytest.raises(TooMuchRemoved, match="is held"):
        build()


def test_a_fifth_is_withdrawn_at_once_and_small_syncs_add_up(sync, gone):
    assert "held" not in sync(listing(range(8))).err
    assert gone() == {8, 9}
    assert "1 customer is held" in sync(listing(range(7))).err
    assert gone() == {8, 9}


def test_the_count_starts_again_with_each_build(sync, gone, build):
    sync(listing(range(8)))
    build(force=True)
    sync(listing(range(7)))
    assert gone() == {7, 8, 9}


def test_a_small_network_holds_nothing(sync, gone, monkeypatch):
    monkeypatch.setattr(holds, "HELD_ABOVE_PAGES", 1100)
    sync(listing([0]))
    assert gone() == set(range(1, 10))


def test_newcomers_do_not_water_a_hold_down(sync, gone):
    for _ in range(2):
        assert "3 customers is held" in sync(listing([*range(7), *range(10, 30)])).err
    assert gone() == set()


def test_the_whole_file_ends_the_hold_and_withdraws_those_who_really_left(sync, gone, build):
    sync(listing([0]))
    assert "is held" not in sync(listing(range(9))).err
    assert gone() == {9}
    assert build().status == "published"


def test_a_held_customer_whose_row_is_refused_was_not_missing(sync, gone):
    sync(listing([0]))
    sync(listing(EVERYONE).replace("c9.example,30.05", "c9.example,north"), "--skip-invalid")
    assert (gone(), holds.notice(), Customer.objects.get(key="9").status) == (set(), "", "active")


def test_a_row_that_says_quit_is_never_held(sync, gone):
    sync(listing(range(5), quit=range(4)))
    assert gone() == {0, 1, 2, 3}
    sync(listing(range(6), quit=[0, 1, 2, 3, 5]))  # Number 5 was held.
    assert gone() == {0, 1, 2, 3, 5}


def test_a_forced_build_ends_the_hold_for_good(sync, gone, build):
    sync(listing(range(5)))
    preview(options=BuildOptions(force=True))
    assert gone() == set()
    build(force=True)
    assert (gone(), holds.notice()) == ({5, 6, 7, 8, 9}, "")
    rollback_links()
    assert gone() == {5, 6, 7, 8, 9}
    assert "5 customers is held" in sync(listing([])).err
    assert gone() == {5, 6, 7, 8, 9}


def test_staff_can_withdraw_or_restore_one_held_customer(sync, gone, admin_client):
    sync(listing([0]))
    assert "1 customer marked as quit" in act(admin_client, "customer", "quit", Customer.objects.get(key="1")).text
    restored = Customer.objects.get(key="2")
    for restored.status in "active", "quit":
        edits.save(restored, STAFF)
    sync(listing([0]))
    assert gone() == {1, 2}


def test_importing_an_export_leaves_a_hold_as_it_is(sync, gone):
    sync(listing([0]))
    assert "9 customers is held" in sync("".join(export_lines("customers", Customer.objects.all()))).err
    assert gone() == set()


def test_a_dry_run_and_the_preview_say_beforehand_that_it_will_be_held(sync, admin_client, mailoutbox):
    said = "the withdrawal of 9 customers will be held"
    assert said in sync(listing([0]), "--dry-run").err
    preview = upload(admin_client, listing([0]), sync="on")
    assert said in preview.text
    assert (holds.notice(), mailoutbox) == ("", [])
    assert "The withdrawal of 9 customers is held" in confirm(admin_client, preview).text


def test_the_dashboard_shows_a_hold_while_it_lasts(sync, admin_client):
    sync(listing([0]))
    assert "The withdrawal of 9 customers is held" in admin_client.get("/admin/").text
    sync(listing(EVERYONE))
    assert "is held" not in admin_client.get("/admin/").text
