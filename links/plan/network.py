"""Who serves where, and which directories reach whom: rules P1 to P4 before they multiply into pages.

These tables grow with the customers, not with the pages, so every pass can hold them whole.
"""

from dataclasses import dataclass, replace

import numpy as np

from links.arrays import Columns, Flags, Ints, among, batches, distinct, expand, matches
from links.graph import ids
from links.graph.listing_links import ListingLinks
from links.graph.snapshot import BranchTowns, ChainLocalities, Snapshot
from links.plan.areas import Areas
from links.plan.catalogue import NOWHERE, ActiveCatalogue, pair, unpair
from links.plan.rules import CodeRules
from links.plan.served import ServedLocalities, own_towns, served_localities
from links.plan.shown import nearest_localities, with_miles_as_shown

PAIRS_AT_ONCE = 500_000  # Of a service and a directory, most of which do not carry it. This bounds memory.


@dataclass(frozen=True, eq=False)
class Services(Columns):
    """One row per *service*, which is one keyword of one customer, in (customer, keyword) order.

    A listing has services too, though no pages: they say where directories list it.
    """

    customer: Ints
    keyword: Ints
    first_locality: Ints  # Where its localities start in `Network.areas`.
    page_count: Ints


@dataclass(frozen=True, eq=False)
class Reach(Columns):
    """One row for each service and each directory that covers its customer and carries its keyword, by service."""

    service: Ints
    directory: Ints
    listed: Flags  # The directory lists the customer (P3).
    links_in: Flags  # It does, and may link to it (L3). That takes pages, or a branch with a web page.
    links_out: Flags  # The customer may link to the directory (L3).
    pinned: Flags
    area: Ints  # What the branches that the directory covers serve. For a chain it may be less than all.
    first_locality: Ints
    page_count: Ints


class Network(ActiveCatalogue):
    """A catalogue with its served localities, services and reach worked out. All columns hold indexes, not row ids."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self.own_town = own_towns(self)  # Per branch.
        self.served = served_localities(self, self.own_town)  # Excluded localities are still among these.
        with_pages = _without_excluded_localities(self, self.served)
        self.nearest = nearest_localities(self, with_pages)  # Per branch.
        self.town = np.where(self.own_town == NOWHERE, self.nearest, self.own_town)  # Stands for a hidden address.
        self.served_with_pages = with_miles_as_shown(self, with_pages, self.town)
        self.areas = Areas(self, self.served_with_pages, self.own_town)
        self.rules = CodeRules(self, self.areas)
        self.services = _services(self, self.areas)
        self.listing_links = ListingLinks(snapshot).of_each(self.branches)  # Per branch.
        self._has_link = self.sites.has_pages[self.branch_customer] | (self.listing_links != "")
        with_link = np.bincount(self.branch_customer[self._has_link], minlength=len(self.sites))
        self.has_unlinked_branch: Flags = with_link < self.branch_counts  # Per site. Only a listing can have one.
        self.reach = _reach(self, self.areas, self.services, with_link > 0)
        listed = np.flatnonzero(self.reach.links_in)
        self._listed_by_directory = np.sort(pair(self.reach.directory[listed], listed))

    def listed_by(self, directories: Ints) -> Reach:
        """Return the rows of reach in which these ascending directories may link to a customer, by directory."""
        first = np.searchsorted(self._listed_by_directory, pair(directories, 0))
        _, found = expand(first, np.searchsorted(self._listed_by_directory, pair(directories + 1, 0)) - first)
        _, rows = unpair(self._listed_by_directory[found])
        return self.reach.take(rows)

    def reach_of(self, services: Ints, directories: Flags | None = None) -> Reach:
        """Return the rows of reach of these ascending services, with every directory or those flagged per site."""
        _, rows = matches(self.reach.service, services)
        return self.reach.take(rows if directories is None else rows[directories[self.reach.directory[rows]]])

    def has_target(self, source: Ints, target: Ints, locality: Ints) -> Flags:
        """Tell whether each link between two sites has anywhere to lead. A listing's shown branch needs a web page."""
        found = np.ones(len(target), bool)
        if self.has_unlinked_branch.any():
            rows = np.flatnonzero(self.has_unlinked_branch[target])
            found[rows] = self._has_link[self.areas.branch_shown(target[rows], source[rows], locality[rows])]
        return found

    def localities_of(self, rows: Services | Reach) -> tuple[Ints, Ints]:
        """List the pages of some services or rows of reach, as each page's index into `rows` and its locality."""
        owner, index = expand(rows.first_locality, rows.page_count)
        return owner, self.areas.locality[index]

    def most_pages(self) -> Ints:
        """Return, per site, the pages it would have if no two customers shared a directory's page."""
        reach, services, sites = self.reach, self.services, self.sites
        hosted = np.bincount(services.customer, services.page_count, len(sites)) * sites.has_pages
        return (hosted + np.bincount(reach.directory, reach.page_count * reach.links_in, len(sites))).astype(np.int64)

    def own_towns_by_id(self) -> Ints:
        """Return each branch's customer and own town as row ids, packed like a page id with no keyword."""
        return ids.pack(self.branches.customer, 0, self.localities.id[self.own_town])

    def snapshot_to_publish(self) -> Snapshot:
        """Return the snapshot with what page views must know of rule P1 to choose the branches that they show."""
        branch_id, locality_id, served = self.branches.id, self.localities.id, self.served_with_pages
        of_chains = served.take(self.branch_counts[served.customer] > 1)
        return replace(
            self.snapshot,
            branch_towns=BranchTowns(branch_id, locality_id[self.own_town], locality_id[self.nearest]),
            chain_localities=ChainLocalities(branch_id[of_chains.branch], locality_id[of_chains.locality]),
        )


def _without_excluded_localities(catalogue: ActiveCatalogue, served: ServedLocalities) -> ServedLocalities:
    """Drop the localities that staff excluded for a customer. No other locality takes their place."""
    exclusions = catalogue.snapshot.exclusions
    excluded = pair(catalogue.site_index(exclusions.customer), catalogue.locality_index(exclusions.locality))
    return served.take(~among(pair(served.customer, served.locality), excluded))


def _services(catalogue: ActiveCatalogue, areas: Areas) -> Services:
    """Find each customer's keywords: those it names and those of its categories, less its exclusions (P2)."""
    snapshot, keywords = catalogue.snapshot, catalogue.keywords
    named, exclusions, categories = snapshot.named_keywords, snapshot.exclusions, snapshot.site_categories

    by_category = np.argsort(keywords.category_id)
    member, of_category = matches(keywords.category_id[by_category], categories.category)
    pairs = distinct(
        pair(catalogue.site_index(named.customer), catalogue.keyword_index(named.keyword)),
        pair(catalogue.site_index(categories.site)[member], by_category[of_category]),
    )
    excluded = pair(catalogue.site_index(exclusions.customer), catalogue.keyword_index(exclusions.keyword))
    customer, keyword = unpair(pairs[(pairs >= 0) & ~among(pairs, excluded)])

    # A directory has categories too, but no branch, and so no rows in the areas.
    services = Services(customer, keyword, *areas.rows_of(customer, keywords.is_national[keyword]))
    return services.take(services.page_count > 0)


def carries(catalogue: ActiveCatalogue, directory: Ints, keyword: Ints) -> Flags:
    """Tell whether each directory carries its keyword (P4).

    The keyword must be in the directory's categories, if it has any, and be local unless the directory is national.
    """
    categories, keywords, sites = catalogue.snapshot.site_categories, catalogue.keywords, catalogue.sites
    chosen = pair(catalogue.site_index(categories.site), categories.category)
    chosen = chosen[among(categories.site, sites.id[sites.is_directory])]
    in_categories = among(pair(directory, keywords.category_id[keyword]), chosen)
    takes_all = ~among(sites.id, categories.site)
    return (in_categories | takes_all[directory]) & (sites.is_national[directory] | ~keywords.is_national[keyword])


def _opted_out(catalogue: ActiveCatalogue, direction: Flags, customer: Ints, directory: Ints) -> Flags:
    """Tell whether each customer has opted out of its directory, or of all (L3).

    `direction` flags the snapshot's opt-outs that count: the inbound ones or the outbound ones.
    """
    opt_outs, site_id = catalogue.snapshot.opt_outs.take(direction), catalogue.sites.id
    everywhere = among(site_id[customer], opt_outs.customer[opt_outs.directory == 0])
    here = among(pair(site_id[customer], site_id[directory]), pair(opt_outs.customer, opt_outs.directory))
    return everywhere | here


def _reach(catalogue: ActiveCatalogue, areas: Areas, services: Services, has_any_link: Flags) -> Reach:
    """Pair each service with the directories that cover and carry it, and apply opt-outs and pins (P3, L1 to L3).

    `has_any_link` flags the customers that have pages, or a web page at some branch.
    """
    opt_outs, pins = catalogue.snapshot.opt_outs, catalogue.snapshot.pins
    customer, directory = areas.covered.customer, areas.covered.directory
    listed = ~_opted_out(catalogue, opt_outs.inbound, customer, directory)
    links_in = listed & has_any_link[customer]
    links_out = catalogue.sites.has_pages[customer] & ~_opted_out(catalogue, opt_outs.outbound, customer, directory)
    pinned_pairs = pair(catalogue.site_index(pins.customer), catalogue.site_index(pins.directory))
    pinned = among(pair(customer, directory), pinned_pairs)

    def reach_of(some: slice) -> Reach:
        service, row = matches(customer, services.customer[some])
        service += some.start
        carried = carries(catalogue, directory[row], services.keyword[service])
        service, row = service[carried], row[carried]
        area = areas.covered.area[row]
        first, count = areas.rows_of(area, catalogue.keywords.is_national[services.keyword[service]])
        flags = listed[row], links_in[row], links_out[row], pinned[row]
        return Reach(service, directory[row], *flags, area, first, count).take(count > 0)

    covering = np.bincount(customer, minlength=len(catalogue.sites))[services.customer]
    return Reach.join([reach_of(some) for some in list(batches(covering, PAIRS_AT_ONCE)) or [slice(0, 0)]])
