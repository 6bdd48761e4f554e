"""What this release may do with builds and page stores that another release wrote."""

from links import plan
from links.errors import NewerFormat
from links.graph.snapshot import Snapshot, is_older_snapshot, refuse_newer_snapshot
from links.models import Build, Pointer
from links.nightly import sites
from links.pagestore import page_store, withdrawn
from links.pagestore.base import POINTER, WITHDRAWN, dictionary_name


def refuse_newer_data(pointer: Pointer) -> None:
    """Raise `NewerFormat` if a newer release wrote the kept builds or the page store. Call it before any write."""
    refuse_newer_builds(pointer.published, pointer.previous)
    refuse_newer_store()


def refuse_newer_builds(*builds: Build | None) -> None:
    """Raise `NewerFormat` if a newer release wrote any of these builds."""
    for build in filter(None, builds):
        refuse_newer_snapshot(build.snapshot)
        sites.FORMAT.refuse_newer_document(bytes(build.site_state))


def refuse_newer_store() -> None:
    """Raise `NewerFormat` if a newer release wrote the store's records, its withdrawn set or its dictionary."""
    store = page_store()
    store_pointer, withdrawn_set = store.get(POINTER, WITHDRAWN)  # Every read checks the format of the records.
    withdrawn.FORMAT.refuse_newer_document(withdrawn_set or b"")
    # The store's own build, which a database restored from a backup may know nothing of.
    number = (store_pointer or b"").partition(b":")[0]
    if number.isdigit():
        [dictionary] = store.get(dictionary_name(int(number)))
        refuse_newer_snapshot(dictionary or b"")


def was_built_from(build: Build, digest: str) -> bool:
    """Say whether a build saw the catalogue whose snapshot, as this release writes it, has this digest."""
    if digest == build.snapshot_digest:
        return True
    # An older release wrote the same catalogue as other bytes. An upgrade alone should not cost a new build.
    return is_older_snapshot(build.snapshot) and digest == Snapshot.unpack(build.snapshot).digest()


def snapshot_to_judge(build: Build) -> Snapshot:
    """Open a build's snapshot for `verify_links` or "Why?", which must know the rules that it was built under."""
    snapshot = Snapshot.unpack(build.snapshot)
    if snapshot.options.rules_version > plan.VERSION:
        raise NewerFormat(
            f"Build {build.pk} follows version {snapshot.options.rules_version} of the rules, and this release of "
            f"Linkloom knows nothing above version {plan.VERSION}. Install the newer release that built it, and "
            "restart Linkloom."
        )
    return snapshot
