import argparse
from datetime import date
from typing import Any

from django.core.management.base import CommandParser

from links.errors import Refusal
from links.graph.dictionary import Dictionary
from links.graph.snapshot import Snapshot
from links.management.base import LinksCommand
from links.models import Pointer
from results import export
from tables import csv_lines


def iso_date(text: str) -> date:
    """Read a command-line argument that must be a date."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-31") from None


class Command(LinksCommand):
    help = "Writes each page's views, crawls, taps, enquiries and search figures to stdout as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", metavar="DOMAIN", help="Only this site. A listing with no domain goes by its id.")
        dates: dict[str, Any] = {"metavar": "DATE", "type": iso_date}
        parser.add_argument("--from", dest="first", default=date.min, help="The first day, as 2026-03-01.", **dates)
        parser.add_argument("--to", dest="last", default=date.max, help="The last day, which is included.", **dates)

    def handle(self, *args: Any, **options: Any) -> None:
        first, last = options["first"], options["last"]
        if first > last:
            raise Refusal(f"--from {first} is after --to {last}. Swap them.")
        build = Pointer.load().published
        published = Dictionary(Snapshot.unpack(build.snapshot)) if build else None
        site = None if options["site"] is None else export.site_named(options["site"], published)
        rows = export.result_rows(export.PresentUrls(published), first, last, site)
        for note in export.notes(first, last, site):
            self.stderr.write(note)
        self.write_lines(csv_lines(export.HEADER, rows))
