"""Stores what an import has read, all or nothing, and says what became of it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from django.template.defaultfilters import pluralize
from django.utils import timezone

from ..dialects import writing
from ..models import SearchImport
from ..reading import month_of
from . import storing
from .addresses import PageFinder
from .figures import Period, Searched, is_rolled_up
from .staging import Staging
from .storing import PageFigures, SiteHost

NAMED_URLS = 10
NAMED_PERIODS = 3
NOTHING_STORED = "No figures were stored."


def apply(staging: Staging, finder: PageFinder, source: str, user: str = "") -> SearchImport:
    """Store the staged figures in one transaction, and return the record of it."""
    work = _Import(staging, finder)
    with writing():
        work.store_days()
        work.store_totals()
        return SearchImport.objects.create(ended_at=timezone.now(), user=user, source=source, summary=work.summary())


class _Import:
    """One import. Making it finds the pages, which is slow and needs no lock."""

    def __init__(self, staging: Staging, finder: PageFinder) -> None:
        self.staging = staging
        self.days: dict[SiteHost, set[date]] = defaultdict(set)  # Those that it has daily figures for, zero or not.
        self.quiet_days: dict[int, set[date]] = defaultdict(set)  # By site.
        for name, place in {(name, SiteHost.of(*key)) for name, *key in staging.find_pages(finder.find)}:
            self.days[place].update(map(date.fromisoformat, staging.days[name]))
            self.quiet_days[place.site] |= staging.quiet_days[name]
        self.totals: dict[tuple[Period, SiteHost], PageFigures] = defaultdict(lambda: defaultdict(Searched))
        for period, figures in staging.totals.items():
            for url, searched in figures.items():
                if key := finder.find(url):
                    self.totals[period, SiteHost.of(*key)][key] += searched
                else:
                    staging.add_other(url, searched)

        self.stored, self.stored_pages, self.stored_days = Searched(), set[int](), set[date]()
        # What became of figures that overlap: each has a site and a period.
        self.replaced: set[tuple[int, Period]] = set()
        self.outranked: set[tuple[int, Period]] = set()
        self.closed: set[tuple[int, date]] = set()

    def store_days(self) -> None:
        all_days = sorted(map(date.fromisoformat, set().union(*self.staging.days.values())))
        months = {month_of(day) for day in all_days}
        rolled_up = {month for month in months if is_rolled_up(month)}
        for place, days in self.days.items():
            self.replaced.update((place.site, period) for period in storing.drop_totals(place, days))
            closed = storing.reopen_months(place, days, rolled_up)
            self.closed.update((place.site, day) for day in closed)
            days -= closed
        for day in all_days:
            covered = {place for place, days in self.days.items() if day in days}
            figures: PageFigures = defaultdict(Searched)
            for url, key, searched in self.staging.on_day(str(day)):
                if not key:
                    self.staging.add_other(url, searched)
                elif SiteHost.of(*key) in covered:
                    figures[key] += searched
            storing.store_days(str(day), figures, covered)
            self._note_stored(figures, [day])
        for site, days in self.quiet_days.items():
            storing.store_quiet_days(site, days)

    def store_totals(self) -> None:
        """Store the totals, latest period first. Of those in one import that overlap, the latest is the newer."""
        begins: dict[SiteHost, date] = {}  # The first day of the earliest total stored so far.
        for period, place in sorted(self.totals, key=lambda key: (key[0][1], date.max - key[0][0]), reverse=True):
            if place.imported_days(*period).exists():
                self.outranked.add((place.site, period))
            elif period[1] >= begins.get(place, date.max):
                self.replaced.add((place.site, period))
            else:
                figures, begins[place] = self.totals[period, place], period[0]
                self.replaced.update((place.site, old) for old in storing.store_total(place, period, figures))
                self._note_stored(figures, period)

    def _note_stored(self, figures: PageFigures, days: Iterable[date]) -> None:
        if figures:
            self.stored = sum(figures.values(), self.stored)
            self.stored_pages.update(page for page, _ in figures)
            self.stored_days.update(days)

    def summary(self) -> dict[str, object]:
        """Return what was stored, the notes on it, and the largest URLs that are none of our pages."""
        stored = NOTHING_STORED
        if self.stored_pages:
            pages, period = _counted(len(self.stored_pages), "page"), (min(self.stored_days), max(self.stored_days))
            stored = f"Stored {_figures(self.stored)} for {pages}, from {period[0]} to {period[1]}."
        notes = list(self.staging.warnings)
        if self.replaced:
            notes.append(f"Replaced the totals of {_totals(self.replaced)}.")
        if self.outranked:
            notes.append(f"Left out the totals of {_totals(self.outranked)}, because daily figures outrank them.")
        if self.closed:
            months = ", ".join(sorted({f"{day:%Y-%m}" for _, day in self.closed}))
            notes.append(
                f"Days that were imported before and have been rolled up stay as they are, in {months}. "
                "To replace them, import the whole month."
            )
        number, others = self.staging.all_others()
        if number:
            urls = f"{_counted(number, 'URL')} with {_figures(others)}"
            subject = pluralize(number, "it is,they are")
            notes.append(f"Left out {urls}, because {subject} not among your pages. The largest:")
        largest = [f"{_printable(url)} ({_figures(found)})" for url, found in self.staging.largest_others(NAMED_URLS)]
        return {"stored": stored, "notes": notes, "other_urls": largest}


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def _figures(searched: Searched) -> str:
    return f"{_counted(searched.clicks, 'click')} and {_counted(searched.impressions, 'impression')}"


def _totals(totals: set[tuple[int, Period]]) -> str:
    periods = [f"{first} to {last}" for first, last in sorted({period for _, period in totals})]
    more = " and more" if len(periods) > NAMED_PERIODS else ""
    return f"{_counted(len({site for site, _ in totals}), 'site')} for {', '.join(periods[:NAMED_PERIODS])}{more}"


def _printable(url: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in url[:300]) or "An empty URL"
