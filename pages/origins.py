"""Reads a request's `Host` header: which domain the visitor asked for, and whether as a preview."""

import functools
import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from django.http import HttpRequest
from django.http.request import split_domain_port

from links.graph.urls import preview_suffix, without_preview

LONGEST_HEADER = 270  # Room for a domain, a preview's suffix and a port. It bounds the memory of the cache below.
# A URL in which a browser would change nothing: it has no Punycode, IP address, port, escape, query or dot in its path.
_PLAIN_URL = re.compile(r"https?://((?:(?!xn--)[a-z0-9-]+\.)+[a-z]+)(/[A-Za-z0-9/_-]*)")


class Origin(NamedTuple):
    """A parsed `Host` header. `Acme.example.localhost:8000` gives the values in the comments."""

    host: str  # "acme.example.localhost": lower case, with no port or final dot. Empty if the header is malformed.
    domain: str  # "acme.example": the host without a preview's suffix.
    preview: str = ""  # ".localhost:8000", for `page_url`. Empty unless this is a preview.


CANONICAL = Origin("", "")  # Names no host, and makes pages link to their real addresses.


def origin_of(request: HttpRequest) -> Origin:
    """Parse a request's `Host` header, or the server's own name if it has none."""
    return origin_named(request.META.get("HTTP_HOST") or request.META["SERVER_NAME"])


def origin_named(header: str) -> Origin:
    """Parse the value of a `Host` header."""
    return _parse(header) if len(header) <= LONGEST_HEADER else CANONICAL


def sole_url(query: str) -> str | None:
    """Return the `url` of a query string that is in ASCII and has no other parameter, as most have. Else None."""
    if query.startswith("url=") and "&" not in query and query.isascii():
        # `unquote_plus` is slow at each escape, and most addresses have only these two.
        return unquote_plus(query.removeprefix("url=").replace("%3A", ":").replace("%2F", "/"))
    return None


def domain_and_path(url: str) -> tuple[str, str]:
    """Read a canonical or preview URL as a browser does, or raise `ValueError`. The path keeps its escapes."""
    host, path = plain.groups() if (plain := _PLAIN_URL.fullmatch(url)) else _as_a_browser_reads(url)
    return origin_named(host).domain, path


def _as_a_browser_reads(url: str) -> tuple[str, str]:
    from ada_url import URL

    parsed = URL(url.strip())
    if parsed.protocol not in ("http:", "https:"):
        raise ValueError(f"{parsed.protocol} is not a web address's scheme")
    return parsed.hostname, parsed.pathname


@functools.lru_cache(maxsize=65_536)
def _parse(header: str) -> Origin:
    host, port = split_domain_port(header)
    domain = without_preview(host)
    return Origin(host, domain, preview_suffix(port) if domain != host else "")
