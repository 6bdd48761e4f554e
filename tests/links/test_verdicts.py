"""The sentences with which "Why?" opens, and the remedies that it offers, for each kind of answer."""

import re
from datetime import date

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from directories.models import Customer, Exclusion, OptOut, Pin
from links.reports.explain.answers import explain
from pages import reader
from tests.factories import CustomerFactory, DirectoryFactory, LocalityFactory
from tests.links.admin.helpers import branch_of, save, text_of
from tests.links.published import command_output

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]

GUIDE_PAGE = "https://austin-guide.example/plumber/austin-tx/"
ON_GUIDE_PAGE = "Austin Guide’s page for “plumber” in Austin, TX"


def inbound(customer, url="", directory=None):
    return explain(url, customer, directory).links[0]


def forms(answer):
    return [remedy.url.removeprefix("/admin/directories/") for remedy in answer.remedies]


def why(query, *permissions):
    """Ask on the screen, as a user who has just these permissions beside that to view builds."""
    user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=["view_build", *permissions]))
    client = Client(headers={"host": "localhost"})
    client.force_login(user)
    return client.get("/admin/links/why/", query)


def never(links):
    return links.source.id < 0


def broken(links):
    raise KeyError("licence")


def test_a_keyword_list_is_asked_about_its_own_keyword(cast, build):
    build()
    roofer = inbound(cast.acme, "austin-guide.example/roofer/")
    assert roofer.verdict == (
        "Austin Guide does not link to Acme Plumbing for “roofer”. “roofer” is not one of Acme Plumbing’s keywords."
    )
    assert forms(roofer) == [f"customer/{cast.acme.pk}/change/"]
    assert inbound(cast.acme, "austin-guide.example/plumber/").verdict == (
        "Austin Guide links to Acme Plumbing from 3 pages for “plumber”."
    )
    assert inbound(cast.acme, "austin-guide.example").verdict == "Austin Guide links to Acme Plumbing from 9 pages."


def test_a_home_or_list_with_nothing_left_is_withdrawn(cast, build):
    build()
    save(Exclusion(customer=cast.crest, keyword=cast.roofer))
    home = explain("crest.example").page
    assert home.verdict == "This page has been taken down. All of Crest Roofing’s keywords or towns are excluded."
    assert forms(home) == [f"exclusion/?customer={cast.crest.pk}"]
    for town in (cast.austin, cast.buda, cast.round_rock):
        save(Exclusion(customer=cast.acme, locality=town))
    assert explain("acme.example/plumber/").page.verdict == (
        "This page has been taken down. Every town that Acme Plumbing serves is excluded."
    )
    assert explain("acme.example").page.is_served  # It still leads to the national keyword's page.


def test_staffs_note_on_an_opt_out_is_in_no_answer(cast, build):
    build()
    rule = save(OptOut(customer=cast.acme, direction="inbound", ends_on=date(2999, 3, 4), reason="Rude; owes us"))
    assert "Rude" not in command_output("explain_link", GUIDE_PAGE, "--customer", "acme")
    assert "Rude" not in text_of(why({"url": GUIDE_PAGE, "customer": cast.acme.pk}))
    answer = inbound(cast.acme, GUIDE_PAGE)
    assert answer.verdict == (
        f"{ON_GUIDE_PAGE} no longer links to Acme Plumbing. "
        "Acme Plumbing has opted out of links from all directories until 4 March 2999."
    )
    assert forms(answer) == [f"optout/{rule.pk}/change/"]
    assert "at once" in answer.outlook
    build()
    assert inbound(cast.acme, GUIDE_PAGE).outlook == "A change to this shows after the next build."


def test_a_second_opt_out_hides_the_first_ones_end(cast):
    save(OptOut(customer=cast.acme, ends_on=date(2999, 3, 4)))
    OptOut.objects.create(customer=cast.acme, directory=cast.local, source="import")
    answer = inbound(cast.acme, GUIDE_PAGE)
    assert "until" not in answer.verdict
    assert ["imported file" in remedy.advice for remedy in answer.remedies] == [True, False]


def test_a_remedy_is_a_link_only_for_those_who_may_use_its_form(cast):
    rule = save(OptOut(customer=cast.acme))
    query, form = {"url": GUIDE_PAGE, "customer": cast.acme.pk}, f"/admin/directories/optout/{rule.pk}/change/"
    assert form in why(query, "change_optout").text
    viewer = why(query, "view_optout")
    assert form not in viewer.text
    assert "End the opt-out" in text_of(viewer)
    assert form in command_output("explain_link", GUIDE_PAGE, "--customer", "acme")


def test_l9_the_draw_is_told_with_the_pages_where_the_customer_is_shown(cast, build):
    rivals = [CustomerFactory(key=f"rival-{n}", categories=["plumbing"]) for n in range(15)]
    build()
    answers = {rival: inbound(rival, GUIDE_PAGE) for rival in rivals}
    spare, loser, winner = (
        next(rival for rival, answer in answers.items() if words in answer.verdict)
        for words in ("is in reserve", "is not among them", "links to")
    )
    draw = f"{ON_GUIDE_PAGE} shows 6 of the 17 businesses listed there, chosen by a draw."
    for rival, standing in ((spare, "is in reserve for it"), (loser, "is not among them")):
        others = int(re.search(r"from (\d+) page", inbound(rival, directory=cast.local).verdict)[1])
        assert answers[rival].verdict.startswith(f"{draw} {rival.name} {standing}, but is on {others} other page")
        assert len(answers[rival].elsewhere) == min(others, 5)
        assert forms(answers[rival])[0] == f"pin/add/?customer={rival.pk}&directory={cast.local.pk}"
    assert not answers[winner].remedies

    save(winner, status="quit")
    assert "It shows 6 of the 16 businesses listed there" in explain(GUIDE_PAGE).page.verdict


def test_l9_pins_are_not_called_a_draw_and_no_weight_beats_them(cast, build):
    for rival in CustomerFactory.create_batch(6, categories=["plumbing"]):
        Pin.objects.create(customer=rival, directory=cast.local)
    build()
    answer = inbound(cast.acme, GUIDE_PAGE)
    assert answer.verdict == (
        f"{ON_GUIDE_PAGE} shows 6 of the 8 businesses listed there, all of them featured. "
        "Acme Plumbing is in reserve for it, and is on no other page of Austin Guide."
    )
    assert forms(answer) == [f"pin/add/?customer={cast.acme.pk}&directory={cast.local.pk}"]
    assert inbound(cast.acme, directory=cast.local).verdict == (
        "Austin Guide does not link to Acme Plumbing. "
        "Each page has room for only a few businesses, and others come first."
    )


def test_l8_a_customers_page_draws_its_directories(cast, build):
    directories = [cast.local, cast.national, *DirectoryFactory.create_batch(3)]
    build()
    answers = [explain("acme.example/plumber/austin-tx/", directory=one).links[1] for one in directories]
    lost = [answer.verdict for answer in answers if not answer.is_shown]
    assert len(lost) == 2
    assert all("shows 3 of the 5 directories that it may link to, chosen by a draw." in verdict for verdict in lost)


def test_each_refusal_names_its_cause_and_its_form(cast, build, settings):
    settings.LOCALITIES_PER_CUSTOMER = 3
    LocalityFactory(name="Tiny", latitude=30.4, population=5)
    cast.local.categories.set([cast.plumber.category])
    town = save(Exclusion(customer=cast.acme, locality=cast.buda))
    keyword = save(Exclusion(customer=cast.acme, keyword=cast.emergency))
    save(cast.bolt, status="quit")
    save(cast.drains, status="paused")
    save(cast.national, status="paused")
    build()
    acme, dune = (f"branch/{branch_of(site).pk}/change/" for site in (cast.acme, cast.dune))
    bolt = f"customer/{cast.bolt.pk}/change/"
    guide, national = (f"directory/{site.pk}/change/" for site in (cast.local, cast.national))

    def said(customer, path="", site="austin-guide.example"):
        answer = inbound(customer, f"{site}/{path}")
        return answer.verdict.partition(f" does not link to {customer.name}")[2].partition(". ")[2], forms(answer)

    assert said(cast.dune) == (
        "Dune Plumbing is 182.0 miles away, and Austin Guide lists businesses within 30 miles.",
        [guide, dune],
    )
    assert said(cast.crest) == ("Austin Guide covers none of Crest Roofing’s keywords.", [guide])
    assert said(cast.crest, "roofer/austin-tx") == ("Austin Guide does not cover “roofer”.", [guide])
    assert said(cast.acme, "plumber/dallas-tx") == (
        "Dallas, TX is 182.0 miles away, and Acme Plumbing has pages for towns within 25 miles.",
        [acme],
    )
    assert said(cast.acme, "plumber/tiny-tx") == (
        "A business has pages for 3 towns at most, its nearest and then the largest, and Tiny, TX is not one of them.",
        [acme, acme, ""],
    )
    assert said(cast.acme, "plumber/buda-tx") == (
        "Buda, TX is excluded for Acme Plumbing.",
        [f"exclusion/{town.pk}/delete/"],
    )
    assert said(cast.acme, "emergency-plumber") == (
        "“emergency plumber” is excluded for Acme Plumbing.",
        [f"exclusion/{keyword.pk}/delete/"],
    )
    assert said(cast.bolt) == ("Bolt Plumbing is no longer a customer.", [bolt])
    assert said(cast.acme, "drain-cleaning") == (
        "The keyword “drain cleaning” is paused.",
        [f"keyword/{cast.drains.pk}/change/"],
    )
    assert said(cast.acme, site="home-directory.example") == ("Home Directory is paused.", [national])


def test_a_rule_as_code_is_named_in_the_remedy_and_not_to_the_customer(cast, settings):
    settings.LINK_RULES = [f"{__name__}.never"]
    answer = inbound(cast.acme, GUIDE_PAGE)
    assert answer.verdict.endswith("Acme Plumbing. One of the network’s own rules does not allow this link.")
    assert f"{__name__}.never" in answer.remedies[0].advice


def test_what_has_changed_since_the_build_is_told_apart_from_what_visitors_see(cast, build):
    build()
    save(cast.local, radius_miles=200)
    waiting = inbound(cast.dune, directory=cast.local)
    assert waiting.verdict == "Austin Guide does not link to Dune Plumbing yet. It will after the next update."
    assert (waiting.outlook, forms(waiting)) == ("The next build shows it on 3 pages.", ["/admin/"])
    build()
    save(cast.local, radius_miles=30)
    leaving = inbound(cast.dune, directory=cast.local)
    assert leaving.verdict == (
        "Austin Guide links to Dune Plumbing from 3 pages, but only until the next update. "
        "Dune Plumbing is 182.0 miles away, and Austin Guide lists businesses within 30 miles."
    )
    assert leaving.remedies


def test_an_address_means_what_it_means_to_visitors_until_the_next_build(cast, build):
    build()
    save(cast.acme, domain="acme-pipes.example")
    for address in ("acme.example/plumber/", "acme-pipes.example/plumber/"):  # The new one redirects to the old.
        page = explain(address).page
        assert (page.is_served, page.url) == (True, "https://acme.example/plumber/")
        assert page.outlook == "The next build moves it to https://acme-pipes.example/plumber/."
    save(cast.crest, domain="acme.example")
    assert reader.find_url("https://acme-pipes.example/plumber/").status == 404
    assert explain("acme-pipes.example/plumber/").page.verdict == (
        "This address does not work yet. Until the next update, the page is at https://acme.example/plumber/."
    )
    taken = explain("acme.example/plumber/").page
    assert taken.is_served
    assert taken.outlook.endswith("The next build gives this address to Crest Roofing.")


def test_a_customer_whose_withdrawal_is_held_is_not_said_to_have_left(cast, build):
    build()
    Customer.objects.filter(pk=cast.acme.pk).update(status="quit", went_missing=True, withdrawal_held=True)
    answer = explain("acme.example/plumber/austin-tx/", directory=cast.local)
    for part in (answer.page, *answer.links):
        assert part.verdict.endswith(". Acme Plumbing is missing from the latest list of customers.")
        assert forms(part) == ["customer/import/"]


def test_a_rule_that_raises_is_reported_on_the_screen(cast, settings):
    settings.LINK_RULES = [f"{__name__}.broken"]
    assert f"{__name__}.broken" in text_of(why({"url": GUIDE_PAGE, "customer": cast.acme.pk}))


def test_a_site_is_picked_by_any_of_its_addresses_and_in_any_case(cast, admin_client):
    save(cast.acme, name="Café Pipes", domain="pipes.example")
    for term in ("CAFÉ", "https://www.pipes.example/plumber/", "acme.example"):
        found = admin_client.get("/admin/links/sites/customer/", {"term": term}, headers={"host": "localhost"})
        assert [row["id"] for row in found.json()["results"]] == [cast.acme.pk], term
    assert "Café Pipes" in command_output("explain_link", GUIDE_PAGE, "--customer", "acme.example")


def test_an_unknown_address_gets_a_verdict_too(cast):
    assert "Acme Plumbing has no page at this address." in text_of(why({"url": "acme.example/plummer/"}))
    assert "why/?url=https%3A%2F%2Facme.example%2F" in why({"url": "acme.example/plummer/"}).text
    assert "This address is not on any of our sites." in text_of(why({"url": "nobody.example"}))
