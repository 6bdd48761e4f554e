"""What the service takes, returns and raises."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from ..errors import CatalogueRefusal

RowKind = Literal["customer", "branch", "directory", "keyword", "text"]
FieldValue = str | int | float | bool | date | Sequence[str] | None


@dataclass(frozen=True)
class RowWrite:
    """A row to add or change. Its fields are named as the files' columns are.

    A field that is left out keeps its value, and `None` empties it. Emptying a text's words removes the text.
    """

    kind: RowKind
    id: str  # The operator's id, or a keyword's phrase. A text has none: its site, keyword and locality identify it.
    fields: Mapping[str, FieldValue]
    customer: str = ""  # The id of a branch's customer.
    must_exist: bool = False  # Never add the row, and never change its status unasked.


@dataclass(frozen=True)
class OptOutsWrite:
    """A customer's opt-outs. Each has a `direction`, and any of `directory`, `reason`, `starts_on` and `ends_on`."""

    customer: str
    opt_outs: Sequence[Mapping[str, FieldValue]]
    replace: bool = True  # Lift those that it has and that are not among these.


class FieldProblem(NamedTuple):
    """An error or a warning, with the row and the field that it is about."""

    row: int  # Its index among those given.
    field: str  # Empty if it is about the whole row.
    message: str


@dataclass(frozen=True)
class Written:
    """What became of one row, or would in a dry run."""

    row_id: int | None  # None for a new row in a dry run, and for the removal of a text that is not there.
    created: bool
    changed: bool
    warnings: list[FieldProblem] = field(default_factory=list)


class Refused(CatalogueRefusal):
    """Some rows are wrong, so none was written."""

    def __init__(self, problems: Sequence[FieldProblem]) -> None:
        super().__init__("; ".join(problem.message for problem in problems))
        self.problems = list(problems)


class NotFound(Refused):
    """All that is wrong is that rows which must exist do not."""


class Busy(CatalogueRefusal):
    """The database or the catalogue's lock could not be had in time. Nothing was written."""
