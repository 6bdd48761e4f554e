"""The rows of `export_results`: one for each page that has any figure."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import quote

from django.db.models import Model

from directories.domains import clean_domain
from directories.models import Keyword, Locality, Site
from links.errors import Refusal
from links.graph import ids
from links.graph.dictionary import Dictionary
from links.graph.resolver import site_on_host
from links.graph.urls import page_path, page_url

from . import reading
from .models import CRAWLS, NO_DIRECTORY, TAPS, Kind
from .search_console import figures as search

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
    """Return the search figures of those in a range of page ids that have any."""
    return {
        page: SearchFigures(found.clicks, found.impressions, found.position and round(found.position, 2))
        for page, found in search.by_page(first, last, pages).items()
    }


class CutMonth(Refusal):
    """A period's `end`, "from" or "to", is inside a rolled-up month. `whole` is the date that takes all of it in."""

    def __init__(self, end: str, whole: date) -> None:
        self.end, self.whole = end, whole
        super().__init__(self.advice(f"--{end} {whole}"))

    def advice(self, mended: str) -> str:
        return (
            f"{self.whole:%B %Y} has been rolled up, so its pages have figures only for the whole month. "
            f"Use {mended}, or leave that month out."
        )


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


def notes(first: date, last: date, site: int | None = None) -> list[str]:
    """Return what a reader of `result_rows` must know."""
    said = []
    if not reading.counted_days(first, last):
        said.append("No server was counting on any of those days.")
    pages = reading.pages_of(site, site) if site else reading.pages_of(0, ids.MAX_SITE)
    if cut := search.cut_periods(first, last, pages):
        periods = ", ".join(f"{start} to {end}" for start, end in cut)
        said.append(f"Search totals are never split, so those that reach outside the period are left out: {periods}.")
    if reading.is_made_up():
        said.append("These figures are made up: this is the demo's data.")
    return said


def _refuse_cut_month(first: date, last: date) -> None:
    for day, end, whole in [(first, "from", reading.month_of(first)), (last, "to", reading.end_of_month(last))]:
        if day != whole and (reading.is_rolled_up(day) or search.is_rolled_up(day)):
            raise CutMonth(end, whole)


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


def site_named(typed: str, published: Dictionary | None) -> int:
    """Return the row id of the site with a present or former domain or pages host, or of the listing with an id."""
    try:
        domain = clean_domain(typed)
    except ValueError:
        pass
    else:
        if published and (known := published.site_at(domain) or site_on_host(published, domain)):
            return known.id
        if site := Site.objects.filter(domain=domain).first():
            return site.pk
    if listing := Site.objects.filter(hosting=Site.Hosting.LISTING, key=typed).first():
        return listing.pk
    raise Refusal(f"No site has the domain {typed!r}, and no listing has that id.")
