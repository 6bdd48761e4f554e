"""The results' two threads in a server process. One stores the counts, and the other does the upkeep."""

import time

from django.conf import settings
from filelock import FileLock

from common.background import Repeater
from common.turns import has_turn

from . import counts
from .dialects import upsert, writing
from .models import CountedDay
from .network.survey import Surveyor
from .report.tallies import TallySaver
from .roll_up import roll_up_batch

ROUND_SECONDS = 2
WORK_SECONDS = 0.1  # Of each round, for all the jobs together, so that they leave the server to its pages.


class Upkeep:
    """Notes the day, surveys the network, saves tallies and rolls old days up, in one process for each DATA_DIR.

    That spares the others a connection and the work. All of it is still safe to do on several machines at once.
    """

    def __init__(self) -> None:
        self._lock: FileLock | None = None
        self._noted_day = ""
        # Each does one short step, and returns False if it had nothing to do.
        self._jobs = [Surveyor().step, TallySaver().step, roll_up_batch]

    def __call__(self) -> None:
        self._lock = self._lock or FileLock(settings.DATA_DIR / "results-upkeep.lock")
        if not has_turn(self._lock):
            return
        self._note_today()
        busy, deadline = self._jobs, time.monotonic() + WORK_SECONDS
        while busy := [job for job in busy if job()]:
            if time.monotonic() >= deadline:
                break

    def _note_today(self) -> None:
        """Record that counting runs today, so that a day without a visitor is a true zero."""
        if (day := counts.today()) != self._noted_day:
            with writing():
                upsert(CountedDay, [(day,)])
            self._noted_day = day


_upkeep = Repeater("results-upkeep", ROUND_SECONDS, Upkeep())


def start() -> None:
    """Start the upkeep. `serve` calls this in each worker, and under another server the first counted view does."""
    _upkeep.start()


def stop() -> None:
    """Stop the threads and store the last counts. Call it once the worker has answered its last request."""
    _upkeep.stop()
    counts.COUNTER.flusher.stop()
