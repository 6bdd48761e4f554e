"""Requests that wait together share a read. `test_stalls.py` has a real server do so, with Redis."""

import threading
from contextlib import contextmanager
from functools import partial

import pytest
from django.test import RequestFactory

from common import lanes
from config.handler import Handler
from config.shared_reads import SharedReads
from directories.models import OptOut
from links.nightly import keeper
from links.pagestore.embedded import EmbeddedStore
from tests.config.clients import PATIENCE
from tests.pages.helpers import GUIDE, add


@pytest.mark.django_db(databases="__all__")
def test_one_read_serves_pages_links_and_blocks_and_hides_no_withdrawal(cast, build, monkeypatch):
    build()
    monkeypatch.setattr(keeper, "start", lambda: None)
    handler, reads, read = Handler(), [], EmbeddedStore.read
    monkeypatch.setattr(EmbeddedStore, "read", lambda store, *pages: reads.append(pages) or read(store, *pages))
    asked = [
        ("austin-guide.example", "/plumber/austin-tx/"),
        ("localhost", f"/api/v1/links?url={GUIDE}"),
        ("localhost", "/api/v1/block?url=https://acme.example/contact"),
    ]

    def environs(more=""):
        requests = [*asked[:2], (asked[2][0], asked[2][1] + more)]
        return [RequestFactory().get(target, HTTP_HOST=host).environ for host, target in requests]

    def bodies(requests):
        return [b"".join(handler(environ, lambda *head: None)) for environ in requests]

    def together(requests):
        with handler.reading_ahead([page for environ in requests for page in handler.forecast(environ)]):
            return bodies(requests)

    alone = bodies(environs())
    reads.clear()
    assert together(environs("/")) == alone  # The same block, but not a query whose answer is kept.
    assert len(reads) == 1
    assert all(b"acme.example" in body for body in alone)

    add(OptOut, customer=cast.acme)
    assert not any(b"acme.example" in body for body in together(environs())[:2])
    add(OptOut, customer=cast.bolt)
    assert not any(b"bolt.example" in body for body in bodies(environs()))
    for host, target in [("localhost", "/healthz"), ("acme.example", "/robots.txt")]:
        assert handler.forecast(RequestFactory().get(target, HTTP_HOST=host).environ) is None


@pytest.mark.parametrize("read_fails", [False, True])
def test_those_that_arrive_meanwhile_are_answered_in_order_after_one_read(read_fails):
    events, is_busy, may_go_on, is_done = [], threading.Event(), threading.Event(), threading.Event()

    class Application:
        def forecast(self, environ):
            return environ["pages"]

        @contextmanager
        def reading_ahead(self, pages):
            events.append(pages)
            if read_fails:
                raise OSError
            yield

    shared = SharedReads(Application())
    assert shared.take({"pages": [1]}, lambda: is_busy.set() or may_go_on.wait(PATIENCE))
    assert is_busy.wait(PATIENCE)
    for name, pages in {"a": [2, 3], "b": [], "c": [4]}.items():
        assert shared.take({"pages": pages}, partial(events.append, name))
    assert not shared.take({"pages": None}, partial(events.append, "no read"))
    assert not shared.take({}, partial(events.append, "no forecast"))
    shared.take({"pages": []}, lambda: events.append(lanes._this_thread.lane) or is_done.set())
    may_go_on.set()
    assert is_done.wait(PATIENCE)
    assert events == [[2, 3, 4], "a", "b", "c", lanes.Lane.PAGES]
