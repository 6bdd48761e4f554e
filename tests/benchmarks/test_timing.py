"""What the benchmarks learn about a program from outside."""

import math
import os
import sys

import psutil
import pytest

from benchmarks.timing import OverMemoryLimit, timed
from tests.servers import wait_until

pytestmark = pytest.mark.slow

MEGABYTE = 1_000_000


def run(folder, program, memory_limit=math.inf):
    return timed([sys.executable, "-c", program], os.environ, folder, memory_limit)


def test_a_peak_is_seen_however_short_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.timing.GLANCE_SECONDS", 3600)
    size = psutil.Process().memory_info().rss + 200 * MEGABYTE  # A child starts with its parent's peak.
    measured = run(tmp_path, f"print(len(b'x' * {size}))")
    assert measured.peak_memory >= measured.result == size


def test_a_program_whose_worker_passes_the_limit_is_killed_with_it(tmp_path):
    program = """
import os, pathlib, time
if not os.fork():
    pathlib.Path("worker").write_text(str(os.getpid()))
    held = b"x" * 150_000_000
time.sleep(60)
"""
    with pytest.raises(OverMemoryLimit):
        run(tmp_path, program, memory_limit=100 * MEGABYTE)
    worker = int((tmp_path / "worker").read_text())

    def has_ended():
        try:
            return psutil.Process(worker).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, "the worker's end", seconds=20)


def test_a_failure_stops_the_benchmark_and_shows_the_output(tmp_path):
    with pytest.raises(SystemExit, match=r"^L1 is breached\n"):
        run(tmp_path, "print('L1 is breached'); exit(1)")
