"""Writes search figures so that nothing counts twice. Call these inside `dialects.writing`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Model, QuerySet

from common.counters import BATCH
from links.graph import ids

from ..dialects import upsert
from ..models import SearchDay, SearchMonth, SearchSiteDay, SearchTotal
from ..reading import end_of_month, month_of, pages_of
from .figures import Period, Searched, touching

OVERWRITE = "excluded.{column}"
NO_HOST = -1  # No host's number is negative, so a row with this neither replaces nor outranks any other.

PageFigures = dict[tuple[int, int], Searched]  # By page and host.


class SiteHost(NamedTuple):
    """A site as it was reported under one host. An import replaces figures for a whole one of these at a time."""

    site: int
    host: int

    @classmethod
    def of(cls, page: int, host: int) -> "SiteHost":
        return cls(ids.site_of(page), host)

    def rows(self, model: Any) -> QuerySet[Any]:
        """Return its rows in a table of pages."""
        return model.objects.filter(page__range=pages_of(self.site, self.site), host=self.host)

    def imported_days(self, first: date, last: date) -> QuerySet[Any, date]:
        days = SearchSiteDay.objects.filter(site=self.site, host=self.host, day__range=(first, last))
        return days.values_list("day", flat=True)


def store_days(day: str, figures: PageFigures, covered: Iterable[SiteHost] = ()) -> None:
    """Replace one ISO day's figures of the sites in `figures`. Those only in `covered` had no impression that day."""
    sums: dict[SiteHost, Searched] = defaultdict(Searched, dict.fromkeys(covered, Searched()))
    for key, searched in figures.items():
        sums[SiteHost.of(*key)] += searched
    if not sums:
        return
    stored = SearchDay.objects.filter(day=day, page__range=pages_of(min(sums).site, max(sums).site))
    with_stale_rows = {SiteHost.of(*key) for key in stored.values_list("page", "host") if key not in figures}
    for place in with_stale_rows & sums.keys():
        place.rows(SearchDay).filter(day=day).delete()
    _write(SearchDay, [(day, *key, *_cells(searched)) for key, searched in figures.items()])
    _write(SearchSiteDay, [(site, day, host, *_cells(searched)) for (site, host), searched in sums.items()])


def store_quiet_days(site: int, days: Collection[date]) -> None:
    """Note that a site had no impression on some days, unless other figures say that it had.

    Days before its first figure stay without data, because Google may not have been watching it yet.
    """
    stored = SearchSiteDay.objects.filter(site=site).order_by("day").values_list("day", flat=True)
    if days and (first := stored.first()):
        _write(SearchSiteDay, [(site, str(day), NO_HOST, *_cells(Searched())) for day in sorted(days) if day > first])


def reopen_months(place: SiteHost, days: Collection[date], rolled_up: Collection[date]) -> set[date]:
    """Make ready to store days again whose months may be `rolled_up`, and return those that must stay as they are.

    A month's sum cannot give up one day. So it goes if all its days are about to be stored again, and otherwise only
    days that it has never had can be added.
    """
    closed = set()
    for month in {month_of(day) for day in days}.intersection(rolled_up):
        sums = place.rows(SearchMonth).filter(month=month)
        imported = set(place.imported_days(month, end_of_month(month)))
        if imported.issubset(days):
            sums.delete()
        elif sums.exists():
            closed |= imported.intersection(days)
    return closed


def drop_totals(place: SiteHost, days: Collection[date]) -> set[Period]:
    """Delete the totals that daily figures for these days outrank, and return their periods."""
    periods = _periods(place, (min(days), max(days)))
    outranked = {(first, last) for first, last in periods if any(first <= day <= last for day in days)}
    for first, _ in outranked:
        place.rows(SearchTotal).filter(first_day=first).delete()
    return outranked


def store_total(place: SiteHost, period: Period, figures: PageFigures) -> set[Period]:
    """Store a total in place of those that it overlaps, and return their periods. It must overlap no imported day."""
    if replaced := _periods(place, period):
        place.rows(SearchTotal).filter(touching(*period)).delete()
    first, last = map(str, period)
    _write(SearchTotal, [(page, first, host, *_cells(searched), last) for (page, host), searched in figures.items()])
    return replaced


def _periods(place: SiteHost, period: Period) -> set[Period]:
    return set(place.rows(SearchTotal).filter(touching(*period)).values_list("first_day", "last_day").distinct())


def _cells(searched: Searched) -> tuple[int, int, float]:
    return searched.clicks, searched.impressions, float(searched.position_sum)


def _write(model: type[Model], rows: Sequence[Any]) -> None:
    for start in range(0, len(rows), BATCH):
        upsert(model, rows[start : start + BATCH], OVERWRITE)
