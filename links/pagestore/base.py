"""What a page store must offer.

A store holds records: one for each page, found by the page's id, and others that are found by name. Every method
raises `StoreUnavailable` when the store cannot answer. `read`, `get`, `get_starts`, `mark` and `clear` raise
`NewerFormat` when a newer release wrote the records, and all work on a store begins with one of those.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from links.errors import StoreUnavailable
from links.graph.formats import Format

if TYPE_CHECKING:
    from links.arrays import Ints

# It covers the names of the records, the pointer, page ids and the layout in `links.pagestore.values`.
FORMAT = Format("The page store", 1)

# The named records.
FORMAT_NUMBER = "format"  # One number for the whole store. A store that lacks it is in format 1.
POINTER = "pointer"  # The build that readers are served.
WITHDRAWN = "withdrawn"  # The withdrawn set.
WITHDRAWN_STAMP = "withdrawn-stamp"  # A short hash of the withdrawn set, so that readers notice a change.
MARK = "mark"  # A random token, written before any page. While it is there, the store has not been emptied.
NEWEST = "newest"  # The highest build whose versions the page records may hold.
CONTENT_PREFIX = "content:"  # Then the digest of a long text or an image. See `links.graph.content`.

RECORDS_AT_ONCE = 2000  # Redis runs one command at a time, and this many keep readers waiting about 2 ms.


def dictionary_name(build: int) -> str:
    """Return the name of the record that holds a build's snapshot."""
    return f"dictionary:{build}"


def content_name(digest: str) -> str:
    """Return the name of a content record."""
    return CONTENT_PREFIX + digest


def refuse_newer_records(format_number: bytes | None) -> None:
    """Raise `NewerFormat` if the store's `FORMAT_NUMBER` record is beyond this release."""
    if format_number and format_number.isdigit():
        FORMAT.refuse_newer(int(format_number))


class StoreReading(NamedTuple):
    """All that a page view needs, as of one instant."""

    pointer: bytes | None
    withdrawn_stamp: bytes | None
    values: list[bytes | None]  # The pages' records.


class StoreEmptied(StoreUnavailable):
    """Records may have been lost since the mark was written, so the pointer must not move."""

    def __init__(
        self, message: str = "The page store was emptied or restarted while being written. Run this again."
    ) -> None:
        super().__init__(message)


class PageStore(ABC):
    @abstractmethod
    def read(self, *pages: int) -> StoreReading:
        """Fetch the pointer, the withdrawn stamp and up to `RECORDS_AT_ONCE` pages' records, in one round trip."""

    @abstractmethod
    def get_pages(self, pages: "Ints") -> list[bytes | None]:
        """Fetch these pages' records, with None for a page that has none."""

    @abstractmethod
    def put_pages(self, pages: "Ints", values: Sequence[bytes]) -> None:
        """Write one record for each page. Readers may see some before others."""

    @abstractmethod
    def delete_pages(self, pages: "Ints") -> None:
        """Remove these pages' records, where they have one."""

    @abstractmethod
    def all_pages(self) -> "Ints":
        """Return the id of every page that has a record, ascending. It walks the whole store."""

    def read_content(self, digest: str) -> bytes | None:
        """Fetch a content record for a page view, which has just checked the store's format."""
        return self._get_unchecked(content_name(digest))[0]

    @abstractmethod
    def all_content(self) -> set[str]:
        """Return the digest of every content record. It may walk the whole store."""

    def get(self, *names: str) -> list[bytes | None]:
        """Fetch named records, all as of one instant."""
        format_number, *records = self._get_unchecked(FORMAT_NUMBER, *names)
        refuse_newer_records(format_number)
        return records

    @abstractmethod
    def _get_unchecked(self, *names: str) -> list[bytes | None]:
        """Fetch named records, all as of one instant, whatever the store's format."""

    def get_starts(self, length: int, *names: str) -> list[bytes]:
        """Fetch the first `length` bytes of named records, all as of one instant. A missing record reads as empty."""
        format_number, *starts = self._get_starts_unchecked(length, FORMAT_NUMBER, *names)
        refuse_newer_records(format_number)
        return starts

    @abstractmethod
    def _get_starts_unchecked(self, length: int, *names: str) -> list[bytes]:
        """Do as `get_starts` does, whatever the store's format."""

    @abstractmethod
    def put(self, records: Mapping[str, bytes]) -> None:
        """Write named records, all at once."""

    @abstractmethod
    def put_unless_changed(self, records: Mapping[str, bytes], name: str, seen: bytes | None) -> bool:
        """Do as `put` does if the record `name` still holds what was `seen`, and say whether it did."""

    @abstractmethod
    def delete(self, *names: str) -> None:
        """Remove named records."""

    def clear(self) -> None:
        """Remove all that Linkloom published."""
        self._check_format()
        self._remove_everything()

    @abstractmethod
    def _remove_everything(self) -> None:
        """Remove every record. No reader may find the pointer once any other record has gone."""

    @abstractmethod
    def flip(self, pointer: bytes, mark: bytes) -> None:
        """Move the pointer, or raise `StoreEmptied` if anything written since `mark()` may be gone."""

    def mark(self) -> bytes:
        """Write a new mark and this release's format number, and return the mark. Call it before writing pages."""
        self._check_format()
        mark = secrets.token_hex(8).encode()
        self.put({MARK: mark, FORMAT_NUMBER: str(FORMAT.number).encode()})
        return mark

    def _check_format(self) -> None:
        [format_number] = self._get_unchecked(FORMAT_NUMBER)
        refuse_newer_records(format_number)

    def close(self) -> None:  # noqa: B027
        """Let go of what a forked process must not inherit."""
