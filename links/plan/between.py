"""Finds and ranks the candidates for links between sites.

Every link between a customer and a directory comes from a row of `Network.reach`, which is why L1 to L3 hold.
Candidates are ranked by a hash of the page and the other site (rendezvous hashing), so a newcomer displaces only the
links it outranks (L10). An argument named `codes` holds the ascending codes of the pass's pages.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from links.arrays import NOTHING, Columns, Flags, Hashes, Ints, among, distinct, matches, mix, runs
from links.graph import ids
from links.plan.network import Network, Reach
from links.plan.slots import Candidates, Slots

REACH_AT_ONCE = 25_000  # Rows of `Network.reach` to expand into pages at a time, which bounds memory.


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


def _directory_pages(network: Network, wanted: Flags) -> Iterator[Ints]:
    """Yield the codes of the pages that the wanted rows of `Network.reach` give their directories, in batches."""
    rows = np.flatnonzero(wanted & network.reach.links_in)
    for first in range(0, len(rows), REACH_AT_ONCE):
        found = inbound_meetings(network, network.reach.take(rows[first : first + REACH_AT_ONCE]))
        yield found.code_on(found.directory)


def _keyword_list(codes: Ints) -> Ints:
    """Return a code that all of a site's pages for one keyword share: that of the keyword's list."""
    return codes | ids.LIST


def _rendezvous(network: Network, source_codes: Ints, target_site: Ints) -> Hashes:
    """Hash each page with the site that it might link to. The lowest hash wins the page's draw."""
    return mix(network.page_hashes(source_codes), network.site_hash[target_site])


def _favouring(favoured: Flags, precedence: Hashes) -> Hashes:
    """Return a precedence that puts the favoured ahead of all others, and keeps the order within each group."""
    return ((~favoured).astype(np.uint64) << np.uint64(63)) | (precedence >> np.uint64(1))


def reserved_pages(network: Network, found: Meetings) -> Flags:
    """Flag the meeting on each customer's reserved page: one per customer and directory, drawn by hash (L9).

    The meetings must be grouped by directory and customer, and include all of the customer's on that directory.
    """
    # Hashing once more makes this draw independent of the one for the page's slots.
    draw = mix(_rendezvous(network, found.code_on(found.directory), found.customer), 1)
    starts, counts = runs(ids.pack(found.directory, 0, found.customer))
    return draw == np.repeat(np.minimum.reduceat(draw, starts), counts)


def customers_of_directories(
    network: Network, codes: Ints, found: Meetings, is_pinned: Flags, is_reserved: Flags
) -> Candidates:
    """Rank the customers that compete on each directory page (L9).

    Pinned customers come first, then those whose reserved page this is, then the rest. A weighted draw orders each
    group.
    """
    source = found.code_on(found.directory)
    # The hash's top 52 bits, as a number strictly between 0 and 1.
    uniform = ((_rendezvous(network, source, found.customer) >> np.uint64(12)) + 0.5) / 2.0**52
    # Each customer waits an exponential time. Its chance of waiting least is in proportion to its weight.
    wait = -np.log(uniform) / network.sites.weight[found.customer]
    # Positive floats sort as their bits do. The sign bit is always 0, so it is shifted out.
    by_draw = wait.view(np.uint64) << np.uint64(1)
    precedence = _favouring(is_pinned, _favouring(is_reserved, by_draw))
    return Candidates.ranked(
        np.searchsorted(codes, source), network.page_ids(found.code_on(found.customer)), precedence
    )


def counterparts(network: Network, codes: Ints, listed: Reach) -> Candidates:
    """Rank the directories of the other scope that list one of a page's customers on the same page (L8).

    A local directory's page gets national directories, and the other way round. A directory appears once for each
    customer that the two share, so only a page's best candidate is of use.
    """
    mine, theirs = _listed_by_both_scopes(network, listed)
    # The two may cover different branches of a chain, and then share only some of its localities. Those are sought in
    # the smaller of their two areas: a national directory's may have thousands, for each of hundreds of local ones.
    mine_is_smaller = mine.page_count < theirs.page_count
    first_locality = np.where(mine_is_smaller, mine.first_locality, theirs.first_locality)
    page_count = np.minimum(mine.page_count, theirs.page_count)
    found = inbound_meetings(network, replace(theirs, first_locality=first_locality, page_count=page_count))

    source = mine.directory[found.reach]
    allowed = found.allowed(network, source, found.customer) & found.allowed(network, source, found.directory)
    differing = np.flatnonzero((mine.area != theirs.area)[found.reach])
    larger_area = np.where(mine_is_smaller, theirs.area, mine.area)[found.reach[differing]]
    allowed[differing] &= network.areas.has(larger_area, found.locality[differing])
    found, source = found.take(allowed), source[allowed]
    return _directories_ranked(network, codes, found.code_on(source), found)


def _listed_by_both_scopes(network: Network, listed: Reach) -> tuple[Reach, Reach]:
    """Pair each of these rows with those in which a directory of the other scope lists the same service."""
    reach, is_national = network.reach, network.sites.is_national
    mine, theirs = [], []
    for national in (False, True):
        rows = np.flatnonzero(is_national[listed.directory] == national)
        others = np.flatnonzero(reach.links_in & (is_national[reach.directory] != national))
        row, other = matches(reach.service[others], listed.service[rows])
        mine.append(rows[row])
        theirs.append(others[other])
    return listed.take(np.concatenate(mine)), reach.take(np.concatenate(theirs))


def directories_of_customers(network: Network, codes: Ints, reach: Reach) -> Candidates:
    """Rank the directory pages that each of the customers' pages may link to (L8)."""
    reach = reach.take(reach.links_out)
    found = meetings(network, reach)
    exists = reach.links_in[found.reach] & found.allowed(network, found.directory, found.customer)
    # Where the customer is not listed itself, another customer may still give the directory that page.
    exists[~exists] = _directory_has(network, found.code_on(found.directory)[~exists])
    found = found.take(exists & found.allowed(network, found.customer, found.directory))
    return _directories_ranked(network, codes, found.code_on(found.customer), found)


def _directories_ranked(network: Network, codes: Ints, source: Ints, found: Meetings) -> Candidates:
    """Rank the meetings' directory pages by hash, as candidates for the pages whose codes are `source`."""
    target = network.page_ids(found.code_on(found.directory))
    return Candidates.ranked(np.searchsorted(codes, source), target, _rendezvous(network, source, found.directory))


def _directory_has(network: Network, codes: Ints) -> Flags:
    """Tell which of these codes are pages of their directories, in the pass or outside it."""
    exists = np.zeros(len(codes), bool)
    if len(codes):
        reach = network.reach
        keyword_lists = ids.pack(reach.directory, network.services.keyword[reach.service], ids.LIST)
        for pages in _directory_pages(network, among(keyword_lists, distinct(_keyword_list(codes)))):
            exists |= among(codes, pages)
    return exists


def other_directories(network: Network, codes: Ints, slots: Slots) -> Candidates:
    """Rank the other directories that have the keyword, for each directory page that still has room (L5, L6)."""
    pages = slots.unfilled()
    pages = pages[network.sites.is_directory[ids.site_of(codes[pages])]]
    if not len(pages):
        return Candidates(NOTHING, NOTHING, NOTHING)
    source = codes[pages]
    wanted = np.zeros(len(network.keywords), bool)
    wanted[ids.keyword_of(source)] = True
    others = distinct(*_directory_pages(network, wanted[network.services.keyword][network.reach.service]))

    # A run of `others` is one directory's pages for one keyword. Pair each page with every run of its keyword.
    starts, counts = runs(_keyword_list(others))
    run_keyword = ids.keyword_of(others[starts])
    by_keyword = np.argsort(run_keyword, kind="stable")
    mine, theirs = matches(run_keyword[by_keyword], ids.keyword_of(source))
    pages, source = pages[mine], source[mine]
    first, count = starts[by_keyword[theirs]], counts[by_keyword[theirs]]

    # The page for the same locality if there is one, else the next along the curve that orders places.
    site, keyword, locality = ids.site_of(others[first]), ids.keyword_of(source), ids.locality_of(source)
    target = others[np.minimum(np.searchsorted(others, ids.pack(site, keyword, locality)), first + count - 1)]

    # L4: a page links to another site once at most.
    linked = (ids.site_of(slots.target[pages]) == network.sites.id[site][:, None]).any(axis=1)
    keep = ~linked & (site != ids.site_of(source)) & network.rules.allow(ids.site_of(source), site, keyword, locality)
    precedence = _favouring(ids.locality_of(target) == locality, _rendezvous(network, source, site))
    return Candidates.ranked(pages[keep], network.page_ids(target[keep]), precedence[keep])
