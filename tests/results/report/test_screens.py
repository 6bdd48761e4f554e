import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.contrib.auth.models import Permission, User
from django.db import DatabaseError, connections
from django.test import Client
from django.urls import reverse

from config.demo_figures import make_up_figures
from directories.models import Site
from results import reading
from results.models import Kind, MadeUpFigures, ReportLink
from results.report import sharing
from tests.deploy.test_metrics import scrape
from tests.installation import ROOT
from tests.links.admin.helpers import text_of
from tests.pages.checks import IN_A_BROWSER, PHONE, accessibility_faults, html_faults

from .helpers import BEFORE, MONTH, Read, address_of, count_through, on, page_of, store

IN_A_TRANSACTION = pytest.mark.django_db(databases="__all__")


def is_private(response):
    return (
        "no-store" in response["Cache-Control"]
        and "noindex" in response["X-Robots-Tag"]
        and response["Referrer-Policy"] == "no-referrer"
        and not response.cookies
    )


@IN_A_TRANSACTION
def test_a_link_is_made_once_revoked_for_good_and_made_anew(cast, admin_client, caplog):
    screen, stranger = reverse("admin:results_report_link", args=[cast.acme.pk]), Client()

    def shown():
        return re.search(r"http://\S+(/report/[0-9a-f]{40})", text_of(admin_client.get(screen)))[1]

    assert "One link opens all its months" in text_of(admin_client.get(screen))
    assert not ReportLink.objects.exists()
    admin_client.post(screen)
    first = shown()
    assert "has been kept" in text_of(admin_client.post(screen, follow=True))
    assert shown() == first
    opened = stranger.get(first)
    assert "Acme Plumbing" in text_of(opened)
    assert is_private(opened)
    assert admin_client.get(first).content == stranger.get(f"{first}/").content == opened.content
    for month in ("2026-13", "2999-01", "0001-01", "soon", "2026-1\0"):
        assert stranger.get(first, {"month": month}).status_code == 404

    admin_client.post(screen, {"revoke": first[-40:]})
    admin_client.post(screen)
    second = shown()
    for stale in (first[-40:], "\0"):  # As from a tab that still shows the first.
        assert "revoked already" in text_of(admin_client.post(screen, {"revoke": stale}, follow=True))
    assert stranger.get(second).status_code == 200
    refusals = [stranger.get(path) for path in (first, second[:-1], f"{second}).", "/report/", "/report/%00")]
    assert {(refusal.status_code, is_private(refusal), refusal.content) for refusal in refusals} == {
        (404, True, refusals[0].content)
    }
    assert b"Acme" not in refusals[0].content
    assert "/report/" not in caplog.text


@pytest.mark.slow
@IN_A_TRANSACTION
def test_reading_and_sharing_each_need_their_permission(cast, client):
    form = reverse("admin:directories_customer_change", args=[cast.acme.pk])
    report, link = (reverse(f"admin:results_{name}", args=[cast.acme.pk]) for name in ("report", "report_link"))
    token = address_of(cast.acme, None)[-40:]
    assert client.get(report).status_code == 302
    user = User.objects.create_user("clerk", is_staff=True)
    client.force_login(user)
    for permission, may_read, may_share in [
        ("view_customer", False, False),
        ("view_customer_reports", True, False),
        ("share_customer_reports", True, True),
    ]:
        user.user_permissions.add(Permission.objects.get(codename=permission))
        screens = client.get(form).content.decode(), client.get(report).content.decode()
        assert (f'"{report}"' in screens[0], f'"{link}"' in screens[0]) == (may_read, may_share)
        assert token not in "".join(screens)
        assert client.get(report).status_code == (200 if may_read else 403)
        assert client.post(link, {"revoke": token}).status_code == (302 if may_share else 403)
        assert ReportLink.objects.exists() != may_share
    assert client.get(reverse("admin:results_report", args=[cast.local.pk])).status_code == 404


@IN_A_TRANSACTION
def test_only_the_demo_is_marked_as_made_up(cast, client, admin_user, data_dir):
    Site.objects.filter(pk=cast.dune.pk).update(domain="dune.test")
    assert not make_up_figures(admin_user.pk)
    assert not reading.is_made_up()
    assert not reading.counted_days()
    (data_dir / "demo-catalogue").mkdir()
    assert b"made up" not in client.get("/admin/login/").content

    MadeUpFigures.objects.create(id=1, last_day=MONTH)
    assert "These figures are made up." in Read(client, cast.acme).text
    assert b"made up" in client.get("/admin/login/").content


@pytest.mark.slow
def test_the_report_does_not_import_the_planner():
    code = (
        "import django, sys; django.setup(); import results.report.screens; print('links.plan.network' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, check=True).stdout == b"False\n"


@IN_A_BROWSER
def test_the_report_works_on_a_phone_with_no_script_and_prints(cast, build, client, browser):
    Site.objects.filter(pk=cast.acme.pk).update(name="Acme" * 20, enquiry_email="office@acme.example")
    build()
    count_through(BEFORE, MONTH, but=[on(20)])
    page, kinds = page_of(cast, cast.acme), [Kind.VIEW, Kind.CALL, Kind.ENQUIRY]
    store(*((day, page, kind, 0, 123_456 * day.day) for day in (on(1, BEFORE), on(9)) for kind in kinds))
    asked, bodies = [], []

    def answer(route):
        asked.append(url := urlsplit(route.request.url))
        response = client.get(f"{url.path}?{url.query}")
        bodies.append(response.content)
        route.fulfill(status=response.status_code, headers=dict(response.headers), body=response.content)

    tab = browser.new_page(viewport=PHONE, java_script_enabled=False)
    tab.route("**/*", answer)
    tab.goto(f"http://localhost{address_of(cast.acme, None)}")
    tab.get_by_label("Month").select_option(f"{BEFORE:%Y-%m}")
    tab.get_by_role("button", name="Show").click()
    tab.get_by_text(f"Your report for {BEFORE:%B %Y}").wait_for()
    assert len(asked) == 2  # Nothing but the two pages.

    tab = browser.new_page(viewport=PHONE, bypass_csp=True)
    tab.route("**/*", answer)
    tab.goto(f"http://localhost{address_of(cast.acme)}")
    assert "No data for 1 of" in tab.get_by_role("img").first.get_attribute("aria-label")
    assert len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) == 2
    tab.get_by_text("Day by day").click()
    assert tab.evaluate("[...document.querySelectorAll('main *')].every(e => e.getBoundingClientRect().right <= 390)")
    assert accessibility_faults(tab) == []
    tab.goto("http://localhost/report/wrong")
    assert accessibility_faults(tab) == []
    # The checker predates some of the CSS.
    assert [fault for fault in html_faults(bodies) if ": CSS: " not in fault] == []


@IN_A_TRANSACTION
@pytest.mark.only_on("sqlite")  # Elsewhere the results cannot fail alone.
def test_staff_and_the_metrics_go_on_without_the_results_file(cast, admin_client, data_dir):
    (data_dir / "demo-catalogue").mkdir()

    def fail(*arguments):
        raise DatabaseError("file is not a database")

    with connections[settings.RESULTS_DATABASE].execute_wrapper(fail):
        screen = admin_client.get(reverse("admin:directories_customer_change", args=[cast.acme.pk]))
        figures = scrape(admin_client)
    assert "The results cannot be read just now." in text_of(screen)
    assert (figures["database_up"], figures["counts_dropped_total shortener"]) == (1, 0)
    assert "counts_dropped_total results" not in figures


@IN_A_TRANSACTION
def test_a_failing_database_keeps_the_link_out_of_the_log(cast, client, caplog, monkeypatch):
    token = sharing.make_link(cast.acme.pk, "ann")[0].token
    monkeypatch.setattr("common.unavailable._next_log", {})
    with connections[settings.RESULTS_DATABASE].execute_wrapper(refuse_query):
        response = client.get(f"/report/{token}", HTTP_HOST="localhost")
    assert (response.status_code, is_private(response)) == (503, True)
    assert "file is damaged" in caplog.text
    assert token not in caplog.text


def refuse_query(*query):
    raise DatabaseError("The file is damaged.")
