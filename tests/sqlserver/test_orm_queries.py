"""Each query that real work sends through the ORM is rendered again for SQL Server, and parsed."""

from contextlib import contextmanager, suppress
from unittest import mock

import pytest
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.core.exceptions import EmptyResultSet
from django.core.management import call_command
from django.db.models import sql
from django.urls import reverse

from directories.models import Change, Customer
from links.database.graph import links_from_other_sites
from links.graph import ids
from links.models import Pointer
from shortener import pool, redirects
from tests.apis.conftest import Caller
from tests.common.tabs import open_tab
from tests.images import logo, uploaded
from tests.links.published import command_output
from tests.links.rig.network import write_catalogue
from tests.sqlserver.connecting import with_variables

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]

MOST_PARAMETERS = 2100


@contextmanager
def rendered_for(connection):
    statements = []
    connection.get_autocommit = lambda: False  # Or a locking read would not render.

    get_compiler = sql.Query.get_compiler

    def render_too(query, using=None, *arguments, **options):
        # A subquery is given its parent's connection instead of an alias, and is rendered with its parent.
        if using not in (None, connection.alias):
            statements.extend(render(query, connection))
        return get_compiler(query, using, *arguments, **options)

    with mock.patch.object(sql.Query, "get_compiler", render_too):
        yield statements


def render(query, connection):
    query = query.clone()
    if isinstance(query, sql.InsertQuery):
        # The batches were cut for the suite's database.
        query.objs = query.objs[: connection.ops.bulk_batch_size(query.fields, query.objs)]
    with suppress(EmptyResultSet):
        rendered = query.get_compiler(connection.alias).as_sql()
        for text, parameters in rendered if isinstance(rendered, list) else [rendered]:
            assert len(parameters) <= MOST_PARAMETERS, text
            yield with_variables(text)


def untouched(statements, *tables):
    return [table for table in tables if not any(f"[{table}]" in statement for statement in statements)]


def test_the_queries_of_imports_builds_and_a_rollback_parse(tmp_path, sql_server, syntax_errors, build):
    with rendered_for(sql_server) as statements:
        for day in (0, 1):
            command_output("import_catalog", "--sync", write_catalogue(tmp_path / str(day), day))
            Customer.objects.filter(key="c0").update(logo=uploaded(logo()))
            build(force=True)
        home = ids.pack(Customer.objects.get(key="c1").pk, 0, 0)
        assert len(links_from_other_sites(Pointer.load().previous_id, home, home + ids.SITE_SPAN))
        command_output("verify_links", "--workers=1")
        command_output("rollback_links")
        command_output("refill_links")
        build(repair=True, force=True)
        command_output("export_links")
    assert not untouched(statements, "directories_site", "links_build", "links_link", "links_page", "links_pastlink")
    assert not untouched(statements, "links_contentrecord", "directories_storedimage")
    assert syntax_errors(statements) == []


def test_the_queries_of_the_admin_and_the_sitemaps_parse(cast, build, admin_client, sql_server, syntax_errors):
    build()
    cast.bolt.status = "quit"
    cast.bolt.save()
    build()
    paths = [reverse("admin:index")]
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        paths += [reverse(f"{name}_changelist"), reverse(f"{name}_changelist", query={"q": "acme"})]
        paths += [reverse(f"{name}_change", args=[quote(row.pk)]) for row in model._default_manager.all()[:1]]
    with rendered_for(sql_server) as statements:
        for path in paths:
            assert admin_client.get(path, HTTP_HOST="localhost", follow=True).status_code == 200, path
        for path in ("/sitemap.xml", "/sitemap-all.xml"):
            assert b"<loc>" in admin_client.get(path, HTTP_HOST=cast.acme.domain).getvalue()
    assert not untouched(statements, "directories_site", "links_page", "shortener_shortlink")
    assert syntax_errors(statements) == []


@pytest.mark.only_on("sqlite")  # On PostgreSQL the form asks for a kind of row lock that SQL Server lacks.
def test_the_queries_of_the_guards_of_forms_parse(cast, admin_client, sql_server, syntax_errors):
    tab = open_tab(admin_client, reverse("admin:directories_category_change", args=[cast.roofer.category_id]))
    with rendered_for(sql_server) as statements:
        assert [tab.send(name="roofs").status_code for _ in range(2)] == [302, 302]
    assert not untouched(statements, "common_submission")
    assert any("[directories_category]" in statement and "UPDLOCK" in statement for statement in statements)
    assert syntax_errors(statements) == []


def test_the_queries_of_finding_closing_and_reopening_branches_parse(cast, admin_client, sql_server, syntax_errors):
    customers, branches = (reverse(f"admin:directories_{name}_changelist") for name in ("customer", "branch"))
    with rendered_for(sql_server) as statements:
        for query in {"q": "512-555-0100"}, {"chain": "no", "branches__state": "TX"}:
            assert admin_client.get(customers, query).status_code == 200
        admin_client.post(branches, {"action": "close", "_selected_action": cast.acme.branches.get().pk})
        admin_client.post(customers, {"action": "activate", "_selected_action": cast.acme.pk})
    assert Change.objects.filter(kind="branch").count() == 2
    assert not untouched(statements, "directories_branch")
    assert syntax_errors(statements) == []


def test_the_catalogue_apis_queries_parse(cast, admin_user, sql_server, syntax_errors):
    api = Caller(admin_user)
    with rendered_for(sql_server) as statements:
        api.ok("PATCH", "customers/acme", {"localities": ["Buda, TX"]})
        api.ok("PUT", "texts/acme/plumber/buda", {"text": "Hello"})
        api.ok("GET", "customers/acme/opt-outs")
        api.ok("GET", "builds")
        for path in "customers", "customers/acme/branches", "directories", "keywords", "texts":
            api.listed(path, limit=2)
            api.listed(path, changed_since="2020-01-01")
    assert not untouched(statements, "shortener_apikey", "apis_keyallowance", "directories_change", "directories_text")
    assert syntax_errors(statements) == []


def test_the_shorteners_queries_parse(client, sql_server, syntax_errors, monkeypatch):
    monkeypatch.setattr(pool, "SIZE", 5)
    with rendered_for(sql_server) as statements:
        call_command("refill_codes", verbosity=0)
        client.post("/shorten/", {"url": "https://a.example/"}, HTTP_HOST="localhost")
        call_command("refill_codes", verbosity=0)
    assert not untouched(statements, "shortener_poolcode", "shortener_shortlink")
    assert any("TOP 1" in statement and "READPAST" in statement for statement in statements)
    assert syntax_errors([*statements, with_variables(redirects._SELECT)]) == []
