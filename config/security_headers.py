"""The headers that MIDDLEWARE adds on the admin hosts, for the answers that `config.handler` sends past it."""

import functools
import io
from typing import Any

from django.core.handlers.wsgi import WSGIRequest
from django.core.signals import setting_changed
from django.http import HttpResponse
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.security import SecurityMiddleware

from pages.responses import Headers


def security_headers(environ: Any) -> Headers | None:
    """Return what the middleware would add to a public view's answer, or None if it may do more than add headers."""
    if environ.get("HTTP_COOKIE"):  # It replaces a session's or a CSRF cookie that is no good.
        return None
    return _added(environ["wsgi.url_scheme"], environ.get("HTTP_X_FORWARDED_PROTO", ""))


@functools.lru_cache(maxsize=8)
def _added(scheme: str, forwarded_scheme: str) -> Headers | None:
    """Ask the middleware itself, which goes by the settings and by whether a request came over HTTPS."""
    environ = {"REQUEST_METHOD": "GET", "HTTP_HOST": "localhost", "wsgi.input": io.BytesIO(), "wsgi.url_scheme": scheme}
    if forwarded_scheme:
        environ["HTTP_X_FORWARDED_PROTO"] = forwarded_scheme
    passed = HttpResponse()
    del passed["Content-Type"]
    response = SecurityMiddleware(XFrameOptionsMiddleware(lambda request: passed))(WSGIRequest(environ))
    return list(passed.items()) if response is passed else None  # Otherwise it redirects to HTTPS.


def _forget(**signal: Any) -> None:
    _added.cache_clear()


setting_changed.connect(_forget)
