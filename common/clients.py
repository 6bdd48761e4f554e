"""Finds a client's IP address when proxies stand between it and the server."""

import ipaddress

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """Return the client's IP address, as the outermost of the TRUSTED_PROXIES saw it.

    Each proxy appends the address of whoever connected to it to X-Forwarded-For. Anything further left was written
    by the client, and is not believed. With no trusted proxy, the connection's own address is used.
    """
    peer = request.META.get("REMOTE_ADDR", "")
    hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if 0 < settings.TRUSTED_PROXIES <= len(hops):
        return _address(hops[-settings.TRUSTED_PROXIES]) or peer
    return _address(peer) or peer


def client_network(request: HttpRequest) -> str:
    """Return whom a rate limit counts: the `network_of` the client's address."""
    address = client_address(request)
    return network_of(address) or address


def network_of(text: str) -> str:
    """Return an IPv4 address, or the /64 network of an IPv6 address, or "" if the text is neither.

    An IPv6 subscriber holds a whole /64, and could use a new address for each request.
    """
    address = _address(text)
    try:
        return str(ipaddress.IPv6Network((address, 64), strict=False))
    except ValueError:
        return address


def _address(text: str) -> str:
    """Return an IP address in its standard spelling, or "" if the text is not one.

    The port that some load balancers add is dropped, and IPv4 wrapped in IPv6 becomes plain IPv4.
    """
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return ""
    return str(getattr(address, "ipv4_mapped", None) or address)
