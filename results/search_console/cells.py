"""Reads the cells that both kinds of file have. A fault is a `TableError` that names the row."""

from datetime import date, timedelta

from tables import BadNumber, TableError, parse_number

from .staging import googles_today

LARGEST_FIGURE = 10**12  # Far above any real one, and low enough that sums fit their columns.


def number_in(text: str, row: int, column: str, *, whole: bool = True, highest: int = LARGEST_FIGURE) -> float:
    try:
        return parse_number(text.strip(), 0, highest, whole=whole)
    except BadNumber as error:
        raise TableError(f"row {row}, {column}: {error}") from None


def day_in(text: str, row: int) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        raise TableError(f"row {row}: “{text[:40]}” is not a date such as 2026-03-31") from None
    if day > googles_today() + timedelta(days=1):
        raise TableError(f"row {row}: {day} is in the future")
    return day
