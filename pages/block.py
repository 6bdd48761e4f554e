"""The link block: links to a site's pages, for the pages of the website that its owner already has.

Whatever it answers may be pasted into a customer's page unread. So as HTML, a refusal has a status and no body.
"""

import json
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote_plus

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from common.caches import BoundedCache
from links.errors import StoreUnavailable
from links.graph import ids
from links.graph.dictionary import PublishedSite
from links.graph.urls import page_path, page_url
from pages import reader, templates
from pages.block_choice import chosen_pages
from pages.content import ShownLink
from pages.edition import Edition
from pages.origins import origin_named
from pages.responses import HTML, etag_of, expected, revalidated, try_later
from pages.structured_data import safe_in_script
from pages.views import Headers

BLOCK = "/api/v1/block"
JSON = "application/json"
MOST_CACHED_BYTES = 8 * 2**20
_FOR_ANY_WEBSITE = [("Access-Control-Allow-Origin", "*"), ("X-Content-Type-Options", "nosniff")]


class Block(NamedTuple):
    """A block that is ready to send."""

    body: bytes
    content_type: str
    etag: str


class NoBlock(Exception):
    """There is no block for an address. The message is for whoever asked for JSON."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@require_safe
def block(request: HttpRequest) -> HttpResponse:
    """Answer `/api/v1/block?url=…` with HTML, or JSON, that any website may read."""
    query = request.META.get("QUERY_STRING", "")
    try:
        response = revalidated(request, *block_for(query))
    except NoBlock as refusal:
        response = expected(_refusal(query, refusal.status, str(refusal)))
    except StoreUnavailable as error:
        response = try_later(
            _refusal(query, HTTPStatus.SERVICE_UNAVAILABLE, "The links cannot be read just now."), error
        )
    for name, value in _FOR_ANY_WEBSITE:
        response[name] = value
    return response


def plain_block(query: str) -> tuple[Headers, bytes] | None:
    """Return the headers and the body that `block` would give with 200, or None. This is for `config.handler`."""
    try:
        body, content_type, etag = block_for(query)
    except (NoBlock, StoreUnavailable):
        return None
    headers = [("Content-Type", content_type), ("Content-Length", str(len(body))), ("ETag", etag)]
    return [*headers, ("Cache-Control", "no-cache"), *_FOR_ANY_WEBSITE], body


@csrf_exempt
@require_safe
def script(request: HttpRequest) -> HttpResponse:
    """Answer `/api/v1/block.js`, which holds no link and so may be cached."""
    response = revalidated(request, (templates.BUILT_IN / "block.js").read_bytes(), "text/javascript; charset=utf-8")
    response["Cache-Control"] = "max-age=3600"
    response["Access-Control-Allow-Origin"] = "*"
    return response


def block_for(query: str) -> Block:
    """Return the block that a query string asks for, from the edition's cache if it is there, or raise `NoBlock`."""
    edition = reader.current_edition()
    cache: BoundedCache[Block] = edition.remember("blocks", lambda: BoundedCache(MOST_CACHED_BYTES))
    if settings.DEBUG:
        templates.forget()
    elif cached := cache.get(query):
        return cached
    url, form = _parameters(query)
    if form not in ("html", "json"):
        raise NoBlock(HTTPStatus.BAD_REQUEST, "The format is html or json.")
    site, links = links_at(edition, url)
    body = _as_json(edition, site, links) if form == "json" else as_html(site, links)
    made = Block(body, JSON if form == "json" else HTML, etag_of(body))
    cache.add(query, made, len(query) + len(body) + 300)
    return made


def links_at(edition: Edition, url: str) -> tuple[PublishedSite, list[ShownLink]]:
    """Return the site that an address belongs to, and the block's links there in alphabetical order."""
    host, path = _host_and_path(url)
    site, subdomain = _site_and_subdomain(edition, host)
    if edition.is_gone(site):
        raise NoBlock(HTTPStatus.GONE, "This site's pages are gone.")
    targets = edition.dictionary.targets(chosen_pages(edition, site, subdomain + path))
    if not targets:
        raise NoBlock(HTTPStatus.NOT_FOUND, "This site has no pages.")
    texts = edition.dictionary.anchors_to(ids.home_of(site.id), targets)
    site = edition.withdrawn.branches.as_a_whole(site)
    links = [
        ShownLink(page_url(site, page_path(keyword, locality)), text, "", site, keyword, locality, None)
        for (_, keyword, locality), text in zip(targets, texts, strict=True)
    ]
    return site, sorted(links, key=lambda link: link.text.casefold())


def as_html(site: PublishedSite, links: list[ShownLink]) -> bytes:
    """Render a block in ASCII, so that it reads the same in a page of any encoding."""
    html = templates.render(site, "block.html", {"site": site, "links": links})
    return html if html.isascii() else html.decode().encode("ascii", "xmlcharrefreplace")


def _as_json(edition: Edition, site: PublishedSite, links: list[ShownLink]) -> bytes:
    shown = [{"url": link.url, "text": link.text, "rel": link.rel} for link in links]
    return safe_in_script(json.dumps({"site": site.domain, "build": edition.build, "links": shown})).encode()


def _refusal(query: str, status: HTTPStatus, message: str) -> HttpResponse:
    if _parameters(query)[1] == "json":
        return HttpResponse(json.dumps({"error": message}), JSON, status)
    return HttpResponse(b"", HTML, status)


def _parameters(query: str) -> tuple[str, str]:
    """Return `url` and `format`. The first of each counts: an address that was not escaped may bring others along."""
    # WSGI gives the query's bytes as Latin-1.
    first = dict(reversed(parse_qsl(query.encode("latin-1", "replace").decode(errors="replace"))))
    return first.get("url", ""), first.get("format", "html").lower()


def _host_and_path(url: str) -> tuple[str, str]:
    """Return an address's host, and its path in the one spelling that all forms of the address share."""
    from ada_url import URL

    try:
        parsed = URL(url.strip())
    except ValueError:
        parsed = None
    if not parsed or parsed.protocol not in ("http:", "https:"):
        raise NoBlock(HTTPStatus.BAD_REQUEST, "Give a page's full address, as in ?url=https://acme.example/contact")
    # nginx cannot escape an address, so a "+" in its path arrives as a space, and nothing after an "&" arrives.
    path = unquote_plus(parsed.pathname).partition("&")[0]
    folders = list(filter(None, map(str.strip, path.lower().split("/"))))
    if folders and folders[-1].startswith(("index.", "default.")):
        folders.pop()
    return origin_named(parsed.hostname).domain, "/" + "/".join(folders)


def _site_and_subdomain(edition: Edition, host: str) -> tuple[PublishedSite, str]:
    """Return the site with the longest domain, present or former, that a host is under, and what comes before it."""
    dictionary, aliases = edition.dictionary, edition.withdrawn.aliases
    domain = host = host.removeprefix("www.")
    while domain:
        if site := dictionary.site_at(domain) or dictionary.sites.get(aliases.domains.get(domain, 0)):
            return site, host.removesuffix(domain)
        domain = domain.partition(".")[2]
    raise NoBlock(HTTPStatus.NOT_FOUND, "No customer or directory has this domain.")
