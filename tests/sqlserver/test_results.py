"""The results' statements, as SQL Server's driver sends them and as its parser reads them."""

from datetime import date

import pytest

from results import counts, reading, roll_up
from results.models import Kind
from results.report import tallies
from tests.results.report.helpers import MONTH, Read, page_of, store
from tests.sqlserver.sent import rows_in
from tests.sqlserver.test_orm_queries import rendered_for, untouched

PAGE = 7 << 40
BATCH = [(("2020-03-04", PAGE, Kind.ARRIVAL, 3), 2), (("2020-03-04", PAGE, Kind.BING, 0), 300)]


@pytest.fixture
def stored(listener, on_sql_server, settings):
    settings.RESULTS_DATABASE = "default"
    counts.store(BATCH)
    return listener


def test_counts_arrive_whole_under_the_writers_lock(stored):
    lock, daily, first_crawls, days, outdated, commit = stored.calls
    assert "DELETE FROM [results_savedtally]" in outdated.sql
    assert "UPDLOCK, HOLDLOCK" in lock.sql
    assert rows_in(daily) == [("2020-03-04", PAGE, 2, 3, 2), ("2020-03-04", PAGE, 21, 0, 300)]
    assert (rows_in(first_crawls), rows_in(days), commit.sql) == ([(PAGE, "2020-03-04")], [("2020-03-04",)], "COMMIT")


def test_the_upserts_parse(stored, syntax_errors):
    assert syntax_errors(stored.statements) == []


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_the_queries_of_results_parse(sql_server, syntax_errors):
    counts.store(BATCH)
    with rendered_for(sql_server) as statements:
        days = reading.counted_days()
        reading.totals(["page", "kind"], days, reading.pages_of(7, 7))
        reading.totals_by_day(7, days)
        counts.count(PAGE, Kind.VIEW)
        counts.COUNTER.flush()
        assert roll_up.roll_up_batch()
        assert reading.is_rolled_up(date(2020, 3, 4))
    assert not untouched(statements, "results_pageday", "results_pagemonth", "results_siteday")
    assert syntax_errors(statements) == []


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_the_queries_of_a_customers_report_parse(sql_server, syntax_errors, cast, client, monkeypatch):
    monkeypatch.setattr(tallies, "BUSY_ROWS", 0)
    store((MONTH, page_of(cast, cast.acme), Kind.VIEW, 0, 1))
    with rendered_for(sql_server) as statements:
        tallies.save_all()
        Read(client, cast.acme)
    assert not untouched(statements, "results_savedtally", "results_reportlink", "results_searchtotal")
    assert syntax_errors(statements) == []
