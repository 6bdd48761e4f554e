"""One build, phase by phase: snapshot, plan and compare, write, flip."""

import zlib
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from directories import holds
from links.database.backends import backend_for
from links.database.catalogue import take_snapshot
from links.database.content import BuildContent
from links.errors import LockLost, TooMuchRemoved
from links.graph.content import pack_digests
from links.graph.snapshot import FullListsRecord, Snapshot, from_rows
from links.models import Build, Pointer
from links.nightly import publishing
from links.nightly.compatibility import was_built_from
from links.nightly.content import publish_content
from links.nightly.guard import could_object, objection
from links.nightly.hold import end_hold
from links.nightly.lock import save_pointer
from links.nightly.passes import BuildJob, Pass, survey, write
from links.nightly.runner import Runner
from links.nightly.workload import Workload, count_as_unchanged
from links.pagestore import page_store
from links.pagestore.base import dictionary_name
from links.pagestore.withdrawn import publish_withdrawn
from links.plan.full_lists import full_lists
from links.plan.network import Network

# Changes found by the survey wait in memory up to this many targets; the rest are planned again.
TARGETS_KEPT = 40_000_000


@dataclass(frozen=True)
class BuildOptions:
    """The flags of `build_links`, as docs/builds.md describes them."""

    force: bool = False
    repair: bool = False
    confirmed: int | None = None  # The refused build that staff agreed to force.


class NightlyBuild:
    """Makes one build, fills in its row and publishes it. The caller holds the lock."""

    def __init__(self, build: Build, pointer: Pointer, options: BuildOptions, runner: Runner) -> None:
        self.build, self.pointer, self.options, self.runner = build, pointer, options, runner
        self.phase = runner.monitor.phase
        self.base = pointer.published or Build(pk=0)  # What this build is compared with. Build 0 is the empty graph.
        self.refilled = 0  # The page records that had to be written again before the build could start.
        self.content = BuildContent()

    def run(self) -> None:
        """Go through the phases, and stop early if nothing changed or the guard objects."""
        build, base, options = self.build, self.base, self.options
        with self.phase("snapshot"):
            snapshot = take_snapshot(content=self.content)
            digest = snapshot.digest()
        held = "" if options.force else holds.notice()
        if not (options.repair or held) and was_built_from(base, digest):
            self._end_hold_if_forced(snapshot)
            self._stay_as_published()
            return

        with self.phase("network"):
            workload = Workload.of(snapshot, digest, base, build.pk, options.repair)
            job, passes = workload.job, workload.passes

        # Without a survey, one worker plans while another writes.
        if held or (could_object(base, workload.slots_at_stake) and not options.force):
            passes = self._survey(job, passes)
            workload.count(build, passes)
            build.message = held or objection(build, base)
        if build.message:
            workload.report(build, passes)
            raise TooMuchRemoved(build.message)

        if options.repair:
            self.pointer.dirty = True  # So that rows which claim a later build are taken back.
        mark, self.refilled = publishing.prepare(self.pointer, self.runner)
        build.snapshot_digest = digest
        build.snapshot = zlib.compress(snapshot_to_publish(job.network, self.content).to_json(), level=1)
        build.site_state = workload.state.to_bytes()
        build.content_digests = pack_digests(self.content.digests())
        passes = self._write(job, passes)
        workload.count(build, passes, self.refilled)
        workload.report(build, passes)
        self._end_hold_if_forced(snapshot)  # Before the flip, so that no crash or rollback brings them back.
        self._publish(mark)

    def _end_hold_if_forced(self, snapshot: Snapshot) -> None:
        """Withdraw the customers whose mass withdrawal was held, if this build is forced."""
        if self.options.force:
            end_hold(snapshot, self.build.started_by)

    def _stay_as_published(self) -> None:
        """End a night with no change: mend the store if it needs it, and publish nothing."""
        self.refilled = publishing.mend(self.pointer, self.runner)
        publish_withdrawn()
        count_as_unchanged(self.build, self.base)
        self.build.pages_published = self.refilled

    def _enter(self, phase: str, **fields: object) -> None:
        """Let the dashboard see how far the build is."""
        Build.objects.filter(pk=self.build.pk).update(phase=phase, **fields)

    def _survey(self, job: BuildJob, passes: list[Pass]) -> list[Pass]:
        """Plan and compare every pass without writing, so that the guard can judge the whole build first."""
        self._enter("plan")
        surveyed, targets = [], 0
        with self.phase("plan"):
            for one in self.runner.run(survey, job, passes):
                if one.change:
                    targets += len(one.change.old.target) + len(one.change.new.target)
                surveyed.append(one if targets <= TARGETS_KEPT else replace(one, change=None))
        return sorted(surveyed, key=lambda one: (one.share.sites[0], one.share.keywords.start))

    def _write(self, job: BuildJob, passes: list[Pass]) -> list[Pass]:
        """Write the content records, and every pass's rows and page records. Readers see none of it before the flip."""
        build, backend, is_first = self.build, backend_for(), not self.pointer.published
        build.passes = len(passes)
        names = "passes", "snapshot_digest", "snapshot", "site_state", "content_digests"
        saved = {name: getattr(build, name) for name in names}
        with self.phase("write"):
            with transaction.atomic(backend.connection.alias):
                self._enter("write", **saved)
                self.pointer.dirty = True
                save_pointer(self.pointer)
            publishing.note_newest(build.pk)
            publish_content(self.pointer, self.content, self.options.repair)
            if is_first:
                backend.before_first_load()
            passes = list(self.runner.run(write, job, passes))
        if is_first:
            self._enter("index")
            with self.phase("index"):
                backend.after_first_load()
        return passes

    def _publish(self, mark: bytes) -> None:
        """Move the database's pointer and then the store's, and drop what is no longer needed."""
        build, pointer, before = self.build, self.pointer, self.pointer.published
        self._enter("flip")
        with self.phase("flip"):
            page_store().put({dictionary_name(build.pk): bytes(build.snapshot)})
            publish_withdrawn()
            with transaction.atomic(backend_for().connection.alias):
                running = Build.objects.filter(pk=build.pk, status=Build.Status.RUNNING)
                if not running.update(status=Build.Status.PUBLISHED, packed_report=build.packed_report):
                    raise LockLost
                build.status, build.published_at = Build.Status.PUBLISHED, timezone.now()
                build.save_results()
                pointer.published, pointer.previous, pointer.dirty = build, before, False
                save_pointer(pointer)
            publishing.follow_database(pointer, build, mark, self.runner)
        with self.phase("tidy"):
            if self.options.repair:
                publishing.refill(pointer, self.runner)
            publishing.tidy(pointer)
        publishing.announce(before, build)


def snapshot_to_publish(network: Network, content: BuildContent) -> Snapshot:
    """Add the directories' full lists to the content records, and return the snapshot that names them."""
    digest = content.add(full_lists(network).to_record())
    return replace(network.snapshot_to_publish(), full_lists=from_rows(FullListsRecord, [[digest]]))
