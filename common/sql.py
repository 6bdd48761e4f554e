"""Reads and writes many rows without a model instance for each, and limits a query, on every database.

Use these in place of `cursor.executemany`. SQL Server's driver gives a whole column the type of one of its values,
so it sends "寿司" as "??" beside a longer ASCII name, and crashes on an int among floats. It types each parameter of a
single `execute` rightly, so there the rows go many to a statement. Other databases are quickest with `executemany`.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet

SQLRow = Sequence[Any]  # Values that the driver takes as they are.

ROWS_A_FETCH = 500  # Few enough to stay in the processor's cache while they are turned into columns.
SQL_SERVER_PARAMETERS = 2_000  # A statement may have 2,100, and the driver adds some of its own.
SQL_SERVER_ROWS = 1_000  # The most that an INSERT may list, and too few for it to lock the whole table.


class BulkStatement(NamedTuple):
    """One change, written in two ways that take the same values in the same order."""

    for_one_row: str  # Has a `%s` for each value.
    for_sql_server: str  # Has `{rows}` after a VALUES.


def read_columns(rows: QuerySet, *names: str) -> dict[str, list[Any]]:
    """Return what `rows.values(*names)` would, column by column. With no names, return all the model's columns.

    Django converts flags and JSON cell by cell, which takes longer than the query. This converts each distinct value
    once, so rows with equal JSON share one list or dictionary, and nobody may change it in place.
    """
    names = names or tuple(field.attname for field in rows.model._meta.concrete_fields)
    compiler: Any = rows.values_list(*names).query.get_compiler(rows.db)
    columns: list[list[Any]] = [[] for _ in names]
    for batch in compiler.execute_sql(chunk_size=ROWS_A_FETCH):
        for column, values in zip(columns, zip(*batch, strict=True), strict=True):
            column.extend(values)
    selected = [expression for expression, *_ in compiler.select]
    for position, (converters, expression) in compiler.get_converters(selected).items():
        converted = {value: value for value in set(columns[position])}
        for convert in converters:
            converted = {raw: convert(value, expression, compiler.connection) for raw, value in converted.items()}
        columns[position] = list(map(converted.__getitem__, columns[position]))
    return dict(zip(names, columns, strict=True))


def read_rows(rows: QuerySet, *names: str) -> list[dict[str, Any]]:
    """Return what `rows.values(*names)` would, as quickly as `read_columns` and with the same sharing."""
    columns = read_columns(rows, *names)
    return list(map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True))))


def insert_rows(model: type[Model], columns: Sequence[str], rows: Sequence[SQLRow]) -> None:
    """Insert rows, each of which has a value for each of the columns."""
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    start = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) VALUES "
    write_rows(BulkStatement(f"{start}({', '.join(['%s'] * len(columns))})", start + "{rows}"), rows)


def update_rows(model: type[Model], columns: Sequence[str], rows: Sequence[SQLRow]) -> None:
    """Set the columns of stored rows. Each row has a value for each column, and then its id. No id may repeat."""
    connection = connections[DEFAULT_DB_ALIAS]
    quote = connection.ops.quote_name
    table, names = quote(model._meta.db_table), [quote(column) for column in columns]
    statement = BulkStatement(
        f"UPDATE {table} SET {', '.join(f'{name} = %s' for name in names)} WHERE id = %s",
        f"UPDATE stored SET {', '.join(f'{name} = given.{name}' for name in names)} "
        f"FROM (VALUES {{rows}}) AS given ({', '.join(names)}, id) JOIN {table} AS stored ON stored.id = given.id "
        "OPTION (LOOP JOIN, FORCE ORDER)",  # Look each row up, since a scan would lock the others too.
    )
    # SQL Server would take a column of bare NULLs for integers, which it does not convert to dates.
    types = {field.column: field.db_type(connection) for field in model._meta.concrete_fields}
    write_rows(statement, rows, nulls=[f"CAST(NULL AS {types[column]})" for column in (*columns, "id")])


def write_rows(statement: BulkStatement, rows: Sequence[SQLRow], nulls: Sequence[str] = ()) -> None:
    """Run a statement for all the rows. `nulls` says how to write each column's NULL for SQL Server."""
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor != "microsoft":
            cursor.executemany(statement.for_one_row, rows)
            return
        width = len(rows[0])
        at_once = min(SQL_SERVER_ROWS, SQL_SERVER_PARAMETERS // width)
        for start in range(0, len(rows), at_once):
            batch = rows[start : start + at_once]
            listed = ", ".join(_placeholders(row, nulls or ["NULL"] * width) for row in batch)
            parameters = [value for row in batch for value in row if value is not None]
            cursor.execute(statement.for_sql_server.format(rows=listed), parameters)


def _placeholders(row: SQLRow, nulls: Sequence[str]) -> str:
    """Return a row as VALUES lists it. NULL is no parameter, or the driver would ask the server to guess its type."""
    cells = [null if value is None else "%s" for value, null in zip(row, nulls, strict=True)]
    return f"({', '.join(cells)})"


def first_rows_sql(ordered: QuerySet, count: int) -> tuple[str, Sequence[Any]]:
    """Return the SQL and parameters for the first rows of an ordered queryset, even one that is a union.

    mssql-django leaves out the limit of a sliced union, and so reads every row.
    """
    if connections[ordered.db].vendor != "microsoft":
        return ordered[:count].query.get_compiler(ordered.db).as_sql()
    sql, parameters = ordered.query.get_compiler(ordered.db).as_sql()
    sql = sql.removesuffix(" OFFSET 0 ROWS")  # It adds this to some ordered queries.
    return f"{sql} OFFSET 0 ROWS FETCH FIRST {count:d} ROWS ONLY", parameters
