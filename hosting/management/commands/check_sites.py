from collections import Counter
from typing import Any

from django.core.management.base import CommandParser

from hosting.checks.running import check_sites
from hosting.models import Finding
from links.management.base import LinksCommand


class Command(LinksCommand):
    help = "Fetches one page of each site at its public address, and records whether Linkloom sent it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", metavar="DOMAIN", help="Check only this site.")

    def handle(self, *args: Any, **options: Any) -> None:
        counts: Counter[str] = Counter()
        for site, check in check_sites(options["site"]):
            counts[check.finding] += 1
            if check.finding != Finding.WORKING:
                self.stdout.write(f"{site.display_domain}: {check.get_finding_display()}. {check.detail}")
                if options["site"]:
                    self.stdout.write(check.advice)
        totals = [f"{finding.label}: {counts[finding]:,}." for finding in Finding if counts[finding]]
        self.stdout.write(" ".join(totals) or "No site has published pages.")
