"""The stored pages of one pass's sites, and the links of one stretch of those pages."""

from dataclasses import dataclass

import numpy as np

from links.arrays import Columns, Flags, Ints, find, rank_in_run, runs
from links.graph import ids
from links.graph.entries import SHOWN, LinkRows
from links.verify.expected import Expected
from links.verify.pairs import pair


class WholeSites:
    """The stored pages of some whole sites, without homes and keyword lists. Each array has one value per page."""

    def __init__(self, expected: Expected, pages: Ints) -> None:
        self.expected, self.pages = expected, pages
        site, keyword, locality = ids.unpack(pages)
        self.siblings = _others_in_group(site)
        self.related = _others_in_group(pair(site, keyword)) + _others_in_group(pair(site, locality))  # L5


def _others_in_group(group: Ints) -> Ints:
    """Count, for each element, the others that have the same value."""
    order = np.argsort(group, kind="stable")
    _, sizes = runs(group[order])
    others = np.empty(len(group), np.int64)
    others[order] = np.repeat(sizes - 1, sizes)
    return others


@dataclass(frozen=True, eq=False)
class GraphLinks(Columns):
    """A graph's links, grouped by page, in the order of their slots."""

    page: Ints  # The source, as an index into `Graph.pages`.
    rank: Ints  # From 0 within the page.
    target: Ints


class Graph:
    """A stretch of some whole sites' pages, and those pages' links in order."""

    def __init__(self, sites: WholeSites, stretch: slice, rows: LinkRows) -> None:
        self.sites = sites
        self.expected = expected = sites.expected
        # Each of these has one value per page.
        self.pages = pages = sites.pages[stretch]
        self.siblings, self.related = sites.siblings[stretch], sites.related[stretch]
        self.site = ids.site_of(pages)
        self.of_customer, self.of_directory = expected.customers[self.site], expected.directories[self.site]

        page, has_page = find(pages, rows.source)
        self.without_page = rows.take(~has_page)
        self.links = links = GraphLinks(page, rank_in_run(rows.source), rows.target).take(has_page)
        # Each of these has one value per link.
        self.source = pages[links.page]
        self.target_site = ids.site_of(links.target)
        self.shown: Flags = links.rank < SHOWN
        self.inside: Flags = self.target_site == self.site[links.page]
        self.to_customer: Flags = ~self.inside & expected.customers[self.target_site]
        self.to_directory: Flags = ~self.inside & expected.directories[self.target_site]

        # For a link inside a site, the index of its target in `sites.pages`, and whether that is stored.
        self.inside_target, self.inside_found = find(sites.pages, links.target[self.inside])

    def count(self, which: Flags | slice = slice(None)) -> Ints:
        """Count each page's links, or only those that `which` flags."""
        return np.bincount(self.links.page[which], minlength=len(self.pages))

    def ends(self, which: Flags | Ints) -> tuple[Ints, Ints]:
        """Return the source and target page ids of the chosen links."""
        return self.source[which], self.links.target[which]
