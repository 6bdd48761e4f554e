"""Chooses which of its sites' pages a pass plans, and which published pages it compares them with."""

from dataclasses import dataclass

import numpy as np

from links.arrays import Ints, among_sorted, distinct
from links.database.backends import backend_for
from links.database.graph import StoredSites
from links.graph import ids
from links.plan.planner import SitePages
from links.plan.shares import Share


@dataclass(frozen=True)
class Selection:
    """The pages, homes and keyword lists that a pass answers for. Every array is ascending."""

    codes: Ints  # Of the pages to plan.
    lists: Ints  # The ids of the homes and keyword lists to make.
    stored_pages: Ints | None  # The ids of the rows to compare with, or None for all that the share has.
    published_pages: Ints | None  # The ids of all the sites' published pages, unless the compared rows are enough.


def select(published: int, share: Share, pages: SitePages) -> Selection:
    """Choose among the pages of a share's sites. `published` is the number of the build to compare with."""
    if share.touched is not None:
        return _around_touched_pages(published, share, share.touched, pages)
    lists = _lists_leading_to(pages.ids)
    published_pages = None
    if share.keywords != ids.ALL_KEYWORDS and 0 in share.keywords:  # Its home leads to other shares' keywords too.
        with backend_for().reading():
            published_pages = StoredSites(published, share.sites).pages
    return Selection(pages.codes[share.has(pages.ids)], lists[share.has(lists)], None, published_pages)


def _around_touched_pages(published: int, share: Share, touched: Ints, pages: SitePages) -> Selection:
    """Choose the touched pages, and all that can lead to one of them that comes or goes."""
    network, now = pages.network, pages.ascending_ids
    with backend_for().reading():
        stored = StoredSites(published, share.sites, only=touched).pages
    remaining = touched[among_sorted(touched, now)]
    added, removed = remaining[~among_sorted(remaining, stored)], stored[~among_sorted(stored, remaining)]
    come_or_gone = distinct(added, removed)

    neighbours = pages.lineups.within_reach_of(network.page_codes(come_or_gone), network.options.links_per_page)
    to_plan, lists = distinct(remaining, neighbours), _lists_leading_to(come_or_gone)
    to_compare = distinct(to_plan, removed, lists)
    return Selection(
        codes=np.sort(network.page_codes(to_plan[share.has(to_plan)])),
        lists=lists[share.has(lists)],
        stored_pages=to_compare[share.has(to_compare)],
        published_pages=distinct(np.delete(now, np.searchsorted(now, added)), removed),
    )


def _lists_leading_to(page_ids: Ints) -> Ints:
    """Return the ids that these pages' keyword lists and homes have, if they exist."""
    keyword_lists = distinct(page_ids | ids.LIST)
    return distinct(keyword_lists, ids.home_of(ids.site_of(keyword_lists)))
