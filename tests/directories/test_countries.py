"""The localities of several countries, and their names and slugs, through imports and forms."""

import pytest

from directories import edits, gazetteer
from directories.errors import InvalidValue
from directories.exporting import export_lines
from directories.gazetteer import NamedPlace
from directories.history import Author
from directories.models import Branch, Category, Change, Customer, Directory, Keyword, Locality, Switches
from directories.placing import Placer
from directories.slugs import keyword_slug
from tests.directories.test_admin import NEW_CUSTOMER, edit, errors
from tests.directories.test_forms import NEW_DIRECTORY, add, told
from tests.factories import CustomerFactory, KeywordFactory, LocalityFactory
from tests.pages.helpers import get

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

US_PLACES = gazetteer.places  # The real ones, before the fixture replaces them.
CUSTOMERS = "id,name,domain,city,state,zip,country\n"
AUSTIN = "a,A,a.example,Austin,TX,,\n"
BERLIN = "b,B,b.example,Berlin,,10115,Germany\n"
SAN_JUAN = "s,S,s.example,San Juan,PR,00901,\n"
LOCALITIES = "id,name,state,latitude,longitude\n"
WITH_COUNTRY = "id,name,state,latitude,longitude,country\n"
KYLE = "kyle,Kyle,TX,29.99,-97.88"
POTSDAM = "pdm,Potsdam,BB,52.4,13.06"


def active():
    """Return how many active localities each country has."""
    countries = list(Locality.objects.filter(active=True).values_list("country", flat=True))
    return {country: countries.count(country) for country in set(countries)}


def test_a_countrys_places_arrive_with_its_first_customer(load):
    assert "localities of: Germany (100)." in load(customers=CUSTOMERS + BERLIN).out
    assert active() == {"DE": 100}
    load(customers=CUSTOMERS + BERLIN + AUSTIN + SAN_JUAN)
    assert active() == {"DE": 100, "US": 5, "PR": 100}
    assert Change.objects.filter(kind="locality").count() == 3
    assert "gazetteer" not in load(customers=CUSTOMERS + BERLIN.replace("b", "c")).out


def test_a_refused_row_brings_no_places(load):
    load("--skip-invalid", customers=CUSTOMERS + AUSTIN + BERLIN.replace("b.example", "none"))
    assert active() == {"US": 5}


def test_they_arrive_through_the_form_too_with_the_towns_that_it_names(admin_client):
    add(admin_client, "customer", NEW_CUSTOMER | {"city": "Berlin", "country": "Germany", "towns": "Potsdam\nMünchen"})
    assert sorted(Branch.objects.get().localities.values_list("slug", flat=True)) == [
        "munich-germany",
        "potsdam-germany",
    ]
    edit(admin_client, Customer.objects.get(), city="San Juan", state="PR", country="", towns="")
    assert active() == {"DE": 100, "PR": 100}


@pytest.mark.parametrize(
    ("row", "name", "slug"),
    [
        (BERLIN, "Berlin, Germany", "berlin-germany"),
        (SAN_JUAN, "San Juan, PR", "san-juan-pr"),
        ("c,C,c.example,Toronto,,,CA", "Toronto, ON", "toronto-on"),
        ("c,C,c.example,Glasgow,,,UK", "Glasgow, Scotland", "glasgow-scotland"),
        ("c,C,c.example,Lodz,,,PL", "Łódź, Poland", "lodz-poland"),
        ("c,C,c.example,Tbilisi,,,GE", "Tbilisi, Georgia", "tbilisi-georgia"),
    ],
)
def test_localities_abroad_have_sensible_names_and_their_export_changes_nothing(load, row, name, slug):
    load(customers=CUSTOMERS + row)
    assert str(Locality.objects.get(slug=slug)) == name
    exported = "".join(export_lines("localities", Locality.objects.all()))
    for switch in True, False:
        Switches(pk=1, read_new_columns=switch).save()
        assert "0 added, 0 changed, 0 retired" in load(localities=exported).out


@pytest.mark.parametrize("localities", [LOCALITIES + POTSDAM, f"{WITH_COUNTRY}{POTSDAM},DE"])
@pytest.mark.parametrize("together", [True, False])
def test_the_operators_localities_keep_out_only_their_own_countrys(load, localities, together):
    files = {"localities": localities}
    if not together:
        load(**files)
    load(customers=CUSTOMERS + BERLIN + AUSTIN, **(files if together else {}))
    assert set(Locality.objects.filter(built_in=True).values_list("country", flat=True)) == {"US"}


def test_a_list_of_us_towns_with_no_country_neither_places_nor_serves_as_berlin(load):
    load(localities=LOCALITIES + "nh,Berlin,NH,44.47,-71.19", customers=CUSTOMERS + BERLIN + SAN_JUAN)
    assert active() == {"": 1, "DE": 100, "PR": 100}
    assert Branch.objects.get(country="DE").latitude == pytest.approx(52.5, abs=0.1)


@pytest.mark.parametrize("flags", [[], ["--sync"]])
@pytest.mark.parametrize("localities", [LOCALITIES + KYLE, f"{WITH_COUNTRY}{KYLE},US"])
def test_a_localities_file_replaces_only_the_countries_that_it_covers(load, flags, localities):
    load(customers=CUSTOMERS + BERLIN + AUSTIN + SAN_JUAN)
    assert "replaces the built-in gazetteer (United States), so 5 localities" in load(*flags, localities=localities).err
    assert Locality.objects.filter(active=True, built_in=True).count() == 200
    assert load(*flags, localities=localities).err == ""


def test_a_sync_retires_the_operators_rows_only_in_the_countries_that_it_covers(load):
    load(localities=f"{LOCALITIES}{KYLE}\n{POTSDAM}\nbuda,Buda,TX,30.08,-97.84")
    load("--sync", localities=LOCALITIES + KYLE)
    load("--sync", localities=LOCALITIES)
    assert sorted(Locality.objects.filter(active=True).values_list("key", flat=True)) == ["kyle", "pdm"]


def test_the_operators_town_abroad_takes_over_the_built_in_one(load):
    load(customers=CUSTOMERS + BERLIN + AUSTIN)
    row_id = Locality.objects.get(slug="potsdam-germany").pk
    load(localities=WITH_COUNTRY + "pdm,Potsdam,,52.4,13.06,Germany")
    assert Locality.objects.values_list("pk", "slug").get(key="pdm") == (row_id, "potsdam-germany")
    assert active() == {"DE": 1, "US": 5}


def test_a_town_added_by_hand_abroad_keeps_its_place_when_the_gazetteer_arrives(load):
    load(customers=CUSTOMERS + AUSTIN)
    town = Locality(key="mine", name="Berlin", state="BE", latitude=52.5, longitude=13.4)
    edits.save(town, Author("sam", "form"))
    load(customers=CUSTOMERS + BERLIN)
    assert (active(), Locality.objects.get(name="Berlin").key) == ({"US": 5, "DE": 99, "": 1}, "mine")


def test_faults_in_a_localities_file_are_named(run_import):
    rows = [f"{KYLE},Narnia", "b,Buda,TX,30.08,97.84,", "p,Paris,,48.85,2.35,DE", "n,Nowhere,,30,-97,US"]
    told = run_import(localities=WITH_COUNTRY + "\n".join(rows)).err
    assert "row 2: country: “Narnia” does not name one country" in told
    assert "row 3: longitude 97.84 is in China, not in TX" in told
    assert "row 4: its coordinates 48.85, 2.35 are in France, not in Germany" in told
    assert "row 5: state is empty" in told


def test_the_localitys_form_takes_a_country(admin_client):
    town = {"key": "g", "name": "Gießen", "latitude": 50.59, "longitude": 8.68, "population": 1, "active": "on"}
    assert "State is empty" in errors(add(admin_client, "locality", town))
    assert "does not name one country" in errors(add(admin_client, "locality", town | {"country": "Narnia"}))
    add(admin_client, "locality", town | {"country": "Deutschland"})
    assert Locality.objects.values_list("state", "country", "slug").get() == ("Germany", "DE", "giessen-germany")
    assert "are in Germany, not in Georgia" in told(edit(admin_client, Locality.objects.get(), country="GE"))
    assert Locality.objects.get().state == "Georgia"


def test_the_namesake_that_the_post_knows_gets_the_plain_slug(load, monkeypatch):
    namesakes = [
        NamedPlace("1", "Morehead", "KY", 37.27, -87.18, 7622),
        NamedPlace("2", "Morehead", "KY", 38.18, -83.43, 7045),
    ]
    monkeypatch.setattr(
        gazetteer, "places", lambda country: [*namesakes, namesakes[0]._replace(key="3", name="X (historical)")]
    )
    load(customers=CUSTOMERS + "m,M,m.example,Morehead,KY,,")
    assert dict(Locality.objects.values_list("key", "slug")) == {"2": "morehead-ky", "1": "morehead-ky-1"}


def test_a_customer_in_san_gabriel_has_a_page_for_its_own_town(load, build, monkeypatch):
    around = [place for place in US_PLACES() if abs(place.latitude - 34.1) + abs(place.longitude + 118.1) < 0.5]
    monkeypatch.setattr(gazetteer, "places", lambda country: around)
    # Its position is nearer to the middle of Alhambra, and over 20 towns around it are larger than its own.
    load(customers="name,domain,city,state,lat,lng,keywords\nA,a.example,San Gabriel,CA,34.095,-118.12,plumber")
    build()
    assert get("https://a.example/plumber/san-gabriel-ca/").status_code == 200


def test_a_directorys_lost_minus_sign_is_pointed_out_in_a_file_and_in_the_form(load, admin_client):
    file = "id,name,domain,scope,latitude,longitude,radius_miles\nd,D,d.example,local,32.78,96.8,30"
    assert "row 2: longitude 96.8 is in China" in load(directories=file).err
    assert "longitude 97.7 is in China" in told(edit(admin_client, Directory.objects.get(), longitude=97.7))


@pytest.mark.parametrize("typed", [{"centre": "Berlin, Germany"}, {"centre": "10115 Berlin", "country": "DE"}])
def test_a_directory_is_placed_by_a_town_abroad(admin_client, typed):
    assert "centre is now 52.5244, 13.4105" in told(add(admin_client, "directory", NEW_DIRECTORY | typed))


def test_the_form_refuses_a_short_zip_code_and_names_a_disagreement(admin_client):
    assert "give all five digits" in errors(add(admin_client, "customer", NEW_CUSTOMER | {"zip": "7870"}))
    typed = {"city": "Austin", "state": "TX", "zip": "79901"}
    assert "79901 is in El Paso" in told(add(admin_client, "customer", NEW_CUSTOMER | typed))


HOME = {"country": "US", "latitude": 30.27, "longitude": -97.74}


def test_named_towns_are_read_as_people_write_them_and_written_so_that_they_read_back():
    for key, name, latitude in [("near", "Fairview", 31), ("far", "Fairview", 33), ("kyle", "Kyle", 30)]:
        LocalityFactory(key=key, name=name, state="TX", slug=key, latitude=latitude, longitude=-97)
    placer = Placer()
    assert placer.named_localities("fairview texas; Kyle|Kyle, TX|", HOME) == ("kyle", "near")
    cell = placer.locality_names(["far", "kyle", "near"], HOME)
    assert cell == "Fairview, TX|Fairview, TX #far|Kyle, TX"
    assert placer.named_localities(cell, HOME) == ("far", "kyle", "near")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("Kyle, TX|Kyle, SD", "no active locality is called “Kyle, SD”$"),
        ("Buda, TX", "no active locality is called “Buda, TX”"),
        ("Kyle, TX, Austin, TX", "separate towns with “\\|”"),
        ("Kyle|" * 1001, "more than 1,000"),
    ],
    ids=["unknown", "inactive", "commas", "too many"],
)
def test_named_towns_that_are_no_active_localities_are_refused(cell, cause):
    LocalityFactory(name="Kyle", state="TX")
    LocalityFactory(name="Buda", state="TX", active=False)
    with pytest.raises(InvalidValue, match=cause):
        Placer().named_localities(cell, HOME)


@pytest.mark.parametrize(
    ("phrase", "slug"),
    [
        ("Gießen", "giessen"),
        ("Łódź", "lodz"),
        ("Αθήνα", "athina"),
        ("сантехник", "santekhnik"),
        ("heating/cooling", "heating-cooling"),
        ("Winston–Salem", "winston-salem"),
        ("1,000 piece puzzles,games", "1000-piece-puzzles-games"),
        ("José’s Café 🍕", "joses-cafe"),
        ("Heating & Air", "heating-air"),
    ],
)
def test_a_slug_keeps_every_letter_and_word(phrase, slug):
    assert keyword_slug(phrase) == slug


def test_stored_slugs_stay(load, admin_client):
    keyword = KeywordFactory(phrase="heating/cooling", slug="heatingcooling")
    town = LocalityFactory(key="g", name="Gießen", state="HE", slug="gieen-he", latitude=50.59, longitude=8.68)
    localities = "id,name,state,latitude,longitude,population\ng,Gießen,HE,50.59,8.68,7\nl,Łódź,LD,51.77,19.47,7"
    load("--sync", keywords="phrase\nHeating/Cooling\nΑθήνα", localities=localities)
    edit(admin_client, keyword, scope="national")
    edit(admin_client, town, population=8)
    assert dict(Keyword.objects.values_list("slug", "scope")) == {"heatingcooling": "national", "athina": "local"}
    assert dict(Locality.objects.values_list("slug", "population")) == {"gieen-he": 8, "lodz-ld": 7}


def phrases_of(key):
    return sorted(Customer.objects.get(key=key).keywords.values_list("phrase", flat=True))


def test_a_semicolon_separates_keywords_and_categories_and_a_comma_warns(load):
    KeywordFactory(phrase="tl;dr writer", slug="tldr-writer")
    rows = 'a,A,a.example,Austin,plumber; drain cleaning|TL;DR writer,one;two\nb,B,b.example,Austin,"roofer, tiler",'
    told = load(customers="id,name,domain,city,keywords,categories\n" + rows).err
    assert (phrases_of("a"), phrases_of("b")) == (["drain cleaning", "plumber", "tl;dr writer"], ["roofer, tiler"])
    assert set(Category.objects.values_list("name", flat=True)) == {"one", "two"}
    assert "row 3: “roofer, tiler”" in told
    assert told.count("separate keywords with “|”") == 1


def test_a_semicolon_separates_typed_keywords_too(admin_client):
    edit(admin_client, CustomerFactory(key="a"), keywords=["new:plumber;drain cleaning"])
    assert phrases_of("a") == ["drain cleaning", "plumber"]
