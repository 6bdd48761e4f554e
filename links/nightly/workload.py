"""Which sites a build must plan, and what its passes add up to. A preview works both out in the same way."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from links.arrays import Ints, distinct
from links.database.changes import Counts
from links.database.damage import other_sites_with_rows
from links.graph.snapshot import Snapshot
from links.models import Build
from links.nightly.passes import BuildJob, Pass
from links.nightly.report import make_report
from links.nightly.sites import SiteState, passes_over
from links.plan.digests import Faces, input_digests
from links.plan.network import Network
from links.plan.planner import check_site_sizes


@dataclass(frozen=True)
class Workload:
    """The work that takes the graph from one build to a snapshot."""

    base: Build  # What the snapshot is compared with. Build 0 is the empty graph.
    job: BuildJob
    state: SiteState  # What the new build will remember of each site.
    sites: Ints  # The ids of those to plan.
    passes: list[Pass]

    @classmethod
    def of(cls, snapshot: Snapshot, digest: str, base: Build, number: int, repair: bool) -> Self:
        """Find the sites whose digests differ from those of `base`, or for a repair all, and cut them into passes."""
        network = Network(snapshot)
        check_site_sizes(network)
        job = BuildJob(network, Faces(network), base.pk, number, repair)
        state, published_state = _site_state(job, digest), SiteState.of(base)
        sites = _sites_to_repair(state) if repair else state.differences(published_state)
        return cls(base, job, state, sites, [Pass(part) for part in passes_over(sites, state, published_state)])

    def count(self, build: Build, passes: list[Pass], refilled: int = 0) -> None:
        """Put the finished passes' totals and the report in a build's row. `refilled` records were written first."""
        base, repair = self.base, self.job.repair
        counts = sum((one.counts for one in passes), Counts(pages_published=refilled))
        for name, value in asdict(counts).items():
            setattr(build, name, value)
        build.pages = base.pages + counts.pages_added - counts.pages_removed
        build.links = base.links + counts.links_added - counts.links_removed
        if repair:  # The published totals do not describe damaged tables.
            build.pages, build.links = sum(one.pages for one in passes), sum(one.links for one in passes)

        # A directory that was not planned tonight leaves out the same customers as before.
        planned = set(self.sites.tolist())
        earlier = [] if repair else base.whole_report().get("left_out", [])
        carried = [(entry["directory"], entry["site"]) for entry in earlier if entry["directory"] not in planned]
        build.set_report(make_report(self.job.network, carried + [pair for one in passes for pair in one.left_out]))


def count_as_unchanged(build: Build, base: Build) -> None:
    """Fill in the row of a run that found nothing to change."""
    build.status = Build.Status.UNCHANGED
    # The whole report is there for the command to print. It is not saved again.
    for name in ("pages", "links", "report", "report_counts", "packed_report"):
        setattr(build, name, getattr(base, name))


def _sites_to_repair(state: SiteState) -> Ints:
    """Return every active site, and every other site that has rows."""
    return distinct(state.id, other_sites_with_rows(state.id))


def _site_state(job: BuildJob, snapshot_digest: str) -> SiteState:
    """Work out what this build will remember of each site."""
    network = job.network
    most_links = network.most_pages() * network.options.links_per_page
    state = SiteState(network.sites.id, input_digests(network, job.faces, snapshot_digest), most_links)
    return state.take(np.argsort(state.id))
