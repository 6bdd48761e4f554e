"""What pages are made from at one moment: the published build's dictionary, and today's withdrawn set."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from django.conf import settings

from common.caches import BoundedCache
from links.graph import ids
from links.graph.content import ContentReader
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.entries import SHOWN
from links.graph.indexing import NoindexWithoutText
from links.graph.resolver import Location, locate, site_on_host
from links.pagestore.withdrawn import WithdrawnFromBuild

Value = TypeVar("Value")

MOST_RENDERED_BYTES = 8 * 2**20
MOST_KEPT_PART_BYTES = 16 * 2**20


class PageLinks(NamedTuple):
    """The pages that one page links to now, as page ids in order. A home or a keyword list has no spares."""

    id: int
    shown: tuple[int, ...]
    spares: tuple[int, ...]
    withdrawn: tuple[int, ...]  # Stored by the build, and withdrawn since.
    noindex: bool


@dataclass(eq=False)
class Edition:
    """One build together with one day's withdrawn set.

    A server process keeps its edition until a build is published, a withdrawal is saved or midnight passes. So whatever
    is cached on an edition never needs clearing.
    """

    pointer: bytes  # The store's pointer record, which begins with the build's number and start time.
    stamp: bytes  # The store's record that changes with every withdrawal.
    ends: float  # The timestamp of the next midnight, when opt-outs start and end.
    dictionary: Dictionary
    withdrawn: WithdrawnFromBuild
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        number, started, _ = self.pointer.split(b":")
        self.build, self.built_at = int(number), float(started)
        self.network_rel: str = settings.LINK_REL
        self.fewest_businesses: int = settings.NOINDEX_BELOW_BUSINESSES
        self.text_rule = NoindexWithoutText(self.dictionary, self.withdrawn.branches, settings.NOINDEX_WITHOUT_TEXT)
        # Pages' HTML. It matters most for keyword lists, which can have thousands of links.
        self.rendered: BoundedCache[bytes] = BoundedCache(MOST_RENDERED_BYTES)
        # HTML that many pages share, such as a branch's card. See `pages.compiler`.
        self.kept_parts: BoundedCache[bytes] = BoundedCache(MOST_KEPT_PART_BYTES)
        self.content: ContentReader = self.dictionary.content
        self._last_located: tuple[tuple[str, str] | None, Location | None] = None, None

    def remember(self, name: Hashable, work_out: Callable[[], Value]) -> Value:
        """Call `work_out` once per edition and name. Its result must follow from the edition alone."""
        if name not in self._memo:
            self._memo[name] = work_out()
        return self._memo[name]

    def site_on_host(self, host: str) -> PublishedSite | None:
        """Return the site whose pages are or were on a host, with or without `www.`. It may have quit since."""
        return site_on_host(self.dictionary, host, self.withdrawn.aliases)

    def locate(self, host: str, path: str) -> Location | None:
        """Return the site that has a request's host and whole path, and the path inside it."""
        # The views that answer one request each ask in turn, so the last answer is kept.
        address, location = self._last_located
        if address != (host, path):
            location = locate(self.dictionary, host, path, self.withdrawn.aliases)
            self._last_located = (host, path), location
        return location

    def is_gone(self, site: PublishedSite) -> bool:
        """Tell whether a site is a customer that has quit, or that has closed every branch that the build knows."""
        if site.is_directory:
            return False
        return not site.active or site.id in self.withdrawn.quit or site.id in self.withdrawn.branches.emptied

    def links_of(self, site: PublishedSite, page: int, stored: tuple[int, ...]) -> PageLinks:
        """Return a page's links: those that the build stored, less the withdrawn, with spares moved up."""
        kept = self.withdrawn.remaining(page, stored)
        lost: tuple[int, ...] = ()
        if len(kept) < len(stored):
            is_kept = set(kept)  # A chain's keyword list can have thousands of links.
            lost = tuple(target for target in stored if target not in is_kept)
        if ids.is_list(page):
            return PageLinks(page, kept, (), lost, site.noindex)
        noindex = site.noindex or self._is_thin(site, kept) or self.text_rule.keeps_out(site, page)
        return PageLinks(page, kept[:SHOWN], kept[SHOWN:], lost, noindex)

    def _is_thin(self, site: PublishedSite, targets: tuple[int, ...]) -> bool:
        """Tell whether a page is a directory's, and links to too few businesses to be indexed."""
        if not site.is_directory:
            return False
        missing, sites = self.fewest_businesses, self.dictionary.sites
        for target in targets:
            if not sites[ids.site_of(target)].is_directory:
                missing -= 1
                if missing == 0:
                    return False
        return True

    def rel(self, source: PublishedSite, target: PublishedSite) -> str:
        """Return a link's `rel`: all that either site or LINK_REL asks for. A link inside a site has none."""
        if source is target or not (source.rel or target.rel or self.network_rel):
            return ""
        return " ".join(sorted({*source.rel.split(), *target.rel.split(), *self.network_rel.split()}))
