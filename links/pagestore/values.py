"""The bytes of a page's record: at most two versions of its targets, newest first.

A version is a run of little-endian 64-bit words: a header, `build << 32 | count`, then that many page ids.
A count of all ones is a tombstone, which says that the page is gone from that build on. The older version
carries build 0, so that every pointer below the newer version's build sees it.

A change to this layout must raise `links.pagestore.base.FORMAT`.
"""

import struct
from itertools import pairwise

import numpy as np

from links.arrays import NOTHING, Ints, distinct, expand, starts_of
from links.graph.entries import Entries

TOMBSTONE = 0xFFFFFFFF
ANY_BUILD = 0
WORD_BYTES = 8
_WORD = np.dtype("<i8")
_HEADER = struct.Struct("<II")  # The count, then the build.


def encode(build: int, new: Entries, old: Entries) -> tuple[Ints, list[bytes]]:
    """Return the pages of either side, each with a record that reads as `new` from `build` on and as `old` before."""
    pages = distinct(new.page, old.page)
    new_rows, old_rows = np.searchsorted(pages, new.page), np.searchsorted(pages, old.page)

    # All records are laid end to end in one array of words. Each has a new header, if only a tombstone.
    new_words, old_words = np.ones(len(pages), np.int64), np.zeros(len(pages), np.int64)
    new_words[new_rows] += new.count
    old_words[old_rows] = 1 + old.count
    new_start = starts_of(new_words + old_words)
    old_start = new_start + new_words

    words = np.empty(new_words.sum() + old_words.sum(), _WORD)
    words[new_start] = build << 32 | TOMBSTONE  # It stays only on the pages that `new` lacks.
    _write_versions(words, new_start[new_rows], build, new)
    _write_versions(words, old_start[old_rows], ANY_BUILD, old)

    packed = words.tobytes()
    bounds = (np.append(new_start, len(words)) * WORD_BYTES).tolist()
    return pages, [packed[start:end] for start, end in pairwise(bounds)]


def _write_versions(words: Ints, starts: Ints, build: int, entries: Entries) -> None:
    """Write each page's header at its start in `words`, and its targets after that."""
    words[starts] = build << 32 | entries.count
    _, target_words = expand(starts + 1, entries.count)
    words[target_words] = entries.target


def targets_at(value: bytes | None, build: int) -> tuple[int, ...] | None:
    """Return the targets in the newest version that is not above `build`, or None if the page does not exist then."""
    if value and (version := _version_at(value, build)):
        count, start = version
        return struct.unpack_from(f"<{count}q", value, start)
    return None


def target_array_at(value: bytes | None, build: int) -> Ints:
    """Do as `targets_at` does, with no copy. The array is empty if the page does not exist."""
    if value and (version := _version_at(value, build)):
        return np.frombuffer(value, _WORD, *version)
    return NOTHING


def _version_at(value: bytes, build: int) -> tuple[int, int] | None:
    """Return the number of targets that `build` sees, and the offset of the first."""
    offset = 0
    while offset < len(value):
        count, written_in = _HEADER.unpack_from(value, offset)
        if written_in <= build:
            return None if count == TOMBSTONE else (count, offset + WORD_BYTES)
        offset += _version_size(count)
    return None


def trimmed(value: bytes, oldest_build: int) -> bytes:
    """Return the record without what only builds before `oldest_build` could see. It is empty if nothing is left."""
    count, written_in = _HEADER.unpack_from(value)
    if written_in > oldest_build:
        return value
    return b"" if count == TOMBSTONE else value[: _version_size(count)]


def _version_size(count: int) -> int:
    return WORD_BYTES if count == TOMBSTONE else WORD_BYTES * (1 + count)
