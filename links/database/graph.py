"""Reads pages and links as they were in a given build.

The newest rows need not be the published ones: a build may be running, or have failed or been rolled back. So a
reader leaves out the rows that later builds wrote, and takes the ones they replaced from `PastPage` and `PastLink`.
"""

from dataclasses import dataclass, fields

import numpy as np
from django.db.models import Q

from links.arrays import NOTHING, Columns, Ints, among, among_sorted, distinct, find, mix
from links.database.backends import backend_for
from links.graph import ids
from links.graph.entries import Entries, LinkRows
from links.models import Link, Page, PastLink, PastPage, Pointer


@dataclass(frozen=True, eq=False)
class PageRows(Columns):
    """The columns of `Page` that do not follow from its id."""

    id: Ints
    digest: Ints
    face: Ints
    businesses: Ints
    built_in: Ints
    changed_in: Ints


PAGE_COLUMNS = [field.name for field in fields(PageRows)]


def hashed_ids(pages: Ints) -> Ints:
    """Return each page's `hashed_id`: 32 evenly spread bits, by which sitemaps are divided."""
    return (mix(pages) >> np.uint64(32)).astype(np.int64)


class StoredSites:
    """The pages and links of some sites, as they were in one build. Build 0 has none.

    `only` narrows this to some pages of those sites, in ascending order, and `keywords` to a range of keyword ids.
    While a build may be running, create and use this object inside one `backend_for().reading()`.
    """

    def __init__(
        self, build: int, site_ids: Ints, only: Ints | None = None, keywords: range = ids.ALL_KEYWORDS
    ) -> None:
        self.build, self.keywords = build, keywords
        self._backend = backend_for()
        # The ranges of page ids to read: each runs from one of the starts to that plus the span.
        if not build:
            self._starts, self._span = NOTHING, 0
        elif only is not None:
            self._starts, self._span = only, 0
        else:
            self._starts, self._span = ids.ranges_of(np.sort(site_ids), keywords)

        past_columns = ["page", *(name for name in PAGE_COLUMNS if name != "id"), "replaced_in"]
        past = self._backend.select(PastPage, past_columns, self._starts, self._span)
        past["id"] = past.pop("page")
        of_this_build = np.flatnonzero((past["built_in"] <= build) & (build < past["replaced_in"]))
        of_this_build = of_this_build[np.argsort(past["id"][of_this_build])]
        # This build's pages that a later build replaced or removed, and the number of that build for each.
        self.replaced_in = past.pop("replaced_in")[of_this_build]
        self.past = PageRows(**past).take(of_this_build)

        now = self._backend.select(Page, ["id", "digest", "built_in"], self._starts, self._span)
        current = now["built_in"] <= build
        self.newer: Ints = np.sort(now["id"][~current])  # Pages that a later build wrote.
        pages = np.concatenate([now["id"][current], self.past.id])
        order = np.argsort(pages, kind="stable")
        self.pages: Ints = pages[order]  # Ascending, homes and keyword lists included.
        self.digests: Ints = np.concatenate([now["digest"][current], self.past.digest])[order]

    def rows(self, pages: Ints) -> PageRows:
        """Return the `Page` rows of these pages, which must be ascending and among `self.pages`."""
        current = PageRows(**self._backend.select(Page, PAGE_COLUMNS, pages[~among(pages, self.past.id)], span=0))
        rows = PageRows.join([current, self.past.take(among(self.past.id, pages))])
        return rows.take(np.argsort(rows.id, kind="stable"))

    def links(self, pages: Ints | None = None) -> LinkRows:
        """Return the link rows of these ascending pages, or of the whole sites, ordered by source and position."""
        return self._links(self._starts, self._span) if pages is None else self._links(pages, 0)

    def links_in_range(self, lowest: int, highest: int) -> LinkRows:
        """Return, in order, the link rows whose sources lie in an inclusive range of ids within one of the sites."""
        return self._links(np.array([lowest]), highest - lowest)

    def _links(self, starts: Ints, span: int) -> LinkRows:
        links = LinkRows(**self._backend.select(Link, ["source", "position", "target"], starts, span))
        if len(self.newer):
            links = links.take(~among(links.source, self.newer))
        if len(self.past):
            old = self._backend.select(PastLink, ["source", "position", "target", "replaced_in"], starts, span)
            # A page may have several past versions. Keep the links of the one that this build had.
            page, found = find(self.past.id, old["source"])
            wanted = found & (self.replaced_in[page] == old.pop("replaced_in"))
            links = LinkRows.join([links, LinkRows(**old).take(wanted)])
        return _in_order(links)

    def entries(self, pages: Ints | None = None, whole_sites: Ints | None = None) -> Entries:
        """Return the targets of these ascending pages, or of all pages. A page that does not exist is left out.

        Homes and keyword lists are made from the pages that they lead to. If this object was narrowed, they are
        complete only when `whole_sites` gives those pages, ascending.
        """
        wanted = self.pages if pages is None else pages[among(pages, self.pages)]
        listed = self.pages if whole_sites is None else whole_sites
        lists = Entries.of_lists(listed[~ids.is_list(listed)], only=wanted[ids.is_list(wanted)])
        linking = wanted[~ids.is_list(wanted)]
        # Reading whole sites by range is quicker than naming each of their pages.
        rows = self.links() if len(wanted) == len(self.pages) else self.links(linking)
        return Entries.of_links(linking, rows).merge(lists)


def links_from_other_sites(build: int, lowest: int, highest: int) -> LinkRows:
    """Return a build's links from other sites to a range of page ids within one site, by source and position."""
    return _in_order(unordered_links_from_other_sites(build, lowest, highest))


def unordered_links_from_other_sites(build: int, lowest: int, highest: int) -> LinkRows:
    """Return the same links as `links_from_other_sites`, without taking the time to sort them."""
    backend = backend_for()
    with backend.reading():
        stored = Link.objects.filter(external=True, target__range=(lowest, highest))
        links = LinkRows(**backend.read(stored, ["source", "position", "target"]))
        if Pointer.objects.filter(published=build, dirty=False).exists():  # No later build has written anything.
            return links
        unchanged = links.take(~among_sorted(links.source, written_after(build, links.source)))
        return LinkRows.join([unchanged, replaced_links_from_other_sites(build, lowest, highest)])


def written_after(build: int, pages: Ints) -> Ints:
    """Return, ascending, the pages that later builds added, replaced or removed, of some pages that have links.

    The answer may also hold other pages of the same sites and keywords. Call it inside a `reading()`.
    """
    backend = backend_for()

    def newer(candidates: Ints) -> Ints:
        rows = backend.select(Page, ["id", "built_in"], candidates, span=0)
        return np.sort(rows["id"][rows["built_in"] > build])

    # The undo log has no row for an added page, and a directory has too many sources to look up each. But a
    # keyword's list is written along with any page that joins it. A national keyword's page stands for itself.
    on_home = np.where(ids.locality_of(pages) == ids.NO_LOCALITY, pages, pages | ids.LIST)
    keywords = distinct(on_home)
    added = newer(distinct(pages[among_sorted(on_home, newer(keywords))]))
    past = backend.select(PastPage, ["page", "replaced_in"], distinct(keywords & ~ids.LIST), span=ids.LIST)
    return distinct(past["page"][past["replaced_in"] > build], added)


def replaced_links(build: int, wanted: Q) -> LinkRows:
    """Return the wanted links of a build's pages that later builds replaced or removed. Call it in a `reading()`."""
    backend = backend_for()
    later = PastLink.objects.filter(wanted, replaced_in__gt=build)
    old = backend.read(later, ["source", "position", "target", "replaced_in"])
    # A page may have several past versions. Keep the links of the one that this build had.
    past = backend.select(PastPage, ["page", "built_in", "replaced_in"], distinct(old["source"]), span=0)
    had = np.flatnonzero((past["built_in"] <= build) & (build < past["replaced_in"]))
    had = had[np.argsort(past["page"][had])]
    version, keep = find(past["page"][had], old["source"])
    keep[keep] = past["replaced_in"][had[version[keep]]] == old.pop("replaced_in")[keep]
    return LinkRows(**old).take(keep)


def replaced_links_from_other_sites(build: int, lowest: int, highest: int) -> LinkRows:
    """Return the `replaced_links` from other sites to a range of page ids. This scans the whole undo log."""
    links = replaced_links(build, Q(target__range=(lowest, highest)))
    return links.take(ids.site_of(links.source) != ids.site_of(lowest))  # `PastLink` has no `external` column.


def _in_order(links: LinkRows) -> LinkRows:
    """Sort by source and position. Rows usually arrive sorted, and checking that is far quicker than sorting."""
    source_step, position_step = np.diff(links.source), np.diff(links.position)
    follows = (source_step > 0) | ((source_step == 0) & (position_step > 0))
    return links if follows.all() else links.take(np.lexsort((links.position, links.source)))
