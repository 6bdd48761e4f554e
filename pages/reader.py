"""Reads from the page store what a page shows now: the published build, less what is withdrawn.

    answer = reader.find_url("https://acme.example/plumber/austin-tx/")
    if answer.page:
        urls = [answer.edition.dictionary.url(target) for target in answer.page.shown]

Every function raises `StoreUnavailable` when the page store is down or holds no build.
"""

import functools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import unquote

from django.core.signals import setting_changed
from django.utils import timezone

from links.arrays import Ints
from links.errors import StoreUnavailable
from links.graph import ids
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.resolver import Resolution, resolve, resolve_inside
from links.graph.snapshot import Snapshot
from links.pagestore import page_store
from links.pagestore.base import (
    POINTER,
    RECORDS_AT_ONCE,
    WITHDRAWN,
    WITHDRAWN_STAMP,
    PageStore,
    StoreReading,
    dictionary_name,
)
from links.pagestore.missing import note_missing
from links.pagestore.values import target_array_at, targets_at
from links.pagestore.withdrawn import WithdrawnFromBuild
from pages.edition import Edition, PageLinks
from pages.origins import domain_and_path

ATTEMPTS = 20  # A read is repeated only when a build is published, or a withdrawal saved, in the middle of it.
OK, NOT_FOUND, GONE = HTTPStatus.OK, HTTPStatus.NOT_FOUND, HTTPStatus.GONE


class NothingPublished(StoreUnavailable):
    """The page store answers, but is empty or lacks part of its build."""

    def __init__(self, message: str = "The page store holds no build.") -> None:
        super().__init__(message)


class Answer(NamedTuple):
    """What the page store says about one address."""

    status: HTTPStatus  # OK, NOT_FOUND or GONE.
    edition: Edition
    site: PublishedSite | None = None
    page: PageLinks | None = None  # When the status is OK.


def find(host: str, path: str) -> Answer:
    """Read the page at a request's host and whole path, which need not be its canonical ones."""
    return _answer(lambda edition: resolve(edition.dictionary, host, path, edition.withdrawn.aliases))


def find_inside(site: PublishedSite, path: str) -> Answer:
    """Read the page at a path that counts from a site's home."""

    def in_site(edition: Edition) -> Resolution:
        same_site = edition.dictionary.sites.get(site.id)
        if not same_site:
            return Resolution(None, None)
        return resolve_inside(edition.dictionary, same_site, path, edition.withdrawn.aliases)

    return _answer(in_site)


def find_home(host: str, path: str) -> Answer:
    """Read the home of the site that a request's host and whole path are inside. There is no site outside them all."""

    def home(edition: Edition) -> Resolution:
        location = edition.locate(host, path)
        return Resolution(location.site, ids.home_of(location.site.id)) if location else Resolution(None, None)

    return _answer(home)


def find_url(url: str) -> Answer:
    """Read the page at a canonical or preview URL. Raise `ValueError` if the text is not a web address."""
    domain, path = domain_and_path(url)
    return find(domain, unquote(path))


def read(page: int) -> Answer:
    """Read the page that has this id."""
    return _answer(lambda edition: Resolution(edition.dictionary.sites.get(ids.site_of(page)), page))


def current_edition() -> Edition:
    """Return the edition that is being served now."""
    return _answer(lambda edition: Resolution(None, None)).edition


def last_edition() -> Edition:
    """Return the edition that this process saw last. It may be out of date, so use it only to plan a read."""
    return _connection().edition or current_edition()


def forecast(host: str, path: str) -> list[int] | None:
    """Return the page that `find` will read, unless there is a new edition, or None if the address names none."""
    edition = last_edition()
    page = resolve(edition.dictionary, host, path, edition.withdrawn.aliases).page
    return [page] if page else None


@contextmanager
def reading_ahead(pages: list[int]) -> Iterator[None]:
    """Read some pages at once, so that this thread can answer for them inside the block with no further trip.

    It must answer there only requests that arrived before the block began, or a withdrawal could be missed.
    """
    pointer, stamp, values = _connection().store.read(*pages)
    _this_thread.ahead = StoreReading(pointer, stamp, []), dict(zip(pages, values, strict=True))
    try:
        yield
    finally:
        _this_thread.ahead = None


def current_edition_with(lists: Sequence[int]) -> tuple[Edition, dict[int, Ints]]:
    """Do as `current_edition` and `stored_lists` do, in one round trip. A new edition comes with no lists."""
    edition = last_edition()
    reading, is_current = _connection().read(edition, lists)
    return (edition, _as_arrays(edition, lists, reading.values)) if is_current else (current_edition(), {})


def stored_lists(edition: Edition, lists: Sequence[int]) -> dict[int, Ints]:
    """Return what the edition's build stored for each of some homes or keyword lists, as arrays."""
    return _as_arrays(edition, lists, _records(lists))


def _as_arrays(edition: Edition, lists: Sequence[int], values: list[bytes | None]) -> dict[int, Ints]:
    return {page: target_array_at(value, edition.build) for page, value in zip(lists, values, strict=True)}


def stored_targets(edition: Edition, pages: Sequence[int]) -> list[tuple[int, ...] | None]:
    """Return the targets that the edition's build stored for each page, or None where it has no such page."""
    return [targets_at(value, edition.build) for value in _records(pages)]


def _records(pages: Sequence[int]) -> list[bytes | None]:
    store, values = _connection().store, []
    for first in range(0, len(pages), RECORDS_AT_ONCE):
        reading = store.read(*pages[first : first + RECORDS_AT_ONCE])
        if not reading.pointer:  # The store was emptied, so a missing record does not mean a missing page.
            raise NothingPublished
        values += reading.values
    return values


def _answer(locate: Callable[[Edition], Resolution]) -> Answer:
    """Read the page that `locate` finds in an edition, usually in one round trip to the store.

    The page id is worked out from the edition that this process saw last. The read that fetches the page also says
    whether that edition is still current. If it is not, the new one is loaded and the page is looked up again.
    """
    connection = _connection()
    edition = connection.edition or connection.load(connection.store.read())
    for _ in range(ATTEMPTS):
        site, page, _ = locate(edition)
        reading, is_current = connection.read(edition, (page,) if page else ())
        if is_current:
            return _interpret(edition, site, page, reading.values[0] if page else None)
        edition = connection.load(reading)
    raise StoreUnavailable("The page store changed throughout the read.")


def _is_current(reading: StoreReading, edition: Edition) -> bool:
    """Tell whether an edition is still the one to serve, going by what the store has just said."""
    return (
        reading.pointer == edition.pointer and reading.withdrawn_stamp == edition.stamp and time.time() < edition.ends
    )


def _interpret(edition: Edition, site: PublishedSite | None, page: int | None, value: bytes | None) -> Answer:
    """Decide a page's status and links from its record in the store and the withdrawn set."""
    if not site:
        return Answer(NOT_FOUND, edition)
    has_withdrawals = site.id in edition.withdrawn.sites
    if edition.is_gone(site) or (has_withdrawals and page and edition.withdrawn.has_page(page)):
        return Answer(GONE, edition, site)
    stored = targets_at(value, edition.build)
    if not page or stored is None:
        return Answer(GONE if page and _may_have_closed(edition, page) else NOT_FOUND, edition, site)
    links = edition.links_of(site, page, stored)
    if has_withdrawals and ids.is_list(page):
        if page == ids.home_of(site.id):
            links = edition.remember(("home", site.id), functools.partial(_without_emptied_lists, edition, links))
        if not links.shown:
            return Answer(GONE, edition, site)
    return Answer(OK, edition, site, links)


def _may_have_closed(edition: Edition, page: int) -> bool:
    """Tell whether a page that the build lacks is for one of a customer's keywords, and may be a closed branch's.

    A build knows nothing of the branches that closed before it, so any locality that is not served may have been.
    """
    site, keyword, _ = ids.unpack(page)
    if site not in edition.withdrawn.with_closed_branches:
        return False
    [on_home] = stored_targets(edition, [ids.home_of(site)])
    return ids.pack(site, keyword, ids.LIST) in (on_home or ())


def _without_emptied_lists(edition: Edition, home: PageLinks) -> PageLinks:
    """Drop from a home each keyword whose localities have all been withdrawn since the build."""
    withdrawn = edition.withdrawn
    if not withdrawn.lost_localities(ids.site_of(home.id)):
        return home
    lists = [page for page in home.shown if ids.is_list(page)]
    emptied = [
        page
        for page, targets in zip(lists, stored_targets(edition, lists), strict=True)
        if all(map(withdrawn.has_page, targets or ()))
    ]
    shown = tuple(page for page in home.shown if page not in emptied)
    return home._replace(shown=shown, withdrawn=(*home.withdrawn, *emptied))


def _fetch_content(store: PageStore, digest: str) -> bytes:
    """Return a content record of the published build. A page must not be served, or cached, without its text."""
    content = store.read_content(digest)
    if content is None:
        note_missing(digest)
        raise NothingPublished(f"The page store lacks the content record {digest}. If this lasts, run refill_links.")
    return content


class _ThisThread(threading.local):
    ahead: tuple[StoreReading, dict[int, bytes | None]] | None = None  # From `reading_ahead`, with records by page.


_this_thread = _ThisThread()


class _StoreConnection:
    """The page store, and the edition that this process last saw in it."""

    def __init__(self) -> None:
        self.store = page_store()
        self.edition: Edition | None = None
        self._loading = threading.Lock()

    def read(self, edition: Edition, pages: Sequence[int]) -> tuple[StoreReading, bool]:
        """Read some pages, from what was read ahead if that will do, and tell whether an edition is current."""
        if ahead := _this_thread.ahead:
            reading, records = ahead
            values = [records[page] for page in pages if page in records]
            if len(values) == len(pages) and _is_current(reading, edition):
                return StoreReading(reading.pointer, reading.withdrawn_stamp, values), True
        reading = self.store.read(*pages)
        return reading, _is_current(reading, edition)

    def load(self, reading: StoreReading) -> Edition:
        """Return the current edition. One thread fetches it while the others wait."""
        if not reading.pointer:
            raise NothingPublished
        with self._loading:
            if not (self.edition and _is_current(reading, self.edition)):
                self.edition = self._fetch(self.edition)
            return self.edition

    def _fetch(self, last: Edition | None) -> Edition:
        """Make an edition from the store's records, reusing the last one's dictionary if the build is the same."""
        # The pointer is read again, because the caller may have waited for the lock since it read its own.
        pointer, stamp, document = self.store.get(POINTER, WITHDRAWN_STAMP, WITHDRAWN)
        if not (pointer and stamp and document):
            raise NothingPublished
        if last and last.pointer == pointer:
            dictionary = last.dictionary
        else:
            [packed] = self.store.get(dictionary_name(int(pointer.partition(b":")[0])))
            if not packed:
                raise NothingPublished
            dictionary = Dictionary(Snapshot.unpack(packed), functools.partial(_fetch_content, self.store))
        now = datetime.fromtimestamp(time.time(), timezone.get_default_timezone())
        midnight = datetime.combine(now.date() + timedelta(days=1), datetime.min.time(), now.tzinfo)
        withdrawn = WithdrawnFromBuild(document, now.date(), dictionary)
        return Edition(pointer, stamp, midnight.timestamp(), dictionary, withdrawn)


_connection = functools.cache(_StoreConnection)


def _forget(**signal: Any) -> None:
    _connection.cache_clear()


setting_changed.connect(_forget)
