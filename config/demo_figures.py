"""Invents some months of results for the demo's catalogue, and marks the database as holding made-up figures.

Only `config.demo` calls this: there is no command or setting for it. A day's figures follow from its date, and each
day is stored once, so a later run adds only the days that have passed.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

import numpy as np
from django.db.models import Sum
from django.utils import timezone

from directories.generator.showcase import first_directory, largest_chain, listings_keyword, showcase
from directories.models import Customer, Site
from links.arrays import Ints, among, mix
from links.graph import ids
from links.graph.urls import page_url
from links.models import Build, Page
from pages import reader
from results import counts, reading
from results.dialects import read_columns, upsert, writing
from results.models import NO_DIRECTORY, Kind, MadeUpFigures, PublishedPages, SearchDay, SearchSiteDay
from results.network.published import DatedPages
from results.network.survey import survey_now
from results.report.published import directories_listing
from shortener import writes
from shortener.models import ShortLink, VisitCount

DAYS = 135  # At least. So the first month is old enough to be rolled up.
SEARCH_DAYS, SEARCH_DELAY = 100, 2  # Google's figures begin later, and are two days behind.
HOST = 0  # Search figures are kept by the host that Google reported, and these have none.
RECRAWLS_A_DAY = 500
WEEK = (1.15, 1.1, 1.05, 1.05, 1.0, 0.8, 0.7)  # How busy each day is, from Monday.

# The chance of each, after a visit to a customer's page.
ACTIONS = {Kind.CALL: 0.06, Kind.DIRECTIONS: 0.02, Kind.WEBSITE: 0.03, Kind.BOOKING: 0.015, Kind.ENQUIRY: 0.018}
FROM_A_DIRECTORY = 0.2
CARD_TAPS = {Kind.CALL: 0.6, Kind.DIRECTIONS: 0.2, Kind.WEBSITE: 0.2}
ENGINES = {Kind.GOOGLE: 0.7, Kind.BING: 0.2, Kind.APPLE: 0.05, Kind.DUCKDUCKGO: 0.03, Kind.YANDEX: 0.02}


def make_up_figures(owner_id: int) -> bool:
    """Fill the days up to today. Return False, with nothing stored, if any site could be a real one."""
    if Site.objects.exclude(domain="").exclude(domain__endswith=".example").exists():  # RFC 2606 reserves that.
        return False
    today, mark = timezone.localdate(), MadeUpFigures.objects.first()
    first_day = reading.month_of(timezone.localdate(Build.objects.earliest("pk").started_at) - timedelta(days=DAYS))
    days = reading.days_between(mark.last_day + timedelta(days=1) if mark else first_day, today)
    if days:
        network = MadeUpNetwork(first_day)
        with writing():  # The mark and the figures are stored together, or not at all.
            MadeUpFigures(id=1, last_day=today).save()
            for day in days:
                counts.store(network.counts_on(day))
            if not mark:
                network.backdate_publication()
            for day in days if mark else days[-SEARCH_DAYS:]:
                network.store_search(day - timedelta(days=SEARCH_DELAY))
        survey_now()
    _make_up_campaigns(owner_id, first_day + timedelta(days=40), today)
    return True


def _luck(row_ids: Ints, salt: int) -> np.ndarray:
    """Return a number from 0 up to 1 for each id, which is the same on every run."""
    return (mix(row_ids, salt) >> np.uint64(11)) / 2**53


class MadeUpNetwork:
    """Gives each published page a day of publication, a first crawl and a share of its site's visitors."""

    def __init__(self, first_day: date) -> None:
        self._first_day = first_day
        self._dictionary = dictionary = reader.current_edition().dictionary
        self._pages = pages = read_columns(Page.objects.order_by("pk").values_list("pk"), 1)[0]
        site, keyword, town = ids.unpack(pages)
        # What the demo invites people to open must have figures.
        star, chain, guide = showcase().pk, largest_chain().pk, first_directory().pk
        is_shown = among(site, np.array([star, chain]))

        directories = np.unique([found for found in np.unique(site).tolist() if dictionary.sites[found].is_directory])
        with_pages = directories[among(directories, site[~ids.is_list(pages)]) & (directories != guide)]
        self._dead_directory = int(min(with_pages, key=lambda directory: np.count_nonzero(site == directory)))
        is_dead = (_luck(keyword, 1) < 0.04) & (keyword != listings_keyword().pk) & ~among(keyword, keyword[is_shown])
        is_dead |= (_luck(town, 2) < 0.04) & ~ids.is_list(pages) & ~among(town, town[site == star])
        is_dead |= site == self._dead_directory

        joined_late = (_luck(site, 3) < 0.15) & ~is_shown & ~among(site, directories)
        self._published = first_day.toordinal() + (joined_late * _luck(site, 4) * DAYS).astype(np.int64)
        wait = np.where(ids.is_list(pages), 0, 0.7 + 40 * _luck(pages, 5) ** 3).astype(np.int64)
        self._crawled = np.where((_luck(pages, 6) < 0.78) | ids.is_list(pages), self._published + wait, 0)

        # A few pages get most of a site's visitors, and those of large towns more.
        towns = dictionary.snapshot.localities
        people = np.full(ids.LIST + 1, 20_000.0)
        people[towns.id] = towns.population + 1000
        appeal = people[town] ** 0.6 * _luck(pages, 7) ** 5 * np.where(ids.is_list(pages), 0.1, 1)
        appeal *= ~is_dead & (self._crawled > 0)
        visits_a_day = np.where(among(site, directories), 14, 2.2) * (0.3 + 1.4 * _luck(site, 8))
        visits_a_day[site == star], visits_a_day[site == chain] = 16, 55
        share = np.where(keyword == 0, 0.08, 0.92 * appeal / np.maximum(np.bincount(site, appeal)[site], 1e-9))
        self._rate = visits_a_day * share * (site != self._dead_directory)

        customers = [customer for customer in dictionary.sites.values() if not customer.is_directory]
        self._senders = {customer.id: self._live_directories(customer.id) for customer in customers}
        self._listings = [customer.id for customer in customers if not customer.has_pages]

    def _live_directories(self, customer: int) -> list[int]:
        return [directory for directory in directories_listing(customer) or [] if directory != self._dead_directory]

    def backdate_publication(self) -> None:
        dated = DatedPages(self._pages, self._published, np.ones_like(self._pages)).take(~ids.is_list(self._pages))
        PublishedPages.objects.all().delete()
        PublishedPages.objects.bulk_create(dated.rows_for(np.unique(ids.site_of(self._pages))))

    def _visited(self, day: date, random: np.random.Generator) -> Ints:
        """Draw the page of each of a day's visits. Visits grow over the months."""
        growth = min(1.4, 0.4 + 0.9 * (day - self._first_day).days / (DAYS + 30))
        ends = np.cumsum(self._rate * (self._crawled <= day.toordinal()))
        visits = random.poisson(ends[-1] * growth * WEEK[day.weekday()])
        return self._pages[ends.searchsorted(random.random(visits) * ends[-1], "right")]

    def counts_on(self, day: date) -> list[tuple[counts.CountKey, int]]:
        random = np.random.default_rng(day.toordinal())
        events = Counter([*self._crawls(day, random), *self._visits(day, random), *self._taps_on_listings(random)])
        return sorted(((day.isoformat(), *event), number) for event, number in events.items())

    def store_search(self, day: date) -> None:
        """Store a day's figures in Google, where about half of the visits come from."""
        random = np.random.default_rng([day.toordinal(), 0, 1])
        pages, times = np.unique(self._visited(day, random), return_counts=True)
        impressions = random.poisson(13 * times) + 1
        clicks = random.binomial(impressions, 0.04)
        position_sum = np.round(impressions * (3 + 25 * _luck(pages, 9)), 1)
        sites = np.unique(ids.site_of(self._pages))  # As after an import, a site with no impression has a zero.
        row = sites.searchsorted(ids.site_of(pages))
        by_page = clicks, impressions, position_sum
        by_site = [np.bincount(row, column, len(sites)).astype(column.dtype) for column in by_page]
        rows = zip(*(column.tolist() for column in (pages, *by_page)), strict=True)
        upsert(SearchDay, [(day.isoformat(), page, HOST, *figures) for page, *figures in rows])
        rows = zip(*(column.tolist() for column in (sites, *by_site)), strict=True)
        upsert(SearchSiteDay, [(site, day.isoformat(), HOST, *figures) for site, *figures in rows])

    def _crawls(self, day: date, random: np.random.Generator) -> Iterator[tuple[int, int, int]]:
        known = self._pages[(self._crawled > 0) & (self._crawled <= day.toordinal())]
        pages = [
            *self._pages[self._crawled == day.toordinal()].tolist(),
            *random.choice(known, RECRAWLS_A_DAY).tolist(),
        ]
        for page, engine in zip(pages, _draw(ENGINES, len(pages), random), strict=True):
            yield page, engine, NO_DIRECTORY

    def _visits(self, day: date, random: np.random.Generator) -> Iterator[tuple[int, int, int]]:
        pages = self._visited(day, random).tolist()
        actions = _draw({**ACTIONS, Kind.VIEW: 1 - sum(ACTIONS.values())}, len(pages), random)
        for page, action, (origin, choice) in zip(pages, actions, random.random((len(pages), 2)).tolist(), strict=True):
            yield page, Kind.VIEW, NO_DIRECTORY
            site = self._dictionary.sites[ids.site_of(page)]
            if site.is_directory:
                continue
            lacks = {Kind.BOOKING: not site.profile.booking_url, Kind.ENQUIRY: not site.profile.takes_enquiries}
            if action != Kind.VIEW and not lacks.get(Kind(action)):
                yield page, action, NO_DIRECTORY
            if origin < FROM_A_DIRECTORY and (senders := self._senders[site.id]) and not ids.is_list(page):
                directory = senders[int(choice**2 * len(senders))]
                yield page, Kind.ARRIVAL, directory
                if origin < FROM_A_DIRECTORY / 6:
                    yield page, Kind.CALL, directory

    def _taps_on_listings(self, random: np.random.Generator) -> Iterator[tuple[int, int, int]]:
        for listing in self._listings:
            senders = self._senders[listing]
            if not senders or not (lists := self._dictionary.full_lists):
                continue
            keywords, towns = lists.subjects_of(listing)
            for kind in _draw(CARD_TAPS, random.poisson(1.2), random):
                page = ids.pack(listing, keywords[0], towns[int(random.random() ** 3 * len(towns))])
                yield page, kind, senders[int(random.random() ** 2 * len(senders))]


def _draw(chances: dict[Kind, float], size: int, random: np.random.Generator) -> list[int]:
    return random.choice(list(chances), size, p=list(chances.values())).tolist()


def _make_up_campaigns(owner_id: int, first_day: date, today: date) -> None:
    """Give the demo's customer and its chain some short links. Asking for one again finds the same link."""
    campaigns: list[tuple[Customer, str, float]] = [
        (showcase(), "flyer", 1.6),
        (showcase(), "van", 0.6),
        (largest_chain(), "radio", 4),
    ]
    for number, (customer, tag, visits_a_day) in enumerate(campaigns):
        draft = writes.Draft(page_url(customer), title="Its visits are made up", customer=customer.key, tags=[tag])
        link = writes.shorten(draft, owner_id).link
        filled = set(link.counts.values_list("day", flat=True))
        rows = []
        for day in reading.days_between(first_day, today):
            visits = np.random.default_rng([day.toordinal(), number]).poisson(visits_a_day)
            if visits and day not in filled:
                rows.append(VisitCount(link=link, day=day, referrer="", visits=visits, bot_visits=0))
        VisitCount.objects.bulk_create(rows)
        ShortLink.objects.filter(pk=link.pk).update(
            created_at=timezone.make_aware(datetime.combine(first_day, time(12))),
            visits=link.counts.aggregate(total=Sum("visits", default=0))["total"],
        )
