"""What an import would do, worked out in full before anything is written."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from common.countries import country_name

from ..bulk import Values
from ..holds import Held
from ..models.branches import branch_label
from ..models.history import BOOKKEEPING, differences
from .formats import TABLE_NAMES


class Problem(NamedTuple):
    """An error or a warning, with the place in the files that it is about."""

    file: str
    row: int  # 0 when it is about the whole file.
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, row {self.row}: {self.cause}" if self.row else f"{self.file}: {self.cause}"


@dataclass(slots=True)
class Edit:
    """A row to add, or the values of a stored row that are to change.

    Beside its model's columns, `old` and `new` may hold `category`, `categories`, `keywords`, `opt_out`,
    `localities` and `locality_keys`. These give names or keys, because the rows may be new and have no id yet.
    A customer's edit also holds the values of its one branch, unless its rows were read as branches.
    """

    kind: str  # "locality", "keyword", "directory", "customer", "branch" or "text".
    key: str
    label: str  # What reports and the history call the row.
    action: str  # "added", "changed" or "retired"; or "unchanged", when only bookkeeping differs.
    row_id: int | None  # None for a new row, until it is inserted.
    old: Values
    new: Values
    customer_key: str = ""  # Of a branch.

    def differences(self) -> list[tuple[str, str, str]]:
        """Return the name, old value and new value of each field that changes. An added row has none."""
        return differences(self.old, self.new) if self.old else []


class Tally(NamedTuple):
    """How many rows of one table had each outcome."""

    table_name: str
    added: int
    changed: int
    retired: int
    unchanged: int
    refused: int

    @property
    def total(self) -> int:
        return self.added + self.changed + self.retired + self.unchanged + self.refused

    def __str__(self) -> str:
        return (
            f"{self.table_name}: {self.added:,} added, {self.changed:,} changed, {self.retired:,} retired, "
            f"{self.unchanged:,} unchanged, {self.refused:,} refused"
        )


@dataclass
class ImportPlan:
    """The edits that an import would make, and the errors and warnings that it met."""

    edits: list[Edit] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)  # One for each refused row.
    faults: list[Problem] = field(default_factory=list)  # The same, with one for each of a row's causes.
    warnings: list[Problem] = field(default_factory=list)
    unchanged: Counter[str] = field(default_factory=Counter)  # Rows, by kind.
    refused: Counter[str] = field(default_factory=Counter)  # Rows, by kind.
    category_spellings: dict[str, str] = field(default_factory=dict)  # For new categories, by lower-case name.
    held: Held = field(default_factory=Held)  # What is held after this import of sites.
    gazetteer_towns: dict[str, int] = field(default_factory=dict)  # How many built-in localities each country gets.
    applied: bool = False

    def compare(
        self,
        kind: str,
        label: str,
        stored: Values | None,
        wanted: Values,
        *,
        retiring: bool = False,
        absent: bool = False,
    ) -> None:
        """Add the edit, if one is needed, that gives the `stored` row the `wanted` values.

        With no stored row, the edit adds one. Columns that `wanted` leaves out keep their values.
        `retiring` says that the row is in no file, and that `wanted` takes it out of use. `absent` says only the first.
        """
        if stored is None:
            self.edits.append(Edit(kind, wanted["key"], label, "added", None, {}, wanted))
            return
        if wanted.items() <= stored.items():  # Every wanted value is stored already.
            if not (retiring or absent):  # Only the files' rows are counted as unchanged.
                self.unchanged[kind] += 1
            return

        new = {name: value for name, value in wanted.items() if stored[name] != value}
        old = {name: stored[name] for name in new}
        if BOOKKEEPING.issuperset(new):
            action = "unchanged"
            self.unchanged[kind] += 1
        else:
            action = "retired" if retiring else "changed"
        self.edits.append(Edit(kind, (stored | new)["key"], label, action, stored["id"], old, new))

    def compare_branch(self, customer: Values, stored: Values | None, wanted: Values, *, absent: bool) -> None:
        """Do as `compare` does for a branch. `customer` has the key and the name that its customer will have."""
        label = branch_label(customer["name"], (stored or {}) | wanted)
        closing = stored is not None and stored["status"] == "open" and wanted.get("status") == "closed"
        edits_before = len(self.edits)
        self.compare("branch", label, stored, wanted, absent=absent, retiring=absent and closing)
        for edit in self.edits[edits_before:]:
            edit.customer_key = customer["key"]

    @property
    def gazetteer_notice(self) -> str:
        """The sentence that says which built-in localities are added, or nothing if none are."""
        counts = [f"{country_name(country)} ({count:,})" for country, count in self.gazetteer_towns.items()]
        return f"The built-in gazetteer supplies the localities of: {', '.join(counts)}." if counts else ""

    @property
    def changes(self) -> list[Edit]:
        """The edits that staff would call changes. The gazetteer's thousands of rows are not among them."""
        return [edit for edit in self.edits if edit.action != "unchanged" and not edit.new.get("built_in")]

    def tallies(self) -> list[Tally]:
        """Return the counts of each table that has anything to count."""
        edits = Counter((edit.kind, edit.action) for edit in self.edits)
        tallies = [
            Tally(
                table_name,
                added=edits[kind, "added"],
                changed=edits[kind, "changed"],
                retired=edits[kind, "retired"],
                unchanged=self.unchanged[kind],
                refused=self.refused[kind],
            )
            for kind, table_name in (TABLE_NAMES | {"branch": "branches"}).items()
        ]
        return [tally for tally in tallies if tally.total]

    def fingerprint(self) -> str:
        """Return a hash that two plans share only if they would do the same."""
        return hashlib.sha256(repr((self.edits, self.errors)).encode()).hexdigest()
