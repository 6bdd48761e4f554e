"""The production server: Granian's processes, each with a `Gateway` in front of the application."""

import copy
import functools
import gc
import multiprocessing
import multiprocessing.util
import os
import resource
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connections
from granian import Granian, _futures
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings

from config.gateway import Application, Gateway

MAX_CONNECTIONS = 4096  # Per worker. A stalled client costs a connection and nothing else, so there are plenty.
MAX_HEAD_BYTES = 64 * 1024  # The request line and the headers.
HEAD_SECONDS = 30
SHUTDOWN_SECONDS = 20


def check_address(host: str, port: int) -> None:
    """Raise `OSError` if the address cannot be bound. Granian would silently share a port with another granian."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host, port), family=family).close()


def granian(host: str, port: int, workers: int, **options: Any) -> Any:
    """Return a server with the options that `serve` and the benchmarks' baselines share."""
    connections.close_all()
    return Granian(
        "linkloom",
        address=host,
        port=port,
        workers=workers,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=HEAD_SECONDS * 1000, max_buffer_size=MAX_HEAD_BYTES),
        websockets=False,
        log_dictconfig=copy.deepcopy(settings.LOGGING),
        respawn_failed_workers=True,
        workers_kill_timeout=SHUTDOWN_SECONDS,
        **options,
    )


def run(load: Callable[[], Application], host: str, port: int, workers: int) -> None:
    """Serve until SIGTERM or SIGINT. Each worker process calls `load` for its application."""
    _allow_open_files(2 * MAX_CONNECTIONS)
    server = granian(host, port, workers, interface=Interfaces.RSGI, backpressure=MAX_CONNECTIONS)
    server.serve(target_loader=functools.partial(_start_worker, load), wrap_loader=False)


def _allow_open_files(count: int) -> None:
    """Raise the limit on open files, often 1,024, as far towards `count` as the system lets a process."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = count if hard == resource.RLIM_INFINITY else min(count, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def _start_worker(load: Callable[[], Application]) -> Gateway:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    application = load()
    gc.freeze()  # Collections would otherwise walk the code and the dictionary over and over.
    gateway = Gateway(application, store_is_local=_store_is_on_this_machine())
    _offer_requests_before_the_loop(gateway)
    return gateway


def _offer_requests_before_the_loop(gateway: Gateway) -> None:
    """Have Granian offer each request to the gateway before it makes a task of it on the event loop.

    The way through the loop adds about a third to a page's processor time, and Granian has no public way round it.
    If a later release lacks this private function, every request takes the loop, and gets the same answer.
    """
    if not (make_scheduler := getattr(_futures, "_cbsched_aioschedule", None)):
        return

    def make_offering_scheduler(*arguments: Any) -> Callable[[Any], None]:
        schedule_on_loop = make_scheduler(*arguments)

        def schedule(request: Any) -> None:
            if not gateway.take_without_loop(request.scope, request.proto):
                schedule_on_loop(request)

        return schedule

    _futures._cbsched_aioschedule = make_offering_scheduler


def _store_is_on_this_machine() -> bool:
    """Tell whether reading the page store crosses no network, so that threads would have no waits to overlap."""
    return urlsplit(settings.REDIS_URL).hostname in (None, "localhost", "127.0.0.1", "::1")


def _stop_with_parent() -> None:
    """Stop this worker when the main process dies. Else it would keep the port, and answer beside the next server."""
    if parent := multiprocessing.parent_process():
        parent.join()
        # The signal is repeated, because a worker that is still loading has no handler of its own yet.
        while True:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(1)


def load_linkloom() -> Application:
    """Load the application in a worker, with its dictionary, and start the worker's background threads."""
    from common.bots import load_known_bots
    from config.wsgi import application
    from enquiries import background as outbox_senders
    from links.errors import StoreUnavailable
    from links.nightly import keeper
    from pages import reader
    from results import background as counting
    from shortener import background

    with suppress(StoreUnavailable):
        reader.current_edition()  # So that no visitor waits for the dictionary.
    load_known_bots()
    for work in (keeper, background, counting, outbox_senders):
        work.start()
        # A worker ends in os._exit(), so atexit would never run.
        multiprocessing.util.Finalize(None, work.stop, exitpriority=1)
    return application
