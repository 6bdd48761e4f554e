"""Gathers all that one customer's report says about one month.

A customer reads this with no login. So the templates get only the plain values here, and never a catalogue row or a
short link, which hold what staff wrote for themselves.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
from django.http import HttpRequest
from django.utils import timezone

from directories.models import Keyword, Locality, Site
from links.graph import ids
from links.reports.previews import preview_url
from results import reading
from results.models import TAPS, Kind
from shortener.addresses import short_url
from shortener.stats import customer_visits

from . import published, tallies
from .charts import DayChart, day_chart
from .months import Comparison, CountedMonth, Series, compare, days_of, month_before
from .presence import Presence, Standing
from .search import MonthInSearch, compare_search, search_month

BEST_PAGES = 8
MOST_DIRECTORIES = MOST_CAMPAIGN_LINKS = 12

COUNTED = {
    "visits": ("Visits", [Kind.VIEW]),
    "calls": ("Taps on Call", [Kind.CALL]),
    "directions": ("Taps on Directions", [Kind.DIRECTIONS]),
    "website": ("Taps on Website", [Kind.WEBSITE]),
    "booking": ("Taps on Book", [Kind.BOOKING]),
    "enquiries": ("Enquiries", [Kind.ENQUIRY]),
    "taps": ("All taps", list(TAPS)),
    "arrivals": ("Visits from our directories", [Kind.ARRIVAL]),
}


class Figure(NamedTuple):
    label: str
    total: int | None  # None is no data.
    comparison: Comparison | None


class BestPage(NamedTuple):
    name: str
    url: str  # Empty if the page has gone, or was only a card.
    visits: int
    taps: int
    enquiries: int
    share: int  # Percent of the best one's figure, for its bar.


class DirectoryRow(NamedTuple):
    name: str
    domain: str
    has_dropped: bool  # It sent something in the month, but does not list the customer today.
    visits: int
    taps: int


class CampaignLink(NamedTuple):
    address: str
    tags: list[str]
    visits: int


@dataclass(frozen=True)
class Shortlist:
    """The first rows of a longer table, and the number and the sums of the others."""

    rows: list[DirectoryRow] | list[CampaignLink]
    others: int
    other_visits: int
    other_taps: int = 0


@dataclass(frozen=True)
class Report:
    name: str
    month: date
    previous_month: date
    is_running: bool
    is_made_up: bool
    is_listing: bool  # It had no pages in this month, only cards.
    takes_enquiries: bool
    caveats: list[str]  # Which days have no data, and why.
    figures: dict[str, Figure]
    search: MonthInSearch
    charts: dict[str, DayChart | None]
    days: list[tuple[str, list[str]]]  # The charts' figures, in their order.
    best_pages: list[BestPage]
    directories: Shortlist
    directories_now: int | None  # How many list it today, if that is known.
    campaign_links: Shortlist

    @property
    def compared(self) -> list[Figure]:
        """The rows of the table about the month before."""
        rows = [figure for name, figure in self.figures.items() if name != "taps"]
        return [figure for figure in rows if figure.comparison and (figure.comparison.now or figure.comparison.before)]


def report_for(request: HttpRequest, customer: Site, presence: Presence, month: date) -> Report:
    previous = month_before(month)
    days, earlier_days = (reading.counted_days(first, reading.end_of_month(first)) for first in (month, previous))
    tally = tallies.tally_of(customer.pk, days)
    counted = CountedMonth(month, days, tally.by_day, presence)
    earlier = CountedMonth(previous, earlier_days, tallies.counts_by_day(customer.pk, earlier_days), presence)
    search, earlier_search = (search_month(customer.pk, first, presence) for first in (month, previous))

    figures = {
        name: Figure(label, search.total(name), compare_search(search, earlier_search, name))
        for name, label in [("impressions", "Shown in Google"), ("clicks", "Clicks from Google")]
    }
    series: dict[str, Series] = {}
    for name, (label, kinds) in COUNTED.items():
        series[name] = counted.series(kinds)
        figures[name] = Figure(label, series[name].total, compare(series[name], earlier.series(kinds)))
    charted = {
        "search": ("Times shown in Google", search.by_day["impressions"]),
        "visits": ("Visits", series["visits"]),
        "taps": ("Taps", series["taps"]),
    }
    columns = [its_series.by_day for _, its_series in charted.values() if its_series.by_day]

    best = max([*map(presence.on, days_of(month)), *counted.standings.values()])
    is_listing = best is Standing.LISTED or (best is Standing.ABSENT and not customer.has_pages)
    listing_now = published.directories_listing(customer.pk)
    today = timezone.localdate()
    return Report(
        name=customer.name,
        month=month,
        previous_month=previous,
        is_running=month == reading.month_of(today),
        is_made_up=reading.is_made_up(),
        is_listing=is_listing,
        takes_enquiries=bool(customer.enquiry_email),
        caveats=_caveats(counted, presence, is_listing),
        figures=figures,
        search=search,
        charts={name: day_chart(*chart) for name, chart in charted.items()},
        days=[(f"{day:%A} {day.day}", _cells(day, columns)) for day in days_of(month) if columns and day <= today],
        best_pages=_best_pages(request, tally.pages, by_taps=series["visits"].total is None),
        directories=_directories(tally, listing_now),
        directories_now=None if listing_now is None else len(listing_now),
        campaign_links=_campaign_links(request, customer.pk, month),
    )


def _cells(day: date, columns: list[Mapping[date, int]]) -> list[str]:
    return [f"{column[day]:,}" if day in column else "No data" for column in columns]


def _caveats(counted: CountedMonth, presence: Presence, is_listing: bool) -> list[str]:
    """Say which of the days so far have no data, and why."""
    today = timezone.localdate()
    standings = {day: counted.standings.get(day, presence.on(day)) for day in days_of(counted.month) if day <= today}
    present = {day for day, standing in standings.items() if standing}
    reasons: dict[str, Iterable[date]] = {
        f"you {'were not listed' if is_listing else 'had no pages'} with us": standings.keys() - present,
        "nothing was being counted": present - {*counted.counted_days},
    }
    if not is_listing:
        only_listed = [day for day in counted.counted_days if standings.get(day) is Standing.LISTED]
        reasons["you had a listing but no pages, so only taps were counted"] = only_listed
    return [f"On {_in_words(sorted(days))}, {reason}." for reason, days in reasons.items() if days]


def _in_words(days: list[date]) -> str:
    """Write some days of one month, with each run of them as a range."""
    runs: list[list[int]] = []
    for day in days:
        if runs and runs[-1][-1] == day.day - 1:
            runs[-1].append(day.day)
        else:
            runs.append([day.day])
    *others, last = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{', '.join(others)} and {last} {days[0]:%B}" if others else f"{last} {days[0]:%B}"


def _best_pages(request: HttpRequest, pages: tallies.PageTotals, by_taps: bool) -> list[BestPage]:
    """Return the pages with the most visits, or for a listing the searches under which its card had most taps."""
    measure = pages.taps if by_taps else pages.visits
    if len(pages) > BEST_PAGES:  # Sorting all of a chain's would take longer than the rest of the report.
        pages = pages.take(measure >= np.partition(measure, -BEST_PAGES)[-BEST_PAGES])
    best = pages.take(np.lexsort([pages.page, -pages.taps - pages.enquiries, -pages.visits])[:BEST_PAGES])
    keywords = dict(Keyword.objects.filter(pk__in=ids.keyword_of(best.page).tolist()).values_list("pk", "phrase"))
    towns = Locality.objects.in_bulk(ids.locality_of(best.page).tolist())
    urls = published.live_urls(best.page.tolist())
    most = max(int(measure.max(initial=0)), 1)
    return [
        BestPage(
            _page_name(page, keywords.get(ids.keyword_of(page), ""), towns.get(ids.locality_of(page))),
            preview_url(request, urls[page]) if page in urls else "",
            visits,
            taps,
            enquiries,
            round(100 * (taps if by_taps else visits) / most),
        )
        for page, visits, taps, enquiries in best.tuples()
    ]


def _page_name(page: int, phrase: str, town: Locality | None) -> str:
    if not ids.keyword_of(page):
        return "Your home page"
    phrase = phrase[:1].upper() + phrase[1:] or "A former page"
    if ids.is_list(page):
        return f"{phrase}: all towns"
    return f"{phrase} in {town}" if town else phrase


def _directories(tally: tallies.Tally, listing_now: list[int] | None) -> Shortlist:
    """Return the directories that list the customer today or sent it anything in the month, the busiest first."""
    sent, wanted = tally.by_directory, {*(listing_now or []), *(directory for directory, _ in tally.by_directory)}
    rows = [
        DirectoryRow(
            site.name,
            site.display_domain,
            listing_now is not None and site.pk not in listing_now,
            sent[site.pk, Kind.ARRIVAL],
            sum(sent[site.pk, kind] for kind in TAPS),
        )
        for site in Site.objects.only("name", "domain").in_bulk(wanted).values()
    ]
    rows.sort(key=lambda row: (-row.visits - row.taps, row.name))
    rest = rows[MOST_DIRECTORIES:]
    return Shortlist(rows[:MOST_DIRECTORIES], len(rest), sum(row.visits for row in rest), sum(row.taps for row in rest))


def _campaign_links(request: HttpRequest, customer: int, month: date) -> Shortlist:
    """Return the customer's short links that had visits. An imported link's have no dates, so none is given as zero."""
    last_day = reading.end_of_month(month)
    links = customer_visits(customer, month, last_day)
    existing = [row for row in links if row.visits or timezone.localdate(row.link.created_at) <= last_day]
    rows = [
        CampaignLink(short_url(request, row.link.code).partition("//")[2], row.link.tag_list, row.visits)
        for row in existing[:MOST_CAMPAIGN_LINKS]
        if row.visits
    ]
    rest = existing[len(rows) :]
    return Shortlist(rows, len(rest), sum(row.visits for row in rest))
