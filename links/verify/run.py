"""Verifies the published build, pass by pass, without the build lock."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from links.arrays import NOTHING, Ints, batches, distinct, find, run_starts
from links.database.backends import backend_for
from links.database.damage import other_sites_with_rows
from links.database.graph import StoredSites
from links.errors import Refusal
from links.graph import ids
from links.graph.entries import LinkRows
from links.graph.snapshot import Snapshot
from links.models import Build, Pointer
from links.nightly.compatibility import snapshot_to_judge
from links.nightly.monitor import Monitor
from links.nightly.runner import Runner
from links.pagestore import page_store
from links.verify.content import check_content
from links.verify.expected import Expected
from links.verify.findings import ROWS, Findings
from links.verify.graph import Graph, WholeSites
from links.verify.link_rules import LinkChecks
from links.verify.page_rules import check_pages
from links.verify.pairs import between, pair
from links.verify.rows import check_link_rows, check_site_rows, list_rows
from links.verify.store import check_named_records, check_page_records

# A page's work is its slots, and on a directory each customer that it may link to. A pass is whole sites with at most
# this much work together. A site with more has a pass to itself, and is checked a stretch of pages at a time.
WORK_AT_ONCE = 400_000
LEAST_SITE_PAGES = 100  # A site that should have no pages may still have the rows of another build.
ATTEMPTS = 3


class Superseded(Exception):
    """Another build was published, so what was read may belong to either."""


@dataclass(frozen=True)
class Verdict:
    """The build that was judged, its snapshot, and what was found."""

    build: Build
    snapshot: Snapshot
    findings: Findings


@dataclass(frozen=True)
class VerifyJob:
    """What every pass of one verification needs."""

    build: int
    expected: Expected
    left_out: Ints  # Ascending pairs of directory and customer.
    pages_in_store: Ints | None  # Every page with a record; None when the store is not on this build.


def verify_links(runner: Runner | None = None) -> Verdict:
    """Judge the published build. If another is published meanwhile, start again on that one."""
    for _ in range(ATTEMPTS):
        with suppress(Superseded):
            return _verify(runner or Runner(Monitor()))
    raise Refusal(f"The published build changed {ATTEMPTS} times while it was being checked. Run this again.")


def _still_published(build: int) -> Pointer:
    """Return the pointer, or raise `Superseded` if it has left this build."""
    pointer = Pointer.load()
    if pointer.published_id != build:
        raise Superseded
    return pointer


def _verify(runner: Runner) -> Verdict:
    """Make one attempt: derive what the snapshot calls for, check each pass, then check the build's totals."""
    with backend_for().reading():
        build = Pointer.load().published
        if not build:
            raise Refusal("Nothing is published yet. Run build_links.")
        snapshot = snapshot_to_judge(build)
        left_out = _left_out(build)

    findings = Findings()
    with runner.monitor.phase("derive"):
        pages_in_store = page_store().all_pages() if check_named_records(build, findings) else None
        _still_published(build.pk)
        job = VerifyJob(build.pk, Expected(snapshot), left_out, pages_in_store)
        # Version 1 of the rules knew no branches, and its builds saved nothing about them.
        if snapshot.options.rules_version > 1 and not job.expected.service.published_is_right(snapshot):
            findings.note("P1", f"{build} tells page views wrongly which localities its branches serve")
    with runner.monitor.phase("check"):
        for found in runner.run(check_sites, job, _passes(job)):
            findings += found
        check_content(build, snapshot, pages_in_store is not None, findings)
    _still_published(build.pk)

    for what, recorded, stored in (("pages", build.pages, findings.pages), ("links", build.links, findings.links)):
        if recorded != stored:
            findings.note(ROWS, f"the record of {build} says {recorded:,} {what}, and {stored:,} are stored")
    return Verdict(build, snapshot, findings)


def _left_out(build: Build) -> Ints:
    """Return, ascending, the pairs of a directory and a customer that the build's report names as left out (L9)."""
    entries = build.whole_report().get("left_out", [])
    directory, customer = (np.array([entry[name] for entry in entries], np.int64) for name in ("directory", "site"))
    return np.sort(pair(directory, customer))


def _passes(job: VerifyJob) -> list[Ints]:
    """Cut every site that the snapshot, the tables or the store know of into passes of about equal work."""
    expected = job.expected
    known = expected.snapshot.sites.id
    in_store = NOTHING if job.pages_in_store is None else ids.site_of(job.pages_in_store)
    sites = distinct(known, other_sites_with_rows(known), in_store[run_starts(in_store)])
    lowest = ids.pack(sites, 0, 0)
    pages = sum(
        np.searchsorted(pages, lowest + ids.SITE_SPAN, "right") - np.searchsorted(pages, lowest)
        for pages in (expected.customer_pages, expected.directory_pages)
    )
    work = np.maximum(pages, LEAST_SITE_PAGES) * expected.snapshot.options.links_per_page
    for row in np.flatnonzero(expected.directories[sites]):
        its_pages = between(expected.directory_pages, lowest[row], lowest[row] + ids.SITE_SPAN)
        work[row] += expected.customers_listed[its_pages].sum()
    return [sites[batch] for batch in batches(work, WORK_AT_ONCE)]


def _id_range(sites: Ints) -> tuple[int, int]:
    """Return the lowest and the highest page id that these ascending sites can have."""
    return ids.bounds_of(int(sites[0]), int(sites[-1]))


def _links_by_stretch(expected: Expected, stored: StoredSites, sites: Ints) -> Iterator[tuple[int, int, LinkRows]]:
    """Read a pass's links a stretch at a time. Yields the stretch's lowest and highest id, and its links."""
    lowest, highest = _id_range(sites)
    if len(sites) > 1:  # Sites share a pass only if they are small.
        yield lowest, highest, stored.links()
        return
    pages = distinct(stored.pages, expected.pages_between(lowest, highest))  # A missing page may still have links.
    work = np.full(len(pages), expected.snapshot.options.links_per_page)
    row, on_directory = find(expected.directory_pages, pages)
    work[on_directory] += expected.customers_listed[row[on_directory]]
    cuts = [int(pages[batch.start]) for batch in batches(work, WORK_AT_ONCE) if batch.start]
    for first, after in pairwise([lowest, *cuts, highest + 1]):
        yield first, after - 1, stored.links_in_range(first, after - 1)


def check_sites(job: VerifyJob, sites: Ints) -> Findings:
    """Check one pass's rows, pages, links and records in the page store. `sites` are ascending ids."""
    with backend_for().reading():
        pointer = _still_published(job.build)
        stored = StoredSites(job.build, sites)
        whole = WholeSites(job.expected, stored.pages[~ids.is_list(stored.pages)])
        findings, lists = Findings(len(whole.pages)), list_rows(whole.pages)
        check_pages(job.expected, job.expected.pages_between(*_id_range(sites)), whole.pages, findings)
        check_site_rows(stored, sites, lists, findings)
        if not pointer.dirty:
            later = distinct(stored.newer, stored.past.id)
            findings.add(ROWS, "a page has a row of a later build, which the next build would not take back", later)

        link_checks = LinkChecks(whole, job.left_out, findings)
        for first, last, links in _links_by_stretch(job.expected, stored, sites):
            findings.links += len(links)
            pages = stored.pages[between(stored.pages, first, last)]
            graph = Graph(whole, between(whole.pages, first, last), links)
            check_link_rows(stored.rows(distinct(pages)), graph, links, findings)
            link_checks.check(graph)
            if job.pages_in_store is not None:
                in_store = job.pages_in_store[between(job.pages_in_store, first, last)]
                check_page_records(job.build, pages, in_store, [links, lists], findings)
    link_checks.finish()
    return findings
