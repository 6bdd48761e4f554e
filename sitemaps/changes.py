"""Finds the URLs that differ between two builds, for IndexNow."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from django.conf import settings
from django.utils import timezone

from directories.domains import is_released
from links.arrays import NOTHING, Ints, among, mix
from links.database.backends import backend_for
from links.database.graph import StoredSites
from links.graph import ids
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.indexing import NoindexWithoutText
from links.graph.open_branches import OpenBranches
from links.graph.snapshot import Snapshot
from links.graph.urls import page_url
from links.models import Build
from links.nightly.sites import SiteState
from links.pagestore.withdrawn import FORMAT as WITHDRAWN_FORMAT
from links.pagestore.withdrawn import WithdrawnFromBuild, current_document


@dataclass(frozen=True)
class _BuildPages:
    """The pages of one of the two builds that are compared."""

    build: int
    dictionary: Dictionary
    branches: OpenBranches

    @classmethod
    def of(cls, build: Build, withdrawn_set: bytes) -> Self:
        dictionary = Dictionary(Snapshot.unpack(build.snapshot))
        return cls(build.pk, dictionary, WithdrawnFromBuild(withdrawn_set, timezone.localdate(), dictionary).branches)

    def indexable(self, site_id: int) -> tuple[Ints, Ints]:
        """Return a site's indexable pages, and for each a hash of its id and of what a visitor sees."""
        site = self.dictionary.sites.get(site_id)
        if not site or site.noindex or is_released(site.domain):
            return NOTHING, NOTHING
        stored = StoredSites(self.build, np.array([site_id]))
        rows = stored.rows(stored.pages)
        if site.is_directory:
            rows = rows.take((rows.businesses >= settings.NOINDEX_BELOW_BUSINESSES) | ids.is_list(rows.id))
        text_rule = NoindexWithoutText(self.dictionary, self.branches, settings.NOINDEX_WITHOUT_TEXT)
        rows = rows.take(~text_rule.keeps_out_each(site, rows.id))
        return rows.id, mix(rows.id, rows.face).view(np.int64)


def _closed_since(branches: OpenBranches, site_id: int, pages: Ints) -> Ints:
    """Return those of a site's pages that no open branch serves, such as the ones that a rollback brings back."""
    if site_id not in branches.reduced:
        return NOTHING
    is_lost = [branches.has_lost_page(site_id, locality) for locality in ids.locality_of(pages).tolist()]
    return pages[np.array(is_lost, bool)]


def changed_urls(before: Build | None, after: Build) -> Iterator[tuple[PublishedSite, list[str]]]:
    """Yield each site with its added, changed and removed URLs.

    A page that moved counts under both its URLs, so a site that changed its domain is yielded once for each. A page
    that no open branch serves is left out until a build removes it.
    """
    # Search engines have been told of no withdrawal, so the earlier build counts as it was published.
    old = _BuildPages.of(before, WITHDRAWN_FORMAT.encode({})) if before else None
    new = _BuildPages.of(after, current_document())
    for site_id in SiteState.of(after).differences(SiteState.of(before)).tolist():
        if (present := new.dictionary.sites.get(site_id)) and not present.has_pages:
            continue  # A listing serves no key file, so IndexNow would refuse its former pages.
        with backend_for().reading():
            old_pages, old_faces = old.indexable(site_id) if old else (NOTHING, NOTHING)
            new_pages, new_faces = new.indexable(site_id)
        only_before, only_after = old_pages[~among(old_faces, new_faces)], new_pages[~among(new_faces, old_faces)]
        closed = _closed_since(new.branches, site_id, new_pages)
        only_before, only_after = only_before[~among(only_before, closed)], only_after[~among(only_after, closed)]
        by_home: dict[str, tuple[PublishedSite, set[str]]] = {}
        for build, pages in ((old, only_before), (new, only_after)):
            if build and len(pages):
                site = build.dictionary.sites[site_id]
                _, urls = by_home.setdefault(page_url(site), (site, set()))
                urls.update(map(build.dictionary.url, pages.tolist()))
        for site, urls in by_home.values():
            yield site, sorted(urls)
