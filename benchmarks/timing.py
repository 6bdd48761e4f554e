"""Runs a program, and measures its time and the peak memory of all its processes from outside."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from links.nightly.monitor import memory_of

# An exact reading of memory walks the processes' page tables, which takes time from the program. A glance at their
# resident sizes does not, but counts twice what they share. So glances are frequent, and say when a reading is due.
GLANCE_SECONDS = 0.025
READING_SECONDS = 0.5
GROWTH_WORTH_A_READING = 1.05


@dataclass(frozen=True)
class Run:
    """A command that has ended: how long it took, its peak memory in bytes, and what it printed."""

    seconds: float
    peak_memory: int
    output: str

    @property
    def result(self) -> dict[str, Any]:
        return json.loads(self.output)


class OverMemoryLimit(Exception):
    """The program was killed, because it used more memory than it was allowed."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"The program passed its memory limit after {seconds:.1f} s.")
        self.seconds = seconds


class MemoryWatch(threading.Thread):
    """Follows the peak memory of a process and its descendants, and kills them all if it passes `limit` bytes."""

    def __init__(self, process: psutil.Process, limit: float) -> None:
        super().__init__(daemon=True)
        self.process, self.limit = process, limit
        self.peak = 0
        self.ended = threading.Event()

    def run(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._watch()

    def _watch(self) -> None:
        members, most_resident = [self.process], 0
        all_pids: list[int] = []
        read_at = time.monotonic()
        while not self.ended.wait(GLANCE_SECONDS):
            now = time.monotonic()
            if (pids := psutil.pids()) != all_pids:  # Finding descendants is slow, so wait until there may be new ones.
                members, all_pids = self._members(), pids
            resident = sum(_resident_bytes(member) for member in members)
            is_due = resident > most_resident * GROWTH_WORTH_A_READING or now - read_at >= READING_SECONDS
            if len(members) == 1:  # Nothing is counted twice.
                self.peak = max(self.peak, resident)
            elif is_due and resident > self.peak:  # A reading is never above the glance.
                self.peak = max(self.peak, memory_of(self.process))
                most_resident, read_at = max(most_resident, resident), now
            if self.peak > self.limit:
                for member in self._members():
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                return

    def _members(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def timed(arguments: Sequence[str | Path], env: Mapping[str, str], folder: Path, memory_limit: float) -> Run:
    """Run a program in `folder` to its end. Raises `OverMemoryLimit` if it passes `memory_limit` bytes."""
    os.sync()  # Or this program would wait for the disk to take what the one before it wrote.
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=output, env=env, cwd=folder)
        watch = MemoryWatch(psutil.Process(process.pid), memory_limit)
        watch.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        watch.ended.set()
        watch.join()
        if watch.peak > memory_limit:
            raise OverMemoryLimit(seconds)
        output.seek(0)
        if process.returncode:
            raise SystemExit(f"{output.read()}{' '.join(map(str, arguments))} failed.")
        # The kernel knows the largest size that any one of the processes had, however briefly.
        largest_process = usage.ru_maxrss * (1 if psutil.MACOS else 1024)
        return Run(seconds, max(watch.peak, largest_process), output.read())
