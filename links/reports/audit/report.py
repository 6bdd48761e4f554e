"""The link audit of one site. It counts the links that visitors see now: no spares, and none that is withdrawn."""

from dataclasses import dataclass

import numpy as np

from links.arrays import NOTHING, Columns, Flags, Floats, Ints, among, among_sorted, distinct
from links.database.backends import backend_for
from links.database.graph import StoredSites
from links.graph import ids
from links.graph.entries import Entries, LinkRows
from links.models import PastPage
from links.pagestore.withdrawn import WithdrawnFromBuild
from links.reports.audit.measures import click_depth, page_rank
from links.reports.audit.served import as_served
from links.reports.audit.summary import SiteGraph, Summary, inbound_links, shown, summarise, tally
from links.reports.editions import Published, cached_with_view
from links.reports.explain.stored import withdrawn_now
from links.reports.indexing import noindex_pages


@dataclass(frozen=True, eq=False)
class PageFigures(Columns):
    """The audit's figures for each page of a site, highest PageRank first."""

    page: Ints
    from_other_sites: Ints
    from_this_site: Ints
    to_other_sites: Ints
    depth: Ints
    rank: Floats
    is_orphan: Flags


@dataclass(frozen=True, eq=False)
class LinkChanges(Columns):
    """Shown links gained or lost since the previous build: inbound, then outbound, then inside the site."""

    source: Ints
    target: Ints
    gained: Flags


@dataclass(frozen=True)
class Audit:
    """Everything that the audit's screen and downloads say about one site."""

    site: int
    summary: Summary
    pages: PageFigures
    changes: LinkChanges
    withdrawn: int  # Links, in, out or inside, that the published build would show but for a withdrawal.
    noindex: Ints  # Those of its pages that search engines are asked to leave out.

    def directions(self) -> dict[str, Flags]:
        """Flag which of the changes are inbound, outbound and inside the site."""
        starts_here, ends_here = (ids.site_of(end) == self.site for end in (self.changes.source, self.changes.target))
        return {"inbound": ~starts_here, "outbound": ~ends_here, "inside": starts_here & ends_here}


def audit_of(build: Published, site: int) -> Audit:
    """Read one site from the published build, apply today's withdrawals, and audit it."""
    return _audit(build, site, withdrawn_now(build))


@cached_with_view(maxsize=16)
def _audit(build: Published, site: int, withdrawn: WithdrawnFromBuild) -> Audit:
    """Audit a site once for each build and withdrawn set."""
    with backend_for().reading():
        built = SiteGraph.read(build.number, site)
        served = as_served(built, build, withdrawn)
        altered = _altered_pages(built, served)
        changes = _changes(built, served, altered, build)
    lost = 0
    if len(altered) or len(served.inbound) < len(built.inbound):
        lost = int((~_differences(site, _shown_links(served, altered), _shown_links(built, altered)).gained).sum())
    noindex = noindex_pages(served, build, withdrawn)
    return Audit(site, summarise(served), measure_pages(served), changes, lost, noindex)


def _altered_pages(built: SiteGraph, served: SiteGraph) -> Ints:
    """Return the site's own pages that have lost a link to a withdrawal."""
    if len(built.own) == len(served.own):
        return NOTHING
    return built.pages[tally(built.pages, built.own.source) != tally(built.pages, served.own.source)]


def _shown_links(graph: SiteGraph, pages: Ints) -> LinkRows:
    """Return the shown links from these ascending pages of a site, and all those from other sites to it."""
    return shown(LinkRows.join([graph.own.take(among_sorted(graph.own.source, pages)), graph.inbound]))


def measure_pages(graph: SiteGraph) -> PageFigures:
    """Count each page's shown links, and work out its click depth and its PageRank inside the site."""
    pages, own = graph.pages, shown(graph.own)
    stays = ids.site_of(own.target) == graph.site
    inside = own.take(stays)
    inbound = shown(graph.inbound)  # Those to a listing name no page.
    from_this_site = tally(pages, inside.target)
    figures = PageFigures(
        pages,
        from_other_sites=tally(pages, inbound.target[among_sorted(inbound.target, pages)]),
        from_this_site=from_this_site,
        to_other_sites=tally(pages, own.source[~stays]),
        depth=_depth_from_home(graph, inside),
        rank=page_rank(len(pages), np.searchsorted(pages, inside.source), np.searchsorted(pages, inside.target)),
        is_orphan=(from_this_site == 0) & (len(pages) > 1),  # L7
    )
    return figures.take(np.argsort(-figures.rank, kind="stable"))


def _depth_from_home(graph: SiteGraph, inside: LinkRows) -> Ints:
    """Return the fewest clicks from the site's home to each page, through keyword lists and shown links."""
    if not len(graph.pages):
        return NOTHING
    lists = Entries.of_lists(graph.pages)
    links, nodes = LinkRows.join([inside, lists.rows()]), distinct(graph.pages, lists.page)
    home = int(np.searchsorted(nodes, ids.home_of(graph.site)))
    depth = click_depth(len(nodes), np.searchsorted(nodes, links.source), np.searchsorted(nodes, links.target), home)
    return depth[np.searchsorted(nodes, graph.pages)]


def _changes(built: SiteGraph, served: SiteGraph, altered: Ints, build: Published) -> LinkChanges:
    """Compare the links that a site shows and gets now with those of the previous build.

    Of its own pages, only those can differ that the published build rewrote or that withdrawals have `altered`.
    """
    if not build.previous:
        return LinkChanges(NOTHING, NOTHING, np.empty(0, bool))
    before = StoredSites(build.previous, np.array([built.site]))
    rewritten = distinct(before.newer, before.past.id)
    same_in_both_builds = built.own.take(among_sorted(built.own.source, altered[~among_sorted(altered, rewritten)]))
    then = [before.links(before.past.id), same_in_both_builds, _inbound_before(built, build, before.pages)]
    return _differences(built.site, _shown_links(served, distinct(rewritten, altered)), shown(LinkRows.join(then)))


def _differences(site: int, now: LinkRows, then: LinkRows) -> LinkChanges:
    """Return the links of a site that are in only one of `now` and `then`."""
    both = LinkRows.join([now, then])
    changes = LinkChanges(both.source, both.target, gained=np.arange(len(both)) < len(now))
    starts_here, ends_here = (ids.site_of(end) == site for end in (both.source, both.target))
    changes = changes.take(np.lexsort((both.target, both.source, ends_here, starts_here)))
    # No page links twice to one page (L4), so a pair that occurs twice is in both.
    same_as_next = (np.diff(changes.source) == 0) & (np.diff(changes.target) == 0)
    in_both = np.zeros(len(changes), bool)
    in_both[1:] |= same_as_next
    in_both[:-1] |= same_as_next
    return changes.take(~in_both)


def _inbound_before(graph: SiteGraph, build: Published, pages: Ints) -> LinkRows:
    """Return the links from other sites to this one in the previous build, when it had these `pages`.

    `PastLink` has no index by target. A customer's inbound links keep their keyword and locality (L2), so only such
    directory pages are read, which spares reading the whole table. A listing has no pages to go by.
    """
    site = build.dictionary.sites.get(graph.site)
    if not site or site.is_directory or not len(pages):
        return inbound_links(build.previous, graph.site)
    replaced = _replaced_directory_pages(build)
    # Masking with SITE_SPAN drops the site from a page id, and leaves its keyword and locality.
    same_place = among(replaced & ids.SITE_SPAN, pages & ids.SITE_SPAN)
    sources = distinct(graph.inbound.source, replaced[same_place])
    sources = sources[~ids.is_list(sources)]
    links = StoredSites(build.previous, ids.site_of(sources), only=sources).links()
    return links.take(ids.site_of(links.target) == graph.site)


@cached_with_view(maxsize=1)
def _replaced_directory_pages(build: Published) -> Ints:
    """Return the ids of the directories' pages that have a row in `PastPage`."""
    sites = build.snapshot.sites
    return backend_for().select(PastPage, ["page"], ids.pack(sites.id[sites.is_directory], 0, 0), ids.SITE_SPAN)["page"]
