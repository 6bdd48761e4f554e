"""What a snapshot calls for: the pages that must exist (P1 to P4) and the sites that may link to each other.

Everything here is in row ids and page ids. What is held grows with the pages, and with the pairs of a
customer and a directory that covers it. Whatever multiplies the two comes in batches.
"""

from collections.abc import Iterator

import numpy as np

from links.arrays import NOTHING, Flags, Ints, among, among_sorted, distinct, find, matches, run_starts, runs
from links.graph import ids
from links.graph.snapshot import Snapshot
from links.verify.batches import in_ranges_by_batch, join_batches
from links.verify.pairs import between, first_of, in_ranges, pair, second_of
from links.verify.service import Service
from links.verify.vetoes import Vetoes

KEYWORDS_AT_ONCE = 5000  # Customers' keywords to expand into pages at a time, which bounds memory.
PAGES_AT_ONCE = 100_000
SITE_BITS = ids.MAX_SITE.bit_length()


def on_site(site: Ints | int, pages: Ints | int) -> Ints:
    """Return the ids of the pages with the same keywords and localities on another site. Site 0 drops the site."""
    return np.asarray((site << ids.SITE_SHIFT) | (pages & ids.SITE_SPAN))


def _indexes_of(pages: Ints) -> tuple[Ints, Ints]:
    """Return two ascending arrays in which to find the sites that have these pages, by keyword and by place.

    The first has pairs of a keyword and a site. The second has the pages' ids with the site moved to the lowest bits.
    """
    by_keyword, by_place = [NOTHING], np.empty(len(pages), np.int64)
    for first in range(0, len(pages), PAGES_AT_ONCE):
        batch = slice(first, first + PAGES_AT_ONCE)
        site = ids.site_of(pages[batch])
        by_place[batch] = on_site(0, pages[batch]) << SITE_BITS | site
        carried = pair(ids.keyword_of(pages[batch]), site)
        by_keyword.append(carried[run_starts(carried)])
    by_place.sort()
    return distinct(*by_keyword), by_place


class SiteSet:
    """Some sites. Index it with any numbers to learn which are among them."""

    def __init__(self, members: Ints) -> None:
        self.members = members
        # The first and last flags stay False, and numbers out of range are clipped to them.
        self._flags = np.zeros(members.max(initial=0) + 2, bool)
        self._flags[members] = True

    def __getitem__(self, sites: Ints) -> Flags:
        return self._flags.take(sites, mode="clip")


class Expected:
    """The pages that a snapshot calls for, and the questions that the checks put to it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        active = snapshot.sites.take(snapshot.sites.active)
        customers, directories = active.take(~active.is_directory), active.take(active.is_directory)
        self.customers, self.directories = SiteSet(customers.id), SiteSet(directories.id)
        self.listings = SiteSet(customers.id[~customers.has_pages])
        self.national = SiteSet(directories.id[directories.is_national])
        self.keywords = snapshot.keywords.take(snapshot.keywords.active)

        self.service = Service(snapshot)
        self.chains = SiteSet(self.service.chains)
        self.served = distinct(pair(self.service.customer, self.service.locality))  # P1.
        self.vetoes = Vetoes(snapshot, self.service)

        customer, directory = first_of(self.service.covered), second_of(self.service.covered)
        inbound, outbound = self.opted_out(customer, directory)
        self._listed = np.sort(pair(directory, customer)[~inbound])  # P3
        self._linking_out = self.service.covered[~outbound & ~self.listings[customer]]  # L3

        self._customer_keywords = self._keywords_of_customers()
        self.customer_pages = self._pages_of_customers()  # With those that listings would have, which links name.
        # P4, and for each of those pages how many customers it may link to.
        self.directory_pages, self.customers_listed = self._pages_of_directories(directories.id)
        self._directory_keywords, self._directories_by_place = _indexes_of(self.directory_pages)

    def _keywords_of_customers(self) -> Ints:
        """Return each customer's named keywords and those of its categories, packed as page ids with no locality."""
        named, categories = self.snapshot.named_keywords, self.snapshot.site_categories
        keywords = self.keywords.take(np.argsort(self.keywords.category_id))
        member, keyword = matches(keywords.category_id, categories.category)
        customer = np.concatenate([named.customer, categories.site[member]])
        keyword = np.concatenate([named.keyword, keywords.id[keyword]])
        is_open = among(customer, self.service.branches.customer)
        return distinct(ids.pack(customer, keyword, 0)[is_open & among(keyword, keywords.id)])

    def _pages_of_customers(self) -> Ints:
        """Return the ascending ids of all customers' pages, less their exclusions (P2)."""
        parts = [NOTHING]
        for starts in np.array_split(self._customer_keywords, len(self._customer_keywords) // KEYWORDS_AT_ONCE + 1):
            national = among(ids.keyword_of(starts), self.keywords.id[self.keywords.is_national])
            customer = ids.site_of(starts[~national])
            owner, served = in_ranges(self.served, pair(customer, 0), pair(customer, ids.LIST))
            pages = distinct(starts[national], starts[~national][owner] | second_of(served))
            parts.append(pages[~self.excluded(pages)])
        return np.concatenate(parts)

    def _pages_of_directories(self, directories: Ints) -> tuple[Ints, Ints]:
        """Return the ascending ids of the directories' pages (P4), and how many customers each may link to."""
        given = [self._pages_of_directory(directory) for directory in directories.tolist()]
        every_page = np.concatenate([NOTHING, *(pages for pages, _ in given)])
        return every_page, np.concatenate([np.empty(0, np.int32), *(counts for _, counts in given)])

    def _pages_of_directory(self, directory: int) -> tuple[Ints, Ints]:
        """Return one directory's part of `_pages_of_directories`."""
        found, counted = [NOTHING], [NOTHING]
        for listed in self.listed_pages(directory):
            given = np.sort(on_site(directory, listed))
            starts, counts = runs(given)
            found.append(given[starts])
            counted.append(counts)
        pages = distinct(*found)  # A page's customers may have come in several batches.
        totals = np.bincount(pages.searchsorted(np.concatenate(found)), np.concatenate(counted))
        return pages, totals.astype(np.int32)

    def excluded(self, pages: Ints) -> Flags:
        """Tell which of these pages have a keyword or a locality that is excluded for their customer."""
        rows, site = self.snapshot.exclusions, ids.site_of(pages)
        keywords = pair(rows.customer, rows.keyword)[rows.keyword != 0]
        localities = pair(rows.customer, rows.locality)[rows.locality != 0]
        by_keyword = among(pair(site, ids.keyword_of(pages)), keywords)
        return by_keyword | among(pair(site, ids.locality_of(pages)), localities)

    def opted_out(self, customer: Ints, directory: Ints) -> tuple[Flags, Flags]:
        """Tell whether each customer refuses links from its directory, and whether it refuses links to it (L3)."""
        rows = self.snapshot.opt_outs

        def refuses(direction: Flags) -> Flags:
            refused = pair(rows.customer, rows.directory)[direction]  # Directory 0 stands for all.
            return among(pair(customer, directory), refused) | among(pair(customer, 0), refused)

        return refuses(rows.inbound), refuses(rows.outbound)

    def covers(self, directory: Ints, customer: Ints) -> Flags:
        """Tell whether each directory covers a branch of its customer: by its country, and its radius if local (L2)."""
        return among_sorted(pair(customer, directory), self.service.covered)

    def reaches(self, directory: Ints, customer_pages: Ints) -> Flags:
        """Tell whether a branch that each directory covers serves the locality of its customer's page (P3, L2).

        The pages must exist, and the directories must cover their customers.
        """
        reached = ~self.chains[ids.site_of(customer_pages)]  # Only a chain can be covered in part.
        of_chain = np.flatnonzero(~reached)
        chain, _, locality = ids.unpack(customer_pages[of_chain])
        reached[of_chain] = self.service.serves_within(chain, directory[of_chain], locality)
        return reached

    def carries(self, directory: Ints, keyword: Ints) -> Flags:
        """Tell whether each directory carries its keyword (P4).

        The keyword must be in the directory's categories, if it has any, and be local unless the directory is
        national.
        """
        categories = self.snapshot.site_categories
        categories = categories.take(self.directories[categories.site])
        row, carried = find(self.keywords.id, keyword)
        directory, row = directory[carried], row[carried]
        chosen = among(pair(directory, self.keywords.category_id[row]), pair(categories.site, categories.category))
        in_scope = self.national[directory] | ~self.keywords.is_national[row]
        carried[carried] = in_scope & (chosen | ~among(directory, categories.site))
        return carried

    def listed_pages(self, directory: int, lowest: int = 0, highest: int = ids.SITE_SPAN) -> Iterator[Ints]:
        """Yield, in batches, the customers' pages that this directory may link to. Each gives it a page (P3, P4).

        `lowest` and `highest` narrow them to those for an inclusive range of the directory's page ids. Each
        customer's pages come in ascending order.
        """
        customer = second_of(self._listed[between(self._listed, pair(directory, 0), pair(directory, ids.MAX_SITE))])
        _, starts = in_ranges(
            self._customer_keywords, on_site(customer, lowest & ~ids.LIST), on_site(customer, highest)
        )
        starts = starts[self.carries(np.full(len(starts), directory), ids.keyword_of(starts))]
        starts = starts[np.argsort(ids.keyword_of(starts), kind="stable")]  # So that few pages span two batches.
        first = np.maximum(starts, on_site(ids.site_of(starts), lowest))
        last = np.minimum(starts | ids.LIST, on_site(ids.site_of(starts), highest))
        most_pages = self.customer_pages.searchsorted(last, "right") - self.customer_pages.searchsorted(first)
        for batch in join_batches(most_pages):
            pages = self._pages_reached(directory, first[batch], last[batch])
            yield pages[self.may_link(on_site(directory, pages), ids.site_of(pages))]

    def _pages_reached(self, directory: int, first: Ints, last: Ints) -> Ints:
        """Return the pages that a directory reaches in some ranges, each within one keyword of a covered customer."""
        of_chain = self.chains[ids.site_of(first)]
        _, pages = in_ranges(self.customer_pages, first[~of_chain], last[~of_chain])
        # A chain may have thousands of localities, and only a few of them here.
        first, last = first[of_chain], last[of_chain]
        index, locality = self.service.localities_met(ids.site_of(first), directory)
        met = first[index] & ~ids.LIST | locality
        met = met[(first[index] <= met) & (met <= last[index])]
        return np.concatenate([pages, met[among_sorted(met, self.customer_pages)]])

    def lists(self, directory: Ints, customer_pages: Ints) -> Flags:
        """Tell whether each customer's page, which must exist, is one of its directory's `listed_pages`.

        The directory must have a page with the same keyword and locality.
        """
        found = among_sorted(pair(directory, ids.site_of(customer_pages)), self._listed)
        directory, pages = directory[found], customer_pages[found]
        reached = self.reaches(directory, pages)
        reached[reached] = self.may_link(on_site(directory, pages)[reached], ids.site_of(pages[reached]))
        found[found] = reached
        return found

    def may_link_out(self, customer_pages: Ints, directory: Ints) -> Flags:
        """Tell whether each customer's page may link to its twin on a directory. Both must exist (L2, L3)."""
        allowed = among_sorted(pair(ids.site_of(customer_pages), directory), self._linking_out)
        allowed &= self.reaches(directory, customer_pages)
        allowed[allowed] = self.vetoes.allow(customer_pages[allowed], directory[allowed])
        return allowed

    def may_link(self, directory_pages: Ints, customer: Ints) -> Flags:
        """Tell whether each page's link to a customer that it lists has anywhere to lead, and is not vetoed."""
        return self.has_target(directory_pages, customer) & self.vetoes.allow(directory_pages, customer)

    def has_target(self, directory_pages: Ints, customer: Ints) -> Flags:
        """Tell whether each customer has pages, or a web page at the branch that the directory's page shows."""
        return self.service.has_target(customer, ids.site_of(directory_pages), ids.locality_of(directory_pages))

    def pages_between(self, lowest: int, highest: int) -> Ints:
        """Return the ascending ids of the pages that must exist in an inclusive range of ids."""
        tables = (self.customer_pages, self.directory_pages)
        found = distinct(*(pages[between(pages, lowest, highest)] for pages in tables))
        return found[~self.listings[ids.site_of(found)]]

    def exists(self, pages: Ints) -> Flags:
        """Tell which of these pages the snapshot calls for. A listing's count, though none is stored."""
        of_customer = self.customers[ids.site_of(pages)]
        found = np.empty(len(pages), bool)
        found[of_customer] = among_sorted(pages[of_customer], self.customer_pages)
        found[~of_customer] = among_sorted(pages[~of_customer], self.directory_pages)
        return found

    def twins(self, pages: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Find the directories that have a page with each page's keyword and locality (L2).

        Yields batches of two columns: an index into `pages`, and a directory.
        """
        places = on_site(0, pages) << SITE_BITS
        for index, found in in_ranges_by_batch(self._directories_by_place, places, places | ids.MAX_SITE):
            yield index, found & ids.MAX_SITE

    def directories_with(self, keyword: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Find the directories that have any page for each keyword.

        Yields batches of two columns: an index into `keyword`, and a directory.
        """
        for index, found in in_ranges_by_batch(self._directory_keywords, pair(keyword, 0), pair(keyword, ids.MAX_SITE)):
            yield index, second_of(found)
