"""The import from Search Console's API, against a stand-in."""

import socket
import threading
from datetime import date, timedelta

import pytest
from django.core.management import CommandError

from results.models import SearchImport
from results.search_console import api, figures
from results.search_console.staging import googles_today
from tests.pages.helpers import ACME, GUIDE

from .helpers import export_of, imported, searched, table_of, table_row
from .stand_in import StandIn

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow, pytest.mark.usefixtures("cast")]

BUDA = "https://acme.example/plumber/buda-tx/"
DAYS = [googles_today() - timedelta(days=back) for back in (8, 7, 6, 5, 4)]
DOMAIN, OF_GUIDE = "sc-domain:acme.example", GUIDE.partition("plumber")[0]
QUOTA = (429, {"error": {"message": "Quota exceeded."}})


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr("urllib3.util.retry.Retry.sleep", lambda retry, response=None: slept.append(retry))
    return slept


@pytest.fixture
def google(settings, save, monkeypatch, pauses):
    """The stand-in. Meanwhile no other host can be looked up."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    with StandIn() as server:
        monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(api, "ROWS_PER_REQUEST", 2)
        settings.SEARCH_CONSOLE_URL = server.url
        settings.SEARCH_CONSOLE_CREDENTIALS = str(save(server.key_file(), "key.json"))
        acme = [(day, ACME, 1, 10, 2.5) for day in DAYS]
        server.rows = {
            DOMAIN: [*acme, (DAYS[0], BUDA, 1, 1, 1), (DAYS[0], "https://shop.acme.example/", 7, 70, 1)],
            "https://acme.example/": acme,
            OF_GUIDE: [(DAYS[0], GUIDE, 2, 20, 4), (DAYS[2], GUIDE, 2, 60, 8)],
            "sc-domain:bolt.example": [],
            "sc-domain:elsewhere.example": [],
        }
        server.unverified = ["sc-domain:dune.example"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_it_pages_waits_out_a_429_and_counts_overlaps_and_revisions_once(cast, google, pauses, save, monkeypatch):
    imported(save(table_of(table_row(DAYS[1], ACME, 1, 10))))
    google.script = [None, QUOTA, QUOTA, None, (401, {}), "drop"]
    said = imported("--api")
    assert searched() == {ACME: (5, 50, 2.5), BUDA: (1, 1, 1), GUIDE: (4, 80, 7)}
    assert (len(pauses), google.token) == (3, 2)
    assert [query["startRow"] for name, query in google.queries if name == DOMAIN] == [0, 2, 4, 6, 7]
    assert {name for name, _ in google.queries} == set(google.rows) - {"sc-domain:elsewhere.example"}
    assert google.queries[0][1]["startDate"] == str(googles_today() - timedelta(days=30))
    assert "no figures in the period: sc-domain:bolt.example." in said
    assert "none of your sites: sc-domain:elsewhere.example." in said
    assert "https://shop.acme.example/ (7 clicks and 70 impressions)" in said
    by_day = figures.by_day(cast.local.pk, date.min, date.max)
    assert {day: found.clicks for day, found in by_day.items()} == dict(zip(DAYS, [2, 0, 2, 0, 0], strict=True))

    google.rows = {DOMAIN: [(DAYS[0], ACME, 3, 10, 2.5)], OF_GUIDE: []}
    monkeypatch.setattr(api, "ROWS_PER_DAY", 1)
    assert "reached Google's limit" in imported("--api", "--from", DAYS[0], "--to", DAYS[0])
    assert searched() == {ACME: (7, 50, 2.5), GUIDE: (4, 80, 7)}


def test_days_beyond_a_propertys_rows_are_zeros_that_replace_nothing(cast, google, save):
    earlier = DAYS[0] - timedelta(days=2)
    imported(save(table_of(table_row(earlier, GUIDE, 1, 10), table_row(DAYS[3], GUIDE, 3, 10))))
    imported("--api")
    by_day = figures.by_day(cast.local.pk, date.min, date.max)
    assert (min(by_day), [found.clicks for found in by_day.values()]) == (earlier, [1, 0, 2, 0, 2, 3, 0])
    assert "Stored 5 clicks" in imported(save(export_of({GUIDE: (5, 10, 1)}, DAYS[4], DAYS[4])))


def test_a_failure_halfway_applies_nothing_and_a_second_run_completes(google):
    row = {"keys": [str(DAYS[0]), ACME], "clicks": 1, "impressions": 1, "position": 1}
    for failure, cause in [
        ([(500, {})] * 7, "answered 500 for https://.* Try again later"),
        ([QUOTA] * 7, "answered 429.*Quota exceeded"),
        (["drop"] * 7, "could not be reached"),
        ([(403, {"error": {"message": "No permission."}})], "403.*No permission"),
        ([(200, {"rows": [row | {"clicks": None}]})], "not in the form"),
        ([(200, {"rows": [row]})] * 2, "not in the form"),
    ]:
        google.script = [None] * 5 + failure
        with pytest.raises(CommandError, match=f"{cause}.* Nothing was imported"):
            imported("--api")
        assert (searched(), SearchImport.objects.count()) == ({}, 0)
    imported("--api")
    assert searched() == {ACME: (5, 50, 2.5), BUDA: (1, 1, 1), GUIDE: (4, 80, 7)}


def test_a_wrong_set_up_says_what_to_do(google, settings, save):
    google.rows = {}
    with pytest.raises(CommandError, match=r"reader@linkloom.example can read no property"):
        imported("--api")
    google.is_key_revoked = True
    with pytest.raises(CommandError, match=r"could not sign in.*invalid_grant"):
        imported("--api")
    for path, cause in [("", "Set SEARCH_CONSOLE_"), ("absent.json", "cannot be read"), (save("[]"), "not a service")]:
        settings.SEARCH_CONSOLE_CREDENTIALS = str(path)
        with pytest.raises(CommandError, match=cause):
            imported("--api")
