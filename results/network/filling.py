"""Adds the pages and counts of one range of page ids after another to a summary."""

from datetime import date

import numpy as np
from django.db.models import Sum

from links.arrays import Flags, Ints, among_sorted, distinct, find
from links.graph import ids
from results.dialects import Ordinal, read_columns
from results.models import CRAWLS, NO_DIRECTORY, TAPS, FirstCrawl, Kind, PageDay, SearchDay, SearchTotal
from results.reading import days_between
from results.search_console.figures import touching

from .published import DatedPages
from .summary import DEADLINES, WAITS, Summary


class SummaryFiller:
    """Fills in `summary` from the counts of `days`, which end with today. Counting began on `first_counted`."""

    def __init__(self, summary: Summary, days: list[date], first_counted: date) -> None:
        self.summary, self._days, self._first_counted = summary, days, first_counted

    def add_range(self, lowest: int, highest: int, published: DatedPages) -> None:
        """Add a range of page ids, of which these are published. What pages earned before they went counts too."""
        first_crawls = FirstCrawl.objects.filter(page__range=(lowest, highest))
        crawled, crawled_on = read_columns(first_crawls.values_list("page", Ordinal("day")), 2)
        row, is_published = find(published.page, crawled)
        first_crawl = np.zeros(len(published), np.int64)  # 0 stands for never.
        first_crawl[row[is_published]] = crawled_on[is_published]
        self._add_pages(published, first_crawl > 0)
        self._add_waits(published, first_crawl)

        # The days are listed, so that each is one seek. None of them is old enough to have been rolled up.
        counts = PageDay.objects.filter(day__in=self._days, page__range=(lowest, highest))
        totals = counts.values_list("page", "kind", "directory").annotate(total=Sum("count")).order_by()
        page, kind, directory, count = read_columns(totals, 4)
        self._add_counts(page, kind, directory, count)
        for engine in CRAWLS:
            self._count(f"engine {engine.value}", among_sorted(distinct(page[kind == engine]), published.page))
        if self.summary.has_search:
            self._add_clicks(lowest, highest)

    def _add_clicks(self, lowest: int, highest: int) -> None:
        """Add Search Console's clicks. A period's total counts whole, even if it reaches outside the days."""
        first, last = self._days[0], self._days[-1]
        every_day = days_between(first, last)
        for table in (SearchDay.objects.filter(day__in=every_day), SearchTotal.objects.filter(touching(first, last))):
            clicked = table.filter(page__range=(lowest, highest), clicks__gt=0)
            self._credit("clicks", *read_columns(clicked.values_list("page").annotate(Sum("clicks")).order_by(), 2))

    def _add_pages(self, published: DatedPages, is_crawled: Flags) -> None:
        self.summary.pages["published"] += len(published)
        self._count("crawled", is_crawled)
        self._credit("pages", published.page, np.ones(len(published), np.int64))
        self._credit("old_pages", published.page, published.since < self.summary.first_day.toordinal())
        self._credit("crawled", published.page, is_crawled)

    def _add_waits(self, published: DatedPages, first_crawl: Ints) -> None:
        is_crawled, wait = first_crawl > 0, first_crawl - published.since
        is_known = (published.is_exact == 1) & (published.since >= self._first_counted.toordinal())
        is_known &= ~is_crawled | (wait >= 0)  # A page that went and came back was first crawled in its former life.
        self._count("unknown", ~is_known)
        self._count("unknown crawled", ~is_known & is_crawled)
        self._count("waiting", is_known & ~is_crawled)
        bar_of_page = np.searchsorted(WAITS, wait)
        for bar in range(len(WAITS) + 1):
            self._count(f"wait {bar}", is_known & is_crawled & (bar_of_page == bar))
        for days in DEADLINES:
            has_had_time = is_known & (self._days[-1].toordinal() - published.since > days)
            self._count(f"older than {days}", has_had_time)
            self._count(f"crawled within {days}", has_had_time & is_crawled & (wait <= days))

    def _add_counts(self, page: Ints, kind: Ints, directory: Ints, count: Ints) -> None:
        is_tap = np.isin(kind, list(TAPS))
        self._credit("visits", page, count * (kind == Kind.VIEW))
        self._credit("enquiries", page, count * (kind == Kind.ENQUIRY))
        # A tap on a card is stored under its customer's page, but the directory earned it.
        self._credit("taps", page, count * is_tap, np.where(directory == NO_DIRECTORY, ids.site_of(page), directory))
        is_customers = ~among_sorted(ids.site_of(page), self.summary.earnings["directories"].id)
        self._add("directories", "arrivals", directory, count * ((kind == Kind.ARRIVAL) & is_customers))

    def _count(self, name: str, flags: Flags) -> None:
        self.summary.pages[name] += int(flags.sum())

    def _credit(self, column: str, pages: Ints, amounts: Ints | Flags, sites: Ints | None = None) -> None:
        """Add an amount for each page to its keyword, its town and, if that is a directory, its site."""
        self._add("keywords", column, ids.keyword_of(pages), amounts)
        self._add("towns", column, ids.locality_of(pages), amounts)
        self._add("directories", column, ids.site_of(pages) if sites is None else sites, amounts)

    def _add(self, group: str, column: str, row_ids: Ints, amounts: Ints | Flags) -> None:
        rows = self.summary.earnings[group]
        row, is_in_group = find(rows.id, row_ids)
        np.add.at(getattr(rows, column), row[is_in_group], amounts[is_in_group].astype(np.int64))
