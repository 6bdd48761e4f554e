"""Turns a site's stored links into those that visitors get: withdrawn ones leave, and spares move up."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from links.arrays import NOTHING, Flags, Ints, among, among_sorted, distinct, rank_in_run
from links.database.backends import backend_for
from links.database.graph import StoredSites
from links.graph import ids
from links.graph.entries import SHOWN, LinkRows
from links.pagestore.withdrawn import Withdrawn
from links.reports.audit.stored import SitePages, from_database, from_page_store, inbound_links
from links.reports.audit.summary import Summary, summarise
from links.reports.editions import Published, cached_with_view

MOST_LINKS_FROM_DATABASE = 50_000  # A site that may have more is read from the page store.

Links = TypeVar("Links", SitePages, LinkRows)
Result = TypeVar("Result")


@dataclass(frozen=True)
class BuiltAndServed(Generic[Links]):
    """Some links as the published build has them, and as visitors get them."""

    built: Links
    served: Links
    altered: Ints  # Ascending. Only links from these pages can differ.


@cached_with_view(maxsize=256)
def summary_of(build: Published, site: int, withdrawn: Withdrawn) -> Summary:
    """Read one site from the published build and summarise what is not withdrawn. The latest summaries are kept."""
    with backend_for().reading(), studying_own_links(build, site, withdrawn, lambda own: own) as own_links:
        inbound = links_in(build, site, withdrawn)
        own = own_links()
    return replace(summarise(own.served, inbound.served), withdrawn_pages=len(own.built.pages) - len(own.served.pages))


@contextmanager
def studying_own_links(
    build: Published, site: int, withdrawn: Withdrawn, study: Callable[[BuiltAndServed[SitePages]], Result]
) -> Iterator[Callable[[], Result]]:
    """Yield a function that returns what `study` makes of a site's own pages and links. Use it inside a `reading()`.

    A large site is read from the page store, and studied, in a thread that starts at once. The caller meanwhile waits
    for the database, which alone knows the inbound links. So `study` must run no SQL.
    """

    def in_database() -> Result:
        return study(_as_served(from_database(build, site), build, withdrawn))

    def in_page_store() -> Result | None:
        built = from_page_store(build, site)
        return study(_as_served(built, build, withdrawn)) if built else None

    if build.most_links(site) <= MOST_LINKS_FROM_DATABASE:
        yield in_database
        return
    with ThreadPoolExecutor(1) as thread:
        studied = thread.submit(in_page_store)
        yield lambda: studied.result() or in_database()


def _as_served(built: SitePages, build: Published, withdrawn: Withdrawn) -> BuiltAndServed[SitePages]:
    """Take what is withdrawn, at either end, from a site's pages and the links on them."""
    pages, links = built.pages, built.links
    customers = _customers_that_withdrew(build, withdrawn)
    if built.site in customers:
        pages = pages[np.array([not withdrawn.has_page(page) for page in pages.tolist()], bool)]
        gone = _are_withdrawn(links, withdrawn, customers)
    else:
        gone = ~built.stays
        gone[gone] = _are_withdrawn(built.outbound, withdrawn, customers)
    if len(pages) == len(built.pages) and not gone.any():
        return BuiltAndServed(built, built, NOTHING)
    return BuiltAndServed(built, SitePages(built.site, pages, _without(links, gone)), distinct(links.source[gone]))


def links_in(build: Published, site: int, withdrawn: Withdrawn) -> BuiltAndServed[LinkRows]:
    """Read the links from other sites to one, and take what is withdrawn from them. Call it inside a `reading()`."""
    built, sites = inbound_links(build, site), build.snapshot.sites
    customers = _customers_that_withdrew(build, withdrawn)
    if not len(customers):
        return BuiltAndServed(built, built, NOTHING)
    # Whether a spare moves up depends on the rest of its page, so those pages are read whole. On a customer's page,
    # only that customer's own withdrawals can move one.
    with_spare = distinct(built.source[built.position >= SHOWN])
    sources = with_spare[among(ids.site_of(with_spare), distinct(customers, sites.id[sites.is_directory]))]
    whole = StoredSites(build.number, ids.site_of(sources), only=sources).links()
    whole = _without(whole, _are_withdrawn(whole, withdrawn, customers))
    unsettled = among_sorted(built.source, sources) | _are_withdrawn(built, withdrawn, customers)
    served = LinkRows.join([whole.take(ids.site_of(whole.target) == site), built.take(~unsettled)])
    return BuiltAndServed(built, served, distinct(built.source[unsettled]))


def _customers_that_withdrew(build: Published, withdrawn: Withdrawn) -> Ints:
    """Return the customers that withdrawals concern. One that had quit before the build has nothing in it."""
    sites = build.snapshot.sites
    return sites.id[sites.active & among(sites.id, np.array(list(withdrawn.sites), np.int64))]


def _without(links: LinkRows, gone: Flags) -> LinkRows:
    """Drop some links of whole pages, and number each page's others from 0 again."""
    kept = links.take(~gone)
    return LinkRows(kept.source, rank_in_run(kept.source), kept.target)


def _are_withdrawn(links: LinkRows, withdrawn: Withdrawn, customers: Ints) -> Flags:
    """Flag the withdrawn links. Only those that touch one of these `customers` are asked about.

    A chain has a million links, and most stay inside its site. Such a link is withdrawn only with one of its two
    pages, so each page is asked about once.
    """
    from_one, to_one = (np.isin(ids.site_of(end), customers) for end in (links.source, links.target))
    pages = distinct(links.source[from_one], links.target[to_one])
    gone = pages[np.array([withdrawn.has_page(page) for page in pages.tolist()], bool)]
    touches = from_one | to_one
    asked = links.take(touches)
    flags = among_sorted(asked.source, gone) | among_sorted(asked.target, gone)
    between_sites = ~flags & (ids.site_of(asked.source) != ids.site_of(asked.target))
    flags[between_sites] = [
        withdrawn.has_link(source, target) for source, _, target in asked.take(between_sites).tuples()
    ]
    touches[touches] = flags
    return touches
