"""The backend for SQLite. It inserts many rows a statement, into tables stored in primary key order."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Index, Model, Q, QuerySet
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from links.arrays import Ints, runs
from links.database.backends.base import Backend, Rows
from links.graph.entries import LinkRows
from links.graph.ids import SITE_SHIFT
from links.models import Link

PARAMETERS = 999  # Per statement: the lowest limit SQLite has had. More gains nothing.
STATEMENTS_AT_ONCE = 20  # Few enough that their Python integers stay in the processor's cache.
CACHE_KIB = 64 * 1024
WAL_BYTES = 256 * 1024 * 1024  # The size past which the write-ahead log is made to start over.
# The model's index of link targets, with one more column. Without it SQLite 3.40 visits the table for each entry, only
# for the column that the condition names, which triples the time to find a site's inbound links.
INBOUND_INDEX = Index(fields=["target", "external"], condition=Q(external=True), name="link_inbound")


def _values(rows: int, columns: Rows) -> str:
    """Return a VALUES clause of placeholders, such as `VALUES (?,?),(?,?)` for two rows of two columns."""
    one_row = "(" + ",".join("?" * len(columns)) + ")"
    return "VALUES " + ",".join([one_row] * rows)


class SQLite(Backend):
    def _file_lock(self, purpose: str) -> FileLock:
        return FileLock(f"{self.connection.settings_dict['NAME']}.{purpose}.lock")

    def _execute_in_batches(self, statement: Callable[[int], str], columns: Collection[NDArray[Any]]) -> None:
        """Run a statement for all the rows in these columns, many rows at a time.

        `statement(n)` must return SQL that takes the parameters of n rows.
        """
        rows = len(next(iter(columns)))
        rows_per_statement = max(1, PARAMETERS // len(columns))
        rows_per_batch = rows_per_statement * STATEMENTS_AT_ONCE
        in_full_statements = rows - rows % rows_per_statement
        full_statement = statement(rows_per_statement)

        self.connection.ensure_connection()
        # Use the driver's own connection: Django's cursor would rewrite the SQL and walk the parameters again.
        driver = self.connection.connection
        with self.connection.wrap_database_errors:
            for first in range(0, in_full_statements, rows_per_batch):
                end = min(first + rows_per_batch, in_full_statements)
                values = np.column_stack([column[first:end] for column in columns])
                driver.executemany(full_statement, values.reshape(-1, rows_per_statement * len(columns)).tolist())
            left_over = np.column_stack([column[in_full_statements:] for column in columns])
            driver.executemany(statement(1), left_over.tolist())

    def _insert_into(self, model: type[Model], columns: Sequence[str] | Rows) -> str:
        # OR FAIL spares each statement a journal of its own; an error still rolls the whole pass back.
        return f"INSERT OR FAIL INTO {self.table(model)} ({self.names(columns)})"

    def insert(self, model: type[Model], rows: Rows) -> None:
        self._execute_in_batches(lambda n: f"{self._insert_into(model, rows)} {_values(n, rows)}", rows.values())

    def insert_links(self, model: type[Model], links: LinkRows) -> None:
        """Add links, passing SQLite as few parameters as possible.

        For a page with a full set of links, only its id and its targets are passed. The positions are written
        into the statement, and SQLite computes `external`. The other pages' links are inserted in the usual way.
        """
        width = int(links.position.max(initial=0)) + 1
        starts, counts = runs(links.source)
        is_whole = np.repeat(counts == width, counts)  # Per link: its page has a full set.
        targets = links.target[is_whole].reshape(-1, width)
        into = self._insert_into(model, ["source", "position", "target", "external"])

        def statement(pages: int) -> str:
            # `source` and `target` are parameter numbers: each page has one for itself, then one per target.
            rows = (
                f"(?{source}, {position}, ?{target}, ?{source} >> {SITE_SHIFT} != ?{target} >> {SITE_SHIFT})"
                for source in range(1, pages * (width + 1), width + 1)
                for position, target in enumerate(range(source + 1, source + 1 + width))
            )
            return f"{into} VALUES {','.join(rows)}"

        self._execute_in_batches(statement, [links.source[starts[counts == width]], *targets.T])
        super().insert_links(model, links.take(~is_whole))

    def delete(self, model: type[Model], keys: Rows) -> None:
        where = f"DELETE FROM {self.table(model)} WHERE ({self.names(keys)}) IN"
        self._execute_in_batches(lambda n: f"{where} (SELECT * FROM ({_values(n, keys)}))", keys.values())

    def select(self, model: type[Model], columns: Sequence[str], starts: Ints, span: int) -> dict[str, Ints]:
        in_ranges = (
            f"json_each(%s) s CROSS JOIN {self.table(model)} t "
            f"ON t.{self.names(columns[:1])} BETWEEN s.value AND s.value + %s"
        )
        return self._columns(columns, in_ranges, [json.dumps(starts.tolist()), span])

    def read(self, rows: QuerySet, columns: Sequence[str]) -> dict[str, Ints]:
        query, parameters = rows.order_by().values_list(*columns).query.get_compiler(rows.db).as_sql()
        return self._columns(columns, f"({query}) t", parameters)

    def _columns(self, columns: Sequence[str], tables: str, parameters: Sequence[Any]) -> dict[str, Ints]:
        """Read columns of `t` from `tables`, which is a FROM clause."""
        # Each column comes back as one comma-separated text. NumPy parses that several times faster than
        # Python can make a tuple for each row.
        texts = ", ".join(f"group_concat(t.{self.names([column])})" for column in columns)
        with self.connection.cursor() as cursor:
            cursor.execute(f"SELECT {texts} FROM {tables}", parameters)
            return {
                column: np.fromstring(text or "", np.int64, sep=",")
                for column, text in zip(columns, cursor.fetchone(), strict=True)
            }

    @contextmanager
    def try_lock(self) -> Iterator[bool]:
        lock = self._file_lock("build")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    @contextmanager
    def reading(self) -> Iterator[None]:
        self.connection.ensure_connection()
        if self.connection.connection.in_transaction:
            yield
            return
        # `atomic()` would take the write lock, because the settings make transactions IMMEDIATE.
        self.connection.connection.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            self.connection.connection.rollback()

    @contextmanager
    def writing(self) -> Iterator[None]:
        # Workers queue here: SQLite's own wait would time out on a long pass, and sleeps 100 ms between tries.
        with self._file_lock("write").acquire(poll_interval=0.002):
            self._pragmas(f"cache_size = -{CACHE_KIB}", "wal_autocheckpoint = 0", f"journal_size_limit = {WAL_BYTES}")
            with transaction.atomic(self.connection.alias):
                yield
            wal = Path(f"{self.connection.settings_dict['NAME']}-wal")
            if wal.exists() and wal.stat().st_size > WAL_BYTES:
                self._pragmas("wal_checkpoint")  # The log starts over only after a checkpoint with no writer.
        # Outside the lock, so that the next worker inserts while this one waits for the disk.
        self._pragmas("wal_checkpoint")

    def _pragmas(self, *pragmas: str) -> None:
        """Run these PRAGMA statements, unless a transaction is open: some of them cannot run inside one."""
        if not self.connection.in_atomic_block:
            with self.connection.cursor() as cursor:
                for pragma in pragmas:
                    cursor.execute(f"PRAGMA {pragma}").fetchall()

    def shape_table(self, editor: BaseDatabaseSchemaEditor, model: type[Model]) -> None:
        # With a rowid, the primary key would be a second copy of the table.
        create, parameters = editor.table_sql(model)
        editor.execute(f"DROP TABLE {self.table(model)}")
        editor.execute(f"{create} WITHOUT ROWID", parameters or None)

    def shape_inbound_index(self, editor: BaseDatabaseSchemaEditor, model: type[Model]) -> None:
        editor.execute(self._drop_inbound_index())
        editor.add_index(model, INBOUND_INDEX)

    def _drop_inbound_index(self) -> str:
        return f"DROP INDEX IF EXISTS {self.names([INBOUND_INDEX.name])}"  # A first build that crashed leaves none.

    def after_starting_workers(self) -> None:
        """Connect again. If no connection outlived the workers', the next would read their whole log to recover it."""
        self.connection.ensure_connection()

    def before_first_load(self) -> None:
        """Drop the index of link targets. Each pass would write all over it, ever more slowly as it grew."""
        with self.writing(), self.connection.cursor() as cursor:
            cursor.execute(self._drop_inbound_index())

    def after_first_load(self) -> None:
        """Build the index of link targets again."""
        # The sort spills to disk: keep that beside the database, where there is known to be room.
        folder = str(Path(self.connection.settings_dict["NAME"]).parent).replace("'", "''")
        self._pragmas(f"temp_store_directory = '{folder}'", "threads = 2")
        with self.writing(), self.connection.cursor() as cursor:
            present = self.connection.introspection.get_constraints(cursor, Link._meta.db_table)
            if INBOUND_INDEX.name not in present:
                cursor.execute(str(INBOUND_INDEX.create_sql(Link, self.connection.schema_editor())))


BACKEND = SQLite
