"""An audit's three tables as rows of plain values, for the screen and for CSV alike."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from common.domains import display_domain
from links.arrays import Ints, among
from links.graph import ids
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.listing_links import OutsideUrl
from links.graph.open_branches import OpenBranches
from links.reports.audit.report import Audit

ALL = slice(None)


class PageRow(NamedTuple):
    url: str
    links_from_other_sites: int
    links_from_this_site: int
    links_to_other_sites: int
    click_depth: int
    pagerank: float
    orphan: str
    indexable: str


class SiteRow(NamedTuple):
    name: str
    domain: str
    kind: str
    links_from_it: int
    spares_from_it: int
    links_to_it: int
    spares_to_it: int
    gained: int  # These two are the sums of both directions.
    lost: int
    gained_from_it: int
    lost_from_it: int
    gained_to_it: int
    lost_to_it: int


class ChangeRow(NamedTuple):
    change: str
    direction: str
    source_url: str
    target_url: str
    anchor: str


def page_rows(audit: Audit, dictionary: Dictionary, part: slice = ALL) -> Iterator[PageRow]:
    """Yield a row for each page of the site, highest PageRank first. `part` picks some of them."""
    pages = audit.pages.take(part)
    noindex = set(pages.page[among(pages.page, audit.noindex)].tolist())
    for page, outside, inside, outbound, depth, rank, is_orphan in pages.tuples():
        flags = "yes" if is_orphan else "no", "no" if page in noindex else "yes"
        yield PageRow(dictionary.url(page), outside, inside, outbound, depth, round(rank, 3), *flags)


def site_rows(audit: Audit, dictionary: Dictionary, part: slice = ALL) -> Iterator[SiteRow]:
    """Yield a row for each site linked with this one. One whose last link was lost comes at the end."""
    changes, directions = audit.changes, audit.directions()
    inbound, outbound = changes.take(directions["inbound"]), changes.take(directions["outbound"])
    gained_in, lost_in = _by_site(inbound.source[inbound.gained]), _by_site(inbound.source[~inbound.gained])
    gained_out, lost_out = _by_site(outbound.target[outbound.gained]), _by_site(outbound.target[~outbound.gained])
    gone = sorted((lost_in + lost_out).keys() - set(audit.summary.partners.site.tolist()))
    rows = [*audit.summary.partners.tuples(), *((site, 0, 0, 0, 0) for site in gone)]
    for site_id, shown_in, spare_in, shown_out, spare_out in rows[part]:
        site = dictionary.sites[site_id]
        named = site.name, display_domain(site.domain), _kind(site)
        sums = gained_in[site_id] + gained_out[site_id], lost_in[site_id] + lost_out[site_id]
        moves = gained_in[site_id], lost_in[site_id], gained_out[site_id], lost_out[site_id]
        yield SiteRow(*named, shown_in, spare_in, shown_out, spare_out, *sums, *moves)


def _kind(site: PublishedSite) -> str:
    if site.is_directory:
        return "directory"
    return "customer" if site.has_pages else "listing"


def _by_site(pages: Ints) -> Counter[int]:
    return Counter(ids.site_of(pages).tolist())


def _direction(site: int, source: int, target: int) -> str:
    if ids.site_of(source) != site:
        return "inbound"
    return "inside" if ids.site_of(target) == site else "outbound"


def change_rows(audit: Audit, dictionary: Dictionary, part: slice = ALL) -> Iterator[ChangeRow]:
    """Yield a row for each shown link gained or lost since the previous build."""
    branches = OpenBranches.as_built(dictionary)
    for source, target, gained in audit.changes.take(part).tuples():
        direction = _direction(audit.site, source, target)
        [anchor] = dictionary.anchors(source, [target])
        source_url = _page_once_at(dictionary, source)
        is_inside = ids.site_of(source) == ids.site_of(target)
        target_url = _page_once_at(dictionary, target) if is_inside else branches.url_of_link(source, target)
        yield ChangeRow("gained" if gained else "lost", direction, source_url, target_url, anchor)


def _page_once_at(dictionary: Dictionary, page: int) -> str:
    """Return a page's URL, or only its path if its site has since become a listing with no domain."""
    return dictionary.url(page) if dictionary.sites[ids.site_of(page)].domain else OutsideUrl(dictionary.path(page))


# Each table's column headings, and the function that yields its rows.
TABLES = {
    "pages": (PageRow._fields, page_rows),
    "sites": (SiteRow._fields, site_rows),
    "changes": (ChangeRow._fields, change_rows),
}
