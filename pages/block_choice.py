"""Chooses the pages that the link block shows at one address of a site's own website.

A site's keywords stand on a ring, each at a point given by its hash. An address is a point too, and takes the keywords
that follow it. Each of those ranks its pages by a hash of the address, the keyword and the locality (rendezvous
hashing), and they give a page each in turn. So a block is spread over the keywords and evenly over their pages, and
changes by one link at most when a page comes or goes. Nothing is sorted ahead, so any address of any site usually
costs one read: that of eight keywords' lists.
"""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from common.caches import BoundedCache
from links.arrays import NOTHING, Ints
from links.graph import ids
from links.graph.dictionary import PublishedKeyword, PublishedLocality, PublishedSite
from links.graph.entries import SHOWN
from pages import reader
from pages.edition import Edition
from pages.unlisted import unlisted_pages

MOST_RING_BYTES = 8 * 2**20
MOST_KEYWORD_BYTES = 16 * 2**20
LONG_LIST = 200  # A list with more pages than this is kept. A shorter one is read again at next to no cost.
_ENTRY_BYTES = 400  # About what a cache's entry takes beside its numbers.
_TAKEN = 2**63 - 1  # Above every score.


class KeywordRing(NamedTuple):
    """What a site's home links to, in the order of their points: keyword lists, and national keywords' pages."""

    points: "array[int]"
    entries: "array[int]"

    def after(self, point: int) -> "array[int]":
        """Return every entry once, starting at a point."""
        start = bisect_left(self.points, point)
        return self.entries[start:] + self.entries[:start]


class KeywordPages(NamedTuple):
    """A site's pages for one keyword, less the withdrawn."""

    indexed: Ints
    noindex: Ints = NOTHING


class _Kept:
    """What the blocks of one edition share."""

    def __init__(self, edition: Edition) -> None:
        self.rings: BoundedCache[KeywordRing] = BoundedCache(MOST_RING_BYTES)  # By site.
        self.keywords: BoundedCache[KeywordPages] = BoundedCache(MOST_KEYWORD_BYTES)  # By entry of a home.
        self._keyword_hashes = _odd_hashes(edition.dictionary.keywords)
        self._locality_hashes = _odd_hashes(edition.dictionary.localities) << ids.SITE_SHIFT

    def scores(self, pages: Ints, point: int) -> Ints:
        """Rank pages for an address, lowest first. A score is a page's id, with a draw in place of its site.

        The draw is the product of three odd hashes, cut to the bits that are there for it.
        """
        scores = self._locality_hashes[ids.locality_of(pages)]
        scores *= self._keyword_hashes[ids.keyword_of(pages)]
        scores *= point | 1
        scores |= pages & ids.SITE_SPAN
        return scores


class BlockChoice:
    """The choice for one address. Making one reads nothing, so its edition need not be known to be current yet."""

    def __init__(self, edition: Edition, site: PublishedSite, address: str) -> None:
        self.edition, self.site = edition, site
        self._point = _scrambled(zlib.crc32(address.encode()) ^ site.seed)
        self._kept = edition.remember("block choices", lambda: _Kept(edition))
        ring = self._kept.rings.get(site.id)
        self._entries = ring.after(self._point) if ring else None
        self._lists: dict[int, Ints] = {}
        # The lists that `pages` will begin by reading, for a caller that has a trip to the store to share.
        self.first_reads = [ids.home_of(site.id)] if self._entries is None else self._unread(self._entries[:SHOWN])

    def pages(self, most: int = SHOWN, already_read: dict[int, Ints] | None = None) -> list[int]:
        """Return the site's first few pages. `noindex` pages only fill the places that are left over."""
        self._lists = already_read or {}
        entries = self._ring().after(self._point) if self._entries is None else self._entries
        must_sift = self._must_sift()
        chosen = self._in_turns(self._candidates(entries, most, must_sift, noindex=False), most)
        if must_sift and (left_over := most - len(chosen)):
            chosen += self._in_turns(self._candidates(entries, left_over, must_sift, noindex=True), left_over)
        return chosen

    def _in_turns(self, keywords: list[Ints], most: int) -> list[int]:
        """Return the best page of each keyword, then the second best of each, and so on."""
        if not keywords:
            return []
        # `concatenate`, `take` and `argmin` would each let another thread in, which costs more than they do.
        pages = np.frombuffer(b"".join(keywords), np.int64)  # type: ignore[arg-type]
        scores = self._kept.scores(pages, self._point)
        lengths = list(map(len, keywords))
        starts, first_of_site = list(accumulate(lengths[:-1], initial=0)), ids.pack(self.site.id, 0, 0)
        chosen: list[int] = []
        for _ in range(max(lengths)):
            best = np.minimum.reduceat(scores, starts)
            chosen += [first_of_site | score & ids.SITE_SPAN for score in best.tolist() if score != _TAKEN]
            if len(chosen) >= most:
                break
            scores[scores == best.repeat(lengths)] = _TAKEN
        return chosen[:most]

    def _candidates(self, entries: "array[int]", most: int, must_sift: bool, noindex: bool) -> list[Ints]:
        """Return the pages of each of the first few keywords that have any. Those are all that can get a turn."""
        found = []
        for index, entry in enumerate(entries):
            pages = self._lists.get(entry)
            if pages is None or must_sift or len(pages) > LONG_LIST:
                both = self._kept.keywords.get(entry) or self._load(entries[index : index + SHOWN], must_sift)
                pages = both.noindex if noindex else both.indexed
            if len(pages):
                found.append(pages)
                if len(found) == most:
                    break
        return found

    def _ring(self) -> KeywordRing:
        site, keywords, home = self.site, self.edition.dictionary.keywords, ids.home_of(self.site.id)
        self._read(self._unread([home]))
        in_order = sorted(
            (_scrambled(site.seed ^ keywords[ids.keyword_of(entry)].seed), entry)
            for entry in self._lists[home].tolist()
        )
        ring = KeywordRing(array("I", [point for point, _ in in_order]), array("q", [entry for _, entry in in_order]))
        self._kept.rings.add(site.id, ring, _ENTRY_BYTES + 12 * len(in_order))
        return ring

    def _unread(self, entries: Iterable[int]) -> list[int]:
        lists, kept = self._lists, self._kept.keywords
        return [entry for entry in entries if entry not in lists and entry not in kept and ids.is_list(entry)]

    def _read(self, lists: list[int]) -> None:
        if lists:
            self._lists |= reader.stored_lists(self.edition, lists)

    def _must_sift(self) -> bool:
        """Tell whether any of the site's published pages may be withdrawn, or `noindex` while others are not."""
        edition, site = self.edition, self.site
        if site.is_directory:
            return edition.fewest_businesses > 1 or bool(unlisted_pages(edition, site))
        return site.id in edition.withdrawn.sites or edition.text_rule.applies_to(site)

    def _load(self, coming: "array[int]", must_sift: bool) -> KeywordPages:
        """Return the pages of the first of some entries, and keep them if they were costly. One read serves all."""
        entry = coming[0]
        if ids.is_list(entry) and entry not in self._lists:
            self._read([entry, *self._unread(coming[1:])])
        stored = self._lists[entry] if ids.is_list(entry) else np.array([entry])
        if not must_sift and len(stored) <= LONG_LIST:
            return KeywordPages(stored)
        both = _sifted(self.edition, self.site, entry, stored) if must_sift else KeywordPages(stored.copy())
        self._kept.keywords.add(entry, both, _ENTRY_BYTES + stored.nbytes)
        return both


def _sifted(edition: Edition, site: PublishedSite, entry: int, stored: Ints) -> KeywordPages:
    """Drop the withdrawn from one keyword's pages, and set apart those that are `noindex`."""
    pages = set(edition.withdrawn.remaining(entry, tuple(stored.tolist())))
    if site.is_directory:
        pages -= unlisted_pages(edition, site)  # Their businesses have been withdrawn.
    noindex = _noindex_among(edition, site, list(pages))
    return KeywordPages(np.array(sorted(pages - noindex), np.int64), np.array(sorted(noindex), np.int64))


def _noindex_among(edition: Edition, site: PublishedSite, pages: list[int]) -> set[int]:
    """Return those of a site's pages that are `noindex` while others of its pages may not be."""
    if edition.text_rule.applies_to(site):
        page_ids = np.array(pages, np.int64)
        return set(page_ids[edition.text_rule.keeps_out_each(site, page_ids)].tolist())
    if site.is_directory and edition.fewest_businesses > 1 and pages:
        stored = zip(pages, reader.stored_targets(edition, pages), strict=True)
        return {page for page, targets in stored if edition.links_of(site, page, targets or ()).noindex}
    return set()


def _odd_hashes(rows: Mapping[int, PublishedKeyword | PublishedLocality]) -> Ints:
    """Return an array that has, at each row's id, a hash of its key."""
    seeds = np.zeros(max(rows, default=0) + 1, np.uint64)
    seeds[list(rows)] = [row.seed for row in rows.values()]
    return (_scrambled(seeds) | 1).astype(np.int64)


def _scrambled(seed: Any) -> Any:
    """Return a 32-bit point that has nothing in common with those of similar seeds. Changing this moves every block."""
    seed = (seed * 0x9E3779B1) & 0xFFFFFFFF
    return ((seed ^ seed >> 15) * 0x85EBCA6B) & 0xFFFFFFFF
