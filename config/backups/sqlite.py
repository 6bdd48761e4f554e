"""Backs up and restores SQLite's files."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections

from config.backups.base import MIGRATIONS_TABLE, DatabaseCopier, NothingToBackUp
from config.backups.folder import MANIFEST, DamagedBackup
from config.backups.replacement import Replacement
from links.errors import Refusal
from shortener.models import PoolCode

CATALOGUE = "catalogue.sqlite3"
RESULTS = "results.sqlite3"
SIDE_FILES = ["-wal", "-shm", "-journal"]  # SQLite would apply an old one to the restored file.


class SQLiteCopier(DatabaseCopier):
    file_name = CATALOGUE

    def back_up(self, folder: Path) -> None:
        for name, file in _files().items():
            # The results' file has no tables until `migrate`, and a backup is what comes before an upgrade.
            if not _copy(file, folder / name) and name != RESULTS:
                raise NothingToBackUp(file)

    def check_whole(self, folder: Path) -> None:
        # The first release saved the catalogue alone.
        if any((folder / name).exists() for name in _files() if name != CATALOGUE):
            raise DamagedBackup(folder, f"{MANIFEST} is missing")
        with _reading(folder / CATALOGUE) as database:
            [(verdict,)] = database.execute("PRAGMA integrity_check(1)")
        if verdict != "ok":
            raise DamagedBackup(folder / CATALOGUE, verdict)

    def migrations_in(self, folder: Path) -> set[tuple[str, str]]:
        with _reading(folder / CATALOGUE) as database:
            return set(database.execute(f"SELECT app, name FROM {MIGRATIONS_TABLE}"))

    def restore(self, folder: Path, replacement: Replacement) -> None:
        connections.close_all()
        for name, file in _files().items():
            _refuse_if_open(file)
            for suffix in SIDE_FILES:
                replacement.stage(None, Path(f"{file}{suffix}"))
            staged = replacement.stage(folder / name, file)
            if name == CATALOGUE:
                with closing(sqlite3.connect(staged, isolation_level=None)) as database:
                    database.execute(f"DELETE FROM {PoolCode._meta.db_table}")


def _copy(file: Path, target: Path) -> bool:
    """Copy a database, or return False if it is missing or was never migrated."""
    if not file.exists():
        return False
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=60)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [MIGRATIONS_TABLE]).fetchall():
                return False
            # Copying the file would miss what is still in its write-ahead log.
            database.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        raise Refusal(f"{file} could not be copied: {error}.") from error
    return True


def _files() -> dict[str, Path]:
    """Return each database file in the settings but the replica, by its name in a backup.

    The catalogue comes last. Its rows are never deleted, so a later copy of it has every row that a build refers to.
    """
    others = sorted(set(connections) - {DEFAULT_DB_ALIAS, settings.REPLICA_DATABASE})
    aliases = {f"{alias}.sqlite3": alias for alias in others} | {CATALOGUE: DEFAULT_DB_ALIAS}
    return {name: Path(connections[alias].settings_dict["NAME"]).resolve() for name, alias in aliases.items()}


@contextmanager
def _reading(file: Path) -> Iterator[sqlite3.Connection]:
    """Open a backup's file without writing anything beside it. Any error means that it is damaged."""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise DamagedBackup(file, error) from error


def _refuse_if_open(file: Path) -> None:
    """Refuse to replace a file that another process has open, because what it wrote next would be lost."""
    if not file.exists():
        return
    try:
        with closing(sqlite3.connect(file, timeout=2)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        # Any other error means that the file is ruined, which is a good reason to restore it.
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Refusal(f"{file} is open in another process. Stop the server and any command first.") from error
