"""Build, roll back, refill: what the commands and the admin call."""

import logging
import time
from contextlib import suppress

from django.core.mail import mail_admins
from django.db import Error as DatabaseError
from django.db import connections, transaction
from django.utils import timezone

from links.database.backends import backend_for
from links.errors import Refusal, StoreUnavailable, TooMuchRemoved, describe
from links.models import Build, Pointer
from links.nightly import consent, publishing
from links.nightly.build import BuildOptions, NightlyBuild
from links.nightly.compatibility import refuse_newer_data
from links.nightly.lock import exclusively, save_pointer
from links.nightly.monitor import Monitor
from links.nightly.runner import Runner
from links.pagestore.withdrawn import publish_withdrawn

logger = logging.getLogger(__name__)


def build_links(options: BuildOptions | None = None, runner: Runner | None = None) -> tuple[Build, Build | None]:
    """Run a build under the lock. Return its row, and the build now published."""
    options, runner = options or BuildOptions(), runner or Runner(Monitor())
    try:
        with exclusively(consent.build_command(options.confirmed)) as pointer:
            consent.check_forced_build(options.confirmed)
            build = Build(started_at=timezone.now(), started_by=pointer.lock_holder)
            build.save()
            try:
                refuse_newer_data(pointer)
                with runner.session():
                    NightlyBuild(build, pointer, options, runner).run()
            except BaseException as error:
                _save_failure(build, runner.monitor, error)
                raise
            _finish(build, runner.monitor)
            return build, pointer.published
    except Exception as error:
        _mail(error)
        raise


def _finish(build: Build, monitor: Monitor) -> None:
    """Save the run's times and results, and log them."""
    build.finished_at, build.seconds = timezone.now(), round(time.monotonic() - monitor.started, 3)
    build.phase_seconds, build.peak_memory = monitor.phase_seconds, monitor.peak_memory
    build.save_results()
    figures = ("status", "pages", "links", "links_added", "links_removed", "seconds", "peak_memory")
    event = {"run": build.pk, "cause": build.message, **{name: getattr(build, name) for name in figures}}
    logger.info("build_links ended", extra=event)


def _save_failure(build: Build, monitor: Monitor, error: BaseException) -> None:
    """Save why the run stopped, as far as the database still allows."""
    build.message = describe(error)
    # The database may be what failed. Then the next command to take the lock marks the row.
    with suppress(DatabaseError, OSError):
        for connection in connections.all(initialized_only=True):
            if not connection.in_atomic_block:
                connection.close_if_unusable_or_obsolete()
        if Pointer.load().published_id == build.pk:
            error.add_note(f"Build {build.pk} is the published one all the same; the next run does what is left.")
        elif once_published := Build.objects.filter(pk=build.pk, published_at__isnull=False).first():
            build.status = once_published.status  # Another command has replaced it or rolled it back since.
        else:
            build.status = Build.Status.REFUSED if isinstance(error, TooMuchRemoved) else Build.Status.FAILED
            build.published_at = None
        _finish(build, monitor)


def _mail(error: Exception) -> None:
    """Tell `ADMINS` that the build did not finish."""
    try:
        mail_admins("The link build did not finish", describe(error))
    except OSError as mail_error:
        logger.warning("The failure could not be mailed: %s", mail_error)


def rollback_links(runner: Runner | None = None, confirmed: int | None = None) -> Build:
    """Serve the previous build again, and return it. `confirmed` is the build that staff agreed to take down."""
    runner = runner or Runner(Monitor())
    with exclusively("rollback_links") as pointer:
        consent.check_rollback(pointer, confirmed)
        undone, previous = pointer.published, pointer.previous
        if not (undone and previous):
            raise Refusal("There is no earlier build to go back to: one is kept, and a rollback uses it up.")
        refuse_newer_data(pointer)
        mark = publishing.prepare(pointer, runner).mark
        publish_withdrawn()
        with transaction.atomic(backend_for().connection.alias):
            Build.objects.filter(pk=undone.pk).update(status=Build.Status.ROLLED_BACK)
            pointer.published, pointer.previous, pointer.dirty = previous, None, True
            save_pointer(pointer)
        try:
            publishing.follow_database(pointer, previous, mark, runner)
        except StoreUnavailable as error:
            error.add_note(f"Build {previous.pk} is the published one all the same; run refill_links to serve it.")
            raise
        publishing.announce(undone, previous)
        return previous


def refill_links(runner: Runner | None = None) -> int:
    """Write the published build to the page store again, and return the number of page records."""
    with exclusively("refill_links") as pointer:
        if not pointer.published:
            raise Refusal("Nothing is published yet. Run build_links.")
        return publishing.refill(pointer, runner or Runner(Monitor()))
