"""Decodes many pages' records at once, for those that read whole sites from the page store."""

import numpy as np

from links.arrays import Flags, Ints, expand, starts_of
from links.pagestore.values import TOMBSTONE, WORD_BYTES


class ReadRecords:
    """What a reader on one build gets from some page records, all decoded at once.

    `links.pagestore.values` gives their layout. Each array has one element for each record.
    """

    def __init__(self, records: list[bytes | None], build: int) -> None:
        usable = [record or b"" for record in records]
        size = np.fromiter(map(len, usable), np.int64, len(usable))
        self.damaged: Flags = size % WORD_BYTES != 0
        for index in np.flatnonzero(self.damaged):
            usable[index], size[index] = b"", 0
        # All records end to end, and one spare word so that the array is never empty.
        self.words = np.frombuffer(b"".join([*usable, bytes(WORD_BYTES)]), "<i8")
        header = starts_of(size // WORD_BYTES)  # Where the version now being looked at begins.
        end = header + size // WORD_BYTES

        self.exists = np.zeros(len(size), bool)
        self.first = np.zeros(len(size), np.int64)  # Where its targets begin in `words`.
        self.count = np.zeros(len(size), np.int64)
        # Each round reads one version of every record that has not yet shown one which this build can see.
        looking = np.flatnonzero(header < end)
        while len(looking):
            word = self.words[header[looking]]
            stated_count, written_in = word & TOMBSTONE, word.view(np.uint64) >> np.uint64(32)
            is_page = stated_count != TOMBSTONE
            count = np.where(is_page, stated_count, 0)
            is_whole = header[looking] + count < end[looking]
            is_visible = is_whole & (written_in <= build)
            self.damaged[looking[~is_whole]] = True
            self.exists[looking] = is_visible & is_page
            self.first[looking], self.count[looking] = header[looking] + 1, count
            header[looking] += count + 1
            looking = looking[~is_visible & (header[looking] < end[looking])]

    def targets(self) -> Ints:
        """Return all the records' targets, end to end. Every record must exist."""
        _, word = expand(self.first, self.count)
        return self.words[word]
