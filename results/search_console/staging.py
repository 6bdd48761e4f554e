"""Holds all that one import has read, until it is known to be whole."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from zoneinfo import ZoneInfo

from .figures import Period, Searched

# The ISO day, URL, property, origin, clicks, impressions and position sum. The origin numbers the file or the export.
DailyRow = tuple[str, str, str, int, int, int, float]

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE daily (
    day, url, property, origin, clicks, impressions, position_sum, PRIMARY KEY (day, url, property, origin)
) WITHOUT ROWID;
CREATE TABLE found (url PRIMARY KEY, page, host) WITHOUT ROWID;
CREATE TABLE others (url PRIMARY KEY, clicks, impressions) WITHOUT ROWID;
"""
_ADD = "clicks = clicks + excluded.clicks, impressions = impressions + excluded.impressions"

# Properties that overlap report the same clicks, so the fullest report of a URL stands for all. SQLite takes the other
# columns from the row that has the maximum.
_ONE_DAY = """
SELECT url, page, host, clicks, max(impressions), position_sum
FROM (
    SELECT url, sum(clicks) AS clicks, sum(impressions) AS impressions, sum(position_sum) AS position_sum
    FROM daily WHERE day = ? GROUP BY url, property
) LEFT JOIN found USING (url)
GROUP BY url
"""


def googles_today() -> date:
    """Return the date in Pacific time, in which Search Console counts its days."""
    return datetime.now(ZoneInfo("America/Los_Angeles")).date()


class Staging:
    """The figures by URL. Daily ones can outgrow memory, so they are in a temporary SQLite file, on any database."""

    def __init__(self) -> None:
        self.totals: dict[Period, dict[str, Searched]] = defaultdict(dict)
        self.days: dict[str, set[str]] = defaultdict(set)  # The ISO days that each property has been read for.
        # Further days, in which a property has no row although Google seems to have finished them.
        self.quiet_days: dict[str, set[date]] = defaultdict(set)
        self.warnings: list[str] = []
        self._file = sqlite3.connect("")
        self._file.executescript(_TABLES)

    def close(self) -> None:
        self._file.close()

    def add_total(self, period: Period, figures: dict[str, Searched]) -> None:
        """Add one export's totals. Of two for the same URL and period, the fuller stands."""
        known = self.totals[period]
        for url, searched in figures.items():
            if url not in known or searched.impressions >= known[url].impressions:
                known[url] = searched

    def add_daily(self, rows: Iterable[DailyRow]) -> None:
        """Add rows whose keys may repeat, and are then summed."""
        self._file.executemany(
            "INSERT INTO daily VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (day, url, property, origin) "
            f"DO UPDATE SET {_ADD}, position_sum = position_sum + excluded.position_sum",
            rows,
        )

    def put_daily(self, rows: Iterable[DailyRow]) -> None:
        """Add rows that are each a whole figure, so that one which comes twice counts once."""
        self._file.executemany("INSERT OR REPLACE INTO daily VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def drop_daily(self, day: str, property_name: str, origin: int) -> None:
        self._file.execute(
            "DELETE FROM daily WHERE day = ? AND property = ? AND origin = ?", (day, property_name, origin)
        )

    def find_pages(self, find: Callable[[str], tuple[int, int] | None]) -> Iterator[tuple[str, int, int]]:
        """Note the page and host of each daily URL for `on_day`, and yield them after the property that has the URL."""
        for url, property_name in self._file.execute("SELECT DISTINCT url, property FROM daily"):
            if found := find(url):
                self._file.execute("INSERT OR IGNORE INTO found VALUES (?, ?, ?)", (url, *found))
                yield property_name, *found

    def on_day(self, day: str) -> Iterator[tuple[str, tuple[int, int] | None, Searched]]:
        """Yield each of a day's URLs once, with its page and host if it has any, and its figures."""
        for url, page, host, *figures in self._file.execute(_ONE_DAY, (day,)):
            yield url, None if page is None else (page, host), Searched(*figures)

    def add_other(self, url: str, searched: Searched) -> None:
        """Note figures of a URL that is none of our pages."""
        self._file.execute(
            f"INSERT INTO others VALUES (?, ?, ?) ON CONFLICT (url) DO UPDATE SET {_ADD}",
            (url, searched.clicks, searched.impressions),
        )

    def all_others(self) -> tuple[int, Searched]:
        """Return the number of other URLs, and their figures."""
        number, *sums = self._file.execute("SELECT count(*), total(clicks), total(impressions) FROM others").fetchone()
        return number, Searched(*map(int, sums))

    def largest_others(self, limit: int) -> list[tuple[str, Searched]]:
        rows = self._file.execute("SELECT * FROM others ORDER BY clicks DESC, impressions DESC, url LIMIT ?", (limit,))
        return [(url, Searched(*figures)) for url, *figures in rows]
