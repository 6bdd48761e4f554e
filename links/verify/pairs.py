"""Pairs of numbers held as one, which the verifier sorts and searches."""

from collections.abc import Sequence

import numpy as np

from links.arrays import NOTHING, Ints, expand


def pair(first: Ints | int, second: Ints | int) -> Ints:
    """Join two row ids, or an index and a row id, into one number that sorts by the first."""
    return np.asarray((first << 32) | second)


def first_of(pairs: Ints) -> Ints:
    """Return the first of the two numbers that `pair` joined."""
    return pairs >> 32


def second_of(pairs: Ints) -> Ints:
    """Return the second of the two numbers that `pair` joined."""
    return pairs & 0xFFFFFFFF


def flatten(owners: Ints, values: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Turn one array of values per owner into two columns: the owner and the value."""
    return np.repeat(owners, np.array([len(part) for part in values], np.int64)), np.concatenate([NOTHING, *values])


def in_ranges(ascending: Ints, lowest: Ints, highest: Ints) -> tuple[Ints, Ints]:
    """List the values that fall in each inclusive range, as the index of the range and the value."""
    first = np.searchsorted(ascending, lowest)
    owner, index = expand(first, np.searchsorted(ascending, highest, "right") - first)
    return owner, ascending[index]


def between(ascending: Ints, lowest: Ints | int, highest: Ints | int) -> slice:
    """Return where the values of one inclusive range are."""
    return slice(ascending.searchsorted(lowest), ascending.searchsorted(highest, "right"))
