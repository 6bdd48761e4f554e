"""Requests that wait together share a read. `test_stalls.py` has a real server do so, with Redis."""

import sys
import threading
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import pytest
from django.test import RequestFactory

from common import lanes
from config import shared_reads
from config.handler import Handler
from config.shared_reads import SharedReads
from directories.models import Exclusion, OptOut
from links.nightly import keeper
from links.pagestore.embedded import EmbeddedStore
from pages import reader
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


@pytest.mark.django_db(databases="__all__")
def test_a_block_misses_no_withdrawal_that_follows_its_forecast(cast, build, monkeypatch):
    build()
    monkeypatch.setattr(keeper, "start", lambda: None)
    handler = Handler()
    earlier, waiting = (
        RequestFactory().get(f"/api/v1/block?url=https://acme.example/{name}", HTTP_HOST="localhost").environ
        for name in ("contact", "contact/")
    )
    link = f"/{cast.drains.slug}/".encode()
    assert link in b"".join(handler(earlier, lambda *head: None))
    lists = handler.forecast(waiting)
    add(Exclusion, customer=cast.acme, keyword=cast.drains)
    reader.current_edition()  # As another request would.
    with handler.reading_ahead(lists):
        body = b"".join(handler(waiting, lambda *head: None))
    assert (body.count(b"<li>"), link in body) == (7, False)  # All the pages that are left.


class Application:
    """Its requests name their own pages. `events` has each shared read's pages, and what became of each request."""

    def __init__(self, read_fails=False):
        self.events, self.read_fails, self.shared = [], read_fails, SharedReads(self)

    def forecast(self, environ):
        return environ["pages"]

    @contextmanager
    def reading_ahead(self, pages):
        self.events.append(pages)
        if self.read_fails:
            raise OSError
        yield

    def ask(self, name, **environ):
        return self.shared.take(environ, partial(self.events.append, name), partial(self.events.append, f"no {name}"))

    @contextmanager
    def busy(self):
        """Hold up the thread during the block, and then wait until it has dealt with all that was asked."""
        is_busy, may_go_on, is_done = threading.Event(), threading.Event(), threading.Event()
        self.shared.take({"pages": [1]}, lambda: is_busy.set() or may_go_on.wait(PATIENCE), None)
        assert is_busy.wait(PATIENCE)
        yield
        self.shared.take({"pages": []}, is_done.set, None)
        may_go_on.set()
        assert is_done.wait(PATIENCE)


@pytest.mark.parametrize("read_fails", [False, True])
def test_those_that_arrive_meanwhile_are_answered_in_order_after_one_read(read_fails):
    application = Application(read_fails)
    with application.busy():
        for name, pages in {"a": [2, 3], "b": [], "c": [4]}.items():
            assert application.ask(name, pages=pages)
        assert not application.ask("without a read", pages=None)
        assert not application.ask("without a forecast")
        application.shared.take({"pages": []}, lambda: application.events.append(lanes._this_thread.lane), None)
    assert application.events == [[2, 3, 4], "a", "b", "c", lanes.Lane.PAGES]


def test_one_that_has_waited_past_the_lanes_limit_is_refused(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(shared_reads, "time", SimpleNamespace(monotonic=lambda: clock.now))
    application = Application()
    with application.busy():
        application.ask("a", pages=[2])
        clock.now = 2
        application.ask("b", pages=[3])
        clock.now = lanes.Lane.PAGES.queue_seconds + 1
    assert application.events == [[2, 3], "no a", "b"]


def test_a_reply_that_cannot_be_sent_costs_no_other_its_own(caplog):
    application = Application()
    with application.busy():
        application.shared.take({"pages": [2]}, sys.exit, None)
        application.ask("a", pages=[3])
    assert application.events == [[2, 3], "a"]
    assert "could not be sent" in caplog.text
