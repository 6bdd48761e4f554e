"""The published links as rows of text, in an order that does not depend on row ids."""

from collections.abc import Iterator

import numpy as np

from links.database.graph import StoredSites
from links.graph import ids
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.entries import SHOWN
from links.graph.open_branches import OpenBranches

HEADER = ["source_url", "target_url", "anchor", "position"]
PAGES_AT_ONCE = 20_000


def link_rows(
    build: int, dictionary: Dictionary, branches: OpenBranches, site: PublishedSite, shown_only: bool
) -> Iterator[tuple[str, str, str, int]]:
    """Yield one site's links in the order of source URL and position. Call it inside `backend_for().reading()`."""
    stored = StoredSites(build, np.array([site.id]))
    urls = {page: dictionary.url(page) for page in stored.pages[~ids.is_list(stored.pages)].tolist()}
    in_order = sorted(urls, key=urls.__getitem__)
    for first in range(0, len(in_order), PAGES_AT_ONCE):
        batch = in_order[first : first + PAGES_AT_ONCE]
        links = stored.links(np.sort(batch))
        starts = np.searchsorted(links.source, batch, "left").tolist()
        ends = np.searchsorted(links.source, batch, "right").tolist()
        all_targets = links.target.tolist()
        for source, start, end in zip(batch, starts, ends, strict=True):
            targets = all_targets[start:end]
            if shown_only:
                targets = targets[:SHOWN]
            anchors = dictionary.anchors(source, targets)
            for position, (target, anchor) in enumerate(zip(targets, anchors, strict=True), 1):
                yield urls[source], urls.get(target) or branches.url_of_link(source, target), anchor, position
