"""What a build must plan, and what its passes add up to. A preview works both out in the same way."""

from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from links.arrays import NOTHING, Ints, among, distinct
from links.database.changes import Counts
from links.database.content import stored_content
from links.database.damage import other_sites_with_rows
from links.errors import DamagedSnapshot
from links.graph import ids
from links.graph.full_lists import FullLists
from links.graph.snapshot import Snapshot
from links.models import Build
from links.nightly.passes import BuildJob, Pass
from links.nightly.report import make_report
from links.nightly.sites import SiteState
from links.plan.catalogue import pair
from links.plan.digests import Faces
from links.plan.full_lists import full_lists
from links.plan.inputs import site_inputs
from links.plan.looks import differ_only_in_looks
from links.plan.network import Network
from links.plan.planner import check_site_sizes
from links.plan.shares import PLANNED_PER_TOUCHED, shares_of
from links.plan.touched import Footprint, sites_with_altered_subjects


class _Parts(NamedTuple):
    """The directories that need not be planned whole, and their touched pages. Both are ascending ids."""

    directories: Ints = NOTHING
    touched: Ints = NOTHING
    keep_links: bool = False  # As `Share.keeps_links`.


@dataclass(frozen=True)
class Workload:
    """The work that takes the graph from one build to a snapshot."""

    base: Build  # What the snapshot is compared with. Build 0 is the empty graph.
    job: BuildJob
    state: SiteState  # What the new build will remember of each site.
    passes: list[Pass]
    slots_at_stake: int  # An upper bound of the link slots on the published pages that can be removed or lose links.

    @classmethod
    def of(cls, snapshot: Snapshot, digest: str, base: Build, number: int, repair: bool) -> Self:
        """Find what can differ from `base`, or for a repair take all sites, and cut that into passes."""
        network = Network(snapshot)
        check_site_sizes(network)
        job = BuildJob(network, Faces(network), base.pk, number, repair)
        state, published_state = _site_state(job, digest), SiteState.of(base)

        if repair:
            sites, parts = _sites_to_repair(state), _Parts()
        else:
            sites = state.differences(published_state)
            only_in_services = sites[~among(sites, state.differences(published_state, "own"))]
            changed = state.differences(published_state, "services")
            parts = _parts_to_plan(network, base, only_in_services, changed)
        whole = sites[~among(sites, parts.directories)]
        shares = shares_of(network, whole, published_state.most_links_of(whole))
        in_part = shares_of(network, parts.directories, published_state.most_links_of(parts.directories), parts.touched)
        shares += [replace(share, keeps_links=parts.keep_links) for share in in_part]
        at_stake = int(published_state.most_links_of(whole).sum())
        if not parts.keep_links:
            # In a directory that is planned in part, every page fills its slots, and only a touched one can go.
            at_stake += len(parts.touched) * network.options.links_per_page
        return cls(base, job, state, [Pass(share) for share in shares], at_stake)

    def count(self, build: Build, passes: list[Pass], refilled: int = 0) -> None:
        """Put the finished passes' totals in a build's row. `refilled` records were written first."""
        base = self.base
        counts = sum((one.counts for one in passes), Counts(pages_published=refilled))
        for name, value in asdict(counts).items():
            setattr(build, name, value)
        build.pages = base.pages + counts.pages_added - counts.pages_removed
        build.links = base.links + counts.links_added - counts.links_removed
        if self.job.repair:  # The published totals do not describe damaged tables.
            build.pages, build.links = sum(one.pages for one in passes), sum(one.links for one in passes)

    def report(self, build: Build, passes: list[Pass]) -> None:
        """Put the report in a build's row. In a dense city it names half a million pairs, so call this once."""
        # A reserved page that was not planned tonight leaves out the same customers as before.
        entries = [] if self.job.repair else self.base.whole_report().get("left_out", [])
        earlier = np.array([pair(entry["directory"], entry["site"]) for entry in entries], np.int64)
        del entries  # Or both reports would be in memory at once.
        carried = earlier[~among(earlier, distinct(*(one.reserved for one in passes)))]
        build.set_report(make_report(self.job.network, distinct(carried, *(one.left_out for one in passes))))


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
    inputs = site_inputs(network, job.faces, snapshot_digest)
    state = SiteState(network.sites.id, inputs.together(), most_links, inputs.services, inputs.own)
    return state.take(np.argsort(state.id))


def _parts_to_plan(network: Network, base: Build, sites: Ints, changed: Ints) -> _Parts:
    """Choose the directories among `sites` that need not be planned whole, and find their touched pages.

    `changed` has every site whose services differ from those of `base`, and `sites` the active ones that differ in
    nothing else. All are ascending ids.
    """
    directories = sites[network.sites.is_directory[network.site_index(sites)]]
    if not len(directories) or not (saved := _saved_by(base)):
        return _Parts()
    before, lists_before = saved
    old, new = Footprint(lists_before, changed), Footprint(full_lists(network), changed)

    to_plan = np.maximum(old.count_on(directories), new.count_on(directories)) * PLANNED_PER_TOUCHED
    directories = directories[to_plan < network.most_pages()[network.site_index(directories)]]
    touched = distinct(old.pages_on(directories), new.pages_on(directories))
    directories = directories[~among(directories, sites_with_altered_subjects(touched, before, network.snapshot))]
    touched = touched[among(ids.site_of(touched), directories)]
    return _Parts(directories, touched, keep_links=differ_only_in_looks(before, network.snapshot))


def _saved_by(build: Build) -> tuple[Snapshot, FullLists] | None:
    """Read a build's snapshot and full lists, or return None if either is damaged, which must not stop the next."""
    try:
        snapshot = Snapshot.unpack(build.snapshot)
    except DamagedSnapshot:
        return None
    records = [record for _, record in stored_content(snapshot.full_lists.record)]
    return (snapshot, FullLists.from_record(records[0])) if records else None
