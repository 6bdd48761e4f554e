"""The targets of many pages at once, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from links.arrays import NOTHING, Columns, Flags, Ints, among_sorted, expand, find, runs, starts_of
from links.graph import ids

SHOWN = 8  # A page shows this many of its links. The rest are spares.


@dataclass(frozen=True, eq=False)
class LinkRows(Columns):
    """Links as the `Link` table holds them: one row for each, with page ids for its two ends."""

    source: Ints
    position: Ints  # From 0.
    target: Ints


@dataclass(frozen=True, eq=False)
class Entries:
    """The ordered targets of some pages: a page's links, a home's keywords or a list's localities.

    For example, if page 5 leads to 7 and 9, and page 6 to 8, then `page` is [5, 6], `count` is [2, 1] and `target` is
    [7, 9, 8].
    """

    page: Ints  # Ascending.
    count: Ints  # Per page.
    target: Ints  # All pages' targets, end to end.

    @classmethod
    def empty(cls) -> Self:
        return cls(NOTHING, NOTHING, NOTHING)

    @classmethod
    def of_links(cls, pages: Ints, links: LinkRows) -> Self:
        """Gather these pages' targets from rows in (source, position) order. Other pages' rows are left out."""
        index, found = find(pages, links.source)
        return cls(pages, np.bincount(index[found], minlength=len(pages)), links.target[found])

    @classmethod
    def of_lists(cls, pages: Ints, only: Ints | None = None) -> "Entries":
        """Make the homes and keyword lists that lead to these pages, which must be ascending and whole sites.

        `only` narrows the result to the homes and lists among those ascending ids.
        """
        if only is not None:
            # For a home, one page of each keyword is enough.
            starts, counts = runs(pages | ids.LIST)
            _, rows = expand(starts, np.where(among_sorted(pages[starts] | ids.LIST, only), counts, 1))
            lists = cls.of_lists(pages[rows])
            return lists.where(among_sorted(lists.page, only))
        is_local = ids.locality_of(pages) != ids.NO_LOCALITY
        # A home leads to a local page through its keyword's list, and to a national keyword's page directly.
        reached_through = np.where(is_local, pages | ids.LIST, pages)
        keyword_lists = cls._grouped(reached_through[is_local], pages[is_local])
        first_of_each, _ = runs(reached_through)
        on_homes = reached_through[first_of_each]
        homes = cls._grouped(ids.home_of(ids.site_of(on_homes)), on_homes)
        return keyword_lists.merge(homes)

    @classmethod
    def _grouped(cls, owner: Ints, target: Ints) -> Self:
        """Gather targets under the page beside each in `owner`, which must be ascending."""
        starts, counts = runs(owner)
        return cls(owner[starts], counts, target)

    def __len__(self) -> int:
        return len(self.page)

    @cached_property
    def start(self) -> Ints:
        """For each page, the index in `target` of its first target."""
        return starts_of(self.count)

    def rows(self) -> LinkRows:
        """Return the same links with one row for each."""
        position = np.arange(len(self.target)) - np.repeat(self.start, self.count)
        return LinkRows(np.repeat(self.page, self.count), position, self.target)

    def links(self) -> "Entries":
        """Return these entries without the homes and keyword lists."""
        return self.where(~ids.is_list(self.page))

    def where(self, keep: Flags) -> "Entries":
        """Return the pages whose flag in `keep` is set, with their targets."""
        if keep.all():
            return self
        return Entries(self.page[keep], self.count[keep], self.target[np.repeat(keep, self.count)])

    def merge(self, other: "Entries") -> "Entries":
        """Return the pages of both in ascending order. The two must share no page."""
        page, count = np.concatenate([self.page, other.page]), np.concatenate([self.count, other.count])
        order = np.argsort(page, kind="stable")
        _, index = expand(starts_of(count)[order], count[order])
        return Entries(page[order], count[order], np.concatenate([self.target, other.target])[index])

    def also_in(self, other: "Entries") -> Flags:
        """For each target: does `other` have it on the same page, in the same position?"""
        same = np.zeros(len(self.target), bool)
        if len(other):
            twin, found = find(other.page, self.page)
            overlap = np.where(found, np.minimum(self.count, other.count[twin]), 0)
            _, mine = expand(self.start, overlap)
            _, theirs = expand(other.start[twin], overlap)
            same[mine] = self.target[mine] == other.target[theirs]
        return same

    def same_as(self, other: "Entries") -> Flags:
        """For each page: does `other` have it, with the very same targets?"""
        twin, same = find(other.page, self.page)
        # Of the pages that both have, keep those with as many targets, and then drop any where a target differs.
        same[same] = other.count[twin[same]] == self.count[same]
        page_of_target = np.repeat(np.arange(len(self)), self.count)
        same[page_of_target[~self.also_in(other)]] = False
        return same
