import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from directories.management.import_flags import add_import_flags
from links.database.changes import Counts
from links.errors import Refusal
from links.management.base import LinksCommand, positive
from links.management.progress import progress_on
from links.models import Build
from links.nightly.build import BuildOptions
from links.nightly.monitor import Monitor
from links.nightly.operations import build_links
from links.nightly.report import report_lines
from links.nightly.runner import Runner


class Command(LinksCommand):
    help = "Plans the links, writes what changed since the published build, and publishes the result."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
        parser.add_argument("--dry-run", action="store_true", help="Show who would gain and lose; store nothing.")
        parser.add_argument("--force", action="store_true", help="Publish even if over 20%% of the graph goes.")
        parser.add_argument(
            "--force-refused",
            type=positive,
            metavar="BUILD",
            help="As --force, but only if BUILD is the last run, was refused, and the catalogue has not changed since.",
        )
        parser.add_argument(
            "--repair", action="store_true", help="Trust no digest: check every row, write every record."
        )
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--workers", type=positive, metavar="N", help="Processes to use. Default: one per core.")
        where.add_argument("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")
        previewing = parser.add_argument_group("with --dry-run")
        previewing.add_argument(
            "--with",
            dest="paths",
            action="extend",
            nargs="+",
            type=Path,
            metavar="PATH",
            help="Plan as if this file or folder had been imported. May be repeated.",
        )
        previewing.add_argument("--changes", type=Path, metavar="FILE", help="Write a CSV row for each changed site.")
        self.import_flags = add_import_flags(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        self._refuse_idle_flags(given)
        confirmed = given["force_refused"]
        options = BuildOptions(given["force"] or confirmed is not None, given["repair"], confirmed)
        dry_run = None
        progress_output = self.stderr if given["json"] else self.stdout  # With --json, stdout holds only the JSON.
        with progress_on(progress_output, given["verbosity"]) as monitor:
            runner = _runner(monitor, given["workers"], given["scheduler"])
            if given["dry_run"]:
                from links.management.dry_run import DryRun  # A night need not wait for the importer to load.

                dry_run = DryRun(self, given)
                run, published = dry_run.run(options, runner)
            else:
                run, published = build_links(options, runner)
        if given["json"]:
            self.stdout.write(json.dumps(_as_object(run, published) | (dry_run.as_object() if dry_run else {})))
        elif given["verbosity"]:
            lines = _as_lines(run, published, is_dry_run=bool(dry_run))
            verdict = dry_run.as_lines() if dry_run else []
            self.stdout.write("\n".join([*lines, *verdict, *report_lines(run)]))

    def _refuse_idle_flags(self, given: dict[str, Any]) -> None:
        """Refuse a flag that would do nothing. Someone who forgot --dry-run must not publish."""
        if not given["dry_run"] and (given["paths"] or given["changes"]):
            raise Refusal("--with and --changes need --dry-run. To really import files, run import_catalog.")
        for flag in self.import_flags:
            if given[flag.dest] != flag.default and not given["paths"]:
                raise Refusal(f"{flag.option_strings[0]} says how to import files, so it needs --dry-run --with PATH.")


def _runner(monitor: Monitor, workers: int | None, scheduler: str | None) -> Runner:
    """Return what runs the passes: local processes, or the Dask cluster at `scheduler`."""
    if scheduler is None:
        return Runner(monitor, workers)
    try:
        from links.nightly.cluster import ClusterRunner
    except ImportError as error:
        raise Refusal(f"--scheduler needs Linkloom's dask extra ({error}).") from error
    return ClusterRunner(monitor, scheduler)


def _as_object(run: Build, published: Build | None) -> dict[str, Any]:
    """Return the result as --json prints it."""
    names = [
        "pages",
        "links",
        *(field.name for field in fields(Counts)),
        "seconds",
        "phase_seconds",
        "peak_memory",
    ]
    return {
        "build": published.pk if published else None,
        "status": run.status,
        **{name: getattr(run, name) for name in names},
        "message": run.message,
        "report": run.whole_report(),
    }


def _as_lines(run: Build, published: Build | None, is_dry_run: bool) -> Iterator[str]:
    """Yield the result as lines for a person to read."""
    size = f"{run.pages:,} pages and {run.links:,} links"
    if run.status == Build.Status.UNCHANGED:
        yield f"Nothing changed: {published} stays published, with {size}."
        if run.pages_published:
            yield f"The page store did not hold it, and was refilled with {run.pages_published:,} records."
    else:
        if is_dry_run:
            yield f"Dry run, nothing written. A build would publish {size}."
        else:
            yield f"Published {run}: {size}."
        yield f"  pages: {run.pages_added:,} added, {run.pages_removed:,} removed"
        yield f"  links: {run.links_added:,} added, {run.links_removed:,} removed"
        yield f"  writes: {run.link_rows_written:,} link rows, {run.pages_published:,} page records"
    yield f"  {run.seconds:.1f} s, peak memory {run.peak_memory / 1e6:,.0f} MB"
