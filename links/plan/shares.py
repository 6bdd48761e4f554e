"""Cuts a build's work into shares of about one size, so that a worker's memory does not follow the catalogue's.

Work is counted in links. A *meeting* of a customer and a directory on one page counts too, because in a dense city
hundreds compete for each page's few slots.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from links.arrays import Flags, Ints, among_sorted, batches, distinct, find, matches
from links.graph import ids
from links.plan.network import Network, Reach

WORK_PER_PASS = 1_000_000
WORK_PER_MEETING = 2  # Ranking one takes about twice the memory of a link.
PLANNED_PER_TOUCHED = 4  # A touched page has about this many planned with it, itself and its neighbours.


@dataclass(frozen=True)
class Share:
    """The pages that one pass answers for: those of some sites, or of some keywords on one large site."""

    sites: Ints  # Ascending row ids.
    keywords: range = ids.ALL_KEYWORDS  # Row ids. A home counts as keyword 0.
    touched: Ints | None = None  # Ascending page ids. If given, only these and the pages beside them can differ.
    keeps_links: bool = False  # The touched pages only look different, so their published links need no planning.

    def has(self, pages: Ints) -> Flags:
        """Tell which of these pages of the share's sites have one of its keywords."""
        keyword = ids.keyword_of(pages)
        return (keyword >= self.keywords.start) & (keyword < self.keywords.stop)


def cut_passes(site_ids: Ints, work: Ints) -> list[Ints]:
    """Cut ascending site ids, with this much work each, into passes of whole sites."""
    return [site_ids[batch] for batch in batches(work, WORK_PER_PASS)]


def shares_of(network: Network, site_ids: Ints, links_before: Ints, touched: Ints | None = None) -> list[Share]:
    """Share out these ascending sites, and split each that is too much for one pass by its keywords.

    `links_before` bounds each site's published links, which its pass may have to read. `touched` is as in `Share`.
    """
    index, per_page = network.site_index(site_ids), network.options.links_per_page
    pages = np.append(network.most_pages(), 0)[index]  # A site that has gone has the index -1, and so reads the 0.
    meetings = np.append(_meetings_by_site(network), 0)[index]
    lost_links = np.maximum(links_before - pages * per_page, 0)
    touched_counts = None if touched is None else _count_in_groups(site_ids, ids.site_of(touched))
    work = _work(pages, meetings, touched_counts, per_page) + lost_links

    shares = []
    for batch in batches(work, WORK_PER_PASS):
        sites = site_ids[batch]
        its_touched = None if touched is None else touched[among_sorted(ids.site_of(touched), sites)]
        if work[batch].sum() <= WORK_PER_PASS:
            shares.append(Share(sites, touched=its_touched))
        else:  # It is one site.
            by_keyword = _work_by_keyword(network, int(index[batch.start]), its_touched)
            by_keyword += lost_links[batch.start] // len(by_keyword)  # Which keywords they had is not known.
            shares += [Share(sites, keywords, its_touched) for keywords in _keyword_ranges(by_keyword)]
    return shares


def _work(pages: Ints, meetings: Ints, touched: Ints | None, per_page: int) -> Ints:
    """Estimate the work of planning some groups of pages, whole or only around so many touched pages in each."""
    whole = pages * per_page + meetings * WORK_PER_MEETING
    if touched is None:
        return whole
    # Most meetings are then on pages that are not planned, and are dropped as soon as they are found. In a dense city
    # all may be kept, so such a pass can take four times the memory that its work suggests.
    return np.minimum(whole, touched * PLANNED_PER_TOUCHED * per_page + meetings // 2)


def _meetings_by_site(network: Network) -> Ints:
    """Count the candidates for links from each site's pages to a customer or to a directory."""
    reach, sites = network.reach, len(network.sites)
    inbound = np.bincount(reach.directory, reach.page_count * reach.links_in, sites)
    outbound = np.bincount(network.services.customer[reach.service], reach.page_count * reach.links_out, sites)
    return (inbound + outbound).astype(np.int64)


def _work_by_keyword(network: Network, site: int, touched: Ints | None) -> Ints:
    """Estimate the work of the site at this index, or of one that has gone if it is -1, indexed by keyword id."""
    services = network.services
    keyword_count = int(network.snapshot.keywords.id.max(initial=0)) + 1

    def add_up(service: Ints, page_count: Ints) -> Ints:
        keyword_ids = network.keywords.id[services.keyword[service]]
        return np.bincount(keyword_ids, page_count, keyword_count).astype(np.int64)

    if site >= 0 and network.sites.is_directory[site]:
        listed = network.listed_by(np.array([site]))
        meetings = add_up(listed.service, listed.page_count)
        pages = np.minimum(meetings, _count_localities(network, listed))
    else:
        own = np.flatnonzero(services.customer == site)
        reach = network.reach_of(own)
        meetings = add_up(reach.service, reach.page_count * reach.links_out)
        pages = add_up(own, services.page_count[own])
    touched_counts = None if touched is None else np.bincount(ids.keyword_of(touched), minlength=keyword_count)
    return _work(pages, meetings, touched_counts, network.options.links_per_page)


def _count_localities(network: Network, listed: Reach) -> int:
    """Count the localities in these rows' areas. No keyword has more pages than that, however many customers it has."""
    _, rows = matches(network.areas.area, distinct(listed.area))
    return len(distinct(network.areas.locality[rows]))


def _count_in_groups(groups: Ints, members: Ints) -> Ints:
    """Count how often each of the ascending `groups` occurs in `members`."""
    group, found = find(groups, members)
    return np.bincount(group[found], minlength=len(groups))


def _keyword_ranges(work_by_keyword: Ints) -> Iterator[range]:
    """Cut all possible keyword ids into ranges with a pass's work each."""
    starts = [batch.start for batch in batches(work_by_keyword, WORK_PER_PASS)]
    return map(range, starts, [*starts[1:], ids.ALL_KEYWORDS.stop])
