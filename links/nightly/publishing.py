"""Keeps the page store in step with the database: flip, refill, recovery and tidying.

"Publishing" in docs/architecture.md has a table of the states that these functions move between. The caller must
hold the build lock, except for `pointer_value`, `store_is_current` and `take_back_late_records`. Each write checks
that the caller still does: in the database within its transaction, and in the store, which has none, before and after.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from links.arrays import NOTHING, Ints, among, distinct
from links.database.backends import backend_for
from links.database.changes import sites_newer_than, undo
from links.database.graph import StoredSites
from links.errors import LockLost
from links.graph import ids
from links.graph.entries import Entries
from links.graph.snapshot import refuse_newer_snapshot
from links.models import Build, Link, Page, PastLink, PastPage, Pointer
from links.nightly.compatibility import refuse_newer_data
from links.nightly.content import refill_content, tidy_content
from links.nightly.lock import check_lock, holds_lock, save_pointer, writing_under_lock
from links.nightly.runner import Runner
from links.nightly.sites import SiteState, passes_over, same_digest
from links.pagestore import page_store, values
from links.pagestore.base import MARK, NEWEST, POINTER, StoreEmptied, dictionary_name
from links.pagestore.withdrawn import publish_withdrawn
from links.signals import pointer_moved

logger = logging.getLogger(__name__)

TRIM_AT_ONCE = 100_000
# This much of a record holds a whole pointer, or a dictionary's format: zlib's tables before that take under 600 bytes.
START_BYTES = 1024


@dataclass(frozen=True)
class KeptBuilds:
    """The numbers of the two builds that the store must be able to serve. 0 stands for none."""

    published: int
    previous: int
    lock_token: str  # Of the command that read them. Once it has lost the lock, they may be out of date.

    @classmethod
    def of(cls, pointer: Pointer) -> "KeptBuilds":
        return cls(pointer.published_id or 0, pointer.previous_id or 0, pointer.lock_token)


class RefillPass(NamedTuple):
    """One worker's share of a refill."""

    sites: Ints
    in_store: Ints  # The pages that have a record now, from the first of these sites up to the next pass.


@dataclass(frozen=True)
class Rewrite:
    """Some pages' records as the database has them, ready to be written to the store."""

    published: int
    pages: Ints
    unchanged: Entries  # The same in both kept builds, so one version will do.
    new: Entries  # The others need two versions, so that a rollback finds its own.
    old: Entries
    strays: Ints  # Pages that neither build has.

    def write(self) -> None:
        store = page_store()
        store.put_pages(*values.encode(values.ANY_BUILD, self.unchanged, Entries.empty()))
        store.put_pages(*values.encode(self.published, self.new, self.old))
        store.delete_pages(self.strays)


class Prepared(NamedTuple):
    """What `prepare` did."""

    mark: bytes  # To be given to `follow_database`.
    refilled: int  # The number of page records that it had to write again.


def pointer_value(build: Build) -> bytes:
    """Return what the store's pointer holds while this build is served.

    The start time and the digest tell it from a build of the same number in another or a restored database.
    """
    return f"{build.pk}:{build.started_at.timestamp():.0f}:{build.snapshot_digest[:16]}".encode()


def store_is_current(pointer: Pointer) -> bool:
    """Say whether the store serves the published build, and has its dictionary and the previous build's."""
    if not pointer.published:
        return True
    names = [dictionary_name(build) for build in (pointer.published_id, pointer.previous_id) if build]
    store_pointer, *dictionaries = page_store().get_starts(START_BYTES, POINTER, *names)
    for dictionary in dictionaries:
        refuse_newer_snapshot(dictionary)
    return store_pointer == pointer_value(pointer.published) and all(dictionaries)


def note_newest(build: int) -> None:
    """Tell the store the highest build whose versions it may hold.

    Call it before writing a build's records, and after taking back those of all later builds.
    """
    page_store().put({NEWEST: str(build).encode()})


def _missed_a_recovery(pointer: Pointer) -> bool:
    """Say whether the store has records of a failed or rolled-back build that the undo log no longer names.

    That happens when the recovery went to another store, or this one has come back from an older copy of itself.
    """
    [noted] = page_store().get(NEWEST)
    newest_in_store = int(noted or 0)
    if not pointer.published_id or newest_in_store <= pointer.published_id:
        return False
    if not pointer.dirty:
        return True  # The database has already recovered, which used up the undo log.
    # The undo log describes only the last build that wrote, and a build saves its digest before it writes.
    return Build.objects.filter(pk__gt=newest_in_store).exclude(snapshot_digest="").exists()


def _read_records(builds: KeptBuilds, sites: Ints, only: Ints | None = None, in_store: Ints = NOTHING) -> Rewrite:
    """Work out these sites' page records from the database's rows.

    `only` narrows it to those pages. A page in `only` or `in_store` that neither build has is to lose its record.
    """
    with backend_for().reading():
        published = StoredSites(builds.published, sites)
        previous = StoredSites(builds.previous, sites) if builds.previous else published
        in_either_build = distinct(published.pages, previous.pages)
        pages = in_either_build if only is None else only
        unchanged = published.pages[same_digest(published.pages, published.digests, previous.pages, previous.digests)]
        new = published.entries(pages)
        old = previous.entries(pages[~among(pages, unchanged)])
    is_unchanged = among(new.page, unchanged)
    may_have_record = distinct(pages, in_store)
    strays = may_have_record[~among(may_have_record, in_either_build)]
    return Rewrite(builds.published, pages, new.where(is_unchanged), new.where(~is_unchanged), old, strays)


@contextmanager
def _writing_records(lock_token: str, pages: Ints) -> Iterator[None]:
    """Surround a write of these pages' records. If the lock is lost, refuse the write or take it back."""
    check_lock(lock_token)
    yield
    if not holds_lock(lock_token):
        take_back_late_records(pages)
        raise LockLost


def take_back_late_records(pages: Ints) -> None:
    """Rewrite these pages' records from the published build, for a pass that lost the lock while writing them.

    The lock's new holder may have finished its recovery, or a whole build, before that write landed.
    """
    sites, written_for = distinct(ids.site_of(pages)), None
    while (builds := KeptBuilds.of(Pointer.load())) != written_for:  # Again if this write was overtaken too.
        page_store().delete(MARK)  # A build now under way will refill the store instead of trusting it.
        _read_records(builds, sites, only=pages).write()
        written_for = builds


def _refill_pass(builds: KeptBuilds, share: RefillPass) -> int:
    rewrite = _read_records(builds, share.sites, in_store=share.in_store)
    with _writing_records(builds.lock_token, distinct(rewrite.pages, rewrite.strays)):
        rewrite.write()
    return len(rewrite.pages)


def _refill_passes(builds: list[Build]) -> list[RefillPass]:
    """Share out the builds' sites, and with them every page now in the store, so that stray records go too."""
    states = [SiteState.of(build) for build in builds]
    site_groups = passes_over(distinct(*(state.id for state in states)), *states) or [NOTHING]
    in_store = page_store().all_pages()
    group_starts = [ids.pack(sites[0], 0, 0) for sites in site_groups[1:]]
    page_groups = np.split(in_store, np.searchsorted(in_store, group_starts))
    return [RefillPass(sites, pages) for sites, pages in zip(site_groups, page_groups, strict=True)]


def refill(pointer: Pointer, runner: Runner) -> int:
    """Write the whole published build to the store, its pointer last. Return the number of page records."""
    check_lock(pointer.lock_token)
    refuse_newer_data(pointer)
    builds = [build for build in (pointer.published, pointer.previous) if build]
    published = builds[0]
    store = page_store()
    [store_pointer] = store.get(POINTER)
    rolled_back = Build.objects.filter(status=Build.Status.ROLLED_BACK, pk__gt=published.pk)
    if store_pointer in [pointer_value(build) for build in rolled_back]:
        # A rollback died before it moved the store's pointer. The records hold both builds, so move it now.
        _flip(pointer, published, store.mark())
    elif store_pointer not in [pointer_value(build) for build in builds]:
        # Readers can stay on either kept build meanwhile. Any other pointer leads to records of unknown origin.
        _clear_store(pointer)

    mark = store.mark()
    written = sum(runner.run(_refill_pass, KeptBuilds.of(pointer), _refill_passes(builds)))
    refill_content(pointer)
    store.put({dictionary_name(build.pk): bytes(build.snapshot) for build in builds})
    note_newest(published.pk)
    publish_withdrawn()
    _flip(pointer, published, mark)
    return written


def _flip(pointer: Pointer, published: Build, mark: bytes) -> None:
    """Move the store's pointer. A command that takes the lock after the check writes a new mark, which stops this."""
    check_lock(pointer.lock_token)
    page_store().flip(pointer_value(published), mark)


def _clear_store(pointer: Pointer) -> None:
    """Empty the store, unless another command has taken the lock."""
    check_lock(pointer.lock_token)
    page_store().clear()


def _undo_pass(builds: KeptBuilds, sites: Ints) -> None:
    """Return these sites' records and rows to the published build."""
    backend = backend_for()
    with backend.reading():
        stored = StoredSites(builds.published, sites)
    # The records go first, because once the rows are back nothing says which records were touched.
    rewrite = _read_records(builds, sites, only=distinct(stored.newer, stored.past.id))
    with _writing_records(builds.lock_token, rewrite.pages):
        rewrite.write()
    with writing_under_lock(builds.lock_token):
        undo(backend, stored)


def recover(pointer: Pointer, runner: Runner) -> None:
    """Take back all that failed or rolled-back builds wrote, which a later pointer would otherwise expose."""
    if pointer.published:
        sites = sites_newer_than(pointer.published.pk)
        states = [SiteState.of(build) for build in Build.objects.filter(pk__gte=pointer.published.pk)]
        runner.run_all(_undo_pass, KeptBuilds.of(pointer), passes_over(sites, *states))
        note_newest(pointer.published.pk)
    else:
        with writing_under_lock(pointer.lock_token):
            backend_for().empty([Link, Page, PastLink, PastPage])
    tidy_content(pointer)
    pointer.dirty = False
    save_pointer(pointer)


def mend(pointer: Pointer, runner: Runner) -> int:
    """Make the store and the tables hold exactly the published build. Return the number of page records refilled."""
    refilled = 0
    if not store_is_current(pointer) or _missed_a_recovery(pointer):
        with runner.monitor.phase("refill"):
            refilled = refill(pointer, runner)
    if pointer.dirty:
        with runner.monitor.phase("recover"):
            recover(pointer, runner)
    return refilled


def prepare(pointer: Pointer, runner: Runner) -> Prepared:
    """Mend the store and mark it, as a build or a rollback must before it moves the pointer."""
    store = page_store()
    if not pointer.published:
        _clear_store(pointer)  # Whatever is there belongs to another database or to a first build that failed.
    refilled = mend(pointer, runner)
    mark = store.mark()
    if not store_is_current(pointer):  # It was emptied between the mending and the mark.
        raise StoreEmptied
    return Prepared(mark, refilled)


def follow_database(pointer: Pointer, published: Build, mark: bytes, runner: Runner) -> None:
    """Move the store's pointer to where the database's now is. A store that lost its mark is refilled instead."""
    try:
        _flip(pointer, published, mark)
    except StoreEmptied:
        _clear_store(pointer)
        refill(pointer, runner)


def announce(before: Build | None, after: Build) -> None:
    """Send `pointer_moved`. A receiver's error is only logged, since the build is published by now."""
    for _, result in pointer_moved.send_robust(Pointer, before=before, after=after):
        if isinstance(result, Exception):
            logger.warning("The build is published, but a step that follows it failed: %s", result)


def tidy(pointer: Pointer) -> None:
    """Drop what only the builds before the previous one needed, from the store and then from the database."""
    backend, kept = backend_for(), KeptBuilds.of(pointer)
    _trim_records(kept)
    tidy_content(pointer)
    older_builds = Build.objects.exclude(pk__in=[kept.published, kept.previous]).exclude(snapshot_digest="")
    if numbers := list(older_builds.values_list("pk", flat=True)):
        check_lock(kept.lock_token)
        page_store().delete(*map(dictionary_name, numbers))
    with writing_under_lock(kept.lock_token):
        PastLink.objects.filter(replaced_in__lte=kept.previous).delete()
        PastPage.objects.filter(replaced_in__lte=kept.previous).delete()
        older_builds.update(snapshot=b"", site_state=b"", content_digests=b"", snapshot_digest="", packed_report=b"")
    backend.after_build()


def _trim_records(kept: KeptBuilds) -> None:
    """Drop the versions that neither kept build can see. The undo log says which records have one."""
    store, oldest_build = page_store(), kept.previous
    lowest_id, highest_id = np.zeros(1, np.int64), ids.pack(ids.MAX_SITE, 0, 0) + ids.SITE_SPAN
    past = backend_for().select(PastPage, ["page", "replaced_in"], lowest_id, highest_id)
    expired = distinct(past["page"][past["replaced_in"] <= oldest_build])
    for first in range(0, len(expired), TRIM_AT_ONCE):
        pages = expired[first : first + TRIM_AT_ONCE]
        records = [values.trimmed(record, oldest_build) if record else b"" for record in store.get_pages(pages)]
        is_needed = np.array([record != b"" for record in records])
        with _writing_records(kept.lock_token, pages):
            store.put_pages(pages[is_needed], [record for record in records if record])
            store.delete_pages(pages[~is_needed])
