"""The same changes, good and bad, go through the admin's forms, through files and through the API.

After each, the three must agree on the rows, the history, the withdrawn set and the field that is blamed.
"""

import json
from typing import NamedTuple

import pytest
from django.db import transaction

from directories import service
from directories.exporting import export_lines
from directories.history import Author
from directories.models import (
    Branch,
    Category,
    Change,
    Customer,
    Directory,
    FormerDomain,
    FormerPagesUrl,
    FormerSlug,
    Keyword,
    Locality,
    OptOut,
    Site,
    Text,
)
from links.pagestore import page_store
from links.pagestore.base import WITHDRAWN
from links.pagestore.withdrawn import current_document, publish_withdrawn
from tables import csv_lines
from tests.apis.conftest import Caller
from tests.common.tabs import open_tab
from tests.directories.test_admin import url

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]


class Step(NamedTuple):
    kind: str
    key: str  # For a branch, its customer's and its own, as in "dune/north". For a text, its site's.
    fields: dict
    blamed: str | None = None  # The field for which it is refused. "" is the whole row.


ELM = {"name": "Elm", "domain": "elm.example", "city": "Austin", "state": "TX"}
GUIDE = {"name": "Guide", "domain": "guide.example", "scope": "local", "latitude": 30.3, "longitude": -97.7}
STEPS = [
    Step("customer", "elm", ELM | {"domain": "acme.example"}, "domain"),
    Step("customer", "elm", ELM | {"domain": "https://facebook.com/elm"}, "domain"),
    Step("customer", "elm", ELM | {"name": ""}, "name"),
    Step("customer", "elm", ELM | {"city": "Atlantis"}, ""),
    Step("customer", "elm", ELM | {"keywords": ["plumber", "Tiler"], "phone": "(512) 555-0100", "hide_address": True}),
    Step("customer", "elm", {"phone": "12"}, "phone"),
    Step("customer", "elm", {"latitude": -97.7, "longitude": 30.3}, "latitude"),
    Step("customer", "elm", {"latitude": 30.3}, "longitude"),
    Step("customer", "elm", {"hours": "Mon-Fri 9am-5pm", "localities": ["Buda, TX"], "brand": "Elm & Co", "weight": 2}),
    Step("customer", "elm", {"hide_address": False, "categories": ["roofing"], "keywords": ["Tiler"]}),
    Step("customer", "acme", {"city": "Dallas", "zip": ""}),  # Its coordinates are left behind.
    Step("customer", "acme", {"pages_url": "https://areas.acme.example/"}),
    Step("customer", "bolt", {"domain": "areas.acme.example"}, "domain"),
    Step("customer", "bolt", {"pages_url": "https://other.example/areas/"}, "pages_url"),
    Step("customer", "acme", {"domain": "acme-plumbing.example"}),  # Its pages move too.
    Step("customer", "bolt", {"domain": "acme.example"}),
    Step("customer", "bolt", {"status": "quit"}),
    Step("customer", "bolt", {"status": "active", "hosting": "listing"}),
    Step("branch", "dune/north", {"address": "5 Oak St", "city": "Round Rock", "state": "TX"}),
    Step("branch", "dune/north", {"domain": "https://dune.example/north", "service_miles": 10.0}),
    Step("branch", "dune/north", {"hours": "now and then"}, "hours"),
    Step("branch", "dune/north", {"status": "closed"}),
    Step("customer", "dune", {"domain": "dune-plumbing.example"}),  # The web page on its old domain goes.
    Step("branch", "dune/dune", {"status": "closed"}),  # The customer quits with it.
    Step("branch", "dune/north", {"status": "open"}),
    Step("directory", "guide", GUIDE, "radius_miles"),
    Step("directory", "guide", GUIDE | {"radius_miles": 30.0, "domain": "elm.example"}, "domain"),
    Step("directory", "guide", GUIDE | {"radius_miles": 30.0, "categories": ["plumbing"]}),
    Step("directory", "guide", {"domain": "bolt.example", "rel": "sponsored"}),  # A former domain of another site.
    Step("keyword", "!!!", {}, "phrase"),
    Step("keyword", "Gutters", {"category": "roofing", "scope": "national"}),
    Step("keyword", "Tiler", {"category": "roofing"}),
    Step("text", "elm", {"text": "![](https://elm.example/a.png)"}, "text"),
    Step("text", "elm", {"text": "We come to {locality}."}),
    Step("text", "elm", {"text": "See [our page](https://elm.example/)."}),
]
# A form and the API spell these out for a new row, where a file may have no column for them.
DEFAULTS = {"hosting": "pages", "service_miles": 25, "weight": 1, "status": "open"}


def stored_row(step):
    if step.kind == "branch":
        customer, key = step.key.split("/")
        return Branch.objects.filter(customer__key=customer, key=key.removeprefix(customer)).first()
    if step.kind == "keyword":
        return Keyword.objects.filter(key=step.key.casefold()).first()
    if step.kind == "text":
        return Text.objects.filter(site__key=step.key).first()
    return Site.objects.filter(kind=step.kind, key=step.key).first()


def by_form(client, step):
    row, typed = stored_row(step), dict(step.fields)
    if step.kind == "keyword":
        typed |= {"phrase": step.key, "category": Category.objects.filter(name=typed.get("category")).values("pk")}
        typed["category"] = [category["pk"] for category in typed["category"]]
    elif step.kind == "text":
        typed["site"] = Site.objects.get(key=step.key).pk
    elif step.kind == "branch":
        customer, key = step.key.split("/")
        typed |= {} if row else {"customer": Customer.objects.get(key=customer).pk, "key": key}
        typed |= {"web_page": typed.pop("domain")} if "domain" in typed else {}
    else:
        typed["key"] = step.key
    if "keywords" in typed:
        typed["keywords"] = [f"new:{phrase}" for phrase in typed["keywords"]]
    if "categories" in typed:
        typed["categories"] = list(Category.objects.filter(name__in=typed["categories"]).values_list("pk", flat=True))
    if "localities" in typed:
        typed["towns"] = "\n".join(typed.pop("localities"))
    typed = {name: [] if value is False else value for name, value in typed.items()}

    response = open_tab(client, url(step.kind, "change", row.pk) if row else url(step.kind, "add")).send(**typed)
    errors = [] if response.status_code == 302 else response.context["adminform"].form.errors
    return ["" if name == "__all__" else name for name in errors]


def by_file(run_import, step):
    row = stored_row(step)
    if step.kind == "keyword":
        table, cells = "keywords", {"phrase": step.key}
    elif step.kind == "text":
        table, cells = "texts", {"site": step.key}
    elif step.kind == "branch":
        customer = Customer.objects.get(key=step.key.split("/")[0])
        table, domain = "customers", (row and row.web_page) or customer.domain
        cells = {"id": customer.key, "branch_id": step.key.split("/")[1], "name": customer.name, "domain": domain}
    else:
        table, cells = "customers", {"id": step.key, **({"name": row.name, "domain": row.domain} if row else {})}
        if step.kind == "directory":
            table, cells["scope"] = "directories", row and row.scope
    for name, value in step.fields.items():
        cells[name] = "|".join(value) if isinstance(value, list) else {True: "yes", False: "no"}.get(value, value)

    result = run_import("--json", **{table: "".join(csv_lines(list(cells), [list(cells.values())]))})
    report = json.loads(result.out)
    refused = [column for error in report["refused"] for column in error["columns"] or [""]]
    # A file passes over a cell of a profile that it cannot use, with a warning.
    return refused or [column for warning in report["warnings"] for column in warning["columns"]]


def by_api(api, step):
    path = {
        "customer": f"customers/{step.key}",
        "branch": f"customers/{step.key.replace('/', '/branches/')}",
        "directory": f"directories/{step.key}",
        "keyword": f"keywords/{step.key}",
        "text": f"texts/{step.key}/-/-",
    }[step.kind]
    response = api("PATCH" if stored_row(step) else "PUT", path, step.fields)
    return [] if response.status_code < 300 else [fault["field"] or "" for fault in response.json()["errors"]]


def rows():
    tables = {"customers": Customer, "directories": Directory, "keywords": Keyword, "texts": Text}
    return {
        **{name: list(export_lines(name, model.objects.all())) for name, model in tables.items()},
        "branches": sorted(Branch.objects.values_list("customer__key", "key", "latitude", "placed_by", "time_zone")),
        "slugs": sorted(Keyword.objects.values_list("key", "slug", "implied")),
        "links": sorted(Text.objects.values_list("linked_hosts")),
        "former domains": sorted(FormerDomain.objects.values_list("domain", "site__key")),
        "former homes": sorted(FormerPagesUrl.objects.values_list("url", "site__key")),
    }


def history(after):
    def said(change):
        if change.action != "added":
            return change.new
        return {name: value for name, value in change.new.items() if value not in (False, DEFAULTS.get(name))}

    changes = Change.objects.filter(pk__gt=after).order_by("id")
    keys = dict(Site.objects.values_list("id", "key"))
    return [(one.kind, one.label, keys.get(one.customer_id), one.action, one.old, said(one)) for one in changes]


def withdrawn():
    """Return the store's withdrawn set, with keys for row ids, since a database need not reuse those."""
    [published] = page_store().get(WITHDRAWN)
    assert published == current_document()
    lists, sites = json.loads(published), dict(Site.objects.values_list("id", "key"))
    branches = {pk: key for pk, *key in Branch.objects.values_list("id", "customer__key", "key")}
    return {
        **{name: [sites[pk] for pk in lists[name]] for name in ("quit", "with_closed_branches")},
        **{name: [branches[pk] for pk in lists[name]] for name in ("closed_branches", "hidden_branches")},
        "opt_outs": [(sites[pk], *terms) for pk, *terms in lists["opt_outs"]],
        "domains": [(domain, sites[pk]) for domain, pk in lists["domains"]],
        "pages_hosts": [(host, sites[pk], folders) for host, (pk, folders) in lists["pages_hosts"]],
    }


@pytest.fixture
def walk(cast, django_capture_on_commit_callbacks):
    """Make some changes and return what each led to. Then undo them all."""

    def run(changes):
        outcomes = []
        with transaction.atomic():
            publish_withdrawn()
            for change in changes:
                last = Change.objects.order_by("id").last()
                with django_capture_on_commit_callbacks(execute=True):
                    blamed = change()
                outcome = {"history": history(last.pk if last else 0), "withdrawn": withdrawn()}
                outcomes.append({"blamed": blamed, **outcome, **rows()})
            transaction.set_rollback(True)
        return outcomes

    yield run
    page_store().close()


def test_a_form_a_file_and_the_api_agree(walk, admin_client, admin_user, run_import):
    Branch.objects.update(country="US")
    ways = {by_form: admin_client, by_file: run_import, by_api: Caller(admin_user)}
    of_forms, of_files, of_api = (
        walk([lambda step=step, way=way, means=means: way(means, step) for step in STEPS])
        for way, means in ways.items()
    )
    for step, form, file, api in zip(STEPS, of_forms, of_files, of_api, strict=True):
        assert form["blamed"] == ([] if step.blamed is None else [step.blamed]), step
        assert bool(form["history"]) == (step.blamed is None), step
        for name in form:
            assert file[name] == form[name], step
            assert api[name] == form[name], step
    assert all(
        any(outcome["withdrawn"][name] for outcome in of_forms) for name in set(of_forms[0]["withdrawn"]) - {"opt_outs"}
    )


def test_they_agree_on_opt_outs(walk, cast, admin_client, admin_user, load):
    api, dates = Caller(admin_user), {"starts_on": "2999-02-01", "ends_on": "2999-01-01"}

    def form(**terms):
        response = open_tab(admin_client, url("optout", "add")).send(customer=cast.acme.pk, **terms)
        return [] if response.status_code == 302 else list(response.context["adminform"].form.errors)

    def lift():
        open_tab(admin_client, url("optout", "delete", OptOut.objects.get().pk)).send()
        return []

    def put(*opt_outs):
        errors = api("PUT", "customers/acme/opt-outs", {"opt_outs": opt_outs}).json().get("errors", [])
        return [fault["field"].rpartition(".")[2] for fault in errors]

    def file(cell):
        load(customers=f"id,name,domain,opt_out\nacme,Acme Plumbing,acme.example,{cell}")

    of_forms = walk([lambda: form(**dates), lambda: form(direction="inbound"), lift])
    assert walk([lambda: put(dates), lambda: put({"direction": "inbound"}), put]) == of_forms
    assert [(one["blamed"], len(one["withdrawn"]["opt_outs"])) for one in of_forms] == [
        (["ends_on"], 0),
        ([], 1),
        ([], 0),
    ]
    # A file's opt-out is a column of its customer, which the history shows as such.
    of_files = walk([lambda: file("inbound"), lambda: file("")])
    assert [one["withdrawn"] for one in of_files] == [one["withdrawn"] for one in of_forms[1:]]


def test_a_renamed_keyword_or_locality_redirects_at_once(walk, cast, admin_client):
    def rename(row, **typed):
        open_tab(admin_client, url(row._meta.model_name, "change", row.pk)).send(**typed)
        return FormerSlug.objects.count(), Locality.objects.get(indexed_name__endswith="buda").name

    outcomes = walk([lambda: rename(cast.roofer, phrase="slater"), lambda: rename(cast.buda, name="Saint Buda")])
    assert [outcome["blamed"] for outcome in outcomes] == [(1, "Buda"), (2, "Saint Buda")]


def test_an_address_that_the_api_hid_is_not_shown_by_a_files_empty_cell(cast, load):
    rows = [
        service.RowWrite("customer", key, ELM | {"domain": f"{key}.example", "hide_address": True})
        for key in ("elm", "acme")
    ]
    service.write(rows, Author("ann", "CRM"))
    load(customers="id,name,domain,hide_address\nelm,Elm,elm.example,\nacme,Elm,acme.example,")
    assert Branch.objects.filter(hide_address=True).count() == 2
