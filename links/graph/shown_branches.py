"""Turns a build's branches into what visitors may see of them. This is the one place where an address is hidden."""

import math
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np

from common.addresses import address_lines, directions_url
from common.hours import SpecialDay, read_special_days, read_week, special_rows, week_rows
from common.phones import display_phone, phone_url
from links.arrays import among
from links.graph.branches import BuiltBranch
from links.graph.dictionary import ADDRESS_FIELDS, Dictionary, PublishedBranch, PublishedSite
from links.graph.listing_links import ListingLinks
from links.graph.open_now import open_now_element
from links.graph.resolver import Standing, locate

MOST_SPECIAL_DAYS = 10  # A branch shows only the next few.
_HIDDEN_FIELDS = ("address", "zip", "latitude", "longitude")


class Position(NamedTuple):
    latitude: float
    longitude: float


class ShownBranch(NamedTuple):
    """A customer at one of its branches, and the point from which distances to that branch are measured."""

    id: int  # The branch's.
    site: PublishedSite
    latitude: float  # The centre of its town, if its address is hidden.
    longitude: float


def web_page_if_elsewhere(dictionary: Dictionary, web_page: str, customer: int) -> str:
    """Return a branch's web page, unless its address is ours to answer or is on another site of the network."""
    if not web_page:
        return ""
    parts = urlsplit(web_page)
    host = parts.hostname or ""
    location = locate(dictionary, host, unquote(parts.path) or "/")
    site = location.site if location else dictionary.site_at(host)
    if site and site.id != customer:
        return ""
    if not location:
        return web_page
    # Pages that have moved aside have left the root of the domain to the customer's own website.
    is_root_of_domain = host.removeprefix("www.") == location.site.domain and location.path == (
        unquote(parts.path) or "/"
    )
    return web_page if is_root_of_domain and location.standing is Standing.FORMER else ""


class ShownBranches:
    """A build's branches as they are shown on one day. `hidden` has the ids of those that hide their address now."""

    def __init__(self, dictionary: Dictionary, hidden: set[int], day: date) -> None:
        self._dictionary, self._hidden = dictionary, hidden
        self._yesterday = day - timedelta(days=1)
        self._shown: dict[int, ShownBranch] = {}
        self.listing_links = ListingLinks(dictionary.snapshot)

    def newly_hidden(self) -> set[int]:
        """Return the customers with a branch that has hidden its address since the build."""
        table = self._dictionary.snapshot.branches
        is_new = among(table.id, np.fromiter(self._hidden, np.int64)) & ~table.hide_address
        return set(table.customer[is_new].tolist())

    def listing_link(self, branch: BuiltBranch) -> str:
        """Return where a link to a listing leads while it shows this branch, or "" if nowhere."""
        return self.listing_links.of(self._dictionary.snapshot.branches, branch.row, is_hidden=self.is_hidden(branch))

    def is_hidden(self, branch: BuiltBranch) -> bool:
        """Tell whether a branch hides its address now, or did when the build was made."""
        return branch.hide_address or branch.id in self._hidden

    def position(self, branch: BuiltBranch) -> Position:
        """Return where a branch's distances are measured from: the centre of its town, if it hides its address."""
        return self._town_centre(branch) if self.is_hidden(branch) else Position(branch.latitude, branch.longitude)

    def planned_position(self, branch: BuiltBranch) -> Position:
        """Return where the build measured a branch from. It knew nothing of an address that was hidden later."""
        return self._town_centre(branch) if branch.hide_address else Position(branch.latitude, branch.longitude)

    def _town_centre(self, branch: BuiltBranch) -> Position:
        town = self._dictionary.localities.get(self._dictionary.branches.town_of(branch))
        # A build with no town for it has no local page either, so nothing is measured.
        return Position(town.latitude, town.longitude) if town else Position(math.nan, math.nan)

    def of(self, branch: BuiltBranch) -> ShownBranch:
        """Return a branch as pages show it."""
        if branch.id not in self._shown:
            published = self._published(branch)
            address = {name: getattr(published, name) for name in ADDRESS_FIELDS}
            site = replace(self._dictionary.sites[branch.customer], branch=published, **address)
            self._shown[branch.id] = ShownBranch(branch.id, site, *self.position(branch))
        return self._shown[branch.id]

    def _published(self, branch: BuiltBranch) -> PublishedBranch:
        table, row = self._dictionary.snapshot.branches, branch.row
        address = {name: getattr(table, name).item(row) for name in ADDRESS_FIELDS}
        web_page = web_page_if_elsewhere(self._dictionary, table.web_page[row], branch.customer)
        if self.is_hidden(branch):
            address |= dict.fromkeys(_HIDDEN_FIELDS, "")
            web_page = ""
        if not self._dictionary.sites[branch.customer].has_pages:
            web_page = self.listing_link(branch)
        lines = address_lines(address["address"], address["city"], address["state"], address["zip"], branch.country)
        week, special_days = read_week(table.hours[row]), self._coming_special_days(table.special_hours[row])
        return PublishedBranch(
            name=table.name[row] or self._dictionary.sites[branch.customer].name,
            phone=display_phone(table.phone[row], branch.country),
            phone_url=phone_url(table.phone[row]),
            hours=week_rows(week, branch.country) if week else (),
            special_hours=tuple(special_rows(special_days, branch.country)),
            address_lines=lines,
            directions_url=directions_url(lines) if address["address"] else "",
            web_page=web_page,
            open_now=open_now_element(week, special_days, table.time_zone[row], branch.country),
            week=week,
            special_days=special_days,
            **address,
        )

    def _coming_special_days(self, stored: str) -> tuple[SpecialDay, ...]:
        # Where the branch is, it may still be the server's yesterday.
        coming = [special for special in read_special_days(stored) if special.date >= self._yesterday]
        return tuple(coming[:MOST_SPECIAL_DAYS])
