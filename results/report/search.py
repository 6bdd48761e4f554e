"""A customer's month in Google's search. A total for a period is never split between months."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.utils import timezone

from results import reading
from results.search_console import figures
from results.search_console.figures import Searched

from .months import Comparison, Series, compare, days_of
from .presence import Presence, Standing

MEASURES = ("impressions", "clicks")


class PeriodTotal(NamedTuple):
    first: date
    last: date
    searched: Searched


@dataclass(frozen=True)
class MonthInSearch:
    month: date
    searched: Searched | None  # The daily figures and `inside` together, or None with neither.
    days_covered: int
    by_day: dict[str, Series]  # For each of MEASURES.
    inside: list[PeriodTotal]
    straddling: list[PeriodTotal]  # These reach into other months, so they are shown apart.

    @property
    def is_whole(self) -> bool:
        is_over = reading.end_of_month(self.month) < timezone.localdate()
        return is_over and self.days_covered == len(days_of(self.month)) and not self.straddling

    def total(self, measure: str) -> int | None:
        return getattr(self.searched, measure) if self.searched else None


def search_month(site: int, month: date, presence: Presence) -> MonthInSearch:
    last_day = reading.end_of_month(month)
    totals = [PeriodTotal(*period, searched) for period, searched in figures.by_period(site, month, last_day).items()]
    # An import gives zeros even for days on which the customer had no pages, or whose figures are in a total.
    daily = {
        day: searched
        for day, searched in figures.by_day(site, month, last_day).items()
        if searched.impressions or (presence.on(day) is Standing.WITH_PAGES and not _is_in(day, totals))
    }
    inside = [total for total in totals if month <= total.first and total.last <= last_day]
    covered = [day for day in days_of(month) if day in daily or _is_in(day, inside)]
    return MonthInSearch(
        month,
        sum([*daily.values(), *(total.searched for total in inside)], Searched()) if covered else None,
        len(covered),
        {name: Series(month, {day: getattr(daily[day], name) for day in daily}) for name in MEASURES},
        inside,
        [total for total in totals if total not in inside],
    )


def _is_in(day: date, totals: list[PeriodTotal]) -> bool:
    return any(total.first <= day <= total.last for total in totals)


def compare_search(now: MonthInSearch, before: MonthInSearch, measure: str) -> Comparison | None:
    """Compare two whole months, or else only their daily figures."""
    if now.is_whole and before.is_whole:
        return Comparison(now.total(measure) or 0, before.total(measure) or 0, None)
    return compare(now.by_day[measure], before.by_day[measure])
