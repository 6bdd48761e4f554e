"""The documentation page, in real Chromium."""

from urllib.parse import urlsplit

import pytest

from apis import keys
from apis.models import ApiKey
from directories.models import Customer
from tests.pages.checks import DESKTOP, IN_A_BROWSER, PHONE

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.django_db
def test_every_screen_of_the_keys_links_to_it(admin_client, admin_user):
    keys.reserve(key := ApiKey(name="CRM", owner=admin_user))
    for screen in "", "add/", f"{key.pk}/change/", f"{key.pk}/issued/":
        assert 'href="/api/v1/docs"' in admin_client.get(f"/admin/apis/apikey/{screen}", HTTP_HOST="localhost").text


@IN_A_BROWSER
@pytest.mark.usefixtures("small_gazetteer")
def test_a_request_can_be_tried_with_no_other_host(browser, live_server, api):
    page, asked, complaints = browser.new_page(viewport=DESKTOP), [], []
    page.set_default_timeout(60_000)
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", complaints.append)
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    page.goto(f"{live_server.url}/api/v1/docs")
    page.locator(".auth-wrapper .authorize").click()
    page.locator(".modal-ux input").fill(api.secret)
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    assert {"Catalogue", "Builds", "Short links", "Public"} <= set(page.locator(".opblock-tag a").all_inner_texts())

    route = page.locator("#operations-Catalogue-put_customer")
    route.locator(".opblock-summary-control").click()
    route.get_by_placeholder("id", exact=True).fill("Müller/17")
    for viewport, status in (DESKTOP, "201"), (PHONE, "200"):
        page.set_viewport_size(viewport)
        route.locator(".execute").click()
        expect(route.locator(".live-responses-table tbody .response-col_status")).to_have_text(status, timeout=60_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    assert Customer.objects.get().key == "Müller/17"
    assert {urlsplit(url).netloc for url in asked if url.startswith("http")} == {urlsplit(live_server.url).netloc}
    assert complaints == []
