"""The link slots of the pages being planned, the candidates for them, and the reasons why a slot is filled."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Self

import numpy as np

from links.arrays import Columns, Hashes, Ints, rank_in_run

# Candidates are sorted by one 64-bit number: the page's index in the top 24 bits, and its precedence in these.
# That is why the planner has MAX_SITE_PAGES.
PRECEDENCE_BITS = 40


class Reason(IntEnum):
    """The ground on which the planner offers a target for a slot.

    A new kind of link needs a member here, and its words for "Why?" in `links/reports/explain/pages.py`.
    """

    PINNED = auto()  # A customer that staff pinned on this directory.
    RESERVED_PAGE = auto()  # L9: a customer whose reserved page this is.
    DRAW = auto()  # L9: any other customer that the directory lists here.
    DIRECTORY = auto()  # L8: a directory, on a customer's page.
    RING = auto()  # L7: the next page on the ring through the site.
    COUNTERPART = auto()  # L8: a national directory on a local one's page, or the other way round.
    SAME_KEYWORD = auto()  # L5: the site's page for this keyword in a place nearby.
    SAME_LOCALITY = auto()  # L5: the site's page for another keyword in this place.
    UNRELATED = auto()  # L6: any other page of the site.
    OTHER_DIRECTORY = auto()  # L6: any other directory that has the keyword.


@dataclass(frozen=True, eq=False)
class Candidates(Columns):
    """Targets that compete for slots, grouped by page, best first."""

    page: Ints  # An index into the pages being planned.
    target: Ints  # A page id.
    rank: Ints  # From 0 within the page.

    @classmethod
    def ranked(cls, page: Ints, target: Ints, precedence: Hashes) -> Self:
        """Rank each page's targets, lowest precedence first. Only its top bits count, and ties keep their order."""
        page_bits = page.astype(np.uint64) << np.uint64(PRECEDENCE_BITS)
        precedence_bits = precedence >> np.uint64(64 - PRECEDENCE_BITS)
        order = np.argsort(page_bits | precedence_bits, kind="stable")
        return cls(page[order], target[order], rank_in_run(page[order]))

    def best(self, count: int) -> Self:
        """Return each page's first `count` candidates."""
        return self.take(self.rank < count)

    def after(self, count: int) -> Self:
        """Return the candidates that follow each page's first `count`, ranked from 0 again."""
        rest = self.take(self.rank >= count)
        return type(self)(rest.page, rest.target, rest.rank - count)


class Slots:
    """The links of the pages being planned: one row of slots per page, filled front to back.

    Every link is added with its reason. A build has no use for it and drops it; `trace.RecordingSlots` keeps it.
    """

    def __init__(self, pages: int, per_page: int) -> None:
        self.per_page = per_page
        self.target = np.zeros((pages, per_page), np.int64)  # Page ids; 0 is a free slot.
        self.used = np.zeros(pages, np.int64)

    def unfilled(self) -> Ints:
        """Return the indexes of the pages that still have a free slot."""
        return np.flatnonzero(self.used < self.per_page)

    def add(self, page: Ints, target: Ints, reason: Reason) -> None:
        """Give each of these distinct pages one more link, if it has room."""
        position = self.used[page]
        fits = position < self.per_page
        page, position = page[fits], position[fits]
        self.target.reshape(-1)[page * self.per_page + position] = target[fits]  # Faster than indexing by two arrays.
        self.used[page] = position + 1

    def add_ranked(self, candidates: Candidates, reason: Reason) -> None:
        """Give each page as many of its candidates as it has room for, best first."""
        position = self.used[candidates.page] + candidates.rank
        fits = position < self.per_page
        self.target[candidates.page[fits], position[fits]] = candidates.target[fits]
        self.used += np.bincount(candidates.page[fits], minlength=len(self.used))
