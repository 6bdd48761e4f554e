"""Compares a pass's plan with the published build, writes the rows that differ, and can undo them."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Self

import numpy as np

from links.arrays import NOTHING, Flags, Ints, among, distinct, find, mix
from links.database.backends.base import Backend, Rows
from links.database.damage import misfiled_pages, misflagged_sources
from links.database.graph import PageRows, StoredSites, hashed_ids
from links.graph import ids
from links.graph.entries import Entries, LinkRows
from links.models import Link, Page, PastLink, PastPage
from links.plan.digests import Faces


@dataclass(frozen=True)
class Counts:
    """How much a pass changed. The counts of all passes add up to those of the build."""

    pages_added: int = 0
    pages_removed: int = 0
    links_added: int = 0
    links_removed: int = 0
    link_rows_written: int = 0
    pages_published: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, eq=False)
class Difference:
    """The pages of one pass that differ from the published build, as they were and as they will be.

    A page that is only among the old ones is removed, and one that is only among the new ones is added.
    """

    build: int  # The build that is being written.
    old_pages: PageRows
    new_pages: PageRows
    old: Entries  # The targets of `old_pages`.
    new: Entries  # The targets of `new_pages`.
    damaged: Ints  # Pages that a repair found wrong. All their link rows are replaced.

    @classmethod
    def between(
        cls, stored: StoredSites, whole_sites: Ints, planned: Entries, faces: Faces, build: int, repair: bool
    ) -> Self:
        """Compare the stored pages, homes and lists with the planned ones, by their digests.

        `whole_sites` is as for `StoredSites.entries`. With `repair`, the rows themselves are compared as well.
        """
        is_customer = faces.is_customer
        digests = faces.digest_pages(planned)
        stored_index, unchanged = _find_equal(stored.pages, stored.digests, planned.page, digests.digest)
        damaged = _damaged_pages(stored, planned, is_customer) if repair else NOTHING
        unchanged &= ~among(planned.page, damaged)

        outdated = np.delete(stored.pages, stored_index[unchanged])
        old_pages = stored.rows(outdated)
        new, new_digests = planned.where(~unchanged), digests.take(~unchanged)

        # A page that looks the same to a visitor keeps its `changed_in`, and so its `lastmod`.
        old_index, looks_the_same = _find_equal(old_pages.id, old_pages.face, new.page, new_digests.face)
        changed_in = np.full(len(new), build)
        changed_in[looks_the_same] = old_pages.changed_in[old_index[looks_the_same]]

        new_pages = PageRows(
            id=new.page,
            digest=new_digests.digest,
            face=new_digests.face,
            businesses=_count_businesses(new, is_customer),
            built_in=np.full(len(new), build),
            changed_in=changed_in,
        )
        return cls(build, old_pages, new_pages, stored.entries(outdated, whole_sites), new, damaged)

    @cached_property
    def _old_links(self) -> Entries:
        return self.old.links()

    @cached_property
    def _link_rows(self) -> tuple[LinkRows, LinkRows]:
        """Return the link rows to delete and the link rows to insert."""
        old, new = self._old_links, self.new.links()
        if not len(old):
            return old.rows(), new.rows()
        trusted = old.where(~among(old.page, self.damaged))
        return old.rows().take(~old.also_in(new)), new.rows().take(~new.also_in(trusted))

    @cached_property
    def to_publish(self) -> tuple[Entries, Entries]:
        """Return the old and the new entries of the pages whose record in the page store must change.

        A record holds only page ids, so it stays as it is when just a name or a domain has changed.
        """
        if not len(self.old):
            return self.old, self.new
        return self.old.where(~self.old.same_as(self.new)), self.new.where(~self.new.same_as(self.old))

    def counts(self) -> Counts:
        """Count what changes. A link that only moves to another position is neither added nor removed."""
        deleted, inserted = self._link_rows
        before, after = self._old_links, self.new.links()
        links_kept = len(after.target) - len(inserted)
        if len(before):
            # An inserted row is no new link if its page had the same target. A repair may insert any row again.
            replaced = before.rows() if len(self.damaged) else deleted
            links_kept += among(mix(inserted.source, inserted.target), mix(replaced.source, replaced.target)).sum()

        # Homes and keyword lists are not counted as pages.
        old = self.old_pages.id[~ids.is_list(self.old_pages.id)]
        new = self.new_pages.id[~ids.is_list(self.new_pages.id)]
        pages_kept = among(old, new).sum()
        return Counts(
            pages_added=int(len(new) - pages_kept),
            pages_removed=int(len(old) - pages_kept),
            links_added=int(len(after.target) - links_kept),
            links_removed=int(len(before.target) - links_kept),
            link_rows_written=len(inserted) + len(deleted),
            pages_published=len(distinct(*(entries.page for entries in self.to_publish))),
        )

    def is_written(self, backend: Backend) -> bool:
        """Say whether `write` has already committed. It is one transaction, so checking one row is enough."""
        if len(self.new_pages):
            return self.build in backend.select(Page, ["id", "built_in"], self.new_pages.id[:1], span=0)["built_in"]
        return (
            self.build
            in backend.select(PastPage, ["page", "replaced_in"], self.old_pages.id[:1], span=0)["replaced_in"]
        )

    def write(self, backend: Backend) -> None:
        """Replace the old rows by the new, and keep the old as the undo record."""
        deleted, inserted = self._link_rows
        past_pages = dict(page_columns(self.old_pages))
        past_pages["page"] = past_pages.pop("id")
        past_links = self._old_links.rows()
        backend.insert(PastPage, {**past_pages, "replaced_in": np.full(len(self.old_pages), self.build)})
        backend.insert(PastLink, {**past_links.columns(), "replaced_in": np.full(len(past_links), self.build)})

        backend.delete(Page, {"id": self.old_pages.id})
        backend.insert(Page, page_columns(self.new_pages))
        # Naming a page is quicker than naming each of its links.
        emptied = distinct(self.damaged, self.old.page[~among(self.old.page, self.new.page)])
        deleted = deleted.take(~among(deleted.source, emptied))
        backend.delete(Link, {"source": emptied})
        backend.delete(Link, {"source": deleted.source, "position": deleted.position})
        backend.insert_links(Link, inserted)


def _find_equal(old_pages: Ints, old_values: Ints, pages: Ints, values: Ints) -> tuple[Ints, Flags]:
    """Return each page's index among the ascending `old_pages`, and whether it is there with the same value."""
    index, found = find(old_pages, pages)
    equal = np.zeros(len(pages), bool)
    equal[found] = old_values[index[found]] == values[found]
    return index, equal


def _count_businesses(entries: Entries, is_customer: Flags) -> Ints:
    """Count the customers that each directory page links to. A customer's own page gets 0."""
    running_total = np.concatenate([[0], np.cumsum(is_customer[ids.site_of(entries.target)])])
    counts = running_total[entries.start + entries.count] - running_total[entries.start]
    return np.where(is_customer[ids.site_of(entries.page)], 0, counts)


def _damaged_pages(stored: StoredSites, planned: Entries, is_customer: Flags) -> Ints:
    """Return the pages with a row or a column that is not as planned, whatever their digests say."""
    links, rows = stored.links(), stored.rows(stored.pages)
    with_wrong_links = _sources_that_differ(links, planned.links().rows())
    with_links_but_no_row = links.source[~among(links.source, rows.id)]

    planned_index, is_planned = find(planned.page, rows.id)
    planned_businesses = _count_businesses(planned, is_customer)[planned_index[is_planned]]
    miscounted = rows.id[is_planned][rows.businesses[is_planned] != planned_businesses]

    damaged = [with_wrong_links, with_links_but_no_row, miscounted]
    if len(sites := distinct(ids.site_of(rows.id))):
        damaged += [misflagged_sources(sites, stored.keywords), misfiled_pages(sites, stored.keywords)]
    return distinct(*damaged)


def _sources_that_differ(stored: LinkRows, planned: LinkRows) -> Ints:
    """Return the pages that have a link row on one side only. Whole rows are compared by their hashes."""
    found, wanted = mix(*stored.columns().values()), mix(*planned.columns().values())
    return distinct(stored.source[~among(found, wanted)], planned.source[~among(wanted, found)])


def undo(backend: Backend, stored: StoredSites) -> None:
    """Put these sites' rows back as they were in `stored.build`, and delete the undo rows that were used."""
    links = stored.links(stored.past.id)
    backend.delete(Link, {"source": stored.newer})
    backend.delete(Page, {"id": stored.newer})
    backend.insert(Page, page_columns(stored.past))
    backend.insert_links(Link, links)
    backend.delete(PastLink, {"source": stored.past.id, "replaced_in": stored.replaced_in})
    backend.delete(PastPage, {"page": stored.past.id, "replaced_in": stored.replaced_in})


def page_columns(pages: PageRows) -> Rows:
    """Return all the columns of `Page`, adding the two that follow from a page's id."""
    return {**pages.columns(), "site": ids.site_of(pages.id), "hashed_id": hashed_ids(pages.id)}


def sites_newer_than(build: int) -> Ints:
    """Return the ids of the sites with rows that a later build wrote, replaced or removed."""
    written = Page.objects.filter(built_in__gt=build).values_list("site", flat=True).distinct()
    replaced = PastPage.objects.filter(replaced_in__gt=build).values_list("site", flat=True).distinct()
    return np.array(sorted({*written, *replaced}), np.int64)
