"""Reads the stored search figures. Dates are inclusive, and `site` is a row id.

The import has already settled every overlap, so whatever is stored can be added up.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.db.models import Q, QuerySet, Sum

from links.graph import ids

from ..models import SearchDay, SearchImport, SearchMonth, SearchSiteDay, SearchTotal
from ..reading import month_of, pages_of

FIGURE_COLUMNS = ("clicks", "impressions", "position_sum")

Period = tuple[date, date]


@dataclass(frozen=True, slots=True)
class Searched:
    """Clicks and impressions in Google's web search. Adding two weights their positions by impressions."""

    clicks: int = 0
    impressions: int = 0
    position_sum: float = 0

    def __add__(self, other: "Searched") -> "Searched":
        return Searched(
            self.clicks + other.clicks, self.impressions + other.impressions, self.position_sum + other.position_sum
        )

    @property
    def position(self) -> float | None:
        """The average position, where 1 is the top."""
        return self.position_sum / self.impressions if self.impressions else None


def by_page(first: date, last: date, pages: tuple[int, int], *, overlapping: bool = False) -> dict[int, Searched]:
    """Add up each page's days, and its totals that lie inside the period. `overlapping` takes any that touch it too.

    A rolled-up month counts whole if any of its imported days is in the period.
    """
    sites = ids.site_of(pages[0]), ids.site_of(pages[1])
    imported = SearchSiteDay.objects.filter(site__range=sites, day__range=(first, last))
    days = list(imported.order_by("day").values_list("day", flat=True).distinct())
    oldest = SearchDay.objects.order_by("day").values_list("day", flat=True).first() or date.max
    inside = Q(first_day__gte=first, last_day__lte=last)
    tables: list[QuerySet[Any]] = [
        # The dates are listed, so that each is one seek in the primary key.
        SearchDay.objects.filter(day__in=[day for day in days if day >= oldest]),
        SearchMonth.objects.filter(month__in=sorted({*map(month_of, days)})),
        SearchTotal.objects.filter(touching(first, last) if overlapping else inside),
    ]
    # One statement is right even in the middle of an import or a roll-up.
    daily, monthly, totals = (_sums(table.filter(page__range=pages), "page") for table in tables)
    found: dict[int, Searched] = defaultdict(Searched)
    for page, *figures in daily.union(monthly, totals, all=True):
        found[page] += _searched(*figures)
    return dict(found)


def by_day(site: int, first: date, last: date) -> dict[date, Searched]:
    """Return a site's figures for each day that has been imported, in order. Any other day has no daily data."""
    rows = _sums(SearchSiteDay.objects.filter(site=site, day__range=(first, last)), "day")
    return {day: _searched(*figures) for day, *figures in sorted(rows)}


def by_period(site: int, first: date, last: date) -> dict[Period, Searched]:
    """Return a site's totals that touch a period, in order. They may reach outside it, and none is in `by_day`."""
    totals = SearchTotal.objects.filter(touching(first, last), page__range=pages_of(site, site))
    return {(start, end): _searched(*rest) for start, end, *rest in sorted(_sums(totals, "first_day", "last_day"))}


def cut_periods(first: date, last: date, pages: tuple[int, int]) -> list[Period]:
    """Return the periods of the totals that lie partly inside a period, and that `by_page` therefore leaves out."""
    totals = SearchTotal.objects.filter(touching(first, last), page__range=pages)
    return sorted(
        totals.exclude(first_day__gte=first, last_day__lte=last).values_list("first_day", "last_day").distinct()
    )


def is_rolled_up(day: date) -> bool:
    """Tell whether any search figures of a day's month have been rolled up."""
    return SearchMonth.objects.filter(month=month_of(day)).exists()


def last_import() -> datetime | None:
    """Return when the latest import ended. No search figure has changed since."""
    return SearchImport.objects.order_by("-pk").values_list("ended_at", flat=True).first()


def touching(first: date, last: date) -> Q:
    """Return the filter for totals that share a day with a period."""
    return Q(first_day__lte=last, last_day__gte=first)


def _sums(table: QuerySet[Any], *columns: str) -> Any:
    return table.values_list(*columns).annotate(*(Sum(column) for column in FIGURE_COLUMNS)).order_by()


def _searched(clicks: Any, impressions: Any, position_sum: Any) -> Searched:
    return Searched(int(clicks), int(impressions), float(position_sum))
