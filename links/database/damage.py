"""Finds spoiled rows that an ordinary read of the graph would miss.

Such a read skips the columns that follow from a page's id, and asks only for sites that the snapshot has.
"""

from collections.abc import Iterator

import numpy as np
from django.db.models import F, Q

from links.arrays import Ints, among, distinct
from links.database.backends import backend_for
from links.database.graph import hashed_ids
from links.graph import ids
from links.models import Link, Page

SITE_SIZE = ids.SITE_SPAN + 1  # Dividing a page id by this gives its site's id.


def misflagged_sources(site_ids: Ints, keywords: range = ids.ALL_KEYWORDS) -> Ints:
    """Return the pages of these sites that have a link whose `external` is wrong. The ids must be ascending."""
    lowest, highest = ids.bounds_of(int(site_ids[0]), int(site_ids[-1]), keywords)
    links = Link.objects.filter(source__range=(lowest, highest)).alias(source_site=F("source") / SITE_SIZE)
    inside = Q(source_site=F("target") / SITE_SIZE)
    wrong = links.filter(Q(inside, external=True) | Q(~inside, external=False))
    sources = distinct(np.fromiter(wrong.values_list("source", flat=True).iterator(), np.int64))
    return sources[among(ids.site_of(sources), site_ids)]


def misfiled_pages(site_ids: Ints, keywords: range = ids.ALL_KEYWORDS) -> Ints:
    """Return the pages of these sites whose `site` or `hashed_id` is wrong. The ids must be ascending."""
    rows = backend_for().select(Page, ["id", "site", "hashed_id"], *ids.ranges_of(site_ids, keywords))
    pages = rows["id"]
    return np.sort(pages[(rows["site"] != ids.site_of(pages)) | (rows["hashed_id"] != hashed_ids(pages))])


def other_sites_with_rows(known: Ints) -> Ints:
    """Return the sites that have pages or links and are not among the ascending ids in `known`.

    No table is scanned: it takes one index lookup for each gap between known ids, and one for each site found.
    """
    # The first and last bounds lie outside what a 64-bit page id can hold, negative ones included.
    bounds = np.concatenate([[-ids.MAX_SITE - 2], known, [ids.MAX_SITE + 1]])
    before_gap = np.flatnonzero(np.diff(bounds) > 1)
    gaps = list(zip((bounds[before_gap] + 1).tolist(), (bounds[before_gap + 1] - 1).tolist(), strict=True))
    found: list[int] = []
    for model, column in ((Page, "id"), (Link, "source")):
        for first_site, last_site in gaps:
            found += _sites_with_rows(model, column, first_site, last_site)
    return distinct(np.array(found, np.int64))


def _sites_with_rows(model: type[Page | Link], column: str, first_site: int, last_site: int) -> Iterator[int]:
    """Yield each site in this range of ids that has a page id in the column."""
    pages = model.objects.order_by(column).values_list(column, flat=True)
    while first_site <= last_site:
        id_range = first_site * SITE_SIZE, (last_site + 1) * SITE_SIZE - 1
        page = pages.filter(**{f"{column}__range": id_range}).first()
        if page is None:
            return
        yield ids.site_of(page)
        first_site = ids.site_of(page) + 1
