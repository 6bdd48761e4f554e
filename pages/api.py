"""The links API and the health check. Both are public, on the admin hosts."""

import json
import time
from http import HTTPStatus
from json.encoder import encode_basestring_ascii as quoted

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from links.errors import StoreUnavailable
from links.models import Pointer
from pages import reader
from pages.content import ShownLink, links_on
from pages.origins import CANONICAL
from pages.responses import JSON, PlainAnswer, expected, try_later
from pages.structured_data import safe_in_script

LINKS = "/api/v1/links"
_FOR_ANY_WEBSITE = [("Access-Control-Allow-Origin", "*")]


@csrf_exempt
@require_safe
def links(request: HttpRequest) -> HttpResponse:
    """Answer `/api/v1/links?url=…` with the links that the page shows, as JSON that any website may read."""
    try:
        return links_at(request.GET.get("url", "")).for_django(request)
    except StoreUnavailable as error:
        refusal = _refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The links cannot be read just now.")
        return try_later(refusal.for_django(request), error)


def links_at(url: str) -> PlainAnswer:
    """Return the links API's answer for a page's address, or raise `StoreUnavailable`."""
    try:
        status, edition, site, page = reader.find_url(url)
    except ValueError:
        advice = "Give a page's full address, as in ?url=https://acme.example/plumber/austin-tx/"
        return _refusal(HTTPStatus.BAD_REQUEST, advice)
    if not (site and page):
        return _refusal(status, "This page is gone." if status == HTTPStatus.GONE else "No page has this address.")
    shown = links_on(edition, site, page, CANONICAL)
    body = links_as_json("url", edition.dictionary.url(page.id), edition.build, shown)
    return PlainAnswer(status, JSON, body, _FOR_ANY_WEBSITE)


def links_as_json(name: str, subject: str, build: int, shown: list[ShownLink]) -> bytes:
    """Return the document of the links API, or of a block: what it is about, under `name`, then the build and links."""
    # These are the bytes that `json.dumps` would write, in a third of its time.
    items = ", ".join(
        [f'{{"url": {quoted(link.url)}, "text": {quoted(link.text)}, "rel": {quoted(link.rel)}}}' for link in shown]
    )
    return safe_in_script(f'{{"{name}": {quoted(subject)}, "build": {build}, "links": [{items}]}}').encode()


def _refusal(status: HTTPStatus, message: str) -> PlainAnswer:
    return PlainAnswer(status, JSON, json.dumps({"error": message}).encode(), _FOR_ANY_WEBSITE)


@csrf_exempt
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Answer `/healthz`: 200 while the published build can be served, and before the first build.

    An old build is no fault, since a night with no change publishes nothing.
    """
    try:
        edition = reader.current_edition()
    except StoreUnavailable as error:
        is_empty = isinstance(error, reader.NothingPublished)
        state = {"store": "empty" if is_empty else "down", "build": None, "build_age_seconds": None}
        if is_empty and _awaits_first_build():
            return expected(JsonResponse({"status": "ok", **state}))
        return try_later(JsonResponse({"status": "unavailable", **state}), error)
    age = max(0, round(time.time() - edition.built_at))
    document = {"status": "ok", "store": "ok", "build": edition.build, "build_age_seconds": age}
    return JsonResponse(document, headers={"Cache-Control": "no-store"})


def _awaits_first_build() -> bool:
    """Tell whether the store is empty only because nothing has been built yet."""
    try:
        return not Pointer.load().published_id
    except DatabaseError:
        return False
