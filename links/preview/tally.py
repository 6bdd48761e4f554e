"""Counts what each site gains and loses, pass by pass, and keeps a few of the links as samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from links.arrays import NOTHING, Columns, Ints, among, distinct, mix, rank_in_run
from links.database.changes import Difference
from links.graph import ids
from links.graph.entries import SHOWN, Entries, LinkRows

# What is counted for a site. The links are the shown ones between sites.
PAGE_MEASURES = ("pages_added", "pages_removed")
LINK_MEASURES = ("links_in_added", "links_in_removed", "links_out_added", "links_out_removed")
MEASURES = PAGE_MEASURES + LINK_MEASURES
SAMPLES = 3  # Links kept for each site and measure.


@dataclass(frozen=True, eq=False)
class CountRows(Columns):
    """The counts that are not 0, in order of cell. A cell is `site id * len(MEASURES) + index of the measure`."""

    cell: Ints
    count: Ints

    def summed(self) -> Self:
        """Add up the rows of each cell."""
        cells = distinct(self.cell)
        totals = np.zeros(len(cells), np.int64)
        np.add.at(totals, np.searchsorted(cells, self.cell), self.count)
        return type(self)(cells, totals)


@dataclass(frozen=True, eq=False)
class SampleRows(Columns):
    """Links, each with the cell that it is counted in."""

    cell: Ints
    source: Ints
    target: Ints

    def first_few(self) -> Self:
        """Keep `SAMPLES` of each cell's links. They are drawn by hash, so that they are not all from one corner."""
        order = np.lexsort((mix(self.source, self.target), self.cell))
        return self.take(order[rank_in_run(self.cell[order]) < SAMPLES])


@dataclass(frozen=True)
class SiteTally:
    """What some passes change for each site. A link is counted at both its ends, so tallies must be added up."""

    counts: CountRows
    samples: SampleRows

    @classmethod
    def empty(cls) -> Self:
        return cls(CountRows(NOTHING, NOTHING), SampleRows(NOTHING, NOTHING, NOTHING))

    @classmethod
    def of(cls, change: Difference) -> Self:
        """Count one pass. A link that only moves among a page's shown ones is neither added nor removed."""
        old_pages, new_pages = (pages.id[~ids.is_list(pages.id)] for pages in (change.old_pages, change.new_pages))
        old, new = _shown_between_sites(change.old), _shown_between_sites(change.new)
        added, removed = _without(new, old), _without(old, new)
        links = SampleRows.join(
            [
                SampleRows(_cells(added.target, "links_in_added"), added.source, added.target),
                SampleRows(_cells(removed.target, "links_in_removed"), removed.source, removed.target),
                SampleRows(_cells(added.source, "links_out_added"), added.source, added.target),
                SampleRows(_cells(removed.source, "links_out_removed"), removed.source, removed.target),
            ]
        )
        pages_added = _cells(new_pages[~among(new_pages, old_pages)], "pages_added")
        pages_removed = _cells(old_pages[~among(old_pages, new_pages)], "pages_removed")
        cells = np.concatenate([pages_added, pages_removed, links.cell])
        return cls(CountRows(*np.unique(cells, return_counts=True)), links.first_few())

    def __add__(self, other: "SiteTally") -> "SiteTally":
        counts, samples = CountRows.join([self.counts, other.counts]), SampleRows.join([self.samples, other.samples])
        return SiteTally(counts.summed(), samples.first_few())

    def by_site(self) -> dict[int, dict[str, int]]:
        """Return every measure of each site for which something changes, by the site's id."""
        sites: dict[int, dict[str, int]] = {}
        for cell, count in self.counts.tuples():
            site, measure = divmod(cell, len(MEASURES))
            sites.setdefault(site, dict.fromkeys(MEASURES, 0))[MEASURES[measure]] = count
        return sites

    def sample_links(self, site: int, measure: str) -> list[tuple[int, int]]:
        """Return the source and the target of a few of the links that one of a site's counts stands for."""
        cell = site * len(MEASURES) + MEASURES.index(measure)
        rows = self.samples.take(slice(*np.searchsorted(self.samples.cell, [cell, cell + 1])))
        return list(zip(rows.source.tolist(), rows.target.tolist(), strict=True))


def _cells(pages: Ints, measure: str) -> Ints:
    return ids.site_of(pages) * len(MEASURES) + MEASURES.index(measure)


def _shown_between_sites(entries: Entries) -> LinkRows:
    links = entries.links().rows()
    return links.take((links.position < SHOWN) & (ids.site_of(links.source) != ids.site_of(links.target)))


def _without(links: LinkRows, others: LinkRows) -> LinkRows:
    """Return the links whose two ends no link of `others` has."""
    return links.take(~among(mix(links.source, links.target), mix(others.source, others.target)))
