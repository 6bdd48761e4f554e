"""Answers a request for a short link.

This is the hot path: it uses no ORM, and no SQL when Redis has the link. It looks after its own database
connection, so a server may skip Django's request signals, which cost more than all the rest of a redirect.
"""

import re
import time
from datetime import UTC
from typing import NamedTuple

from ada_url import URL
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.template.loader import render_to_string

from common import bots, lanes
from common.lanes import Lane
from common.unavailable import TRY_LATER_HEADERS, log_unavailable

from . import background, cache, codes, counts, forwarding
from .counts import VisitKind

# A code, then whatever punctuation a sentence left on it.
_PATH = re.compile(rf"({codes.ANY_CODE.pattern})(?![\w-])(\W*)")
_SELECT = "SELECT id, url, expires_at, max_visits, disabled, forward_query FROM shortener_shortlink WHERE code = %s"
_NEVER = 2**62
_LIMITED, _FORWARDS_QUERY = 1, 2  # An entry's flags. Those that the first release cached have only the first.


class RedirectEntry(NamedTuple):
    """What a redirect needs to know of a link."""

    link_id: int
    ends_ms: int  # When it stops working: 0 if it is disabled.
    limited: bool
    url: str
    forwards_query: bool

    def pack(self) -> bytes:
        flags = (_LIMITED if self.limited else 0) | (_FORWARDS_QUERY if self.forwards_query else 0)
        return b"%d %d %d %s" % (self.link_id, self.ends_ms, flags, self.url.encode())

    @classmethod
    def unpack(cls, packed: bytes) -> "RedirectEntry":
        link_id, ends_ms, digits, url = packed.split(b" ", 3)
        flags = int(digits)
        return cls(int(link_id), int(ends_ms), flags & _LIMITED != 0, url.decode(), flags & _FORWARDS_QUERY != 0)


class Redirector:
    """Answers a short link with a redirect, a preview, a 404 or a 410, and counts the visit."""

    def __init__(self) -> None:
        self.cache = cache.reader(settings.REDIS_URL) if settings.REDIS_URL else None

    def __call__(self, request: HttpRequest, path: str) -> HttpResponse:
        """Answer for `path`, which is all that follows "/s/" or the short domain's "/"."""
        try:
            return self._answer(request, path)
        except (InterfaceError, OperationalError) as error:
            connections[DEFAULT_DB_ALIAS].close()
            return _unavailable(error)

    def _answer(self, request: HttpRequest, path: str) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            return HttpResponseNotAllowed(["GET", "HEAD"])
        if not path and request.path_info == "/" and settings.SHORT_DOMAIN_REDIRECT:
            return _redirect(settings.SHORT_DOMAIN_REDIRECT)
        match = _PATH.fullmatch(path) if len(path) <= 2 * codes.MAX_LENGTH else None
        if not match:
            return _page("missing", 404)
        code, punctuation = match.groups()
        try:
            entry = self._find(code)
        except (InterfaceError, OperationalError):  # The database may have dropped an idle connection.
            connections[DEFAULT_DB_ALIAS].close()
            entry = self._find(code)
        if not entry:
            return _page("missing", 404)
        if entry.ends_ms <= time.time() * 1000:
            return _page("gone", 410)
        query = request.META.get("QUERY_STRING", "") if entry.forwards_query else ""
        if query:
            entry = entry._replace(url=forwarding.with_query(entry.url, query))
        if punctuation.startswith("+"):
            link_path = request.path.removesuffix(punctuation)
            return _preview(entry, f"{link_path}?{forwarding.escaped(query)}" if query else link_path)
        if bots.is_bot(request.META):
            kind = VisitKind.BOT
        elif entry.limited:
            kind = VisitKind.CLAIMED
        else:
            kind = VisitKind.VISIT
        if not _has_visit(entry, use_it=kind == VisitKind.CLAIMED):
            return _page("gone", 410)
        counts.add_visit(entry.link_id, request.META.get("HTTP_REFERER", ""), kind)
        background.start_flushing()
        return _redirect(entry.url)

    def _find(self, code: str) -> RedirectEntry | None:
        packed = self.cache.get(code, _load) if self.cache else _load(code)
        if packed:
            return RedirectEntry.unpack(packed)
        # A final dash or underscore may be part of an imported code, so it is dropped only if no link has it.
        shorter = code.rstrip("-_./~")
        return self._find(shorter) if shorter and shorter != code else None


def _load(code: str) -> bytes | None:
    """Read a code's link from the database, and return it packed as the cache holds it."""
    lanes.require(Lane.LOOKUPS)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(_SELECT, [code])
        row = cursor.fetchone()
    if row is None:
        return None
    link_id, url, expires_at, max_visits, disabled, forward_query = row
    ends_ms = _NEVER
    if expires_at:
        ends_ms = int(expires_at.replace(tzinfo=expires_at.tzinfo or UTC).timestamp() * 1000)
    return RedirectEntry(link_id, 0 if disabled else ends_ms, max_visits is not None, url, forward_query).pack()


def _has_visit(entry: RedirectEntry, *, use_it: bool) -> bool:
    """Say whether the link's visit limit allows another visit. With `use_it`, also use that visit up."""
    if not entry.limited:
        return True
    lanes.require(Lane.LIMITED_VISITS)
    connection = connections[DEFAULT_DB_ALIAS]
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()  # Checked beforehand: a retried claim could count twice.
    return counts.claim_visit(entry.link_id) if use_it else counts.has_visits_left(entry.link_id)


def _redirect(url: str) -> HttpResponse:
    # HttpResponseRedirect would escape the URL a second time.
    response = HttpResponse(status=302, content_type="text/plain")
    response["Location"] = url
    response["Cache-Control"] = "no-store"
    response["Content-Length"] = "0"
    return response


def _preview(entry: RedirectEntry, link_path: str) -> HttpResponse:
    """Show where the link leads, for a code followed by "+"."""
    if not _has_visit(entry, use_it=False):
        return _page("gone", 410)
    # The page links to the short link and not to its target, so that the visit is counted.
    return _page("preview", 200, url=entry.url, host=URL(entry.url).hostname, link=link_path)


def _unavailable(cause: Exception) -> HttpResponse:
    log_unavailable("short links", cause)
    message = "This link cannot be followed just now. Try again shortly.\n"
    response = HttpResponse(message, "text/plain; charset=utf-8", status=503, headers=TRY_LATER_HEADERS)
    response._has_been_logged = True  # type: ignore[attr-defined]  # Or Django would log each one.
    return response


def _page(name: str, status: int, **context: str) -> HttpResponse:
    headers = {
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "DENY",
        "X-Robots-Tag": "noindex",
    }
    return HttpResponse(render_to_string(f"shortener/{name}.html", context), status=status, headers=headers)
