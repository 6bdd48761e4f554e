"""The floor: a build's own rows and keys, ready-made, loaded with nothing planned and nothing kept safe.

`save FOLDER` copies them out of a built installation; `load FOLDER` times loading them into an empty one.
"""

import json
import pickle
import sys
import time
from pathlib import Path

import django

django.setup()

from django.db import transaction

from links.database.backends import backend_for
from links.database.changes import page_columns
from links.database.graph import StoredSites
from links.graph.entries import Entries
from links.models import Link, Page, Pointer
from links.nightly.monitor import Monitor
from links.nightly.runner import Runner
from links.nightly.sites import SiteState, passes_over
from links.pagestore import page_store, values


def save(folder: Path) -> None:
    build = Pointer.load().published
    state = SiteState.of(build)
    for number, sites in enumerate(passes_over(state.id, state)):
        stored = StoredSites(build.pk if build else 0, sites)
        entries = stored.entries()
        rows = page_columns(stored.rows(stored.pages)), entries.links().rows()
        (folder / f"{number:06}.rows").write_bytes(pickle.dumps(rows))
        (folder / f"{number:06}.keys").write_bytes(pickle.dumps(values.encode(1, entries, Entries.empty())))


def load_files(_: None, files: list[Path]) -> dict[str, int]:
    backend, loaded = backend_for(), {"links": 0, "keys": 0}
    if files[0].suffix == ".keys":
        for file in files:
            pages, encoded = pickle.loads(file.read_bytes())
            page_store().put_pages(pages, encoded)
            loaded["keys"] += len(pages)
        return loaded

    unsafe = {
        "sqlite": ["PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", "PRAGMA cache_size = -500000"],
        "postgresql": ["SET synchronous_commit = off"],
    }
    with backend.connection.cursor() as cursor:
        for statement in unsafe[backend.connection.vendor]:
            cursor.execute(statement)
    with transaction.atomic(backend.connection.alias):
        for file in files:
            pages, links = pickle.loads(file.read_bytes())
            backend.insert(Page, pages)
            backend.insert_links(Link, links)
            loaded["links"] += len(links)
    return loaded


def load(folder: Path) -> None:
    backend, runner = backend_for(), Runner(Monitor())
    rows, keys = sorted(folder.glob("*.rows")), sorted(folder.glob("*.keys"))
    # SQLite's one writer gets a process to itself; a server takes as many as there are cores.
    lanes = [rows, keys] if backend.connection.vendor == "sqlite" else [[file] for file in sorted(rows + keys)]
    started = time.perf_counter()
    backend.before_first_load()
    backend.connection.close()  # SQLite turns its journal off only for a connection that is alone.
    loaded = list(runner.run(load_files, None, lanes))
    backend.after_first_load()
    totals = {what: sum(lane[what] for lane in loaded) for what in ("links", "keys")}
    print(json.dumps({"seconds": time.perf_counter() - started, **totals}))


if __name__ == "__main__":
    {"save": save, "load": load}[sys.argv[1]](Path(sys.argv[2]))
