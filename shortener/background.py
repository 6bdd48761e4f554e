"""The shortener's threads in each server process, which flush counts, pass on edits and refill the pool."""

import time

from django.conf import settings

from common.background import Repeater

from . import cache, counts, pool

CHECK_SECONDS = 2
REFILL_SECONDS = 3_600


class Refiller:
    """Refills the pool of codes at start, every REFILL_SECONDS, and whenever it runs low."""

    def __init__(self) -> None:
        self.due = 0.0

    def run_if_due(self) -> None:
        if time.monotonic() >= self.due or pool.level() < pool.LOW:
            pool.refill()
            self.due = time.monotonic() + REFILL_SECONDS


_edits = Repeater("shortener-edits", CHECK_SECONDS, cache.pass_on_edits)
_refills = Repeater("shortener-refill", CHECK_SECONDS, Refiller().run_if_due)


def start() -> None:
    """Start the threads. The server calls this in each of its worker processes."""
    start_flushing()
    _refills.start()


def start_flushing() -> None:
    """Start the thread that flushes edited links from the cache, if there is a cache and it is not running.

    Every counted visit calls this, so it also runs under a WSGI server that never calls `start`.
    """
    if settings.REDIS_URL:
        _edits.start()


def stop() -> None:
    """Stop the threads and store the last counts. Call it once the worker has answered its last request."""
    for repeater in (_edits, _refills, counts.COUNTER.flusher):
        repeater.stop()
