"""Which published pages are `noindex`, for "Why?" and the audit. Page views decide the same in `pages.edition`."""

from django.conf import settings

from links.arrays import Ints, by_id
from links.graph import ids
from links.graph.indexing import NoindexWithoutText
from links.pagestore.withdrawn import WithdrawnFromBuild
from links.reports.audit.stored import SitePages
from links.reports.audit.summary import tally
from links.reports.editions import Published


def text_rule(build: Published, withdrawn: WithdrawnFromBuild) -> NoindexWithoutText:
    """Return “Noindex without text” as servers apply it now."""
    return NoindexWithoutText(build.dictionary, withdrawn.branches, settings.NOINDEX_WITHOUT_TEXT)


def noindex_pages(served: SitePages, build: Published, withdrawn: WithdrawnFromBuild) -> Ints:
    """Return the `noindex` pages of a site whose withdrawn pages and links have been left out already."""
    site, pages = build.dictionary.sites.get(served.site), served.pages
    if not site or site.noindex:
        return pages
    if not site.is_directory:
        return pages[text_rule(build, withdrawn).keeps_out_each(site, pages)]
    sites, links = build.snapshot.sites, served.outbound
    to_customers = by_id(sites.id, ~sites.is_directory)[ids.site_of(links.target)]
    return pages[tally(pages, links.source[to_customers]) < settings.NOINDEX_BELOW_BUSINESSES]
