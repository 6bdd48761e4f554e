"""Splits CSV text into records. A record is the list of one row's cells."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import IO

from .errors import TableError
from .limits import MAX_COLUMNS

SEPARATORS = ",;\t|"
ONE_COLUMN = "\x1f"  # A separator that no text holds.
MAX_LINE = 1_000_000
_SAMPLE_LENGTH = 200_000  # The header is sought in this many characters.
_HINT = re.compile(r'"?sep=.?"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


def without_hint(text: str) -> str:
    """Drop Excel's `sep=;` line, which it does not show as a row."""
    hint = _HINT.match(text)
    return text[hint.end() :] if hint else text


def first_records(text: str, separator: str) -> Iterator[list[str]]:
    """Yield the records at the start of the text, as far as they can be read with this separator."""
    reader = csv.reader(io.StringIO(text[:_SAMPLE_LENGTH], newline=""), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error:
        return


def records(text: str, separator: str) -> Iterator[list[str]]:
    """Yield every record of the text. Refuse an unclosed quotation mark, and a row that is too wide."""
    # StringIO would take four bytes a character; this takes one for most files.
    return streamed_records(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""), separator)


def streamed_records(file: IO[str], separator: str) -> Iterator[list[str]]:
    """Yield what `records` would, from a file of any size that was opened with `newline=""`."""
    lines = _Lines(file)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for number in itertools.count(1):
        lines_before = reader.line_num
        try:
            record = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Text after a closing quote is harmless. A quote that swallowed later rows is not.
            is_one_line = reader.line_num == lines_before + 1
            quotes_are_paired = lines.last.count('"') % 2 == 0
            if not is_one_line or not quotes_are_paired or len(lines.last) > csv.field_size_limit():
                raise TableError(
                    f"row {number} has a quotation mark that is not closed, "
                    f"or a cell of over {csv.field_size_limit():,} characters"
                ) from None
            record = next(csv.reader([lines.last], delimiter=separator, skipinitialspace=True))
        if len(record) > MAX_COLUMNS and any(record[MAX_COLUMNS:]):
            raise TableError(f"row {number} has more than {MAX_COLUMNS:,} columns")
        yield record


class _Lines:
    """Iterates over the lines of a file, and keeps the latest in `last` so that it can be parsed again."""

    def __init__(self, file: IO[str]) -> None:
        self.file, self.last = file, ""

    def __iter__(self) -> Iterator[str]:
        while line := self.file.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise TableError(f"it has a line of over {MAX_LINE:,} characters")
            self.last = line
            yield line
