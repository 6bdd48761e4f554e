"""The results' threads in each server process, which flush counts, note the day, roll old days up and survey them."""

import time

from common.background import Repeater

from . import counts
from .dialects import upsert, writing
from .models import CountedDay
from .network import survey
from .report import tallies
from .roll_up import roll_up_batch

UPKEEP_SECONDS = 10
ROLL_UP_SECONDS = 0.25  # Of each round, so that a month's roll-up leaves the server to its pages.


class Upkeep:
    """What keeps the results' tables in order. All of it is safe to do in several processes at once."""

    def __init__(self) -> None:
        self._noted_day = ""

    def __call__(self) -> None:
        self._note_today()
        deadline = time.monotonic() + ROLL_UP_SECONDS
        while roll_up_batch() and time.monotonic() < deadline:
            pass

    def _note_today(self) -> None:
        """Record that counting runs today, so that a day without a visitor is a true zero."""
        if (day := counts.today()) != self._noted_day:
            with writing():
                upsert(CountedDay, [(day,)])
            self._noted_day = day


_upkeep = Repeater("results-upkeep", UPKEEP_SECONDS, Upkeep())
_surveys = Repeater("results-survey", survey.ROUND_SECONDS, survey.Surveyor())
_tallies = Repeater("results-tallies", tallies.ROUND_SECONDS, tallies.TallySaver())


def start() -> None:
    """Start the upkeep. `serve` calls this in each worker, and under another server the first counted view does."""
    _upkeep.start()
    _surveys.start()
    _tallies.start()


def stop() -> None:
    """Stop the threads and store the last counts. Call it once the worker has answered its last request."""
    _upkeep.stop()
    _surveys.stop()
    _tallies.stop()
    counts.COUNTER.flusher.stop()
