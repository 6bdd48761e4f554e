"""The responses that every public route shares."""

import logging
import time
import zlib
from http import HTTPStatus
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.http import parse_etags

logger = logging.getLogger(__name__)

HTML = "text/html; charset=utf-8"
JSON = "application/json"
RETRY_AFTER_SECONDS = 30
LOG_EVERY_SECONDS = 60
_OK = HTTPStatus.OK  # Looking a member up is slow.

Headers = list[tuple[str, str]]

_next_log = 0.0


class PlainAnswer(NamedTuple):
    """An answer that `config.handler` can send as it is, and that a view can hand to Django."""

    status: HTTPStatus
    content_type: str
    body: bytes
    own_headers: Headers

    def headers(self) -> Headers:
        """Return those that `for_django` gives a request that has no condition."""
        headers = [("Content-Type", self.content_type), ("Content-Length", str(len(self.body)))]
        if self.status is _OK:
            headers.append(("ETag", etag_of(self.body)))
        return [*headers, ("Cache-Control", "no-cache"), *self.own_headers]

    def for_django(self, request: HttpRequest) -> HttpResponse:
        if self.status is not _OK:
            return expected(HttpResponse(self.body, status=self.status, headers=dict(self.headers())))
        response = revalidated(request, self.body, self.content_type)
        for name, value in self.own_headers:
            response[name] = value
        return response


def etag_of(body: bytes) -> str:
    """Return an ETag made from the body itself, so that it follows builds, withdrawals, templates and settings."""
    return f'"{len(body):x}-{zlib.crc32(body):08x}"'


def is_known(request: HttpRequest, etag: str) -> bool:
    """Tell whether the request's `If-None-Match` says that the client has this version."""
    header = request.META.get("HTTP_IF_NONE_MATCH")
    if not header:
        return False
    # "W/" is ignored, because a proxy that compresses a response adds it.
    known = {tag.removeprefix("W/") for tag in parse_etags(header)}
    return "*" in known or etag.removeprefix("W/") in known


def revalidated(request: HttpRequest, body: bytes, content_type: str, etag: str = "") -> HttpResponse:
    """Answer 200, or 304 if the client has this body. Caches must ask each time, or they would show withdrawn links."""
    etag = etag or etag_of(body)
    if is_known(request, etag):
        response = HttpResponse(status=304)
        del response["Content-Type"]
    else:
        response = HttpResponse(body, content_type)
        response["Content-Length"] = len(body)
    response["ETag"] = etag
    response["Cache-Control"] = "no-cache"
    return response


def moved(url: str, permanently: bool = True) -> HttpResponse:
    """Answer with a redirect: a 301 or a 302, which nobody may cache."""
    # Browsers keep a bare 301 for ever. A rollback or a correction reverses a redirect, and a cached one then loops.
    headers = {"Location": url, "Cache-Control": "no-store"}
    return HttpResponse(status=301 if permanently else 302, headers=headers)


def expected(response: HttpResponse) -> HttpResponse:
    """Mark an error response as routine, so that Django does not log it as a fault."""
    response._has_been_logged = True  # type: ignore[attr-defined]
    response["Cache-Control"] = "no-cache"
    return response


def try_later(response: HttpResponse, cause: Exception) -> HttpResponse:
    """Turn a response into a 503, and log the cause at most once a minute. A 404 would get pages deindexed."""
    global _next_log
    if time.monotonic() >= _next_log:
        _next_log = time.monotonic() + LOG_EVERY_SECONDS
        logger.warning("Answering 503. %s", cause)
    expected(response).status_code = 503
    response["Retry-After"] = RETRY_AFTER_SECONDS
    response["Cache-Control"] = "no-store"
    return response
