"""Stored data in an older format opens, and data in a newer one is refused and left as it is."""

import hashlib
import json
import zlib
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pytest
from django.core.management import CommandError
from django.urls import reverse
from hypothesis import example, given, settings
from hypothesis import strategies as st

from directories.models import Customer, OptOut, Switches
from links import plan
from links.arrays import Columns, Flags, Floats, Ints, Texts
from links.database.catalogue import take_snapshot
from links.graph import snapshot
from links.graph.formats import Format, decode_table, if_absent
from links.graph.snapshot import Snapshot
from links.models import Build, Link, Page, Pointer
from links.nightly import keeper
from links.nightly.compatibility import snapshot_to_judge
from links.nightly.operations import rollback_links
from links.nightly.publishing import pointer_value
from links.nightly.sites import SiteState
from links.pagestore import page_store
from links.pagestore.base import FORMAT_NUMBER, MARK, NEWEST, POINTER, WITHDRAWN, WITHDRAWN_STAMP, dictionary_name
from links.pagestore.withdrawn import FORMAT as WITHDRAWN_FORMAT
from links.pagestore.withdrawn import Withdrawn, publish_withdrawn
from links.pagestore.withdrawn_changes import on_catalogue_changed
from links.plan import planner
from tests.links.published import command_output, exported, served
from tests.pages.helpers import ACME, api, api_urls, get

uses_database = pytest.mark.django_db(databases="__all__")


@dataclass(frozen=True, eq=False)
class Shops(Columns):
    id: Ints
    country: Texts = field(metadata=if_absent(""))
    is_open: Flags = field(metadata=if_absent(True))


def test_a_column_that_was_not_stored_takes_its_default():
    shops = decode_table(Shops, {"id": [4, 7], "country": ["US", "CA"]})
    assert (shops.country.tolist(), shops.is_open.tolist(), shops.is_open.dtype) == (["US", "CA"], [True, True], bool)


def test_a_missing_column_with_no_default_is_named():
    with pytest.raises(ValueError, match="Shops lack the column id"):
        decode_table(Shops, {"country": ["US"]})


@pytest.mark.parametrize(
    ("stored", "steps"),
    [(b'{"steps":[]}', [1, 3]), (b'{"format":2,"steps":[]}', [3]), (b'{"format":4,"steps":[]}', [])],
)
def test_upgrade_steps_run_in_order_from_the_stored_format(stored, steps):
    upgrades = {3: lambda document: document["steps"].append(3), 1: lambda document: document["steps"].append(1)}
    assert Format("It", 4, upgrades).decode(stored) == {"steps": steps}


def test_a_list_that_the_withdrawn_set_lacks_is_empty():
    assert Withdrawn(b'{"quit":[5]}', date(2026, 1, 1)).sites == {5}


@pytest.mark.parametrize("first_id", [1, ord("{"), 0x66227B])  # The last begins as a document does: {"f
def test_a_site_state_opens_from_either_format(first_id):
    columns = [[first_id, first_id + 1], [-(2**63), 2**63 - 1], [14, 28]]
    old = SiteState.of(Build(site_state=np.array(columns, "<i8").tobytes()))
    new = SiteState.of(Build(site_state=old.to_bytes()))
    assert [column.tolist() for column in new.columns().values()] == [*columns, [0, 0], [0, 0]]


def pack(document):
    return zlib.compress(json.dumps(document, separators=(",", ":")).encode())


def unpack(packed):
    return json.loads(zlib.decompress(packed))


@uses_database
def test_an_older_snapshot_gets_a_derived_table_and_an_empty_one(cast, monkeypatch):
    def pin_every_site(document):
        site_ids = document["sites"]["id"]
        document["pins"] = {"customer": site_ids, "directory": [0] * len(site_ids)}

    document = json.loads(take_snapshot().to_json())
    del document["pins"], document["site_categories"]
    now = snapshot.FORMAT.number
    monkeypatch.setattr(snapshot, "FORMAT", Format("It", now + 1, {now: pin_every_site}))
    opened = Snapshot.unpack(pack(document))
    assert opened.pins.customer.tolist() == document["sites"]["id"]
    assert (len(opened.site_categories), opened.site_categories.site.dtype) == (0, np.int64)


@pytest.fixture
def two_builds(cast, build):
    OptOut.objects.create(customer=cast.crest, direction="inbound", ends_on=date(2999, 1, 1))
    build()
    Customer.objects.filter(pk=cast.dune.pk).update(status="quit")
    build()
    return cast


@pytest.fixture
def under_the_first_rules(monkeypatch):
    """Until `undo` is called on it, builds follow version 1 of the rules, with both switches off."""
    Switches(pk=1, read_new_columns=False, own_towns=False).save()
    with monkeypatch.context() as patch:
        patch.setattr(plan, "VERSION", 1)
        yield patch


def as_format_1(document):
    """Take out of a snapshot all that the first release did not write."""
    tables = (
        "sites keywords localities site_categories named_keywords opt_outs exclusions pins former_domains former_slugs"
    )
    options = "links_per_page localities_per_customer rules code"
    del document["sites"]["country"], document["localities"]["country"]
    return {
        "format": 1,
        "options": {name: document["options"][name] for name in options.split()},
        **{name: document[name] for name in tables.split()},
    }


@pytest.fixture
def in_format_1(either_store, under_the_first_rules, two_builds):
    """Rewrite two builds and the store as the first release wrote them."""
    under_the_first_rules.undo()
    store = page_store()
    for build in Build.objects.all():
        build.snapshot = pack(as_format_1(unpack(build.snapshot)))
        build.snapshot_digest = hashlib.sha256(zlib.decompress(build.snapshot)).hexdigest()
        state = SiteState.of(build)
        build.site_state = np.array([state.id, state.inputs, state.most_links], "<i8").tobytes()
        build.save()
        store.put({dictionary_name(build.pk): build.snapshot})
    withdrawn = json.loads(store.get(WITHDRAWN)[0])
    del withdrawn["format"]
    pointer = pointer_value(Pointer.load().published)
    store.put({POINTER: pointer, WITHDRAWN: json.dumps(withdrawn).encode(), WITHDRAWN_STAMP: b"first"})
    store.delete(FORMAT_NUMBER)
    return two_builds


def everything_stored():
    store, pointer = page_store(), Pointer.load()
    dictionaries = [dictionary_name(pointer.published_id), dictionary_name(pointer.previous_id)]
    named = store._get_unchecked(FORMAT_NUMBER, POINTER, WITHDRAWN, WITHDRAWN_STAMP, MARK, NEWEST, *dictionaries)
    return named, store.get_pages(store.all_pages()), pointer.published_id, sorted(Link.objects.values_list())


@uses_database
def test_format_1_is_served_and_verified_with_no_write_and_rolls_back(in_format_1):
    before = everything_stored()
    assert api_urls(ACME) == exported()[ACME][:8]
    command_output("verify_links", "--workers=1")
    assert everything_stored() == before
    assert snapshot_to_judge(Pointer.load().published).options.rules_version == 1

    rollback_links()
    assert served() == exported()
    command_output("verify_links", "--workers=1")


@uses_database
def test_a_new_format_alone_publishes_nothing(two_builds, build, monkeypatch):
    monkeypatch.setattr(snapshot, "FORMAT", Format("It", snapshot.FORMAT.number + 1))
    pointer = page_store().get(POINTER)
    assert take_snapshot().digest() != Pointer.load().published.snapshot_digest
    night = build()
    assert (night.status, night.pages_published, page_store().get(POINTER)) == ("unchanged", 0, pointer)


@uses_database
def test_an_upgrade_alone_rewrites_no_row_and_the_next_change_plans_only_its_sites(in_format_1, build, monkeypatch):
    rows = [sorted(model.objects.values_list()) for model in (Page, Link)]
    night = build()
    assert (night.status, night.pages_published) == ("published", 0)  # New rules are a reason to plan again.
    assert [sorted(model.objects.values_list()) for model in (Page, Link)] == rows
    assert json.loads(page_store().get(WITHDRAWN)[0])["format"] == WITHDRAWN_FORMAT.number

    planned = []
    monkeypatch.setattr(
        "links.nightly.passes.pages_of_sites",
        lambda net, sites: planned.extend(sites) or planner.pages_of_sites(net, sites),
    )
    Customer.objects.filter(pk=in_format_1.dune.pk).update(status="active")
    assert build().status == "published"
    assert in_format_1.dune.pk in planned
    assert in_format_1.acme.pk not in planned
    assert page_store().get(FORMAT_NUMBER) == [b"1"]
    command_output("verify_links", "--workers=1")


def newer_snapshot():
    return pack({"format": 99, "sites": "unreadable"})


def newer_records():
    page_store().put({FORMAT_NUMBER: b"99"})
    return "The page store"


def newer_withdrawn_set():
    page_store().put({WITHDRAWN: b'{"format":99,"quit":"unreadable"}', WITHDRAWN_STAMP: b"newer"})
    return "The withdrawn set"


def newer_dictionary():
    """The store serves a build that this database lacks, as after the database alone was restored."""
    page_store().put({POINTER: b"777:0:newer", dictionary_name(777): newer_snapshot()})
    return "A build's snapshot"


def newer_snapshot_in_the_database():
    Build.objects.filter(pk=Pointer.load().published_id).update(snapshot=newer_snapshot())
    return "A build's snapshot"


def newer_site_state():
    Build.objects.filter(pk=Pointer.load().published_id).update(site_state=b'{"format":99}')
    return "A build's site state"


IN_THE_STORE = [newer_records, newer_withdrawn_set, newer_dictionary]
WRITERS = ["build_links", "build_links --repair", "rollback_links", "refill_links"]


def assert_refused(command, name):
    with pytest.raises(CommandError, match=f"^{name} is in format 99, .* Install the newer release") as refused:
        command_output(*command.split())
    assert "\n" not in str(refused.value)


@uses_database
@pytest.mark.parametrize("make_newer", IN_THE_STORE)
def test_a_newer_store_is_refused_by_commands_and_servers(either_store, two_builds, make_newer, monkeypatch, caplog):
    assert get(ACME).status_code == 200
    name = make_newer()
    before = everything_stored()
    for command in [*WRITERS, "verify_links"]:
        assert_refused(command, name)
    assert everything_stored() == before

    monkeypatch.setattr("pages.responses._next_log", 0)
    caplog.clear()
    responses = get(ACME), api(ACME), get("https://acme.example/sitemap.xml"), get("http://localhost/healthz")
    assert [response.status_code for response in responses] == [503] * 4
    assert f"{name} is in format 99" in caplog.text


@uses_database
@pytest.mark.parametrize("make_newer", [newer_snapshot_in_the_database, newer_site_state])
def test_a_newer_build_is_neither_built_on_nor_rolled_back(two_builds, make_newer):
    name = make_newer()
    before = everything_stored()
    for command in WRITERS:
        assert_refused(command, name)
    assert everything_stored() == before


@uses_database
def test_a_newer_snapshot_is_neither_exported_nor_verified(two_builds):
    name = newer_snapshot_in_the_database()
    for command in ("export_links", "verify_links", f"explain_link {ACME}"):
        assert_refused(command, name)


@pytest.mark.django_db(databases="__all__", transaction=True)
@pytest.mark.parametrize("make_newer", IN_THE_STORE)
def test_the_keeper_leaves_a_newer_store_alone_and_says_so_once(two_builds, make_newer, monkeypatch, caplog):
    refills = []
    monkeypatch.setattr(keeper, "_start_refill", lambda: refills.append(1))
    name = make_newer()
    before, watching = everything_stored(), keeper.Keeper()
    for _ in range(4):
        watching.tick()
    assert (refills, everything_stored()) == ([], before)
    assert caplog.text.count(f"{name} is in format 99") == 1


@uses_database
@pytest.mark.parametrize("make_newer", IN_THE_STORE)
def test_a_first_build_does_not_clear_a_newer_store(cast, make_newer):
    name = make_newer()
    before = everything_stored()
    assert_refused("build_links", name)
    assert everything_stored() == before


@uses_database
def test_a_save_does_not_replace_a_newer_withdrawn_set(cast, caplog):
    newer_withdrawn_set()
    on_catalogue_changed([{"kind": "optout", "row_id": 1, "customer_id": 1, "old": {}, "new": {}}])
    assert page_store().get(WITHDRAWN_STAMP) == [b"newer"]
    assert "The withdrawn set is in format 99" in caplog.text


@uses_database
def test_damage_is_not_taken_for_a_newer_format(two_builds):
    page_store().put({FORMAT_NUMBER: b"?", WITHDRAWN: b"[", dictionary_name(Pointer.load().published_id): b"?"})
    publish_withdrawn()
    command_output("refill_links")
    command_output("verify_links", "--workers=1")
    assert page_store().get(FORMAT_NUMBER) == [b"1"]


@uses_database
def test_a_damaged_snapshot_does_not_stop_the_next_build(two_builds, build):
    Build.objects.update(snapshot=b"?")
    Customer.objects.filter(pk=two_builds.dune.pk).update(status="active")
    assert build().status == "published"
    assert served() == exported()


@uses_database
@pytest.mark.parametrize("command", [["build_links", "--dry-run"], ["verify_links"], ["export_links"]], ids=" ".join)
def test_a_command_that_needs_a_damaged_snapshot_says_how_to_mend_it(two_builds, command):
    Build.objects.update(snapshot=b"?")
    Customer.objects.filter(pk=two_builds.dune.pk).update(status="active")
    with pytest.raises(CommandError, match=r"snapshot is damaged\. Run build_links --repair"):
        command_output(*command)
    command_output("build_links", "--repair")
    command_output(*command)


@pytest.fixture
def under_newer_rules(cast, build):
    record = build()
    document = unpack(record.snapshot)
    document["options"]["rules_version"] = plan.VERSION + 1
    record.snapshot = pack(document)
    record.save()
    page_store().put({dictionary_name(record.pk): record.snapshot})
    return record


@uses_database
def test_a_build_under_newer_rules_is_served_but_not_judged(under_newer_rules):
    assert get(ACME).status_code == 200
    for command in (["verify_links"], ["explain_link", ACME]):
        with pytest.raises(CommandError, match=f"follows version {plan.VERSION + 1} of the rules"):
            command_output(*command)


@uses_database
def test_a_screen_that_needs_a_newer_snapshot_answers_503_and_mails_nobody(two_builds, admin_client, caplog):
    name = newer_snapshot_in_the_database()
    screen = reverse("admin:directories_customer_change", args=[two_builds.acme.pk])
    response = admin_client.get(screen, headers={"host": "localhost"})
    assert (response.status_code, f"{name} is in format 99" in response.text) == (503, True)
    assert [line.levelname for line in caplog.records if "format 99" in line.getMessage()] == ["WARNING"]
    assert "ERROR" not in [line.levelname for line in caplog.records]


@dataclass(frozen=True, eq=False)
class Mixed(Columns):
    number: Ints
    measure: Floats
    flag: Flags
    text: Texts


EDGES = [0.0, -0.0, 1e-4, 9.999e-5, 1e16, 9999999999999998.0, 0.1 + 0.2, float("nan"), float("-inf"), 5e-324]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1),
            st.floats() | st.floats(-180, 180) | st.sampled_from(EDGES),
            st.booleans(),
            st.text(st.characters(max_codepoint=127)) | st.sampled_from(["null", "é", "\ud800", "\x7f", "</", "😀"]),
        ),
        max_size=3,
    )
)
@example([(1, edge, True, "a") for edge in EDGES[:3]])
@example([(1, 9.999e-5, True, "\x7f")])
@example([(1, 1e16, True, "\ud800")])
@example([(1, float("nan"), True, 'null "\\/\b\x00\x1f')])
def test_a_table_is_written_in_the_bytes_that_stored_digests_were_taken_of(rows):
    table = snapshot.from_rows(Mixed, rows)
    plainly = {
        "format": 7,
        "options": {"a": [1]},
        "rows": {name: one.tolist() for name, one in table.columns().items()},
    }
    encoded = Format("A list", 7).encode({"options": {"a": [1]}, "rows": table})
    assert encoded == json.dumps(plainly, separators=(",", ":")).encode()
