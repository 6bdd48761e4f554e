"""Turns typed fields into the cells of a file's row, so that the importer's readers can take them."""

import re
from collections.abc import Mapping

from tables import Row, Table

from ..errors import InvalidValue
from ..importing.branch_values import BRANCH_CELLS
from ..importing.formats import EXTRA_PREFIX, FORMATS, TABLE_NAMES
from ..importing.sheets import Sheet
from .types import FieldProblem, FieldValue, RowKind

LISTS = frozenset({"categories", "keywords", "localities", "photos"})
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # JSON can spell a NUL or half a character.


def _columns(table_name: str) -> list[str]:
    return [name for name in FORMATS[table_name].all_columns if name not in ("id", "branch_id")]


# The fields of each kind of row. A customer or a directory also takes `x_…` fields.
FIELDS: dict[RowKind, tuple[str, ...]] = {
    "customer": tuple(_columns("customers")),
    "branch": ("name", "domain", "status", *BRANCH_CELLS),  # Its `domain` is its own web page.
    "directory": (*_columns("directories"), "status"),
    "keyword": (*_columns("keywords"), "status"),
    "text": tuple(_columns("texts")),
}


def cell_of(name: str, value: FieldValue) -> str:
    """Return the text that a file would have for a field's value, or raise `InvalidValue`."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        if name not in LISTS:
            raise InvalidValue("give one value, not a list")
        items = [cell_of("", item) for item in value]
        if any("|" in item for item in items):
            raise InvalidValue("an item holds a “|”, which separates lists; give each item by itself")
        return "|".join(items)
    text = str(value).strip()
    if _UNSTORABLE.search(text):
        raise InvalidValue("it holds a character that cannot be stored")
    return text


def cells_of(
    index: int, kind: RowKind, fields: Mapping[str, FieldValue], problems: list[FieldProblem]
) -> dict[str, str]:
    """Return a row's cells. Leave out each field that is unknown or can be no cell, and add it to `problems`."""
    cells = {}
    for name, value in fields.items():
        is_extra = kind in ("customer", "directory") and name.startswith(EXTRA_PREFIX)
        try:
            if name not in FIELDS[kind] and not is_extra:
                raise InvalidValue(f"a {kind} has no such field")
            cells[name] = cell_of(name, value)
        except InvalidValue as error:
            problems.append(FieldProblem(index, name, str(error)))
    return cells


def sheet_of(index: int, kind: RowKind, cells: dict[str, str]) -> Sheet:
    """Return a file of this one row. Messages count rows from 0, as `FieldProblem` does."""
    table = Table(list(cells), [Row(index, cells)], ignored=[], headings=list(cells))
    return Sheet("", TABLE_NAMES.get(kind, "customers"), table)
