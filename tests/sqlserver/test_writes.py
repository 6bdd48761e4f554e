"""What reaches SQL Server when the catalogue and the shortener write many rows."""

from datetime import UTC, datetime

import pytest

from directories import bulk
from directories.models import Branch, Category, Locality, OptOut, Site
from links.database.content import BuildContent
from shortener import counts, importing
from shortener.counts import VisitKind
from tests.sqlserver.sent import inserted, rows_in

# The longest is ASCII, from which the driver's `executemany` would conclude that all are.
NAMES = ["The Longest Name Is Plain ASCII", "Phở Hà Nội", "寿司", "100% 🍣 ?"]
MOST_PARAMETERS = 2098  # The server's 2,100, less two that the driver adds.
MOST_ROWS = 1000  # In one INSERT with VALUES.

pytestmark = pytest.mark.usefixtures("on_sql_server")


def test_inserted_text_arrives_whole(listener):
    bulk.insert(Category, [{"name": name} for name in NAMES])
    assert inserted(listener, "directories_category") == [{"name": name} for name in NAMES]


def test_updated_text_arrives_whole(listener):
    bulk.update(Site, {number: {"name": name} for number, name in enumerate(NAMES)})
    sent = [value for call in listener.calls for value in call.parameters]
    assert list(zip(sent[::2], sent[1::2], strict=True)) == [(name, number) for number, name in enumerate(NAMES)]


@pytest.mark.parametrize("miles", [[25, 12.5], [12.5, 25], [12.5, 300, 0.25]])
def test_whole_numbers_and_fractions_share_a_column(listener, miles):
    bulk.insert(Branch, [{"service_miles": value} for value in miles])
    assert [row["service_miles"] for row in inserted(listener, "directories_branch")] == miles
    bulk.update(Branch, {number: {"service_miles": value} for number, value in enumerate(miles)})
    assert rows_in(listener.calls[-1]) == [(value, number) for number, value in enumerate(miles)]


def test_an_emptied_column_keeps_its_type(listener):
    """The server would take a column of bare NULLs for integers, which it does not convert to dates."""
    bulk.update(OptOut, {7: {"ends_on": None, "reason": "寿司"}})
    [call] = listener.calls
    assert "(CAST(NULL AS date), @P1, @P2)" in call.sql
    assert call.parameters == ("寿司", 7)


@pytest.mark.parametrize(("model", "count"), [(Category, 2500), (Locality, 500)])
def test_many_rows_are_cut_to_the_servers_limits(listener, model, count):
    names = [f"寿司 {number}" for number in range(count)]
    bulk.insert(model, [{"name": name} for name in names])
    assert [row["name"] for row in inserted(listener, model._meta.db_table)] == names
    assert len(listener.calls) == 3
    assert all(len(call.parameters) <= MOST_PARAMETERS and len(rows_in(call)) <= MOST_ROWS for call in listener.calls)


def test_content_records_arrive_whole(listener, settings):
    settings.LINKS_DATABASE = "default"
    content = BuildContent()
    rows = [(content.add(record), "", record) for record in (b"\x00\xff", "寿司".encode() * 20_000)]
    content.add_image("upload", "image")
    content.save()
    sent = inserted(listener, "links_contentrecord")
    assert [tuple(row.values()) for row in sent] == sorted([*rows, ("image", "upload", b"")])


def import_short_links():
    rows = [f"c{number},https://a.example/,{name},2026-03-04T05:06:07Z" for number, name in enumerate(NAMES)]
    importing.import_links("\n".join(["code,url,title,created_at", *rows]).encode(), "links.csv", owner_id=None)


def test_imported_short_links_arrive_whole(listener):
    import_short_links()
    rows = inserted(listener, "shortener_shortlink")
    assert [row["title"] for row in rows] == NAMES
    assert {(row["created_at"], row["expires_at"]) for row in rows} == {(datetime(2026, 3, 4, 5, 6, 7, 0, UTC), None)}


def store_visits():
    noon = int(datetime(2026, 3, 4, 18, tzinfo=UTC).timestamp()) // counts.QUARTER_HOUR_SECONDS
    counts._store(
        [
            ((1, noon, "a.example", VisitKind.VISIT), 2),
            ((1, noon, "a.example", VisitKind.BOT), 300),
            ((1, noon + 1, "a.example", VisitKind.CLAIMED), 1),
            ((2**40, noon, "", VisitKind.VISIT), 5),
        ]
    )


def test_visits_arrive_with_one_row_for_each_count(listener):
    """MERGE refuses to change one row twice."""
    store_visits()
    totals, daily = listener.calls
    assert rows_in(totals) == [(2, 300, 1), (5, 0, 2**40)]
    assert rows_in(daily) == [(1, "2026-03-04", "a.example", 3, 300), (2**40, "2026-03-04", "", 5, 0)]


def test_every_statement_parses(listener, syntax_errors):
    bulk.insert(Site, [{"name": name} for name in NAMES])
    bulk.update(Site, {1: {"name": "寿司", "latitude": None}, 2: {"name": "Acme", "latitude": 1.5}})
    import_short_links()
    store_visits()
    assert {"INSERT", "UPDATE", "MERGE"} <= {statement.split()[0] for statement in listener.statements}
    assert syntax_errors(listener.statements) == []
