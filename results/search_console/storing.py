"""Writes search figures so that nothing counts twice. Call these inside `dialects.writing`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.db.models import Model

from common.counters import BATCH
from links.graph import ids

from ..dialects import upsert
from ..models import SearchDay, SearchSiteDay
from ..reading import pages_of
from .figures import Searched

OVERWRITE = "excluded.{column}"

PageFigures = dict[tuple[int, int], Searched]  # By page and host.


class SiteHost(NamedTuple):
    """A site as it was reported under one host. An import replaces figures for a whole one of these at a time."""

    site: int
    host: int


def store_days(day: str, figures: PageFigures, covered: Iterable[SiteHost] = ()) -> None:
    """Replace one ISO day's figures of the sites in `figures`. Those only in `covered` had no impression that day."""
    sums: dict[SiteHost, Searched] = defaultdict(Searched, dict.fromkeys(covered, Searched()))
    for (page, host), searched in figures.items():
        sums[SiteHost(ids.site_of(page), host)] += searched
    for site, host in sums:
        SearchDay.objects.filter(day=day, page__range=pages_of(site, site), host=host).delete()
    _write(SearchDay, [(day, *key, *_cells(searched)) for key, searched in figures.items()])
    _write(SearchSiteDay, [(site, day, host, *_cells(searched)) for (site, host), searched in sums.items()])


def _cells(searched: Searched) -> tuple[int, int, float]:
    return searched.clicks, searched.impressions, searched.position_sum


def _write(model: type[Model], rows: Sequence[Any]) -> None:
    for start in range(0, len(rows), BATCH):
        upsert(model, rows[start : start + BATCH], OVERWRITE)
