"""What "Why?" says of chains, own towns, named towns and countries."""

from dataclasses import replace

import pytest

from directories.models import Branch, Exclusion, Switches
from links.reports import editions
from links.reports.explain.answers import explain
from links.reports.explain.checks import Examiner
from links.reports.units import KILOMETRES, MILES
from tests.factories import BranchFactory, CustomerFactory, DirectoryFactory, LocalityFactory
from tests.links.admin.helpers import branch_of, save, text_of
from tests.links.published import command_output
from tests.links.test_verdicts import forms, inbound, why

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]

IN_AUSTIN, IN_DALLAS = "Dune Plumbing’s branch at 1 Elm St, Austin", "Dune Plumbing’s branch in Dallas"


@pytest.fixture(autouse=True)
def fresh_catalogue():
    editions._today.cache_clear()


@pytest.fixture
def elm(cast):
    """Dune's second branch, in Austin."""
    return BranchFactory(customer=cast.dune, address="1 Elm St")


def form_of(branch):
    return f"branch/{branch.pk}/change/"


def page_of(site, town):
    return explain(f"{site.domain}/plumber/{town.slug}/").page


def cause(answer):
    return answer.verdict.partition(". ")[2]


def texts(answer):
    return [check.text for check in answer.today]


def test_the_branch_that_serves_a_town_and_is_in_the_radius_is_named(cast, elm, build):
    build()
    page, link = page_of(cast.dune, cast.buda), inbound(cast.dune, "austin-guide.example/plumber/buda-tx/")
    assert page.branches == link.branches == [(elm.pk, "branch at 1 Elm St, Austin")]
    assert f"{IN_AUSTIN} serves Buda, TX: 14.4 miles away, within its 25 miles." in texts(page)
    assert f"{IN_AUSTIN} is 0.0 miles away; the radius is 30. Austin Guide covers 1 of its 2 open branches." in texts(
        link
    )
    assert f"{IN_AUSTIN} serves Buda, TX, and Austin Guide covers that branch." in texts(link)
    assert len(inbound(cast.dune, directory=cast.national).branches) == 2
    assert not page_of(cast.acme, cast.buda).branches

    said = "Visitors see the branch at 1 Elm St, Austin."
    assert said in command_output("explain_link", page.url)
    viewer, editor = why({"url": page.url}), why({"url": page.url}, "view_customer")
    assert said in text_of(viewer)
    assert (form_of(elm) in viewer.text, form_of(elm) in editor.text) == (False, True)


def test_l2_a_chains_far_pages_are_not_linked_through_its_near_branch(cast, elm):
    answer = inbound(cast.dune, "austin-guide.example/plumber/dallas-tx/")
    assert cause(answer) == (
        f"{IN_DALLAS}, which serves Dallas, TX, is 182.0 miles away, and Austin Guide lists businesses within 30 miles."
    )
    assert forms(answer) == [f"directory/{cast.local.pk}/change/", form_of(branch_of(cast.dune))]
    save(BranchFactory.build(customer=cast.dune, city="Waxahachie", latitude=32.5, longitude=-96.85))
    assert "in Waxahachie, the nearest that serves Dallas, TX, is" in (
        inbound(cast.dune, "austin-guide.example/plumber/dallas-tx/").verdict
    )


def test_when_no_branch_is_in_range_the_closest_is_named(cast, elm):
    waco = LocalityFactory(name="Waco", latitude=31.55, longitude=-97.15)
    guide = DirectoryFactory(name="Waco Guide", latitude=31.55, longitude=-97.15)
    assert cause(page_of(cast.dune, waco)) == (
        f"{IN_DALLAS} comes closest to Waco, TX: it is 87.4 miles away, and serves towns within 25 miles."
    )
    assert cause(inbound(cast.dune, directory=guide)) == (
        f"{IN_DALLAS}, its nearest, is 87.4 miles away, and Waco Guide lists businesses within 30 miles."
    )


def test_a_closed_branch_is_the_cause_before_the_next_build_and_after_it(cast, elm, build):
    build()
    save(elm, status="closed")
    page, link = page_of(cast.dune, cast.buda), inbound(cast.dune, directory=cast.local)
    assert page.verdict == f"This page has been taken down. {IN_AUSTIN}, which served Buda, TX, has closed."
    assert link.verdict == (
        f"Austin Guide no longer links to Dune Plumbing. {IN_AUSTIN}, which Austin Guide covered, has closed."
    )
    assert forms(page) == forms(link) == [form_of(elm)]
    assert "at once" in page.outlook
    assert page_of(cast.dune, cast.dallas).is_served
    # Reopening it would not give the Austin Guide a link to Dallas.
    assert "closed" not in inbound(cast.dune, "austin-guide.example/plumber/dallas-tx/").verdict

    build()
    assert page_of(cast.dune, cast.buda).verdict == f"There is no such page. {cause(page)}"
    save(elm, status="open")
    assert page_of(cast.dune, cast.buda).verdict == "This page does not exist yet. It will after the next update."


def test_of_two_closed_branches_the_one_that_the_build_still_has_is_the_cause(cast, elm, build):
    BranchFactory(customer=cast.dune, city="Buda", latitude=30.08, longitude=-97.84, status="closed")
    build()
    save(elm, status="closed")
    assert forms(page_of(cast.dune, cast.buda)) == [form_of(elm)]


def test_a_closed_branch_costs_a_listing_where_an_uncovered_one_keeps_the_page(cast, elm, build):
    branch_of(cast.dune).localities.set([cast.dallas, cast.buda])
    BranchFactory(customer=cast.dune, localities=[cast.round_rock])
    build()
    save(elm, status="closed")
    assert page_of(cast.dune, cast.buda).branches == [(branch_of(cast.dune).pk, "branch in Dallas")]
    assert inbound(cast.dune, "austin-guide.example/plumber/buda-tx/").verdict.endswith(
        f"no longer links to Dune Plumbing. {IN_AUSTIN}, which served Buda, TX, has closed."
    )


def test_a_held_branch_is_not_said_to_have_closed(cast, elm, build):
    build()
    Branch.objects.filter(pk=elm.pk).update(status="closed", went_missing=True, withdrawal_held=True)
    page = page_of(cast.dune, cast.buda)
    assert page.verdict == (
        f"This page is published, for now. {IN_AUSTIN}, which served Buda, TX, is missing from the latest list of "
        "customers."
    )
    assert forms(page) == ["customer/import/"]


def test_a_chain_with_every_branch_closed_is_led_to_its_branches(cast, elm):
    for branch in (elm, branch_of(cast.dune), branch_of(cast.acme)):
        save(branch, status="closed")
    page = page_of(cast.dune, cast.buda)
    assert (cause(page), forms(page)) == ("Dune Plumbing has no open branch.", [f"branch/?customer={cast.dune.pk}"])
    assert cause(page_of(cast.acme, cast.buda)) == "Acme Plumbing is no longer a customer."


def test_a_hidden_street_is_in_no_sentence_for_the_customer(cast, elm, build):
    build()
    save(elm, hide_address=True)
    assert page_of(cast.dune, cast.buda).branches == [(elm.pk, "branch in Austin")]
    save(elm, status="closed")
    assert (
        cause(page_of(cast.dune, cast.buda)) == "Dune Plumbing’s branch in Austin, which served Buda, TX, has closed."
    )


def test_p1_named_towns_replace_the_radius(cast):
    branch = branch_of(cast.acme)
    branch.localities.set([cast.dallas])
    assert "Acme Plumbing serves Dallas, TX: 182.0 miles away, one of the towns that it names." in texts(
        page_of(cast.acme, cast.dallas)
    )
    page = page_of(cast.acme, cast.austin)
    assert cause(page) == "Acme Plumbing has pages for a chosen list of towns, and Austin, TX is not on it."
    assert forms(page) == [form_of(branch)]
    save(cast.dallas, active=False)
    assert cause(inbound(cast.acme, directory=cast.local)) == (
        "Acme Plumbing has pages only for national keywords, and Austin Guide is a local directory."
    )
    assert cause(explain("acme.example/plumber/").page) == (
        "No site has pages for any of the towns that Acme Plumbing has chosen."
    )


def test_l2_covered_branches_whose_towns_are_all_excluded_are_not_blamed_on_a_rule(cast, elm):
    for town in (cast.austin, cast.buda, cast.round_rock):
        save(Exclusion(customer=cast.dune, locality=town))
    assert cause(inbound(cast.dune, directory=cast.local)) == (
        "Every town that Dune Plumbing serves from the branches that Austin Guide covers is excluded."
    )


def test_p1_an_own_town_leads_to_its_switch_under_rules_that_have_one(cast):
    Switches.objects.create(pk=1, own_towns=False)
    branch = save(branch_of(cast.acme), city="Buda", service_miles=5)
    page = page_of(cast.acme, cast.buda)
    assert cause(page) == (
        "Acme Plumbing is in Buda, TX, but the network does not yet give every business pages for its own town."
    )
    assert forms(page) == ["switches/", form_of(branch)]

    snapshot = editions.today(None).snapshot
    first_rules = editions.CatalogueView(replace(snapshot, options=replace(snapshot.options, rules_version=1)))
    check = Examiner(first_rules, is_today=False).serves(cast.acme.pk, cast.buda.pk)
    assert check.text == "Acme Plumbing does not serve Buda, TX: 14.4 miles away; it serves within 5."

    save(Switches.load(), own_towns=True)
    assert "Acme Plumbing serves Buda, TX: 14.4 miles away, its own town." in texts(page_of(cast.acme, cast.buda))


def test_another_country_is_a_cause_and_has_its_own_unit(cast):
    berlin = {"latitude": 52.52, "longitude": 13.40, "country": "DE"}
    customer = CustomerFactory(name="Rohr", city="Berlin", state="", categories=["plumbing"], **berlin)
    LocalityFactory(name="Berlin", state="", **berlin)
    hamburg = LocalityFactory(name="Hamburg", state="", country="DE", latitude=53.55, longitude=9.99)
    szczecin = LocalityFactory(name="Szczecin", state="", country="PL", latitude=53.43, longitude=14.55)
    guide = DirectoryFactory(name="Hamburg Guide", latitude=53.55, longitude=9.99)
    save(cast.national, country="US")
    assert cause(page_of(customer, hamburg)) == "Hamburg is 255.1 km away, and Rohr has pages for towns within 40.2 km."
    assert cause(page_of(customer, szczecin)) == (
        "Szczecin is in another country, and Rohr has pages only for towns in its own."
    )
    assert cause(inbound(customer, directory=guide)) == (
        "Rohr is 255.1 km away, and Hamburg Guide lists businesses within 48.3 km."
    )
    abroad = inbound(customer, directory=cast.national)
    assert cause(abroad) == "Rohr is in another country, and Home Directory lists only businesses in its own."
    assert forms(abroad) == [f"directory/{cast.national.pk}/change/", form_of(branch_of(customer))]


def test_a_distance_never_reads_as_on_the_wrong_side_of_its_limit():
    assert KILOMETRES.against(30.01, 30) == ("48.30", "48.28")
    assert KILOMETRES.against(30, 30) == ("48.3", "48.3")
    assert MILES.against(1000.04, 1000) == ("1,000.04", "1,000")
    assert MILES.against(0, 0) == ("0.0", "0")
