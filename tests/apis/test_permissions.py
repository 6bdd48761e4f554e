"""Every route that takes a key, against every scope and every permission of the key's owner."""

import pytest
from django.contrib.auth.models import Permission, User
from django.db import transaction
from django.utils import timezone

from apis.models import ApiKey, Scope
from config.api_docs import APIS
from directories.models import Change, OptOut, Text
from links.models import Build

from .conftest import ELM, ROOT, Caller, grant, staff_member

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer", "launched")]

RESULTS = "/api/v1/results/"
BUDA = {"city": "Buda", "state": "TX"}
GUIDE = {"name": "Elm Guide", "domain": "guide.example", "scope": "national"}
WORDS = {"text": "Goodbye"}
TEXT = "texts/{site}/{keyword}/{locality}"
BRANCH = "customers/{customer}/branches/{id}"
OPT_OUTS = "customers/{customer}/opt-outs"
ACME = {"id": "acme", "name": "Acme", "domain": "acme.example", **BUDA}

# Each route's requests: a path, a body, and the permissions that the owner needs, every one of them.
TABLE = {
    "GET customers": [("customers", None, "view_customer")],
    "GET customers/{id}": [("customers/acme", None, "view_customer")],
    "PUT customers/{id}": [
        ("customers/elm", ELM, "view_customer add_customer"),
        ("customers/elm", ELM | {"opt_out": "both"}, "view_customer add_customer add_optout"),
        ("customers/acme", ACME, "change_customer"),
    ],
    "PATCH customers/{id}": [
        ("customers/acme", {"status": "quit", "opt_out": "both"}, "change_customer"),
        ("customers/acme", {"opt_out": ""}, "change_customer delete_optout"),
        ("customers/acme", {"opt_out": "inbound"}, "change_customer add_optout delete_optout"),
        ("customers/bolt", {"opt_out": "both"}, "change_customer add_optout"),
    ],
    "GET customers/{customer}/branches": [("customers/acme/branches", None, "view_customer")],
    f"GET {BRANCH}": [("customers/acme/branches/acme", None, "view_customer")],
    f"PUT {BRANCH}": [("customers/acme/branches/north", BUDA, "change_customer")],
    f"PATCH {BRANCH}": [("customers/acme/branches/acme", {"status": "closed"}, "change_customer")],
    f"GET {OPT_OUTS}": [("customers/acme/opt-outs", None, "view_optout")],
    f"PUT {OPT_OUTS}": [
        ("customers/acme/opt-outs", {"opt_outs": [{"reason": "New"}]}, "view_optout add_optout delete_optout")
    ],
    f"PATCH {OPT_OUTS}": [("customers/bolt/opt-outs", {"opt_outs": [{}]}, "view_optout add_optout")],
    "GET directories": [("directories", None, "view_directory")],
    "GET directories/{id}": [("directories/austin-guide", None, "view_directory")],
    "PUT directories/{id}": [
        ("directories/elm", GUIDE, "view_directory add_directory"),
        ("directories/austin-guide", GUIDE, "change_directory"),
    ],
    "PATCH directories/{id}": [("directories/austin-guide", {"status": "paused"}, "change_directory")],
    "GET keywords": [("keywords", None, "view_keyword")],
    "GET keywords/{phrase}": [("keywords/plumber", None, "view_keyword")],
    "PUT keywords/{phrase}": [
        ("keywords/tiler", {}, "view_keyword add_keyword"),
        ("keywords/roofer", {}, "change_keyword"),
    ],
    "PATCH keywords/{phrase}": [("keywords/plumber", {"status": "paused"}, "change_keyword")],
    "GET texts": [("texts", None, "view_text")],
    f"GET {TEXT}": [("texts/acme/-/-", None, "view_text")],
    f"PUT {TEXT}": [("texts/bolt/-/-", WORDS, "view_text add_text"), ("texts/acme/-/-", WORDS, "change_text")],
    f"PATCH {TEXT}": [("texts/acme/-/-", WORDS, "change_text")],
    f"DELETE {TEXT}": [("texts/acme/-/-", None, "delete_text")],
    "POST batch": [
        ("batch", {"customers": [ELM | {"id": "elm"}], "dry_run": True}, "view_customer add_customer"),
        ("batch", {"customers": [ACME | {"opt_out": ""}]}, "change_customer delete_optout"),
        ("batch", {"branches": [{"customer": "acme", "id": "north", **BUDA}]}, "change_customer"),
        (
            "batch",
            {
                "directories": [GUIDE | {"id": "elm"}],
                "keywords": [{"phrase": "roofer"}],
                "texts": [WORDS | {"site": "acme"}],
            },
            "view_directory add_directory change_keyword change_text",
        ),
    ],
    "GET builds": [("builds", None, "view_build")],
    "GET builds/{number}": [("builds/7", None, "view_build")],
    "POST builds": [("builds", None, "view_build run_build")],
    f"GET {RESULTS}pages": [(f"{RESULTS}pages?site=acme.example", None, "view_network_results")],
}
# By a route's beginning.
SCOPES = {f"{ROOT}builds": "builds", ROOT: "catalogue", RESULTS: "results", "/api/v1/shortener/": "shortener"}


def routes():
    """Return each route's method and path, as the APIs themselves describe them."""
    described = [api.get_openapi_schema()["paths"] for api in APIS.values()]
    return [(method.upper(), path) for paths in described for path in paths for method in paths[path]]


def test_the_table_has_every_route_of_the_catalogue_and_the_results():
    ours = [(method, path) for method, path in routes() if path.startswith((ROOT, RESULTS))]
    assert {f"{method} {path.removeprefix(ROOT)}" for method, path in ours} == set(TABLE)


@pytest.mark.slow
def test_a_route_needs_a_key_with_its_scope_and_no_other_scope_will_do(admin_user, client):
    callers = {scope: Caller(admin_user, [scope]) for scope in Scope.values}
    for method, template in routes():
        needed = next(scope for start, scope in SCOPES.items() if template.startswith(start))
        path = template.replace("{number}", "1").replace("{", "").replace("}", "")
        assert client.generic(method, path).status_code == 401
        statuses = {scope: caller(method, path, "[]").status_code for scope, caller in callers.items()}
        assert statuses.pop(needed) not in (401, 403), template
        assert set(statuses.values()) == {403}, template


@pytest.mark.slow
def test_a_key_does_what_its_owner_may_do_now_and_no_more(cast, monkeypatch):
    OptOut.objects.create(customer=cast.acme, source="import")
    Text.objects.create(site=cast.acme, text="Hello")
    run = Build.objects.create(pk=7, started_at=timezone.now(), status="failed")
    monkeypatch.setattr("links.admin.api.start_build", lambda user, means: run)
    names = {
        name: f"{app}.{name}" for app, name in Permission.objects.values_list("content_type__app_label", "codename")
    }
    owner = staff_member("ann")
    api = Caller(owner, Scope.values)

    def attempt(method, path, body, permissions, **owner_values):
        with transaction.atomic():
            grant(owner, [names[name] for name in permissions])
            User.objects.filter(pk=owner.pk).update(**owner_values)
            status = api(method, path, body).status_code
            assert status < 300 or not Change.objects.exists()
            transaction.set_rollback(True)
        return status

    for route, requests in TABLE.items():
        for path, body, permissions in requests:
            request, needed = (route.split()[0], path, body), permissions.split()
            assert attempt(*request, needed) in (200, 201, 202, 204), request
            assert attempt(*request, needed, is_staff=False) == 403, request
            assert attempt(*request, needed, is_active=False) == 401, request
            for lacking in needed:  # It has every other permission there is, but one to change includes viewing.
                others = names.keys() - {lacking, lacking.replace("view_", "change_")}
                assert attempt(*request, others) == 403, (request, lacking)

    ApiKey.objects.update(revoked_at=timezone.now())
    assert attempt("GET", "customers", None, names) == 401


def test_a_new_id_for_a_customer_that_goes_by_its_domain_needs_the_rights_to_change_it(load):
    load(customers="name,domain,city,state,opt_out\nElm,elm.example,Austin,TX,both\n")
    owner = staff_member("ann", "directories.view_customer", "directories.add_customer")
    api = Caller(owner)
    assert api("PUT", "customers/17", ELM).status_code == 403
    grant(owner, ["directories.add_customer", "directories.change_customer"])
    assert api("PUT", "customers/17", ELM | {"opt_out": ""}).status_code == 403
    assert api("PUT", "customers/17", ELM, if_none_match="*").status_code == 412
    assert [customer["id"] for customer in api.listed("customers")] == ["elm.example"]
    assert api.ok("PUT", "customers/17", ELM)["opt_out"] == "both"
