"""Runs a task once per pass, on this machine's cores."""

import ctypes
import multiprocessing
import os
import platform
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from django.db import connections

from links.database.backends import backend_for
from links.errors import Refusal
from links.nightly.monitor import SAMPLE_SECONDS, Monitor
from links.pagestore import page_store

AnyJob = TypeVar("AnyJob")
AnyPass = TypeVar("AnyPass")
Result = TypeVar("Result")

# What forked workers inherit, so that the job's arrays are shared and not copied to each.
_inherited: list[Any] = []


def available_cores() -> int:
    """Return how many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Runner:
    """Runs passes in forked processes, or in this one when a single worker is enough."""

    def __init__(self, monitor: Monitor, workers: int | None = None) -> None:
        self.monitor = monitor
        self.workers = workers or available_cores()

    def session(self) -> AbstractContextManager[None]:
        """Return a context that surrounds a build, inside its lock. A cluster's runner connects here."""
        return nullcontext()

    def run(
        self, task: Callable[[AnyJob, AnyPass], Result], job: AnyJob, passes: Sequence[AnyPass]
    ) -> Iterator[Result]:
        """Call `task(job, pass)` for each pass, and yield the results as they come."""
        for done, result in enumerate(self.results(task, job, passes), start=1):
            self.monitor.sample_memory()
            self.monitor.on_passes(done, len(passes))
            yield result

    def run_all(self, task: Callable[[AnyJob, AnyPass], None], job: AnyJob, passes: Sequence[AnyPass]) -> None:
        """Call `task(job, pass)` for each pass, and wait until all are done."""
        for _ in self.run(task, job, passes):
            pass

    def results(
        self, task: Callable[[AnyJob, AnyPass], Result], job: AnyJob, passes: Sequence[AnyPass]
    ) -> Iterator[Result]:
        """Run the passes and yield their results in any order. A runner for other machines overrides this."""
        workers = min(self.workers, len(passes))
        # Other processes would not see what an open transaction has written.
        in_transaction = any(connection.in_atomic_block for connection in connections.all(initialized_only=True))
        if workers <= 1 or in_transaction or "fork" not in multiprocessing.get_all_start_methods():
            yield from (task(job, one) for one in passes)
            return

        backend = backend_for()
        was_connected = backend.connection.connection is not None
        # A forked worker must not share the parent's connections.
        connections.close_all()
        page_store().close()
        _return_freed_memory()
        _inherited[:] = task, job, passes
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker)
        try:
            pending = {pool.submit(_run_inherited, number) for number in range(len(passes))}
            if was_connected:
                backend.after_starting_workers()
            while pending:
                finished, pending = wait(pending, SAMPLE_SECONDS, FIRST_COMPLETED)
                self.monitor.sample_memory()
                yield from (future.result() for future in finished)
        except BrokenExecutor as error:
            raise Refusal(
                "A worker process was killed. If memory ran out, run the command again with fewer --workers."
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)
            _inherited.clear()


def _run_inherited(number: int) -> Any:
    task, job, passes = _inherited
    return task(job, passes[number])


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C too, and winds the pool down.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _reuse_freed_memory()


def _return_freed_memory() -> None:
    """Make glibc hand back the memory that earlier phases have freed, so that it does not add to the workers'."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _reuse_freed_memory() -> None:
    """Make glibc keep the memory that arrays free.

    By default it gives each large temporary array back to the kernel, which then has to clear it for the next.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # From malloc.h.
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _die_with_parent() -> None:
    """End this worker as soon as its parent ends.

    An orphan would go on writing, and then wait for work for ever while it held the build lock.
    """
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
