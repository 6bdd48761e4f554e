from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from links.errors import Refusal
from links.management.base import LinksCommand
from results.search_console import api, files, importing
from results.search_console.addresses import PageFinder
from results.search_console.staging import Staging, googles_today
from tables import TableError

from .export_results import iso_date


class Command(LinksCommand):
    help = "Imports each page's clicks, impressions and position from Google Search Console."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths", metavar="PATH", nargs="*", type=Path, help="The browser's ZIP, a CSV file, or a folder of either."
        )
        parser.add_argument("--api", action="store_true", help="Ask the API, with SEARCH_CONSOLE_CREDENTIALS.")
        dates: dict[str, Any] = {"metavar": "DATE", "type": iso_date}
        parser.add_argument("--from", dest="first", help="The first day, as 2026-03-01.", **dates)
        parser.add_argument("--to", dest="last", help="The last day, which is included.", **dates)

    def handle(self, *args: Any, **options: Any) -> None:
        paths, first, last = options["paths"], options["first"], options["last"]
        if bool(paths) == options["api"]:
            raise Refusal("Give either the files to import or --api.")
        if first and last and first > last:
            raise Refusal(f"--from {first} is after --to {last}. Swap them.")
        for flag, day in [("--from", first), ("--to", last)]:
            if day and day > googles_today() + timedelta(days=1):
                raise Refusal(f"{flag} {day} is in the future.")
        finder = PageFinder()
        with closing(Staging()) as staging:
            try:
                if paths:
                    source = ", ".join(path.resolve().name for path in paths)
                    files.read_paths(paths, first, last, staging)
                else:
                    period = api.period_for(first, last)
                    source = f"The API, from {period[0]} to {period[1]}"
                    api.read_api(period, finder.may_have_pages, staging)
            except (Refusal, TableError) as error:
                raise Refusal(f"{str(error).strip()} Nothing was imported.") from error
            summary = importing.apply(staging, finder, source).summary
        for line in [summary["stored"], *summary["notes"], *(f"  {url}" for url in summary["other_urls"])]:
            self.stdout.write(line)
