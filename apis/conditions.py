"""ETags, and the headers If-Match and If-None-Match (RFC 9110, section 13)."""

import hashlib
import json
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotModified, JsonResponse
from django.utils.http import parse_etags
from ninja.errors import HttpError

Document = dict[str, Any]


def etag_of(document: Document) -> str:
    """Return a hash of what GET answers. So it changes with the row, whichever way that was changed."""
    return f'"{hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:32]}"'


def tagged_response(request: HttpRequest, document: Document) -> HttpResponse:
    """Answer a GET with a document and its ETag, or with 304 if the client has it."""
    headers = {"ETag": etag_of(document)}
    if _matches(request.headers.get("If-None-Match", ""), document):
        return HttpResponseNotModified(headers=headers)
    return JsonResponse(document, headers=headers)


def check_conditions(request: HttpRequest, stored: Document | None) -> None:
    """Answer 412 unless a write's conditions hold for what is stored. The caller keeps other writers out."""
    if "If-Match" in request.headers and not _matches(request.headers["If-Match"], stored):
        if stored is None:
            raise HttpError(412, "Nothing was written: If-Match needs a row that exists.")
        raise HttpError(412, "Nothing was written: If-Match is not the row's present ETag. GET it again.")
    if _matches(request.headers.get("If-None-Match", ""), stored):
        raise HttpError(412, "Nothing was written: the row exists, and If-None-Match forbids changing it.")


def _matches(header: str, document: Document | None) -> bool:
    # A proxy that compresses marks our tags as weak, although they still name one exact content.
    etags = {etag.removeprefix("W/") for etag in parse_etags(header)}
    return document is not None and not etags.isdisjoint({"*", etag_of(document)})
