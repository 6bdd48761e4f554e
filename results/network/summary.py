"""What a survey finds, and how it is stored."""

import io
from collections import Counter
from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta
from typing import Self

import numpy as np
from django.utils import timezone

from links.arrays import Columns, Flags, Ints
from links.models import Pointer
from results.dialects import writing
from results.models import NetworkSummary
from results.search_console.figures import last_import

LAYOUT = 1  # Raise it with any change to what is stored. A summary in another layout is made again.
DAYS = 90  # The counted days that a summary covers, apart from its own.
STALE_AFTER = timedelta(days=2)

WAITS = (0, 2, 7, 14, 30)  # The longest wait of each bar of the chart, in days. One more bar has the rest.
DEADLINES = (1, 7, 30)  # "What share of pages is crawled within so many days?"


def why_behind(build: int, started_at: datetime) -> str:
    """Say why a summary is no longer fit to pause anything by, to follow "These figures are". Return "" if it is."""
    if build != Pointer.load().published_id:
        return "for a build that is no longer the published one"
    if (imported_at := last_import()) and imported_at > started_at:
        return "from before the last import from Search Console"
    return "out of date" if timezone.now() - started_at > STALE_AFTER else ""


@dataclass(frozen=True, eq=False)
class Earnings(Columns):
    """What each keyword, or each town, or each directory earned in a summary's days. The rows are in order of id."""

    id: Ints
    pages: Ints  # Published, without homes and keyword lists.
    old_pages: Ints  # Those of them that were published before the first of the days.
    crawled: Ints  # Those of them that have ever been crawled.
    visits: Ints
    taps: Ints
    enquiries: Ints
    arrivals: Ints  # On customers' pages, from this directory. Always 0 for a keyword or a town.
    clicks: Ints  # From Search Console.
    is_needed: Flags  # See `results.network.needed`.

    @classmethod
    def of_nothing(cls, row_ids: Ints) -> Self:
        zeros: dict[str, np.ndarray] = {field.name: np.zeros(len(row_ids), np.int64) for field in fields(cls)}
        zeros |= {"id": np.sort(row_ids), "is_needed": np.zeros(len(row_ids), bool)}
        return cls(**zeros)

    @property
    def has_earned(self) -> Flags:
        return self.visits + self.taps + self.enquiries + self.arrivals + self.clicks > 0

    @property
    def is_old_enough(self) -> Flags:
        """Tell which rows have had at least half of their pages throughout. It is too early to judge the others."""
        return (self.pages > 0) & (2 * self.old_pages >= self.pages)


@dataclass
class Summary:
    """The figures of the Results screen, as one survey found them."""

    build: int
    started_at: datetime
    first_day: date
    counted_days: int  # From `first_day` up to the day before the survey's.
    has_search: bool  # Whether Search Console has figures for any of those days.
    # Numbers of pages: "published", "crawled", "unknown" (their wait is), "unknown crawled", "waiting" (for a first
    # crawl), "engine KIND", "wait BAR", "older than DAYS" and, of those, "crawled within DAYS".
    pages: Counter[str]
    earnings: dict[str, Earnings]  # By "keywords", "towns" and "directories".
    seconds: float = 0

    @property
    def last_day(self) -> date:
        return timezone.localdate(self.started_at)

    @property
    def missed_days(self) -> int:
        return (self.last_day - self.first_day).days - self.counted_days

    @property
    def is_long_enough(self) -> bool:
        return self.counted_days >= DAYS

    def are_idle(self, rows: Earnings) -> Flags:
        """Tell which rows have earned nothing, although they were published and counted for all of DAYS."""
        return rows.is_old_enough & ~rows.has_earned & self.is_long_enough

    def idle(self, group: str) -> Earnings:
        return self.earnings[group].take(self.are_idle(self.earnings[group]))

    def save(self) -> None:
        tables = io.BytesIO()
        columns = {
            f"{group}.{name}": column
            for group, rows in self.earnings.items()
            for name, column in rows.columns().items()
        }
        np.savez_compressed(tables, allow_pickle=False, **columns)
        figures = {
            "first_day": self.first_day.isoformat(),
            "counted_days": self.counted_days,
            "has_search": self.has_search,
            "pages": self.pages,
            "groups": list(self.earnings),
        }
        with writing():
            NetworkSummary(1, self.build, self.started_at, self.seconds, LAYOUT, figures, tables.getvalue()).save()

    @classmethod
    def load(cls) -> Self | None:
        """Return the latest summary, or None before the first."""
        if not (row := NetworkSummary.objects.filter(layout=LAYOUT).first()):
            return None
        figures = row.figures
        with np.load(io.BytesIO(row.tables)) as tables:
            earnings = {
                group: Earnings(**{field.name: tables[f"{group}.{field.name}"] for field in fields(Earnings)})
                for group in figures["groups"]
            }
        return cls(
            build=row.build,
            started_at=row.started_at,
            first_day=date.fromisoformat(figures["first_day"]),
            counted_days=figures["counted_days"],
            has_search=figures["has_search"],
            pages=Counter(figures["pages"]),
            earnings=earnings,
            seconds=row.seconds,
        )
