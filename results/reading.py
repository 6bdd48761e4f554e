"""Reads counts, wherever the roll-up has put them. Dates are inclusive, and `site` is a row id.

Each answer comes from one statement, so it is right even in the middle of a roll-up.
"""

import calendar
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django.db.models import Sum

from links.graph import ids

from .models import CountedDay, MadeUpFigures, PageDay, PageMonth, SiteDay


def month_of(day: date) -> date:
    """Return the first day of a day's month."""
    return day.replace(day=1)


def end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(days=offset) for offset in range((last - first).days + 1)]


def is_rolled_up(day: date) -> bool:
    """Tell whether a day's month has been rolled up, wholly or in part. Its pages then have no figures by day."""
    return PageMonth.objects.filter(month=month_of(day)).exists()


def counted_days(first: date = date.min, last: date = date.max) -> list[date]:
    """Return the days on which counting ran, in order. Only these have figures, and only for these is none a zero."""
    return list(CountedDay.objects.filter(day__range=(first, last)).order_by("day").values_list("day", flat=True))


def is_made_up() -> bool:
    """Tell whether the demo has invented the figures. Whatever shows them must then say so."""
    return MadeUpFigures.objects.exists()


def pages_of(first_site: int, last_site: int) -> tuple[int, int]:
    """Return the lowest and the highest page id of a range of sites."""
    return ids.pack(first_site, 0, 0), ids.pack(last_site, 0, 0) + ids.SITE_SPAN


def totals(columns: Sequence[str], days: Sequence[date], pages: tuple[int, int]) -> Counter[tuple[Any, ...]]:
    """Add up a range of pages' counts over some of `counted_days`, by any of "page", "kind" and "directory".

    A rolled-up month counts whole if any of its days is given: ask `is_rolled_up` before cutting a month.
    """
    # The dates are listed, so that each is one seek in the primary key. A range of dates would read every site.
    daily = PageDay.objects.filter(day__in=not_yet_rolled_up(days), page__range=pages)
    monthly = PageMonth.objects.filter(month__in=sorted({*map(month_of, days)}), page__range=pages)
    return _added_up(columns, daily, monthly)


def totals_by_day(site: int, days: Sequence[date]) -> Counter[tuple[Any, ...]]:
    """Return a site's counts by day and kind, for some of `counted_days`."""
    daily = PageDay.objects.filter(day__in=days, page__range=pages_of(site, site))
    return _added_up(["day", "kind"], daily, SiteDay.objects.filter(site=site, day__in=days))


def not_yet_rolled_up(days: Sequence[date]) -> list[date]:
    """Leave out the days that `PageDay` no longer has, so that the list does not grow with the years."""
    oldest = PageDay.objects.order_by("day").values_list("day", flat=True).first()
    return [day for day in days if oldest and day >= oldest]


def _added_up(columns: Sequence[str], *tables: Any) -> Counter[tuple[Any, ...]]:
    one, other = (table.values_list(*columns).annotate(total=Sum("count")).order_by() for table in tables)
    added: Counter[tuple[Any, ...]] = Counter()
    for row in one.union(other, all=True):
        added[row[:-1]] += int(row[-1])
    return added
