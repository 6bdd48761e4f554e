"""Finds each directory page's counterpart: a directory of the other scope that lists one of its customers there (L8).

In a dense city every local directory shares every customer with every national one, so listing each such triple would
take gigabytes. Instead a page ranks the directories that have the same page, and tries them in that order. The first
one nearly always shares a customer.

Here `meetings` holds indexes into `Contenders.inbound`, all on directories of one scope, and `theirs` the rows of reach
in which directories of the other scope list the same services.
"""

import numpy as np

from links.arrays import Flags, Ints, batches, distinct, expand, find
from links.graph import ids
from links.plan.between import MEETINGS_AT_ONCE, Contenders, directory_pages, rendezvous
from links.plan.catalogue import pair
from links.plan.network import Network, Reach
from links.plan.slots import Candidates

NOBODY = -1  # In place of a directory's index.


def counterparts(network: Network, codes: Ints, contenders: Contenders) -> Candidates:
    """Return the counterpart of each page that has one. `codes` holds the ascending codes of the pages being planned.

    A local directory's page gets a national directory, and the other way round.
    """
    chosen = np.full(len(codes), NOBODY)
    on_national = network.sites.is_national[contenders.inbound.directory]
    for national in (False, True):
        meetings = np.flatnonzero(on_national == national)
        theirs = _listings_of_scope(network, contenders, meetings, not national)
        their_pages = np.sort(_place_first(directory_pages(network, theirs)))

        # A page's candidates are the stretch of `their_pages` that has its keyword and locality.
        pages = distinct(contenders.page[meetings])
        lowest = _place_first(codes[pages] & ids.SITE_SPAN)
        first = np.searchsorted(their_pages, lowest)
        count = np.searchsorted(their_pages, lowest + ids.MAX_SITE, "right") - first
        for batch in batches(count, MEETINGS_AT_ONCE):
            row, index = expand(first[batch], count[batch])
            page, directory = pages[batch][row], their_pages[index] & ids.MAX_SITE
            ranked = Candidates.ranked(page, directory, rendezvous(network, codes[page], directory))
            _choose(network, contenders, meetings, theirs, ranked, chosen)

    page = np.flatnonzero(chosen != NOBODY)
    target = network.page_ids(ids.pack(chosen[page], ids.keyword_of(codes[page]), ids.locality_of(codes[page])))
    return Candidates(page, target, np.zeros(len(page), np.int64))


def _listings_of_scope(network: Network, contenders: Contenders, meetings: Ints, national: bool) -> Reach:
    """Return the rows of reach in which directories of one scope list these meetings' services, by service."""
    is_wanted = np.zeros(len(contenders.listed), bool)
    is_wanted[contenders.inbound.reach[meetings]] = True
    reach = network.reach_of(distinct(contenders.listed.service[is_wanted]), network.sites.is_national == national)
    return reach.take(reach.links_in)


def _place_first(codes: Ints) -> Ints:
    """Move each code's site to its lowest bits, so that the pages for one keyword and locality sort side by side."""
    return (codes & ids.SITE_SPAN) << ids.MAX_SITE.bit_length() | ids.site_of(codes)


def _choose(
    network: Network, contenders: Contenders, meetings: Ints, theirs: Reach, ranked: Candidates, chosen: Ints
) -> None:
    """Put in `chosen` each page's best directory that shares a customer. The targets of `ranked` are directories."""
    while len(ranked):
        best, trying = ranked.best(1), np.full(len(chosen), NOBODY)
        trying[best.page] = best.target
        meetings = meetings[trying[contenders.page[meetings]] != NOBODY]
        page = contenders.page[meetings]
        settled = page[_is_shared(network, contenders, meetings, theirs, trying[page])]
        chosen[settled] = trying[settled]
        ranked = ranked.take(chosen[ranked.page] == NOBODY).after(1)


def _is_shared(network: Network, contenders: Contenders, meetings: Ints, theirs: Reach, other: Ints) -> Flags:
    """Tell for each meeting whether its directory in `other` also lists its customer there, and may be linked."""
    listed, mine = contenders.listed, contenders.inbound.reach[meetings]
    row, is_shared = find(pair(theirs.service, theirs.directory), pair(listed.service[mine], other))

    # The two may cover different branches of a chain, and then share only some of its localities.
    differing = np.flatnonzero(is_shared & (theirs.area[row] != listed.area[mine]))
    locality = contenders.inbound.locality[meetings[differing]]
    is_shared[differing] = network.areas.has(theirs.area[row[differing]], locality)

    found, other = contenders.inbound.take(meetings[is_shared]), other[is_shared]
    lists_customer = found.allowed(network, other, found.customer)
    is_shared[is_shared] = lists_customer & found.allowed(network, found.directory, other)
    return is_shared
