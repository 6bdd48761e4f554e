"""Reads one site's pages and links as the published build has them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from links.arrays import Flags, Ints, distinct
from links.database.graph import StoredSites, unordered_links_from_other_sites
from links.errors import NewerFormat, StoreUnavailable
from links.graph import ids
from links.graph.entries import Entries, LinkRows
from links.pagestore import page_store
from links.pagestore.base import POINTER
from links.pagestore.records import ReadRecords
from links.reports.editions import Published


@dataclass(frozen=True)
class SitePages:
    """One site's pages, and the links on them."""

    site: int
    pages: Ints  # Ascending, without the home and the keyword lists.
    links: LinkRows  # By source and position.

    @cached_property
    def stays(self) -> Flags:
        """For each link, whether it stays inside the site."""
        return ids.site_of(self.links.target) == self.site

    @cached_property
    def outbound(self) -> LinkRows:
        """The links to other sites."""
        return self.links.take(np.flatnonzero(~self.stays))


def inbound_links(build: Published, site: int) -> LinkRows:
    """Return the links from other sites to any page of this one, in no particular order."""
    return unordered_links_from_other_sites(build.number, *ids.bounds_of(site, site))


def from_database(build: Published, site: int) -> SitePages:
    """Read a site from the database, which has a row for each link. Call it inside a `reading()`."""
    stored = StoredSites(build.number, np.array([site]))
    return SitePages(site, stored.pages[~ids.is_list(stored.pages)], stored.links())


def from_page_store(build: Published, site: int) -> SitePages | None:
    """Read a site from the page store, which has a record for each page and so is several times quicker.

    Returns None if the store is down, serves another build or lacks any of the site's records. It runs no SQL.
    """
    try:
        _require_build(build)
        on_home = _entries(build, np.array([ids.home_of(site)])).target
        listed = _entries(build, on_home[ids.is_list(on_home)]).target
        entries = _entries(build, distinct(on_home[~ids.is_list(on_home)], listed))
        _require_build(build)  # A record holds two builds, so one that was read after a flip may have lost this one.
    except (StoreUnavailable, NewerFormat):
        return None
    return SitePages(site, entries.page, entries.rows())


def _require_build(build: Published) -> None:
    if page_store().get(POINTER) != [build.pointer_value]:
        raise StoreUnavailable(f"The page store does not serve build {build.number}.")


def _entries(build: Published, pages: Ints) -> Entries:
    """Fetch the targets of these ascending pages, all of which the build has."""
    records = ReadRecords(page_store().get_pages(pages), build.number)
    if not records.exists.all():
        raise StoreUnavailable(f"The page store lacks pages of build {build.number}.")
    return Entries(pages, records.count, records.targets())
