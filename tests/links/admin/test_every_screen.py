"""What holds for all the link screens: permissions, bounded queries, escaping, and no waiting for a build."""

import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db import connections
from django.test import Client
from django.test.utils import CaptureQueriesContext

from directories.models import Customer, Exclusion, OptOut, Pin
from links.admin.urls import ROUTES
from tests.factories import CustomerFactory, DirectoryFactory, KeywordFactory, LocalityFactory
from tests.installation import ROOT, Installation
from tests.links.admin.helpers import save, text_of

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]


def link_screens(cast, published):
    page = "https://austin-guide.example/plumber/austin-tx/"
    paths = [
        "builds/",
        f"builds/{published.pk}/",
        "why/",
        f"why/?url={page}",
        f"why/?url={page}&customer={cast.acme.pk}",
        f"why/?customer={cast.acme.pk}&directory={cast.national.pk}",
        "audit/",
        "safety/",
        *(f"safety/{site.pk}/" for site in (cast.acme, cast.national)),
        f"site/{cast.acme.pk}/branches/",
        "sites/customer/?term=a",
        *(f"{route}/{site.pk}/" for route in ("audit", "panel", "site") for site in (cast.acme, cast.national)),
        *(f"audit/{cast.acme.pk}/{table}.csv" for table in ("pages", "sites", "changes")),
    ]
    return [f"/admin/links/{path}" for path in paths]


def all_screens(cast, published):
    sites = [f"/admin/directories/{site.kind}/{site.pk}/change/" for site in (cast.acme, cast.local, cast.national)]
    lists = [f"/admin/{model._meta.app_label}/{model._meta.model_name}/" for model in admin.site._registry]
    return ["/admin/", "/admin/links/roll-back/", *link_screens(cast, published), *sites, *lists]


def two_builds(cast, build):
    build(force=True)  # New localities on one spot may displace many of the old.
    save(cast.bolt, weight=cast.bolt.weight + 1, name=f"{cast.bolt.name}!")
    return build()


def queries_of(client, path):
    with ExitStack() as stack:
        captured = [stack.enter_context(CaptureQueriesContext(connection)) for connection in connections.all()]
        response = client.get(path)
        assert response.status_code == 200, path
        response.getvalue()
    return [query["sql"] for one in captured for query in one]


def test_queries_do_not_grow_with_the_catalogue_and_never_count_links(cast, build, boss):
    def grow(count):
        for _ in range(count):
            customer, directory = CustomerFactory(categories=["plumbing"]), DirectoryFactory()
            keyword, locality = KeywordFactory(category=cast.plumber.category), LocalityFactory()
            OptOut.objects.create(customer=customer, directory=directory)
            Exclusion.objects.create(customer=cast.acme, keyword=keyword)
            Exclusion.objects.create(customer=customer, locality=locality)
            Pin.objects.create(customer=customer, directory=cast.national)
        return [queries_of(boss, path) for path in all_screens(cast, two_builds(cast, build))]

    # What the draw shows can make a screen read the graph once more. A query for each new row would add more than that.
    added = 15
    few, many = grow(9), grow(added)
    for before, after in zip(few, many, strict=True):
        assert len(after) < len(before) + added
        assert len(after) <= 80
        assert not [sql for sql in after if "COUNT(" in sql and ("links_link" in sql or "links_page" in sql)]


@pytest.mark.only_on("sqlite")
def test_staff_read_and_save_while_the_links_database_is_locked_for_writing(cast, build, boss, settings):
    published, links = two_builds(cast, build), connections[settings.LINKS_DATABASE]
    with links.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout = 0")  # Waiting for the lock is then an error.
    form = {"name": "Acme Pipes", "domain": "acme.example", "status": "active", "key": "acme", "weight": 1}
    form |= {"latitude": 30.27, "longitude": -97.74, "service_miles": 25}
    with closing(sqlite3.connect(links.settings_dict["NAME"])) as writer, closing(links):
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("DELETE FROM links_link")
        for path in all_screens(cast, published):
            queries_of(boss, path)
        assert boss.post(f"/admin/directories/customer/{cast.acme.pk}/change/", form).status_code == 302
    assert Customer.objects.get(pk=cast.acme.pk).name == "Acme Pipes"


def test_names_stay_text(cast, build, boss):
    for row, field in ((cast.acme, "name"), (cast.local, "name"), (cast.national, "name"), (cast.buda, "name")):
        save(row, **{field: f"<img src=x>{row.pk}"})
    CustomerFactory(name="<img src=x> with no pages")
    for path in all_screens(cast, two_builds(cast, build)):
        response = boss.get(path)
        if response["Content-Type"].startswith("text/html"):
            assert b"<img src=x" not in response.content, path


def test_the_support_role_sees_none_of_it(cast, build, staff):
    published, support = two_builds(cast, build), staff("no permission")
    support.user.groups.add(Group.objects.get(name="Support"))
    first_screen = text_of(support.get("/admin/"))
    assert "Opt-outs" in first_screen
    assert not [word for word in ("Build", "Why?", "audit", "Customers") if word in first_screen]
    for path in link_screens(cast, published):
        assert support.get(path).status_code == 403, path
    for route in ("progress/", "start/", "force/", "roll-back/"):
        assert support.post(f"/admin/links/{route}").status_code == 403


def test_visitors_are_sent_to_the_login(cast):
    visitor = Client(headers={"host": "localhost"})
    for route, *_ in ROUTES:
        path = route.replace("<int:number>", "1").replace("<int:site_id>", "1")
        response = visitor.get(
            f"/admin/links/{path.replace('<slug:table>', 'pages').replace('<slug:kind>', 'customer')}"
        )
        assert response.url.startswith("/admin/login/")


def test_viewing_builds_opens_every_link_screen_and_no_action(cast, build, staff, launched):
    published, viewer = two_builds(cast, build), staff("view_build")
    for path in link_screens(cast, published):
        assert viewer.get(path).status_code == 200, path
    assert not [word for word in ("Build now", "Roll back") if word in text_of(viewer.get("/admin/"))]
    actions = {"start": "run_build", "force": "force_build", "roll-back": "roll_back_build"}
    for route, needed in actions.items():
        others = staff("view_build", *(set(actions.values()) - {needed}))
        assert others.post(f"/admin/links/{route}/", {"build": published.pk}).status_code == 403
    assert not launched
    for route, needed in actions.items():
        assert staff("view_build", needed).post(f"/admin/links/{route}/").status_code in (200, 302)


def test_a_sites_link_panels_need_the_permission_too(cast, staff):
    path = f"/admin/directories/customer/{cast.acme.pk}/change/"
    assert "Places it serves" not in text_of(staff("view_customer").get(path))
    assert "Places it serves" in text_of(staff("view_customer", "view_build").get(path))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("why/?url=", "Give a page's address"),
        ("why/?url=nowhere.example/a/", "No customer or directory has the domain"),
        ("why/?url=acme.example/%2500/", "No keyword has the slug"),
        ("why/?customer=abc&directory=99999999999999999999999", "Select a valid choice"),
        ("audit/?customer=&directory=", "Choose one site"),
    ],
)
def test_bad_questions_get_a_message(cast, boss, query, message):
    assert message in text_of(boss.get(f"/admin/links/{query}"))


def test_the_screens_work_before_the_first_build(cast, boss):
    assert "Nothing is published yet" in text_of(boss.get(f"/admin/links/audit/?customer={cast.acme.pk}", follow=True))
    assert "the next build adds this page" in text_of(boss.get("/admin/links/why/?url=acme.example/plumber/buda-tx"))
    assert boss.get(f"/admin/links/audit/{cast.acme.pk}/pages.csv").status_code == 404


def test_loading_the_admin_loads_neither_numpy_nor_scipy(tmp_path):
    code = "import sys, django; django.setup(); print({'numpy', 'scipy'} & set(sys.modules))"
    env = Installation(tmp_path).env
    assert subprocess.check_output([sys.executable, "-c", code], env=env, cwd=ROOT, text=True) == "set()\n"
