"""What `build_links --dry-run` does and prints beyond a build."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from directories.errors import CatalogueRefusal
from directories.importing import ImportPlan
from directories.importing.json_report import json_report
from directories.management.import_flags import import_paths
from links.errors import Refusal
from links.models import Build
from links.nightly.build import BuildOptions
from links.nightly.lock import exclusively
from links.nightly.runner import Runner
from links.preview.changes import change_lines, changes_csv
from links.preview.dry_run import preview


class DryRun:
    """One dry run of the command. `given` holds its flags."""

    def __init__(self, command: BaseCommand, given: dict[str, Any]) -> None:
        self.command, self.given = command, given
        self.imported: ImportPlan | None = None

    def run(self, options: BuildOptions, runner: Runner) -> tuple[Build, Build | None]:
        """Make the preview and write its CSV. Return the run's unsaved row, and the build that it compared with."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Cron's locale may have no “é”.
        if file := self.given["changes"]:
            _check_changes_file(file, self.given["paths"] or [])
        # A cluster's workers hold one job at a time, so this one must not replace a build's.
        with exclusively("build_links --dry-run") if self.given["scheduler"] else nullcontext():
            self.result = preview(self._import if self.given["paths"] else None, options, runner)
        if file:
            with file.open("w", encoding="utf-8", newline="") as output:
                output.writelines(changes_csv(self.result.changes))
        return self.result.run, self.result.compared_with

    def _import(self) -> None:
        """Import the files into the preview's copy of the catalogue, and refuse whatever `import_catalog` would."""
        try:
            plan, passed_over = import_paths(self.given["paths"], self.given)
        except CatalogueRefusal as refusal:
            raise Refusal(str(refusal)) from None
        stderr, style = self.command.stderr, self.command.style
        if self.given["verbosity"]:
            for warning in [*(f"{path} is not read" for path in passed_over), *plan.warnings]:
                stderr.write(f"Warning: {warning}", style.WARNING)
        for problem in plan.errors:
            stderr.write(f"{'Skipped' if plan.applied else 'Invalid'}: {problem}")
        if not plan.applied:
            raise Refusal(
                f"{len(plan.errors):,} invalid row(s), so the import would be refused. "
                "Correct them, or add --skip-invalid."
            )
        self.imported = plan

    def as_object(self) -> dict[str, Any]:
        """Return what --json prints in addition."""
        result = self.result
        return {
            "status": "dry_run",
            "would_stop": bool(result.run.message),
            "held": asdict(result.held),
            "overtaken": result.is_overtaken,
            "import": self.imported and json_report(self.imported, "", dry_run=True) | {"applied": False},
            "changes": [{name: value for name, value in vars(one).items() if name != "site"} for one in result.changes],
        }

    def as_lines(self) -> Iterator[str]:
        """Yield what the import would do, whether the build would be stopped, and who gains and loses."""
        result = self.result
        if self.imported:
            yield "That is if the files were imported:"
            yield from (f"  {tally}" for tally in self.imported.tallies())
        if result.is_overtaken:
            yield f"What is published has changed meanwhile. This compares with {result.compared_with or 'no build'}."
        if result.run.message:
            yield f"The guard would stop this build. {result.run.message}"
        elif result.run.status != Build.Status.UNCHANGED:
            yield "The guard would not stop this build."
        yield from change_lines(result.changes)


def _check_changes_file(file: Path, imported: list[Path]) -> None:
    """Refuse now, and not after the planning, a file that cannot be written or that is being previewed."""
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise Refusal(f"--changes needs a file that this user may write, in a folder that exists. {file} is not one.")
    if file.resolve() in [Path(path).resolve() for path in imported]:
        raise Refusal(f"--changes would overwrite {file}, which --with reads. Name another file.")
