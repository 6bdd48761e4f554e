"""The rows of `export_results`: one for each page that has any figure."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import quote

from django.db.models import Model

from directories.models import Keyword, Locality, Site
from links.errors import Refusal
from links.graph import ids
from links.graph.dictionary import Dictionary
from links.graph.urls import page_path, page_url

from . import reading
from .models import CRAWLS, NO_DIRECTORY, TAPS, Kind

COUNTED = ["views", "crawls", "taps", "enquiries"]
HEADER = ["url", *COUNTED, "search_clicks", "search_impressions", "search_position"]
CUSTOMERS_AT_ONCE = 50

# Arrivals have no column: they are among the views.
_COLUMN_OF_KIND = {
    Kind.VIEW: "views",
    Kind.ENQUIRY: "enquiries",
    **dict.fromkeys(CRAWLS, "crawls"),
    **dict.fromkeys(TAPS, "taps"),
}


class SearchFigures(NamedTuple):
    """A page's last three columns. None is an empty cell."""

    clicks: int | None = None
    impressions: int | None = None
    position: float | None = None


def search_figures(first: date, last: date, pages: tuple[int, int]) -> dict[int, SearchFigures]:
    """Return the search figures of those in a range of page ids that have any. None are stored."""
    return {}


class PresentUrls:
    """Writes the URL that a page has in the published build, or would have there if it had not gone."""

    def __init__(self, published: Dictionary | None) -> None:
        self._published: dict[type[Model], dict[int, Any]] = {Site: {}, Keyword: {}, Locality: {}}
        if published:
            self._published = {Site: published.sites, Keyword: published.keywords, Locality: published.localities}
        self._row = functools.cache(self._find_row)

    def url(self, page: int, directory: int = NO_DIRECTORY) -> str:
        """Return a page's URL. A listing's taps go by its card: the URL of `directory`'s page, `#` and its id."""
        site_id, keyword_id, locality_id = ids.unpack(page)
        site, keyword, locality = self._row(Site, site_id), None, None
        is_known = bool(site)
        if keyword_id:
            is_known &= bool(keyword := self._row(Keyword, keyword_id))
        if locality_id not in (ids.NO_LOCALITY, ids.LIST):
            is_known &= bool(locality := self._row(Locality, locality_id))
        if is_known and directory and not site.has_pages:
            return f"{self.url(ids.pack(directory, keyword_id, locality_id))}#{quote(site.key, safe='')}"
        # As for a customer that has given up its domain along with its pages.
        return page_url(site, page_path(keyword, locality)) if is_known and site.domain else f"(page {page})"

    def _find_row(self, model: type[Model], row_id: int) -> Any:
        # The catalogue has what the build has dropped, or what only a build that was rolled back knew.
        return self._published[model].get(row_id) or model._base_manager.filter(pk=row_id).first()


def result_rows(urls: PresentUrls, first: date, last: date, site: int | None = None) -> Iterator[list[object]]:
    """Return the rows for some days, site by site. A period that cuts a rolled-up month is refused before the first."""
    _refuse_cut_month(first, last)
    days = reading.counted_days(first, last)
    ranges = [reading.pages_of(site, site)] if site else _ranges_of_pages()
    return (row for pages in ranges for row in _rows_in(pages, urls, days, search_figures(first, last, pages)))


def _refuse_cut_month(first: date, last: date) -> None:
    start, end = reading.month_of(first), reading.end_of_month(last)
    for day, flag, whole in [(first, "--from", start), (last, "--to", end)]:
        if day != whole and reading.is_rolled_up(day):
            raise Refusal(
                f"{day:%B %Y} has been rolled up, so its pages have figures only for the whole month. "
                f"Use {flag} {whole}, or leave that month out."
            )


def _ranges_of_pages() -> Iterator[tuple[int, int]]:
    """Cut all page ids into ranges that are read at once: some customers, or one directory, which is far larger."""
    first = 0
    for site, kind in Site.objects.order_by("pk").values_list("pk", "kind"):
        if kind == Site.Kind.DIRECTORY or site - first + 1 >= CUSTOMERS_AT_ONCE:
            yield reading.pages_of(first, site)
            first = site + 1
    if first <= ids.MAX_SITE:
        yield reading.pages_of(first, ids.MAX_SITE)


def _rows_in(
    pages: tuple[int, int], urls: PresentUrls, days: list[date], searched: dict[int, SearchFigures]
) -> Iterator[list[object]]:
    counted: dict[str, Counter[str]] = defaultdict(Counter)
    for (page, kind, directory), count in reading.totals(["page", "kind", "directory"], days, pages).items():
        if column := _COLUMN_OF_KIND.get(kind):
            counted[urls.url(page, directory)][column] += count
    searched_by_url = {urls.url(page): figures for page, figures in searched.items()}
    for url in sorted(counted.keys() | searched_by_url.keys()):
        # With no day of counting there is no data, which is not zero.
        counts = [counted[url][column] if days else None for column in COUNTED]
        yield [url, *counts, *searched_by_url.get(url, SearchFigures())]
