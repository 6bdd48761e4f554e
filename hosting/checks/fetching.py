"""One request to a server that is not to be trusted, within a deadline and a size.

It uses `http.client` on a socket of its own. urllib3 limits each read and not their sum, so a server that sends a byte
every second could hold it for days.
"""

import http.client
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import Message
from typing import NamedTuple

from ada_url import URL

from hosting.checks.guard import SocketAddress, allowed_addresses

USER_AGENT = "Linkloom-site-check"
MOST_BYTES = 512 * 1024  # Of a body, as it is sent and again once it is decompressed. The rest is not read.


class NotConnected(OSError):
    """None of a host's addresses took a connection."""


class Fetched(NamedTuple):
    status: int
    headers: Message
    text: str  # The start of the body, if the status is 200.


def fetch(url: str, headers: dict[str, str], deadline: float, tls: ssl.SSLContext) -> Fetched:
    """GET an http or https URL, and follow no redirect. `deadline` is a time by `time.monotonic`.

    Raise `PrivateAddress`, `OSError` (which `TimeoutError` and `ssl.SSLError` are) or `http.client.HTTPException`.
    """
    parts = URL(url)
    host, is_secure = parts.hostname.strip("[]"), parts.protocol == "https:"
    port = int(parts.port or (443 if is_secure else 80))
    addresses = allowed_addresses(host, port, _seconds_until(deadline))
    with (
        _connect(addresses, deadline) as plain,
        _cut_off_at(deadline, plain),
        closing(http.client.HTTPConnection(host, port)) as connection,
    ):
        connection.sock = tls.wrap_socket(plain, server_hostname=host) if is_secure else plain
        headers = {"Host": parts.host, "User-Agent": USER_AGENT, "Accept": "text/html", **headers}
        connection.request("GET", parts.pathname + parts.search, headers=headers)
        with connection.getresponse() as response:
            return Fetched(response.status, response.headers, _text_of(response) if response.status == 200 else "")


def _seconds_until(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


def _connect(addresses: list[SocketAddress], deadline: float) -> socket.socket:
    """Connect to the first address that answers. Each has a share of the time, so a dead one leaves some over."""
    for tried, (family, address) in enumerate(addresses):
        share = _seconds_until(deadline) / min(len(addresses) - tried, 3)
        connection = None
        try:
            connection = socket.socket(family, socket.SOCK_STREAM)  # It fails for IPv6 on a machine without.
            connection.settimeout(share)
            connection.connect(address)
        except OSError:
            if connection:
                connection.close()
        else:
            connection.settimeout(None)
            return connection
    raise NotConnected


@contextmanager
def _cut_off_at(deadline: float, connection: socket.socket) -> Iterator[None]:
    """End a connection at the deadline, whatever is waiting on it. The block then raises `TimeoutError`."""
    is_cut = threading.Event()

    def cut() -> None:
        is_cut.set()
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    with connection.dup() as handle:  # TLS takes over the socket that it is given.
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            if is_cut.is_set():  # The cut looks like the end of a body, or like any other failure.
                raise TimeoutError


def _text_of(response: http.client.HTTPResponse) -> str:
    """Read the start of a body. No compression was asked for, but some servers use it all the same."""
    body = b""
    # Not `read`, which takes a chunk whose size is negative to mean all that the server cares to send.
    while len(body) < MOST_BYTES and (piece := response.read1(MOST_BYTES - len(body))):
        body += piece
    if response.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate"):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MOST_BYTES)
        except zlib.error:
            return ""
    return body.decode(errors="replace")
