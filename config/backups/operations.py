"""Back up and restore: what the two commands call."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import DatabaseError, connection, connections
from django.db.migrations.loader import MigrationLoader
from django_redis import get_redis_connection
from filelock import FileLock, Timeout
from redis import RedisError

from config.backups.base import DatabaseCopier
from config.backups.folder import check_manifest, copy, has_manifest, new_backup
from config.backups.postgresql import PostgreSQLCopier
from config.backups.replacement import Replacement
from config.backups.sqlite import SQLiteCopier
from directories.models import Keyword, Locality, Site
from enquiries import outbox
from links.database.backends import backend_for
from links.errors import Locked, Refusal, StoreUnavailable
from links.models import Build, Pointer
from links.nightly.compatibility import refuse_newer_store
from links.nightly.operations import build_links, refill_links
from links.pagestore import page_store
from shortener import cache
from shortener.models import ShortLink

SECRET_KEY_FILE = "secret_key"
# What the operator keeps in DATA_DIR. All else there is a database, or is made again when it is missing.
OPERATORS_FILES = ["templates"]
COPIERS: dict[str, type[DatabaseCopier]] = {"sqlite": SQLiteCopier, "postgresql": PostgreSQLCopier}


def _copier() -> DatabaseCopier:
    if connection.vendor not in COPIERS:
        raise Refusal(
            f"Only SQLite and PostgreSQL are backed up and restored by Linkloom. Use {connection.display_name}'s own "
            'tools, as "Restoring by other means" in docs/backup.md says.'
        )
    return COPIERS[connection.vendor]()


def back_up(folder: Path) -> None:
    """Copy the databases, the secret key and the operator's files into a new folder."""
    copier = _copier()
    with new_backup(folder) as draft:
        copier.back_up(draft)
        (draft / SECRET_KEY_FILE).touch(mode=0o600)
        (draft / SECRET_KEY_FILE).write_text(settings.SECRET_KEY)
        for name in OPERATORS_FILES:
            if (settings.DATA_DIR / name).exists():
                copy(settings.DATA_DIR / name, draft / name)


def restore(folder: Path, replace: bool) -> Build | None:
    """Put a backup in the place of this installation's data, and return the build that is then served."""
    _refuse_to_run_as_root()
    copier = _copier()
    _check_backup(folder, copier)
    with _no_server_running():
        with backend_for().try_lock() as is_free:
            if not is_free:
                raise Locked("A build, rollback or refill is running. Wait for it, or stop it.")
            if not replace and _holds_data():
                raise Refusal(
                    "This installation already holds data. To lose all of it for the backup's, add --replace."
                )
            # Both also show that the page store answers, while it is not too late to refuse.
            refuse_newer_store()
            _forget_short_links()
            with Replacement() as replacement:
                for name in OPERATORS_FILES:
                    replacement.stage(folder / name, settings.DATA_DIR / name)
                if (folder / SECRET_KEY_FILE).exists():
                    replacement.stage(folder / SECRET_KEY_FILE, settings.DATA_DIR / SECRET_KEY_FILE)
                copier.restore(folder, replacement)
                replacement.move_into_place()
        try:
            return _serve_restored(has_builds=has_manifest(folder))
        except BaseException as error:
            error.add_note("The data is restored, but not yet served. Mend this, and restore again with --replace.")
            raise


def _refuse_to_run_as_root() -> None:
    """Refuse to leave files that the server's user could not write."""
    if hasattr(os, "geteuid") and os.geteuid() == 0 and settings.DATA_DIR.stat().st_uid != 0:
        raise Refusal(f"Run this as the owner of {settings.DATA_DIR}, not as root, and let that user read the backup.")


def _check_backup(folder: Path, copier: DatabaseCopier) -> None:
    """Refuse a backup that is damaged, of another kind of database, or from a newer release."""
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. Name one that the backup command made.")
    if has_manifest(folder):
        check_manifest(folder)
    if not (folder / copier.file_name).exists():
        raise Refusal(
            f"{folder} is not a backup of {connection.display_name}, which the settings name: "
            f"it has no {copier.file_name}. Check the folder and DATABASE_URL."
        )
    if not has_manifest(folder):
        copier.check_whole(folder)
    loader = MigrationLoader(None, replace_migrations=False)
    known = {*loader.disk_migrations, *(old for new in loader.disk_migrations.values() for old in new.replaces)}
    if unknown := sorted(copier.migrations_in(folder) - known):
        raise Refusal(
            f"{folder} was made by a newer release: this one lacks its migration {'.'.join(unknown[0])}. "
            "Install that release, and restore with it."
        )


@contextmanager
def _no_server_running() -> Iterator[None]:
    """Refuse while a server runs on this DATA_DIR. It would go on with the old files, key and templates."""
    keepers_lock = FileLock(settings.DATA_DIR / "keeper.lock")
    try:
        keepers_lock.acquire(blocking=False)
    except Timeout:
        raise Refusal(f"A server or another restore is using {settings.DATA_DIR}. Stop the server first.") from None
    try:
        yield
    finally:
        keepers_lock.release()


def _holds_data() -> bool:
    """Say whether a restore would destroy anything. An installation that was only migrated holds nothing."""
    if any(any((settings.DATA_DIR / name).glob("*")) for name in OPERATORS_FILES):
        return True
    try:
        tables = connection.introspection.table_names()
        models = (Site, Keyword, Locality, ShortLink, User)
        return any(model._meta.db_table in tables and model._base_manager.exists() for model in models)
    except DatabaseError:
        return True  # A damaged database may still be worth saving.


def _forget_short_links() -> None:
    """Drop the short links that Redis has cached, which may be newer than the backup's."""
    if settings.REDIS_URL:
        try:
            get_redis_connection("default").delete(cache.LAST_RUN_ID)
        except RedisError as error:
            raise StoreUnavailable(f"Redis cannot be used: {error}") from error


def _serve_restored(has_builds: bool) -> Build | None:
    """Bring the restored tables up to date, and fill the page store from them."""
    connections.close_all()
    page_store().clear()
    call_command("migrate", verbosity=0, interactive=False)
    outbox.stop_after_restore()
    if Pointer.load().published_id:
        refill_links()
    elif not has_builds:  # The first release's backups leave out the link graph.
        build_links()
    return Pointer.load().published
