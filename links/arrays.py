"""The array types and the few operations that planning and storage are written in.

A *run* is a stretch of equal values that stand side by side. An argument named `ascending` must be sorted, and one
named `grouped` must have each value in a single run.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Texts = NDArray[np.object_]

NOTHING: Ints = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Columns:
    """A table held as one array per field, all of one length."""

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return the arrays by field name, in the order of the fields."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """Iterate over the rows as tuples of plain Python values. It is slow, and meant for reports."""
        return zip(*(column.tolist() for column in self.columns().values()), strict=True)

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """Return a table of the chosen rows, given as indexes, flags or a slice."""
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put one or more tables end to end."""
        return cls(**{f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)})


def hash_texts(texts: Iterable[str]) -> Hashes:
    """Hash each text to 64 bits that are the same in every process and on every machine."""
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8").astype(np.uint64)


def mix(first: NDArray[Any], *others: NDArray[Any] | int) -> Hashes:
    """Hash the arguments together, element by element, with SplitMix64's finaliser."""
    result = _scramble(first.astype(np.uint64))
    for other in others:
        result += np.asarray(other).astype(np.uint64, copy=False)
        _scramble(result)
    return result


def _scramble(values: Hashes) -> Hashes:
    """Apply SplitMix64's finaliser to the values in place, and return them."""
    values += np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def starts_of(counts: Ints) -> Ints:
    """Return where each run begins when runs of these lengths lie end to end: `[2, 3, 1]` gives `[0, 2, 5]`."""
    return np.cumsum(counts) - counts


def batches(sizes: Ints, limit: int) -> Iterator[slice]:
    """Cut items of these sizes into consecutive slices that add up to `limit` at most. A larger item stands alone."""
    ends, first = np.cumsum(sizes), 0
    while first < len(sizes):
        end = max(int(np.searchsorted(ends, ends[first] - sizes[first] + limit, "right")), first + 1)
        yield slice(first, end)
        first = end


def expand(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """List the elements of some ranges, as the index of each element's range and the element's value.

    Starts `[10, 20]` and counts `[2, 1]` give `[0, 0, 1]` and `[10, 11, 20]`.
    """
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + np.repeat(starts - starts_of(counts), counts)


def matches(ascending: Ints, values: Ints) -> tuple[Ints, Ints]:
    """Join two arrays: return every pair of indexes, into `values` and into `ascending`, where they are equal."""
    first = np.searchsorted(ascending, values)
    return expand(first, np.searchsorted(ascending, values, "right") - first)


def find(ascending: NDArray[Any], values: NDArray[Any]) -> tuple[Ints, Flags]:
    """Return each value's index in `ascending`, and whether it is there. If it is not, its index means nothing."""
    if not len(ascending):
        return np.zeros(len(values), np.int64), np.zeros(len(values), bool)
    index = np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)
    return index, ascending[index] == values


def among_sorted(values: NDArray[Any], ascending: NDArray[Any]) -> Flags:
    """Tell which of the values occur in `ascending`, which is already sorted."""
    _, found = find(ascending, values)
    return found


def among(values: NDArray[Any], others: NDArray[Any]) -> Flags:
    """Tell which of the values occur in `others`."""
    return among_sorted(values, np.sort(others))


def run_starts(grouped: NDArray[Any]) -> Ints:
    """Return the index at which each run of equal values starts: `[7, 7, 4]` gives `[0, 2]`."""
    is_start = np.ones(len(grouped), bool)
    is_start[1:] = grouped[1:] != grouped[:-1]
    return np.flatnonzero(is_start)


def runs(grouped: NDArray[Any]) -> tuple[Ints, Ints]:
    """Return the start and the length of each run of equal values: `[7, 7, 4]` gives `[0, 2]` and `[2, 1]`."""
    starts = run_starts(grouped)
    return starts, np.diff(starts, append=len(grouped))


def distinct(*arrays: Ints) -> Ints:
    """Return the arrays' values, sorted, each once. On page ids this is many times faster than `np.unique`."""
    ascending = np.sort(np.concatenate([NOTHING, *arrays]))
    return ascending[run_starts(ascending)]


def rank_in_run(grouped: NDArray[Any]) -> Ints:
    """Number the elements of each run of equal values from 0: `[7, 7, 4]` gives `[0, 1, 0]`."""
    starts, counts = runs(grouped)
    return np.arange(len(grouped)) - np.repeat(starts, counts)


def sum_runs(hashes: Hashes, counts: Ints) -> Hashes:
    """Add up consecutive stretches of hashes with these lengths, modulo 2**64. An empty stretch gives 0."""
    totals = np.zeros(len(counts), np.uint64)
    filled = counts > 0
    totals[filled] = np.add.reduceat(hashes, starts_of(counts)[filled])
    return totals


def by_id(ids: Ints, values: NDArray[Any]) -> NDArray[Any]:
    """Return a lookup array that holds each row's value at the index of its id, and 0 elsewhere."""
    lookup = np.zeros(ids.max(initial=0) + 1, values.dtype)
    lookup[ids] = values
    return lookup
