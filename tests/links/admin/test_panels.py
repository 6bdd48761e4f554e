import pytest

from directories.models import Exclusion, OptOut, Pin
from links.admin import maps, surroundings
from links.database.catalogue import take_snapshot
from links.graph import ids
from links.models import Link
from links.plan import planner
from links.plan.network import Network
from tests.factories import CustomerFactory, DirectoryFactory, LocalityFactory
from tests.links.admin.helpers import save, text_of

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]


def screen(client, site):
    return client.get(f"/admin/directories/{site.kind}/{site.pk}/change/")


def test_a_new_customer_shows_its_places_and_directories_before_any_build(cast, boss):
    Exclusion.objects.create(customer=cast.bolt, locality=cast.buda)
    Pin.objects.create(customer=cast.bolt, directory=cast.local)
    DirectoryFactory(name="Dallas Guide", latitude=32.78, longitude=-96.8)
    response = screen(boss, cast.bolt)
    text = text_of(response)
    assert "Austin, TX 2.1 mi nearest Round Rock, TX 14.9 mi Buda, TX 16.3 mi excluded" in text
    assert "4 keywords they make 7 pages" in text
    assert (
        "Austin Guide pinned 2.1 30 Why? Home Directory national Why? Some that do not Dallas Guide too far 180.1 30"
        in text
    )
    assert "Nothing is published yet" in text
    assert b'<svg class="map"' in response.content


def test_a_customer_shows_its_pages_and_links(cast, build, boss):
    build()
    shown = [(ids.site_of(x.source), ids.site_of(x.target)) for x in Link.objects.filter(position__lt=8, external=True)]
    inbound, outbound = (sum(link[end] == cast.acme.pk for link in shown) for end in (1, 0))
    response = screen(boss, cast.acme)
    assert "Its pages 10 in build" in text_of(response)
    assert f"Its links {inbound} in, {outbound} out" in text_of(response)
    assert b'href="http://acme.example.localhost/plumber/austin-tx/"' in response.content


def test_under_a_refused_form_the_panels_describe_the_saved_customer(cast, boss):
    form = {"name": "Bolt", "status": "active", "latitude": "", "longitude": "", "service_miles": 1}
    text = text_of(boss.post(f"/admin/directories/customer/{cast.bolt.pk}/change/", form))
    assert "This field is required" in text
    assert "Places it serves 3, within 25 miles" in text


def test_opt_outs_and_quits_show(cast, boss):
    OptOut.objects.create(customer=cast.acme, directory=cast.local)
    assert "Some that do not Austin Guide opted out" in text_of(screen(boss, cast.acme))
    assert "has quit: it serves no place" in text_of(screen(boss, save(cast.acme, status="quit")))


def test_a_local_directory_shows_whom_it_lists(cast, boss):
    OptOut.objects.create(customer=cast.crest, direction="inbound")
    assert "Customers it lists 2 Customer Miles away Acme Plumbing 0.0 Why? Bolt Plumbing 2.1 Why?" in text_of(
        screen(boss, cast.local)
    )


def test_a_large_sites_links_are_counted_after_its_screen_opens(cast, build, boss, monkeypatch):
    monkeypatch.setattr("links.admin.panels.MOST_LINKS_AT_ONCE", 10)
    build()
    panel = f"/admin/links/panel/{cast.national.pk}/"
    assert f'data-load="{panel}"' in screen(boss, cast.national).content.decode()
    assert "Dune Plumbing 4 4" in text_of(boss.get(panel))
    assert "Where its customers are" in text_of(boss.get(panel))


@pytest.mark.parametrize(
    ("latitude", "longitude", "miles"),
    [(30.3, -97.7, 25), (30.3, -97.7, 0), (31.5, -97, 10), (48, -120, 25), (52, 179.9, 60), (89.9, 0, 500)],
)
def test_the_narrowed_catalogue_serves_what_the_whole_one_does(cast, latitude, longitude, miles):
    LocalityFactory(name="Over The Line", latitude=52, longitude=-179.8)
    LocalityFactory(name="Across The Pole", latitude=88, longitude=170)
    customer = CustomerFactory(latitude=latitude, longitude=longitude, service_miles=miles, categories=["roofing"])
    whole = Network(take_snapshot())
    served = whole.served.locality[whole.sites.id[whole.served.customer] == customer.pk]
    places = surroundings.of_customer(customer).areas.of(0).places
    assert places
    assert {place.name for place in places} == {f"{name}, TX" for name in whole.localities.name[served]}


def test_a_broken_code_rule_costs_the_panel_and_not_the_form(cast, boss, settings):
    settings.LINK_RULES = ["nowhere.rule"]
    assert "cannot be imported" in text_of(screen(boss, cast.acme))


def raising(links):
    raise KeyError("licence")


def not_in_austin(links):
    return links.locality.name != "Austin"


def only_in_far_towns(links):
    return (links.locality.name == "Round Rock") | (links.locality.name == "Lonely")


def test_a_rule_that_raises_costs_the_panel_and_not_the_form(cast, build, boss, settings):
    build()
    settings.LINK_RULES = [f"{__name__}.raising"]
    for site in (cast.acme, cast.local):
        text = text_of(screen(boss, site))
        assert "KeyError: 'licence'" in text
        assert "Its pages" in text


@pytest.mark.parametrize("rule", [None, "not_in_austin", "only_in_far_towns"])
@pytest.mark.parametrize("with_exclusions", [False, True])
def test_the_panels_list_what_a_whole_build_does(cast, settings, rule, with_exclusions):
    settings.LINK_RULES = [f"{__name__}.{rule}"] if rule else []
    LocalityFactory(name="Lonely", latitude=45, longitude=-110)
    hermit = CustomerFactory(latitude=40, longitude=-110, categories=["roofing"])  # 345 miles from any locality.
    customers = [cast.acme, cast.bolt, cast.crest, cast.dune, hermit]
    customers.append(CustomerFactory(latitude=30.0, longitude=-97.9, service_miles=60, categories=["plumbing"]))
    directories = [
        cast.local,
        DirectoryFactory(radius_miles=1, categories=["roofing"]),
        DirectoryFactory(latitude=30.0, longitude=-97.9, radius_miles=2),
        DirectoryFactory(latitude=40, longitude=-110),
        DirectoryFactory(radius_miles=200),
    ]
    OptOut.objects.create(customer=cast.dune, directory=directories[-1])
    if with_exclusions:
        Exclusion.objects.create(customer=cast.acme, locality=cast.austin)
        for locality in (cast.austin, cast.round_rock, cast.buda):
            Exclusion.objects.create(customer=cast.bolt, locality=locality)

    whole = Network(take_snapshot())
    pages = planner.pages_of_sites(whole, whole.sites.id)
    inbound = pages.contenders_for(pages.codes).inbound
    pairs = set(zip(whole.sites.id[inbound.directory], whole.sites.id[inbound.customer], strict=True))
    assert pairs
    for directory in directories:
        shown = {row.id for row in surroundings.of_directory(directory).neighbours}
        assert shown == {customer for lister, customer in pairs if lister == directory.pk}
    for customer in customers:
        shown = {row.id for row in surroundings.of_customer(customer).neighbours}
        assert shown == {lister for lister, listed in pairs if listed == customer.pk}


def test_a_directory_that_does_not_list_a_customer_is_given_its_reason(cast, boss, settings):
    save(cast.local, status="paused")
    DirectoryFactory(name="Roof Guide", categories=["roofing"])
    assert "Austin Guide paused 0.0 30 Why? Roof Guide other keywords" in text_of(screen(boss, cast.acme))
    settings.LINK_RULES = [f"{__name__}.only_in_far_towns"]
    assert "Home Directory refused by a rule" in text_of(screen(boss, cast.dune))


def test_the_map_keeps_north_up_and_distances_true():
    east, north = maps.Spot(60, 2, "East"), maps.Spot(61, 0, "North")
    drawn = maps.draw(maps.Spot(60, 0), maps.MILES_PER_DEGREE, [east, north])
    assert [(mark.x, mark.y) for mark in drawn.marks] == [(240 + drawn.radius, 180), (240, 180 - drawn.radius)]
