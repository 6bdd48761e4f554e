"""A command loses its lock at some step, a newer build publishes, and the step then goes on. It must change nothing."""

from contextlib import contextmanager, nullcontext

import pytest

from directories.models import Customer
from links.database.backends import backend_for
from links.errors import LockLost
from links.models import Build, Pointer
from links.nightly import build as phases
from links.nightly import publishing
from links.nightly.lock import close_dead_runs, exclusively
from links.nightly.operations import refill_links, rollback_links
from links.pagestore import values
from tests.links.published import command_output, exported, served

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]


def set_status(customer, status):
    Customer.objects.filter(pk=customer.pk).update(status=status)


@pytest.fixture
def overtaken_at(cast, build, monkeypatch):
    """Make a newer build publish just before the block's first call of a function. Then check that it stands."""

    @contextmanager
    def overtaken(owner, name):
        original, newer = getattr(owner, name), {}

        def overtake_then_go_on(*arguments, **options):
            monkeypatch.setattr(owner, name, original)
            # As when PostgreSQL ends the session that holds the lock.
            monkeypatch.setattr(type(backend_for()), "try_lock", lambda self: nullcontext(enter_result=True))
            set_status(cast.bolt, "quit")
            newer.update(build=build(), links=exported())
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, overtake_then_go_on)
        stopped = False
        try:
            yield
        except LockLost:
            stopped = True
        assert Pointer.load().published == newer["build"]
        assert exported() == newer["links"]
        assert served() == newer["links"]
        assert stopped
        command_output("verify_links", "--workers=1")
        if Pointer.load().previous_id:
            rollback_links()
            assert served() == exported()

    return overtaken


@pytest.fixture
def two_builds(cast, build):
    build()
    set_status(cast.dune, "quit")
    build()


@pytest.mark.parametrize(
    ("owner", "step"), [(publishing, "_undo_pass"), (values, "encode"), (publishing, "note_newest")]
)
def test_a_recovery(two_builds, build, overtaken_at, owner, step):
    rollback_links()
    with overtaken_at(owner, step):
        build()


def test_the_recovery_of_a_first_build(cast, build, overtaken_at):
    Pointer(pk=1, dirty=True).save()
    with overtaken_at(publishing, "recover"):
        build()


@pytest.mark.parametrize(
    ("owner", "step"),
    [(publishing, "refill"), (publishing, "_refill_pass"), (values, "encode"), (publishing, "publish_withdrawn")],
)
def test_a_refill(two_builds, overtaken_at, owner, step):
    with overtaken_at(owner, step):
        refill_links()


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (publishing, "prepare"),
        (phases.NightlyBuild, "_write"),
        (phases.NightlyBuild, "_publish"),
        (publishing, "follow_database"),
        (publishing, "tidy"),
    ],
)
def test_a_build(two_builds, cast, build, overtaken_at, owner, step):
    set_status(cast.dune, "active")
    with overtaken_at(owner, step):
        build()
    assert Pointer.load().published.published_at


def test_a_first_build(cast, build, overtaken_at):
    with overtaken_at(publishing, "prepare"):
        build()


def test_a_rollback(two_builds, overtaken_at):
    with overtaken_at(publishing, "store_is_current"):
        rollback_links()


def test_a_run_is_closed_as_dead_only_while_nobody_holds_the_lock(build):
    with exclusively("build_links"):
        run = Build.objects.create(started_at="2026-01-01T00:00Z")
        assert not close_dead_runs()
        assert Build.objects.get().status == "running"
    assert close_dead_runs()
    run.refresh_from_db()
    assert (run.status, run.message) == ("failed", "Its process ended before it finished.")
