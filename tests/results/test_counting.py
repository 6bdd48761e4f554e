import io
from urllib.parse import urlencode

import pytest

from config.handler import Handler
from directories.models import Customer
from links.graph import ids
from results import counts
from results.models import Kind
from results.visitors import kind_of_request
from tests.deploy.test_metrics import scrape
from tests.enquiries.helpers import post
from tests.pages.helpers import ACME, GUIDE, client, edit, get
from tests.results.helpers import AHREFS, BINGBOT, GOOGLEBOT, PATH, PERSON, take_counts

database = pytest.mark.django_db(databases="__all__")


@pytest.mark.parametrize(
    ("agent", "kind"),
    [
        (PERSON, Kind.VIEW),
        ("Opera/9.80 (Android; Opera Mini/7.5) Presto/2.12 Version/12.16", Kind.VIEW),
        (GOOGLEBOT, Kind.GOOGLE),
        (
            f"Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X) Chrome/140.0 Mobile Safari/537.36 {GOOGLEBOT[12:]}",
            Kind.GOOGLE,
        ),
        (BINGBOT, Kind.BING),
        ("Mozilla/5.0 (Macintosh) Safari/605.1.15 (Applebot/0.1; +http://www.apple.com/go/applebot)", Kind.APPLE),
        ("DuckDuckBot/1.1; (+http://duckduckgo.com/duckduckbot.html)", Kind.DUCKDUCKGO),
        ("Mozilla/5.0 (compatible; YandexBot/3.0; +http://yandex.com/bots)", Kind.YANDEX),
        ("Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)", Kind.BAIDU),
        ("Mozilla/5.0 (compatible; SeznamBot/4.0)", Kind.OTHER_ENGINE),
        (AHREFS, None),
        ("AdsBot-Google (+http://www.google.com/adsbot.html)", None),
        ("Mozilla/5.0 (compatible; Google-InspectionTool/1.0;)", None),
        ("FreshRSS/1.11.2 (Linux; https://freshrss.org) like Googlebot", None),
        ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 HeadlessChrome/140.0.0.0 Safari/537.36", None),
        ("Linkloom-site-check", None),
        ("curl/8.5.0", None),
        ("", None),
    ],
)
def test_who_is_counted_as_what(agent, kind):
    assert kind_of_request({"REQUEST_METHOD": "GET", "HTTP_USER_AGENT": agent}) == kind


def page_of(site, cast):
    return ids.pack(site.pk, cast.plumber.pk, cast.austin.pk)


def visit(url, method="get", **headers):
    return get(url, method, **{"user-agent": PERSON} | headers)


@database
def test_what_a_request_for_a_page_counts_as(cast, build, django_assert_num_queries, monkeypatch):
    build()
    acme = page_of(cast.acme, cast)
    with django_assert_num_queries(0):
        etag = visit(ACME)["ETag"]
        assert visit(ACME, **{"if-none-match": etag}).status_code == 304
        visit(f"{ACME}?utm_source=flyer")
        visit(ACME, **{"user-agent": GOOGLEBOT, "if-none-match": etag, "referer": GUIDE})
        visit("https://acme.example/")
    home = ids.home_of(cast.acme.pk)
    assert take_counts() == {(acme, Kind.VIEW, 0): 3, (acme, Kind.GOOGLE, 0): 1, (home, Kind.VIEW, 0): 1}

    not_counted = [
        visit(ACME, "head"),
        visit(ACME, "head", **{"user-agent": GOOGLEBOT}),
        visit(ACME, **{"sec-purpose": "prefetch;prerender"}),
        visit(f"http://acme.example.localhost:8000{PATH}"),
        visit(f"{GUIDE}all/"),
        visit("https://acme.example/site.js"),
        visit(ACME.removesuffix("/")),
        visit("https://acme.example/plumber/dallas-tx/"),
    ]
    assert [response.status_code for response in not_counted] == [200] * 6 + [301, 404]
    assert take_counts() == {}

    for referrer in ["https://austin-guide.example/", GUIDE, "https://bolt.example/", "https://news.example/", "//:"]:
        visit(ACME, referer=referrer)
    visit(GUIDE, referer="https://austin-guide.example/plumber/")
    guide = page_of(cast.local, cast)
    assert take_counts() == {(acme, Kind.VIEW, 0): 5, (acme, Kind.ARRIVAL, cast.local.pk): 2, (guide, Kind.VIEW, 0): 1}

    environ = {"REQUEST_METHOD": "GET", "HTTP_HOST": "acme.example", "PATH_INFO": PATH, "HTTP_USER_AGENT": PERSON}
    monkeypatch.setattr("links.nightly.keeper.start", lambda: None)
    Handler()(environ | {"wsgi.input": io.BytesIO()}, lambda *head: None)
    assert take_counts() == {(acme, Kind.VIEW, 0): 1}


def tap(host="acme.example", headers=None, at="/-/tap", **fields):
    body = urlencode({"kind": "call", "page": PATH} | fields)
    headers = {"host": host, "user-agent": PERSON, **(headers or {})}
    return client.post(at, body, "application/x-www-form-urlencoded", headers=headers).status_code


@database
def test_a_tap_counts_only_on_a_real_page_and_for_a_listed_customer(cast, build, django_assert_num_queries):
    Customer.objects.filter(pk=cast.dune.pk).update(pages_url="https://www.dune.example/caf%C3%A9/")
    build()
    guide, bolt = cast.local.domain, cast.bolt.pk
    with django_assert_num_queries(0):
        counted = [
            tap(kind="booking"),
            tap(page="/-/thanks"),
            tap(guide, business=bolt),
            tap(guide, business=bolt, page=f"{PATH}all/"),
            tap("www.dune.example", at="/café/-/tap", page="/caf%C3%A9/"),
        ]
    assert set(counted) == {204}
    assert take_counts() == {
        (page_of(cast.acme, cast), Kind.BOOKING, 0): 1,
        (ids.home_of(cast.acme.pk), Kind.CALL, 0): 1,
        (page_of(cast.bolt, cast), Kind.CALL, cast.local.pk): 2,
        (ids.home_of(cast.dune.pk), Kind.CALL, 0): 1,
    }

    edit(cast.bolt, status="quit")
    assert {tap(kind=kind) for kind in ("", "view", "google", "1")} == {400}
    assert {tap(page=page) for page in ("", "/junk/", "/plumber/dallas-tx/", "\x00", "%ff", GUIDE)} == {404}
    others = (bolt, cast.dune.pk, cast.crest.pk, cast.national.pk, "x", "9" * 5000)
    assert {tap(guide, business=business) for business in others} == {404}
    assert {tap(business=cast.acme.pk), tap(guide, business=cast.acme.pk, page="/"), tap("nobody.example")} == {404}
    assert (tap(page="x" * 9000), tap("bolt.example"), get("https://acme.example/-/tap").status_code) == (413, 404, 405)
    ignored = [tap("acme.example.localhost"), tap(headers={"user-agent": GOOGLEBOT})]
    assert {*ignored, tap(headers={"sec-fetch-site": "cross-site"})} == {204}
    assert len(counts.COUNTER) == 0


@database
def test_an_enquiry_counts_once_when_it_is_stored(cast, build):
    Customer.objects.update(enquiry_email="office@acme.example")
    build()
    answers = [post(), post(), post("acme.example.localhost", message="A test"), post(message="")]
    assert [answer.status_code for answer in answers] == [303, 303, 303, 400]
    assert take_counts() == {(page_of(cast.acme, cast), Kind.ENQUIRY, 0): 1}


@database
def test_a_full_buffer_still_serves_pages_and_shows_in_the_metrics(cast, build, client, monkeypatch):
    build()
    monkeypatch.setattr(counts.COUNTER, "limit", 1)
    assert {visit(url).status_code for url in (ACME, GUIDE, GUIDE, ACME)} == {200}
    assert take_counts() == {(page_of(cast.acme, cast), Kind.VIEW, 0): 2}
    figures = scrape(client)
    assert (figures["counts_dropped_total results"], figures["counts_dropped_total shortener"]) == (2, 0)
