"""The guard against private addresses. Names and sockets are both stand-ins here, so no connection is ever opened."""

import io
import socket
from types import SimpleNamespace

import pytest

from hosting.checks import fetching
from hosting.checks.guard import is_public
from hosting.checks.judging import PageCheck
from hosting.models import Finding

PUBLIC = "8.0.0.1"
PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 198.18.0.1
224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00::1 fec0::1 ff02::1 ff0e::1 2001:db8::1
::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1"""


def test_only_addresses_on_the_public_internet_are_public():
    assert list(filter(is_public, PRIVATE.split())) == []
    assert all(map(is_public, [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2a00::1"]))


@pytest.fixture
def network(monkeypatch):
    """Each look-up takes the next of `answers`. Every pretended connection is noted, and gets a redirect."""
    network = SimpleNamespace(answers=[], looked_up=[], connected=[], location="")

    def look_up(host, port, **options):
        network.looked_up.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (number, port)) for number in network.answers.pop(0)]

    class Socket(io.BytesIO):
        def __init__(self, *kind):
            pass

        def connect(self, address):
            network.connected.append(address)

        def makefile(self, mode):
            return io.BytesIO(f"HTTP/1.1 302 Found\r\nLocation: {network.location}\r\n\r\n".encode())

        def dup(self):
            return Socket()

        settimeout = sendall = lambda self, value: None

    monkeypatch.setattr(fetching.socket, "getaddrinfo", look_up)
    monkeypatch.setattr(fetching.socket, "socket", Socket)
    return network


def check():
    return PageCheck(None, SimpleNamespace(domain="acme.example"), "http://acme.example/", False).run(None)


@pytest.mark.parametrize("addresses", [["10.0.0.1"], [PUBLIC, "::1"], ["::ffff:10.0.0.1", PUBLIC]])
def test_a_host_with_any_private_address_is_refused(network, addresses):
    network.answers = [addresses]
    finding, detail = check()
    assert (finding, network.connected) == (Finding.NOT_CHECKED, [])
    assert "CHECK_PRIVATE_ADDRESSES" in detail


@pytest.mark.parametrize(
    ("location", "host"),
    [
        ("/again", "acme.example"),  # The name has moved since the first look-up.
        ("http://inside.example:8080/", "inside.example"),
        ("http://acme.example@0xa.1/", "10.0.0.1"),
        ("http://[::ffff:10.0.0.1]/", "::ffff:a00:1"),
    ],
)
def test_each_redirect_is_examined_and_a_connection_goes_where_the_guard_looked(network, location, host):
    network.answers, network.location = [[PUBLIC], ["10.0.0.1"]], location
    assert check().finding == Finding.NOT_CHECKED
    assert (network.looked_up, network.connected) == (["acme.example", host], [(PUBLIC, 80)])
