"""Where a directory's link to a *listing* leads. A listing is a customer with no pages here.

Such a link is stored like any other, as the id that the customer's page would have. So a new web page, or a change
between pages and a listing, rewrites no link row.
"""

import re
from functools import cached_property
from urllib.parse import unquote, urlsplit

import numpy as np

from common.domains import site_of_host
from common.places import comparable_name
from links.arrays import Texts, among
from links.graph.snapshot import Branches, Snapshot
from links.graph.urls import host_and_folder

_WORD = re.compile(r"[0-9]+|[^\W\d_]{3,}")
_COORDINATE = re.compile(r"[0-9]\.[0-9]{3}")


class OutsideUrl(str):
    """The address that a link to a listing leads to, which has no preview. It is empty if none is left."""


class ListingLinks:
    """The address that each branch of a snapshot's listings links to."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._listings = snapshot.sites.take(~snapshot.sites.has_pages)

    def of_each(self, branches: Branches) -> Texts:
        """Return each branch's link as the build has it. It is empty if there is none, or if the customer has pages."""
        links = np.full(len(branches), "", object)
        for row in np.flatnonzero(among(branches.customer, self._listings.id)).tolist():
            links[row] = self.of(branches, row, is_hidden=branches.hide_address[row])
        return links

    def of(self, branches: Branches, row: int, *, is_hidden: bool) -> str:
        """Return the link of a listing's branch: its web page, or else the home of its domain, or else "".

        A web page on another site of the network would bypass L1 to L3, so it counts as none. One that may spell out
        a hidden address gives way to its site's home, so hiding an address never takes a link away.
        """
        customer, page = int(branches.customer[row]), branches.web_page[row]
        if page:
            parts = urlsplit(page)
            if site_of_host((parts.hostname or "").rstrip("."), self._site_by_host) in (0, customer):
                home = f"{parts.scheme}://{parts.netloc}/"
                street_and_zip = f"{branches.address[row]} {branches.zip[row]}"
                return home if is_hidden and _may_spell(page.removeprefix(home), street_and_zip) else page
        domain = self._domains[customer]
        return f"https://{domain}/" if domain else ""

    @cached_property
    def with_unlinked_branch(self) -> set[int]:
        """The active listings that have a branch with nothing to link to."""
        listings, branches = self._listings, self._snapshot.branches
        branches = branches.take(among(branches.customer, listings.id[listings.active & (listings.domain == "")]))
        return set(branches.customer[self.of_each(branches) == ""].tolist())

    @cached_property
    def _domains(self) -> dict[int, str]:
        return dict(zip(self._listings.id.tolist(), self._listings.domain, strict=True))

    @cached_property
    def _site_by_host(self) -> dict[str, int]:
        """The site that has, or else once had, each domain and each host of pages."""
        sites, domains, homes = self._snapshot.sites, self._snapshot.former_domains, self._snapshot.former_pages_urls
        hosts = [host_and_folder(url)[0].removeprefix("www.") for url in homes.url]
        owners = [*homes.site.tolist(), *domains.site.tolist(), *sites.id.tolist()]
        return dict(zip([*hosts, *domains.domain, *sites.domain], owners, strict=True)) | {"": 0}


def _may_spell(path: str, street_and_zip: str) -> bool:
    """Tell whether what follows a web page's host has coordinates, or any word or number of an address."""
    path = unquote(path)
    letters, numbers = comparable_name(path), re.findall("[0-9]+", path)
    words = _WORD.findall(street_and_zip)
    return bool(_COORDINATE.search(path)) or any(
        word in numbers if word.isdigit() else word.casefold() in path.casefold() or comparable_name(word) in letters
        for word in words
    )
