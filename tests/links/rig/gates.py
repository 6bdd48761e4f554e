"""An app that cuts a build into many passes, and holds one of them for as long as a test wants."""

import os
import time
from pathlib import Path

from django.apps import AppConfig

BEFORE_COMMIT = "before-commit"  # A pass has sent its rows.
AFTER_COMMIT = "after-commit"  # Its rows are committed, and its keys are not yet written.


def _wait_if_armed(point, build):
    from links.models import Build

    armed = Path(os.environ["GATES"], point)
    held = armed.with_name(f"held-{os.getpid()}")
    # Only once other passes are done, so that there is something half-written to expose.
    if armed.exists() and Build.objects.filter(pk=build, status="running", passes_written__gte=3).exists():
        try:
            armed.rename(held)
        except FileNotFoundError:
            return
        while held.exists():
            time.sleep(0.01)


class Gates(AppConfig):
    name = "tests.links.rig"

    def ready(self):
        from links.database.changes import Difference
        from links.pagestore import values
        from links.plan import shares

        write, encode = Difference.write, values.encode

        def write_then_wait(change, *arguments):
            write(change, *arguments)
            _wait_if_armed(BEFORE_COMMIT, change.build)

        def wait_then_encode(build, *arguments):
            _wait_if_armed(AFTER_COMMIT, build)
            return encode(build, *arguments)

        shares.WORK_PER_PASS = 3000
        Difference.write, values.encode = write_then_wait, wait_then_encode
