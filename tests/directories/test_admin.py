"""The catalogue's screens, through Django's test client."""

import subprocess
import sys

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from directories import edits
from directories.admin import site_panels
from directories.history import Author
from directories.models import (
    Branch,
    Change,
    Customer,
    Directory,
    Exclusion,
    FormerDomain,
    FormerSlug,
    Locality,
    OptOut,
    Pin,
)
from tests.factories import BranchFactory, CustomerFactory, DirectoryFactory, KeywordFactory, LocalityFactory
from tests.installation import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

TABLES = ["customer", "directory", "keyword", "locality"]
SCREENS = [*TABLES, "branch", "category", "optout", "exclusion", "pin", "change"]
NEW_CUSTOMER = {"name": "Elm", "domain": "elm.example", "status": "active", "service_miles": 25, "weight": 1}


def url(model, view="changelist", *args):
    return reverse(f"admin:directories_{model}_{view}", args=args)


def edit(client, row, **changes):
    """Submit a row's form as it is shown, but for the changes."""
    address = url(row._meta.model_name, "change", row.pk)
    form = client.get(address).context["adminform"].form
    shown = {field.name: field.value() for field in form if field.value() not in (None, False)}
    return client.post(address, shown | changes, follow=True)


def act(client, model, action, *rows, **extra):
    data = {"action": action, "_selected_action": [row.pk for row in rows], **extra}
    return client.post(url(model), data, follow=True)


def errors(response):
    return str(response.context["adminform"].form.errors)


def staff(client, *codenames):
    user = User.objects.create_user("sam", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client.force_login(user)
    return user


@pytest.fixture
def panels():
    others = site_panels[:]
    site_panels.clear()
    yield site_panels
    site_panels[:] = others


def test_the_first_customer_is_placed_by_zip_code_and_brings_the_gazetteer(admin_client):
    data = NEW_CUSTOMER | {"domain": "https://WWW.Bücher.example/home", "zip": "02139", "state": "Massachusetts"}
    response = admin_client.post(url("customer", "add"), data, follow=True)
    customer, branch = Customer.objects.get(), Branch.objects.get()
    assert (customer.latitude, customer.country) == (None, "")
    assert (customer.key, branch.zip, branch.state, branch.latitude) == (
        "xn--bcher-kva.example",
        "02139",
        "MA",
        42.3647,
    )
    assert "bücher.example" in response.text
    assert "it has no keywords" in response.text
    assert Locality.objects.count() == 5
    edit(admin_client, customer, zip="", city="Saint Louis", state="MO")
    assert Branch.objects.get().latitude == 38.62727


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"domain": "www.austin-guide.example"}, "belongs to the directory “Austin Guide”"),
        ({"domain": "bob@elm.example"}, "email address"),
        ({"key": "acme"}, "already has the id"),
        ({"city": ""}, "Cannot be placed"),
        ({"latitude": -97.74, "longitude": 30.27}, "look swapped"),
        ({"weight": 0}, "greater than or equal to 1"),
        ({"service_miles": -1}, "greater than or equal to 0"),
        ({"status": "paused"}, "valid choice"),
    ],
)
def test_a_customers_form_says_what_is_wrong(admin_client, cast, data, cause):
    assert cause in errors(admin_client.post(url("customer", "add"), NEW_CUSTOMER | {"city": "Austin"} | data))


def test_a_zip_code_alone_gives_the_town_and_moves_it(admin_client):
    admin_client.post(url("customer", "add"), NEW_CUSTOMER | {"zip": "78701"})
    town = Branch.objects.values_list("city", "state", "placed_by")
    assert town.get() == ("Austin", "TX", "zip")
    edit(admin_client, Customer.objects.get(), zip="02139")
    assert town.get() == ("Cambridge", "MA", "zip")
    edit(admin_client, Customer.objects.get(), zip="02138", city="Harvard Square")
    edit(admin_client, Customer.objects.get(), zip="02139")
    assert town.get() == ("Harvard Square", "MA", "zip")


def test_a_new_city_drops_coordinates_only_when_they_are_far_from_it(admin_client, cast):
    edit(admin_client, cast.bolt, zip="78701")
    assert cast.bolt.branches.get().latitude == 30.30
    assert "so they were dropped" in edit(admin_client, cast.bolt, zip="", city="Dallas").text
    assert cast.bolt.branches.get().latitude == 32.78


def test_a_form_leaves_one_change_with_the_old_values(
    admin_client, cast, announcements, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        edit(admin_client, cast.acme)
        edit(admin_client, cast.acme, domain="new.example", keywords=[cast.roofer.pk], weight=3, rel="sponsored")
    change = Change.objects.get()
    assert (change.user, change.source, len(announcements)) == ("admin", "form", 1)
    assert change.old == {"domain": "acme.example", "keywords": [], "weight": 1, "rel": ""}
    assert FormerDomain.objects.get().domain == "acme.example"
    for address in url("customer", "history", cast.acme.pk), url("change"):
        assert "acme.example → new.example" in admin_client.get(address).text


def test_a_local_directory_needs_its_circle(admin_client):
    data = {"name": "Guide", "domain": "guide.example", "status": "active", "scope": "local"}
    assert errors(admin_client.post(url("directory", "add"), data)).count("A local directory needs this") == 3
    admin_client.post(url("directory", "add"), data | {"scope": "national"})
    assert Directory.objects.get().key == "guide.example"


def test_renaming_moves_a_slug_and_keeps_the_old_one_from_others(admin_client, cast):
    edit(admin_client, cast.roofer, phrase="Roof Repair")
    edit(admin_client, cast.buda, name="Du Pre")
    edit(admin_client, cast.dallas, population=5)
    admin_client.post(url("keyword", "add"), {"phrase": "roofer", "scope": "local", "status": "active"})
    assert set(FormerSlug.objects.values_list("slug", flat=True)) == {"roofer", "buda-tx"}
    slugs = dict(type(cast.roofer).objects.values_list("key", "slug"))
    assert slugs["roof repair"] == "roof-repair"
    assert slugs["roofer"].startswith("roofer-")
    assert "exists already" in errors(edit(admin_client, cast.drains, phrase="PLUMBER"))
    assert "cannot be part of a URL" in errors(edit(admin_client, cast.drains, phrase="!!!"))


@pytest.mark.parametrize(
    ("model", "name", "action", "field", "value"),
    [
        ("customer", "acme", "quit", "status", "quit"),
        ("directory", "local", "pause", "status", "paused"),
        ("keyword", "roofer", "pause", "status", "paused"),
        ("locality", "buda", "deactivate", "active", False),
    ],
)
def test_bulk_actions_are_recorded_and_reversible(admin_client, cast, model, name, action, field, value):
    row = getattr(cast, name)
    before = getattr(row, field)
    for step, expected in (action, value), (action, value), ("activate", before):
        act(admin_client, model, step, row)
        row.refresh_from_db()
        assert getattr(row, field) == expected
    assert [change.old for change in Change.objects.order_by("id")] == [{field: before}, {field: value}]


def test_a_customer_whose_domain_was_taken_needs_a_new_one_to_return(admin_client):
    gone = CustomerFactory(status="quit", domain="site-1.released.invalid")
    assert "needs a new domain" in act(admin_client, "customer", "activate", gone).text
    assert "give a real one" in errors(edit(admin_client, gone, status="active"))
    assert Customer.objects.get().status == "quit"


def test_one_click_opts_out_once_and_another_lifts_it(admin_client, cast):
    act(admin_client, "customer", "opt_out_both", cast.acme)
    assert "1 customer newly opted out" in act(admin_client, "customer", "opt_out_inbound", cast.acme, cast.bolt).text
    assert dict(OptOut.objects.values_list("customer__key", "direction")) == {"acme": "both", "bolt": "inbound"}
    assert admin_client.get(url("customer"), {"opted_out": "yes"}).context["cl"].result_count == 2
    act(admin_client, "customer", "lift_opt_outs", cast.acme)
    act(admin_client, "optout", "delete_selected", OptOut.objects.get(), post="yes")
    assert not OptOut.objects.exists()
    for customer in cast.acme, cast.bolt:
        history = admin_client.get(url("customer", "history", customer.pk)).context["page"]
        assert [change.action for change in history] == ["removed", "added"]


def test_an_imported_opt_out_that_staff_edit_becomes_theirs(admin_client, cast):
    rule = OptOut.objects.create(customer=cast.acme, source="import")
    assert "before the start" in errors(edit(admin_client, rule, starts_on="2030-02-01", ends_on="2030-01-01"))
    edit(admin_client, rule, reason="Asked by phone", ends_on="2030-01-01", directory=cast.local.pk)
    assert OptOut.objects.get().source == "staff"
    assert Change.objects.get().new["directory"] == "Austin Guide"


def test_exclusions_and_pins(admin_client, cast):
    acme, pin = {"customer": cast.acme.pk}, {"customer": cast.acme.pk, "directory": cast.local.pk}
    for both_or_neither in {}, {"keyword": cast.plumber.pk, "locality": cast.buda.pk}:
        assert "either a keyword or" in errors(admin_client.post(url("exclusion", "add"), acme | both_or_neither))
    admin_client.post(url("exclusion", "add"), acme | {"locality": cast.buda.pk})
    admin_client.post(url("pin", "add"), pin)
    assert "already exists" in errors(admin_client.post(url("pin", "add"), pin))
    assert "Buda, TX" in admin_client.get(url("customer", "change", cast.acme.pk)).text
    admin_client.post(url("pin", "delete", Pin.objects.get().pk), {"post": "yes"})
    assert list(Change.objects.order_by("id").values_list("kind", "action")) == [
        ("exclusion", "added"),
        ("pin", "added"),
        ("pin", "removed"),
    ]


def test_nothing_that_pages_are_made_of_can_be_deleted(admin_client, cast):
    for row in cast.acme, cast.local, cast.plumber, cast.buda, cast.plumber.category:
        assert admin_client.post(url(row._meta.model_name, "delete", row.pk), {"post": "yes"}).status_code == 403
    with pytest.raises(TypeError, match="never deleted"):
        edits.remove(Customer.objects.all(), Author("sam", "form"))


@pytest.mark.parametrize(
    ("model", "term", "found"),
    [
        ("customer", "https://www.acme.example/contact", "acme"),
        ("customer", "dallas", "dune"),
        ("locality", "Buda, TX", "buda"),
    ],
)
def test_search(admin_client, cast, model, term, found):
    assert [row.key for row in admin_client.get(url(model), {"q": term}).context["cl"].result_list] == [found]


def test_other_apps_add_panels_to_saved_sites(admin_client, cast, panels):
    panels.append(lambda request, site: f"<p>Panel of {site.key}</p>")
    assert "<p>Panel of acme</p>" in admin_client.get(url("customer", "change", cast.acme.pk)).text
    assert "Panel of austin-guide" in admin_client.get(url("directory", "change", cast.local.pk)).text
    assert "Panel of" not in admin_client.get(url("customer", "add")).text


def test_names_stay_text(admin_client, cast):
    edit(admin_client, cast.local, name="<b>Guide")
    edit(admin_client, cast.acme, name="<b>Bob")
    admin_client.post(url("pin", "add"), {"customer": cast.acme.pk, "directory": cast.local.pk})
    for address in url("change"), *(url("customer", view, cast.acme.pk) for view in ("change", "history")):
        page = admin_client.get(address).text
        assert "&lt;b&gt;Bob" in page
        assert "<b>Bob" not in page
        assert "<b>Guide" not in page


def test_support_manages_opt_outs_and_nothing_else(client, cast):
    staff(client).groups.add(Group.objects.get(name="Support"))

    def suggest(model, field, term):
        query = {"app_label": "directories", "model_name": model, "field_name": field, "term": term}
        return client.get(reverse("admin:autocomplete"), query)

    assert suggest("optout", "customer", "acme").json()["results"] == [
        {"id": str(cast.acme.pk), "text": "Acme Plumbing (acme.example)"}
    ]
    assert len(suggest("optout", "directory", "").json()["results"]) == 2
    assert suggest("exclusion", "keyword", "").status_code == 403
    client.post(url("optout", "add"), {"customer": cast.acme.pk, "direction": "both"})
    client.post(url("optout", "delete", OptOut.objects.get().pk), {"post": "yes"})
    assert Change.objects.filter(user="sam").count() == 2

    closed = [url(model) for model in SCREENS if model != "optout"]
    closed += [url(model, view) for model in TABLES for view in ("add", "import", "export")]
    closed += [url("customer", view, cast.acme.pk) for view in ("change", "history")]
    closed += [reverse("admin:auth_user_changelist")]
    disguise = {"app_label": "directories", "model_name": "optout"}
    assert {client.get(address, disguise).status_code for address in closed} == {403}


def test_a_viewer_sees_sites_and_can_only_export(client, cast):
    staff(client, "view_customer", "view_directory")
    for site in cast.acme, cast.local:
        assert site.domain in client.get(url(site.kind, "change", site.pk)).text
    actions = client.get(url("customer")).context["action_form"].fields["action"].choices
    assert dict(actions).keys() & {"export", "quit", "activate", "opt_out_both", "lift_opt_outs"} == {"export"}


def test_no_screen_makes_more_queries_for_more_rows(admin_client, cast, panels):
    def grow():
        for _ in range(3):
            keyword, directory = KeywordFactory(category=cast.plumber.category), DirectoryFactory()
            cast.acme.keywords.add(keyword)
            edits.save(BranchFactory(customer=cast.bolt), Author("sam", "form"), {"localities": [LocalityFactory()]})
            Pin.objects.create(customer=cast.bolt, directory=directory)
            for customer in cast.acme, CustomerFactory(categories=[keyword.phrase]):
                edits.save(OptOut(customer=customer, directory=directory), Author("sam", "form"))
                Pin.objects.create(customer=customer, directory=directory)
                Exclusion.objects.create(customer=customer, keyword=keyword)
                Exclusion.objects.create(customer=customer, locality=LocalityFactory())

    def count(address):
        with CaptureQueriesContext(connection) as queries:
            assert admin_client.get(address).getvalue()
        return len(queries)

    addresses = [url(model) for model in SCREENS] + [url(model, "export") for model in TABLES]
    addresses += [url(model, "add") for model in SCREENS[:-1]]
    addresses += [
        url(row._meta.model_name, view, row.pk)
        for row in (cast.acme, cast.bolt, cast.bolt.branches.get(), cast.local, cast.plumber, cast.buda)
        for view in ("change", "history")
    ]
    grow()
    few = {address: count(address) for address in addresses}
    grow()
    assert not {address: many for address in addresses if (many := count(address)) > min(few[address], 16)}, few


def test_starting_django_loads_nothing_heavy():
    heavy = {"ada_url", "zipcodes", "geonamescache", "python_calamine", "directories.importing"}
    code = f"import django, sys; django.setup(); print({heavy} & set(sys.modules))"
    command = [sys.executable, "-c", f"import os; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'; {code}"]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "set()\n"
