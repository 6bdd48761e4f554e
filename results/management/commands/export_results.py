import argparse
from datetime import date
from typing import Any

from django.core.management.base import CommandParser

from directories.domains import clean_domain
from directories.models import Site
from links.errors import Refusal
from links.graph.dictionary import Dictionary
from links.graph.resolver import site_on_host
from links.graph.snapshot import Snapshot
from links.management.base import LinksCommand
from links.models import Pointer
from results import export, reading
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
        site = None if options["site"] is None else _site_named(options["site"], published)
        rows = export.result_rows(export.PresentUrls(published), first, last, site)
        if not reading.counted_days(first, last):
            self.stderr.write("No server was counting on any of those days.")
        if reading.is_made_up():
            self.stderr.write("These figures are made up: this is the demo's data.")
        self.write_lines(csv_lines(export.HEADER, rows))


def _site_named(typed: str, published: Dictionary | None) -> int:
    """Return the row id of the site with a present or former domain or pages host, or of the listing with an id."""
    try:
        domain = clean_domain(typed)
    except ValueError:
        pass
    else:
        if published and (known := published.site_at(domain) or site_on_host(published, domain)):
            return known.id
        if site := Site.objects.filter(domain=domain).first():
            return site.pk
    if listing := Site.objects.filter(hosting=Site.Hosting.LISTING, key=typed).first():
        return listing.pk
    raise Refusal(f"No site has the domain {typed!r}, and no listing has that id.")
