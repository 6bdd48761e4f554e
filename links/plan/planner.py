"""Plans one pass: the pages of some whole sites, and their links in order."""

from dataclasses import dataclass

import numpy as np

from links.arrays import Flags, Ints, distinct
from links.errors import Refusal
from links.graph import ids
from links.graph.entries import SHOWN, Entries
from links.plan import between
from links.plan.inside import InsideLinks
from links.plan.network import Network, Reach
from links.plan.slots import Reason, Slots

LINKS_PER_PASS = 1_000_000
MAX_SITE_PAGES = 10_000_000

# How many shown slots other sites can take. Two are kept on a directory's page, for the ring (L7) and
# for a directory of the other scope (L8); further candidates come after those.
CUSTOMERS_FIRST = SHOWN - 2
DIRECTORIES_FIRST = 3


@dataclass(frozen=True)
class PassPlan:
    """What a pass produces."""

    links: Entries
    left_out: list[tuple[int, int]]  # L9: the ids of a directory and a customer whose reserved page there is full.


@dataclass(frozen=True)
class Contenders:
    """The other sites that compete for the slots of some pages."""

    listed: Reach  # The services that the pass's directories list.
    inbound: between.Meetings  # The customers' pages that the directories' pages may link to.
    is_pinned: Flags  # Per inbound meeting.
    is_reserved: Flags  # Per inbound meeting: it is on the customer's reserved page (L9).
    outbound: Reach  # The directories that cover the services of the pass's customers.


@dataclass(frozen=True)
class PassPages:
    """All the pages of some sites, before any has a link. The planner's `page` arrays are indexes into these."""

    codes: Ints  # Ascending.
    ids: Ints  # In the order of `codes`.
    contenders: Contenders


def plan(network: Network, site_ids: Ints) -> PassPlan:
    """Plan the pages and links of these sites. Listings, and those that are not active, get no pages."""
    pages = pages_of_sites(network, site_ids)
    slots = Slots(len(pages.codes), network.options.links_per_page)
    fill_slots(network, pages, pages.contenders, slots)

    order = np.argsort(pages.ids)
    targets = slots.target[order]
    links = Entries(pages.ids[order], slots.used[order], targets[targets != 0])
    return PassPlan(links, _left_out(network, pages, slots))


def pages_of_sites(network: Network, site_ids: Ints) -> PassPages:
    """Work out which pages these sites have (P2, P4), and who competes for those pages' slots."""
    in_pass = np.isin(network.sites.id, site_ids)
    reach, services = network.reach, network.services

    service_in_pass = (in_pass & network.sites.has_pages)[services.customer]
    own = services.take(np.flatnonzero(service_in_pass))
    owner, locality = network.localities_of(own)
    customer_codes = ids.pack(own.customer[owner], own.keyword[owner], locality)

    listed = reach.take(np.flatnonzero(in_pass[reach.directory] & reach.links_in))
    listed = listed.take(np.argsort(listed.directory, kind="stable"))
    inbound = between.inbound_meetings(network, listed)
    codes = distinct(customer_codes, inbound.code_on(inbound.directory))

    contenders = Contenders(
        listed,
        inbound,
        is_pinned=listed.pinned[inbound.reach],
        is_reserved=between.reserved_pages(network, inbound),
        outbound=reach.take(np.flatnonzero(service_in_pass[reach.service])),
    )
    return PassPages(codes, network.page_ids(codes), contenders)


def fill_slots(network: Network, pages: PassPages, contenders: Contenders, slots: Slots) -> None:
    """Fill the pages' free slots. The order of the steps is the rules' precedence, and the order of a page's links."""
    codes = pages.codes
    customers = between.customers_of_directories(
        network, codes, contenders.inbound, contenders.is_pinned, contenders.is_reserved
    )
    directories = between.directories_of_customers(network, codes, contenders.outbound)
    inside = InsideLinks(codes, pages.ids, slots)

    slots.add_ranked(customers.best(CUSTOMERS_FIRST), Reason.DRAW)
    slots.add_ranked(directories.best(DIRECTORIES_FIRST), Reason.DIRECTORY)
    inside.add_ring()
    slots.add_ranked(between.counterparts(network, codes, contenders.listed).best(1), Reason.COUNTERPART)
    slots.add_ranked(customers.after(CUSTOMERS_FIRST), Reason.DRAW)
    inside.add_related()
    inside.add_unrelated()
    slots.add_ranked(directories.after(DIRECTORIES_FIRST), Reason.DIRECTORY)
    slots.add_ranked(between.other_directories(network, codes, slots), Reason.OTHER_DIRECTORY)


def _left_out(network: Network, pages: PassPages, slots: Slots) -> list[tuple[int, int]]:
    """Return the ids of each directory and customer whose reserved page there does not show the customer (L9)."""
    reserved = pages.contenders.inbound.take(pages.contenders.is_reserved)
    shown = slots.target[np.searchsorted(pages.codes, reserved.code_on(reserved.directory)), :SHOWN]
    directory, customer = network.sites.id[reserved.directory], network.sites.id[reserved.customer]
    missing = ~(ids.site_of(shown) == customer[:, None]).any(axis=1)
    return list(zip(directory[missing].tolist(), customer[missing].tolist(), strict=True))


def check_site_sizes(network: Network) -> None:
    """Refuse a catalogue in which one site could have more pages than a pass can hold."""
    pages = network.most_pages()
    if pages.max(initial=0) > MAX_SITE_PAGES:
        raise Refusal(
            f"{network.sites.domain[pages.argmax()]} would be built from {pages.max():,} customer pages; the limit "
            f"for one site is {MAX_SITE_PAGES:,}. Give it fewer categories, or split it."
        )


def cut_passes(site_ids: Ints, links: Ints) -> list[Ints]:
    """Cut ascending site ids, with about this many links each, into passes. A site is never split."""
    passes, first, size = [], 0, 0
    for index, site_links in enumerate(links.tolist()):
        if size and size + site_links > LINKS_PER_PASS:
            passes.append(site_ids[first:index])
            first, size = index, 0
        size += site_links
    if len(site_ids):
        passes.append(site_ids[first:])
    return passes
