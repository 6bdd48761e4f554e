"""The backend for PostgreSQL. Arrays travel in its binary format, and workers write at the same time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from django.db import transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Model, QuerySet

from common import lanes
from common.databases import connect_seconds
from common.databases.postgresql.base import connect_apart
from links.arrays import NOTHING, Ints
from links.database.backends.base import Backend, Rows, count_rows
from links.models import Build, Link, Page, PastLink, PastPage, Pointer

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
ARRAY_HEADER_BYTES = 20  # Of an array of one dimension, in the binary format.
# The NumPy type of each SQL type in the binary format, which is big-endian.
WIRE_TYPES = {"bigint": ">i8", "integer": ">i4", "smallint": ">i2", "boolean": "u1"}
ROWS_AT_ONCE = 16_384  # The server parses one batch while the next is being packed.

LOCK_CLASS = int.from_bytes(b"loom")  # Keeps our advisory lock apart from those of other programs.
# This transaction idles for the whole build, and must end within two minutes if this machine does. At READ COMMITTED
# it keeps no snapshot, so it holds back no vacuum. `transaction_timeout` exists only from PostgreSQL 17 on.
BEGIN_HOLDING_LOCK = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL tcp_keepalives_idle = 60; SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 6;
    SELECT set_config(name, '0', true) FROM pg_settings
    WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')
"""
INDEX_MEMORY = "256MB"
# PostgreSQL guesses that each range holds 0.5% of the table, so it would compile queries that are quicker just run.
NO_JIT = "SET LOCAL jit = off"

# The share of a table's rows that may be dead before it is vacuumed.
AUTOVACUUM_AT = 0.02  # By autovacuum, whose default is 0.2.
VACUUM_AT = 0.05  # By the build, in case autovacuum is off or behind.

_lock_sockets: set[int] = set()


def _disown_locks() -> None:
    """Let go of the lock's socket in a forked worker.

    The server keeps the lock while any process has that socket open, so a worker could keep it after the build died.
    The descriptor is pointed at the null device, not closed, because the inherited connection still refers to it.
    """
    while _lock_sockets:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _lock_sockets.pop(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_locks)


class PostgreSQL(Backend):
    def _execute(self, *statements: str) -> None:
        with self.connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    def _wire_types(self, model: type[Model], columns: Sequence[str] | Rows) -> list[str]:
        types = {field.column: field.db_type(self.connection) for field in model._meta.fields}
        return [WIRE_TYPES[str(types[column])] for column in columns]

    def _copy(self, table: str, model: type[Model], rows: Rows) -> None:
        """Send rows to `table` with a binary COPY. `model` gives the columns' types."""
        # In this format a row is its number of columns, then each value's length in bytes and the value itself.
        layout = [("columns", ">i2")]
        for name, wire_type in zip(rows, self._wire_types(model, rows), strict=True):
            layout += [(f"{name} bytes", ">i4"), (name, wire_type)]
        count = count_rows(rows)
        batch = np.empty(min(count, ROWS_AT_ONCE), layout)
        batch["columns"] = len(rows)
        for name in rows:
            batch[f"{name} bytes"] = batch[name].itemsize

        statement = f"COPY {table} ({self.names(rows)}) FROM STDIN (FORMAT binary)"
        with self.connection.cursor() as cursor, self.connection.wrap_database_errors, cursor.copy(statement) as copy:
            copy.write(COPY_HEADER)
            for first in range(0, count, ROWS_AT_ONCE):
                batch = batch[: count - first]
                for name, column in rows.items():
                    batch[name] = column[first : first + ROWS_AT_ONCE]
                copy.write(batch.tobytes())
            copy.write(COPY_TRAILER)

    def insert(self, model: type[Model], rows: Rows) -> None:
        if count_rows(rows):
            self._copy(self.table(model), model, rows)

    def delete(self, model: type[Model], keys: Rows) -> None:
        if not count_rows(keys):
            return
        table = self.table(model)
        same_key = " AND ".join(f"t.{self.names([name])} = k.{self.names([name])}" for name in keys)
        with transaction.atomic(self.connection.alias, savepoint=False):
            no_rows = f"SELECT {self.names(keys)} FROM {table} WITH NO DATA"
            self._execute(f"CREATE TEMPORARY TABLE keys_to_delete AS {no_rows}")
            self._copy("pg_temp.keys_to_delete", model, keys)
            # OFFSET 0 keeps this one index probe per key. As a plain join it may become a scan of the table.
            probe = f"SELECT ctid FROM {table} t WHERE {same_key} OFFSET 0"
            found = f"SELECT r.ctid FROM pg_temp.keys_to_delete k, LATERAL ({probe}) r"
            self._execute(f"DELETE FROM {table} WHERE ctid = ANY(ARRAY({found}))", "DROP TABLE pg_temp.keys_to_delete")

    def select_sql(self, model: type[Model], columns: Sequence[str]) -> str:
        """Return the query for `select`, whose result is one row with an array for each column.

        `COPY TO` would be slower, because it hands Python a message for every row.
        """
        return (
            f"SELECT {self._arrays(columns)} FROM unnest(%s::bigint[]) s, LATERAL (SELECT {self.names(columns)} "
            f"FROM {self.table(model)} WHERE {self.names(columns[:1])} BETWEEN s AND s + %s::bigint OFFSET 0) t"
        )

    def select(self, model: type[Model], columns: Sequence[str], starts: Ints, span: int) -> dict[str, Ints]:
        if not len(starts):
            return dict.fromkeys(columns, NOTHING)
        parameters = ["{" + ",".join(map(str, starts.tolist())) + "}", int(span)]
        return self._columns(model, columns, self.select_sql(model, columns), parameters)

    def read(self, rows: QuerySet, columns: Sequence[str]) -> dict[str, Ints]:
        query, parameters = rows.order_by().values_list(*columns).query.get_compiler(rows.db).as_sql()
        return self._columns(rows.model, columns, f"SELECT {self._arrays(columns)} FROM ({query}) t", parameters)

    def _arrays(self, columns: Sequence[str]) -> str:
        return ", ".join(f"array_agg(t.{self.names([column])})" for column in columns)

    def _columns(
        self, model: type[Model], columns: Sequence[str], query: str, parameters: Sequence[Any]
    ) -> dict[str, Ints]:
        """Run a query whose result is one row, with an array for each of these columns of the model."""
        # Use the driver's own cursor. Django's puts the parameters into the SQL itself, and then gets only text back.
        with self.reading(), self.connection.wrap_database_errors, psycopg.Cursor(self.connection.connection) as cursor:
            cursor.execute(NO_JIT)  # In case the caller opened the transaction, which `reading` leaves as it is.
            result: Any = cursor.execute(query, parameters, binary=True).pgresult
            wire_types = self._wire_types(model, columns)
            return {
                column: _unpack_array(result.get_value(0, number), wire_types[number])
                for number, column in enumerate(columns)
            }

    @contextmanager
    def try_lock(self) -> Iterator[bool]:
        # The table's number tells apart two installations in two schemas of one database. A restore may find none.
        lock_id = f"{LOCK_CLASS}, coalesce(to_regclass('{self.table(Pointer)}')::oid::integer, 0)"
        with self.connection.wrap_database_errors:
            holder = connect_apart(self.connection.get_connection_params())
        socket = holder.fileno()
        _lock_sockets.add(socket)
        try:
            with self.connection.wrap_database_errors:
                # The lock is a transaction's, not a session's: PgBouncer may lend a session to any other client.
                holder.execute(BEGIN_HOLDING_LOCK)
                [(acquired,)] = holder.execute(f"SELECT pg_try_advisory_xact_lock({lock_id})")
            yield acquired
        finally:
            _lock_sockets.discard(socket)
            # Closing frees the lock too, but only a moment after the next command may have asked for it.
            with suppress(psycopg.Error), lanes.time_limit(connect_seconds()):
                holder.execute("ROLLBACK")
            holder.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self.connection.in_atomic_block:
            yield
            return
        with transaction.atomic(self.connection.alias):
            self._execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {NO_JIT}")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with transaction.atomic(self.connection.alias):
            self._execute(NO_JIT)
            yield

    def shape_table(self, editor: BaseDatabaseSchemaEditor, model: type[Model]) -> None:
        editor.execute(f"ALTER TABLE {self.table(model)} SET (autovacuum_vacuum_scale_factor = {AUTOVACUUM_AT})")

    def _constraints(self, model: type[Model]) -> dict[str, Any]:
        with self.connection.cursor() as cursor:
            return self.connection.introspection.get_constraints(cursor, model._meta.db_table)

    def before_first_load(self) -> None:
        """Drop the indexes that are quicker made afterwards.

        `Page` keeps its primary key, so that no pass can be written twice.
        """
        with self.writing():
            for name, constraint in self._constraints(Link).items():
                if constraint["primary_key"]:
                    self._execute(f"ALTER TABLE {self.table(Link)} DROP CONSTRAINT {self.names([name])}")
            for index in (*Link._meta.indexes, *Page._meta.indexes):
                self._execute(f"DROP INDEX IF EXISTS {self.names([index.name])}")

    def after_first_load(self) -> None:
        """Build the dropped indexes again, and refresh the tables' statistics."""
        editor = self.connection.schema_editor()
        with self.writing():
            self._execute(f"SET LOCAL maintenance_work_mem = '{INDEX_MEMORY}'; SET LOCAL statement_timeout = 0")
            if not any(constraint["primary_key"] for constraint in self._constraints(Link).values()):
                key = [str(field.column) for field in Link._meta.pk_fields]
                self._execute(f"ALTER TABLE {self.table(Link)} ADD PRIMARY KEY ({self.names(key)})")
            for model in (Link, Page):
                present = self._constraints(model)
                missing = [index for index in model._meta.indexes if index.name not in present]
                self._execute(*(str(index.create_sql(model, editor)) for index in missing))
                self._execute(f"ANALYZE {self.table(model)}")

    def after_build(self) -> None:
        """Vacuum, so that the next build can reuse the room of the rows that this one deleted."""
        if self.connection.in_atomic_block:  # VACUUM cannot run in one.
            return
        # A vacuum reads every index whole, so the large tables get one only when it frees enough.
        large = [self.table(model) for model in (Link, Page) if self._dead_share(model) > VACUUM_AT]
        small = [self.table(model) for model in (PastLink, PastPage, Build)]
        # Truncating would wait for readers, to give back room that the next night fills again.
        self._execute(f"VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false) {', '.join(large + small)}")

    def _dead_share(self, model: type[Model]) -> float:
        with self.connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_stat_get_dead_tuples(oid) / greatest(reltuples, 1) FROM pg_class WHERE oid = %s::regclass",
                [self.table(model)],
            )
            return cursor.fetchone()[0]


def _unpack_array(value: bytes | None, wire_type: str) -> Ints:
    """Decode an array in the binary format. An aggregate of no rows is NULL, which arrives as `None`."""
    if value is None:
        return NOTHING
    elements = np.frombuffer(value, [("bytes", ">i4"), ("value", wire_type)], offset=ARRAY_HEADER_BYTES)
    return elements["value"].astype(np.int64)


BACKEND = PostgreSQL
