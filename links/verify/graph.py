"""One pass's stored pages and links, and the targets that the rules offer those pages."""

from dataclasses import dataclass

import numpy as np

from links.arrays import NOTHING, Columns, Flags, Ints, distinct, find, rank_in_run, runs
from links.graph import ids
from links.graph.entries import SHOWN, LinkRows
from links.verify.expected import Expected, on_site
from links.verify.pairs import first_of, pair

PAGES_AT_ONCE = 50_000  # In a join of pages with the directories that cover them.


@dataclass(frozen=True, eq=False)
class GraphLinks(Columns):
    """A graph's links, grouped by page, in the order of their slots."""

    page: Ints  # The source, as an index into `Graph.pages`.
    rank: Ints  # From 0 within the page.
    target: Ints


class Graph:
    """The pages of some whole sites, without homes and keyword lists, and those pages' links in order."""

    def __init__(self, expected: Expected, pages: Ints, rows: LinkRows) -> None:
        self.expected, self.pages = expected, pages
        self.site = ids.site_of(pages)
        self.of_customer, self.of_directory = expected.customers[self.site], expected.directories[self.site]
        _, sizes = runs(self.site)
        self.siblings: Ints = np.repeat(sizes - 1, sizes)  # Per page, how many others its site has.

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

        # For a link inside a site, the index of its target, and whether that is stored.
        self.inside_target, self.inside_found = find(pages, links.target[self.inside])

    def count(self, which: Flags | slice = slice(None)) -> Ints:
        """Count each page's links, or only those that `which` flags."""
        return np.bincount(self.links.page[which], minlength=len(self.pages))

    def ends(self, which: Flags | Ints) -> tuple[Ints, Ints]:
        """Return the source and target page ids of the chosen links."""
        return self.source[which], self.links.target[which]


class Offers:
    """The other sites that each page of a graph may link to."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.expected = graph, graph.expected
        # An offer is a directory's page, by index, and a customer's page that it may link to.
        self.offer_page, self.offer_target = self._customers_offered()
        self.customers = self._per_page(self.offer_page)  # Per page, how many it may link to.
        self.directories = self._directories_of_customers()
        self.counterparts = self._counterparts()  # Pairs of a page's index and a directory.
        self.has_counterpart: Flags = self._per_page(first_of(self.counterparts)) > 0

    def _per_page(self, pages: Ints) -> Ints:
        """Count how often each page's index occurs."""
        return np.bincount(pages, minlength=len(self.graph.pages))

    def _customers_offered(self) -> tuple[Ints, Ints]:
        """Pair each stored directory page, by index, with the customers' pages that it may link to."""
        pages, targets = [NOTHING], [NOTHING]
        for directory in distinct(self.graph.site[self.graph.of_directory]).tolist():
            listed = self.expected.listed_pages(directory)
            page, stored = find(self.graph.pages, on_site(directory, listed))
            pages.append(page[stored])
            targets.append(listed[stored])
        return np.concatenate(pages), np.concatenate(targets)

    def _directories_of_customers(self) -> Ints:
        """Count, per page, the directories that a customer's page may link to."""
        expected, pages = self.expected, self.graph.pages
        coverage, counts = expected.coverage.take(expected.coverage.links_out), np.zeros(len(pages), np.int64)
        for batch in _batches(np.flatnonzero(self.graph.of_customer & expected.exists(pages))):
            index, directory = expected.twins(pages[batch], coverage)
            counts += self._per_page(batch[index][expected.vetoes.allow(pages[batch[index]], directory)])
        return counts

    def _counterparts(self) -> Ints:
        """Pair each page with the directories of the other scope that list one of its customers there (L8)."""
        expected, found = self.expected, []
        on_national = expected.national[self.graph.site[self.offer_page]]
        for national in (False, True):
            coverage = expected.coverage
            coverage = coverage.take(coverage.listed & (expected.national[coverage.directory] != national))
            for batch in _batches(np.flatnonzero(on_national == national)):
                index, other = expected.twins(self.offer_target[batch], coverage)
                page, theirs = self.offer_page[batch[index]], self.offer_target[batch[index]]
                lists = expected.may_link(on_site(other, theirs), ids.site_of(theirs))
                found.append(pair(page, other)[lists & expected.vetoes.allow(self.graph.pages[page], other)])
        return distinct(*found)

    def eligible(self, enough: int) -> Ints:
        """Count each page's eligible targets, up to `enough`. Another site counts once (L6)."""
        graph, expected = self.graph, self.expected
        counts = graph.siblings + self.customers + self.directories
        for batch in _batches(np.flatnonzero((self.customers > 0) & (counts < enough))):
            index, other = expected.directories_with(ids.keyword_of(graph.pages[batch]))
            elsewhere = other != graph.site[batch[index]]
            page, other = batch[index][elsewhere], other[elsewhere]
            counts += self._per_page(page[expected.vetoes.allow(graph.pages[page], other)])
        return np.minimum(counts, enough)


def _batches(rows: Ints) -> list[Ints]:
    return [rows[first : first + PAGES_AT_ONCE] for first in range(0, len(rows), PAGES_AT_ONCE)]
