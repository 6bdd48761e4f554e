"""Finds the page that a URL in Google's figures means."""

import zlib
from functools import cached_property
from urllib.parse import unquote, urlsplit

from ada_url import URL

from links.graph import ids
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.resolver import NO_ALIASES, resolve
from links.reports import editions
from links.reports.explain.stored import withdrawn_now

DOMAIN_PROPERTY = "sc-domain:"


class PageFinder:
    """Reads URLs as the published build does or, failing that, as the catalogue would. A page need not still exist."""

    def __init__(self) -> None:
        self._build = editions.published()
        self._aliases = withdrawn_now(self._build).aliases if self._build else NO_ALIASES

    @cached_property
    def _catalogue(self) -> Dictionary:
        return editions.today(self._build).dictionary

    def find(self, url: str) -> tuple[int, int] | None:
        """Return a URL's page id and the number that stands for its host, or None if it is none of our pages."""
        try:
            parsed = URL(url)
        except ValueError:
            return None
        host, path = parsed.hostname, unquote(parsed.pathname)
        site, page = None, None
        if self._build:
            site, page, _ = resolve(self._build.dictionary, host, path, self._aliases)
        if page is None:
            site, page, _ = resolve(self._catalogue, host, path)
        if site is None or page is None or (page == ids.home_of(site.id) and _is_own_home(site, host, path)):
            return None
        return page, zlib.crc32(_bare(host).encode())

    def may_have_pages(self, property_name: str) -> bool:
        """Tell whether a property covers a host that has, or has had, pages."""
        if property_name.startswith(DOMAIN_PROPERTY):
            return _host_of(f"https://{property_name.removeprefix(DOMAIN_PROPERTY)}") in self._hosts_and_parents
        return _host_of(property_name) in self._hosts

    @cached_property
    def _hosts(self) -> set[str]:
        published = self._build.dictionary.use_by_host if self._build else {}
        return {*published, *self._catalogue.use_by_host, *self._aliases.domains, *self._aliases.pages_hosts}

    @cached_property
    def _hosts_and_parents(self) -> set[str]:
        return {host.split(".", depth)[-1] for host in self._hosts for depth in range(host.count(".") + 1)}


def _is_own_home(site: PublishedSite, host: str, path: str) -> bool:
    """Tell whether an address is the home of the customer's real website, even if our pages once began there."""
    website = urlsplit(site.website)
    return (_bare(website.hostname or ""), website.path.rstrip("/")) == (_bare(host), path.rstrip("/"))


def _host_of(url: str) -> str:
    try:
        return _bare(URL(url).hostname)
    except ValueError:
        return ""


def _bare(host: str) -> str:
    return host.removeprefix("www.")
