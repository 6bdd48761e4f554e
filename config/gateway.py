"""Runs the WSGI application on Granian's RSGI interface, with each request in its lane.

Granian's own WSGI interface has one pool of threads for all requests, and a thread that reads a body there waits for
as long as the client likes. Here an event loop talks to the clients, and threads get only work that is ready.
"""

import asyncio
import functools
import io
import logging
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from http import HTTPStatus
from typing import IO, Any, NamedTuple

from django.conf import settings

from common import lanes
from common.lanes import Lane, WrongLane
from common.unavailable import RETRY_AFTER_SECONDS, log_unavailable
from config.bodies import BUSY, BodyMemory, BodyRefused, IncomingBody, UploadStream
from config.shared_reads import Foreseeing, SharedReads
from config.threads import LaneThreads

logger = logging.getLogger(__name__)

Environ = dict[str, Any]
Body = bytes | UploadStream
Application = Callable[[Environ, Callable[..., Any]], Iterable[bytes]]

MAX_BODY_BYTES = 256 * 1024 * 1024  # Above what the admin's uploads accept, so that they refuse in their own words.
SPOOL_BYTES = 1024 * 1024  # A streamed response that grows past this goes to a temporary file.
SPOOL_SECONDS = 10  # How long that file keeps its name. Granian opens it at once, but does not say when.
SWEEP_SECONDS = 0.5  # How often the queues are searched for requests that have waited too long.

_SAME_FOR_ALL: Environ = {
    "SCRIPT_NAME": "",
    "wsgi.errors": sys.stderr,
    "wsgi.input_terminated": True,
    "wsgi.multiprocess": True,
    "wsgi.multithread": True,
    "wsgi.run_once": False,
    "wsgi.url_scheme": "http",
    "wsgi.version": (1, 0),
}


class Reply(NamedTuple):
    """A whole response, which the server can send at the client's pace."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes | IO[bytes]


class Gateway:
    """An RSGI application that answers with a WSGI one."""

    def __init__(self, application: Application, *, store_is_local: bool) -> None:
        self.application, self.store_is_local = application, store_is_local
        # The embedded store has no trip to share. With a distant Redis, the lane's threads overlap their waits.
        has_local_redis = store_is_local and bool(settings.REDIS_URL)
        self.shared = SharedReads(application) if has_local_redis and isinstance(application, Foreseeing) else None
        self.threads = {lane: LaneThreads(lane) for lane in Lane}
        self.memory = BodyMemory()
        threading.Thread(target=self._sweep, name="lane-sweeper", daemon=True).start()

    def _sweep(self) -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            for threads in self.threads.values():
                threads.refuse_overdue()

    def take_without_loop(self, scope: Any, protocol: Any) -> bool:
        """Take a request that has no body, and say whether it was taken. Granian's own thread calls this."""
        environ = _environ(scope)
        if "CONTENT_LENGTH" in environ or "HTTP_TRANSFER_ENCODING" in environ:
            return False
        send = functools.partial(_send, protocol)
        answer = functools.partial(self._run, environ, b"", send)
        if self.shared and self.shared.take(environ, answer, functools.partial(_refuse_overdue, Lane.PAGES, send)):
            return True
        if self.store_is_local:
            # A change of thread costs more than a read that crosses no network, so this thread is in the PAGES lane.
            lanes.assign_thread(Lane.PAGES)
            answer()
        else:
            self._submit(Lane.PAGES, environ, b"", send)
        return True

    async def __rsgi__(self, scope: Any, protocol: Any) -> None:
        """Answer any request, from the event loop."""
        try:
            reply = await self._receive_and_answer(_environ(scope), protocol)
        except BodyRefused as refusal:
            reply = _refusal(refusal.status, str(refusal))
        _send(protocol, reply)

    async def _receive_and_answer(self, environ: Environ, protocol: Any) -> Reply:
        length = None if "HTTP_TRANSFER_ENCODING" in environ else int(environ.get("CONTENT_LENGTH", 0))
        if length and length > MAX_BODY_BYTES:
            return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large.")
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        with closing(IncomingBody(protocol, length)) as body:
            if length is None or length <= limit:
                async with self.memory.holding(body, limit) as content:
                    return await self._answer(Lane.PAGES, environ, content)
            # The application sees the head alone, and so can refuse the sender before any of this is received.
            upload = UploadStream(body)
            reply = await self._answer(Lane.UPLOADS, environ, upload)
            return _refusal(*upload.refusal) if upload.refusal else reply

    def _answer(self, lane: Lane, environ: Environ, body: Body) -> asyncio.Future[Reply]:
        loop = asyncio.get_running_loop()
        reply = loop.create_future()
        self._submit(lane, environ, body, lambda ready: loop.call_soon_threadsafe(reply.set_result, ready))
        return reply

    def _submit(self, lane: Lane, environ: Environ, body: Body, send: Callable[[Reply], object]) -> None:
        answer = functools.partial(self._run, environ, body, send)
        self.threads[lane].submit(answer, functools.partial(_refuse_overdue, lane, send))

    def _run(self, environ: Environ, body: Body, send: Callable[[Reply], object]) -> None:
        """Answer on this thread, or pass the request on to the lane that the application asks for."""
        try:
            send(self._call(environ, body))
        except WrongLane as wrong:
            self._submit(wrong.lane, environ, body, send)
        except BaseException:  # Not even SystemExit may end a lane's thread.
            logger.exception("The application failed on %r.", environ["PATH_INFO"])
            send(_refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "The server failed. Its log has the cause."))

    def _call(self, environ: Environ, body: Body) -> Reply:
        """Call the application once, and collect its whole response."""
        head: list[Any] = []
        stream = io.BytesIO(body) if isinstance(body, bytes) else io.BufferedReader(body)
        chunks = self.application({**environ, "wsgi.input": stream}, lambda *given: head.extend(given))
        try:
            content = b"".join(chunks) if isinstance(chunks, list) else _collect(chunks)
        finally:
            if close := getattr(chunks, "close", None):
                close()
        return Reply(int(head[0][:3]), head[1], content)


def _send(protocol: Any, reply: Reply) -> None:
    """Hand a reply to Granian. Any thread may call this, and none waits for the client."""
    status, headers, body = reply
    if isinstance(body, bytes):
        protocol.response_bytes(status, headers, body)
    else:
        protocol.response_file(status, headers, body.name)
        threading.Timer(SPOOL_SECONDS, body.close).start()


def _collect(chunks: Iterable[bytes]) -> bytes | IO[bytes]:
    """Return a streamed response as bytes, or as a temporary file if it is large.

    So a slow download holds no thread, and an export that fails half-way is an error and not a shorter file.
    """
    start, rest = bytearray(), iter(chunks)
    for chunk in rest:
        start += chunk
        if len(start) > SPOOL_BYTES and (following := next(rest, None)) is not None:
            file = tempfile.NamedTemporaryFile(prefix="linkloom-")  # noqa: SIM115  It is closed once it is sent.
            file.write(start + following)
            file.writelines(rest)
            file.flush()
            return file
    return bytes(start)


def _refuse_overdue(lane: Lane, send: Callable[[Reply], object]) -> None:
    log_unavailable(f"the {lane.name} lane", f"Its threads were all busy for {lane.queue_seconds} seconds.")
    send(_refusal(HTTPStatus.SERVICE_UNAVAILABLE, BUSY))


def _refusal(status: HTTPStatus, message: str) -> Reply:
    headers = [("Content-Type", "text/plain; charset=utf-8"), ("Cache-Control", "no-store"), ("Connection", "close")]
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers.append(("Retry-After", str(RETRY_AFTER_SECONDS)))
    return Reply(status.value, headers, f"{message}\n".encode())


def _environ(scope: Any) -> Environ:
    """Return a request's head as WSGI has it."""
    server_name, _, server_port = scope.server.rpartition(":")
    environ = {
        **_SAME_FOR_ALL,
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_PROTOCOL": "HTTP/1.1" if scope.http_version == "1.1" else "HTTP/1.0",
        "SERVER_NAME": server_name.strip("[]"),
        "SERVER_PORT": server_port,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
    }
    for header, value in scope.headers.items():
        if name := _environ_name(header):
            if name in environ and name != "CONTENT_LENGTH":
                value = environ[name] + ("; " if name == "HTTP_COOKIE" else ",") + value
            environ[name] = value
    if "HTTP_HOST" not in environ:
        environ["HTTP_HOST"] = scope.authority or ""
    return environ


@functools.lru_cache(maxsize=256)
def _environ_name(header: str) -> str | None:
    """Return WSGI's name for a header. One with an underscore gets none: it could pass for a proxy's header."""
    if "_" in header:
        return None
    name = header.upper().replace("-", "_")
    return name if name in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{name}"
