"""What the published build says about a customer today: who lists it, and where its pages are."""

import numpy as np

from links.errors import StoreUnavailable
from links.graph import ids
from links.graph.full_lists import FullLists, Numbers
from links.pagestore.withdrawn import ALL_DIRECTORIES
from pages import reader
from pages.edition import Edition


def directories_listing(customer: int) -> list[int] | None:
    """Return the directories that list a customer now (P3), or None if the page store cannot say."""
    try:
        edition = reader.current_edition()
        if not (lists := edition.dictionary.full_lists):
            return None
        return edition.remember(("listed by", customer), lambda: _listing(edition, lists, customer))
    except StoreUnavailable:
        return None


def _listing(edition: Edition, lists: FullLists, customer: int) -> list[int]:
    site, withdrawn = edition.dictionary.sites.get(customer), edition.withdrawn
    if not site or edition.is_gone(site) or (customer, ALL_DIRECTORIES) in withdrawn.inbound:
        return []
    areas = np.flatnonzero(lists.customer == customer).astype(lists.directories.area.dtype)
    built = [found for found in lists.directories.ids_with(areas) if (customer, found) not in withdrawn.inbound]
    if not len(lists.vetoes) and customer not in withdrawn.sites:
        return built
    keywords = set(lists.keywords.ids_with(areas))
    return [directory for directory in built if _is_on_a_page(edition, lists, customer, areas, keywords, directory)]


def _is_on_a_page(
    edition: Edition, lists: FullLists, customer: int, areas: Numbers, keywords: set[int], directory: int
) -> bool:
    """Tell whether rules as code and withdrawals leave a customer on any page of a directory."""
    towns = lists.localities.ids_with(np.intersect1d(areas, lists.directories.areas_of(directory)))
    # A directory's home links to each keyword that it carries: to a list of towns, or to a national keyword's page.
    for target in reader.stored_targets(edition, [ids.home_of(directory)])[0] or ():
        if (keyword := ids.keyword_of(target)) not in keywords:
            continue
        for town in [town for town in towns if town != ids.NO_LOCALITY] if ids.is_list(target) else [ids.NO_LOCALITY]:
            page, own = ids.pack(directory, keyword, town), ids.pack(customer, keyword, town)
            if not edition.withdrawn.has_parted(page, own) and customer in lists.customers_on(page):
                return True
    return False


def live_urls(pages: list[int]) -> dict[int, str]:
    """Return the addresses of those of some pages that a visitor can open now."""
    try:
        edition = reader.current_edition()
        stored = zip(pages, reader.stored_targets(edition, pages), strict=True)
    except StoreUnavailable:
        return {}
    live = (page for page, targets in stored if targets is not None and not edition.withdrawn.has_page(page))
    return {page: edition.dictionary.url(page) for page in live}
