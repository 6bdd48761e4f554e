"""The work of one pass, as a worker does it: plan, compare, write, publish."""

from dataclasses import dataclass, field, replace

from django.db.models import F

from links.arrays import NOTHING, Ints, distinct
from links.database.backends import backend_for
from links.database.changes import Counts, Difference
from links.database.graph import StoredSites
from links.errors import LockLost
from links.graph.entries import Entries
from links.models import Build
from links.nightly.publishing import take_back_late_records
from links.nightly.selection import select
from links.pagestore import page_store, values
from links.plan.digests import Faces
from links.plan.network import Network
from links.plan.planner import pages_of_sites, plan_pages
from links.plan.shares import Share


@dataclass(frozen=True)
class BuildJob:
    """What all passes of a build share."""

    network: Network
    faces: Faces
    published: int  # The number of the published build, or 0 when there is none.
    build: int  # The number of this one.
    repair: bool


@dataclass(frozen=True)
class Pass:
    """One worker's share of a build, and what it found once it has planned it."""

    share: Share
    counts: Counts = Counts()  # noqa: RUF009
    reserved: Ints = field(default_factory=lambda: NOTHING)  # These two are as in `PassPlan`.
    left_out: Ints = field(default_factory=lambda: NOTHING)
    pages: int = 0  # As planned, changed or not.
    links: int = 0
    change: Difference | None = None  # Once compared, unless it was let go to save memory.


def compare(job: BuildJob, share: Share) -> tuple[Pass, Difference]:
    """Plan a share's pages, and compare the plan with their published rows."""
    if share.keeps_links and share.touched is not None:
        change = _with_new_looks(job, share.sites, share.touched[share.has(share.touched)])
        return Pass(share, change.counts()), change
    pages = pages_of_sites(job.network, share.sites)
    chosen = select(job.published, share, pages)
    plan = plan_pages(pages, chosen.codes)
    planned = plan.links.merge(Entries.of_lists(pages.ascending_ids, only=chosen.lists))
    with backend_for().reading():
        stored = StoredSites(job.published, share.sites, chosen.stored_pages, share.keywords)
        whole_sites = stored.pages if chosen.published_pages is None else chosen.published_pages
        change = Difference.between(stored, whole_sites, planned, job.faces, job.build, job.repair)
    return Pass(share, change.counts(), plan.reserved, plan.left_out, len(plan.links), len(plan.links.target)), change


def _with_new_looks(job: BuildJob, sites: Ints, pages: Ints) -> Difference:
    """Find which of these ascending pages look different now, with the links that are published."""
    with backend_for().reading():
        stored = StoredSites(job.published, sites, only=pages)
        return Difference.between(stored, stored.pages, stored.entries(), job.faces, job.build, repair=False)


def survey(job: BuildJob, todo: Pass) -> Pass:
    """Find what would change, and write nothing."""
    done, change = compare(job, todo.share)
    return replace(done, change=replace(change))  # A copy, which leaves its cached arrays behind.


def write(job: BuildJob, todo: Pass) -> Pass:
    """Commit a pass's rows, then write its page records. It plans again only if the survey kept no change."""
    if todo.change:
        done, change = todo, todo.change
    else:
        done, change = compare(job, todo.share)
    backend = backend_for()
    with backend.writing():
        # A cluster repeats the passes of a worker that died, perhaps after its commit.
        is_repeat = change.is_written(backend)
        if not is_repeat:
            change.write(backend)
        running = Build.objects.filter(pk=job.build, status=Build.Status.RUNNING)
        # The update finds no row once another command has taken the lock, and raising then undoes the transaction.
        newly_written = 0 if is_repeat else 1
        if not running.update(passes_written=F("passes_written") + newly_written):
            raise LockLost
    # Only after the commit, so that the undo log names every record that a crashed build can have touched.
    old, new = change.to_publish
    page_store().put_pages(*values.encode(job.build, new, old))
    if not running.exists():
        take_back_late_records(distinct(old.page, new.page))
        raise LockLost
    return replace(done, change=None)
