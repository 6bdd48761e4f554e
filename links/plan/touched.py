"""Finds the pages of a directory that a night's changes *touch*: where a changed customer is listed, or was.

A directory's page depends on the customers that it lists there, and on which pages stand beside it in the site. So
while the directory itself stays the same, only the touched pages and their neighbours need planning. The full lists
of the two builds say where each customer is listed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from links.arrays import Columns, Flags, Ints, among, among_sorted, batches, distinct, find, matches
from links.graph import ids
from links.graph.full_lists import AreaIndex, FullLists
from links.graph.snapshot import Keywords, Localities, Snapshot
from links.plan.between import MEETINGS_AT_ONCE


@dataclass(frozen=True, eq=False)
class _UnderAreas(Columns):
    """The row ids of the directories, keywords or localities that some areas have, by area."""

    area: Ints
    row_id: Ints

    @classmethod
    def of(cls, index: AreaIndex, is_wanted: Flags) -> Self:
        """Read an index the other way round, for the flagged areas."""
        rows = np.flatnonzero(is_wanted[index.area])
        rows = rows[np.argsort(index.area[rows], kind="stable")]
        return cls(index.area[rows].astype(np.int64), np.searchsorted(index.start, rows, "right") - 1)

    def count_for(self, area: Ints) -> Ints:
        return np.searchsorted(self.area, area, "right") - np.searchsorted(self.area, area)


class Footprint:
    """Where one build lists some customers. It may name a few pages too many, such as ones that do not exist."""

    def __init__(self, lists: FullLists, customer_ids: Ints) -> None:
        is_wanted = among(lists.customer, customer_ids)
        self._directories = _UnderAreas.of(lists.directories, is_wanted)
        self._keywords = _UnderAreas.of(lists.keywords, is_wanted)
        self._localities = _UnderAreas.of(lists.localities, is_wanted)

    def count_on(self, directory_ids: Ints) -> Ints:
        """Count the customers' pages on each of these ascending directories, a shared page once for each customer."""
        pages = self._count_pages(self._directories.area)
        directory, found = find(directory_ids, self._directories.row_id)
        return np.bincount(directory[found], pages[found], len(directory_ids)).astype(np.int64)

    def pages_on(self, directory_ids: Ints) -> Ints:
        """Return the ids of the customers' pages on these ascending directories, in order."""
        listed = self._directories.take(among_sorted(self._directories.row_id, directory_ids))
        # In a dense city many customers share each page. Taken by directory, each batch drops its own repeats.
        listed = listed.take(np.argsort(listed.row_id))
        some_rows = batches(self._count_pages(listed.area), MEETINGS_AT_ONCE)
        return distinct(*(distinct(self._pages_of(listed.take(rows))) for rows in some_rows))

    def _count_pages(self, area: Ints) -> Ints:
        """Count the pages that each area has on a directory: each of its keywords in each of its localities."""
        return self._keywords.count_for(area) * self._localities.count_for(area)

    def _pages_of(self, listed: _UnderAreas) -> Ints:
        """Return the ids of those pages for these pairs of an area and a directory, with repeats."""
        row, keyword = matches(self._keywords.area, listed.area)
        first_pages = ids.pack(listed.row_id[row], self._keywords.row_id[keyword], 0)
        row, locality = matches(self._localities.area, listed.area[row])
        return first_pages[row] | self._localities.row_id[locality]


def sites_with_altered_subjects(pages: Ints, before: Snapshot, after: Snapshot) -> Ints:
    """Return the sites of those pages whose keyword or locality was edited or retired between two snapshots.

    Such an edit shows on the pages that link to these, and can move them in their site's order.
    """
    is_altered = among(ids.keyword_of(pages), _altered(before.keywords, after.keywords))
    is_altered |= among(ids.locality_of(pages), _altered(before.localities, after.localities))
    return distinct(ids.site_of(pages[is_altered]))


def _altered(before: Keywords | Localities, after: Keywords | Localities) -> Ints:
    """Return the ids of the rows of `before` that `after` lacks, or has with any other value."""
    order = np.argsort(after.id)
    twin, is_same = find(after.id[order], before.id)
    old, new = before.take(is_same), after.take(order[twin[is_same]])
    is_same[is_same] = np.all([column == getattr(new, name) for name, column in old.columns().items()], axis=0)
    return before.id[~is_same]
