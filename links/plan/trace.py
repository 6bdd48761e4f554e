"""Plans a few pages of one site, and records why each slot was filled and which candidates lost.

The slots are filled by `planner.fill_slots`, as in a build, so a trace cannot disagree with one.
"""

from dataclasses import dataclass

import numpy as np

from links.arrays import Columns, Flags, Ints, among
from links.plan.network import Network
from links.plan.planner import fill_slots, pages_of_sites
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
    """Slots that remember every offer made to these pages."""

    def __init__(self, page_ids: Ints, per_page: int) -> None:
        super().__init__(len(page_ids), per_page)
        self.page_ids = page_ids
        self.offers: list[Trace] = []

    def add(self, page: Ints, target: Ints, reason: Reason) -> None:
        self._record(page, target, self.used[page], reason)
        super().add(page, target, reason)

    def add_ranked(self, candidates: Candidates, reason: Reason) -> None:
        self._record(candidates.page, candidates.target, self.used[candidates.page] + candidates.rank, reason)
        super().add_ranked(candidates, reason)

    def _record(self, page: Ints, target: Ints, position: Ints, reason: Reason) -> None:
        reasons, is_reserved = np.full(len(page), reason, np.int64), np.zeros(len(page), bool)
        self.offers.append(Trace(self.page_ids[page], target, position, reasons, is_reserved))


def trace_pages(network: Network, site_id: int, page_ids: Ints) -> Trace:
    """Plan these pages of one site, and return all that was offered to them. Pages that it lacks are ignored.

    The site's other pages are enumerated, because links inside it lead to them, but none of their slots is filled.
    """
    pages = pages_of_sites(network, np.array([site_id]))
    codes = pages.codes[among(pages.ids, page_ids)]
    contenders = pages.contenders_for(codes)
    slots = RecordingSlots(network.page_ids(codes), network.options.links_per_page)
    fill_slots(pages, codes, contenders, slots)

    trace = Trace.join(slots.offers)
    # Pins, reserved pages and the draw share one ranking, which `fill_slots` offers as the draw.
    inbound = contenders.inbound
    customer_pages = network.page_ids(inbound.code_on(inbound.customer))
    trace.is_reserved[:] = among(trace.target, customer_pages[contenders.is_reserved])
    trace.reason[trace.is_reserved] = Reason.RESERVED_PAGE
    trace.reason[among(trace.target, customer_pages[contenders.is_pinned])] = Reason.PINNED
    return trace.take(np.argsort(trace.source, kind="stable"))
