"""A new member of staff's first day, in Chromium, against `serve` and real builds.

Each step saves a screenshot in the test's temporary folder; `--basetemp=DIR` keeps them where you can find them.
"""

import csv
import re
import socket

import psutil
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from benchmarks.http import serve

PASSWORD = "a long enough password"
PATIENCE = 120_000

CATALOGUE = {
    "localities": """id,name,state,latitude,longitude,population
austin,Austin,TX,30.27,-97.74,950000
round-rock,Round Rock,TX,30.51,-97.68,120000
buda,Buda,TX,30.08,-97.84,15000
dallas,Dallas,TX,32.78,-96.80,1300000
""",
    "keywords": "phrase,category\nplumber,plumbing\nemergency plumber,plumbing\nroofer,roofing\n",
    "directories": """id,name,domain,scope,latitude,longitude,radius_miles
guide,Austin Guide,austin-guide.example,local,30.27,-97.74,30
home,Home Directory,home-directory.example,national,,,
""",
    "customers": """id,name,domain,latitude,longitude,categories
bolt,Bolt Plumbing,bolt.example,30.30,-97.74,plumbing
dune,Dune Plumbing,dune.example,32.78,-96.80,plumbing
""",
}


class Staff:
    def __init__(self, page, server, folder):
        self.page, self.port, self.folder = page, server.port, folder

    def open(self, path=""):
        self.page.goto(f"http://localhost:{self.port}/admin/{path}")

    def site(self, domain, path):
        return f"http://{domain}.localhost:{self.port}{path}"

    def click(self, name, role="link"):
        self.page.get_by_role(role, name=name, exact=True).first.click()

    def choose(self, field, text):
        self.page.locator(f"#id_{field} + .select2").click()
        self.page.locator(".select2-container--open .select2-search__field").last.fill(text)
        self.page.locator(".select2-results__option", has_text=text).first.click()

    def sees(self, text, within="body"):
        expect(self.page.locator(within).first).to_contain_text(text, timeout=PATIENCE)

    def picture(self, name):
        self.page.screenshot(path=self.folder / f"{name}.png", full_page=True)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} scrolls sideways"

    def build(self, number):
        self.open()
        self.click("Build now", "button")
        self.sees(f"Build {number}", within="#published")
        self.sees("Build now")

    def open_customer(self, name):
        self.open("directories/customer/")
        self.click(name)


@pytest.fixture
def staff(install, browser, tmp_path):
    installation = install(DJANGO_SUPERUSER_PASSWORD=PASSWORD, PYTHONPATH=str(tmp_path))
    # A rule that holds a build up while a file exists, so that a test can watch one run.
    installation.env["LINK_RULES"] = "held.rule"
    (tmp_path / "held.py").write_text(
        "import os, time\n"
        "def rule(links):\n"
        f"    while os.path.exists({str(tmp_path / 'hold')!r}): time.sleep(0.05)\n"
        "    return links.source.id > 0\n"
    )
    (tmp_path / "catalogue").mkdir()
    for name, text in CATALOGUE.items():
        (tmp_path / "catalogue" / f"{name}.csv").write_text(text)
    installation.run("import_catalog", tmp_path / "catalogue")
    installation.run("createsuperuser", "--noinput", "--username", "admin", "--email", "admin@company.example")

    with serve(installation) as server:
        page, errors = browser.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        staff = Staff(page, server, tmp_path)
        staff.open()
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        staff.click("Log in", "button")
        staff.sees("None yet")
        yield staff
        (tmp_path / "hold").unlink(missing_ok=True)
        assert not errors


@pytest.mark.database
def test_a_first_day(staff):
    add_a_customer_build_and_open_its_page(staff)
    opt_it_out_and_see_the_directory_change_at_once(staff)
    change_its_domain_build_and_follow_the_301(staff)
    upload_a_messy_spreadsheet(staff)
    ask_why_a_link_is_missing(staff)
    audit_it_and_roll_back_on_a_phone(staff)


def add_a_customer_build_and_open_its_page(staff):
    page = staff.page
    page.locator(".model-customer .addlink").click()
    page.fill("#id_name", "Acme Plumbing")
    page.fill("#id_domain", "https://www.Acme.example/contact")
    page.fill("#id_zip", "78701")
    staff.choose("categories", "plumbing")
    staff.click("Save and continue editing", "button")
    staff.sees("Round Rock, TX", within="#place-names")
    staff.sees("Austin Guide", within="#listed-by")

    staff.build(1)
    staff.picture("1-dashboard")
    staff.open_customer("Acme Plumbing")
    staff.picture("2-customer")
    staff.click("Open https://acme.example/plumber/austin-tx/")
    expect(page).to_have_url(staff.site("acme.example", "/plumber/austin-tx/"))
    staff.sees("Plumber in Austin", within="h1")
    staff.picture("3-its-page")


def opt_it_out_and_see_the_directory_change_at_once(staff):
    page, directory = staff.page, staff.site("austin-guide.example", "/plumber/austin-tx/")
    page.goto(directory)
    staff.sees("Acme Plumbing")
    staff.open_customer("Acme Plumbing")
    staff.click("Opt out")
    page.fill("#id_reason", "Asked by phone")
    staff.click("Save", "button")
    staff.sees("was added successfully")

    page.goto(directory)
    staff.sees("Bolt Plumbing")
    assert "acme" not in page.content().lower()
    staff.picture("4-directory-without-it")


def change_its_domain_build_and_follow_the_301(staff):
    staff.open_customer("Acme Plumbing")
    staff.page.fill("#id_domain", "acme-pipes.example")
    staff.click("Save", "button")
    staff.sees("was changed successfully")
    staff.build(2)
    response = staff.page.goto(staff.site("acme.example", "/plumber/buda-tx/"))
    assert (response.status, response.url) == (200, staff.site("acme-pipes.example", "/plumber/buda-tx/"))
    assert response.request.redirected_from.response().status == 301


def upload_a_messy_spreadsheet(staff):
    page, book = staff.page, Workbook()
    for row in [
        ["New customers, March"],
        [],
        ["Name ", "WEBSITE", "City", "State", "Zip", "Categories"],
        ["  Crest Roofing", "HTTP://www.Crest.example/home", "austin", "Texas", 78704, "Roofing"],
        [],
        ["Café Roofs", "café-roofs.example", "Round Rock", "TX", None, "roofing"],
        ["Social Only", "https://facebook.com/socialonly", "Austin", "TX", None, "roofing"],
    ]:
        book.active.append(row)
    book.save(staff.folder / "march.xlsx")
    staff.open("directories/customer/")
    staff.click("Import")
    page.set_input_files("#id_files", staff.folder / "march.xlsx")
    staff.click("Preview", "button")
    staff.sees("a page on facebook.com", within="#refused")
    staff.picture("5-import-preview")
    page.get_by_role("button", name="Import").click()
    staff.sees("2 added")
    staff.click("See the customers")
    staff.sees("café-roofs.example")
    staff.open()
    staff.sees("Crest Roofing", within="#waiting")


def ask_why_a_link_is_missing(staff):
    staff.click("Why?")
    staff.choose("customer", "Dune")
    staff.choose("directory", "Austin Guide")
    staff.click("Explain", "button")
    staff.sees("182.0 miles away, and Austin Guide lists businesses within 30 miles.", within=".verdict")

    staff.choose("customer", "Crest")
    staff.click("Explain", "button")
    staff.sees("It will after the next update", within=".verdict")
    staff.picture("6-why-new")

    staff.choose("customer", "Acme")
    staff.page.get_by_label("Page", exact=True).fill(staff.site("austin-guide.example", "/plumber/austin-tx/"))
    staff.click("Explain", "button")
    staff.sees("has opted out of links from all directories.", within=".verdict")
    expect(staff.page.locator("body")).not_to_contain_text("Asked by phone")
    staff.sees("bolt.example/plumber/austin-tx/", within="#links-out")
    staff.picture("7-why-opted-out")


def audit_it_and_roll_back_on_a_phone(staff):
    page = staff.page
    staff.click("Link audit")
    staff.choose("directory", "Austin Guide")
    staff.click("Audit", "button")
    with page.expect_download() as download:
        page.locator("#audit-changes").get_by_text("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert {row["change"] for row in csv.DictReader(file) if "acme" in row["target_url"]} == {"lost"}
    staff.picture("8-audit")

    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    staff.picture("9-audit-on-a-phone")
    staff.open_customer("Bolt Plumbing")
    staff.picture("10-customer-on-a-phone")
    staff.open()
    staff.click("Roll back…")
    staff.click("Yes, roll back", "button")
    staff.sees("Build 1", within="#published")
    staff.picture("11-rolled-back")
    assert page.goto(staff.site("acme.example", "/plumber/round-rock-tx/")).request.redirected_from is None


def test_the_dashboard_follows_a_build_by_itself_and_notices_its_death(staff):
    hold = staff.folder / "hold"
    hold.touch()
    staff.click("Build now", "button")
    staff.sees("Build 1 is running", within="#progress")
    staff.picture("running")

    record = staff.page.request.get(f"http://localhost:{staff.port}/admin/links/builds/1/").text()
    psutil.Process(int(re.search(rf"process (\d+) on {socket.gethostname()}", record)[1])).kill()
    staff.sees("Build 1 stopped: its process ended before it finished")

    staff.click("Build now", "button")
    staff.sees("Build 2 is running", within="#progress")
    hold.unlink()
    staff.sees("Build 2", within="#published")
