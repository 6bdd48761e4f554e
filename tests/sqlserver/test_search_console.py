"""The statements for search figures, as SQL Server's driver sends them and as its parser reads them."""

from datetime import date

import pytest

from results import roll_up
from results.search_console import figures, storing
from results.search_console.figures import Searched
from tests.pages.helpers import ACME, GUIDE
from tests.results.search_console.helpers import export_of, imported, searched, table_of, table_row, zipped
from tests.sqlserver.sent import rows_in
from tests.sqlserver.test_orm_queries import rendered_for, untouched

PAGE, HOST = 7 << 40, 2**32 - 1


def test_a_total_arrives_whole(listener, on_sql_server, settings, monkeypatch, syntax_errors):
    settings.RESULTS_DATABASE = "default"
    monkeypatch.setattr(storing, "_periods", lambda place, period: set())  # The listener answers no query.
    pages = {(PAGE, HOST): Searched(1, 3, 7), (PAGE + 1, HOST): Searched(0, 2, 20.75)}
    storing.store_total(storing.SiteHost(7, HOST), (date(2025, 3, 1), date(2025, 3, 31)), pages)
    assert rows_in(listener.calls[0]) == [
        (PAGE, "2025-03-01", HOST, 1, 3, 7.0, "2025-03-31"),
        (PAGE + 1, "2025-03-01", HOST, 0, 2, 20.75, "2025-03-31"),
    ]
    assert syntax_errors(listener.statements) == []


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_the_queries_of_search_figures_parse(cast, sql_server, syntax_errors, tmp_path):
    (tmp_path / "total.zip").write_bytes(zipped(export_of({ACME: (1, 2, 3), GUIDE: (1, 2, 3)})))
    (tmp_path / "days.csv").write_text(table_of(table_row("2025-03-04", ACME, 1, 2)))
    with rendered_for(sql_server) as statements:
        imported(tmp_path / "total.zip")
        imported(tmp_path)
        assert roll_up.roll_up_batch()
        imported(tmp_path)
        assert len(searched()) == 2
        assert figures.by_day(cast.acme.pk, date.min, date.max)
        assert figures.by_period(cast.local.pk, date.min, date.max)
    assert not untouched(statements, *(f"results_search{table}" for table in ("day", "month", "siteday", "total")))
    assert syntax_errors(statements) == []
