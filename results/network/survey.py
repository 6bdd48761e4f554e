"""Makes the Results screen's summary from all the counts of its days, in steps of some milliseconds.

A survey starts from nothing each time, and saves its summary in one write at the end. So one that is cut off leaves
the last summary whole, two at once do no harm, and no rollback, restore or roll-up can leave a wrong total behind.
"""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
from django.utils import timezone

from links.arrays import Ints, among
from links.database.backends import backend_for
from links.database.graph import StoredSites
from links.errors import StoreUnavailable
from links.graph import ids
from links.graph.snapshot import Sites, Snapshot
from links.models import Pointer
from pages import reader
from results import reading
from results.dialects import writing
from results.models import CountedDay, NetworkSummary, PublishedPages, SearchDay, SearchTotal
from results.roll_up import KEEP_DAYS
from results.search_console.figures import touching

from . import needed
from .filling import SummaryFiller
from .published import DatedPages, PageDater
from .summary import DAYS, LAYOUT, Earnings, Summary, why_behind

CUSTOMERS_AT_ONCE = 50
PAGES_AT_ONCE = 5000

LOOK_SECONDS = 10  # Between looks at whether a survey is due.
SHORTEST_REST = timedelta(minutes=5)
REST_PER_SECOND = timedelta(minutes=10)  # For each second of work that the last survey took.


class Overtaken(Exception):
    """Another build has been published since the survey began."""


class Survey:
    """One survey of the published build. `steps` does the work."""

    def __init__(self, build: int, snapshot: Snapshot) -> None:
        self._build, self._snapshot = build, snapshot
        started_at, today = timezone.now(), timezone.localdate()
        # A day that was not counted is made up for by an earlier one, as far back as no roll-up can reach.
        days = reading.counted_days(today - timedelta(days=KEEP_DAYS - 1), today - timedelta(days=1))[-DAYS:]
        first_day, sites = min([*days, today]), snapshot.sites
        row_ids = {
            "keywords": snapshot.keywords.id,
            "towns": snapshot.localities.id,
            "directories": sites.id[sites.is_directory],
        }
        self.summary = Summary(
            build=build,
            started_at=started_at,
            first_day=first_day,
            counted_days=len(days),
            has_search=_has_search(first_day, today),
            pages=Counter(),
            earnings={group: Earnings.of_nothing(row_ids[group]) for group in row_ids},
        )
        self._filler = SummaryFiller(self.summary, [*days, today], CountedDay.objects.earliest("day").day)
        self._dater = PageDater(NetworkSummary.objects.values_list("build", flat=True).first() or 0, today)

    def steps(self) -> Iterator[None]:
        """Yield after each step, holding no transaction. The last step saves the summary."""
        for first_site, last_site, sites in _batches(self._snapshot.sites):
            published = self._published_pages(first_site, last_site, sites)
            yield
            lowest, highest = reading.pages_of(first_site, last_site)
            for start in range(0, max(len(published), 1), PAGES_AT_ONCE):
                end = start + PAGES_AT_ONCE
                last = int(published.page[end]) - 1 if end < len(published) else highest
                self._filler.add_range(lowest, last, published.take(slice(start, end)))
                lowest = last + 1
                yield
        self._finish()

    def _published_pages(self, first_site: int, last_site: int, sites: Ints) -> DatedPages:
        """Return a range of sites' pages with their days, and store those of the sites that have changed."""
        known = DatedPages.load(first_site, last_site)
        with backend_for().reading():
            self._check_build()
            published = self._dater.dated(StoredSites(self._build, sites), known)
        changed = published.sites_differing_from(known)
        if len(changed):
            rows = published.rows_for(changed)
            with writing():
                self._check_build()
                for site in changed.tolist():
                    PublishedPages.objects.filter(site=site).delete()
                PublishedPages.objects.bulk_create(rows)
        return published

    def _check_build(self) -> None:
        if Pointer.load().published_id != self._build:
            raise Overtaken

    def _finish(self) -> None:
        summary, snapshot = self.summary, self._snapshot
        for group, row_ids in {
            "keywords": needed.needed_keywords(snapshot, summary.idle("keywords").id),
            "towns": needed.needed_towns(snapshot),
            "directories": needed.needed_directories(snapshot),
        }.items():
            rows = summary.earnings[group]
            rows.is_needed[among(rows.id, row_ids)] = True
            summary.earnings[group] = rows.take((rows.pages > 0) | rows.has_earned)
        self._check_build()
        summary.save()


def _has_search(first: date, last: date) -> bool:
    daily, totals = (
        SearchDay.objects.filter(day__range=(first, last)),
        SearchTotal.objects.filter(touching(first, last)),
    )
    return daily.exists() or totals.exists()


def _batches(sites: Sites) -> Iterator[tuple[int, int, Ints]]:
    """Cut all site ids into ranges of some customers, or up to one directory. Yield each with the sites in it."""
    first, batch = 0, []
    for site, is_directory in sorted(zip(sites.id.tolist(), sites.is_directory.tolist(), strict=True)):
        batch.append(site)
        if is_directory or len(batch) == CUSTOMERS_AT_ONCE:
            yield first, site, np.array(batch, np.int64)
            first, batch = site + 1, []
    yield first, ids.MAX_SITE, np.array(batch, np.int64)


def begin_survey() -> Survey | None:
    """Begin a survey of the build that is being served. Return None if there is none, or counting has not begun."""
    try:
        edition = reader.current_edition()  # A server has its snapshot in memory already.
    except StoreUnavailable:
        return None
    return Survey(edition.build, edition.dictionary.snapshot) if CountedDay.objects.exists() else None


def survey_now() -> None:
    """Do a whole survey without resting."""
    if survey := begin_survey():
        for _ in survey.steps():
            pass


def is_due() -> bool:
    """Tell whether the summary is missing, is behind, is of another day, or has had its rest."""
    last = NetworkSummary.objects.filter(layout=LAYOUT).defer("figures", "tables").first()
    if not last or why_behind(last.build, last.started_at):
        return True
    rest = max(SHORTEST_REST, last.seconds * REST_PER_SECOND)
    return timezone.localdate(last.started_at) != timezone.localdate() or timezone.now() - last.started_at > rest


class Surveyor:
    """Begins a survey whenever one is due, and does it a step at a time."""

    def __init__(self) -> None:
        self._under_way: tuple[Survey, Iterator[None]] | None = None
        self._next_look = 0.0

    def step(self) -> bool:
        """Do the next step, and return whether more are to come. After any error, the survey starts again."""
        started = time.monotonic()
        under_way, self._under_way = self._under_way or self._begin_if_due(), None
        if not under_way:
            return False
        survey, steps = under_way
        try:
            next(steps)
        except (StopIteration, Overtaken):
            return False
        survey.summary.seconds += time.monotonic() - started
        self._under_way = under_way
        return True

    def _begin_if_due(self) -> tuple[Survey, Iterator[None]] | None:
        if time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + LOOK_SECONDS
        survey = begin_survey() if is_due() else None
        return (survey, survey.steps()) if survey else None
