"""What the links app's commands share."""

import argparse
import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import Error as DatabaseError

from common.schema import migrations_are_waiting
from links.errors import Refusal, describe


def positive(text: str) -> int:
    """Read a command-line argument that must be a whole number of 1 or more."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


class LinksCommand(BaseCommand):
    """A command that reports any failure an operator can act on as one line on stderr, with exit status 1."""

    # Django's checks import every view, which would double the time of a build that finds no change.
    requires_system_checks: list[str] = []

    def write_lines(self, lines: Iterator[str]) -> None:
        """Write lines, each with its ending, to stdout as they are made."""
        try:
            while text := "".join(islice(lines, 5000)):
                self.stdout.write(text, ending="")
            self.stdout.flush()
        except BrokenPipeError:
            # The reader has had enough, as `head` does. Python would complain when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (Refusal, MemoryError, KeyboardInterrupt) as error:
            raise CommandError(describe(error)) from error
        except DatabaseError as error:
            if migrations_are_waiting():
                raise CommandError("The database is not up to date. Run the migrate command first.") from error
            raise CommandError(f"The database failed. {describe(error)}") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(describe(error)) from error
