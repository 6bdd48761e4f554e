"""Measures of a site's own graph."""

import numpy as np
from scipy import sparse

from links.arrays import Floats, Ints
from links.graph import ids

DAMPING = 0.85
TOLERANCE = 1e-6  # The mean change per page, where the average page has 1.


def page_rank(pages: int, source: Ints, target: Ints) -> Floats:
    """Return each page's PageRank, by power iteration, scaled so that the average page has 1.

    `source` and `target` give the links' ends as indexes of pages.
    """
    degree = np.bincount(source, minlength=pages)
    passed_on = sparse.csr_array((DAMPING / degree[source], (target, source)), shape=(pages, pages))
    rank = np.ones(pages)
    if not pages:
        return rank
    while True:
        before, rank = rank, passed_on @ rank
        rank += 1 - rank.mean()  # The random jump, and what pages with no links could not pass on.
        if np.abs(rank - before).mean() < TOLERANCE:
            return rank


def click_depth(pages: Ints) -> Ints:
    """Return the fewest clicks from a site's home to each page.

    The home leads to each national keyword's page, and to each local keyword's list of all its pages.
    """
    return np.where(ids.locality_of(pages) == ids.NO_LOCALITY, 1, 2)
