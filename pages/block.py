"""The link block: links to a site's pages, for the pages of the website that its owner already has.

Whatever it answers may be pasted into a customer's page unread. So as HTML, a refusal has a status and no body.
"""

import functools
import json
from http import HTTPStatus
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
from pages.api import links_as_json
from pages.block_choice import BlockChoice
from pages.content import ShownLink
from pages.edition import Edition
from pages.origins import domain_and_path, sole_url
from pages.responses import HTML, JSON, PlainAnswer, revalidated, try_later

BLOCK = "/api/v1/block"
MOST_CACHED_BYTES = 8 * 2**20
RECENT_QUERIES = 64  # These are kept parsed, because `forecast` and `block_for` each need them.
_FOR_ANY_WEBSITE = [("Access-Control-Allow-Origin", "*"), ("X-Content-Type-Options", "nosniff")]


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
        return block_for(query).for_django(request)
    except StoreUnavailable as error:
        refusal = _refusal(_parameters(query)[1], HTTPStatus.SERVICE_UNAVAILABLE, "The links cannot be read just now.")
        return try_later(refusal.for_django(request), error)


@csrf_exempt
@require_safe
def script(request: HttpRequest) -> HttpResponse:
    """Answer `/api/v1/block.js`, which holds no link and so may be cached."""
    response = revalidated(request, (templates.BUILT_IN / "block.js").read_bytes(), "text/javascript; charset=utf-8")
    response["Cache-Control"] = "max-age=3600"
    response["Access-Control-Allow-Origin"] = "*"
    return response


def block_for(query: str, foreseen: BlockChoice | None = None) -> PlainAnswer:
    """Return the block that a query string asks for, or the refusal, or raise `StoreUnavailable`.

    `foreseen` is what `forecast` gave for this request, and saves making the choice again.
    """
    last = reader.last_edition()
    if settings.DEBUG:
        templates.forget()
    elif (cached := _cache_of(last).get(query)) and reader.current_edition() is last:
        return cached
    url, form = _parameters(query)
    if form not in ("html", "json"):
        return _refusal(form, HTTPStatus.BAD_REQUEST, "The format is html or json.")
    try:
        edition, site, links = links_at(url, foreseen)
    except NoBlock as refusal:
        return _refusal(form, refusal.status, str(refusal))
    body = links_as_json("site", site.domain, edition.build, links) if form == "json" else as_html(site, links)
    made = PlainAnswer(reader.OK, JSON if form == "json" else HTML, body, _FOR_ANY_WEBSITE)
    _cache_of(edition).add(query, made, len(query) + len(body) + 300)
    return made


def forecast(query: str) -> BlockChoice | None:
    """Return the choice that `block_for` will need, if any, unless there is a new edition. This may raise `NoBlock`."""
    last = reader.last_edition()
    return None if query in _cache_of(last) else _choice_at(last, _parameters(query)[0])


def _cache_of(edition: Edition) -> BoundedCache[PlainAnswer]:
    return edition.remember("blocks", lambda: BoundedCache(MOST_CACHED_BYTES))


def links_at(url: str, foreseen: BlockChoice | None = None) -> tuple[Edition, PublishedSite, list[ShownLink]]:
    """Return the current edition, the site that an address belongs to, and the block's links in alphabetical order."""
    # The read that says whether the last edition is still current also brings what the choice needs, if it is.
    choice = foreseen or _choice_at(reader.last_edition(), url)
    edition, lists = reader.current_edition_with(choice.first_reads if choice else [])
    if not choice or choice.edition is not edition:
        choice = _choice_at(edition, url)
    if not choice:
        raise NoBlock(HTTPStatus.NOT_FOUND, "No customer or directory has this domain.")
    site = choice.site
    if edition.is_gone(site):
        raise NoBlock(HTTPStatus.GONE, "This site's pages are gone.")
    targets = edition.dictionary.targets(choice.pages(already_read=lists))
    if not targets:
        raise NoBlock(HTTPStatus.NOT_FOUND, "This site has no pages.")
    texts = edition.dictionary.anchors_to(ids.home_of(site.id), targets)
    site = edition.withdrawn.branches.as_a_whole(site)
    links = [
        ShownLink(page_url(site, page_path(keyword, locality)), text, "", site, keyword, locality, None)
        for (_, keyword, locality), text in zip(targets, texts, strict=True)
    ]
    return edition, site, sorted(links, key=lambda link: link.text.casefold())


def as_html(site: PublishedSite, links: list[ShownLink]) -> bytes:
    """Render a block in ASCII, so that it reads the same in a page of any encoding."""
    html = templates.render(site, "block.html", {"site": site, "links": links})
    return html if html.isascii() else html.decode().encode("ascii", "xmlcharrefreplace")


def _refusal(form: str, status: HTTPStatus, message: str) -> PlainAnswer:
    if form == "json":
        return PlainAnswer(status, JSON, json.dumps({"error": message}).encode(), _FOR_ANY_WEBSITE)
    return PlainAnswer(status, HTML, b"", _FOR_ANY_WEBSITE)


@functools.lru_cache(RECENT_QUERIES)
def _parameters(query: str) -> tuple[str, str]:
    """Return `url` and `format`. The first of each counts: an address that was not escaped may bring others along."""
    if url := sole_url(query):
        return url, "html"
    # WSGI gives the query's bytes as Latin-1.
    first = dict(reversed(parse_qsl(query.encode("latin-1", "replace").decode(errors="replace"))))
    return first.get("url", ""), first.get("format", "html").lower()


def _host_and_path(url: str) -> tuple[str, str]:
    """Return an address's host, and its path in the one spelling that all forms of the address share."""
    try:
        host, path = domain_and_path(url)
    except ValueError:
        advice = "Give a page's full address, as in ?url=https://acme.example/contact"
        raise NoBlock(HTTPStatus.BAD_REQUEST, advice) from None
    # nginx cannot escape an address, so a "+" in its path arrives as a space, and nothing after an "&" arrives.
    path = unquote_plus(path).partition("&")[0]
    folders = list(filter(None, map(str.strip, path.lower().split("/"))))
    if folders and folders[-1].startswith(("index.", "default.")):
        folders.pop()
    return host, "/" + "/".join(folders)


def _choice_at(edition: Edition, url: str) -> BlockChoice | None:
    """Return the choice for the site with the longest domain, present or former, that an address is under."""
    host, path = _host_and_path(url)
    dictionary, aliases = edition.dictionary, edition.withdrawn.aliases
    domain = host = host.removeprefix("www.")
    while domain:
        if site := dictionary.site_at(domain) or dictionary.sites.get(aliases.domains.get(domain, 0)):
            return BlockChoice(edition, site, host.removesuffix(domain) + path)
        domain = domain.partition(".")[2]
    return None
