from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from shortener.errors import ImportRefused
from shortener.importing import import_links
from tables import MAX_BYTES


class Command(BaseCommand):
    help = "Imports short links, with their codes, from an export of YOURLS, Shlink, Bitly, Dub, Kutt or Linkloom."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a CSV or XLSX file")
        parser.add_argument("--owner", metavar="USERNAME", help="who will own the links; by default nobody")
        parser.add_argument("--dry-run", action="store_true", help="check the file and write nothing")
        parser.add_argument("--skip-invalid", action="store_true", help="import the rows that are valid")

    def handle(self, *args: Any, **options: Any) -> None:
        path, owner = options["file"], options["owner"]
        try:
            owner_id = User.objects.get(username=owner).pk if owner else None
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            report = import_links(
                data, path.name, owner_id, skip_invalid=options["skip_invalid"], dry_run=options["dry_run"]
            )
        except User.DoesNotExist:
            raise CommandError(f"There is no user “{owner}”.") from None
        except OSError as error:
            raise CommandError(f"{path}: {error.strerror}.") from error
        except ImportRefused as refusal:
            raise CommandError(str(refusal)) from refusal
        for line in [*report.notes, *report.fault_lines()]:
            self.stderr.write(line, self.style.WARNING)
        self.stdout.write(f"{report} This was a dry run." if options["dry_run"] else str(report))
