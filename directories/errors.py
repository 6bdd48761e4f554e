"""The ways in which the catalogue refuses a change."""

from typing import Self


class CatalogueRefusal(Exception):
    """Something that a user can put right. Commands and screens show the message, with no traceback."""


class CannotImport(CatalogueRefusal):
    """The import as a whole cannot go ahead. Nothing was written."""


class Cause(str):
    """What is wrong with a row, as a report on a file words it, together with the column that is to blame."""

    column: str  # Empty if no one column is.
    beside_field: str  # The words for a form or the API, which name the field themselves.
    ignores_cell: bool  # A file passes over the cell with a warning. A form or the API refuses it.

    def __new__(cls, text: str, column: str = "", beside_field: str = "", *, ignores_cell: bool = False) -> Self:
        cause = super().__new__(cls, text)
        cause.column, cause.beside_field, cause.ignores_cell = column, beside_field or str(text), ignores_cell
        return cause

    @classmethod
    def of(cls, text: str) -> "Cause":
        """Return the text as a cause. A plain one blames no column."""
        return text if isinstance(text, Cause) else cls(text)

    def followed_by(self, more: str) -> "Cause":
        """Return the cause with more words for a file's report. `+` would give a plain text, which blames no column."""
        return Cause(self + more, self.column, self.beside_field, ignores_cell=self.ignores_cell)


class InvalidValue(CatalogueRefusal, ValueError):
    """A cell, a form field or a row cannot be stored as it is.

    The message is a clause in lower case, so that the caller can put the file, row and column before it.
    A check of several cells says which `column` is to blame.
    """

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.cause = Cause(message, column)
