"""Keeps a check on the public internet. Whoever controls a site's DNS or its redirects chooses where it goes."""

import ipaddress
import socket
import threading
from concurrent.futures import Future
from typing import Any, NamedTuple

from django.conf import settings

_ROUTED_IPV6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Older Pythons call the first two public. The last is the Azure host's, which a virtual machine alone can reach.
_ALSO_PRIVATE = [ipaddress.ip_network(one) for one in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]


class PrivateAddress(Exception):
    """A host has an address that a check may not connect to."""


class SocketAddress(NamedTuple):
    family: socket.AddressFamily
    address: Any  # As `socket.connect` takes it: a number and a port, and never a name that would be looked up again.


def allowed_addresses(host: str, port: int, seconds: float) -> list[SocketAddress]:
    """Look a host up, once. Raise `PrivateAddress` if any of its addresses is refused, and `OSError` if it has none."""
    found = [SocketAddress(family, address) for family, _, _, _, address in _look_up(host, port, seconds)]
    for _, address in found:
        if not (settings.CHECK_PRIVATE_ADDRESSES or is_public(address[0])):
            raise PrivateAddress(f"{host} has the private address {address[0]}.")
    return found


def is_public(number: str) -> bool:
    """Say whether an IP address is on the public internet. An IPv6 address that holds an IPv4 one counts as that."""
    address = ipaddress.ip_address(number)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
        if held := address.ipv4_mapped or address.sixtofour:
            return is_public(str(held))
        return address in _ROUTED_IPV6 and address.is_global
    return address.is_global and not address.is_multicast and not any(address in one for one in _ALSO_PRIVATE)


def _look_up(host: str, port: int, seconds: float) -> list[Any]:
    """Ask the system's resolver. It has no time limit of its own, so it gets a thread that can be left behind."""
    result: Future[list[Any]] = Future()

    def ask() -> None:
        try:
            result.set_result(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError) as error:  # The second is for a name that no DNS could hold.
            result.set_exception(socket.gaierror(str(error)))

    threading.Thread(target=ask, name="look-up", daemon=True).start()
    return result.result(seconds)
