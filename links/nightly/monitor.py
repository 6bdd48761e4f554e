"""Watches a build: how long its phases take, how much memory it uses and how far it has got."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

SAMPLE_SECONDS = 0.25
# A sample walks every page of each process, so large builds take fewer: this is their share of one core.
SAMPLING_SHARE = 0.01


class Monitor:
    """Measures in silence. A subclass shows progress by overriding the three `on_` methods."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.phase_seconds: dict[str, float] = {}
        self.peak_memory = 0
        self._next_sample = 0.0

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Time the block, and add it to the phase of this name."""
        started = time.monotonic()
        self.on_phase(name)
        yield
        seconds = time.monotonic() - started
        self.phase_seconds[name] = round(self.phase_seconds.get(name, 0) + seconds, 3)
        self.sample_memory()
        self.on_phase_done(name, seconds)

    def sample_memory(self) -> None:
        """Update the peak, unless the last sample was only just taken."""
        if time.monotonic() >= self._next_sample:
            started = time.thread_time()
            self.peak_memory = max(self.peak_memory, memory_of(psutil.Process()))
            self._next_sample = time.monotonic() + max(SAMPLE_SECONDS, (time.thread_time() - started) / SAMPLING_SHARE)

    def on_phase(self, name: str) -> None:
        """Called when a phase starts."""

    def on_passes(self, done: int, total: int) -> None:
        """Called each time a pass finishes."""

    def on_phase_done(self, name: str, seconds: float) -> None:
        """Called when a phase ends without an error."""


def memory_of(process: psutil.Process) -> int:
    """Return the bytes in use by a process and its descendants. On Linux, what they share counts once."""
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_full_info().pss if psutil.LINUX else member.memory_info().rss
    return total
