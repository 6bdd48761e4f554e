"""What runs on a Dask worker.

The scheduler imports this module too, and a worker does so before Django is set up. So nothing here
imports a model at the top, and all that could name one travels as pickled bytes.
"""

import hashlib
import inspect
import os
import pickle
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import django
import numpy as np
from distributed import WorkerPlugin, get_worker
from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError
from django.db import connections

from links.errors import LockLost, Refusal, describe

PLUGIN = "linkloom"
PROBE = "cluster-probe"  # A record in the page store, there for as long as the build is.
# The files of the links app that a pass runs. A worker whose copies differ from the command's is refused.
CODE = ["*.py", *(f"{part}/**/*.py" for part in ("database", "graph", "nightly", "pagestore", "plan", "preview"))]

_setting_up = threading.Lock()


@cache
def code_version(rules: tuple[str, ...]) -> str:
    """Return a hash of the code that a pass runs: ours, the operator's rules and NumPy's version.

    It is cached, because a worker goes on running the code it loaded after an upgrade replaces the files.
    """
    from links.plan.rules import load_rule

    app = Path(__file__).parents[1]
    files = [file for pattern in CODE for file in sorted(app.glob(pattern))]
    modules = [inspect.getmodule(load_rule(path)) for path in rules]
    files += [Path(module.__file__) for module in modules if module and module.__file__]
    return hashlib.sha256(b"".join([np.__version__.encode(), *map(Path.read_bytes, files)])).hexdigest()


@dataclass(frozen=True)
class Identity:
    """What a worker sees if it belongs to this build. Servers' addresses would not do: they vary by machine."""

    rules: tuple[str, ...]
    code_version: str
    lock_holder: str
    probe: bytes


def check(expected: Identity) -> None:
    """Set Django up from the worker's own environment, and refuse unless it leads where the build's does."""
    try:
        with _setting_up:
            _set_up_django()
        try:
            _compare(expected)
        finally:
            connections.close_all()
    except (Refusal, DatabaseError, ImproperlyConfigured, ImportError, OSError) as error:
        raise Refusal(f"The Dask worker {get_worker().address} cannot take part. {describe(error)}") from None


@cache
def _set_up_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()
    import links.nightly.operations  # noqa: F401  Loads the code that `code_version` is about to vouch for.


def _compare(expected: Identity) -> None:
    """Refuse if this worker's code, database or page store is not the build's."""
    from links.models import Pointer
    from links.pagestore import page_store

    if code_version(expected.rules) != expected.code_version:
        raise Refusal("It runs another version of Linkloom, NumPy or LINK_RULES. Install the build's and restart it.")
    if Pointer.load().lock_holder != expected.lock_holder:
        raise Refusal("Its database is not the build's. Give it the same DATABASE_URL.")
    if page_store().get(PROBE) != [expected.probe]:
        raise Refusal("Its page store is not the build's, or was just emptied. Give it the same REDIS_URL.")


class SharedJob(WorkerPlugin):
    """Carries the job to each worker once, also to one that joins or restarts in mid-build."""

    def __init__(self, identity: Identity, job: bytes) -> None:
        self.identity, self.pickled = identity, job

    def setup(self, worker: Any) -> None:
        self._opening = threading.Lock()

    def open(self) -> Any:
        """Return the job. The first call checks this worker and unpickles it."""
        # Not in `setup`, which runs on the worker's event loop, where Django allows no query.
        with self._opening:
            if self.pickled:
                check(self.identity)
                self.job, self.pickled = pickle.loads(self.pickled), b""
        return self.job


def run_pass(probe: bytes, call: bytes) -> bytes:
    """Run one pickled task and pass, and return the pickled result. It refuses once another build has the worker."""
    shared = get_worker().plugins.get(PLUGIN)
    if not isinstance(shared, SharedJob) or shared.identity.probe != probe:
        raise LockLost
    job = shared.open()
    task, one = pickle.loads(call)
    try:
        return pickle.dumps(task(job, one), pickle.HIGHEST_PROTOCOL)
    finally:
        # Each thread has its own. Kept, it would idle until the next night and be dead by then.
        connections.close_all()
