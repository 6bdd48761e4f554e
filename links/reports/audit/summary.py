"""One site's pages and its links in and out, counted."""

from dataclasses import dataclass

import numpy as np

from links.arrays import Columns, Ints, runs
from links.graph import ids
from links.graph.entries import SHOWN, LinkRows
from links.reports.audit.stored import SitePages


@dataclass(frozen=True, eq=False)
class Partners(Columns):
    """The sites that link to this one or that it links to, those with the most shown links first."""

    site: Ints
    shown_in: Ints
    spare_in: Ints
    shown_out: Ints
    spare_out: Ints


@dataclass(frozen=True, eq=False)
class KeywordPages(Columns):
    """One row per keyword of a site: the id of its first page, and how many pages it has."""

    first_page: Ints
    count: Ints


@dataclass(frozen=True)
class Summary:
    """The counts that a site's screen shows."""

    pages: int
    keywords: KeywordPages
    partners: Partners
    shown_inside: int
    withdrawn_pages: int = 0  # Pages that the build has beside those counted above.

    def totals(self) -> dict[str, int]:
        """Add up the shown and spare links, in and out, over all partners."""
        return {name: int(column.sum()) for name, column in self.partners.columns().items() if name != "site"}


def shown(links: LinkRows) -> LinkRows:
    """Return the links without the spares."""
    return links.take(links.position < SHOWN)


def tally(ascending: Ints, values: Ints) -> Ints:
    """Count how often each of `ascending` occurs in `values`, which holds nothing else."""
    return np.bincount(np.searchsorted(ascending, values), minlength=len(ascending))


def summarise(own: SitePages, inbound: LinkRows) -> Summary:
    """Count a site's pages by keyword, and its links by the site at their other end."""
    outbound = own.outbound
    sources, targets = ids.site_of(inbound.source), ids.site_of(outbound.target)
    every_site = np.arange(max(sources.max(initial=0), targets.max(initial=0)) + 1)
    partners = Partners(
        every_site,
        shown_in=np.bincount(sources[inbound.position < SHOWN], minlength=len(every_site)),
        spare_in=np.bincount(sources[inbound.position >= SHOWN], minlength=len(every_site)),
        shown_out=np.bincount(targets[outbound.position < SHOWN], minlength=len(every_site)),
        spare_out=np.bincount(targets[outbound.position >= SHOWN], minlength=len(every_site)),
    )
    partners = partners.take(partners.shown_in + partners.spare_in + partners.shown_out + partners.spare_out > 0)
    starts, counts = runs(ids.keyword_of(own.pages))
    return Summary(
        pages=len(own.pages),
        keywords=KeywordPages(own.pages[starts], counts),
        partners=partners.take(np.argsort(-(partners.shown_in + partners.shown_out), kind="stable")),
        shown_inside=int(np.count_nonzero(own.stays & (own.links.position < SHOWN))),
    )
