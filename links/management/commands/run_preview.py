from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import CommandParser

from directories.admin.proposals import Rehearsal
from directories.errors import CatalogueRefusal
from links.errors import describe
from links.management.base import LinksCommand
from links.models import Build
from links.nightly.monitor import Monitor
from links.nightly.runner import Runner
from links.preview.changes import HEADINGS, SITES_SAMPLED, changes_csv, grouped
from links.preview.dry_run import Preview, preview
from links.preview.jobs import CHANGES, PROGRESS, RESULT, PreviewJob

TOTALS = ("pages", "links", "pages_added", "pages_removed", "links_added", "links_removed")


class Command(LinksCommand):
    help = "Works out one of the admin's previews, which starts this command. By hand, use build_links --dry-run."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="The preview's, in DATA_DIR/previews.")

    def handle(self, *args: Any, **options: Any) -> None:
        job = PreviewJob(Path(options["folder"]))
        with job.running():
            try:
                _work_out(job)
            except CatalogueRefusal as refusal:
                job.fail(str(refusal))
            except Exception as error:
                job.fail(describe(error))
                raise


class JobMonitor(Monitor):
    """Keeps a job's progress where its screen reads it."""

    def __init__(self, job: PreviewJob) -> None:
        super().__init__()
        self.job = job

    def on_phase(self, name: str) -> None:
        self.job.write(PROGRESS, {"phase": name})

    def on_passes(self, done: int, total: int) -> None:
        self.job.write(PROGRESS, {"phase": "plan", "done": done, "passes": total})


def _work_out(job: PreviewJob) -> None:
    rehearsal = None
    if proposal := job.proposal:
        rehearsal = Rehearsal(proposal, get_user_model().objects.get(pk=job.user_id))
    # One worker, which leaves the other cores and their share of memory to visitors and to a build.
    result = preview(rehearsal.run if rehearsal else None, runner=Runner(JobMonitor(job), workers=1))
    with (job.folder / CHANGES).open("w", encoding="utf-8", newline="") as output:
        output.writelines(changes_csv(result.changes))
    job.write(RESULT, _for_the_screen(result) | {"notes": rehearsal.notes if rehearsal else []})


def _for_the_screen(result: Preview) -> dict[str, Any]:
    """Return what the preview's screen shows. That is small at any size, because only the CSV has every site."""
    run = result.run
    groups = [
        {
            "outcome": outcome,
            "heading": HEADINGS[outcome],
            "count": len(sites),
            "sites": [asdict(site) for site in sites[:SITES_SAMPLED]],
        }
        for outcome, sites in grouped(result.changes).items()
    ]
    return {
        "started_at": run.started_at.isoformat(),
        "compared_with": result.compared_with and result.compared_with.pk,
        "is_unchanged": run.status == Build.Status.UNCHANGED,
        "objection": run.message,
        "is_held": bool(result.held),
        **{name: getattr(run, name) for name in TOTALS},
        "changed_sites": len(result.changes),
        "groups": groups,
    }
