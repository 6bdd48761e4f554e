"""Tells from the page store whom a directory lists now: on one page, or anywhere."""

import functools
from collections.abc import Iterator, Sequence

from links.graph import ids
from links.graph.dictionary import PublishedSite
from links.plan.planner import CUSTOMERS_FIRST
from pages import reader
from pages.edition import Edition, PageLinks

PAGES_AT_ONCE = 500


def listed_on(edition: Edition, page: int) -> list[int] | None:
    """Return the row ids of the customers that a directory's page lists, less those withdrawn, in no set order.

    The build must have the page. It is None if the build has no full lists.
    """
    full_lists, withdrawn = edition.dictionary.full_lists, edition.withdrawn
    if not full_lists:
        return None
    customers = full_lists.customers_on(page)
    for customer in withdrawn.sites.intersection(customers):
        if withdrawn.has_parted(page, _on_site(customer, page)):
            customers.remove(customer)
    return customers


def count_on(edition: Edition, page: PageLinks, shown: int) -> int | None:
    """Return how many customers a directory's page lists, given how many it shows. None if the build cannot say."""
    # Customers take a page's first slots, so if they did not fill those there are no more, unless some listing has
    # no web page and so takes no slot.
    if shown < CUSTOMERS_FIRST and not (page.withdrawn or edition.withdrawn.branches.with_unlinked_branch):
        return shown
    listed = listed_on(edition, page.id)
    return None if listed is None else len(listed)


def is_listed(edition: Edition, directory: PublishedSite, customer: PublishedSite) -> bool:
    """Tell whether a customer is on any of a directory's pages or full lists, and is not withdrawn from it."""
    if edition.is_gone(customer):
        return False
    work_out = functools.partial(_is_on_any_page, edition, directory.id, customer.id)
    return edition.remember(("is listed", directory.id, customer.id), work_out)


def _is_on_any_page(edition: Edition, directory: int, customer: int) -> bool:
    for pages in _pages_in_common(edition, directory, customer):
        for page, targets in zip(pages, reader.stored_targets(edition, pages), strict=True):
            is_linked = _on_site(customer, page) in edition.withdrawn.remaining(page, targets or ())
            if is_linked or (targets is not None and customer in (listed_on(edition, page) or ())):
                return True
    return False


def _pages_in_common(edition: Edition, directory: int, customer: int) -> Iterator[list[int]]:
    """Yield, in batches, a directory's pages whose keyword and locality a customer has too. No other can link to it."""

    def entries_in_common(page: int) -> list[int]:
        [ours], [theirs] = reader.stored_targets(edition, [page]), entries_of(edition, [_on_site(customer, page)])
        return sorted({_on_site(directory, entry) for entry in theirs}.intersection(ours or ()))

    for entry in entries_in_common(ids.home_of(directory)):
        pages = entries_in_common(entry) if ids.is_list(entry) else [entry]
        for first in range(0, len(pages), PAGES_AT_ONCE):
            yield pages[first : first + PAGES_AT_ONCE]


def entries_of(edition: Edition, lists: Sequence[int]) -> list[tuple[int, ...]]:
    """Return what some homes or keyword lists of one site lead to. For a listing, it is the pages it would have."""
    if not lists or edition.dictionary.sites[site := ids.site_of(lists[0])].has_pages:
        return [targets or () for targets in reader.stored_targets(edition, lists)]
    full_lists, keywords_by_id = edition.dictionary.full_lists, edition.dictionary.keywords
    keywords, localities = edition.remember(
        ("subjects", site), lambda: full_lists.subjects_of(site) if full_lists else ([], [])
    )
    on_home = tuple(
        ids.pack(site, keyword, ids.NO_LOCALITY if keywords_by_id[keyword].is_national else ids.LIST)
        for keyword in keywords
    )
    return [
        tuple(ids.pack(site, keyword, locality) for locality in localities) if keyword else on_home
        for keyword in map(ids.keyword_of, lists)
    ]


def _on_site(site: int, page: int) -> int:
    """Return the page of a site that has another page's keyword and locality."""
    return ids.pack(site, ids.keyword_of(page), ids.locality_of(page))
