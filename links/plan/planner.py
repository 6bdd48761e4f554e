"""Plans the pages of some sites, and the links of all or some of those pages, in order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from links.arrays import Ints, distinct, matches
from links.errors import Refusal
from links.graph import ids
from links.graph.entries import SHOWN, Entries
from links.plan import between
from links.plan.between import Contenders
from links.plan.catalogue import pair
from links.plan.counterparts import counterparts
from links.plan.inside import InsideLinks, Lineups
from links.plan.network import Network, Reach
from links.plan.slots import Reason, Slots

MAX_SITE_PAGES = 10_000_000

# How many shown slots other sites can take. Two are kept on a directory's page, for the ring (L7) and
# for a directory of the other scope (L8); further candidates come after those.
CUSTOMERS_FIRST = SHOWN - 2
DIRECTORIES_FIRST = 3


@dataclass(frozen=True)
class PassPlan:
    """What a pass produces. The last two hold the ids of a directory and a customer, joined by `catalogue.pair`."""

    links: Entries
    reserved: Ints  # L9: the customer's reserved page there is among those planned.
    left_out: Ints  # It is, and it is full.


@dataclass(frozen=True)
class SitePages:
    """All the pages of some sites, before any has a link."""

    network: Network
    codes: Ints  # Ascending.
    ids: Ints  # In the order of `codes`.
    listed: Reach  # The services that the sites' directories list, by directory.
    outbound: Reach  # The directories that the sites' customers may link to, by service.

    @cached_property
    def ascending_ids(self) -> Ints:
        return np.sort(self.ids)

    @cached_property
    def lineups(self) -> Lineups:
        return Lineups.of(self.network, self.codes, self.ids)

    def contenders_for(self, codes: Ints) -> Contenders:
        """Find the other sites that compete for the slots of the pages with these ascending codes."""
        return between.contenders(self.network, codes, self.listed, self.outbound)


def plan(network: Network, site_ids: Ints) -> PassPlan:
    """Plan all pages and links of these sites. Listings, and those that are not active, get no pages."""
    pages = pages_of_sites(network, site_ids)
    return plan_pages(pages, pages.codes)


def plan_pages(pages: SitePages, codes: Ints) -> PassPlan:
    """Plan the links of the pages with these ascending codes. They are the same whichever others are planned."""
    network, contenders = pages.network, pages.contenders_for(codes)
    slots = Slots(len(codes), network.options.links_per_page)
    fill_slots(pages, codes, contenders, slots)

    page_ids = network.page_ids(codes)
    order = np.argsort(page_ids)
    targets = slots.target[order]
    links = Entries(page_ids[order], slots.used[order], targets[targets != 0])
    return PassPlan(links, *_reserved_and_left_out(network, contenders, slots))


def pages_of_sites(network: Network, site_ids: Ints) -> SitePages:
    """Work out which pages these sites have (P2, P4)."""
    sites = np.flatnonzero(np.isin(network.sites.id, site_ids))
    _, services = matches(network.services.customer, sites[network.sites.has_pages[sites]])
    own = network.services.take(services)
    owner, locality = network.localities_of(own)
    customer_codes = ids.pack(own.customer[owner], own.keyword[owner], locality)

    listed, outbound = network.listed_by(sites), network.reach_of(services)
    codes = distinct(customer_codes, between.directory_pages(network, listed))
    return SitePages(network, codes, network.page_ids(codes), listed, outbound.take(outbound.links_out))


def fill_slots(pages: SitePages, codes: Ints, contenders: Contenders, slots: Slots) -> None:
    """Fill a row of slots for each code. The steps are in the rules' precedence, which is a page's order of links."""
    network = pages.network
    customers = between.customers_of_directories(network, contenders)
    directories = between.directories_of_customers(network, codes, contenders.outbound)
    inside = InsideLinks(pages.lineups, codes, slots)

    slots.add_ranked(customers.best(CUSTOMERS_FIRST), Reason.DRAW)
    slots.add_ranked(directories.best(DIRECTORIES_FIRST), Reason.DIRECTORY)
    inside.add_ring()
    slots.add_ranked(counterparts(network, codes, contenders), Reason.COUNTERPART)
    slots.add_ranked(customers.after(CUSTOMERS_FIRST), Reason.DRAW)
    inside.add_related()
    inside.add_unrelated()
    slots.add_ranked(directories.after(DIRECTORIES_FIRST), Reason.DIRECTORY)
    for others in between.other_directories(network, codes, slots):
        slots.add_ranked(others, Reason.OTHER_DIRECTORY)


def _reserved_and_left_out(network: Network, contenders: Contenders, slots: Slots) -> tuple[Ints, Ints]:
    """Pair the directory and the customer of each reserved page, and of each that does not show its customer (L9)."""
    reserved = contenders.inbound.take(contenders.is_reserved)
    shown = slots.target[contenders.page[contenders.is_reserved], :SHOWN]
    directory, customer = network.sites.id[reserved.directory], network.sites.id[reserved.customer]
    is_missing = ~(ids.site_of(shown) == customer[:, None]).any(axis=1)
    pairs = pair(directory, customer)
    return pairs, pairs[is_missing]


def check_site_sizes(network: Network) -> None:
    """Refuse a catalogue in which one site could have more pages than a pass can line up."""
    pages = network.most_pages()
    if pages.max(initial=0) > MAX_SITE_PAGES:
        raise Refusal(
            f"{network.sites.domain[pages.argmax()]} would be built from {pages.max():,} customer pages; the limit "
            f"for one site is {MAX_SITE_PAGES:,}. Give it fewer categories, or split it."
        )
