"""Reads a file as one of our tables, so that its rows have our columns whoever wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from common.hours import DAY_NAMES
from tables import Row, Table, comparable, read_table_with

from .joins import Join, Parts, day_of
from .layouts import DAY_COLUMNS
from .matching import ColumnMatch, ColumnMatcher

SWITCH = "the switch “read the new columns”"


@dataclass(frozen=True)
class InputFile:
    """A file as it was given, from disk or from an upload."""

    name: str
    data: bytes
    screen: str = ""  # The table on whose screen it was uploaded by itself, if it was.
    mapping: Mapping[str, str] = field(default_factory=dict)  # The user's column for a header, or "" to ignore it.
    table_name: str = ""  # The table that it holds, if the user has mapped its headers to that table's columns.


@dataclass(frozen=True)
class Sheet:
    """A file that has been read as one of the tables."""

    name: str  # The file's name, for messages.
    table_name: str  # One of FORMATS, such as "customers".
    table: Table
    has_branches: bool = False  # The file itself says that its rows are branches, as if `--branches` were given.
    warnings: Sequence[tuple[int, str]] = ()  # Each has a row's number, or 0 for the whole file, and a cause.
    layout_name: str = ""  # Set if it is read as another product's export.
    columns_by_header: Mapping[str, str] = field(default_factory=dict)  # Empty for a header that is not read.
    has_unknown_headers: bool = False
    list_without_site: bool = False  # A customer with no domain of its own becomes a listing.


def read_sheet(file: InputFile, table_name: str, read_new_columns: bool, *, keep_records: bool = False) -> Sheet:
    """Read a file as the given table, or raise a `TableError`."""
    matcher = ColumnMatcher(table_name, file.mapping, read_new_columns)
    table = read_table_with(matcher, file.data, file.name, keep_faulty=True, keep_records=keep_records)
    match = matcher.match(table.headings)
    warnings = _join_cells(table, match, keep_records)
    warnings += [(0, cause) for cause in _advice(match)]

    settled = match.mapped | match.used
    unread = [position for position, label in enumerate(match.labels) if label and position not in settled]
    waiting = []
    if not read_new_columns:
        with_switch_on = ColumnMatcher(table_name, file.mapping, read_new_columns=True).match(table.headings)
        waiting = sorted(with_switch_on.used.intersection(unread))
    if waiting:
        names = ", ".join(match.labels[position][:40] for position in waiting[:30])
        warnings.append((0, f"these columns are ignored until {SWITCH} is on, unless they are mapped: {names}"))
    table.ignored = [match.labels[position] for position in unread if position not in waiting]

    return Sheet(
        file.name,
        table_name,
        table,
        has_branches=match.has_branches,
        warnings=warnings,
        layout_name=match.layout.name if match.layout else "",
        columns_by_header=match.columns_by_label(),
        has_unknown_headers=bool(unread),
    )


def _advice(match: ColumnMatch) -> list[str]:
    """Return the warnings about what a file's columns leave unsaid."""
    advice = []
    if match.sources.get("hours") is DAY_COLUMNS:
        given = {day_of(match.labels[position]) for position in match.positions["hours"]}
        if lacking := [name for day, name in enumerate(DAY_NAMES) if day not in given]:
            advice.append(f"it has no hours for {', '.join(lacking)}, when every business is taken to be closed")
    if match.layout and not {"keywords", "categories"} & match.positions.keys():
        advice.append(
            "no column gives keywords or categories, without which a customer has no pages; "
            'map one to them, as --map "Industry=keywords" does'
        )
    return advice


def _join_cells(table: Table, match: ColumnMatch, keep_records: bool) -> list[tuple[int, str]]:
    """Fill in the columns that are made of several cells. Return a warning for each that cannot be made."""
    warnings = []
    for column, source in match.sources.items():
        positions = match.positions[column]
        headers = [comparable(table.headings[position]) for position in positions]
        for row in table.rows:
            try:
                text = _joined(row, positions, headers, source.join)
            except ValueError as error:
                text = None
                warnings.append((row.number, f"{column}: {error}, so it is left as it was"))
            row.cells[column] = text or ""
            row.absent = tuple(name for name in row.absent if name != column)
            if text is None:
                row.absent += (column,)
    if match.sources and not keep_records:
        for row in table.rows:
            row.record = ()
    return warnings


def _joined(row: Row, positions: list[int], headers: list[str], join: Join) -> str | None:
    """Join a row's cells. Those that a short row lacks are empty, unless it lacks them all or may be cut off."""
    length = len(row.record)
    if min(positions) >= length or (row.looks_cut_off and max(positions) >= length):
        return None
    if row.fault:  # The row is refused, but its cells still say which stored row it may be.
        return next((row.record[at] for at in positions if at < length and row.record[at]), "")
    cells = [row.record[position] if position < length else "" for position in positions]
    return join(Parts(headers, cells, row.cells.get("country", "")))
