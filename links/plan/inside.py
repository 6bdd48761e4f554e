"""Adds the links that stay inside a site.

Pages link to their neighbours in a fixed order of the site. A newcomer therefore displaces links only on the pages
beside it (L10), and every page gets about as many links as it gives.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from links.arrays import Ints, distinct, expand, runs
from links.graph import ids
from links.plan.catalogue import ActiveCatalogue
from links.plan.slots import Reason, Slots


@dataclass(frozen=True)
class Lineup:
    """The pages of some sites, lined up so that each group stands together: one site's pages for one keyword, say."""

    ranks: Ints  # Ascending numbers that give the order. Without their last `group_shift` bits they give the group.
    page_ids: Ints  # In the same order.
    group_shift: int

    def group_of(self, ranks: Ints) -> tuple[Ints, Ints]:
        """Return the place where each of these ranks' group starts, and its size. The ranks need not be pages'."""
        group = ranks >> self.group_shift
        first = np.searchsorted(self.ranks, group << self.group_shift)
        return first, np.searchsorted(self.ranks, (group + 1) << self.group_shift) - first

    def either_side(self, ranks: Ints, steps: int) -> Ints:
        """Return the ids of the pages within so many steps of where these ranks stand, or would stand, in a group."""
        first, size = self.group_of(ranks)
        start = np.maximum(np.searchsorted(self.ranks, ranks) - steps, first)
        end = np.minimum(np.searchsorted(self.ranks, ranks, "right") + steps, first + size)
        _, places = expand(start, end - start)
        return self.page_ids[places]

    def before_on_the_ring(self, ranks: Ints, steps: int) -> Ints:
        """Return the ids of the pages that reach these ranks' places within so many steps round their group's ring."""
        first, size = self.group_of(ranks)
        count = np.minimum(size, steps)
        row, offset = expand(np.searchsorted(self.ranks, ranks) - first - count, count)
        return self.page_ids[first[row] + np.mod(offset, size[row])]


@dataclass(frozen=True)
class Lineups:
    """The three ways in which the pages of some whole sites are lined up."""

    site: Lineup
    same_keyword: Lineup
    same_locality: Lineup

    @classmethod
    def of(cls, catalogue: ActiveCatalogue, codes: Ints, page_ids: Ints) -> Self:
        """Line up the pages with these ascending codes. `page_ids` is in the same order."""
        by_locality = np.sort(_swap_keyword_and_locality(codes))
        ids_by_locality = catalogue.page_ids(_swap_keyword_and_locality(by_locality))
        return cls(
            site=Lineup(codes, page_ids, ids.SITE_SHIFT),
            same_keyword=Lineup(codes, page_ids, ids.LOCALITY_BITS),
            same_locality=Lineup(by_locality, ids_by_locality, ids.LOCALITY_BITS),
        )

    def within_reach_of(self, codes: Ints, per_page: int) -> Ints:
        """Return the ids of the pages whose inside links can change when the pages with these codes come or go.

        `InsideLinks` looks no further from a page than this does.
        """
        return distinct(
            self.site.before_on_the_ring(codes, _unrelated_steps(per_page)),
            self.same_keyword.either_side(codes, per_page),
            self.same_locality.either_side(_swap_keyword_and_locality(codes), per_page),
        )


def _swap_keyword_and_locality(codes: Ints) -> Ints:
    """Turn page codes into numbers that sort by site, locality and keyword, or turn such numbers back."""
    site, keyword, locality = ids.unpack(codes)
    return ids.pack(site, locality, keyword)


def _unrelated_steps(per_page: int) -> int:
    """Return how far round the ring a page looks. With room left, it passes fewer than `per_page` related pages."""
    return 2 * per_page


class Standing:
    """Where the pages that are being planned stand in a lineup. An argument named `pages` holds indexes into them."""

    def __init__(self, lineup: Lineup, ranks: Ints) -> None:
        self.page_ids = lineup.page_ids
        self.place = np.searchsorted(lineup.ranks, ranks)
        starts, counts = runs(lineup.ranks >> lineup.group_shift)
        group = np.searchsorted(starts, self.place, "right") - 1
        self.first, self.size = starts[group], counts[group]

    def neighbours(self, pages: Ints, step: int) -> tuple[Ints, Ints]:
        """Return those of the pages that have a neighbour `step` places along in their group, and its id."""
        place = self.place[pages] + step
        offset = place - self.first[pages]
        inside = (offset >= 0) & (offset < self.size[pages])
        return pages[inside], self.page_ids[place[inside]]

    def round_the_ring(self, pages: Ints, step: int) -> tuple[Ints, Ints]:
        """Return the pages whose group has more than `step` pages, and for each the id of the page `step` places along.

        The group is a ring: its last page is followed by its first.
        """
        pages = pages[self.size[pages] > step]
        first = self.first[pages]
        offset = np.mod(self.place[pages] - first + step, self.size[pages])
        return pages, self.page_ids[first + offset]


class InsideLinks:
    """Fills the slots of the pages with these codes with links to other pages of the same site."""

    def __init__(self, lineups: Lineups, codes: Ints, slots: Slots) -> None:
        self.slots = slots
        self.site = Standing(lineups.site, codes)
        self.same_keyword = Standing(lineups.same_keyword, codes)
        self.same_locality = Standing(lineups.same_locality, _swap_keyword_and_locality(codes))
        self.page_ids = lineups.site.page_ids[self.site.place]

        self.on_ring, following = self.site.round_the_ring(np.arange(len(codes)), 1)
        self.following = np.zeros(len(codes), np.int64)  # The id of the next on each page's ring, or 0 if it is alone.
        self.following[self.on_ring] = following

    def add_ring(self) -> None:
        """Link each page to the next on a ring through its site, so that none is an orphan (L7)."""
        self.slots.add(self.on_ring, self.following[self.on_ring], Reason.RING)

    def add_related(self) -> None:
        """Link to pages with the same keyword and with the same locality by turns, nearest neighbours first (L5)."""
        standings = {Reason.SAME_KEYWORD: self.same_keyword, Reason.SAME_LOCALITY: self.same_locality}
        for distance in range(1, self.slots.per_page + 1):
            for step in (distance, -distance):
                for reason, standing in standings.items():
                    unfilled = self.slots.unfilled()
                    if not len(unfilled):
                        return
                    pages, targets = standing.neighbours(unfilled, step)
                    new = targets != self.following[pages]
                    self.slots.add(pages[new], targets[new], reason)

    def add_unrelated(self) -> None:
        """Fill the slots that related pages left free with the pages further round the ring (L6)."""
        for step in range(2, _unrelated_steps(self.slots.per_page) + 1):
            unfilled = self.slots.unfilled()
            if not len(unfilled):
                return
            pages, targets = self.site.round_the_ring(unfilled, step)
            sources = self.page_ids[pages]
            new = ids.keyword_of(sources) != ids.keyword_of(targets)
            new &= ids.locality_of(sources) != ids.locality_of(targets)
            self.slots.add(pages[new], targets[new], Reason.UNRELATED)
