"""Django's WSGI handler, with short cuts for the commonest requests: pages, the links API, blocks and short links."""

import io
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler, get_path_info

from common import lanes
from common.lanes import Lane
from config import origin_host
from config.hosts import Destination, HostClassifier
from config.security_headers import security_headers
from hosting.checks.proof import PROOF_IN_ENVIRON
from links.errors import StoreUnavailable
from links.nightly import keeper
from pages import api, block, reader, views
from pages.origins import Origin, domain_and_path, origin_named, sole_url
from pages.reader import Answer
from pages.responses import Headers, PlainAnswer
from results import events

_STATUS_LINES = {status: f"{status.value} {status.phrase}" for status in HTTPStatus}
_FORESEEN_CHOICE = "linkloom.block_choice"  # Where `forecast` leaves a block's choice in the request's environ.


class Handler(WSGIHandler):
    """Gives the same answers as `config.hosts.route_by_host`, and skips what it can of Django on the way.

    Django's request, response and signals cost as much as reading and rendering a page.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hosts = HostClassifier()

    def __call__(self, environ: Any, start_response: Any) -> Any:
        keeper.start()
        destination, origin, path = self._route(environ)
        if destination is Destination.SITE and (page := _plain_page(environ, origin, path)):
            headers, body, found = page
            events.page_served(environ, origin, found)
            start_response("200 OK", headers)
            return [body]
        if destination is Destination.ADMIN and (plain := _plain_answer(environ, path)):
            start_response(_STATUS_LINES[plain.status], plain.headers())
            return [plain.body]
        if "HTTP_TRANSFER_ENCODING" in environ and not _measure_chunked_body(environ):
            start_response("413 Content Too Large", [("Content-Type", "text/plain"), ("Connection", "close")])
            return [b"The body is too large to be sent in chunks. Send it with a Content-Length.\n"]
        # Another server's threads have no limit of their own. `lanes.require` replaces this one.
        with lanes.time_limit(lanes.thread_seconds() or Lane.LOOKUPS.sql_seconds):
            return self._through_django(environ, start_response, destination)

    def forecast(self, environ: Any) -> list[int] | None:
        """Return the pages that a short cut will read first, for `config.shared_reads`, or None for other requests."""
        destination, origin, path = self._route(environ)
        if destination is Destination.SITE:
            return reader.forecast(origin.domain, path)
        if destination is Destination.ADMIN and path == block.BLOCK:
            choice = environ[_FORESEEN_CHOICE] = block.forecast(environ["QUERY_STRING"])
            return choice.first_reads if choice else []
        if destination is Destination.ADMIN and path == api.LINKS and (url := sole_url(environ["QUERY_STRING"])):
            return reader.forecast(*domain_and_path(url))
        return None

    reading_ahead = staticmethod(reader.reading_ahead)

    def _route(self, environ: Any) -> tuple[Destination, Origin, str]:
        """Return who answers a request, with the host and the path that they are given."""
        origin = origin_named(environ.get("HTTP_HOST", ""))
        destination, path = self.hosts.classify(origin.host, environ["PATH_INFO"])
        if destination is Destination.ORIGIN_HOST:
            return Destination.SITE, *origin_host.address_meant(path)
        return destination, origin, path

    def _through_django(self, environ: Any, start_response: Any, destination: Destination) -> Any:
        if destination is Destination.SHORT_LINK:
            if not settings.REDIS_URL:
                lanes.require(Lane.LOOKUPS)  # There is no cache, so nothing is gained by starting in PAGES.
            # This skips Django's request signals. They look after database connections, and a redirect does so itself.
            response: Any = self.get_response(self.request_class(environ))
            start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
            return [response.content]
        return super().__call__(environ, start_response)


def _measure_chunked_body(environ: Any) -> bool:
    """Give a chunked body the length without which Django takes it for empty. Return False if it is too long."""
    if environ.get("wsgi.input_terminated"):  # Otherwise the server has not decoded the chunks.
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = environ["wsgi.input"].read(limit + 1)
        if len(body) > limit:
            return False
        environ["wsgi.input"], environ["CONTENT_LENGTH"] = io.BytesIO(body), str(len(body))
    return True


def _is_plain_get(environ: Any) -> bool:
    """Tell whether a request is a GET that has no condition, and is not from `check_sites`."""
    return environ["REQUEST_METHOD"] == "GET" and not ("HTTP_IF_NONE_MATCH" in environ or PROOF_IN_ENVIRON in environ)


def _plain_answer(environ: Any, path: str) -> PlainAnswer | None:
    """Return the answer to an unconditional GET of a block or of a page's links, or None to leave it to Django."""
    if not _is_plain_get(environ):
        return None
    try:
        if path == block.BLOCK:
            return block.block_for(environ.get("QUERY_STRING", ""), environ.get(_FORESEEN_CHOICE))
        return _plain_links(environ) if path == api.LINKS else None
    except StoreUnavailable:
        return None


def _plain_links(environ: Any) -> PlainAnswer | None:
    """Answer for the links API if the query is only `url`, and nothing could make Django read it another way."""
    url, added = sole_url(environ.get("QUERY_STRING", "")), security_headers(environ)
    if url is None or added is None or ";" in environ.get("CONTENT_TYPE", ""):  # Django reads a query in its charset.
        return None
    status, content_type, body, own_headers = api.links_at(url)
    return PlainAnswer(status, content_type, body, own_headers + added)


def _plain_page(environ: Any, origin: Origin, path: str) -> tuple[Headers, bytes, Answer] | None:
    """Return the answer to an unconditional GET of an ordinary page, or None to leave the request to Django."""
    if not (_is_plain_get(environ) and path.endswith("/")):
        return None
    if not path.isascii():  # WSGI gives UTF-8 bytes as Latin-1.
        path = get_path_info({"PATH_INFO": path})
    try:
        return views.plain_page(origin, path)
    except StoreUnavailable:
        return None
