"""Checks the columns that repeat what ids already say, and the homes and keyword lists."""

import numpy as np

from links.arrays import Ints, among, distinct, find, rank_in_run
from links.database.damage import misfiled_pages, misflagged_sources
from links.database.graph import PageRows, StoredSites
from links.graph import ids
from links.graph.entries import LinkRows
from links.verify.findings import ROWS, Findings
from links.verify.graph import Graph


def list_rows(pages: Ints) -> LinkRows:
    """Return, in order, the entries of the homes and keyword lists that lead to these ascending pages."""
    local = pages[ids.locality_of(pages) != ids.NO_LOCALITY]
    keywords = distinct(local | ids.LIST, pages[ids.locality_of(pages) == ids.NO_LOCALITY])
    source = np.concatenate([local | ids.LIST, ids.home_of(ids.site_of(keywords))])
    order = np.argsort(source, kind="stable")
    return LinkRows(source[order], rank_in_run(source[order]), np.concatenate([local, keywords])[order])


def check_site_rows(stored: StoredSites, sites: Ints, lists: LinkRows, findings: Findings) -> None:
    """Check the columns that follow from ids, and that the homes and keyword lists are the sources of `lists`.

    Call it in the `reading()` that read `stored`.
    """
    findings.add(ROWS, "Link.external is wrong on a page", misflagged_sources(sites))
    findings.add(ROWS, "Page.site or Page.hashed_id is wrong", misfiled_pages(sites))
    wanted, found = distinct(lists.source), stored.pages[ids.is_list(stored.pages)]
    findings.add(ROWS, "a home or keyword list is missing", wanted[~among(wanted, found)])
    findings.add(ROWS, "a home or keyword list leads to no page", found[~among(found, wanted)])


def check_link_rows(rows: PageRows, graph: Graph, links: LinkRows, findings: Findings) -> None:
    """Check the positions of a stretch's links, and the number of businesses in its pages' `rows`."""
    gaps = distinct(links.source[links.position != rank_in_run(links.source)])
    findings.add(ROWS, "a page's positions do not run from 0 without a gap", gaps)
    page, has_links = find(graph.pages, rows.id)
    businesses = np.zeros(len(rows), np.int64)
    businesses[has_links] = np.where(graph.of_directory, graph.count(graph.to_customer), 0)[page[has_links]]
    findings.add(ROWS, "Page.businesses is wrong", rows.id[rows.businesses != businesses])
