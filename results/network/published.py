"""Remembers since when each page has been published.

A build does not record this, so it costs a build nothing. Each survey compares a site's pages with the list that the
last one kept. A page that goes is forgotten, so one that returns starts again.
"""

import zlib
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from django.utils import timezone

from links.arrays import NOTHING, Columns, Ints, among_sorted, distinct, find
from links.database.graph import StoredSites
from links.graph import ids
from links.models import Build
from results.models import PublishedPages


@dataclass(frozen=True, eq=False)
class DatedPages(Columns):
    """Published pages in order of id, without homes and keyword lists."""

    page: Ints
    since: Ints  # The ordinal of the day on which it was published.
    is_exact: Ints  # 0 if it may have been published before that day, else 1.

    @classmethod
    def load(cls, first_site: int, last_site: int) -> Self:
        rows = PublishedPages.objects.filter(site__range=(first_site, last_site)).order_by("site")
        parts = [cls(NOTHING, NOTHING, NOTHING)]
        for packed in rows.values_list("packed", flat=True):
            steps, since, is_exact = np.frombuffer(zlib.decompress(packed), "<i8").reshape(3, -1)
            parts.append(cls(np.cumsum(steps), since, is_exact))
        return cls.join(parts)

    def rows_for(self, sites: Ints) -> list[PublishedPages]:
        """Return the unsaved rows of those of these sites that have pages here."""
        site_of_page, rows = ids.site_of(self.page), []
        for site in sites.tolist():
            own = self.take(slice(*np.searchsorted(site_of_page, [site, site + 1])))
            if len(own):
                # The steps between ids repeat for every keyword, so they compress far better than the ids.
                columns = np.array([np.diff(own.page, prepend=0), own.since, own.is_exact], "<i8")
                rows.append(PublishedPages(site=site, packed=zlib.compress(columns.tobytes())))
        return rows

    def sites_differing_from(self, other: Self) -> Ints:
        lost, gained = other.page[~among_sorted(other.page, self.page)], self.page[~among_sorted(self.page, other.page)]
        return distinct(ids.site_of(lost), ids.site_of(gained))


class PageDater:
    """Dates the pages that have appeared since the last whole survey, which was of the build `surveyed`, or 0."""

    def __init__(self, surveyed: int, today: date) -> None:
        later = Build.objects.filter(pk__gt=surveyed, status=Build.Status.PUBLISHED).order_by("pk")
        days = {pk: timezone.localdate(at).toordinal() for pk, at in later.values_list("pk", "published_at") if at}
        self._builds, self._days = np.array(list(days), np.int64), np.array(list(days.values()), np.int64)
        self._today = today.toordinal()

    def dated(self, stored: StoredSites, known: DatedPages) -> DatedPages:
        """Return the pages of `stored`. Those in `known` keep their day."""
        pages = stored.pages[~ids.is_list(stored.pages)]
        new = pages[~among_sorted(pages, known.page)]
        # A new page is no younger than its last visible change. One from an earlier build came back with a rollback.
        build, is_later = find(self._builds, stored.rows(new).changed_in)
        since = np.full(len(new), self._today)
        since[is_later] = self._days[build[is_later]]
        is_exact = is_later & (build == 0)  # Otherwise a build that no survey saw may have had the page already.
        kept = known.take(among_sorted(known.page, pages))
        dated = DatedPages.join([kept, DatedPages(new, since, is_exact.astype(np.int64))])
        return dated.take(np.argsort(dated.page, kind="stable"))
