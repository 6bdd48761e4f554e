"""The interface that each database implements, so that a build can read and write millions of rows quickly."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from django.core.management.color import no_style
from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Model, QuerySet
from numpy.typing import NDArray

from links.arrays import Ints
from links.graph import ids
from links.graph.entries import LinkRows

Rows = Mapping[str, NDArray[Any]]  # Column name to integers or booleans, all of one length.


def count_rows(rows: Rows) -> int:
    """Return the number of rows, which is the length of any column."""
    first_column = next(iter(rows.values()))
    return len(first_column)


class Backend(ABC):
    """Bulk reads and writes, transactions and the build lock, on one connection."""

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection

    def table(self, model: type[Model]) -> str:
        """Return the name of a model's table, quoted for SQL."""
        return self.connection.ops.quote_name(model._meta.db_table)

    def names(self, columns: Sequence[str] | Rows) -> str:
        """Return these column or index names, quoted for SQL and separated by commas."""
        return ", ".join(map(self.connection.ops.quote_name, columns))

    @abstractmethod
    def insert(self, model: type[Model], rows: Rows) -> None:
        """Add rows as part of the current transaction. They must be in the order of the primary key."""

    def insert_links(self, model: type[Model], links: LinkRows) -> None:
        """Add links. This takes most of a first build's time, so a backend may have a quicker way than `insert`."""
        self.insert(model, {**links.columns(), "external": ids.site_of(links.source) != ids.site_of(links.target)})

    @abstractmethod
    def delete(self, model: type[Model], keys: Rows) -> None:
        """Delete the rows that match any of `keys`, which holds the primary key or its first columns."""

    @abstractmethod
    def select(self, model: type[Model], columns: Sequence[str], starts: Ints, span: int) -> dict[str, Ints]:
        """Read the rows whose first column lies in any of some ranges. They come back in no particular order.

        Each range runs from one of `starts` to that plus `span`, inclusive, so a span of 0 reads single values.
        The ranges must be ascending and not overlap. `columns[0]` must be the primary key's first column.
        """

    def read(self, rows: QuerySet, columns: Sequence[str]) -> dict[str, Ints]:
        """Read integer columns of the rows that a query finds, in no particular order."""
        found = np.array(list(rows.order_by().values_list(*columns)), np.int64).reshape(-1, len(columns))
        return dict(zip(columns, found.T, strict=True))

    @abstractmethod
    def try_lock(self) -> AbstractContextManager[bool]:
        """Take the build lock if it is free, without waiting, and yield whether it was taken.

        The lock must free itself if this process dies. It must survive `connections.close_all()`, which a build
        calls before it starts its workers.
        """

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """Make the block's reads see one state of the database, without blocking any writer."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run the block as the transaction in which one pass is written."""
        with transaction.atomic(self.connection.alias):
            yield

    def empty(self, models: Sequence[type[Model]]) -> None:
        """Delete every row of these tables."""
        ops = self.connection.ops
        ops.execute_sql_flush(ops.sql_flush(no_style(), [model._meta.db_table for model in models]))

    # A backend overrides those of the following hooks that it needs.

    def shape_table(self, editor: BaseDatabaseSchemaEditor, model: type[Model]) -> None:  # noqa: B027
        """Set a new, empty table's storage options that a Django model cannot express. Migrations call this."""

    def shape_inbound_index(self, editor: BaseDatabaseSchemaEditor, model: type[Model]) -> None:  # noqa: B027
        """Make the index of link targets again, if this database needs more than the model says. Migrations call it."""

    def after_starting_workers(self) -> None:  # noqa: B027
        """Called in the command's own process, whose connections are closed, once its workers have been forked."""

    def before_first_load(self) -> None:  # noqa: B027
        """Prepare the empty tables for the first build. This is called again if that build crashed."""

    def after_first_load(self) -> None:  # noqa: B027
        """Restore what `before_first_load` removed, before the first build is published."""

    def after_build(self) -> None:  # noqa: B027
        """Tidy up after a build has been published."""
