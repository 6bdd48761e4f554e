"""The catalogue's forms take what staff would type, and say when a save does less than it seems to."""

import pytest

from directories.models import Category, Change, Customer, Directory, Exclusion, Keyword, Locality, OptOut, Pin
from tests.directories.test_admin import NEW_CUSTOMER, edit, errors, url
from tests.factories import CustomerFactory, KeywordFactory

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

NEW_DIRECTORY = {"name": "Guide", "domain": "guide.example", "status": "active", "scope": "local", "radius_miles": 30}


def add(client, model, data):
    return client.post(url(model, "add"), data, follow=True)


def told(response):
    return " ".join(map(str, response.context["messages"]))


@pytest.mark.parametrize(
    ("centre", "latitude"),
    [
        ("Cambridge, MA", 42.3751),
        ("cambridge ma", 42.3751),
        ("Saint Louis Missouri", 38.62727),
        ("St. Louis", 38.62727),
        ("02139", 42.3647),
        ("Cambridge, MA 02139-4307", 42.3647),
    ],
)
def test_a_directory_is_placed_by_town_or_zip_code(admin_client, centre, latitude):
    assert f"centre is now {latitude:.4f}" in told(add(admin_client, "directory", NEW_DIRECTORY | {"centre": centre}))
    assert Directory.objects.get().latitude == latitude
    edit(admin_client, Directory.objects.get(), centre="Austin, TX")
    edit(admin_client, Directory.objects.get(), radius_miles=5)
    assert Directory.objects.values_list("latitude", "longitude", "radius_miles").get() == (30.26715, -97.74306, 5)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"centre": "Springfield"}, "in each of IL, MO"),
        ({"centre": "Atlantis, TX"}, "not a known city"),
        ({"centre": "2139"}, "not a known ZIP code"),
        ({"centre": "Austin", "latitude": 40, "longitude": -75}, "not both"),
        ({"centre": "Austin", "scope": "national"}, "no centre"),
    ],
)
def test_a_directorys_centre_says_what_is_wrong(admin_client, data, cause):
    form = add(admin_client, "directory", NEW_DIRECTORY | data).context["adminform"].form
    assert list(form.errors) == ["centre"]
    assert cause in form.errors["centre"][0]


def test_a_pin_that_can_have_no_effect_says_why(admin_client, cast):
    def pin(customer, directory):
        return told(add(admin_client, "pin", {"customer": customer.pk, "directory": directory.pk}))

    assert "no effect" not in pin(cast.acme, cast.local) + pin(cast.dune, cast.national)
    assert "no effect while the customer is 182 miles from" in pin(cast.dune, cast.local)
    cast.local.categories.add(cast.plumber.category)
    assert "carries none of the customer" in pin(cast.crest, cast.local)
    OptOut.objects.create(customer=cast.bolt, direction="inbound", directory=cast.local)
    assert "opts out" in pin(cast.bolt, cast.local)
    assert "no effect" not in pin(cast.bolt, cast.national)
    edit(admin_client, cast.national, status="paused")
    assert "the directory is paused" in pin(cast.crest, cast.national)
    assert Pin.objects.count() == 7
    for address in url("pin"), url("customer", "change", cast.dune.pk):
        assert "182 miles from" in admin_client.get(address).text


def test_a_category_keeps_its_capitals_and_has_no_twin(admin_client, cast):
    add(admin_client, "category", {"name": "HVAC"})
    assert "“HVAC” exists already" in errors(add(admin_client, "category", {"name": "hvac"}))
    edit(admin_client, cast.roofer.category, name="Roofing")
    assert set(Category.objects.values_list("name", flat=True)) == {"HVAC", "plumbing", "Roofing"}


def test_typed_keywords_are_added_found_or_revived(admin_client, cast):
    KeywordFactory(phrase="gutters", status="retired")
    number = str(cast.drains.pk)  # As a phrase, it must not be taken for a row id.
    typed = [cast.roofer.pk, "new:Roofer", "new:PLUMBER", "new: Leak  Repair", "new:leak repair", "new:gutters"]
    response = edit(admin_client, cast.crest, keywords=[*typed, f"new:{number}"])
    assert "“Leak Repair” is not a listed keyword" in told(response)
    assert set(cast.crest.keywords.values_list("phrase", "slug", "status")) == {
        ("roofer", "roofer", "active"),
        ("plumber", "plumber", "active"),
        ("Leak Repair", "leak-repair", "active"),
        ("gutters", "gutters", "active"),
        (number, number, "active"),
    }
    assert sorted(Change.objects.filter(kind="keyword").values_list("action", flat=True)) == ["added"] * 2 + ["changed"]


def test_semicolons_separate_typed_keywords_unless_the_whole_phrase_is_stored(admin_client, cast):
    KeywordFactory(phrase="heat;cool")
    edit(admin_client, cast.crest, keywords=["new:plumber; gutters", "new:Heat;Cool"])
    assert {keyword.phrase for keyword in cast.crest.keywords.all()} == {"plumber", "gutters", "heat;cool"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"keywords": ["new:!!!"]}, "cannot be part of a URL"),
        ({"keywords": ["new:a|b"]}, "give a single value"),
        ({"keywords": ["new:leaks", "nonsense"]}, "not a valid value"),
        ({"keywords": ["new:leaks"], "weight": 0}, "greater than"),
    ],
)
def test_a_refused_form_adds_no_keyword_and_keeps_the_typing(admin_client, cast, data, cause):
    response = edit(admin_client, cast.crest, **data)
    assert cause in errors(response)
    assert f'<option value="{data["keywords"][0]}" selected>' in response.text
    assert Keyword.objects.count() == 5


@pytest.mark.parametrize("model", ["customer", "optout", "exclusion", "pin"])
def test_every_list_finds_a_customer_by_any_address_and_in_any_case(admin_client, cast, model):
    edit(admin_client, cast.acme, domain="older.example")
    edit(admin_client, cast.acme, name="José’s Café", domain="bücher.example")
    for customer in cast.acme, cast.bolt:
        OptOut.objects.create(customer=customer)
        Exclusion.objects.create(customer=customer, keyword=cast.drains)
        Pin.objects.create(customer=customer, directory=cast.local)
    terms = ["https://www.bücher.example/plumber/?a=b", "WWW.ACME.EXAMPLE", "acme.example", ".example café"]
    terms += ["http://older.example.localhost:8000/plumber/", "CAFÉ", "CAFE\u0301", "josé's"]
    for term in terms:
        found = admin_client.get(url(model), {"q": term}).context["cl"].result_list
        assert [getattr(row, "customer", row).key for row in found] == ["acme"], term


def test_the_other_lists_find_a_pasted_page_and_any_case(admin_client, cast):
    edit(admin_client, cast.roofer, phrase="Éclair shop")
    edit(admin_client, cast.buda, name="Cañon City")
    edit(admin_client, cast.local, domain="new-guide.example")
    add(admin_client, "category", {"name": "cafés"})
    page = "https://austin-guide.example/eclair-shop/canon-city-tx/"
    for model, terms, row in [
        ("keyword", [page, "ÉCLAIR", "roofer"], "Éclair shop"),
        ("locality", [page, "CAÑON, TX"], "Cañon City, TX"),
        ("directory", [page], "Austin Guide"),
        ("category", ["CAFÉ"], "cafés"),
        ("change", ["CAÑON"], str(Change.objects.get(kind="locality"))),
    ]:
        for term in terms:
            found = admin_client.get(url(model), {"q": term}).context["cl"].result_list
            assert list(map(str, found)) == [row], (model, term)


def test_another_business_on_a_domain_that_was_left_is_a_new_customer(admin_client, cast, data_dir):
    (data_dir / "templates" / "elm.example").mkdir(parents=True)
    first = CustomerFactory(key="elm.example", name="Old Elm", domain="elm.example")
    edit(admin_client, first, domain="oak.example")
    message = told(add(admin_client, "customer", NEW_CUSTOMER | {"city": "Austin"}))
    names = dict(Customer.objects.values_list("domain", "name"))
    assert (names["oak.example"], names.get("elm.example")) == ("Old Elm", "Elm")
    assert "will stop redirecting to “Old Elm”" in message
    assert "rename that folder to oak.example" in message


def test_a_held_customer_is_shown_as_held(admin_client, cast):
    Customer.objects.filter(key__in=["acme", "bolt"]).update(status="quit")
    Customer.objects.filter(key="acme").update(went_missing=True, withdrawal_held=True)
    held = admin_client.get(url("customer"), {"status": "held"})
    assert list(held.context["cl"].result_list) == [cast.acme]
    assert "its site is up" in held.text
    for customer, is_held in (cast.acme, True), (cast.bolt, False):
        assert ("still up" in admin_client.get(url("customer", "change", customer.pk)).text) == is_held


def test_a_locality_added_by_hand_does_not_keep_the_gazetteer_out(admin_client):
    town = {"name": "Tiny", "state": "TX", "latitude": 30, "longitude": -97, "population": 9, "key": "tiny"}
    add(admin_client, "locality", town | {"active": "on"})
    add(admin_client, "customer", NEW_CUSTOMER | {"city": "Cambridge"})
    assert set(Locality.objects.filter(active=True).values_list("name", flat=True)) >= {"Tiny", "Cambridge"}
