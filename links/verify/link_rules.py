"""Checks stored links against L1 to L9, pins and the rules added as code, with one function for each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from links.arrays import NOTHING, Columns, Flags, Ints, among, among_sorted, distinct, rank_in_run, run_starts
from links.graph import ids
from links.verify.expected import on_site
from links.verify.findings import CODE_RULES, EXCLUSIONS, ORDER, PINS, Findings
from links.verify.graph import Graph, WholeSites
from links.verify.offers import Offers
from links.verify.pairs import first_of, pair, second_of

# The slots at the top of a page that go to other sites.
LEADING_CUSTOMERS = 6
LEADING_DIRECTORIES = 3


@dataclass(frozen=True, eq=False)
class Showings(Columns):
    """How directories treat the customers that they list. A row stands for some pages that list one customer (L9)."""

    listed: Ints  # A pair of the directory and the customer.
    first_page: Ints  # The first of those pages.
    is_shown: Flags  # On any of them.
    is_crowded_out: Flags  # Of any of them, by other customers.

    def merged(self) -> Self:
        """Return one row for each directory and customer, in that order."""
        rows = self.take(np.argsort(self.listed, kind="stable"))
        starts = run_starts(rows.listed)
        on_any = (np.logical_or.reduceat(flags, starts) for flags in (rows.is_shown, rows.is_crowded_out))
        return type(self)(rows.listed[starts], rows.first_page[starts], *on_any)


class LinkChecks:
    """Checks the links of some whole sites: call `check` on each stretch of their pages in order, then `finish`.

    `left_out` holds, ascending, the pairs of a directory and a customer that the build's report names.
    """

    def __init__(self, sites: WholeSites, left_out: Ints, findings: Findings) -> None:
        self.sites, self.left_out, self.findings = sites, left_out, findings
        # What the stretches so far have shown, for the two rules that are about a whole site.
        self._reached = np.zeros(len(sites.pages), bool)
        self._showings = Showings(NOTHING, NOTHING, np.empty(0, bool), np.empty(0, bool))

    def check(self, graph: Graph) -> None:
        """Check the rules that each page must obey by itself."""
        findings = self.findings
        l1_customers_apart(graph, findings)
        l2_same_place(graph, findings)
        l3_opt_outs(graph, findings)
        l4_no_repeats(graph, findings)
        l5_real_ends(graph, findings)
        l5_related(graph, findings)
        offers = Offers(graph)
        l6_full_pages(graph, offers, findings)
        l8_all_properties(graph, offers, findings)
        pins_first(graph, offers, findings)
        slots_in_order(graph, offers, findings)
        code_rules(graph, findings)
        self._reached[_pages_reached(graph)] = True
        self._showings = Showings.join([self._showings, _showings(graph, offers)]).merged()

    def finish(self) -> None:
        """Check the rules that a site must obey as a whole."""
        l7_no_orphans(self.sites, self._reached, self.findings)
        l9_reserved_pages(self._showings, self.left_out, self.findings)


def _from_directories(graph: Graph) -> Ints:
    """Return the indexes of the links from a directory to a customer."""
    return np.flatnonzero(graph.to_customer & graph.of_directory[graph.links.page])


def _from_customers(graph: Graph) -> Ints:
    """Return the indexes of the links from a customer to a directory."""
    return np.flatnonzero(graph.to_directory & graph.of_customer[graph.links.page])


def _repeats(values: Ints) -> Ints:
    """Return each value once for every time that it occurs after its first."""
    ascending = np.sort(values)
    return ascending[1:][ascending[1:] == ascending[:-1]]


def l1_customers_apart(graph: Graph, findings: Findings) -> None:
    """Check that no customer links to another (L1)."""
    wrong = graph.to_customer & graph.of_customer[graph.links.page]
    findings.add("L1", "a customer links to another customer", *graph.ends(wrong))


def l2_same_place(graph: Graph, findings: Findings) -> None:
    """Check that a directory and a customer link only within its radius, keeping keyword and locality (L2)."""
    links = np.concatenate([_from_directories(graph), _from_customers(graph)])
    source, target = graph.ends(links)
    here, there, inbound = ids.site_of(source), ids.site_of(target), graph.to_customer[links]
    directory, customer_page = np.where(inbound, here, there), np.where(inbound, target, source)
    covered = graph.expected.covers(directory, ids.site_of(customer_page))
    outside = links[~covered]
    findings.add("L2", "a directory is linked with a customer outside its radius or its country", *graph.ends(outside))
    beyond = links[covered & graph.expected.exists(customer_page) & ~graph.expected.reaches(directory, customer_page)]
    findings.add("L2", "a directory is linked with a chain where no branch in its radius serves", *graph.ends(beyond))
    apart = links[on_site(0, source) != on_site(0, target)]
    findings.add("L2", "a link between a directory and a customer changes keyword or locality", *graph.ends(apart))


def l3_opt_outs(graph: Graph, findings: Findings) -> None:
    """Check that no link goes against an opt-out (L3)."""
    links = _from_directories(graph)
    refused, _ = graph.expected.opted_out(graph.target_site[links], ids.site_of(graph.source[links]))
    findings.add("L3", "a link leads to a customer that opted out of inbound links", *graph.ends(links[refused]))
    links = _from_customers(graph)
    _, refused = graph.expected.opted_out(ids.site_of(graph.source[links]), graph.target_site[links])
    findings.add("L3", "a link leaves a customer that opted out of outbound links", *graph.ends(links[refused]))


def l4_no_repeats(graph: Graph, findings: Findings) -> None:
    """Check that no page links to itself, twice to one page, or twice to one other site (L4)."""
    links, pages = graph.links, graph.pages
    findings.add("L4", "a page links to itself", graph.source[graph.source == links.target])
    twice = _repeats(pair(links.page[graph.inside], graph.inside_target)[graph.inside_found])
    findings.add("L4", "a page links twice to one page", pages[first_of(twice)], graph.sites.pages[second_of(twice)])
    elsewhere = graph.to_customer | graph.to_directory
    twice = _repeats(pair(links.page[elsewhere], graph.target_site[elsewhere]))
    findings.add("L4", "a page links twice to one other site", pages[first_of(twice)])


def l5_real_ends(graph: Graph, findings: Findings) -> None:
    """Check that both ends of each link exist, and that a link between sites keeps its keyword (L5)."""
    stray = graph.without_page
    findings.add("L5", "a link starts from a page that does not exist", stray.source, stray.target)
    outside = np.flatnonzero(~graph.inside)
    source, target = graph.ends(outside)
    # Another site's pages are judged by what must exist: P1 to P4 hold its rows to that.
    nowhere = distinct(np.flatnonzero(graph.inside)[~graph.inside_found], outside[~graph.expected.exists(target)])
    findings.add("L5", "a link leads to a page that does not exist", *graph.ends(nowhere))
    excluded = nowhere[graph.expected.excluded(graph.links.target[nowhere])]
    findings.add(EXCLUSIONS, "a link leads to a customer's excluded keyword or locality", *graph.ends(excluded))
    links = _from_directories(graph)
    links = links[~graph.expected.has_target(graph.source[links], graph.target_site[links])]
    findings.add("L5", "a link leads to a listing that has no web page", *graph.ends(links))
    changed = outside[ids.keyword_of(source) != ids.keyword_of(target)]
    findings.add("L5", "a link between two sites changes keyword", *graph.ends(changed))


def l5_related(graph: Graph, findings: Findings) -> None:
    """Check that, its ring link apart, a page links to an unrelated page only after all related ones (L5)."""
    links = np.flatnonzero(graph.inside)
    page, (source, target) = graph.links.page[links], graph.ends(links)
    other_keyword = ids.keyword_of(source) != ids.keyword_of(target)
    unrelated = other_keyword & (ids.locality_of(source) != ids.locality_of(target))
    linked = distinct(pair(page, graph.inside_target)[graph.inside_found & ~unrelated & (source != target)])
    passed_over = np.bincount(first_of(linked), minlength=len(graph.pages)) < graph.related
    is_ring = rank_in_run(page) == 0  # A page's first link inside its site.
    wrong = links[unrelated & ~is_ring & passed_over[page]]
    findings.add("L5", "a link inside a site passes over a related page", *graph.ends(wrong))


def l6_full_pages(graph: Graph, offers: Offers, findings: Findings) -> None:
    """Check that each page fills all the slots it has eligible targets for, and no more than it has (L6)."""
    per_page, stored = graph.expected.snapshot.options.links_per_page, graph.count()
    findings.add("L6", "a page has free slots and eligible targets", graph.pages[stored < offers.eligible(per_page)])
    findings.add("L6", f"a page stores more than {per_page} links", graph.pages[stored > per_page])


def _pages_reached(graph: Graph) -> Ints:
    """Return the pages, as indexes into the whole sites', that a shown link from another of their site leads to."""
    return graph.inside_target[graph.inside_found & (graph.shown & (graph.source != graph.links.target))[graph.inside]]


def l7_no_orphans(sites: WholeSites, reached: Flags, findings: Findings) -> None:
    """Check that a shown link from its own site leads to each page, unless it is the site's only one (L7)."""
    findings.add("L7", "no shown link from its own site leads to a page", sites.pages[~reached & (sites.siblings > 0)])


def l8_all_properties(graph: Graph, offers: Offers, findings: Findings) -> None:
    """Check that each page shows the kinds of site it must: a customer, a directory, a counterpart (L8)."""
    pages = graph.pages
    without = graph.of_directory & (graph.count(graph.shown & graph.to_customer) == 0)
    findings.add("L8", "a directory's page shows no customer", pages[without])
    without = (offers.directories > 0) & (graph.count(graph.shown & graph.to_directory) == 0)
    findings.add("L8", "a customer's page shows no directory, though one is allowed", pages[without])
    without = offers.has_counterpart & ~offers.shows_counterpart
    findings.add("L8", "a directory's page shows no directory of the other scope, though it could", pages[without])


def _showings(graph: Graph, offers: Offers) -> Showings:
    """Tell for each offer whether its page shows the customer, or is full of others."""
    page, customer = offers.offer_page, ids.site_of(offers.offer_target)
    shown = graph.shown & graph.to_customer
    is_shown = among(pair(page, customer), pair(graph.links.page[shown], graph.target_site[shown]))
    is_full = graph.count(shown) >= LEADING_CUSTOMERS
    return Showings(pair(graph.site[page], customer), graph.pages[page], is_shown, ~is_shown & is_full[page])


def l9_reserved_pages(showings: Showings, left_out: Ints, findings: Findings) -> None:
    """Check that a directory shows each customer it lists, unless the report says it was left out (L9).

    Only the planner's draw knows which page is reserved. So some page must show the customer, and for one that was
    left out, some page must be full.
    """
    named = among_sorted(showings.listed, left_out)

    def report(what: str, wrong: Flags) -> None:
        page = showings.first_page[wrong]
        findings.add("L9", what, page, on_site(second_of(showings.listed[wrong]), page))

    report("a directory never shows a customer, and the report does not say so", ~named & ~showings.is_shown)
    report("the report says that a customer was left out, but no page of its is full", named & ~showings.is_crowded_out)


def pins_first(graph: Graph, offers: Offers, findings: Findings) -> None:
    """Check that pinned customers come ahead of all other customers on a directory's page."""
    pins = graph.expected.snapshot.pins
    page, customer = offers.offer_page, ids.site_of(offers.offer_target)
    pinned = pair(page, customer)[among(pair(graph.site[page], customer), pair(pins.directory, pins.customer))]
    links = _from_directories(graph)
    page = graph.links.page[links]
    # A page with n pinned customers must give them its first n links to customers.
    for_pinned = rank_in_run(page) < np.bincount(first_of(pinned), minlength=len(graph.pages))[page]
    wrong = links[for_pinned & ~among(pair(page, graph.target_site[links]), pinned)]
    findings.add(PINS, "a customer is ahead of a pinned one", *graph.ends(wrong))


def slots_in_order(graph: Graph, offers: Offers, findings: Findings) -> None:
    """Check that each slot holds the kind of link that the rules' precedence gives it."""
    customers, ring = np.minimum(offers.customers, LEADING_CUSTOMERS), np.minimum(graph.siblings, 1)
    # From the top of the page: how many slots each stretch has per page, and which links may stand in it.
    stretches = [
        (customers, graph.to_customer),
        (np.minimum(offers.directories, LEADING_DIRECTORIES), graph.to_directory),
        (ring, graph.inside),
        (offers.has_counterpart, graph.to_directory),
        (offers.customers - customers, graph.to_customer),
        (graph.siblings - ring, graph.inside),
    ]
    page, rank = graph.links.page, graph.links.rank
    end = np.zeros(len(graph.pages), np.int64)
    wrong, placed = np.zeros(len(rank), bool), np.zeros(len(rank), bool)
    for length, right_kind in stretches:
        end += length
        reached = rank < end[page]
        wrong |= reached & ~placed & ~right_kind
        placed = reached
    wrong |= ~placed & ~graph.to_directory  # Only further directories come after the last stretch.
    findings.add(ORDER, "a slot holds the wrong kind of link", *graph.ends(wrong))


def code_rules(graph: Graph, findings: Findings) -> None:
    """Check that no rule added as code refuses a stored link between sites."""
    expected = graph.expected
    if expected.vetoes.rules:
        links = np.flatnonzero(graph.to_customer | graph.to_directory)
        links = links[expected.exists(graph.source[links])]
        vetoed = links[~expected.vetoes.allow(graph.source[links], graph.target_site[links])]
        findings.add(CODE_RULES, "a rule added as code refuses a link", *graph.ends(vetoed))
