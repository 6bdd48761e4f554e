"""Each entry of "Needs attention" leads to its cause and its remedy, and no role is led to a screen it may not open."""

import re

import pytest
from django.contrib.auth.models import Group

from directories.models import Customer, Exclusion, OptOut, Pin
from tests.factories import CustomerFactory, DirectoryFactory
from tests.links.admin.helpers import crowd_out, follow, links_in, save, text_of

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]

HELD = "/admin/directories/customer/?status=held"
ROLES = {
    "administrator": [],
    "viewer of builds": ["view_build"],
    "viewer of the catalogue": ["view_build", "view_customer", "view_directory", "view_keyword", "view_change"],
    "editor of customers": ["view_build", "change_customer"],
    "builder": ["view_build", "run_build", "force_build", "roll_back_build"],
    "support": ["view_optout", "add_optout", "change_optout", "delete_optout"],
}


def entry_of(client, site):
    return follow(client, client.get("/admin/"), site.name)


def path_of(response):
    return response.request["PATH_INFO"].removeprefix("/admin/directories/")


def refuse_all(links):
    return links.source.id < 0


def test_a_customer_left_off_its_reserved_page_is_offered_a_pin(cast, build, boss):
    crowd_out(cast)
    build()
    screen = entry_of(boss, cast.crest)
    assert "Austin Guide lists it, but the page kept for it there is full" in text_of(screen)
    assert "No other page of that directory shows it" in text_of(screen)
    form = follow(boss, screen, "Pin it on Austin Guide").context["adminform"].form
    assert form.initial == {"customer": str(cast.crest.pk), "directory": str(cast.local.pk)}

    Pin.objects.create(customer=cast.crest, directory=cast.local)
    assert "It has been pinned there since" in text_of(entry_of(boss, cast.crest))


def test_a_pinned_customer_that_is_left_off_is_not_offered_another_pin(cast, build, boss):
    for _ in range(3):  # More pins than the three pages have room for.
        crowd_out(cast)
    left_out = [entry["site"] for entry in build().report["left_out"]]
    customer = Customer.objects.filter(pk__in=left_out, pins__isnull=False).first()
    screen = boss.get(f"/admin/links/site/{customer.pk}/")
    assert "Pin it on" not in text_of(screen)
    assert follow(boss, screen, "Remove other pins").context["cl"].result_count == 24


def test_a_customer_whose_directory_is_paused_is_led_to_that_directory(cast, build, boss):
    save(cast.local, status="paused")
    save(cast.national, status="paused")
    DirectoryFactory(name="Roof Guide", categories=["roofing"], status="paused")
    build()
    screen = entry_of(boss, cast.acme)
    assert "Austin Guide would list it, but is paused." in text_of(screen)
    assert "Roof Guide would list it" not in text_of(screen)
    assert path_of(follow(boss, screen, "Make Austin Guide active")) == f"directory/{cast.local.pk}/change/"
    assert "would list it, but is paused" in text_of(boss.get(f"/admin/directories/customer/{cast.acme.pk}/change/"))

    save(cast.local, status="active")
    text = text_of(entry_of(boss, cast.acme))
    assert "Waiting for the next build: no directory links to it" in text
    assert "would list it" not in text


def test_an_unlisted_customer_is_told_what_stops_each_directory(cast, build, boss):
    OptOut.objects.create(customer=cast.dune, directory=cast.national, reason="Rude on the phone")
    DirectoryFactory(name="Roof Guide", latitude=32.78, longitude=-96.8, categories=["roofing"])
    save(cast.local, radius_miles=100)
    build()
    text = text_of(entry_of(boss, cast.dune))
    assert "It has opted out of links from Home Directory." in text
    assert "Roof Guide carries none of its keywords." in text
    assert "Austin Guide is 182.0 miles away, and lists businesses within 100." in text
    assert "Rude" not in text


def test_a_rule_is_named_as_the_cause_at_both_ends(cast, build, boss, settings):
    settings.LINK_RULES = [f"{__name__}.refuse_all"]
    build()
    for site in (cast.acme, cast.local, cast.national):
        assert "A rule in LINK_RULES refuses" in text_of(entry_of(boss, site))


def test_a_customer_with_no_pages_is_told_which_cause_it_is(cast, build, boss):
    idle = CustomerFactory(name="Idle")
    paused = CustomerFactory(name="Waiting", keywords=[save(cast.drains, status="paused")])
    Exclusion.objects.create(customer=cast.crest, keyword=cast.roofer)
    build()
    for site, cause, remedy, path in (
        (idle, "It has no keywords.", "Give it keywords", f"customer/{idle.pk}/change/"),
        (paused, "keywords is paused or retired.", "Make “drain cleaning”", f"keyword/{cast.drains.pk}/change/"),
        (cast.crest, "Its exclusions leave it no page.", "Lift one of its exclusions", "exclusion/"),
    ):
        screen = entry_of(boss, site)
        assert cause in text_of(screen)
        assert path_of(follow(boss, screen, remedy)) == path


def test_a_customer_in_its_town_is_not_far_from_it(cast, build, boss):
    CustomerFactory(name="Next Door", latitude=30.271, service_miles=0, categories=["roofing"])
    far = CustomerFactory(name="Far Off", latitude=29, categories=["roofing"])
    build()
    assert "Next Door" not in text_of(boss.get("/admin/"))
    assert "the nearest, Buda, TX, is 75 miles away" in text_of(entry_of(boss, far))


def test_an_empty_directory_is_led_to_its_radius(cast, build, boss):
    empty = DirectoryFactory(name="Empty Guide", latitude=45)
    build()
    screen = entry_of(boss, empty)
    assert "No customer within its 30 miles has pages for a keyword that it carries." in text_of(screen)
    assert path_of(follow(boss, screen, "Change its radius")) == f"directory/{empty.pk}/change/"


def test_a_viewer_is_told_whom_to_ask(cast, build, staff):
    idle = CustomerFactory(name="Idle")
    build()
    viewer = staff("view_build", "view_customer")
    assert "Give it keywords or a category: ask an administrator." in text_of(entry_of(viewer, idle))
    editor = staff("change_customer")
    assert f"Give it keywords or a category: ask {editor.user}." in text_of(entry_of(viewer, idle))


def test_a_forbidden_screen_says_whom_to_ask(staff, boss):
    support = staff("no permission")
    support.user.groups.add(Group.objects.get(name="Support"))
    for path in ("/admin/links/builds/", "/admin/directories/customer/"):
        response = support.get(path)
        assert response.status_code == 403
        assert f"ask {boss.user}" in response.text
        assert ("Back to the first screen", "/admin/") in links_in(response)


@pytest.mark.usefixtures("troubled")
def test_every_link_of_the_dashboard_and_of_needs_attention_opens_for_every_role(staff):
    """Screens that list further links are all opened. Of the rest, one of each form of address is enough."""
    lists_links = re.compile(r"/admin/($|links/builds/|links/site/)")
    opened = {}
    for role, permissions in ROLES.items():
        client, waiting, seen = staff(*permissions), ["/admin/"], set()
        while waiting:
            url = waiting.pop()
            form_of_address = url if lists_links.match(url) else re.sub(r"\d+|url=.*", "N", url)
            if form_of_address in seen:
                continue
            seen.add(form_of_address)
            response = client.get(url, follow=True)
            assert response.status_code == 200, f"{role}: {url}"
            assert "e=1" not in response.request["QUERY_STRING"], url  # The admin's sign of a filter that it lacks.
            if lists_links.match(url):
                waiting += [found for _, found in links_in(response)]
        opened[role] = seen
    assert {"/admin/directories/pin/add/?customer=N&directory=N", HELD} <= opened["administrator"]
    assert any("/links/site/" in url for url in opened["viewer of builds"])
