"""Tells a front server which hosts to get certificates for. It is the question that Caddy's on-demand TLS asks."""

from urllib.parse import parse_qsl

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from links.errors import StoreUnavailable
from pages import reader
from pages.origins import origin_named
from pages.responses import expected, try_later

TLS_QUESTION = "/api/v1/tls"
TEXT = "text/plain; charset=utf-8"


def may_ask_on(host: str) -> bool:
    """Say whether the question is answered on a host. Caddy sends `localhost` or the like, so all but sites' do."""
    try:
        return reader.current_edition().site_on_host(host) is None
    except StoreUnavailable:
        return True


@require_safe
def answer(request: HttpRequest) -> HttpResponse:
    """Answer `/api/v1/tls?domain=…`: 200 for a host that Linkloom serves or redirects, else 404."""
    # Not `request.GET`, which would log a stranger's malformed request as a fault.
    domain = dict(parse_qsl(request.META.get("QUERY_STRING", ""))).get("domain", "")
    try:
        is_ours = _is_ours(origin_named(domain).host)
    except StoreUnavailable as error:
        return try_later(HttpResponse("The sites cannot be read just now.\n", TEXT), error)
    if is_ours:
        return HttpResponse("Linkloom answers on this host.\n", TEXT, headers={"Cache-Control": "no-cache"})
    return expected(HttpResponse("Linkloom does not answer on this host.\n", TEXT, status=404))


def _is_ours(host: str) -> bool:
    """Say whether a host needs a certificate. That of a customer who has quit does, or nobody could read its 410s."""
    if not host:
        return False
    # These need no page store, so the admin has its certificate before the first build.
    if host in (*settings.ADMIN_HOSTS, settings.SHORT_DOMAIN, settings.ORIGIN_HOST):
        return True
    return reader.current_edition().site_on_host(host) is not None
