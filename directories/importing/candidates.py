"""A site as the accepted rows would have it, before it is compared with what is stored."""

from dataclasses import dataclass, field
from typing import Any

from ..bulk import Values
from ..errors import Cause
from .plan import Problem
from .rows import IncomingRow


@dataclass(slots=True)
class PlannedBranch:
    """A branch of a customer, and the values that it should have."""

    row: IncomingRow | None  # None if no accepted row is this branch.
    stored: Values  # Empty for a new branch.
    values: Values

    def will_have(self, column: str) -> object:
        return self.values[column] if column in self.values else self.stored.get(column)

    @property
    def is_open(self) -> bool:
        return self.will_have("status") == "open"


@dataclass(slots=True)
class Candidate:
    """A site whose rows are valid by themselves. It may yet lose its domain to another site.

    Where the values of a candidate or of its branches set `withdrawal_held`, that stands only if the import as
    a whole turns out to be a mass withdrawal. `departures` decides.
    """

    kind: str  # "customer" or "directory".
    rows: list[IncomingRow]  # One, unless they are read as branches.
    stored: Values  # The site as it is now. Empty for a new site.
    values: Values = field(default_factory=dict)  # For a row that is not read as a branch, its one branch's too.
    branches: list[PlannedBranch] = field(default_factory=list)  # Those that `values` does not speak for.
    keyword_rows: list[IncomingRow] = field(default_factory=list)  # The rows whose keywords it gets.
    keeps_keywords: bool = False  # Its rows cannot list all its keywords, so the stored ones stay in use.
    names_retired: bool = False  # It comes from a form, which shows retired keywords, so one that it lacks goes.
    warnings: list[Problem] = field(default_factory=list)  # Reported only if it is accepted.

    @property
    def row(self) -> IncomingRow:
        """The row that messages about the whole site point to."""
        return self.rows[0]

    def will_have(self, column: str, default: Any = None) -> Any:
        return self.values[column] if column in self.values else self.stored.get(column, default)

    def warn(self, cause: str) -> None:
        self.warnings.append(self.row.problem(cause))

    def refuse(self, cause: str, column: str = "") -> None:
        """Refuse all its rows, and blame a column if one is given or the cause has one."""
        for row in self.rows:
            row.errors.append(Cause(cause, column) if column else cause)
