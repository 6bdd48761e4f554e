"""Reads a CSV or XLSX file into a table: the rows below its header, with their cells by column name."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from . import delimited
from .encodings import NOT_TEXT, decode
from .errors import TableError
from .headers import Header, HeaderFinder
from .limits import MAX_BYTES, MAX_ROWS, MAX_SHEET_ROWS
from .writing import unguard

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"  # An XLSX file with a password starts like this too.
_ZIP_SIGNATURE = b"PK\x03\x04"


@dataclass(slots=True)
class Row:
    """One row below the header."""

    number: int  # As a spreadsheet shows it.
    cells: dict[str, str]  # By canonical column name, without surrounding spaces.
    fault: str = ""  # Why the cells cannot be trusted: they may be under the wrong columns, or damaged.
    absent: tuple[str, ...] = ()  # The columns that the row ends before. In `cells` they are empty.
    # Set on a last row that is shorter than all the others and has no line end: the file may stop inside it.
    looks_cut_off: bool = False
    record: Sequence[str] = ()  # All its cells in the file's order, if they were asked for or some are to be joined.


@dataclass
class Table:
    """A file's rows, and what was learnt about the file while reading it."""

    columns: list[str]  # The canonical names found, left to right.
    rows: list[Row]
    ignored: list[str]  # The other headers.
    headings: list[str]  # The whole header, as it was typed.
    guessed_encoding: str = ""  # Set when the file was not Unicode.


def read_table(
    data: bytes,
    name: str,
    columns: Mapping[str, Sequence[str]],
    required: Collection[str],
    *,
    keep_faulty: bool = False,
    keep_records: bool = False,
) -> Table:
    """Read a CSV or XLSX file. `columns` maps each canonical name to the other headers that mean it.

    Headers match whatever their case, spaces and punctuation. A row with more cells than the header, or with a NUL,
    refuses the file, unless `keep_faulty` asks for it to be returned with its `fault` set.
    """
    finder = HeaderFinder(columns, required)
    return read_table_with(finder, data, name, keep_faulty=keep_faulty, keep_records=keep_records)


def read_table_with(
    finder: HeaderFinder, data: bytes, name: str, *, keep_faulty: bool = False, keep_records: bool = False
) -> Table:
    """Read a file as `read_table` does, under the header that `finder` finds."""
    with naming_file(name):
        read = _from_workbook if is_workbook(data) else _from_text
        table = read(data, finder, keep_records)
        for row in table.rows:
            if row.fault and not keep_faulty:
                raise TableError(f"row {row.number} {row.fault}")
    return table


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Turn the clause of a `TableError` into a sentence that begins with the file's name."""
    try:
        yield
    except TableError as error:
        raise type(error)(f"{name}: {error}.") from None


def is_workbook(data: bytes) -> bool:
    """Say whether a file is XLSX rather than text. Refuse one that is too large, or is an older workbook."""
    if len(data) > MAX_BYTES:
        raise TableError(f"it is larger than {MAX_BYTES // 2**20} MB; split it")
    if data.startswith(_XLS_SIGNATURE):
        raise TableError("it is an old XLS workbook, or has a password; save it as plain XLSX or CSV")
    return data.startswith(_ZIP_SIGNATURE)


def _from_text(data: bytes, finder: HeaderFinder, keep_records: bool) -> Table:
    """Read CSV with whichever separator gives the best header."""
    text, guessed_encoding = decode(data)
    text = delimited.without_hint(text)
    headers = {mark: finder.find(delimited.first_records(text, mark)) for mark in delimited.SEPARATORS}
    separator = max(headers, key=lambda mark: (headers[mark].rank, len(headers[mark].cells)))
    header = headers[separator]
    if not header.complete and "\0" in text:
        raise TableError(NOT_TEXT)
    finder.check(header)
    if len(header.cells) == 1:
        separator = delimited.ONE_COLUMN
    table = _table(header, delimited.records(text, separator), keep_records, ends_mid_line=text[-1] not in "\r\n")
    table.guessed_encoding = guessed_encoding
    return table


def _from_workbook(data: bytes, finder: HeaderFinder, keep_records: bool) -> Table:
    """Read the one visible sheet that has the required columns."""
    from .workbook import sheets  # Its library is slow to import, and most files are CSV.

    records = sheets(data)
    headers = {name: finder.find(rows) for name, rows in records.items()}
    fitting = [name for name, header in headers.items() if header.complete]
    if len(fitting) > 1:
        names = " and ".join(f"“{name}”" for name in fitting)
        raise TableError(f"the sheets {names} each hold such a table; save the one you mean by itself")
    finder.check(max(headers.values(), key=lambda header: header.rank, default=Header()))
    return _table(headers[fitting[0]], records[fitting[0]], keep_records)


def _table(header: Header, records: Iterable[list[str]], keep_records: bool, *, ends_mid_line: bool = False) -> Table:
    """Turn the records below a checked header into rows, leaving out empty ones."""
    positions = header.column_positions()
    width = len(header.cells)
    rows: list[Row] = []
    shortest = width  # The fewest cells of any row so far.
    newly_shortest = number = 0  # The last row that was shorter than all before it, and the last row of all.
    below_header = itertools.islice(records, header.number, None)
    for number, record in enumerate(below_header, header.number + 1):
        if number > MAX_SHEET_ROWS or len(rows) > MAX_ROWS:
            raise _too_many_rows()
        all_text = "".join(record)
        if not all_text or all_text.isspace():
            continue
        if record == header.cells and width > 1:  # Files that were joined end to end repeat their header.
            continue
        if "'" in all_text or "=" in all_text:  # Few rows have either, and one test is quicker than one per cell.
            record = [unguard(cell.strip()) for cell in record]
        else:
            record = list(map(str.strip, record))
        row = _row(number, record, positions, width)
        if "\0" in all_text:
            row.fault = "holds a NUL character, which no text has; retype the row, or export the file again"
        if keep_records or header.joined:
            row.record = record
        if len(record) < shortest:
            shortest, newly_shortest = len(record), number
        rows.append(row)
    if len(rows) > MAX_ROWS:
        raise _too_many_rows()
    if ends_mid_line and rows and newly_shortest == number:
        rows[-1].looks_cut_off = True
    return Table([name for name, _ in positions], rows, header.unused_cells(), header.cells)


def _row(number: int, record: list[str], positions: list[tuple[str, int]], width: int) -> Row:
    """Put a record's cells under their columns. `width` is the number of cells in the header."""
    absent: tuple[str, ...] = ()
    if len(record) < width:
        absent = tuple(name for name, position in positions if position >= len(record))
        record = record + [""] * (width - len(record))
    fault = _surplus_fault(record, width) if len(record) > width else ""
    return Row(number, {name: record[position] for name, position in positions}, fault, absent)


def _too_many_rows() -> TableError:
    return TableError(f"it has more than {MAX_ROWS:,} rows; split it")


def _surplus_fault(record: list[str], width: int) -> str:
    """Describe the cells beyond the header's last column. Return "" if they are all empty."""
    surplus = ", ".join(cell for cell in record[width:] if cell)
    if not surplus:
        return ""
    return (
        f"has {len(record)} cells under a header of {width}, with “{surplus[:200]}” left over; "
        "put quotation marks around a value that holds the separator"
    )
