"""The link audit of one site. It counts the links that visitors see now: no spares, and none that is withdrawn."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Q

from links.arrays import NOTHING, Columns, Flags, Floats, Ints, among, among_sorted, distinct, find, matches
from links.database.backends import backend_for
from links.database.graph import StoredSites, replaced_links, replaced_links_from_other_sites, written_after
from links.graph import ids
from links.graph.entries import SHOWN, LinkRows
from links.models import PastPage
from links.pagestore.withdrawn import WithdrawnFromBuild
from links.reports.audit.measures import click_depth, page_rank
from links.reports.audit.served import BuiltAndServed, links_in, studying_own_links
from links.reports.audit.stored import SitePages
from links.reports.audit.summary import Summary, shown, summarise, tally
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

    def study(own: BuiltAndServed[SitePages]) -> tuple[BuiltAndServed[SitePages], PageFigures, Ints]:
        return own, measure_pages(own.served), noindex_pages(own.served, build, withdrawn)

    with backend_for().reading(), studying_own_links(build, site, withdrawn, study) as own_links:
        inbound = links_in(build, site, withdrawn)
        own, figures, noindex = own_links()
        changes = _changes(own, inbound, build)
    altered = distinct(own.altered, inbound.altered)
    served, built = _shown_from(altered, own.served, inbound.served), _shown_from(altered, own.built, inbound.built)
    lost = int((~_differences(site, served, built).gained).sum())
    figures = _ranked(_with_inbound(figures, inbound.served))
    return Audit(site, summarise(own.served, inbound.served), figures, changes, lost, noindex)


def _shown_from(sources: Ints, own: SitePages, inbound: LinkRows) -> LinkRows:
    """Return those of a site's own and inbound links that are shown on some ascending pages."""
    _, rows = matches(own.links.source, sources)
    return shown(LinkRows.join([own.links.take(rows), inbound.take(among_sorted(inbound.source, sources))]))


def measure_pages(own: SitePages) -> PageFigures:
    """Work out what a site's own links say of each page, in the order of their ids. `_with_inbound` adds the rest."""
    pages, links = own.pages, own.links
    inside = np.flatnonzero(own.stays & (links.position < SHOWN))
    source, target = np.searchsorted(pages, links.source[inside]), np.searchsorted(pages, links.target[inside])
    from_this_site = np.bincount(target, minlength=len(pages))
    return PageFigures(
        pages,
        from_other_sites=np.zeros(len(pages), np.int64),
        from_this_site=from_this_site,
        to_other_sites=tally(pages, shown(own.outbound).source),
        depth=click_depth(pages),
        rank=page_rank(len(pages), source, target),
        is_orphan=(from_this_site == 0) & (len(pages) > 1),  # L7
    )


def _with_inbound(figures: PageFigures, inbound: LinkRows) -> PageFigures:
    """Add the shown links from other sites to figures that are in the order of their pages' ids."""
    page, found = find(figures.page, inbound.target[inbound.position < SHOWN])  # Those to a listing name no page.
    return replace(figures, from_other_sites=np.bincount(page[found], minlength=len(figures)))


def _ranked(figures: PageFigures) -> PageFigures:
    return figures.take(np.argsort(-figures.rank, kind="stable"))


def _changes(own: BuiltAndServed[SitePages], inbound: BuiltAndServed[LinkRows], build: Published) -> LinkChanges:
    """Compare the links that a site shows and gets now with those of the previous build.

    Only links from pages that have been written since, or that withdrawals have altered, can differ.
    """
    if not build.previous:
        return LinkChanges(NOTHING, NOTHING, np.empty(0, bool))
    site, altered = own.built.site, distinct(own.altered, inbound.altered)
    rewritten = written_after(build.previous, np.concatenate([own.built.pages, inbound.built.source]))
    same_in_both_builds = _shown_from(altered[~among_sorted(altered, rewritten)], own.built, inbound.built)
    replaced_own = replaced_links(build.previous, Q(source__range=ids.bounds_of(site, site)))
    then = shown(LinkRows.join([same_in_both_builds, replaced_own, _replaced_inbound(build, site, inbound.built)]))
    return _differences(site, _shown_from(distinct(rewritten, altered), own.served, inbound.served), then)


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


def _replaced_inbound(build: Published, site_id: int, inbound: LinkRows) -> LinkRows:
    """Return the previous build's links to a site from the pages of other sites that have been replaced since.

    `PastLink` has no index by target. A customer's inbound links keep their keyword and locality (L2), so only such
    directory pages are read, which spares reading the whole table. A listing has no pages to go by.
    """
    site, pages = build.dictionary.sites.get(site_id), NOTHING
    if site and not site.is_directory:
        pages = StoredSites(build.previous, np.array([site_id])).pages
    if not len(pages):
        return replaced_links_from_other_sites(build.previous, *ids.bounds_of(site_id, site_id))
    replaced = _replaced_directory_pages(build)
    # Masking with SITE_SPAN drops the site from a page id, and leaves its keyword and locality.
    same_place = among(replaced & ids.SITE_SPAN, pages & ids.SITE_SPAN)
    # Since `replaced` was read, a build that is not published may have replaced the pages of today's `inbound` too.
    sources = distinct(inbound.source, replaced[same_place])
    sources = sources[~ids.is_list(sources)]
    before = StoredSites(build.previous, ids.site_of(sources), only=sources)
    links = before.links(before.past.id)
    return links.take(ids.site_of(links.target) == site_id)


@cached_with_view(maxsize=1)
def _replaced_directory_pages(build: Published) -> Ints:
    """Return the ids of the directories' pages that have a row in `PastPage`."""
    sites = build.snapshot.sites
    return backend_for().select(PastPage, ["page"], ids.pack(sites.id[sites.is_directory], 0, 0), ids.SITE_SPAN)["page"]
