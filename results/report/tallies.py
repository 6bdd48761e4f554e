"""Adds up one customer's counts for a month.

A chain can have 150,000 rows in a month, which are too many to read while someone waits. So the server saves the
settled days of busy customers in the background, and a report reads only the days since.
"""

import io
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self

import numpy as np
from django.utils import timezone

from directories.models import Directory
from links.arrays import NOTHING, Columns, Ints
from links.graph import ids
from results import reading
from results.dialects import Ordinal, read_columns, writing
from results.models import NO_DIRECTORY, TAPS, Kind, PageDay, SavedTally
from results.roll_up import first_kept_day

BUSY_ROWS = 150  # In one day. A month of such days is read in a few milliseconds.
# A day gains counts for a little while after midnight. If one comes later, `counts.store` deletes what it outdates.
SETTLING = timedelta(minutes=5)
REST_SECONDS = 900  # Between looks for tallies to save.


@dataclass(frozen=True, eq=False)
class PageTotals(Columns):
    """What people did on each page. A tap on a directory's card counts for the page that the card leads to."""

    page: Ints
    visits: Ints
    taps: Ints
    enquiries: Ints

    def summed(self) -> Self:
        """Return one row for each page that has anything."""
        kept = self.take(self.visits + self.taps + self.enquiries > 0)
        pages, row = np.unique(kept.page, return_inverse=True)
        columns = kept.visits, kept.taps, kept.enquiries
        return type(self)(pages, *(np.bincount(row, column).astype(np.int64) for column in columns))


@dataclass(frozen=True)
class Tally:
    """One customer's counts over some days of a month."""

    by_day: Counter[tuple[date, int]]  # By day and kind.
    by_directory: Counter[tuple[int, int]]  # Arrivals and taps on cards, by directory and kind.
    pages: PageTotals

    @classmethod
    def read(cls, site: int, days: Sequence[date]) -> Self:
        pages = reading.pages_of(site, site)
        if days and _may_be_rolled_up(days[0]):
            totals = reading.totals(["page", "kind", "directory"], days, pages)
            page, kind, directory = np.array(list(totals), np.int64).reshape(-1, 3).T
            count, by_day = np.fromiter(totals.values(), np.int64), reading.totals_by_day(site, days)
        elif days:  # One pass, with no Python for each row, takes less than half the time.
            rows = PageDay.objects.filter(day__in=days, page__range=pages)
            columns = rows.values_list("page", "kind", "directory", "count", Ordinal("day"))
            page, kind, directory, count, day = read_columns(columns, 5)
            by_day = _with_dates(_sums_by_kind(day, kind, count))
        else:
            return cls(Counter(), Counter(), PageTotals(NOTHING, NOTHING, NOTHING, NOTHING))
        is_sent = directory != NO_DIRECTORY
        sent = _sums_by_kind(directory[is_sent], kind[is_sent], count[is_sent])
        visits, taps, enquiries = (count * np.isin(kind, list(kinds)) for kinds in ([Kind.VIEW], TAPS, [Kind.ENQUIRY]))
        return cls(by_day, _with_directories(sent), PageTotals(page, visits, taps, enquiries).summed())

    def __add__(self, other: "Tally") -> "Tally":
        pages = PageTotals.join([self.pages, other.pages]).summed()
        return Tally(self.by_day + other.by_day, self.by_directory + other.by_directory, pages)

    def pack(self) -> bytes:
        by_day = [(day.toordinal(), kind, count) for (day, kind), count in self.by_day.items()]
        by_directory = [(*key, count) for key, count in self.by_directory.items()]
        file = io.BytesIO()
        tables: list[Any] = [by_day, by_directory, list(self.pages.columns().values())]
        for table in tables:
            np.save(file, np.array(table, np.int64))
        return zlib.compress(file.getvalue(), level=1)

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> Self:
        file = io.BytesIO(zlib.decompress(packed))
        by_day, by_directory, pages = (np.load(file) for _ in range(3))
        return cls(_with_dates(by_day), _with_directories(by_directory), PageTotals(*pages))


def _sums_by_kind(group: Ints, kind: Ints, count: Ints) -> Ints:
    """Return a row for each pair of a group and a kind: those two, and the sum of their counts."""
    kinds = max(Kind) + 1
    pairs, row = np.unique(group * kinds + kind, return_inverse=True)
    return np.array([*np.divmod(pairs, kinds), np.bincount(row, count)], np.int64).T


def _with_dates(sums: Ints) -> Counter[tuple[date, int]]:
    return Counter({(date.fromordinal(day), kind): count for day, kind, count in sums.tolist()})


def _with_directories(sums: Ints) -> Counter[tuple[int, int]]:
    return Counter({(directory, kind): count for directory, kind, count in sums.tolist()})


def _may_be_rolled_up(day: date) -> bool:
    """Tell whether a day's month has been rolled up, or could begin to be while it is read."""
    return reading.month_of(day) <= first_kept_day() or reading.is_rolled_up(day)


def tally_of(site: int, days: Sequence[date]) -> Tally:
    """Return a customer's tally. `days` are the counted days of one month, from its first."""
    saved, rest = _saved_and_rest(site, days)
    if not saved:
        return Tally.read(site, days)
    return saved + Tally.read(site, rest) if rest else saved


def counts_by_day(site: int, days: Sequence[date]) -> Counter[tuple[date, int]]:
    """Return only `by_day` of `tally_of`, which is quicker."""
    saved, rest = _saved_and_rest(site, days)
    return (reading.totals_by_day(site, rest) if rest else Counter()) + (saved.by_day if saved else Counter())


def _saved_and_rest(site: int, days: Sequence[date]) -> tuple[Tally | None, Sequence[date]]:
    """Return the saved tally of the days' month, if it can be used, and the days that it leaves to be read."""
    saved = SavedTally.objects.filter(site=site, month=reading.month_of(days[0])).first() if days else None
    if not saved:
        return None, days
    rest = [day for day in days if day > saved.last_day]
    if rest and _may_be_rolled_up(saved.month):
        return None, days  # A rolled-up month can only be read whole.
    return Tally.unpack(saved.packed), rest


def _save_steps() -> Iterator[None]:
    """Bring the busy customers' saved tallies up to the last settled day, and yield after each."""
    settled = reading.counted_days(last=timezone.localdate(timezone.now() - SETTLING) - timedelta(days=1))
    if not settled:
        return
    last_days = {reading.month_of(day): day for day in settled}
    for site in _busy_customers(settled[-1]):
        saved_until = dict(SavedTally.objects.filter(site=site).values_list("month", "last_day"))
        for month, last_day in reversed(last_days.items()):
            if saved_until.get(month) != last_day:
                _save(site, month, last_day)
            yield


def _busy_customers(day: date) -> list[int]:
    (pages,) = read_columns(PageDay.objects.filter(day=day).values_list("page"), 1)
    sites, rows = np.unique(ids.site_of(pages), return_counts=True)
    return sorted({*sites[rows > BUSY_ROWS].tolist()} - {*Directory.objects.values_list("pk", flat=True)})


def _save(site: int, month: date, last_day: date) -> None:
    saved = SavedTally.objects.filter(site=site, month=month)
    with writing():  # So that no late count is stored between the reading and the saving.
        if saved.filter(last_day__gte=last_day).exists():
            return  # Another process got there first.
        packed = tally_of(site, reading.counted_days(month, last_day)).pack()
        saved.delete()
        SavedTally.objects.create(site=site, month=month, last_day=last_day, packed=packed)


def save_all() -> None:
    """Save every tally that is due, without resting."""
    for _ in _save_steps():
        pass


class TallySaver:
    """Saves the tallies that are due, a step at a time. Several processes may do so at once."""

    def __init__(self) -> None:
        self._steps: Iterator[None] = iter(())
        self._next_look = 0.0

    def step(self) -> bool:
        """Save at most one tally, and return whether more may be due."""
        for _ in self._steps:
            return True
        if time.monotonic() < self._next_look:
            return False
        self._steps, self._next_look = _save_steps(), time.monotonic() + REST_SECONDS
        return True
