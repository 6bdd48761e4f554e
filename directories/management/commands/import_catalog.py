import gc
import io
import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from directories import holds
from directories.errors import CatalogueRefusal
from directories.importing import ImportPlan
from directories.importing.json_report import json_report
from directories.importing.plan import Problem
from directories.importing.retirements import TooManyRetired
from directories.management.import_flags import add_import_flags, import_paths

CHANGES_LISTED = 20
NOT_READ = "is not read; name it by itself to import it"


class Command(BaseCommand):
    help = "Adds and updates localities, keywords, directories, customers and texts from CSV or XLSX files."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder of the tables' files"
        )
        parser.add_argument("--dry-run", action="store_true", help="show what would change; write nothing")
        parser.add_argument("--json", action="store_true", help="print counts, refused rows and warnings as JSON")
        add_import_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Cron's locale may have no “é”.
        passed_over: list[Path] = []
        refusal = ""
        gc.disable()  # An import makes many small objects and no cycles; collecting only costs time.
        try:
            plan, passed_over = import_paths(options["paths"], options, dry_run=options["dry_run"])
        except CatalogueRefusal as error:
            if not options["json"]:
                raise CommandError(error) from None
            plan, refusal = error.plan if isinstance(error, TooManyRetired) else ImportPlan(), str(error)
            plan.held = holds.Held()  # Nothing is written, so it holds nothing.
        finally:
            gc.freeze()  # With the next line, this makes them old, or the first collection would walk them all.
            gc.unfreeze()
            gc.enable()
        if plan.errors and not options["skip_invalid"] and not refusal:
            refusal = (
                f"{len(plan.errors):,} invalid row(s), so nothing was written. Correct them, or add --skip-invalid."
            )

        if options["json"]:
            plan.warnings[:0] = [Problem(str(path), 0, f"it {NOT_READ}") for path in passed_over]
            self.stdout.write(json.dumps(json_report(plan, refusal, dry_run=options["dry_run"])))
        else:
            self._report(plan, passed_over, options, is_refused=bool(refusal))
        if plan.held:  # At any verbosity, since a nightly job is the likeliest to meet it.
            self.stderr.write(holds.describe(plan.held, beforehand=not plan.applied))
        if refusal:
            raise CommandError(refusal)

    def _report(self, plan: ImportPlan, passed_over: list[Path], options: dict[str, Any], *, is_refused: bool) -> None:
        if options["verbosity"]:
            for path in passed_over:
                self.stderr.write(f"Warning: {path} {NOT_READ}", self.style.WARNING)
        self._report_problems(plan, options)
        if options["verbosity"] and (options["dry_run"] or not is_refused):
            if options["verbosity"] > 1:
                self._list_changes(plan, limit=None)
            elif options["dry_run"]:
                self._list_changes(plan, limit=CHANGES_LISTED)
            self._report_totals(plan)

    def _report_problems(self, plan: ImportPlan, options: dict[str, Any]) -> None:
        if options["verbosity"]:
            for warning in plan.warnings:
                self.stderr.write(f"Warning: {warning}", self.style.WARNING)
        outcome = "Skipped" if options["skip_invalid"] else "Invalid"
        for problem in plan.errors:
            self.stderr.write(f"{outcome}: {problem}")

    def _list_changes(self, plan: ImportPlan, limit: int | None) -> None:
        changes = plan.changes
        for edit in changes[:limit]:
            details = [f"{name} “{old}” to “{new}”" for name, old, new in edit.differences()]
            self.stdout.write("; ".join([f"{edit.action} {edit.kind} {edit.label}", *details]))
        if limit is not None and len(changes) > limit:
            self.stdout.write(f"and {len(changes) - limit:,} more; -v 2 lists them all")

    def _report_totals(self, plan: ImportPlan) -> None:
        if plan.gazetteer_notice:
            self.stdout.write(plan.gazetteer_notice)
        for tally in plan.tallies():
            self.stdout.write(str(tally))
        if not plan.applied:
            self.stdout.write("Dry run: nothing was written.")
