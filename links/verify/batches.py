"""Cuts work into batches, so that memory follows the batch and not the size of a site or the density of a city."""

from collections.abc import Iterator

import numpy as np

from links.arrays import Ints, expand

ROWS_AT_ONCE = 100_000  # Of a join, such as that of pages with the directories that have a page in the same place.


def batches(sizes: Ints, most: int | None = None) -> Iterator[slice]:
    """Cut some items, in order, into batches whose sizes add up to `most` or less. A larger item goes alone."""
    ends, first = np.cumsum(sizes), 0
    while first < len(sizes):
        limit = ends[first] - sizes[first] + (most or ROWS_AT_ONCE)
        after = max(int(ends.searchsorted(limit, "right")), first + 1)
        yield slice(first, after)
        first = after


def in_ranges_by_batch(ascending: Ints, lowest: Ints, highest: Ints) -> Iterator[tuple[Ints, Ints]]:
    """List the values that fall in each inclusive range, in batches: the index of the range, and the value."""
    first = np.searchsorted(ascending, lowest)
    sizes = np.searchsorted(ascending, highest, "right") - first
    for batch in batches(sizes):
        owner, index = expand(first[batch], sizes[batch])
        yield owner + batch.start, ascending[index]
