"""Answers `POST /-/tap`, which `site.js` sends when a visitor taps a button.

Anyone can send it, so a tap counts only for a page that is published and a customer that the page lists. Whatever
is posted, the counts stay within the pages that exist.
"""

from http import HTTPStatus
from urllib.parse import parse_qsl, unquote

from django.http import HttpRequest, HttpResponse

from common.bots import is_bot
from enquiries.views import ENQUIRY, ENQUIRY_SENT
from links.graph import ids
from links.graph.dictionary import PublishedSite
from links.graph.urls import page_of_full_list
from pages import reader, views
from pages.listings import listed_on
from pages.origins import Origin
from pages.reader import Answer
from pages.responses import expected

from .counts import count
from .models import NO_DIRECTORY, TAPS

TAP = "/-/tap"
MAX_BODY_BYTES = 8_192

_KINDS = {kind.name.lower(): kind for kind in sorted(TAPS)}


def tap(request: HttpRequest, origin: Origin) -> HttpResponse:
    """Count a tap. The fields are `kind`, `page` (the path it was made on) and, on a directory's card, `business`."""
    return views.site_file(request, origin, _tap_on_site)


def _tap_on_site(request: HttpRequest, origin: Origin, site: PublishedSite, home: Answer) -> HttpResponse:
    if len(request.body) > MAX_BODY_BYTES:
        return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A tap has at most {MAX_BODY_BYTES:,} bytes.")
    fields = dict(parse_qsl(request.body.decode(errors="replace")))
    if not (kind := _KINDS.get(fields.get("kind", ""))):
        return _refusal(HTTPStatus.BAD_REQUEST, f"kind must be one of: {', '.join(_KINDS)}.")
    source = _source(origin, site, home, unquote(fields.get("page", "")))
    if not (source and source.page):
        return _refusal(HTTPStatus.NOT_FOUND, "page must be the path of one of this site's pages.")

    page, directory = source.page.id, NO_DIRECTORY
    if "business" in fields:
        if not (customer := _listed_customer(source, fields["business"])):
            return _refusal(HTTPStatus.NOT_FOUND, "This page lists no such business.")
        page, directory = ids.pack(customer, ids.keyword_of(page), ids.locality_of(page)), site.id
    # A page of another website could have its own visitors send taps here.
    is_foreign = request.META.get("HTTP_SEC_FETCH_SITE") == "cross-site"
    if not (origin.preview or is_foreign or is_bot(request.META)):
        count(page, kind, directory)
    return HttpResponse(status=HTTPStatus.NO_CONTENT, headers={"Cache-Control": "no-store"})


def _source(origin: Origin, site: PublishedSite, home: Answer, path: str) -> Answer | None:
    """Return the page that a tap counts on. A full list stands for its page, and an enquiry's answer for the home."""
    location = home.edition.locate(origin.domain, path) if path else None
    if not location:
        return None
    if location.path in (ENQUIRY, ENQUIRY_SENT):
        return home
    list_of = page_of_full_list(location.path) if site.is_directory else None
    return reader.find_inside(site, list_of or location.path)


def _listed_customer(source: Answer, business: str) -> int | None:
    """Return the row id that `business` spells, if it is of a customer with a card on the page or its full list."""
    if not (source.site and source.site.is_directory and source.page) or ids.is_list(source.page.id):
        return None
    customers = listed_on(source.edition, source.page.id)
    if customers is None:  # A build from before there were full lists.
        sites = source.edition.dictionary.sites
        customers = [site for site in map(ids.site_of, source.page.shown) if not sites[site].is_directory]
    return next((customer for customer in customers if str(customer) == business), None)


def _refusal(status: HTTPStatus, message: str) -> HttpResponse:
    return expected(HttpResponse(f"{message}\n", "text/plain; charset=utf-8", status))
