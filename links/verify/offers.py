"""The other sites that the rules offer each page of a graph."""

import numpy as np

from links.arrays import NOTHING, Flags, Ints, distinct, expand, find, runs, starts_of
from links.graph import ids
from links.verify.batches import join_batches
from links.verify.expected import on_site
from links.verify.graph import Graph
from links.verify.pairs import first_of, pair, second_of


class Offers:
    """The other sites that each page of a graph may link to."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.expected = graph, graph.expected
        # An offer is a directory's page, by index, and a customer's page that it may link to.
        self.offer_page, self.offer_target = self._customers_offered()
        # Each of the rest has one value per page.
        self.customers = self._per_page(self.offer_page)  # How many it may link to.
        self.directories = self._directories_of_customers()
        self.shows_counterpart = self._counterparts_shown()
        self.has_counterpart: Flags = self.shows_counterpart | self._counterparts_missed()

    def _per_page(self, pages: Ints) -> Ints:
        """Count how often each page's index occurs."""
        return np.bincount(pages, minlength=len(self.graph.pages))

    def _customers_offered(self) -> tuple[Ints, Ints]:
        """Pair each stored directory page, by index, with the customers' pages that it may link to."""
        graph, pages, targets = self.graph, [NOTHING], [NOTHING]
        starts, counts = runs(graph.site)
        lowest, highest = graph.pages[starts], graph.pages[starts + counts - 1]
        for run in np.flatnonzero(graph.of_directory[starts]):
            directory = int(ids.site_of(lowest[run]))
            for listed in self.expected.listed_pages(directory, int(lowest[run]), int(highest[run])):
                page, stored = find(graph.pages, on_site(directory, listed))
                pages.append(page[stored])
                targets.append(listed[stored])
        return np.concatenate(pages), np.concatenate(targets)

    def _directories_of_customers(self) -> Ints:
        """Count, per page, the directories that a customer's page may link to."""
        expected, pages = self.expected, self.graph.pages
        asked, counts = np.flatnonzero(self.graph.of_customer & expected.exists(pages)), np.zeros(len(pages), np.int64)
        for index, directory in expected.twins(pages[asked]):
            page = asked[index]
            counts += self._per_page(page[expected.may_link_out(pages[page], directory)])
        return counts

    def _counterparts_shown(self) -> Flags:
        """Flag the pages that have a shown link to one of their counterparts (L8)."""
        graph = self.graph
        links = graph.shown & graph.to_directory & (self.customers > 0)[graph.links.page]
        linked = distinct(pair(graph.links.page[links], graph.target_site[links]))
        page, other = first_of(linked), second_of(linked)
        has_twin = self.expected.exists(on_site(other, graph.pages[page]))
        return self._any_counterpart(page[has_twin], other[has_twin])

    def _counterparts_missed(self) -> Flags:
        """Flag the pages that show no counterpart, and have one (L8).

        Only these are tried against every directory in their place. In a dense city, trying all pages would take
        local directories times national ones times customers' pages.
        """
        asked = np.flatnonzero((self.customers > 0) & ~self.shows_counterpart)
        missed = np.zeros(len(self.graph.pages), bool)
        for index, other in self.expected.twins(self.graph.pages[asked]):
            missed |= self._any_counterpart(asked[index], other)
        return missed

    def _any_counterpart(self, page: Ints, other: Ints) -> Flags:
        """Flag the pages for which one of some other directories, each with a page in that place, is a counterpart.

        A counterpart is of the other scope, and lists one of the page's customers there (L8). `page` holds
        ascending indexes, one for each of the directories.
        """
        graph, expected = self.graph, self.expected
        allowed = expected.national[graph.site[page]] != expected.national[other]
        allowed[allowed] = expected.vetoes.allow(graph.pages[page[allowed]], other[allowed])
        to_try, other = self._per_page(page[allowed]), other[allowed]
        first_to_try, found = starts_of(to_try), np.zeros(len(graph.pages), bool)

        def try_customers(offer_page: Ints, offer_target: Ints) -> None:
            offers = np.flatnonzero(((to_try > 0) & ~found)[offer_page])
            for batch in join_batches(to_try[offer_page[offers]]):
                offer = offers[batch][~found[offer_page[offers[batch]]]]
                page = offer_page[offer]
                index, tried = expand(first_to_try[page], to_try[page])
                found[page[index][expected.lists(other[tried], offer_target[offer[index]])]] = True

        # One customer in common is enough, and any of a page's is likely to be one. So try one of each page's first.
        any_target = np.zeros(len(graph.pages), np.int64)
        any_target[self.offer_page] = self.offer_target
        with_offers = np.flatnonzero(self.customers)
        try_customers(with_offers, any_target[with_offers])
        try_customers(self.offer_page, self.offer_target)
        return found

    def eligible(self, enough: int) -> Ints:
        """Count each page's eligible targets, up to `enough`. Another site counts once (L6)."""
        graph, expected = self.graph, self.expected
        counts = graph.siblings + self.customers + self.directories
        asked = np.flatnonzero((self.customers > 0) & (counts < enough))
        for index, other in expected.directories_with(ids.keyword_of(graph.pages[asked])):
            elsewhere = other != graph.site[asked[index]]
            page, other = asked[index][elsewhere], other[elsewhere]
            counts += self._per_page(page[expected.vetoes.allow(graph.pages[page], other)])
        return np.minimum(counts, enough)
