"""The one place that finds which page an address means. Page views, the links API and "Why?" all ask here.

Every `path` that is passed in is a request's whole path, folder included, with its percent-escapes decoded.
"""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from links.graph import ids
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.hosts import HostUse
from links.graph.urls import is_file_or_route, page_of_full_list, page_url, path_inside


class Resolution(NamedTuple):
    """The site and the page that an address names, as far as they are known."""

    site: PublishedSite | None
    page: int | None  # The id that the page would have. Only a build can say whether it exists.
    problem: str = ""  # When `page` is None, a sentence for staff that says why.


class Standing(Enum):
    """What the host and the folder of an address are to its site."""

    PRESENT = auto()  # Its own, spelt as it spells them.
    # Any path there is sent on: its own with other capitals, or with `www.` added or left out, or a former domain
    # of a site that has its whole domain.
    MIRROR = auto()
    FORMER = auto()  # Only the addresses of pages are sent on. The rest may be the customer's own website.


class Location(NamedTuple):
    """Where in a site an address is."""

    site: PublishedSite
    path: str  # From the site's home on: `/plumber/` for `/areas/plumber/`.
    standing: Standing


class Aliases(NamedTuple):
    """The hosts and slugs that the catalogue knows for its renamed rows, each with its row's id.

    A published build may never have heard of some. After a rollback, they are addresses that visitors have seen.
    """

    domains: Mapping[str, int]
    keyword_slugs: Mapping[str, int]
    locality_slugs: Mapping[str, int]
    pages_hosts: Mapping[str, tuple[int, list[str]]]  # Each value has the fields of a `HostUse`.


NO_ALIASES = Aliases({}, {}, {}, {})


def site_on_host(dictionary: Dictionary, host: str, aliases: Aliases = NO_ALIASES) -> PublishedSite | None:
    """Return the site whose pages are or were on a host, with or without `www.`. It may have quit since."""
    use = _use_of(dictionary, host.removeprefix("www."), aliases)
    return dictionary.sites[use.site] if use else None


def resolve(dictionary: Dictionary, host: str, path: str, aliases: Aliases = NO_ALIASES) -> Resolution:
    """Find the page at a host and a path.

    The address need not be the canonical one: it may have `www.`, a former host or folder, former slugs, capitals in
    the path or no final slash. `aliases` are tried for any host, folder or slug that the dictionary lacks.
    """
    # Nearly every request is for a page at its present address.
    site = dictionary.site_by_pages_host.get(host)
    if site and path.startswith(site.pages_folder):
        found = resolve_inside(dictionary, site, path[len(site.pages_folder) - 1 :], aliases)
        if found.page is not None:
            return found
    if location := locate(dictionary, host, path, aliases):
        return resolve_inside(dictionary, location.site, location.path, aliases)
    site = site_on_host(dictionary, host, aliases) or dictionary.site_at(host)
    if not site:
        return Resolution(None, None, f"No customer or directory has the domain {host.removeprefix('www.')}.")
    if not site.has_pages:
        return Resolution(site, None, "It is a listing, which has no pages.")
    return Resolution(site, None, f"The addresses of its pages start with {page_url(site)}.")


def locate(dictionary: Dictionary, host: str, path: str, aliases: Aliases = NO_ALIASES) -> Location | None:
    """Find the site that has an address, and the path inside it. Return None outside every folder that it has had.

    One folder can hold another, as the root holds `/plumber/`. Then the first in which the path names a page is meant,
    or else a file. The present folder is tried first, so a page's own address never redirects.
    """
    locations = list(_locations(dictionary, host, path, aliases))
    if len(locations) < 2:
        return locations[0] if locations else None

    def precedence(location: Location) -> tuple[bool, bool]:
        page_path = page_of_full_list(location.path) or location.path
        names_page = resolve_inside(dictionary, location.site, page_path, aliases).page is not None
        return not names_page, not is_file_or_route(location.path)

    return min(locations, key=precedence)


def _locations(dictionary: Dictionary, host: str, path: str, aliases: Aliases) -> Iterator[Location]:
    """Yield the address as each folder that holds it reads it: the present one, then the longest."""
    bare_host = host.removeprefix("www.")
    use = _use_of(dictionary, bare_host, aliases)
    if not use:
        return
    site = dictionary.sites[use.site]
    is_present_host = bare_host == site.pages_host.removeprefix("www.")
    if is_present_host and (inside := path_inside(site.pages_folder, path)) is not None:
        is_exact = host == site.pages_host and path.removesuffix(inside) + "/" == site.pages_folder
        yield Location(site, inside, Standing.PRESENT if is_exact else Standing.MIRROR)
    is_other_domain = bare_host in site.former_domains or bare_host in aliases.domains
    for folder in use.folders:
        is_present = is_present_host and folder == site.pages_folder
        if not is_present and (inside := path_inside(folder, path)) is not None:
            is_mirror = is_other_domain and not is_present_host and folder == "/" and not site.website
            yield Location(site, inside, Standing.MIRROR if is_mirror else Standing.FORMER)


def _use_of(dictionary: Dictionary, bare_host: str, aliases: Aliases) -> HostUse | None:
    """Return what the build knows of a host, with the folders that aliases add. The build says whose it is."""
    uses = [dictionary.use_by_host[bare_host]] if bare_host in dictionary.use_by_host else []
    if bare_host in aliases.pages_hosts:
        uses.append(HostUse(*aliases.pages_hosts[bare_host]))
    if bare_host in aliases.domains:
        uses.append(HostUse(aliases.domains[bare_host], ["/"]))
    site = dictionary.sites.get(uses[0].site) if uses else None
    if not (site and site.has_pages):
        return None
    folders = dict.fromkeys(folder for use in uses if use.site == site.id for folder in use.folders)
    return HostUse(site.id, sorted(folders, key=len, reverse=True))


def resolve_inside(dictionary: Dictionary, site: PublishedSite, path: str, aliases: Aliases = NO_ALIASES) -> Resolution:
    """Find the page at a path that counts from a site's home."""
    before_first_slash, *slugs = path.lower().removesuffix("/").split("/")
    if before_first_slash:
        return Resolution(site, None, "A page's path starts with a slash.")
    if len(slugs) > 2:
        return Resolution(site, None, "A page's path is /keyword/locality/, /keyword/ or /. This one is longer.")
    if not slugs:
        return Resolution(site, ids.home_of(site.id))

    keyword = dictionary.keyword_by_slug.get(slugs[0])
    keyword = keyword or dictionary.keywords.get(aliases.keyword_slugs.get(slugs[0], 0))
    if not keyword:
        return Resolution(site, None, f"No keyword has the slug “{slugs[0][:200]}”.")
    if len(slugs) == 1:
        return Resolution(site, ids.pack(site.id, keyword.id, ids.NO_LOCALITY if keyword.is_national else ids.LIST))

    locality = dictionary.locality_by_slug.get(slugs[1])
    locality = locality or dictionary.localities.get(aliases.locality_slugs.get(slugs[1], 0))
    if not locality:
        return Resolution(site, None, f"No locality has the slug “{slugs[1][:200]}”.")
    return Resolution(site, ids.pack(site.id, keyword.id, locality.id))
