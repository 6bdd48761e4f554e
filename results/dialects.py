"""The results' SQL that differs between databases: taking turns to write, upserts, and reading in bulk."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.conf import settings
from django.db import connections, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Func, IntegerField, Model, QuerySet

from common.sql import BulkStatement, SQLRow, write_rows
from links.arrays import Ints

# What an upsert makes of a row that is there already.
ADD = "stored.{column} + excluded.{column}"
LEAST = "CASE WHEN excluded.{column} < stored.{column} THEN excluded.{column} ELSE stored.{column} END"

# Each lock lasts until its transaction ends. On SQLite, beginning the transaction has taken the file's.
_TAKE_TURN = {
    "postgresql": f"SELECT pg_advisory_xact_lock({int.from_bytes(b'results')})",
    # Update locks exclude each other and let readers by. HOLDLOCK makes it work on an empty table too.
    "microsoft": "SELECT TOP 1 1 FROM results_countedday WITH (UPDLOCK, HOLDLOCK) ORDER BY [day]",
}


@contextmanager
def writing() -> Iterator[None]:
    """Run the block in a transaction, while no other process writes counts. So no two can deadlock. Keep it short."""
    connection = connections[settings.RESULTS_DATABASE]
    with transaction.atomic(connection.alias, savepoint=False):
        if statement := _TAKE_TURN.get(connection.vendor):
            with connection.cursor() as cursor:
                cursor.execute(statement)
        yield


def upsert(model: type[Model], rows: Sequence[SQLRow], merge: str = ADD) -> None:
    """Insert rows, or merge them with those that have the same primary key. Call it inside `writing`.

    A row has the key's columns and then the model's others, as numbers and ISO dates. No key may repeat.

    The rows go in one statement. `executemany` would give up the interpreter's lock at every row, and wait behind a
    page view to get it back.
    """
    if not rows:
        return
    connection = connections[settings.RESULTS_DATABASE]
    quote, key_fields = connection.ops.quote_name, model._meta.pk_fields
    fields = [*key_fields, *(field for field in model._meta.concrete_fields if field not in key_fields)]
    table, columns = quote(model._meta.db_table), [quote(str(field.column)) for field in fields]
    key, listed = columns[: len(key_fields)], ", ".join(columns)
    changes = ", ".join(f"{column} = {merge.format(column=column)}" for column in columns[len(key) :])

    if connection.vendor == "microsoft":
        statement = f"""
        MERGE {table} AS stored USING (VALUES {{rows}}) AS excluded ({listed})
        ON {" AND ".join(f"stored.{column} = excluded.{column}" for column in key)}
        {f"WHEN MATCHED THEN UPDATE SET {changes}" if changes else ""}
        WHEN NOT MATCHED THEN INSERT ({listed}) VALUES ({", ".join(f"excluded.{column}" for column in columns)})
        OPTION (LOOP JOIN);
        """
        write_rows(BulkStatement("", statement), rows)
        return

    if connection.vendor == "postgresql":
        source = f"SELECT * FROM unnest({', '.join(f'%s::{field.db_type(connection)}[]' for field in fields)})"
        # Written out here, an array costs a fraction of what the driver takes to adapt a list.
        parameters = ["{" + ",".join(map(str, column)) + "}" for column in zip(*rows, strict=True)]
    else:
        cells = ", ".join(f"json_extract(value, '$[{index}]')" for index in range(len(fields)))
        source = f"SELECT {cells} FROM json_each(%s) WHERE true"  # Without a WHERE, the ON below would begin a join.
        parameters = [json.dumps(rows, separators=(",", ":"))]
    action = f"DO UPDATE SET {changes}" if changes else "DO NOTHING"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} AS stored ({listed}) {source} ON CONFLICT ({', '.join(key)}) {action}", parameters
        )


class Ordinal(Func):
    """A date as the number that Python's `toordinal` gives it."""

    output_field = IntegerField()
    templates = {
        "sqlite": "CAST(julianday(%(expressions)s) - 1721424.5 AS INTEGER)",
        "postgresql": "(%(expressions)s - DATE '0001-01-01' + 1)",
        "microsoft": "(DATEDIFF(day, CAST('0001-01-01' AS date), %(expressions)s) + 1)",
    }

    def as_sql(self, compiler: Any, connection: Any, *arguments: Any, **context: Any) -> Any:
        return super().as_sql(compiler, connection, template=self.templates[connection.vendor])


def read_columns(rows: QuerySet[Any, Any], width: int) -> list[Ints]:
    """Run a `values_list` of `width` whole numbers, none of them NULL, and return an array for each column.

    Each column comes back as one text. Fetching rows would wait behind a page view at each, as in `upsert`.
    """
    connection = connections[rows.db]
    joined = {"sqlite": "group_concat({})", "postgresql": "string_agg({}::text, ',')"}.get(connection.vendor)
    if not joined:
        return list(np.array(list(rows), np.int64).reshape(-1, width).T)
    query, parameters = rows.query.get_compiler(rows.db).as_sql()
    names = [f"c{number}" for number in range(width)]
    texts = ", ".join(map(joined.format, names))
    with connection.cursor() as cursor:
        cursor.execute(f"WITH found ({', '.join(names)}) AS ({query}) SELECT {texts} FROM found", parameters)
        return [np.fromstring(text or "", np.int64, sep=",") for text in cursor.fetchone()]


def cluster_by_key(editor: BaseDatabaseSchemaEditor, model: Any) -> None:
    """Have SQLite keep a new table in the order of its primary key, which would otherwise be a second copy of it."""
    if editor.connection.vendor == "sqlite":
        create, parameters = editor.table_sql(model)
        editor.execute(f"DROP TABLE {editor.quote_name(model._meta.db_table)}")
        editor.execute(f"{create} WITHOUT ROWID", parameters or None)
