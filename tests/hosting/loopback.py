"""A web server on loopback, in the test's own process, that answers with a function."""

import ssl
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from django.core.handlers.wsgi import WSGIHandler
from django.test import RequestFactory


class Reply(NamedTuple):
    status: int
    body: bytes | Iterable[bytes] = b""
    headers: dict[str, str] | None = None


def through_django(request, host=None, path=None):
    """Pass a request on to Linkloom as a proxy would, perhaps under another host or path."""
    headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
    passed_on = RequestFactory().get(path or request.path, HTTP_HOST=host or request.headers["Host"], headers=headers)
    response = WSGIHandler().get_response(passed_on)  # Not the test client, whose signals are shared by all threads.
    return Reply(response.status_code, response.content, dict(response.items()))


@contextmanager
def serving(answer, certificate=None):
    """Yield the port. `answer` gets a request with `path` and `headers`, and returns a `Reply` or raw bytes."""

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            with suppress(OSError):  # The client may refuse the certificate, or hang up.
                super().handle()

        def do_GET(self):
            reply = answer(self)
            if isinstance(reply, Reply):
                self.send_response(reply.status)
                for name, value in {"Content-Type": "text/html", **(reply.headers or {})}.items():
                    self.send_header(name, value)
                self.end_headers()
                reply = reply.body
            for chunk in [reply] if isinstance(reply, bytes) else reply:
                self.wfile.write(chunk)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
