"""Every customer that a directory lists on a page (P3, P4), though the page has slots for only a few.

A build publishes this as one content record. It holds no list: there are tens of millions of entries, and they are a
product of three small tables. A page lists the customers whose *area* (`links.plan.areas`) is under its directory, its
keyword and its locality alike. Rules as code follow no such pattern, so each entry that they refuse has a bit set.
That costs the build one more round of asking the rules.

A server reads the record when it first needs it. A page with fewer than six customers needs none, since its links are
then the whole list. Three other sources of the lists would be worse:

- Each server could apply P1 to P4 to the snapshot. But rules as code run only in the build: a server may lack their
  files, and after an edit or a rollback it would ask the wrong ones. It would also plan for seconds at every flip.
- The snapshot could hold these tables. But every server parses all of it, as JSON, before it answers at all.
- Each page's record could hold its list. But that would need rows for a refill and a rollback, and one new customer
  would rewrite every list that it joins.
"""

import io
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from links.graph import ids

Numbers = NDArray[Any]  # Unsigned, and no wider than their values need.


class AreaIndex(NamedTuple):
    """The areas of each directory, of each keyword or of each locality."""

    start: Numbers  # By row id: where its areas begin. They end where those of the next id begin.
    area: Numbers  # Ascending under each id.
    bit: Numbers  # Beside `area`. An entry's bit in `vetoes` is the sum of its three. Empty if nothing is vetoed.

    def areas_of(self, row_id: int) -> Numbers:
        return self.area[self.start[row_id] : self.start[row_id + 1]]

    def ids_with(self, areas: Numbers) -> list[int]:
        """Return the row ids that have any of these areas."""
        rows = np.flatnonzero(np.isin(self.area, areas))
        return np.unique(self.start.searchsorted(rows, "right") - 1).tolist()

    def bits_of(self, row_id: int, areas: Numbers) -> Numbers:
        """Return `bit` for some of a row's areas."""
        return self.bit[self.start[row_id] :][self.areas_of(row_id).searchsorted(areas)].astype(np.int64)


@dataclass(frozen=True, eq=False)
class FullLists:
    """One build's lists, before any withdrawal."""

    customer: Numbers  # By area: its customer's row id.
    vetoes: Numbers  # Bytes, with the lowest bit first.
    directories: AreaIndex
    keywords: AreaIndex
    localities: AreaIndex  # Under `NO_LOCALITY` are all areas.

    def customers_on(self, page: int) -> list[int]:
        """Return the row ids of the customers that a directory's page lists. The build must have that page."""
        directory, keyword, locality = ids.unpack(page)
        three = (
            self.directories.areas_of(directory),
            self.keywords.areas_of(keyword),
            self.localities.areas_of(locality),
        )
        areas, *others = sorted(three, key=len)
        for other in others:
            areas = areas[other.take(other.searchsorted(areas), mode="clip") == areas]
        if len(self.vetoes):
            bits = self.directories.bits_of(directory, areas)
            bits += self.keywords.bits_of(keyword, areas) + self.localities.bits_of(locality, areas)
            areas = areas[(self.vetoes[bits >> 3] >> (bits & 7)) & 1 == 0]
        return self.customer.take(areas).tolist()

    def subjects_of(self, customer: int) -> tuple[list[int], list[int]]:
        """Return the keywords under which any directory lists a customer, and the localities that it serves."""
        areas = np.flatnonzero(self.customer == customer).astype(self.keywords.area.dtype)
        localities = [locality for locality in self.localities.ids_with(areas) if locality != ids.NO_LOCALITY]
        return self.keywords.ids_with(areas), localities

    def to_record(self) -> bytes:
        """Return the arrays end to end in NumPy's own format, compressed."""
        file = io.BytesIO()
        for array in (self.customer, self.vetoes, *self.directories, *self.keywords, *self.localities):
            np.save(file, array)
        return zlib.compress(file.getvalue(), level=1)

    @classmethod
    def from_record(cls, record: bytes) -> Self:
        """Read what `to_record` wrote."""
        file = io.BytesIO(zlib.decompress(record))
        customer, vetoes = np.load(file), np.load(file)
        directories, keywords, localities = (AreaIndex(*(np.load(file) for _ in AreaIndex._fields)) for _ in range(3))
        return cls(customer, vetoes, directories, keywords, localities)
