"""Moves old days' counts and search figures into months."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from common.counters import BATCH
from links.graph import ids

from .dialects import upsert, writing
from .models import PageDay, PageMonth, SearchDay, SearchMonth, SiteDay
from .reading import month_of

KEEP_DAYS = 100  # At least this many of the latest days are always in `PageDay`.


def first_kept_day() -> date:
    """Return the day before which all is rolled up. Only whole months are."""
    return month_of(timezone.localdate() - timedelta(days=KEEP_DAYS))


def roll_up_batch() -> bool:
    """Move a batch of the oldest day's rows in one transaction, and return False if none was due.

    So the totals are the same after every step, and any number of processes may do this or be cut off.
    """
    model: Any
    for model, move in [(PageDay, _move_counts), (SearchDay, _move_search_figures)]:
        due = model.objects.filter(day__lt=first_kept_day()).order_by("day").values_list("day", flat=True)
        if day := due.first():
            with writing():
                batch = model.objects.filter(day=day)
                if last_page := list(batch.order_by("page").values_list("page", flat=True)[BATCH - 1 : BATCH]):
                    batch = batch.filter(page__lte=last_page[0])
                move(day, batch)
                batch.delete()
            return True
    return False


def _move_counts(day: date, batch: QuerySet[Any]) -> None:
    rows = list(batch.values_list("page", "kind", "directory", "count"))
    by_site: Counter[tuple[int, int]] = Counter()
    for page, kind, _, count in rows:
        by_site[ids.site_of(page), kind] += count
    month = month_of(day).isoformat()
    upsert(PageMonth, [(month, *row) for row in rows])
    upsert(SiteDay, [(site, day.isoformat(), kind, count) for (site, kind), count in by_site.items()])


def _move_search_figures(day: date, batch: QuerySet[Any]) -> None:
    """Add a batch to its month. The import has already stored its sites' sums for the day."""
    month, rows = month_of(day).isoformat(), batch.values_list("page", "host", "clicks", "impressions", "position_sum")
    upsert(SearchMonth, [(month, *row) for row in rows])
