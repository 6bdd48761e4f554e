"""A customer's month: which of its days have data, and what may fairly be compared with the month before."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from django.utils import timezone

from results import reading
from results.models import TAPS

from .presence import Presence, Standing

FEWEST_FOR_PERCENT = 20  # From 2 to 3 is "1 more", and not "50% more".


def days_of(month: date) -> list[date]:
    return reading.days_between(reading.month_of(month), reading.end_of_month(month))


def month_before(month: date) -> date:
    return reading.month_of(month - timedelta(days=1))


def months_to_offer(presence: Presence) -> list[date]:
    """Return the months from the customer's first to its last, newest first. With none yet, the present one."""
    today = timezone.localdate()
    if not presence.spells:
        return [reading.month_of(today)]
    first = max(presence.spells[0].first, presence.first_figure)
    months = [reading.month_of(min(presence.spells[-1].last, today))]
    while months[-1] > first:
        months.append(month_before(months[-1]))
    return months


def usual_month(offered: list[date]) -> date:
    """Return the month to show when none is asked for: the latest that is over, if there is one."""
    running = reading.month_of(timezone.localdate())
    return next((month for month in offered if month < running), running)


@dataclass(frozen=True)
class Series:
    """One figure through a month. A day that is not in `by_day` has no data."""

    month: date
    by_day: Mapping[date, int]

    @property
    def total(self) -> int | None:
        return sum(self.by_day.values()) if self.by_day else None

    @property
    def is_whole(self) -> bool:
        return len(self.by_day) == len(days_of(self.month)) and max(self.by_day) < timezone.localdate()


class CountedMonth:
    """A customer's counts in one month, on the days that have data."""

    def __init__(self, month: date, days: list[date], counts: Counter[tuple[date, int]], presence: Presence) -> None:
        self.month, self.counted_days, self._counts = month, days, counts
        self.standings = {day: presence.on(day) for day in days}
        for day, kind in counts:  # As when a withdrawal was held, and the pages stayed.
            self.standings[day] = max(self.standings[day], _needed_for([kind]))

    def series(self, kinds: Collection[int]) -> Series:
        days = [day for day, standing in self.standings.items() if standing >= _needed_for(kinds)]
        return Series(self.month, {day: sum(self._counts[day, kind] for kind in kinds) for day in days})


def _needed_for(kinds: Collection[int]) -> Standing:
    return Standing.LISTED if TAPS.intersection(kinds) else Standing.WITH_PAGES


class Comparison(NamedTuple):
    """One figure in a month and in the month before."""

    now: int
    before: int
    days: int | None  # How many days of each were compared, or None if both months are whole.

    @property
    def direction(self) -> str:
        if self.now == self.before:
            return "level"
        return "up" if self.now > self.before else "down"

    @property
    def change(self) -> str:
        """Such as "12% more", "3 fewer" or "no change"."""
        gap = abs(self.now - self.before)
        if not gap:
            return "no change"
        word = "more" if self.now > self.before else "fewer"
        percent = round(100 * gap / self.before) if self.before >= FEWEST_FOR_PERCENT else 0
        is_telling = percent > 0 and (percent != 100 or gap == self.before)
        return f"{percent:,}% {word}" if is_telling else f"{gap:,} {word}"


def compare(now: Series, before: Series) -> Comparison | None:
    """Compare two whole months, or else the dates that have data in both. Today is not over, so it is left out."""
    if now.is_whole and before.is_whole:
        return Comparison(now.total or 0, before.total or 0, None)
    today = timezone.localdate()
    earlier = {day.day: count for day, count in before.by_day.items()}
    pairs = [(count, earlier[day.day]) for day, count in now.by_day.items() if day < today and day.day in earlier]
    return Comparison(sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs), len(pairs)) if pairs else None
