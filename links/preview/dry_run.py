"""A build that stops before it writes."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from django.db.models import Q
from django.utils import timezone

from directories import bulk, holds
from directories.models import Site
from links.database.backends import backend_for
from links.database.catalogue import take_snapshot
from links.errors import Refusal
from links.graph.dictionary import Dictionary
from links.graph.snapshot import Snapshot
from links.models import Build, Pointer
from links.nightly.build import BuildOptions
from links.nightly.compatibility import refuse_newer_builds, was_built_from
from links.nightly.consent import check_forced_build
from links.nightly.guard import objection
from links.nightly.monitor import Monitor
from links.nightly.passes import BuildJob, Pass, compare
from links.nightly.runner import Runner
from links.nightly.workload import Workload, count_as_unchanged
from links.preview.changes import SiteChange, site_changes
from links.preview.scratch import scratch_catalogue
from links.preview.tally import SiteTally


@dataclass
class Preview:
    """What a build would do."""

    run: Build  # Never saved. It has the totals and the report, and as its message why the guard would stop it.
    compared_with: Build | None  # The build that was published when the preview began.
    held: holds.Held  # The withdrawals that would be held.
    changes: list[SiteChange] = field(default_factory=list)  # Worst first.
    is_overtaken: bool = False  # Another build is the published one by now.


@dataclass(frozen=True)
class _Catalogue:
    """What a preview needs of the catalogue, with the change made."""

    snapshot: Snapshot
    held: holds.Held
    last_stored: int  # The highest row id of a site that the real catalogue has too.
    is_hold_new: bool = False  # The change alters what is held.


def preview(
    change: Callable[[], object] | None = None, options: BuildOptions | None = None, runner: Runner | None = None
) -> Preview:
    """Say what a build would do now, or after `change`, which writes to the catalogue as if it were the real one."""
    options, runner = options or BuildOptions(), runner or Runner(Monitor())
    monitor, run = runner.monitor, Build(started_at=timezone.now())
    check_forced_build(options.confirmed)
    # The build is read before the catalogue, which therefore has every row that the build knows.
    published = _published_build()
    catalogue = _read_catalogue(change, published, monitor)
    snapshot, held = catalogue.snapshot, catalogue.held
    digest = snapshot.digest()

    result, base = Preview(run, published, held), published or Build(pk=0)
    if not (options.repair or (held and not options.force)) and was_built_from(base, digest):
        count_as_unchanged(run, base)
    else:
        with monitor.phase("network"):
            workload = Workload.of(snapshot, digest, base, base.pk + 1, options.repair)
        with monitor.phase("plan"), runner.session():
            passes, tally = _survey(workload, runner)
            workload.count(run, passes)
            workload.report(run, passes)
            before = Snapshot.unpack(published.snapshot) if published else snapshot
            after = workload.job.network.snapshot_to_publish()  # It says which branch of a chain a link shows.
            result.changes = site_changes(tally, Dictionary(before), Dictionary(after), catalogue.last_stored)
        if not options.force:
            run.message = holds.describe(held, beforehand=catalogue.is_hold_new) if held else objection(run, base)

    result.is_overtaken = (Pointer.load().published_id or 0) != base.pk
    run.finished_at, run.seconds = timezone.now(), round(time.monotonic() - monitor.started, 3)
    run.phase_seconds, run.peak_memory = monitor.phase_seconds, monitor.peak_memory
    return result


def _read_catalogue(change: Callable[[], object] | None, published: Build | None, monitor: Monitor) -> _Catalogue:
    """Read the catalogue as it is, or a copy of it once the change has been made there."""
    if not change:
        with monitor.phase("snapshot"):
            return _Catalogue(take_snapshot(), holds.in_force(), bulk.last_id(Site))
    with ExitStack() as stack:
        with monitor.phase("copy"):
            stack.enter_context(scratch_catalogue(published))
        last_stored, held_before = bulk.last_id(Site), holds.in_force()
        with monitor.phase("change"):
            change()
        with monitor.phase("snapshot"):
            held = holds.in_force()
            return _Catalogue(take_snapshot(), held, last_stored, is_hold_new=held != held_before)


def _published_build() -> Build | None:
    """Read the published build whole. Its large columns would be gone if they were first asked for two builds later."""
    with backend_for().reading():
        published = Build.objects.defer(None).filter(pk=Pointer.load().published_id or 0).first()
    refuse_newer_builds(published)
    return published


def _survey(workload: Workload, runner: Runner) -> tuple[list[Pass], SiteTally]:
    passes, tally = [], SiteTally.empty()
    for done, its_tally in runner.run(_tally_pass, workload.job, workload.passes):
        passes.append(done)
        tally += its_tally
    return passes, tally


def _tally_pass(job: BuildJob, todo: Pass) -> tuple[Pass, SiteTally]:
    """Plan one pass, and count what it would change."""
    done, change = compare(job, todo.share)
    # A build's rows can be read while it is the published one or the one before. It never becomes either again, so
    # if it still is now, it was when they were read.
    is_kept = Q(published=job.published) | Q(previous=job.published)
    if job.published and not Pointer.objects.filter(is_kept).exists():
        raise Refusal(
            f"Build {job.published}, which the preview was comparing with, was rolled back or replaced twice "
            "meanwhile. Preview again."
        )
    return done, SiteTally.of(change)
