"""A private copy of the catalogue, on which a change can be tried.

Making the change in the real database and rolling it back would keep every other writer waiting, and on a database
server it would use up row ids. The copy is a temporary SQLite file whatever the real database is. SQLite unlinks it
as it opens it, so not even a crash leaves it behind.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.utils import ConnectionHandler

from directories.models import StoredImage
from links.database.backends import backend_for
from links.models import Build, Pointer

TEMPORARY_FILE = {"ENGINE": "common.databases.sqlite3", "NAME": "file:"}  # A URI with no path.
ROWS_AT_ONCE = 2_000
# Every driver gives the values of these fields as SQLite takes them.
PLAIN_FIELDS = models.CharField | models.TextField | models.IntegerField | models.FloatField | models.BooleanField


@contextmanager
def scratch_catalogue(published: Build | None) -> Iterator[None]:
    """Send this thread's queries to a copy of the catalogue, in which `published` is the published build.

    The block's writes are never committed, so nothing that waits for a commit happens: no withdrawal and no mail.
    """
    scratch = ConnectionHandler({DEFAULT_DB_ALIAS: dict(TEMPORARY_FILE)})[DEFAULT_DB_ALIAS]
    real = {alias: connections[alias] for alias in (DEFAULT_DB_ALIAS, settings.LINKS_DATABASE)}
    try:
        _fill(scratch, published)
        for alias in real:
            connections[alias] = scratch
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
    finally:
        for alias, connection in real.items():
            connections[alias] = connection
        scratch.close()


def _fill(scratch: Any, published: Build | None) -> None:
    """Copy the catalogue as it is at one moment. Its history comes too, because an import consults it."""
    catalogue = apps.get_app_config("directories").get_models(include_auto_created=True)
    tables: list[Any] = [model for model in catalogue if not model._meta.proxy]
    with scratch.schema_editor(atomic=False) as editor:
        for model in [*tables, Build, Pointer]:
            if not model._meta.auto_created:  # The table of a many-to-many field is made with its model's.
                editor.create_model(model)
        scratch.connection.execute("BEGIN")
        with backend_for(DEFAULT_DB_ALIAS).reading():
            for model in tables:
                _insert(scratch, model, _stored_rows(model))
        if published:  # An import compares with it, to see whether to hold a withdrawal.
            wanted = {"pk": published.pk, "pages": published.pages, "snapshot": published.snapshot}
            _insert(scratch, Build, [_row_of(Build(**wanted, started_at=published.started_at))])
            _insert(scratch, Pointer, [_row_of(Pointer(pk=1, published_id=published.pk))])
        scratch.connection.commit()


def _columns(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not field.generated]


def _row_of(instance: models.Model) -> list[Any]:
    return [getattr(instance, field.attname) for field in _columns(type(instance))]


def _stored_rows(model: type[models.Model]) -> Iterator[tuple[Any, ...]]:
    """Read a table's rows. Images come without their bytes, which neither an import nor a snapshot reads."""
    selected = [
        models.Value(b"", models.BinaryField()) if model is StoredImage and field.name == "content" else field.attname
        for field in _columns(model)
    ]
    return model._base_manager.order_by().values_list(*selected).iterator(ROWS_AT_ONCE)


def _insert(scratch: Any, model: type[models.Model], rows: Iterable[Iterable[Any]]) -> None:
    """Insert rows that have a value for each column, their ids included."""
    fields, quote = _columns(model), scratch.ops.quote_name
    to_convert = [
        (position, field)
        for position, field in enumerate(fields)
        if not (field.is_relation or isinstance(field, PLAIN_FIELDS))
    ]

    def converted(row: Iterable[Any]) -> list[Any]:
        values = list(row)
        for position, field in to_convert:
            values[position] = field.get_db_prep_save(values[position], scratch)
        return values

    names, marks = ", ".join(quote(field.column) for field in fields), ", ".join("?" * len(fields))
    statement = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({marks})"
    with scratch.wrap_database_errors:
        scratch.connection.executemany(statement, map(converted, rows))
