"""What a snapshot calls for: the pages that must exist (P1 to P4) and the sites that may link to each other.

Everything here is in row ids and page ids. The largest thing held is one id per page.
"""

from dataclasses import dataclass

import numpy as np

from links.arrays import (
    NOTHING,
    Columns,
    Flags,
    Ints,
    among,
    among_sorted,
    distinct,
    find,
    matches,
    run_starts,
)
from links.graph import ids
from links.graph.snapshot import Snapshot
from links.verify.pairs import first_of, flatten, in_ranges, pair, second_of
from links.verify.service import Service
from links.verify.vetoes import Vetoes

KEYWORDS_AT_ONCE = 5000  # Customers' keywords to expand into pages at a time, which bounds memory.


def on_site(site: Ints | int, pages: Ints) -> Ints:
    """Return the ids of the pages with the same keywords and localities on another site. Site 0 drops the site."""
    return (site << ids.SITE_SHIFT) | (pages & ids.SITE_SPAN)


class SiteSet:
    """Some sites. Index it with any numbers to learn which are among them."""

    def __init__(self, members: Ints) -> None:
        self.members = members
        # The first and last flags stay False, and numbers out of range are clipped to them.
        self._flags = np.zeros(members.max(initial=0) + 2, bool)
        self._flags[members] = True

    def __getitem__(self, sites: Ints) -> Flags:
        return self._flags.take(sites, mode="clip")


@dataclass(frozen=True, eq=False)
class Coverage(Columns):
    """One row for each directory and each customer that it covers, sorted by customer and then directory."""

    customer: Ints
    directory: Ints
    listed: Flags  # P3
    links_out: Flags  # L3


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
        self.coverage = Coverage(customer, directory, ~inbound, ~outbound & ~self.listings[customer])

        self._customer_keywords = self._keywords_of_customers()
        self.customer_pages = self._pages_of_customers()  # With those that listings would have, which links name.
        given = [distinct(on_site(one, self.listed_pages(one))) for one in directories.id.tolist()]
        self.directory_pages: Ints = np.concatenate([NOTHING, *given])  # P4
        carried = [ids.keyword_of(pages)[run_starts(ids.keyword_of(pages))] for pages in given]
        directory, keyword = flatten(directories.id, carried)
        self._directory_keywords = np.sort(pair(keyword, directory))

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
        return self.service.serves_within(ids.site_of(customer_pages), directory, ids.locality_of(customer_pages))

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

    def listed_pages(self, directory: int) -> Ints:
        """Return the customers' pages that this directory may link to. Each gives it a page (P3, P4)."""
        customer = self.coverage.customer[self.coverage.listed & (self.coverage.directory == directory)]
        _, starts = in_ranges(self._customer_keywords, ids.pack(customer, 0, 0), ids.pack(customer, 0, ids.SITE_SPAN))
        starts = starts[self.carries(np.full(len(starts), directory), ids.keyword_of(starts))]
        of_chain = self.chains[ids.site_of(starts)]
        _, pages = in_ranges(self.customer_pages, starts[~of_chain], starts[~of_chain] | ids.LIST)
        # A chain may have thousands of localities, and only a few of them here.
        index, locality = self.service.localities_met(ids.site_of(starts[of_chain]), directory)
        met = starts[of_chain][index] | locality
        pages = np.concatenate([pages, met[among_sorted(met, self.customer_pages)]])
        return pages[self.may_link(on_site(directory, pages), ids.site_of(pages))]

    def may_link(self, directory_pages: Ints, customer: Ints) -> Flags:
        """Tell whether each page's link to a customer that it lists has anywhere to lead, and is not vetoed."""
        return self.has_target(directory_pages, customer) & self.vetoes.allow(directory_pages, customer)

    def has_target(self, directory_pages: Ints, customer: Ints) -> Flags:
        """Tell whether each customer has pages, or a web page at the branch that the directory's page shows."""
        return self.service.has_target(customer, ids.site_of(directory_pages), ids.locality_of(directory_pages))

    def pages_between(self, lowest: int, highest: int) -> Ints:
        """Return the ascending ids of the pages that must exist in an inclusive range of ids."""
        tables = (self.customer_pages, self.directory_pages)
        found = distinct(
            *(pages[pages.searchsorted(lowest) : pages.searchsorted(highest, "right")] for pages in tables)
        )
        return found[~self.listings[ids.site_of(found)]]

    def exists(self, pages: Ints) -> Flags:
        """Tell which of these pages the snapshot calls for. A listing's count, though none is stored."""
        of_customer = self.customers[ids.site_of(pages)]
        found = np.empty(len(pages), bool)
        found[of_customer] = among_sorted(pages[of_customer], self.customer_pages)
        found[~of_customer] = among_sorted(pages[~of_customer], self.directory_pages)
        return found

    def twins(self, customer_pages: Ints, coverage: Coverage) -> tuple[Ints, Ints]:
        """Find the directories in `coverage` that have a page with each page's keyword and locality (L2).

        Returns two columns: an index into `customer_pages`, and a directory.
        """
        customer = ids.site_of(customer_pages)
        of_chain, of_others = np.flatnonzero(self.chains[customer]), np.flatnonzero(~self.chains[customer])
        index, row = matches(coverage.customer, customer[of_others])
        # Hundreds of directories may cover a chain, and only a few of them where one page is.
        chain_index, met = self.service.directories_met(customer[of_chain], ids.locality_of(customer_pages[of_chain]))
        chain_page = of_chain[chain_index]
        in_coverage = among_sorted(pair(customer[chain_page], met), pair(coverage.customer, coverage.directory))
        page = np.concatenate([of_others[index], chain_page[in_coverage]])
        directory = np.concatenate([coverage.directory[row], met[in_coverage]])
        found = among_sorted(on_site(directory, customer_pages[page]), self.directory_pages)
        return page[found], directory[found]

    def directories_with(self, keyword: Ints) -> tuple[Ints, Ints]:
        """Find the directories that have any page for each keyword, as an index into `keyword` and a directory."""
        index, found = in_ranges(self._directory_keywords, pair(keyword, 0), pair(keyword, ids.MAX_SITE))
        return index, second_of(found)
