"""Inserts, updates and deletes many rows, without a model instance or a CASE expression for each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

from common.sql import insert_rows, read_rows, update_rows

M = TypeVar("M", bound=models.Model)
Values = dict[str, Any]  # One row's values, by column.
IN_LIST_LIMIT = 900  # Under the parameter limits of old SQLite (999) and of SQL Server (2,100).
MANY_ROWS = 5_000


def insert(model: type[models.Model], rows: Sequence[Values]) -> None:
    """Insert rows given by attribute name. An attribute that is left out takes its default."""
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = []
    for field in fields:
        default = field.get_default()
        column = [row.get(field.attname, default) for row in rows]
        if isinstance(field, models.JSONField | models.DateField):
            column = [field.get_db_prep_save(value, connection) for value in column]
        columns.append(column)
    insert_rows(model, [str(field.column) for field in fields], list(zip(*columns, strict=True)))


def create(rows: list[M]) -> list[M]:
    """Save new rows of one model and return them with their ids, which `bulk_create` omits on SQL Server."""
    if rows and connections[DEFAULT_DB_ALIAS].features.can_return_rows_from_bulk_insert:
        type(rows[0])._base_manager.bulk_create(rows)
    else:
        for row in rows:
            row.save(force_insert=True)
    return rows


def update(model: type[models.Model], rows: Mapping[int, Values]) -> None:
    """Set text, number, boolean and JSON columns, by row id. Rows that set the same columns share a statement."""
    connection = connections[DEFAULT_DB_ALIAS]
    json_fields = {field.attname: field for field in model._meta.concrete_fields if isinstance(field, models.JSONField)}
    parameters_by_columns = defaultdict(list)
    for row_id, values in rows.items():
        if values:
            parameters = [
                json_fields[name].get_db_prep_save(value, connection) if name in json_fields else value
                for name, value in values.items()
            ]
            parameters_by_columns[tuple(values)].append((*parameters, row_id))
    for columns, parameter_rows in parameters_by_columns.items():
        update_rows(model, columns, parameter_rows)


def delete(rows: models.QuerySet, field: str, values: Iterable[object]) -> None:
    """Delete those of `rows` whose `field` is among `values`, in batches that every database accepts."""
    values = list(values)
    for start in range(0, len(values), IN_LIST_LIMIT):
        rows.filter(**{f"{field}__in": values[start : start + IN_LIST_LIMIT]}).delete()


def among(rows: models.QuerySet, field: str, values: Collection[Any] | None) -> Iterator[Any]:
    """Yield those of `rows` whose `field` is among `values`, or all of them if that is `None`."""
    return chain.from_iterable(_batches(rows, field, values))


def values_among(rows: models.QuerySet, field: str, values: Collection[Any] | None, *names: str) -> list[Values]:
    """Return the named values, or all, of the rows that `among` would yield. They are read by `read_rows`."""
    return [row for batch in _batches(rows, field, values) for row in read_rows(batch, *names)]


def _batches(rows: models.QuerySet, field: str, values: Collection[Any] | None) -> Iterator[models.QuerySet]:
    if values is None:
        yield rows
        return
    ordered = sorted(values)
    for start in range(0, len(ordered), IN_LIST_LIMIT):
        yield rows.filter(**{f"{field}__in": ordered[start : start + IN_LIST_LIMIT]})


def unless_many(values: Collection[Any]) -> Collection[Any] | None:
    """Return the values for `among`, or `None` if they are so many that reading all rows is quicker."""
    return values if len(values) <= MANY_ROWS else None


def ids_by_key(rows: models.QuerySet, keys: Collection[str]) -> dict[str, int]:
    """Return the row ids of these keys, and perhaps of others."""
    return dict(among(rows.values_list("key", "id"), "key", unless_many(keys)))


def last_id(model: type[models.Model]) -> int:
    """Return the highest id in the model's table, or 0 if it is empty."""
    return model._base_manager.aggregate(last=models.Max("id"))["last"] or 0
