"""The one place that writes a page's address. `links.graph.resolver` reads one.

A *path* here counts from the site's home: `/`, `/plumber/`, `/plumber/austin-tx/` or a file such as `/sitemap.xml`.
The home is at the site's `pages_url`, or else at the root of its domain. Only this module joins the two, so other code
passes a site and a path.
"""

import re
from typing import Protocol
from urllib.parse import unquote

PREVIEW_SUFFIX = ".localhost"  # Browsers take every name that ends so to their own machine.
IMAGES = "/-/images/"
SEARCH = "/-/search"
_FULL_LIST = re.compile(r"(?P<page>/[^/]+/[^/]+/)all/?", re.IGNORECASE)
_HOST_START = len("https://")


class HasAddress(Protocol):
    """A site, either as a row of the catalogue or as a build published it."""

    @property
    def domain(self) -> str: ...

    @property
    def pages_url(self) -> str: ...  # Such as `https://www.acme.example/areas/`, or empty for the domain's root.


class HasSlug(Protocol):
    """A keyword or a locality."""

    @property
    def slug(self) -> str: ...


def page_path(keyword: HasSlug | None = None, locality: HasSlug | None = None) -> str:
    """Return the path of a local page, of a keyword's own page or list, or with no arguments of the home."""
    if keyword is None:
        return "/"
    if locality is None:
        return f"/{keyword.slug}/"
    return f"/{keyword.slug}/{locality.slug}/"


def full_list_path(keyword: HasSlug, locality: HasSlug | None) -> str:
    """Return the path of the full list that belongs to a directory's local page, or to a national keyword's."""
    return f"/{keyword.slug}/{locality.slug if locality else '-'}/all/"


def page_of_full_list(path: str) -> str | None:
    """Return the path of the page that a full list's path belongs to. Either may differ from the canonical one."""
    found = _FULL_LIST.fullmatch(path)
    return found["page"].removesuffix("-/") if found else None


def image_path(file: str) -> str:
    """Return the path of an uploaded image, on any site that shows it."""
    return IMAGES + file


def is_file_or_route(path: str) -> bool:
    """Say whether a path is that of a file beside the home, such as `/site.css`, or is under `/-/`."""
    # No slug has a dot, and every file's name has one.
    return path.startswith("/-/") or ("." in path and path.count("/") == 1)


def last_part(path: str) -> str:
    """Return the path that a requested file has inside its site: `/site.css` for `/areas/site.css`."""
    return "/" + path.rpartition("/")[2]


def page_url(site: HasAddress, path: str = "/", preview: str = "") -> str:
    """Return the full URL of a path on a site, such as `https://acme.example/plumber/`.

    With a `preview` from `preview_suffix`, it is `http://acme.example.localhost:8000/plumber/` instead.
    """
    url = site.pages_url[:-1] + path if site.pages_url else f"https://{site.domain}{path}"
    return _in_preview(url, preview) if preview else url


def page_href(site: HasAddress, path: str = "/") -> str:
    """Return `page_url` without its scheme and host, for a link from one of the same site's pages."""
    home = site.pages_url
    return home[home.index("/", _HOST_START) : -1] + path if home else path


def host_and_folder(url: str) -> tuple[str, str]:
    """Split a home's URL into its host and its path. The path is decoded, as a request's is."""
    host, _, folder = url.partition("//")[2].partition("/")
    return host, f"/{unquote(folder)}"


def path_inside(folder: str, path: str) -> str | None:
    """Return what follows a folder such as `/areas/` in a request's path, or None if it is elsewhere.

    Capitals make no difference. The result starts with a slash, or is empty for `/areas` itself.
    """
    if folder == "/":
        return path
    depth = folder.count("/")
    start = "/".join(path.split("/", depth)[:depth])
    return path[len(start) :] if f"{start}/".lower() == folder.lower() else None


def preview_suffix(port: str) -> str:
    """Return what follows a site's domain in a preview served on this port, such as `.localhost:8000`."""
    return f"{PREVIEW_SUFFIX}:{port}" if port else PREVIEW_SUFFIX


def as_preview(url: str, port: str) -> str:
    """Turn a URL from `page_url` into the address of the same page in a preview served on this port."""
    return _in_preview(url, preview_suffix(port))


def _in_preview(url: str, suffix: str) -> str:
    host, slash, rest = url.removeprefix("https://").partition("/")
    return f"http://{host}{suffix}{slash}{rest}"


def without_preview(host: str) -> str:
    """Return the domain that a preview's host stands for. Any other host is returned as it is."""
    return host.removesuffix(PREVIEW_SUFFIX)
