"""The page store in an LMDB file, for an installation with no Redis."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lmdb

from links.errors import StoreUnavailable
from links.pagestore.base import (
    CONTENT_PREFIX,
    FORMAT_NUMBER,
    MARK,
    POINTER,
    WITHDRAWN_STAMP,
    PageStore,
    StoreEmptied,
    StoreReading,
    refuse_newer_records,
)

if TYPE_CHECKING:
    from links.arrays import Ints

MAP_SIZE = 64 << 30  # Address space, not disk or memory: room for some 200,000,000 pages.
MAX_READERS = 4096
# A page's LMDB key is its id in big-endian. A named record's begins with this byte, so it sorts after every page.
NAMED = b"\xff"

# LMDB allows a process one handle on a file. With each is kept the inode it was opened on.
_open: dict[Path, tuple[lmdb.Environment, int]] = {}
_opening = threading.Lock()


def _lmdb_keys_of_pages(pages: "Ints") -> list[bytes]:
    """Return `page.to_bytes(8)` for each page, with no Python loop."""
    return pages.astype(">i8").view("V8").tolist()


def _lmdb_key_of(name: str) -> bytes:
    return NAMED + name.encode()


class EmbeddedStore(PageStore):
    """Keeps the records in one file, which every process on the machine maps into memory."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def _handle(self) -> lmdb.Environment | None:
        """Return the open handle, unless its file was deleted: what builds publish would then never reach it."""
        try:
            environment, inode = _open[self.path]
            return environment if self.path.stat().st_ino == inode else None
        except (KeyError, FileNotFoundError):
            return None

    def _environment(self) -> lmdb.Environment:
        """Return this process's handle on the file, which is opened or created if need be."""
        if environment := self._handle():
            return environment
        with _opening:
            if not (environment := self._handle()):
                self.close()
                if not self.path.exists():
                    # The lock file describes the deleted file's transactions.
                    Path(f"{self.path}-lock").unlink(missing_ok=True)
                environment = lmdb.open(
                    str(self.path),
                    MAP_SIZE,
                    subdir=False,
                    max_readers=MAX_READERS,
                    readahead=False,
                    metasync=False,
                )
                environment.reader_check()  # A killed reader would pin old pages for ever.
                _open[self.path] = environment, self.path.stat().st_ino
            return environment

    def close(self) -> None:
        if self.path in _open:
            _open.pop(self.path)[0].close()

    @contextmanager
    def _transaction(self, write: bool = False, buffers: bool = False) -> Iterator[Any]:
        """With `buffers`, records are not copied, and can be read only until the transaction ends."""
        try:
            with self._environment().begin(write=write, buffers=buffers) as transaction:  # type: ignore[call-overload]
                yield transaction
        except (lmdb.Error, OSError) as error:
            raise StoreUnavailable(f"The page store {self.path} cannot be used: {error}") from error

    def read(self, *pages: int) -> StoreReading:
        with self._transaction() as transaction:
            get = transaction.get
            refuse_newer_records(get(_lmdb_key_of(FORMAT_NUMBER)))
            values = [get(page.to_bytes(8)) for page in pages]
            return StoreReading(get(_lmdb_key_of(POINTER)), get(_lmdb_key_of(WITHDRAWN_STAMP)), values)

    def get_pages(self, pages: "Ints") -> list[bytes | None]:
        with self._transaction() as transaction:
            return list(map(transaction.get, _lmdb_keys_of_pages(pages)))

    def put_pages(self, pages: "Ints", values: Sequence[bytes]) -> None:
        with self._transaction(write=True) as transaction:
            transaction.cursor().putmulti(zip(_lmdb_keys_of_pages(pages), values, strict=True))

    def delete_pages(self, pages: "Ints") -> None:
        with self._transaction(write=True) as transaction:
            for lmdb_key in _lmdb_keys_of_pages(pages):
                transaction.delete(lmdb_key)

    def all_pages(self) -> "Ints":
        import numpy as np

        with self._transaction() as transaction:
            lmdb_keys = transaction.cursor().iternext(values=False)
            return np.fromiter((int.from_bytes(lmdb_key) for lmdb_key in lmdb_keys if lmdb_key < NAMED), np.int64)

    def all_content(self) -> set[str]:
        prefix = _lmdb_key_of(CONTENT_PREFIX)
        with self._transaction() as transaction:
            cursor = transaction.cursor()
            if not cursor.set_range(prefix):
                return set()
            lmdb_keys = takewhile(lambda lmdb_key: lmdb_key.startswith(prefix), cursor.iternext(values=False))
            return {lmdb_key.removeprefix(prefix).decode() for lmdb_key in lmdb_keys}

    def _get_unchecked(self, *names: str) -> list[bytes | None]:
        with self._transaction() as transaction:
            return [transaction.get(_lmdb_key_of(name)) for name in names]

    def _get_starts_unchecked(self, length: int, *names: str) -> list[bytes]:
        with self._transaction(buffers=True) as transaction:
            return [bytes(transaction.get(_lmdb_key_of(name), b"")[:length]) for name in names]

    def put(self, records: Mapping[str, bytes]) -> None:
        with self._transaction(write=True) as transaction:
            for name, value in records.items():
                transaction.put(_lmdb_key_of(name), value)

    def put_unless_changed(self, records: Mapping[str, bytes], name: str, seen: bytes | None) -> bool:
        with self._transaction(write=True) as transaction:
            if transaction.get(_lmdb_key_of(name)) != seen:
                return False
            for record_name, value in records.items():
                transaction.put(_lmdb_key_of(record_name), value)
        return True

    def delete(self, *names: str) -> None:
        with self._transaction(write=True) as transaction:
            for name in names:
                transaction.delete(_lmdb_key_of(name))

    def _remove_everything(self) -> None:
        with self._transaction(write=True) as transaction:
            transaction.drop(self._environment().open_db(txn=transaction), delete=False)

    def flip(self, pointer: bytes, mark: bytes) -> None:
        with self._transaction(write=True) as transaction:
            if transaction.get(_lmdb_key_of(MARK)) != mark:
                raise StoreEmptied
            transaction.put(_lmdb_key_of(POINTER), pointer)
