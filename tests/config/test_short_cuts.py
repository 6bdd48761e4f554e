"""`config.handler` answers for the links API and the block as the whole of Django does, or leaves them to it."""

from urllib.parse import quote

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.test import RequestFactory

from config.handler import Handler
from links.nightly import keeper
from links.pagestore import page_store
from tests.pages.helpers import ACME, GUIDE, HOSTILE, edit

pytestmark = pytest.mark.django_db(databases="__all__")

LINKS = f"/api/v1/links?url={ACME}"
ADDRESSES = [ACME, GUIDE, "http://WWW.acme.example:80/Plumber", "https://bolt.example/", f"{ACME}é/", "acme", ""]


@pytest.fixture
def short_cut(cast, build, monkeypatch):
    """Return a function that gives the status of a request that takes a short cut, or else None."""
    edit(cast.acme, name=f"{HOSTILE} Café")
    build()
    edit(cast.bolt, status="quit")
    monkeypatch.setattr(keeper, "start", lambda: None)
    monkeypatch.setattr(WSGIHandler, "__call__", lambda *arguments: None)

    def ask(handler, target, **more):
        request, head = RequestFactory().get(target, HTTP_HOST="localhost", **more), []
        body = handler(request.environ, lambda *given: head.extend(given))
        if body is None:
            return None
        full = handler.get_response(request)
        assert not full.cookies
        assert head[0] == f"{full.status_code} {full.reason_phrase}"
        assert (sorted(head[1]), b"".join(body)) == (sorted(full.items()), full.content), target
        return full.status_code

    return ask


def test_links_blocks_and_refusals_are_what_django_gives(short_cut, settings):
    handler = Handler()
    links = [short_cut(handler, f"/api/v1/links?url={quote(url)}") for url in ADDRESSES]
    assert links == [200, 200, 200, 410, 404, 400, 400]
    for more in ("", "&format=json"):
        blocks = [short_cut(handler, f"/api/v1/block?url={quote(url)}{more}") for url in ADDRESSES]
        assert blocks == [200, 200, 200, 410, 200, 400, 400]

    for header in ("HTTP_COOKIE", "HTTP_IF_NONE_MATCH"):
        assert short_cut(handler, LINKS, **{header: "csrftoken=x"}) is None
    assert short_cut(handler, LINKS, CONTENT_TYPE="text/plain; charset=utf-16") is None
    assert short_cut(handler, f"{LINKS}&url={GUIDE}") is None

    settings.SECURE_SSL_REDIRECT, settings.SECURE_HSTS_SECONDS = True, 60
    handler = Handler()
    assert short_cut(handler, LINKS, secure=True) == 200
    assert short_cut(handler, LINKS) is short_cut(handler, LINKS, HTTP_X_FORWARDED_PROTO="https") is None
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    assert short_cut(handler, LINKS, HTTP_X_FORWARDED_PROTO="https") == 200
    assert short_cut(handler, LINKS, secure=True, HTTP_X_FORWARDED_PROTO="http") is None

    page_store().clear()
    assert short_cut(handler, LINKS, secure=True) is short_cut(handler, f"/api/v1/block?url={ACME}") is None
