"""Sites whose pages are in a subfolder or on a subdomain: what is written, what answers, and what redirects."""

import csv
import io
import re
from urllib.parse import unquote_to_bytes, urlencode, urljoin, urlsplit

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from config.handler import Handler
from directories.models import Site
from enquiries.models import Enquiry
from links.models import Link, Pointer
from links.nightly.operations import rollback_links
from links.pagestore import page_store
from links.reports.explain.questions import find_page, find_site
from pages import reader
from sitemaps.changes import changed_urls
from tests import images
from tests.enquiries.helpers import ANN, FORM
from tests.factories import TextFactory
from tests.pages.checks import IN_A_BROWSER, check_pages
from tests.pages.helpers import ACME, Html, api, api_urls, client, crawl, edit, get, html, is_button, listed
from tests.pages.test_moves import change, redirect

pytestmark = pytest.mark.django_db(databases="__all__")

ROOT, AREAS, SUBDOMAIN = "https://acme.example/", "https://www.acme.example/areas/", "https://areas.acme.example/"
FIND = "https://www.austin-guide.example/Find/St%C3%A4dte%20v1.0/"
PAGE, KEY = "plumber/austin-tx/", "0123abcd-key"
slow = pytest.mark.slow


def bare(home):
    """A home as `crawl` and `listed` take it."""
    return home.removeprefix("https://").removesuffix("/")


def send_form(page_url, page=None):
    """Fill in and send the form of a page, or of `page` if it was opened earlier."""
    page = page or html(page_url)
    action = urlsplit(urljoin(page_url, page.one("form")["action"]))
    hidden = {field["name"]: field["value"] for field in page.all("input", type="hidden")}
    return client.post(action.path, urlencode(ANN | hidden), FORM, HTTP_HOST=action.netloc)


def website_links(url):
    page = html(url)
    buttons = [link["href"] for link in page.all("a", text="Website") if is_button(link)]
    return [link["href"] for link in page.all("a", text="Main website")], buttons


@slow
@pytest.mark.parametrize("home", [AREAS, "https://acme.example/plumber/", f"{SUBDOMAIN}St%C3%A4dte/all/"])
def test_every_address_that_is_written_is_under_it_and_answers(cast, build, settings, home):
    logo = images.uploaded(images.logo())
    edit(cast.acme, pages_url=home, logo=logo, enquiry_email="office@acme.example")
    edit(cast.local, pages_url=FIND)
    build()
    settings.INDEXNOW_KEY = KEY

    for site_home in (home, FIND):
        website = reader.find_url(site_home).site.website
        with CaptureQueriesContext(connection) as queries:
            pages, elsewhere = crawl(bare(site_home))
        assert not queries
        assert set(listed(bare(site_home))) == {url for url, page in pages.items() if not page.noindex}
        assert {get(url).status_code for url in elsewhere - {website}} == {200}
        files = {f"{site_home}{KEY}.txt"}
        for url, page in pages.items():
            assert page.one("link", rel="canonical")["href"] == url
            for element in page.elements:
                if element["tag"] != "a":
                    files |= {urljoin(url, element[name]) for name in ("src", "href", "action") if name in element}
            in_json_ld = set(re.findall(r"https://[^']*(?:acme|austin-guide)[^']*", str(page.json_ld)))
            assert {one for one in in_json_ld if not one.startswith((home, FIND))} <= {
                ROOT,
                "https://www.acme.example/",
            }
        assert all(url.startswith(site_home) for url in files)
        assert {url for url in files - pages.keys() if get(url).status_code != 200} <= {f"{home}-/enquiry"}
        assert html(site_home).one("link", rel="icon")["href"] == f"{urlsplit(site_home).path}icon.svg"
        assert Html(get(f"{site_home}missing/").content).one("a")["href"] == urlsplit(site_home).path

    assert redirect(f"{FIND}-/search?q=plumber&near=Austin") == (302, FIND + PAGE)
    assert home + PAGE in [link["href"] for link in html(f"{FIND}{PAGE}all/").all("a")]
    assert home + PAGE in api_urls(FIND + PAGE)
    assert find_page(home + PAGE) == (Site.objects.get(pk=cast.acme.pk), reader.find_url(home + PAGE).page.id)
    assert find_site("customer", home).pk == cast.acme.pk
    call_command("export_links", "--site", home, stdout=(out := io.StringIO()))
    assert {row[0].startswith(home) for row in list(csv.reader(out.getvalue().splitlines()))[1:]} == {True}

    preview = re.sub("https://([^/]+)", r"http://\1.localhost:8000", home)
    assert redirect(preview + PAGE.upper()) == (301, preview + PAGE)
    assert all(".localhost:8000/" in link["href"] for link in html(preview + PAGE).links[-8:])

    thanks = urljoin(home, send_form(home + PAGE)["Location"])
    assert thanks.startswith(home)
    assert html(thanks).one("a", **{"class": "back"})["href"] == urlsplit(home + PAGE).path
    assert Enquiry.objects.get().page_url == home + PAGE


def test_outside_the_folder_nothing_answers_and_other_spellings_redirect(cast, build, settings):
    edit(cast.acme, pages_url=AREAS)
    build()
    settings.INDEXNOW_KEY = KEY
    outside = ["", "contact", PAGE, "site.css", "robots.txt", "sitemap.xml", f"{KEY}.txt", "-/thanks", "areasx/"]
    urls = [root + path for root in (ROOT, "https://www.acme.example/") for path in outside]
    urls += [f"{AREAS}plumber/{name}" for name in ("site.css", f"{KEY}.txt", "-/thanks")]
    assert [url for url in urls if get(url).status_code != 404] == []
    assert client.post("/-/enquiry", ANN, HTTP_HOST="www.acme.example").status_code == 404
    assert api(ACME).status_code == 404
    for asked in ("www.acme.example/areas", "www.acme.example/AREAS/", "acme.example/areas/"):
        assert redirect(f"https://{asked}?a=b") == (301, f"{AREAS}?a=b")
    assert redirect(f"{ROOT}areas/sitemap.xml") == (301, f"{AREAS}sitemap.xml")


@slow
def test_old_addresses_redirect_page_by_page_through_changes_returns_and_rollbacks(cast, build, settings):
    builds, seen = [build()], {ROOT}
    links = set(Link.objects.values_list())

    def check(present, unbuilt=None):
        assert redirect(present + PAGE) == redirect(present) == (200, None)
        for old in seen - {present}:
            status = 302 if old == unbuilt else 301
            for path in (PAGE, "drain-cleaning/", "plumbing-guide/"):
                assert redirect(old + path) == (status, present + path)
            assert api(old + PAGE).json()["url"] == present + PAGE
            assert reader.current_edition().site_on_host(urlsplit(old).netloc).id == cast.acme.pk

    present = ROOT
    for home in (AREAS, SUBDOMAIN, f"{ROOT}plumber/", AREAS, ROOT, f"{SUBDOMAIN}a/"):
        is_new = home not in seen
        change(cast.acme, pages_url="" if home == ROOT else home)
        seen.add(home)
        check(present, unbuilt=home if is_new else None)
        builds.append(build())
        check(home)
        assert set(Link.objects.values_list()) == links
        told = {url for _, urls in changed_urls(*builds[-2:]) for url in urls}
        assert {present + PAGE, home + PAGE, f"https://austin-guide.example/{PAGE}"} <= told
        assert "https://crest.example/" not in told
        last, present = present, home

    settings.INDEXNOW_KEY = KEY
    assert {get(f"{home}{KEY}.txt").text for home in seen} == {KEY}
    assert {get(ROOT + path).status_code for path in ("contact", "robots.txt", "site.css", "roofer/")} == {404}
    settings.INDEXNOW_KEY = ""
    rollback_links()
    check(last, unbuilt=present)
    assert Pointer.load().published == builds[-2]


@slow
def test_a_full_list_and_a_former_domain_redirect_too(cast, build):
    change(cast.local, pages_url=FIND)
    change(cast.local, domain="guide.example", pages_url="https://find.guide.example/")
    build()
    for old in ("https://austin-guide.example/", FIND):
        assert redirect(f"{old}{PAGE}all/?page=1") == (301, f"https://find.guide.example/{PAGE}all/?page=1")
        assert get(f"{old}contact").status_code == 404


def test_the_quick_way_serves_a_folder_that_is_not_ascii(cast, build, monkeypatch):
    edit(cast.local, pages_url=FIND)
    build()
    monkeypatch.setattr("config.handler.keeper.start", lambda: None)
    monkeypatch.setattr(Handler, "_through_django", lambda *request: pytest.fail("It went the slow way."))
    parts = urlsplit(FIND + PAGE)
    path = unquote_to_bytes(parts.path).decode("latin-1")
    environ = {"REQUEST_METHOD": "GET", "HTTP_HOST": parts.netloc, "PATH_INFO": path}
    assert Handler()(environ, lambda *head: None) == [get(FIND + PAGE).content]


@slow
def test_the_pages_lead_to_the_real_website_and_never_to_an_address_of_ours(cast, build):
    www, store = "https://www.acme.example/", "https://www.acme.example/plumber/"
    for home, web_page, header, button in [
        ("", store, [], []),
        (www, f"{www}contact", [], []),
        (AREAS, "", [www], [www]),
        (AREAS, store, [www], [store]),  # It was one of our pages, and is the website's again.
        (AREAS, f"{AREAS}missing", [www], [www]),
        (SUBDOMAIN, "", [ROOT], [ROOT]),
        (SUBDOMAIN, store, [www], [store]),
        (SUBDOMAIN, f"{AREAS}missing", [www], [www]),
    ]:
        change(cast.acme, pages_url=home)
        edit(cast.acme, web_page=web_page)
        build()
        url = (home or ROOT) + PAGE
        assert website_links(url) == (header, button), (home, web_page)
        assert html(url).json_ld[0]["provider"]["url"] == (button or [home or ROOT])[0]
        assert html(url).all("a", text="Home")[0]["href"] == (header or ["/"])[0]


@slow
def test_a_text_does_not_link_to_another_sites_pages_at_any_address(cast, build):
    change(cast.acme, pages_url=SUBDOMAIN)
    change(cast.acme, pages_url=AREAS)
    TextFactory(text=f"[Old]({SUBDOMAIN}{PAGE}) and [new]({AREAS}{PAGE})")
    build()
    for url, count in ((AREAS + PAGE, 2), (f"https://bolt.example/{PAGE}", 0)):
        assert len([link for link in html(url).all("a") if link["text"] in ("Old", "new")]) == count


@slow
def test_a_short_link_follows_it_and_an_old_one_still_arrives(cast, build, admin_client):
    def target():
        action = {"action": "make_short_links", "_selected_action": [cast.acme.pk]}
        [card] = admin_client.post("/admin/directories/customer/", action, follow=True).context["cards"]
        return admin_client.get(card["short_url"])["Location"]

    change(cast.acme, pages_url=AREAS)
    old = target()
    change(cast.acme, pages_url=SUBDOMAIN)
    build()
    assert (old, redirect(old), target()) == (AREAS, (301, SUBDOMAIN), SUBDOMAIN)


@slow
def test_an_open_form_survives_a_move_and_never_reaches_a_hosts_new_owner(cast, build):
    for customer in (cast.acme, cast.bolt):
        change(customer, enquiry_email="office@example.com")
    build()
    opened = html(ACME)
    change(cast.acme, pages_url=f"{SUBDOMAIN}a/")
    build()
    assert send_form(ACME, opened)["Location"] == f"{SUBDOMAIN}a/-/thanks?page=/a/{PAGE}"
    assert Enquiry.objects.values_list("customer", "page").get() == (cast.acme.pk, f"/{PAGE}")
    Enquiry.objects.all().delete()

    on_subdomain = html(f"{SUBDOMAIN}a/{PAGE}")
    page_store().clear()
    assert urljoin(f"{SUBDOMAIN}a/-/", send_form(SUBDOMAIN, on_subdomain)["Location"]).startswith(f"{SUBDOMAIN}a/-/")
    assert Enquiry.objects.get().customer == cast.acme
    Enquiry.objects.all().delete()

    change(cast.acme, domain="new.example", pages_url="")
    change(cast.bolt, domain="acme.example")
    for prepare in (build, page_store().clear):
        prepare()
        refused = send_form(ACME, opened)
        assert (refused.status_code, "Bolt" in refused.text, ANN["message"] in refused.text) == (410, False, True)
    assert not Enquiry.objects.exists()


def test_a_malformed_request_is_refused_and_not_logged(cast, build, caplog):
    build()
    many = "&".join(f"a{number}=" for number in range(20_000))
    part = '--b\r\nContent-Disposition: form-data; name="name"\r\n\r\nAnn\r\n--b--\r\n'
    for content_type, body in [
        ("multipart/form-data", "x"),
        ("multipart/form-data; boundary=b; charset=hex", part),
        (f"{FORM}; charset=latin-1", "name=Ann"),
        (FORM, many),
    ]:
        assert client.generic("POST", "/-/enquiry", body, content_type, HTTP_HOST="acme.example").status_code == 400
    assert get(f"{ROOT}-/thanks?{many}").status_code == 400
    assert not [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")]


@IN_A_BROWSER
def test_the_pages_are_accessible_and_valid(cast, build, browser):
    edit(cast.acme, pages_url=AREAS, name="Acme Plumbing, Heating and Air Conditioning of Central Texas")
    edit(cast.local, pages_url=FIND)
    build()
    check_pages(browser, [AREAS + PAGE, FIND + PAGE])
