"""The threads that repeat a server process's small jobs, such as storing its counts."""

import atexit
import logging
import os
import threading
from collections.abc import Callable

from django.db import close_old_connections, connections

from common import lanes

logger = logging.getLogger(__name__)

Task = Callable[[], object]


class Repeater:
    """Runs a task every so many seconds, on a thread of its own. A task that fails runs again.

    A failure is logged, but not while it repeats, as in an outage. With `at_stop` the task also runs a last time
    when the process stops cleanly.
    """

    def __init__(self, name: str, seconds: float, task: Task, at_stop: bool = False) -> None:
        self.name, self.seconds, self._task, self._at_stop = name, seconds, task, at_stop
        self._trouble: type[Exception] | None = None  # The kind of the last run's error.
        self._forget_thread()
        os.register_at_fork(after_in_child=self._forget_thread)

    def _forget_thread(self) -> None:
        self._stopping: threading.Event | None = None  # None while no thread runs.
        self._lock = threading.Lock()

    def start(self) -> None:
        """Start the thread, unless it is running. That case is cheap enough for every request."""
        if self._stopping:
            return
        with self._lock:
            if not self._stopping:
                self._stopping = threading.Event()
                threading.Thread(target=self._repeat, args=[self._stopping], name=self.name, daemon=True).start()
                atexit.register(self.stop)

    def stop(self) -> None:
        """Stop the thread. It is not waited for, so the task must be safe to cut off anywhere."""
        with self._lock:
            stopping, self._stopping = self._stopping, None
        if stopping:
            stopping.set()
        if self._at_stop:
            self._trouble = None  # What fails now is lost, so the log must say so.
            self._run()

    def _repeat(self, stopping: threading.Event) -> None:
        while not stopping.wait(self.seconds):
            self._run()
        connections.close_all()

    def _run(self) -> None:
        try:
            with lanes.time_limit(lanes.BACKGROUND_SECONDS):
                close_old_connections()
                self._task()
        except Exception as error:
            if type(error) is not self._trouble:
                logger.exception("The background job %s failed.", self.name)
            self._trouble = type(error)
        else:
            self._trouble = None
