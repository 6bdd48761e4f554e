"""The entry point behind both `manage.py` and the installed `linkloom` command."""

import gc
import os
import sys

# The commands of a night, whose start-up is much of its time.
NIGHTLY_COMMANDS = ("import_catalog", "build_links", "verify_links")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    # Builds fork one process per core; a BLAS thread pool in each would only fight the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and the catalogue make many objects that live on; the default of 700 walks them again and again.
    gc.set_threshold(100_000)
    gc.disable()  # Loading code makes next to no garbage.
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import BaseCommand, ManagementUtility
    from django.db import OperationalError

    class CommandLine(ManagementUtility):
        def fetch_command(self, subcommand: str) -> BaseCommand:
            """Load the command, and then start collecting garbage among what is made from here on."""
            command = super().fetch_command(subcommand)
            gc.freeze()
            gc.enable()
            return command

    try:
        CommandLine().execute()
    except ImproperlyConfigured as error:
        raise SystemExit(f"Bad settings: {error}") from None
    except OperationalError as error:
        raise SystemExit(f"The database failed: {error}".strip()) from None
    gc.freeze()  # The process ends here, so Python's last collection would only cost time.


def is_nightly_command() -> bool:
    """Say whether this process was started to run one of `NIGHTLY_COMMANDS`."""
    return len(sys.argv) > 1 and sys.argv[1] in NIGHTLY_COMMANDS
