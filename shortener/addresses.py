"""A link's public address, and its QR code."""

import io
import re
from urllib.parse import unquote

from django.conf import settings
from django.http import HttpRequest
from django.utils.encoding import iri_to_uri

QR_TYPES = {"svg": "image/svg+xml", "png": "image/png"}

# Without a scheme, only a domain or a port tells a host from the first part of a code, such as "blog/launch".
_HOST = re.compile(r"(?i)(?:https?://[^/]*|[^/]+\.(?:[a-z]{2,}|xn--[\w-]+)\.?(?::\d+)?|[^/]+:\d+|localhost)(?:/|$)")


def short_url(request: HttpRequest | None, code: str) -> str:
    """Return the link's public address: on SHORT_DOMAIN if that is set, else under /s/ on an admin host.

    A command has no request to take the host from, so it gets the first of ADMIN_HOSTS.
    """
    if settings.SHORT_DOMAIN:
        return iri_to_uri(f"https://{settings.SHORT_DOMAIN}/{code}")
    if request is None:
        return iri_to_uri(f"https://{settings.ADMIN_HOSTS[0]}/s/{code}")
    return request.build_absolute_uri(f"/s/{code}")


def split_short_url(address: str) -> tuple[str, str]:
    """Return the host and the code of any shortener's link. Either is empty if the address lacks it."""
    address = re.split("[?#]", address)[0]
    start = match[0] if (match := _HOST.match(address)) else ""
    host = re.sub(r"^https?://|\.?(:\d+)?/?$", "", start.lower())
    path = unquote(address.removeprefix(start)).strip("/")
    return host, path.removeprefix("s/") if host in settings.ADMIN_HOSTS else path


def qr_image(url: str, kind: str) -> bytes:
    """Draw the URL as a QR code, and return the image file. `kind` is "svg" or "png"."""
    import segno

    image = io.BytesIO()
    # Not a Micro QR code, which phones cannot read; and on white, so that it scans on a dark page.
    segno.make_qr(url, error="m").save(image, kind=kind, scale=12, light="white")
    return image.getvalue()
