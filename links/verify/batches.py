"""Cuts work into batches, so that memory follows the batch and not the size of a site or the density of a city."""

from collections.abc import Iterator

import numpy as np

from links.arrays import Ints, batches, expand

ROWS_AT_ONCE = 100_000  # Of a join, such as that of pages with the directories that have a page in the same place.


def join_batches(sizes: Ints) -> Iterator[slice]:
    """Cut some items, which each give this many rows of a join, into batches."""
    return batches(sizes, ROWS_AT_ONCE)


def in_ranges_by_batch(ascending: Ints, lowest: Ints, highest: Ints) -> Iterator[tuple[Ints, Ints]]:
    """List the values that fall in each inclusive range, in batches: the index of the range, and the value."""
    first = np.searchsorted(ascending, lowest)
    sizes = np.searchsorted(ascending, highest, "right") - first
    for batch in join_batches(sizes):
        owner, index = expand(first[batch], sizes[batch])
        yield owner + batch.start, ascending[index]
