"""Plans a few pages of one site, and records why each slot was filled and which candidates lost.

The slots are filled by `planner.fill_slots`, as in a build, so a trace cannot disagree with one.
"""

from dataclasses import dataclass, replace

import numpy as np

from links.arrays import Columns, Flags, Ints, among, distinct
from links.graph import ids
from links.plan.network import Network
from links.plan.planner import Contenders, fill_slots, pages_of_sites
from links.plan.slots import Candidates, Reason, Slots


@dataclass(frozen=True, eq=False)
class Trace(Columns):
    """Every target that the planner offered to some pages, grouped by page, in the order of the offers."""

    source: Ints  # A page id.
    target: Ints  # A page id.
    position: Ints  # From 0. A candidate that lost has `links_per_page` or more.
    reason: Ints  # A `Reason`.
    is_reserved: Flags  # L9: the source is the target customer's reserved page, whether or not it is pinned too.


class RecordingSlots(Slots):
    """Slots that take links for the wanted pages only, and remember every offer made to those."""

    def __init__(self, page_ids: Ints, wanted: Flags, per_page: int) -> None:
        super().__init__(len(page_ids), per_page)
        self.page_ids, self.wanted = page_ids, wanted
        self.used[~wanted] = per_page  # A page that starts full costs the planner no work.
        self.offers: list[Trace] = []

    def add(self, page: Ints, target: Ints, reason: Reason) -> None:
        self._record(page, target, self.used[page], reason)
        super().add(page, target, reason)

    def add_ranked(self, candidates: Candidates, reason: Reason) -> None:
        self._record(candidates.page, candidates.target, self.used[candidates.page] + candidates.rank, reason)
        super().add_ranked(candidates, reason)

    def _record(self, page: Ints, target: Ints, position: Ints, reason: Reason) -> None:
        rows = np.flatnonzero(self.wanted[page])
        reasons, is_reserved = np.full(len(rows), reason, np.int64), np.zeros(len(rows), bool)
        self.offers.append(Trace(self.page_ids[page[rows]], target[rows], position[rows], reasons, is_reserved))


def trace_pages(network: Network, site_id: int, page_ids: Ints) -> Trace:
    """Plan these pages of one site, and return all that was offered to them. Pages that it lacks are ignored.

    The site's other pages are enumerated, because links inside it lead to them, but none of their slots is filled.
    """
    pages = pages_of_sites(network, np.array([site_id]))
    wanted = among(pages.ids, page_ids)
    contenders = _contenders_for(network, pages.contenders, pages.codes[wanted])
    slots = RecordingSlots(pages.ids, wanted, network.options.links_per_page)
    fill_slots(network, pages, contenders, slots)

    trace = Trace.join(slots.offers)
    # Pins, reserved pages and the draw share one ranking, which `fill_slots` offers as the draw.
    inbound = contenders.inbound
    customer_pages = network.page_ids(inbound.code_on(inbound.customer))
    trace.is_reserved[:] = among(trace.target, customer_pages[contenders.is_reserved])
    trace.reason[trace.is_reserved] = Reason.RESERVED_PAGE
    trace.reason[among(trace.target, customer_pages[contenders.is_pinned])] = Reason.PINNED
    return trace.take(np.argsort(trace.source, kind="stable"))


def _contenders_for(network: Network, everyone: Contenders, codes: Ints) -> Contenders:
    """Narrow a site's contenders to those that can bear on the pages with these codes."""
    rows = np.flatnonzero(among(everyone.inbound.code_on(everyone.inbound.directory), codes))
    inbound = everyone.inbound.take(rows)
    listed = distinct(inbound.reach)
    outbound_keyword = network.services.keyword[everyone.outbound.service]
    return Contenders(
        listed=everyone.listed.take(listed),
        inbound=replace(inbound, reach=np.searchsorted(listed, inbound.reach)),
        is_pinned=everyone.is_pinned[rows],
        is_reserved=everyone.is_reserved[rows],
        outbound=everyone.outbound.take(among(outbound_keyword, ids.keyword_of(codes))),
    )
