from itertools import chain
from typing import Any

from django.core.management.base import CommandParser

from directories.domains import clean_domain
from links.database.backends import backend_for
from links.errors import Refusal
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.open_branches import OpenBranches
from links.graph.snapshot import Snapshot
from links.management.base import LinksCommand
from links.models import Pointer
from links.reports import export
from tables import csv_lines


class Command(LinksCommand):
    help = "Writes the published build's links to stdout as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", metavar="DOMAIN", help="Only the links on this site's pages.")
        parser.add_argument("--shown", action="store_true", help="Leave out the spares.")

    def handle(self, *args: Any, **options: Any) -> None:
        with backend_for().reading():
            build = Pointer.load().published
            if not build:
                raise Refusal("Nothing is published yet. Run build_links.")
            dictionary = Dictionary(Snapshot.unpack(build.snapshot))
            sites = _chosen_sites(dictionary, options["site"])
            branches = OpenBranches.as_built(dictionary)
            rows = (export.link_rows(build.pk, dictionary, branches, site, options["shown"]) for site in sites)
            self.write_lines(csv_lines(export.HEADER, chain.from_iterable(rows)))


def _chosen_sites(dictionary: Dictionary, typed: str | None) -> list[PublishedSite]:
    """Return the site that --site names, or all sites in order of domain if it was not given."""
    if typed is None:
        return [site for _, site in sorted(dictionary.site_by_domain.items())]
    try:
        host = clean_domain(typed)
        with_pages_there = dictionary.site_by_pages_host.get(host) or dictionary.site_by_pages_host.get(f"www.{host}")
        return [with_pages_there or dictionary.site_by_domain[host]]
    except (KeyError, ValueError):
        raise Refusal(f"The published build has no site {typed!r}.") from None
