from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from common import counters
from shortener import counts, writes
from shortener.models import ShortLink, VisitCount

from .conftest import make
from .threads import at_once

pytestmark = pytest.mark.django_db

PREVIEWS = [
    "Slackbot-LinkExpanding 1.0",
    "WhatsApp/2.23.20.0",
    "TelegramBot (like TwitterBot)",
    "facebookexternalhit/1.1 Facebot Twitterbot/1.0",
    "Mozilla/5.0 (compatible; Discordbot/2.0)",
    "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
    "Mozilla/5.0 (compatible; Googlebot/2.1)",
    "SomeNewBot/1.0",
    "Viber",
    "Mozilla/5.0 (Linux; Android 14; K; wv) AppleWebKit/537.36 Chrome/130.0 Mobile Safari/537.36 Bytespider",
    "Mozilla/5.0 (Linux; Android 7.0; Moto G (4) Build/MRA58N) Chrome/98.0 Mobile Safari/537.36 Chrome-Lighthouse",
]
ANDROID = "Mozilla/5.0 (Linux; Android 15; {}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/142.0 Mobile Safari/537.36"
PEOPLE = [
    "",
    "curl/8.5.0",
    "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) Mobile/15E148 [FBAN/FBIOS;FBAV/440]",
    ANDROID.format("CPH2557 Build/AP3A.240617.008; wv") + " Instagram 406.0",
    ANDROID.format("CPH2557 Build/AP3A.240617.008"),
    ANDROID.format("Pixel 9; wv") + " MetaIAB Facebook",
    ANDROID.format("K") + " Viber/22.9.0.0",
    ANDROID.format("K; wv") + " WhatsApp/2.25",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Tumblr/33.1",
]


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/a%20b?k=%2f%23%2520",
        "https://a.example/?abc&x=1+2#123",
        "https://a.example/?q={a}|b^c",
        "https://a.example/?q={a}\\|b^c",
        "https://a.example/".ljust(5_000, "x"),
        "https://a.example/".ljust(8_192, "x"),
    ],
    ids=lambda url: url[:40],
)
def test_location_is_the_url_byte_for_byte(client, url):
    response = client.get(f"/s/{make(url).code}?ignored=1")
    assert (response.status_code, response["Location"]) == (302, url)
    assert response["Cache-Control"] == "no-store"
    assert not response.cookies


def test_codes_that_differ_in_case_are_two_links(client):
    make("a.example/1", alias="aB3xYz")
    make("a.example/2", alias="ab3xyz")
    assert client.get("/s/aB3xYz")["Location"] == "https://a.example/1"
    assert client.get("/s/ab3xyz")["Location"] == "https://a.example/2"
    assert client.get("/s/AB3XYZ").status_code == 404


@pytest.mark.parametrize("tail", [".", ")", ").", ",", "!", "/", "%20", "%E2%80%9D", "%E3%80%82", "_", "-.", "%3E"])
def test_trailing_punctuation_is_forgiven(client, tail):
    assert client.get(f"/s/{make().code}{tail}")["Location"] == "https://a.example/"


@pytest.mark.parametrize("path", ["", "sal", "sale.x", "sale/x", "%00", "%ff", "-", "x" * 5_000], ids=len)
def test_unknown_codes_are_404(client, path):
    make(alias="sale")
    assert client.get(f"/s/{path}").status_code == 404


def test_the_short_domain_s_root_redirects_if_it_is_told_where(client, settings):
    settings.SHORT_DOMAIN = "go.example"
    assert client.get("/", headers={"host": "go.example"}).status_code == 404
    settings.SHORT_DOMAIN_REDIRECT = "https://company.example/"
    response = client.get("/", headers={"host": "go.example"})
    assert (response.status_code, response.get("Location")) == (302, "https://company.example/")
    assert client.get("/unknown", headers={"host": "go.example"}).status_code == 404
    assert client.get("/s/").status_code == 404


def test_a_plus_shows_where_a_link_leads_and_uses_no_visit(client):
    link = make("https://a.example/?a=1&b='", max_visits=1)
    page = client.get(f"/s/{link.code}+.").text
    assert "https://a.example/?a=1&amp;b=%27" in page
    assert f'href="/s/{link.code}"' in page
    assert client.get(f"/s/{link.code}").status_code == 302
    assert client.get(f"/s/{link.code}+").status_code == 410


def test_edits_disabling_and_expiry_show_at_once(client):
    link = make(alias="sale")
    for change, status in [
        ({"disabled": True}, 410),
        ({"disabled": False}, 302),
        ({"expires_at": timezone.now() - timedelta(seconds=1)}, 410),
        ({"expires_at": timezone.now() + timedelta(minutes=1)}, 302),
    ]:
        writes.edit(link.id, **change)
        assert client.get("/s/sale").status_code == status


def test_bots_previews_and_head_leave_a_one_visit_link_unused(client):
    link = make(alias="once", max_visits=1)
    probes = [client.head("/s/once"), client.get("/s/once", headers={"sec-purpose": "prefetch"})]
    probes += [client.get("/s/once", headers={"user-agent": agent}) for agent in PREVIEWS]
    assert {probe.status_code for probe in probes} == {302}
    assert [client.get("/s/once").status_code for _ in range(2)] == [302, 410]
    assert client.head("/s/once").status_code == 410
    counts.flush()
    link.refresh_from_db()
    assert (link.visits, link.bot_visits) == (1, len(probes))
    assert list(link.counts.values_list("visits", "bot_visits")) == [(1, len(probes))]


@pytest.mark.parametrize("agent", PEOPLE)
def test_people_and_their_tools_use_up_visits(client, agent):
    make(alias="once", max_visits=1)
    assert [client.get("/s/once", headers={"user-agent": agent}).status_code for _ in range(2)] == [302, 410]


@pytest.mark.django_db(transaction=True)
def test_a_visit_limit_is_exact_under_concurrency():
    make(alias="few", max_visits=7)
    statuses = at_once(20, lambda _: Client().get("/s/few", headers={"host": "localhost"}).status_code)
    assert Counter(statuses) == {302: 7, 410: 13}


def test_counts_are_kept_by_local_day_and_referring_host(client, settings, monkeypatch):
    settings.TIME_ZONE = "Asia/Kathmandu"  # Its midnight is 18:15 UTC.
    make(alias="sale")
    for minute, referrer in [
        (14, "https://WWW.News.example/private?token=1"),
        (14, "http://news.example:81/"),
        (15, "https://news.example/"),
        (15, "not a URL"),
    ]:
        moment = datetime(2025, 3, 1, 18, minute, tzinfo=UTC).timestamp()
        monkeypatch.setattr(counts.time, "time", lambda moment=moment: moment)
        client.get("/s/sale", headers={"referer": referrer})
        counts.flush()
    assert set(VisitCount.objects.values_list("day", "referrer", "visits")) == {
        (date(2025, 3, 1), "news.example", 2),
        (date(2025, 3, 2), "news.example", 1),
        (date(2025, 3, 2), "", 1),
    }


def test_a_flush_that_fails_half_way_neither_loses_nor_repeats_a_visit(client, monkeypatch):
    for number in range(3):
        client.get(f"/s/{make(f'a.example/{number}').code}")
    store, calls = counts._store, iter([True, False, True, True])

    def flaky(batch):
        if not next(calls):
            raise OperationalError
        store(batch)

    monkeypatch.setattr(counters, "BATCH", 1)
    monkeypatch.setattr(counts.COUNTER, "store", flaky)
    with pytest.raises(OperationalError):
        counts.flush()
    counts.flush()
    assert [link.visits for link in ShortLink.objects.all()] == [1, 1, 1]


def test_a_flood_of_referrers_is_merged_and_still_counted(client, monkeypatch):
    monkeypatch.setattr(counts, "MAX_BUFFERED", 2)
    link = make(alias="sale")
    for number in range(9):
        client.get("/s/sale", headers={"referer": f"https://{number}.example/"})
    counts.flush()
    assert dict(link.counts.values_list("referrer", "visits")) == {"0.example": 1, "1.example": 1, "(other)": 7}
