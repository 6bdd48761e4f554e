"""Chooses the pages that the link block shows at one address of a site's own website.

A site's keywords stand on a ring, each at a point given by its hash, and so do each keyword's pages. An address is a
point too. It takes the keywords that follow it, and from each in turn the next page of that keyword's ring. So a block
is spread over the keywords, costs a few binary searches, and changes by one link at most when a page comes or goes.
"""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from common.caches import BoundedCache
from links.graph import ids
from links.graph.dictionary import PublishedSite
from links.graph.entries import SHOWN
from pages import reader
from pages.edition import Edition
from pages.unlisted import unlisted_pages

MOST_RING_BYTES = 16 * 2**20


class Ring:
    """Page ids in the order of their points."""

    __slots__ = ("pages", "points")

    def __init__(self, pages: Iterable[int], point_of: Callable[[int], int]) -> None:
        in_order = sorted((point_of(page), page) for page in pages)
        self.points = array("I", [point for point, _ in in_order])
        self.pages = array("q", [page for _, page in in_order])

    def after(self, point: int) -> Iterator[int]:
        """Yield each page once, starting at a point."""
        pages, start = self.pages, bisect_left(self.points, point)
        for index in range(start - len(pages), start):  # A negative index counts from the end.
            yield pages[index]


class KeywordRings(NamedTuple):
    """A site's pages for one keyword, less the withdrawn."""

    indexed: Ring
    noindex: Ring


def chosen_pages(edition: Edition, site: PublishedSite, address: str, most: int = SHOWN) -> list[int]:
    """Return a site's first few pages for an address. `noindex` pages only fill the places that are left over."""
    point = _scrambled(zlib.crc32(address.encode()) ^ site.seed)
    chosen = list(islice(_in_turns(edition, site, point, noindex=False), most))
    return chosen + list(islice(_in_turns(edition, site, point, noindex=True), most - len(chosen)))


def _in_turns(edition: Edition, site: PublishedSite, point: int, noindex: bool) -> Iterator[int]:
    """Yield one page of each keyword, then a second of each, and so on. A keyword is read only when its turn comes."""
    cache: BoundedCache = edition.remember("block rings", lambda: BoundedCache(MOST_RING_BYTES))
    keywords = edition.dictionary.keywords

    def pages_of(entry: int) -> Iterator[int]:
        rings = cache.get(entry) or _load_keyword(edition, site, entry, cache)
        ring = rings.noindex if noindex else rings.indexed
        return ring.after(_scrambled(point ^ keywords[ids.keyword_of(entry)].seed))

    home = cache.get(ids.home_of(site.id)) or _load_home(edition, site, cache)
    turn: Iterable[Iterator[int]] = map(pages_of, home.after(point))
    while turn:
        with_more = []
        for pages in turn:
            if page := next(pages, 0):
                yield page
                with_more.append(pages)
        turn = with_more


def _load_home(edition: Edition, site: PublishedSite, cache: BoundedCache) -> Ring:
    """Make the ring of what a site's home links to: its keyword lists and its national keywords' pages."""
    home, keywords = ids.home_of(site.id), edition.dictionary.keywords
    entries = reader.stored_targets(edition, [home])[0] or ()
    ring = Ring(entries, lambda entry: _scrambled(site.seed ^ keywords[ids.keyword_of(entry)].seed))
    cache.add(home, ring, _bytes_for(len(entries)))
    return ring


def _load_keyword(edition: Edition, site: PublishedSite, entry: int, cache: BoundedCache) -> KeywordRings:
    """Make the rings of the pages that one entry of a site's home leads to."""
    stored = (reader.stored_targets(edition, [entry])[0] or ()) if ids.is_list(entry) else (entry,)
    pages = set(edition.withdrawn.remaining(entry, stored))
    if site.is_directory:
        pages -= unlisted_pages(edition, site)  # Their businesses have been withdrawn.
    noindex = _noindex_among(edition, site, list(pages))
    seed, localities = (
        site.seed + edition.dictionary.keywords[ids.keyword_of(entry)].seed,
        edition.dictionary.localities,
    )

    def point_of(page: int) -> int:
        locality = localities.get(ids.locality_of(page))
        return _scrambled(seed ^ locality.seed) if locality else 0

    rings = KeywordRings(Ring(pages - noindex, point_of), Ring(noindex, point_of))
    cache.add(entry, rings, _bytes_for(len(pages)))
    return rings


def _noindex_among(edition: Edition, site: PublishedSite, pages: list[int]) -> set[int]:
    """Return those of a site's pages that are `noindex` while others of its pages may not be."""
    if edition.text_rule.applies_to(site):
        page_ids = np.array(pages, np.int64)
        return set(page_ids[edition.text_rule.keeps_out_each(site, page_ids)].tolist())
    if site.is_directory and edition.fewest_businesses > 1 and pages:
        stored = zip(pages, reader.stored_targets(edition, pages), strict=True)
        return {page for page, targets in stored if edition.links_of(site, page, targets or ()).noindex}
    return set()


def _bytes_for(pages: int) -> int:
    return 600 + 12 * pages


def _scrambled(seed: int) -> int:
    """Return a 32-bit point that has nothing in common with those of similar seeds. Changing this moves every block."""
    seed = (seed * 0x9E3779B1) & 0xFFFFFFFF
    return ((seed ^ seed >> 15) * 0x85EBCA6B) & 0xFFFFFFFF
