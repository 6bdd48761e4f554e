"""Decides from a request's `Host` who answers it: the admin, the shortener or a site."""

from collections.abc import Callable
from enum import Enum, auto
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed, UnreadablePostError
from django.http.multipartparser import MultiPartParserError

from common import lanes
from common.lanes import Lane
from config import origin_host
from config.guards import has_large_body
from config.site_routes import READING, route_at
from hosting import certificates
from hosting.checks import proof
from links.errors import StoreUnavailable
from links.graph.urls import last_part, page_of_full_list
from pages import block, full_list, reader, views
from pages.origins import Origin, origin_of
from pages.responses import expected
from results import events
from shortener.redirects import Redirector
from sitemaps import sites as crawler_files

View = Callable[[HttpRequest], HttpResponseBase]

SHORT_LINK_PREFIX = "/s/"  # Where the admin hosts serve short links.

# What Django raises for a malformed query or body. Anyone can send one, so it is no fault to log.
UNREADABLE = (BadRequest, MultiPartParserError, SuspiciousOperation, UnreadablePostError)

# The lane of a route on the admin hosts is that of the first of these that its path begins with. A route on a site's
# host names its own, with `lanes.require`.
ADMIN_HOST_LANES = {
    "/healthz": Lane.PAGES,
    "/api/v1/links": Lane.PAGES,
    "/api/v1/block.js": Lane.PAGES,
    "/static/": Lane.PAGES,
    "/metrics": Lane.METRICS,
    "/admin/": Lane.STAFF,
    "/api/v1/catalogue/": Lane.STAFF,  # It waits for the catalogue, and must not hold up enquiries meanwhile.
    "/api/v1/results/": Lane.STAFF,
    "": Lane.PUBLIC,
}


class Destination(Enum):
    """The part of Linkloom that answers a request."""

    ADMIN = auto()  # The rest of MIDDLEWARE, and then `config.urls`.
    SHORT_LINK = auto()
    ORIGIN_HOST = auto()  # A site answers, and the path says which.
    SITE = auto()  # Also for a host that nobody has, which gets a site's 404.


class HostClassifier:
    """The one place that sorts requests by ADMIN_HOSTS, SHORT_DOMAIN and ORIGIN_HOST."""

    def __init__(self) -> None:
        self.admin_hosts = frozenset(settings.ADMIN_HOSTS)
        self.short_domain: str = settings.SHORT_DOMAIN
        self.origin_host: str = settings.ORIGIN_HOST

    def classify(self, host: str, path: str) -> tuple[Destination, str]:
        """Return who answers a request, and the path that they are given. For a short link, that is its code."""
        if self.short_domain and host == self.short_domain:
            return Destination.SHORT_LINK, path[1:]
        if self.origin_host and host == self.origin_host:
            return Destination.ORIGIN_HOST, path
        if host not in self.admin_hosts:
            return Destination.SITE, path
        if path.startswith(SHORT_LINK_PREFIX):
            return Destination.SHORT_LINK, path.removeprefix(SHORT_LINK_PREFIX)
        return Destination.ADMIN, path


def route_by_host(get_response: View) -> View:
    """Make the first middleware. It answers sites and short links itself, since they need none of the others."""
    hosts, follow_short_link = HostClassifier(), Redirector()

    def middleware(request: HttpRequest) -> HttpResponseBase:
        origin = origin_of(request)
        destination, path = hosts.classify(origin.host, request.path_info)
        if destination is Destination.SHORT_LINK:
            return follow_short_link(request, path)
        if destination is Destination.ORIGIN_HOST:
            if path == origin_host.ROBOTS:
                return origin_host.forbid_crawling()
            origin, path = origin_host.address_meant(path)
            request.path_info = path
        elif path == certificates.TLS_QUESTION and certificates.may_ask_on(origin.domain):
            return certificates.answer(request)  # Caddy asks by plain HTTP, and follows no redirect to HTTPS.
        if destination is Destination.ADMIN:
            response = answer_for_admin_host(request, path)
        elif destination is Destination.ORIGIN_HOST and not origin_host.is_pages_host(origin.domain, path):
            response = views.error(HTTPStatus.NOT_FOUND)
        else:
            response = _answer_for_site(request, origin, path)
        if challenge := request.META.get(proof.PROOF_IN_ENVIRON):
            response[proof.PROOF_HEADER] = proof.sign(challenge, origin.domain, path)
        return response

    def answer_for_admin_host(request: HttpRequest, path: str) -> HttpResponseBase:
        if path == block.BLOCK:  # It is asked for on every view of customers' websites, and needs no middleware.
            return block.block(request)
        lanes.require(next(lane for start, lane in ADMIN_HOST_LANES.items() if path.startswith(start)))
        return get_response(request)

    return middleware


def _answer_for_site(request: HttpRequest, origin: Origin, path: str) -> HttpResponse:
    if has_large_body(request):  # No site takes uploads, so none may reach the disk.
        return expected(HttpResponse("The request is too large.\n", "text/plain; charset=utf-8", status=413))
    route = route_at(path)
    methods = route.methods if route else READING
    if request.method not in methods:
        return expected(HttpResponseNotAllowed(methods))
    try:
        _check_charset(request)
        response = route.view(request, origin) if route else _page_or_file(request, origin, path)
    except StoreUnavailable as error:
        response = views.unavailable(error)
    except UNREADABLE:
        response = expected(HttpResponse("The request cannot be read.\n", "text/plain; charset=utf-8", status=400))
    response["X-Content-Type-Options"] = "nosniff"
    return response


def _check_charset(request: HttpRequest) -> None:
    """Raise `BadRequest` if the request's charset is one of Python's codecs that are not for text, such as `hex`."""
    if request.encoding:
        try:
            b"\xff".decode(request.encoding, "replace")
        except (LookupError, UnicodeError):
            raise BadRequest from None


def _page_or_file(request: HttpRequest, origin: Origin, path: str) -> HttpResponse:
    """Answer for a request's whole path. A file is known by its name, and its view checks the folder."""
    name = last_part(path)
    if name in views.ASSETS:
        return views.site_file(request, origin, views.asset)
    if "." in name and (response := crawler_files.answer(request, origin)):
        return response
    found = reader.find(origin.domain, path)
    location = None if found.page else found.edition.locate(origin.domain, path)
    if location and (page := page_of_full_list(location.path)):
        return full_list.answer(request, origin, location.site, page)
    response = views.page(request, origin, found)
    if response.status_code in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
        events.page_served(request.META, origin, found)
    return response
