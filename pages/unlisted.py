"""Finds the published pages that sitemaps must leave out, because a withdrawal has made them gone or `noindex`.

It narrows the search to the pages that a withdrawal can touch, and then judges each as a page view would.
"""

from collections import defaultdict

from links.arrays import Ints
from links.graph import ids
from links.graph.dictionary import PublishedSite
from pages import reader
from pages.edition import Edition
from pages.listings import entries_of

# A page's subject is its keyword and its locality. This maps a keyword's row id to those of localities.
Subjects = dict[int, set[int]]


def unlisted_pages(edition: Edition, site: PublishedSite) -> frozenset[int]:
    """Return the ids of a site's pages that have become gone or `noindex` since the build."""
    search = _newly_thin_pages if site.is_directory else _gone_pages
    return edition.remember(("unlisted", site.id), lambda: search(edition, site))


def _gone_pages(edition: Edition, customer: PublishedSite) -> frozenset[int]:
    """Return a customer's withdrawn pages, and each keyword list or home that they leave empty."""
    withdrawn = edition.withdrawn
    if customer.id not in withdrawn.sites:
        return frozenset()
    by_entry = _pages_by_home_entry(edition, customer.id)
    gone: set[int] = set()
    for entry, pages in by_entry.items():
        lost = set(pages).difference(withdrawn.remaining(entry, pages))
        gone.update(lost)
        if len(lost) == len(pages):
            gone.add(entry)
    if gone.issuperset(by_entry):
        gone.add(ids.home_of(customer.id))
    return frozenset(gone)


def _newly_thin_pages(edition: Edition, directory: PublishedSite) -> frozenset[int]:
    """Return a directory's pages that withdrawals have left with too few businesses to be indexed."""
    subjects = edition.remember("subjects", lambda: _subjects_losing_customers(edition))
    if not subjects:
        return frozenset()
    # A directory's page links to a customer's page on the same subject (L2).
    suspects = [
        ids.pack(directory.id, keyword, locality)
        for keyword in map(ids.keyword_of, _home_entries(edition, directory.id))
        for locality in subjects.get(keyword, ())
    ]
    return frozenset(
        page
        for page, targets in zip(suspects, reader.stored_targets(edition, suspects), strict=True)
        if targets is not None and edition.links_of(directory, page, targets).noindex
    )


def _subjects_losing_customers(edition: Edition) -> Subjects:
    """Return the subject of every page that a directory may have lost a link to since the build."""
    subjects: Subjects = defaultdict(set)
    branches = edition.withdrawn.branches
    # Of a chain's many pages, only those that its closed branches served are in doubt.
    for chain in branches.reduced - branches.emptied:
        localities = branches.localities_of_closed(chain)
        for entry in _home_entries(edition, chain):
            subjects[ids.keyword_of(entry)].update(localities if ids.is_list(entry) else [ids.NO_LOCALITY])
    for customer in _withdrawn_since_the_build(edition):
        for entry, pages in _pages_by_home_entry(edition, customer).items():
            subjects[ids.keyword_of(entry)].update(map(ids.locality_of, pages))
    return subjects


def _withdrawn_since_the_build(edition: Edition) -> set[int]:
    """Return the customers with a quit, inbound opt-out or exclusion that is new to the build, or no branch left.

    Listings that may now show a branch with no web page are among them.
    """
    now, sites = edition.withdrawn, edition.dictionary.sites
    opt_outs, exclusions = edition.dictionary.snapshot.opt_outs, edition.dictionary.snapshot.exclusions
    inbound = opt_outs.take(opt_outs.inbound)
    new_pairs = [
        *(now.inbound - _pairs(inbound.customer, inbound.directory)),
        *(now.excluded_keywords - _pairs(exclusions.customer, exclusions.keyword)),
        *(now.excluded_localities - _pairs(exclusions.customer, exclusions.locality)),
    ]
    customers = now.quit | now.branches.emptied | now.branches.unsettled | {customer for customer, _ in new_pairs}
    return {customer for customer in customers if customer in sites and sites[customer].active}


def _pairs(left: Ints, right: Ints) -> set[tuple[int, int]]:
    return set(zip(left.tolist(), right.tolist(), strict=True))


def _home_entries(edition: Edition, site: int) -> tuple[int, ...]:
    """Return what a site's home links to: its keyword lists and its national keywords' pages."""
    return entries_of(edition, [ids.home_of(site)])[0]


def _pages_by_home_entry(edition: Edition, site: int) -> dict[int, tuple[int, ...]]:
    """Map each keyword list on a site's home to its local pages, and each national keyword's page to itself."""
    entries = _home_entries(edition, site)
    return {
        entry: targets if ids.is_list(entry) else (entry,)
        for entry, targets in zip(entries, entries_of(edition, entries), strict=True)
    }
