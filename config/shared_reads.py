"""Lets the requests that are waiting in a busy worker share one trip to a Redis on the same machine.

A trip costs a fifth of a page view, however few records it brings. No request waits for others to arrive. The read is
made after all that share it have arrived, so none can miss a withdrawal that was saved before it was sent.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple, Protocol, runtime_checkable

from common import lanes
from common.lanes import Lane

logger = logging.getLogger(__name__)

MOST_REQUESTS = 32  # In one trip.


@runtime_checkable
class Foreseeing(Protocol):
    """An application that can tell what a request will read. A wrong forecast costs time, and changes no answer."""

    def forecast(self, environ: dict[str, Any]) -> list[int] | None:
        """Return the pages whose records a request will read first, or None if it has no read to share."""

    def reading_ahead(self, pages: list[int]) -> AbstractContextManager[None]:
        """Read pages' records for the requests that this thread answers inside the block."""


class _WaitingRequest(NamedTuple):
    pages: list[int]
    answer: Callable[[], None]
    refuse: Callable[[], None]
    deadline: float


class SharedReads:
    """A thread of the PAGES lane that answers, in order, all that have arrived since it last looked."""

    def __init__(self, application: Foreseeing) -> None:
        self._application = application
        self._queue_seconds = Lane.PAGES.queue_seconds
        self._waiting: queue.SimpleQueue[_WaitingRequest] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="lane-pages-shared", daemon=True).start()

    def take(self, environ: dict[str, Any], answer: Callable[[], None], refuse: Callable[[], None]) -> bool:
        """Queue a request if it has a read to share, and say whether it has.

        At its turn `answer` is called, or `refuse` if it has waited past the lane's limit. Clients that give up leave
        their requests here, so without that limit the queue of an overloaded worker would only grow.
        """
        try:
            pages = self._application.forecast(environ)
        except Exception:  # Such as a malformed address. Answering the request meets the same, and knows what to say.
            return False
        if pages is None:
            return False
        self._waiting.put(_WaitingRequest(pages, answer, refuse, time.monotonic() + self._queue_seconds))
        return True

    def _work(self) -> None:
        lanes.assign_thread(Lane.PAGES)
        while True:
            self._answer_the_waiting()

    def _answer_the_waiting(self) -> None:
        batch = [self._waiting.get()]
        while len(batch) < MOST_REQUESTS and not self._waiting.empty():
            batch.append(self._waiting.get())
        with ExitStack() as stack:
            if len(batch) > 1:
                pages = [page for request in batch for page in request.pages]
                try:
                    stack.enter_context(self._application.reading_ahead(pages))
                except Exception as error:  # Each request then reads for itself, and reports its own failure.
                    logger.debug("A shared read failed: %s", error)
            for _, answer, refuse, deadline in batch:
                try:
                    if time.monotonic() < deadline:
                        answer()
                    else:
                        refuse()
                except BaseException:  # Without this thread no page is answered, and /healthz would not show it.
                    logger.exception("A reply could not be sent.")
