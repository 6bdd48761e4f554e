"""Writes CSV in which no cell is a formula."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator

# Apostrophes count too, so that a value which already looks guarded survives the round trip.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # How exports keep a ZIP code's zeros: ="02139".


def guard(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def unguard(cell: str) -> str:
    """Undo `guard`, and read `="02139"` as `02139`."""
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        return cell[1:]
    quoted = cell.startswith("=") and _TEXT_FORMULA.fullmatch(cell)
    return quoted[1] if quoted else cell


def csv_lines(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield the header, then each row, as a line of CSV. `None` is an empty cell.

    A cell that a spreadsheet would run gets a leading apostrophe, which `read_table` takes off.
    """
    line = io.StringIO()
    writer = csv.writer(line)
    for row in itertools.chain([header], rows):
        writer.writerow(["" if cell is None else guard(str(cell)) for cell in row])
        yield line.getvalue()
        line.seek(0)
        line.truncate()
