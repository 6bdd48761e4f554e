"""The steps that all the tables share: cleaning cells, refusing repeated ids, and finding missing rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tables import Row

from ..bulk import Values
from ..domains import clean_domain
from ..errors import Cause, InvalidValue
from .files import Sheet
from .formats import FORMATS
from .plan import ImportPlan, Problem

# For each column, the function that turns a cell's text into a value or raises `InvalidValue`.
Cleaners = Mapping[str, Callable[[str], Any]]

CUT_OFF = (
    "it is cut off: it is the last row, is shorter than all the others and has no line end; "
    "get the whole file, or end the line if the row is complete"
)
AS_BRANCHES = "import the rows as branches (--branches)"


@dataclass(slots=True)
class IncomingRow:
    """A row of a file on its way to being accepted or refused. Any step refuses it by adding to its `errors`."""

    file: str  # Empty for a row from a form or the API.
    raw: Row  # Its number, and its cells as they were typed.
    values: Values  # The cells that could be cleaned, by column.
    errors: list[str]  # Those that blame a column are a `Cause`.
    key: str = ""  # Empty while nothing says which row of the catalogue it is. A branch has its customer's.
    is_branch: bool = False
    branch_key: str = ""

    @property
    def cells(self) -> dict[str, str]:
        """Its cells as they were typed, without those that it lacks."""
        if not self.raw.absent:
            return self.raw.cells
        return {column: text for column, text in self.raw.cells.items() if column not in self.raw.absent}

    def refused_if_invalid(self) -> "_Refusing":
        """Return a context that refuses this row if its block raises `InvalidValue`."""
        return _Refusing(self.errors)

    def problem(self, cause: str) -> Problem:
        """Return an error or a warning that points to this row."""
        return Problem(self.file, self.raw.number, cause)

    def location_from(self, other: "IncomingRow") -> str:
        """Say where this row is, for a message about `other`: "row 7", or "row 7 of west.csv" across files."""
        if self.file == other.file:
            return f"row {self.raw.number}"
        return f"row {self.raw.number} of {self.file}"


@dataclass(slots=True)
class _Refusing:
    """Turns an `InvalidValue` into an error. Every row passes through one, and `contextmanager` costs much more."""

    errors: list[str]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, InvalidValue):
            self.errors.append(error.cause)
        return isinstance(error, InvalidValue)


def one_of(*choices: str, blank: str = "", blank_words: Iterable[str] = ()) -> Callable[[str], str]:
    """Return a cleaner that accepts the `choices` in any letter case.

    An empty cell gives `blank`, and so does each of the `blank_words`.
    """
    meanings = {choice: choice for choice in choices} | dict.fromkeys(["", *blank_words], blank)

    def clean(text: str) -> str:
        meaning = meanings.get(text.lower())
        if meaning is None:
            raise InvalidValue(f"“{text[:40]}” is not {', '.join(choices[:-1])} or {choices[-1]}")
        return meaning

    return clean


def clean_rows(
    sheets: Iterable[Sheet], cleaners: Cleaners, sync: bool, may_be_empty: Iterable[str] = ()
) -> list[IncomingRow]:
    """Clean the cells that have a cleaner. Each that is invalid, or required and empty, gives its row an error.

    A cell that a short row lacks gives no value, like a column that the file lacks. `may_be_empty` names the required
    columns whose empty cells the caller judges.
    """
    rows = []
    for sheet in sheets:
        required = set(FORMATS[sheet.table_name].required).difference(may_be_empty)
        columns = [(name, cleaners[name], name in required) for name in sheet.table.columns if name in cleaners]
        for raw in sheet.table.rows:
            if raw.fault:
                rows.append(IncomingRow(sheet.name, raw, {}, [f"it {raw.fault}"]))
                continue
            if sync and raw.looks_cut_off:
                rows.append(IncomingRow(sheet.name, raw, {}, [CUT_OFF]))
                continue
            values: Values = {}
            errors: list[str] = []
            for column, clean, is_required in columns:
                if column in raw.absent and not is_required:
                    continue
                text = raw.cells[column]
                try:
                    value = "" if is_required and not text else clean(text)
                except InvalidValue as error:
                    errors.append(Cause(f"{column}: {error}", column, str(error)))
                    continue
                values[column] = value
                if is_required and value == "":  # Cleaning also empties a cell of invisible characters.
                    errors.append(Cause(f"{column} is empty", column))
            rows.append(IncomingRow(sheet.name, raw, values, errors, values.get("id", "")))
    return rows


def refuse_repeats(
    rows: Sequence[IncomingRow],
    describe_key: Callable[[IncomingRow], str],
    *,
    key: Callable[[IncomingRow], Hashable] = lambda row: row.key,
    advice: Callable[[IncomingRow], str] = lambda row: "",
) -> None:
    """Refuse the rows that share a key, since nothing says which is right. Of exact copies, the first stays."""
    keys = list(filter(None, map(key, rows)))
    if len(set(keys)) == len(keys):
        return

    def refuse(row: IncomingRow, where: str) -> None:
        row.errors.append("; ".join(filter(None, [f"duplicate {describe_key(row)}, also in {where}", advice(row)])))

    rows_by_key = defaultdict(list)
    for row in filter(key, rows):
        rows_by_key[key(row)].append(row)
    for first, *others in rows_by_key.values():
        if any(other.raw.cells != first.raw.cells for other in others):
            more = f" and {len(others) - 1} more" if len(others) > 1 else ""
            refuse(first, others[0].location_from(first) + more)
        for other in others:
            refuse(other, first.location_from(other))


def report_refused(plan: ImportPlan, kind: str, rows: Sequence[IncomingRow]) -> None:
    """Add to the plan one error for each refused row. Call this once all checks have run."""
    problems = [row.problem("; ".join(row.errors)) for row in rows if row.errors]
    plan.errors += problems
    plan.faults += [row.problem(cause) for row in rows for cause in row.errors]
    plan.refused[kind] += len(problems)


def accepted(rows: Sequence[IncomingRow]) -> list[IncomingRow]:
    """Return the rows that no check has refused so far."""
    return [row for row in rows if not row.errors]


def missing_from(rows: Sequence[IncomingRow], stored_by_key: Mapping[str, Values]) -> list[Values]:
    """Return the stored rows that the files do not mention. A refused row counts as a mention."""
    keys = {row.key for row in rows}
    missing = [stored for key, stored in stored_by_key.items() if key not in keys]
    # A refused row whose id is unreadable may be any stored row that one of its cells names.
    mentions = {name for row in rows if not row.key for name in names_in(row.raw)}
    if not mentions:
        return missing
    return [stored for stored in missing if mentions.isdisjoint(names_of(stored))]


def names_in(raw: Row) -> Iterator[str]:
    """Yield each cell as the id, name or domain that it might be."""
    for cell in raw.cells.values():
        if cell:
            yield cell.casefold()
            with suppress(InvalidValue):
                yield clean_domain(cell)


def names_of(stored: Values) -> list[str]:
    """Return the texts by which a cell might name a stored row."""
    name = stored.get("name", "").casefold()
    # An unquoted comma, the usual reason for a faulty row, cuts the name short.
    name_before_comma = name.partition(",")[0]
    return [stored["key"].casefold(), stored.get("domain", ""), name, name_before_comma]
