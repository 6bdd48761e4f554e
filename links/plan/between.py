"""Finds and ranks the candidates for links between sites.

Every link between a customer and a directory comes from a row of `Network.reach`, which is why L1 to L3 hold.
Candidates are ranked by a hash of the page and the other site (rendezvous hashing), so a newcomer displaces only the
links it outranks (L10). An argument named `codes` holds the ascending codes of the pages being planned.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from links.arrays import (
    NOTHING,
    Columns,
    Flags,
    Hashes,
    Ints,
    among_sorted,
    batches,
    distinct,
    find,
    matches,
    mix,
    runs,
)
from links.graph import ids
from links.plan.catalogue import pair
from links.plan.network import Network, Reach
from links.plan.slots import Candidates, Slots

MEETINGS_AT_ONCE = 250_000  # How many to list at a time where most are dropped again, which bounds memory.


@dataclass(frozen=True, eq=False)
class Meetings(Columns):
    """The places where a customer's page and a directory's page would share a keyword and a locality (L2)."""

    reach: Ints  # An index into the `Reach` rows that these were made from.
    customer: Ints
    directory: Ints
    keyword: Ints
    locality: Ints

    def code_on(self, site: Ints) -> Ints:
        """Return the code of each meeting's page on a site, which is usually its customer or its directory."""
        return ids.pack(site, self.keyword, self.locality)

    def ends(self, inbound: bool) -> tuple[Ints, Ints]:
        """Return the source and target sites of links to the customers if `inbound`, or else of links from them."""
        if inbound:
            return self.directory, self.customer
        return self.customer, self.directory

    def allowed(self, network: Network, source: Ints, target: Ints) -> Flags:
        """Tell for each meeting whether a link from `source` to `target` has anywhere to lead, and no veto."""
        has_target = network.has_target(source, target, self.locality)
        return has_target & network.rules.allow(source, target, self.keyword, self.locality)


@dataclass(frozen=True)
class Contenders:
    """The other sites that compete for the slots of the pages being planned."""

    listed: Reach  # The rows that `inbound` was made from.
    inbound: Meetings  # The customers' pages that the directories' pages may link to.
    page: Ints  # Per inbound meeting: its directory's page, as an index into the pages being planned.
    is_pinned: Flags  # Per inbound meeting.
    is_reserved: Flags  # Per inbound meeting: it is on the customer's reserved page (L9).
    outbound: Reach  # The directories that the customers' pages may link to.


def meetings(network: Network, reach: Reach) -> Meetings:
    """Expand rows of reach into one meeting for each page that their services have in their areas."""
    row, locality = network.localities_of(reach)
    services = network.services
    return Meetings(
        row,
        services.customer[reach.service][row],
        reach.directory[row],
        services.keyword[reach.service][row],
        locality,
    )


def inbound_meetings(network: Network, listed: Reach) -> Meetings:
    """Return the meetings where a directory may link to a customer. Each gives the directory a page (P4)."""
    found = meetings(network, listed)
    allowed = found.allowed(network, found.directory, found.customer)
    return found if allowed.all() else found.take(allowed)


def inbound_in_batches(network: Network, listed: Reach) -> Iterator[Meetings]:
    """Yield the inbound meetings of these rows, some at a time. Their `reach` is an index into all of `listed`."""
    for rows in batches(listed.page_count, MEETINGS_AT_ONCE):
        found = inbound_meetings(network, listed.take(rows))
        yield replace(found, reach=found.reach + rows.start)


def directory_pages(network: Network, listed: Reach) -> Ints:
    """Return the ascending codes of the pages that these rows give their directories (P4)."""
    return distinct(*(distinct(found.code_on(found.directory)) for found in inbound_in_batches(network, listed)))


def _keyword_list(codes: Ints) -> Ints:
    """Return a code that all of a site's pages for one keyword share: that of the keyword's list."""
    return codes | ids.LIST


def rendezvous(network: Network, source_codes: Ints, target_site: Ints) -> Hashes:
    """Hash each page with the site that it might link to. The lowest hash wins the page's draw."""
    return mix(network.page_hashes(source_codes), network.site_hash[target_site])


def _favouring(favoured: Flags, precedence: Hashes) -> Hashes:
    """Return a precedence that puts the favoured ahead of all others, and keeps the order within each group."""
    return ((~favoured).astype(np.uint64) << np.uint64(63)) | (precedence >> np.uint64(1))


def contenders(network: Network, codes: Ints, listed: Reach, outbound: Reach) -> Contenders:
    """Narrow whole sites' rows of reach to who competes on some of their pages. `listed` must be by directory."""
    keyword_lists, services = distinct(_keyword_list(codes)), network.services

    def has_keyword(site: Ints, rows: Reach) -> Flags:
        return among_sorted(ids.pack(site, services.keyword[rows.service], ids.LIST), keyword_lists)

    # A customer's reserved page is drawn from all its pages on the directory, so all its rows there take part.
    listing = pair(listed.directory, services.customer[listed.service])
    listed = listed.take(among_sorted(listing, listing[has_keyword(listed.directory, listed)]))
    inbound, page, is_reserved = _inbound_with_reserved_pages(network, codes, listed)
    outbound = outbound.take(has_keyword(services.customer[outbound.service], outbound))
    return Contenders(listed, inbound, page, listed.pinned[inbound.reach], is_reserved, outbound)


def _inbound_with_reserved_pages(network: Network, codes: Ints, listed: Reach) -> tuple[Meetings, Ints, Flags]:
    """Return the inbound meetings on these pages, each one's page, and whether that is its customer's reserved page.

    A customer has one reserved page on each directory that lists it, drawn by hash (L9).
    """
    _, counts = runs(pair(listed.directory, network.services.customer[listed.service]))
    listing = np.repeat(np.arange(len(counts)), counts)  # Per row: a number for its directory and customer.
    lowest = np.full(len(counts), np.iinfo(np.uint64).max, np.uint64)
    kept, pages, draws = [Meetings(*[NOTHING] * 5)], [NOTHING], [NOTHING.view(np.uint64)]
    for found in inbound_in_batches(network, listed):
        source = found.code_on(found.directory)
        # Hashing once more makes this draw independent of the one for the page's slots.
        draw = mix(rendezvous(network, source, found.customer), 1)
        np.minimum.at(lowest, listing[found.reach], draw)
        page, is_planned = find(codes, source)
        rows = slice(None) if is_planned.all() else np.flatnonzero(is_planned)
        kept.append(found.take(rows))
        pages.append(page[rows])
        draws.append(draw[rows])
    inbound = Meetings.join(kept)
    return inbound, np.concatenate(pages), np.concatenate(draws) == lowest[listing[inbound.reach]]


def customers_of_directories(network: Network, contenders: Contenders) -> Candidates:
    """Rank the customers that compete on each directory page (L9).

    Pinned customers come first, then those whose reserved page this is, then the rest. A weighted draw orders each
    group.
    """
    found = contenders.inbound
    source = found.code_on(found.directory)
    # The hash's top 52 bits, as a number strictly between 0 and 1.
    uniform = ((rendezvous(network, source, found.customer) >> np.uint64(12)) + 0.5) / 2.0**52
    # Each customer waits an exponential time. Its chance of waiting least is in proportion to its weight.
    wait = -np.log(uniform) / network.sites.weight[found.customer]
    # Positive floats sort as their bits do. The sign bit is always 0, so it is shifted out.
    by_draw = wait.view(np.uint64) << np.uint64(1)
    precedence = _favouring(contenders.is_pinned, _favouring(contenders.is_reserved, by_draw))
    return Candidates.ranked(contenders.page, network.page_ids(found.code_on(found.customer)), precedence)


def directories_of_customers(network: Network, codes: Ints, outbound: Reach) -> Candidates:
    """Rank the directory pages that each of the customers' pages may link to (L8)."""
    found = meetings(network, outbound)
    source, target = found.code_on(found.customer), found.code_on(found.directory)
    exists = outbound.links_in[found.reach] & found.allowed(network, found.directory, found.customer)
    # Where the customer is not listed itself, another customer may still give the directory that page.
    exists[~exists] = _directory_has(network, target[~exists])
    page, is_planned = find(codes, source)
    rows = np.flatnonzero(is_planned & exists & found.allowed(network, found.customer, found.directory))
    precedence = rendezvous(network, source[rows], found.directory[rows])
    return Candidates.ranked(page[rows], network.page_ids(target[rows]), precedence)


def _directory_has(network: Network, codes: Ints) -> Flags:
    """Tell which of these codes are pages of their directories, in the pass or outside it."""
    if not len(codes):
        return np.zeros(0, bool)
    listed = _listed_under(network, ids.keyword_of(codes))
    keyword_lists = ids.pack(listed.directory, network.services.keyword[listed.service], ids.LIST)
    listed = listed.take(among_sorted(keyword_lists, distinct(_keyword_list(codes))))
    return among_sorted(codes, directory_pages(network, listed))


def _listed_under(network: Network, keywords: Ints) -> Reach:
    """Return the rows of the network's reach that give any directory pages for any of these keywords."""
    is_wanted = np.zeros(len(network.keywords), bool)
    is_wanted[keywords] = True
    reach = network.reach_of(np.flatnonzero(is_wanted[network.services.keyword]))
    return reach.take(reach.links_in)


def other_directories(network: Network, codes: Ints, slots: Slots) -> Iterator[Candidates]:
    """Rank the other directories that have the keyword, for each directory page that still has room (L5, L6).

    Every small directory is a candidate for every other, so this yields the candidates of some pages at a time.
    """
    unfilled = slots.unfilled()
    unfilled = unfilled[network.sites.is_directory[ids.site_of(codes[unfilled])]]
    if not len(unfilled):
        return
    wanted = ids.keyword_of(codes[unfilled])
    others = directory_pages(network, _listed_under(network, wanted))

    # A run of `others` is one directory's pages for one keyword. Pair each page with every run of its keyword.
    starts, counts = runs(_keyword_list(others))
    by_keyword = np.argsort(ids.keyword_of(others[starts]), kind="stable")
    starts, counts = starts[by_keyword], counts[by_keyword]
    run_keyword = ids.keyword_of(others[starts])
    for batch in batches(np.bincount(run_keyword)[wanted], MEETINGS_AT_ONCE):
        mine, run = matches(run_keyword, wanted[batch])
        pages, first, last = unfilled[batch][mine], starts[run], starts[run] + counts[run] - 1
        source = codes[pages]

        # The page for the same locality if there is one, else the next along the curve that orders places.
        site, keyword, locality = ids.site_of(others[first]), ids.keyword_of(source), ids.locality_of(source)
        target = others[np.minimum(np.searchsorted(others, ids.pack(site, keyword, locality)), last)]

        # L4: a page links to another site once at most.
        linked = (ids.site_of(slots.target[pages]) == network.sites.id[site][:, None]).any(axis=1)
        is_allowed = network.rules.allow(ids.site_of(source), site, keyword, locality)
        keep = ~linked & (site != ids.site_of(source)) & is_allowed
        precedence = _favouring(ids.locality_of(target) == locality, rendezvous(network, source, site))
        yield Candidates.ranked(pages[keep], network.page_ids(target[keep]), precedence[keep])
