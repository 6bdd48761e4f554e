"""Tells apart the visitors who all come through one customer's proxy."""

from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from common.clients import client_network, network_of
from hosting.models import ProxySecret

SECRET_HEADER = "Linkloom-Secret"
# Not X-Forwarded-For, which the proxies in front of Linkloom may overwrite.
VISITOR_HEADER = "Linkloom-Visitor"


def visitor_network(request: HttpRequest, site_id: int) -> str:
    """Return whom a rate limit counts for a request to this site. It needs SQL if a proxy names the visitor.

    Such a visitor is counted for this site alone. So a proxy that lies cannot use up anyone's limit on another site.
    """
    named = network_of(request.headers.get(VISITOR_HEADER, ""))
    if named and _is_secret_of(site_id, request.headers.get(SECRET_HEADER, "")):
        return f"{named} on site {site_id}"
    return client_network(request)


def _is_secret_of(site_id: int, sent: str) -> bool:
    stored = ProxySecret.objects.filter(site=site_id).first()
    return stored is not None and constant_time_compare(stored.secret, sent)
