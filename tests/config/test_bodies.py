"""What the gateway holds of a request's body after its answer."""

import asyncio
import weakref
from types import SimpleNamespace

from config.gateway import Gateway


class UnreadBody:
    """Stands in for Granian's protocol object, which takes no weak reference."""

    def __aiter__(self):
        return self

    async def __anext__(self):
        return b"x"

    def response_bytes(self, status, headers, body):
        self.status = status


def test_a_request_that_outlives_its_answer_does_not_hold_the_connection(monkeypatch):
    """A request that is caught in a reference cycle lasts until Python next collects garbage."""
    monkeypatch.setattr("config.gateway.LaneThreads", lambda lane: SimpleNamespace(submit=lambda work, refuse: work()))
    monkeypatch.setattr(Gateway, "_sweep", lambda self: None)  # A gateway's threads would outlive the test.
    kept = []

    def application(environ, start_response):
        kept.append(environ)
        start_response("403 Forbidden", [])
        return [b""]

    scope = SimpleNamespace(
        method="POST",
        path="/",
        query_string="",
        http_version="1.1",
        server="127.0.0.1:8000",
        client="127.0.0.1:50000",
        headers={"host": "localhost", "content-length": "10000000"},
    )
    protocol = UnreadBody()
    asyncio.run(Gateway(application, store_is_local=False).__rsgi__(scope, protocol))
    assert (protocol.status, len(kept)) == (403, 1)
    reference = weakref.ref(protocol)
    del protocol
    assert reference() is None
