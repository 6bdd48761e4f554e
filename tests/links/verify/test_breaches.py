"""Each rule is broken in the database, named by `verify_links`, and mended by `build_links --repair`."""

import zlib
from dataclasses import replace

import numpy as np
import pytest
from django.db.models import F

from directories.models import Pin, Switches
from links.database.graph import hashed_ids
from links.graph import ids
from links.graph.snapshot import Snapshot
from links.models import Build, Link, Page, Pointer
from links.nightly.operations import refill_links
from tests.factories import BranchFactory, CustomerFactory, DirectoryFactory, LocalityFactory

pytestmark = pytest.mark.django_db(databases="__all__")


@pytest.fixture
def caught(verify, build):
    def check(rule, words):
        result = verify()
        assert rule in result.rules
        assert [line for line in result.out.splitlines() if line.startswith(f"{rule}: ") and words in line], result.out
        assert "build_links --repair" in result.complaint
        build(repair=True)
        mended = verify()
        assert mended.complaint == "", mended.out
        return result

    return check


def links_of(page):
    return list(Link.objects.filter(source=page).order_by("position").values_list("target", flat=True))


def set_links(page, targets):
    Link.objects.filter(source=page).delete()
    Link.objects.bulk_create(
        Link(source=page, position=position, target=target, external=ids.site_of(target) != ids.site_of(page))
        for position, target in enumerate(targets)
    )


def set_last_link(page, target):
    set_links(page, [*links_of(page)[:-1], target])


def drop_links(page, site):
    set_links(page, [target for target in links_of(page) if ids.site_of(target) != site.pk])


def add_page(page):
    [hashed_id] = hashed_ids(np.array([page])).tolist()
    rest = {"digest": 0, "face": 0, "businesses": 0, "built_in": 1, "changed_in": 1}
    Page.objects.create(id=page, site=ids.site_of(page), hashed_id=hashed_id, **rest)


def remove_pages(*pages):
    Page.objects.filter(id__in=pages).delete()
    Link.objects.filter(source__in=pages).delete()


def test_p1_a_locality_that_is_not_served(network, caught):
    add_page(network.page(network.acme, place=network.dallas))
    assert "  https://acme.example/plumber/dallas-tx/\n" in caught("P1", "does not serve").out


def test_p1_a_served_locality_is_missing(network, caught):
    remove_pages(network.page(network.crest, network.roofer, network.buda))
    caught("P1", "that it serves")


def test_p1_an_own_town_is_missing(network, build, caught):
    network.crest.branches.update(city="Buda", service_miles=0)
    build()
    remove_pages(network.page(network.crest, network.roofer, network.buda))
    caught("P1", "that it serves")


def test_p1_own_towns_count_as_the_switch_stood_for_the_build(network, build, verify, caught):
    network.crest.branches.update(city="Buda", service_miles=0)
    Switches(pk=1, own_towns=False).save()
    build()
    Switches(pk=1, own_towns=True).save()
    assert verify().complaint == ""
    add_page(network.page(network.crest, network.roofer, network.buda))
    caught("P1", "does not serve")


def test_p1_named_localities_replace_the_radius(network, build, caught):
    network.crest.branches.get().localities.set([network.dallas])
    build()
    add_page(network.page(network.crest, network.roofer, network.austin))
    caught("P1", "does not serve")
    remove_pages(network.page(network.crest, network.roofer, network.dallas))
    caught("P1", "that it serves")


def test_p1_a_locality_of_another_country(network, build, caught):
    next_door = LocalityFactory(country="MX")
    build()
    add_page(network.page(network.acme, place=next_door))
    caught("P1", "does not serve")


@pytest.fixture
def chain(network, build):
    """Dune, of Dallas, opens a branch in Austin that serves Austin alone. So the Austin Guide lists it there."""
    branch = BranchFactory(customer=network.dune, service_miles=0)
    build()
    return branch


def test_p1_a_locality_that_only_a_closed_branch_served(network, chain, build, caught):
    chain.status = "closed"
    chain.save()
    build()
    add_page(network.page(network.dune))
    caught("P1", "does not serve")


@pytest.mark.parametrize(
    ("table", "column"), [("chain_localities", "locality"), ("branch_towns", "own_town"), ("branch_towns", "nearest")]
)
def test_p1_as_page_views_are_told_it(network, chain, caught, table, column):
    record = Pointer.load().published
    snapshot = Snapshot.unpack(record.snapshot)
    rows = getattr(snapshot, table)
    wrong = replace(rows, **{column: np.where(rows.branch == chain.pk, network.buda.pk, getattr(rows, column))})
    record.snapshot = zlib.compress(replace(snapshot, **{table: wrong}).to_json())
    record.save()
    refill_links()
    assert caught("P1", "which localities its branches serve").rules == {"P1"}


def test_p2_a_page_is_missing(network, caught):
    remove_pages(network.page(network.acme))
    caught("P2", "lacks a page")


def test_p2_a_keyword_that_the_customer_does_not_have(network, caught):
    add_page(network.page(network.acme, network.roofer))
    caught("P2", "does not have its keyword")


def test_p2_a_page_of_a_customer_that_quit(network, build, caught):
    network.crest.status = "quit"
    network.crest.save()
    build()
    add_page(network.page(network.crest, network.roofer))
    caught("P2", "not active")


def test_p3_a_page_for_a_customer_outside_the_radius(network, caught):
    add_page(network.page(network.local, place=network.dallas))
    caught("P3", "does not list")


def test_p3_a_page_for_a_branch_outside_the_radius(network, chain, caught):
    add_page(network.page(network.local, place=network.dallas))
    caught("P3", "does not list")


def test_p3_a_page_for_a_customer_in_another_country(network, build, caught):
    abroad = DirectoryFactory(national=True, country="MX")
    build()
    add_page(network.page(abroad))
    caught("P3", "does not list")


def test_p4_a_far_locality_that_a_branch_in_the_radius_names_is_missing(network, chain, build, caught):
    chain.localities.set([network.dallas])
    build()
    remove_pages(network.page(network.local, place=network.dallas))
    caught("P4", "lacks a page")


def test_p4_a_page_is_missing(network, caught):
    remove_pages(network.page(network.national, place=network.dallas))
    caught("P4", "lacks a page")


def test_p4_a_national_keyword_on_a_local_directory(network, caught):
    add_page(ids.pack(network.local.pk, network.guide.pk, ids.NO_LOCALITY))
    caught("P4", "does not carry")


def test_l1_a_customer_links_to_a_customer(network, caught):
    set_last_link(network.page(network.acme), network.page(network.bolt))
    out = caught("L1", "another customer (1)").out
    assert "  https://acme.example/plumber/austin-tx/ -> https://bolt.example/plumber/austin-tx/\n" in out


def test_l2_a_customer_outside_the_radius(network, caught):
    set_last_link(network.page(network.dune, place=network.dallas), network.page(network.local))
    caught("L2", "outside its radius")


def test_l2_a_customer_in_another_country(network, build, caught):
    abroad = DirectoryFactory(national=True, country="MX")
    build()
    set_last_link(network.page(network.acme), network.page(abroad))
    caught("L2", "its country")


@pytest.mark.parametrize("direction", ["inbound", "outbound"])
def test_l2_a_chain_where_only_a_branch_outside_the_radius_serves(network, chain, build, caught, direction):
    # Acme gives the Austin Guide a Dallas page, so both ends of the link exist.
    network.acme.branches.get().localities.set([network.austin, network.dallas])
    build()
    guide, dune = (network.page(site, place=network.dallas) for site in (network.local, network.dune))
    if direction == "inbound":
        set_last_link(guide, dune)
    else:
        set_last_link(dune, guide)
    assert "L5" not in caught("L2", "no branch in its radius serves").rules


def test_l2_another_locality(network, caught):
    page = network.page(network.local)
    set_links(page, [network.page(network.acme, place=network.buda), *links_of(page)[1:]])
    caught("L2", "changes keyword or locality")


def test_l3_inbound(network, caught):
    set_last_link(network.page(network.national), network.page(network.shy))
    caught("L3", "inbound")


def test_l3_outbound_for_one_directory(network, caught):
    set_last_link(network.page(network.mute), network.page(network.local))
    caught("L3", "outbound")


def test_l4_itself(network, caught):
    set_last_link(network.page(network.acme), network.page(network.acme))
    caught("L4", "itself")


def test_l4_twice_to_a_page(network, caught):
    page = network.page(network.acme)
    set_last_link(page, links_of(page)[3])
    caught("L4", "twice to one page")


def test_l4_twice_to_a_site(network, caught):
    set_last_link(network.page(network.local), network.page(network.national, place=network.buda))
    caught("L4", "twice to one other site")


@pytest.mark.parametrize("target", ["inside", "outside", 0, -1, 2**63 - 1])
def test_l5_a_target_that_does_not_exist(network, caught, target):
    missing = {
        "inside": network.page(network.acme, network.roofer),
        "outside": network.page(network.local, place=network.dallas),
    }
    set_last_link(network.page(network.acme), missing.get(target, target))
    caught("L5", "leads to a page that does not exist")


def test_l5_a_source_that_does_not_exist(network, caught):
    Page.objects.filter(id=network.page(network.acme)).delete()
    caught("L5", "starts from a page that does not exist")


def test_l5_another_keyword_on_another_site(network, caught):
    set_last_link(network.page(network.local), network.page(network.national, network.roofer))
    caught("L5", "changes keyword")


def test_l5_an_unrelated_page_in_place_of_a_related_one(network, caught):
    page, related = network.page(network.acme), network.page(network.acme, network.emergency)
    set_links(page, [target for target in links_of(page) if target != related])
    caught("L5", "passes over a related page")


@pytest.mark.parametrize("site", ["acme", "local"])
def test_l6_a_free_slot(network, caught, site):
    page = network.page(getattr(network, site))
    set_links(page, links_of(page)[:-1])
    caught("L6", "free slots")


def test_l6_too_many_links(network, caught):
    page = network.page(network.national)
    spare = Page.objects.filter(site=network.national.pk, businesses__gt=0).exclude(id__in=[page, *links_of(page)])
    set_links(page, [*links_of(page), spare[0].id])
    caught("L6", "more than 14")


def test_l7_a_page_that_only_spares_lead_to(network, caught):
    orphan = network.page(network.acme)
    for link in Link.objects.filter(target=orphan, external=False):
        set_links(link.source, [*(target for target in links_of(link.source) if target != orphan), orphan])
    caught("L7", "no shown link")


def test_l8_a_directory_page_without_a_customer(network, caught):
    drop_links(network.page(network.local, network.roofer), network.crest)
    caught("L8", "shows no customer")


def test_l8_a_customer_page_without_a_directory(network, caught):
    drop_links(network.page(network.dune, place=network.dallas), network.national)
    caught("L8", "shows no directory")


@pytest.mark.parametrize(("source", "target"), [("local", "national"), ("national", "local")])
def test_l8_local_and_national_do_not_link(network, caught, source, target):
    drop_links(network.page(getattr(network, source)), getattr(network, target))
    caught("L8", "other scope")


def test_l9_a_customer_is_never_shown(network, caught):
    for page in Page.objects.filter(site=network.local.pk):
        drop_links(page.id, network.bolt)
    caught("L9", "never shows")


def test_l9_the_report_must_name_who_is_left_out(cast, build, verify, caught):
    CustomerFactory.create_batch(9, keywords=[cast.roofer], service_miles=0)
    record = build()
    assert len(record.report["left_out"]) >= 6
    assert verify().complaint == ""
    Build.objects.update(report={**record.report, "left_out": []})
    caught("L9", "never shows")


def test_l9_the_report_must_not_name_others(network, caught):
    Build.objects.update(report={"left_out": [{"directory": network.local.pk, "site": network.acme.pk}]})
    caught("L9", "no page of its is full")


def test_exclusions_a_page(network, caught):
    add_page(network.page(network.bolt, network.drains))
    caught("exclusions", "has a page")


def test_exclusions_a_link(network, caught):
    set_last_link(network.page(network.local, network.drains), network.page(network.bolt, network.drains))
    caught("exclusions", "a link leads")


def test_pins_a_pinned_customer_is_second(network, caught):
    page = network.page(network.local)
    first, second, *rest = links_of(page)
    assert first == network.page(network.acme)
    set_links(page, [second, first, *rest])
    caught("pins", "ahead of a pinned")


def test_pins_a_pin_outside_the_radius_earns_no_slot(network, build, caught):
    Pin.objects.create(customer=network.dune, directory=network.local)
    build()
    page = network.page(network.local)
    set_links(page, [network.page(network.dune, place=network.dallas), *links_of(page)[1:]])
    caught("pins", "ahead of a pinned")


def test_order_the_ring_link_comes_before_the_directories(network, caught):
    page = network.page(network.acme)
    first, second, ring, *rest = links_of(page)
    set_links(page, [ring, first, second, *rest])
    caught("order", "wrong kind")


def test_rows_a_gap_in_the_positions(network, caught):
    page = network.page(network.acme)
    Link.objects.filter(source=page, position=len(links_of(page)) - 1).update(position=40)
    assert caught("rows", "positions").rules == {"rows"}


@pytest.mark.parametrize("external", [True, False])
def test_rows_link_external(network, caught, external):
    Link.objects.filter(source=network.page(network.acme)).update(external=external)
    assert caught("rows", "Link.external").rules == {"rows"}


@pytest.mark.parametrize("column", ["site", "hashed_id", "businesses"])
def test_rows_a_column_of_a_page(network, caught, column):
    Page.objects.filter(id=network.page(network.local)).update(**{column: F(column) + 1})
    assert caught("rows", f"Page.{column}").rules == {"rows"}


def test_rows_a_home_is_missing(network, caught):
    remove_pages(ids.home_of(network.acme.pk))
    assert "  https://acme.example/\n" in caught("rows", "is missing").out


def test_rows_an_empty_keyword_list(network, caught):
    add_page(ids.pack(network.acme.pk, network.roofer.pk, ids.LIST))
    caught("rows", "leads to no page")


def test_rows_a_page_of_an_unknown_site(network, caught):
    add_page(ids.pack(700_000, network.plumber.pk, network.austin.pk))
    assert "(site 700000, " in caught("rows", "no known site").out


@pytest.mark.parametrize("site", [700_000, -700_000])
def test_l5_a_link_of_an_unknown_site(network, caught, site):
    set_links(ids.pack(site, 1, 1), [network.page(network.acme)])
    caught("L5", "starts from a page that does not exist")


def test_rows_of_a_build_that_never_ran(network, caught):
    page = network.page(network.acme)
    Page.objects.filter(id=page).update(built_in=Pointer.load().published_id + 50)
    caught("rows", "a later build")


@pytest.mark.parametrize("total", ["pages", "links"])
def test_rows_the_totals_of_the_build(network, caught, total):
    Build.objects.update(**{total: 7})
    assert caught("rows", f"says 7 {total}").rules == {"rows"}


def test_examples_are_capped_and_counted(network, verify):
    Link.objects.filter(position=0).update(target=F("source"))
    lines = verify().out.splitlines()
    heading = lines.index(f"L4: a page links to itself ({Pointer.load().published.pages})")
    assert [line.startswith("  https://") for line in lines[heading + 1 : heading + 5]] == [True, True, True, False]
