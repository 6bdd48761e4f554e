"""Two tabs, double clicks, Reload and Back, in real Chromium."""

import re

import pytest

from apis import keys
from apis.models import ApiKey
from directories.models import Customer, Exclusion, OptOut
from links.models import Build
from shortener.models import ShortLink
from tests.shortener.conftest import make

from .filling import UPLOADS

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = [
    pytest.mark.database,  # A double click is a race, and each database locks in its own way.
    pytest.mark.django_db(databases="__all__", transaction=True),
    pytest.mark.usefixtures("small_gazetteer"),
]


@pytest.fixture
def open_page(browser, live_server, staff):
    context = browser.new_context(base_url=live_server.url)
    context.add_cookies([{"name": "sessionid", "value": staff.cookies["sessionid"].value, "url": live_server.url}])
    context.set_default_timeout(20_000)

    def open_page(address):
        page = context.new_page()
        page.goto(address)
        return page

    yield open_page
    context.close()


def double_click(page, button):
    """Click so that the server gets the form twice, and the browser sees only the second answer.

    That is what a double click does on a slow line. On loopback its timing would decide what the test tests.
    """

    def send_twice(route):
        if route.request.method == "POST":
            route.fetch(max_redirects=0)
        route.continue_()

    page.route("**/*", send_twice)
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()
    page.unroute("**/*")


def test_a_second_tab_does_not_revive_a_customer_and_a_clash_is_shown(open_page, cast, tmp_path):
    first, second, third = (open_page(f"/admin/directories/customer/{cast.acme.pk}/change/") for _ in range(3))
    first.select_option("#id_status", "quit")
    first.click("[name=_save]")
    second.fill("#id_address", "1 Elm St")
    second.click("[name=_save]")
    expect(second.locator(".messagelist .success")).to_be_visible()
    assert Customer.objects.values_list("status", "branches__address").get(key="acme") == ("quit", "1 Elm St")

    third.fill("#id_address", "2 Oak St")
    third.click("[name=_save]")
    expect(third.locator(".errorlist")).to_contain_text(re.compile("1 Elm St.*2 Oak St"))
    expect(third.locator("#id_status")).to_have_value("quit")
    third.screenshot(path=tmp_path / "clash.png")
    third.set_viewport_size({"width": 390, "height": 900})
    third.screenshot(path=tmp_path / "clash-phone.png")
    third.click("[name=_save]")
    expect(third.locator(".messagelist .success")).to_be_visible()
    assert Customer.objects.values_list("status", "branches__address").get(key="acme") == ("quit", "2 Oak St")


def test_a_second_tab_does_not_enable_a_disabled_link(open_page):
    link = make()
    first, second = (open_page(f"/admin/shortener/shortlink/{link.pk}/change/") for _ in range(2))
    first.check("#id_disabled")
    first.click("[name=_save]")
    ShortLink.objects.update(visits=5)
    second.fill("#id_url", "https://b.example/")
    second.click("[name=_save]")
    expect(second.locator(".messagelist .success")).to_be_visible()
    assert ShortLink.objects.values_list("url", "disabled", "visits").get() == ("https://b.example/", True, 5)


def test_a_double_click_on_save_adds_one_row(open_page, cast):
    rule = f"add/?customer={cast.acme.pk}&direction=both&keyword={cast.plumber.pk}"
    customer = "add/?name=Elm&domain=elm.example&city=Austin&state=TX"
    for model, address in [(OptOut, rule), (Exclusion, rule), (Customer, customer)]:
        before = model.objects.count()
        page = open_page(f"/admin/directories/{model._meta.model_name}/{address}")
        double_click(page, "Save")
        assert model.objects.count() == before + 1
        expect(page.locator(".messagelist .success")).to_contain_text("was added successfully")


def test_a_double_click_on_import_says_that_it_was_imported(open_page, cast):
    page = open_page("/admin/directories/customer/import/")
    file = {"name": "customers.csv", "mimeType": "text/csv", "buffer": UPLOADS["directories_customer_import"]}
    page.set_input_files("[type=file]", file)
    page.get_by_role("button", name="Preview").click()
    page.wait_for_load_state()
    double_click(page, "Import")
    expect(page.locator("#main")).to_contain_text("Imported")
    expect(page.locator("#main")).not_to_contain_text("nothing was imported")


def test_a_double_click_on_build_now_starts_one_build(open_page, cast, launched, build):
    double_click(open_page("/admin/"), "Build now")
    assert Build.objects.count() == len(launched) == 1


def test_a_limited_link_is_made_once_despite_a_double_click_reload_and_back(open_page, tmp_path):
    page = open_page("/shorten/")
    page.get_by_label("Long address").fill("a.example")
    page.get_by_text("Alias and limits").click()
    page.get_by_label("Maximum visits").fill("1")
    double_click(page, "Shorten")
    page.screenshot(path=tmp_path / "shortened.png")
    page.reload()
    page.goto("/admin/")
    page.go_back()
    assert page.input_value("#short-url").endswith(f"/s/{ShortLink.objects.get().code}")


def test_a_key_is_made_and_shown_once_despite_a_double_click_reload_and_back(open_page, tmp_path):
    page = open_page("/admin/apis/apikey/add/")
    page.fill("#id_name", "CRM")
    double_click(page, "Save")
    secret = page.input_value("#secret")
    page.reload()
    assert keys.find(secret) == ApiKey.objects.get()
    page.goto("/admin/")
    page.go_back()
    expect(page.locator("#content")).to_contain_text("cannot be shown again")
    page.screenshot(path=tmp_path / "shown-before.png")
    assert secret not in page.content()


def test_back_returns_to_a_sheet_of_short_links(open_page, cast):
    page = open_page("/admin/directories/customer/")
    page.check("#action-toggle")
    page.select_option("[name=action]", "make_short_links")
    page.click("[name=index]")
    expect(page.locator(".cards figure")).to_have_count(4)
    page.goto("/admin/")
    page.go_back()
    expect(page.locator(".cards figure")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_text("Download all as ZIP").click()
    assert download.value.suggested_filename == "short-links.zip"
