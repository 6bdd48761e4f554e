"""Lets the requests that are waiting in a busy worker share one trip to a Redis on the same machine.

A trip costs a fifth of a page view, however few records it brings. No request waits for others to arrive. The read is
made after all that share it have arrived, so none can miss a withdrawal that was saved before it was sent.
"""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Protocol, runtime_checkable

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


class SharedReads:
    """A thread of the PAGES lane that answers, in order, all that have arrived since it last looked."""

    def __init__(self, application: Foreseeing) -> None:
        self._application = application
        self._waiting: queue.SimpleQueue[tuple[list[int], Callable[[], None]]] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="lane-pages-shared", daemon=True).start()

    def take(self, environ: dict[str, Any], answer: Callable[[], None]) -> bool:
        """Have `answer` called, which must not raise, if the request has a read to share. Say whether it has."""
        try:
            pages = self._application.forecast(environ)
        except Exception:  # Such as a malformed address. Answering the request meets the same, and knows what to say.
            return False
        if pages is not None:
            self._waiting.put((pages, answer))
        return pages is not None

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
                try:
                    stack.enter_context(self._application.reading_ahead([page for pages, _ in batch for page in pages]))
                except Exception as error:  # Each request then reads for itself, and reports its own failure.
                    logger.debug("A shared read failed: %s", error)
            for _, answer in batch:
                answer()
