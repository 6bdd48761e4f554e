"""Stored documents that carry their format's number, so that older ones open and newer ones are refused.

The snapshot, a build's site state and the withdrawn set are all such documents. "Stored formats" in
docs/architecture.md says how to change one. Loading this module does not load NumPy, which an import never needs.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

from links.errors import NewerFormat

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from links.arrays import Columns

Document = dict[str, Any]
StoredTable = Mapping[str, Sequence[Any]]  # From a column's name to its values.
Table = TypeVar("Table", bound="Columns")

HEAD_BYTES = 32  # Enough of a document's start to hold its number.
_HEAD = re.compile(rb'\{"format": ?(\d+)')


@dataclass(frozen=True)
class Format:
    """One kind of stored data, and the number of the format in which this release writes it.

    `upgrades[n]` changes a document of format n, in place, into one of format n + 1. It is needed only where
    something new must be derived from what was stored. A step sees the document before any default is filled in.
    """

    name: str  # As a message calls it, such as "The snapshot".
    number: int
    upgrades: Mapping[int, Callable[[Document], None]] = field(default_factory=dict)

    def refuse_newer(self, found: int) -> None:
        """Raise `NewerFormat` if data in format `found` is beyond this release."""
        if found > self.number:
            raise NewerFormat(
                f"{self.name} is in format {found}, and this release of Linkloom reads nothing above format "
                f"{self.number}. Install the newer release that wrote it, and restart Linkloom."
            )

    def refuse_newer_document(self, encoded: bytes) -> None:
        """Raise `NewerFormat` if this document is beyond this release. Only its first `HEAD_BYTES` are needed."""
        if head := _HEAD.match(encoded):
            self.refuse_newer(int(head[1]))

    def is_older_document(self, encoded: bytes) -> bool:
        """Say whether this document names an older format. Only its first `HEAD_BYTES` are needed."""
        head = _HEAD.match(encoded)
        return head is not None and int(head[1]) < self.number

    def encode(self, document: Document) -> bytes:
        """Return the document as JSON. Its number comes first, where it can be read without parsing the rest."""
        return b"".join(self.encode_in_pieces(document))

    def encode_in_pieces(self, document: Document) -> Iterator[bytes]:
        """Yield what `encode` returns, a little at a time. A table is written as an object of its columns."""
        return _object({"format": self.number, **document})

    def decode(self, encoded: bytes) -> Document:
        """Parse a document and upgrade it to this release's format. One with no number is in format 1."""
        document = json.loads(encoded)
        if not isinstance(document, dict):
            raise ValueError(f"{self.name} is damaged: it is not a JSON object.")
        found = document.pop("format", 1)
        self.refuse_newer(found)
        for number in range(found, self.number):
            if upgrade := self.upgrades.get(number):
                upgrade(document)
        return document


def _to_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _object(parts: Mapping[str, Any], encode: Callable[[Any], bytes] = _to_json) -> Iterator[bytes]:
    yield b"{"
    for position, (name, part) in enumerate(parts.items()):
        yield (b"," if position else b"") + _to_json(name) + b":"
        if hasattr(part, "columns"):  # It is a table.
            yield from _object(part.columns(), _column)
        else:
            yield encode(part)
    yield b"}"


def _column(column: "NDArray[Any]") -> bytes:
    """Return a column in the very bytes that `json` writes, because stored digests were taken of those.

    orjson is several times quicker. It differs in NaN, in exponents, and in leaving characters beyond "~" unescaped.
    """
    values = column.tolist()
    if column.dtype.kind == "f":
        size = abs(column)
        has_exponent = (((size > 0) & (size < 1e-4)) | (size >= 1e16)).any()  # Infinity counts too.
        return _to_json(values) if has_exponent else orjson.dumps(values).replace(b"null", b"NaN")
    with suppress(orjson.JSONEncodeError):  # It refuses half of a surrogate pair.
        encoded = orjson.dumps(values)
        if encoded.isascii() and b"\x7f" not in encoded:
            return encoded
    return _to_json(values)


def if_absent(default: object) -> dict[str, object]:
    """Give a column the value that its rows get in older documents, which lack it.

    For example, `country: Texts = field(metadata=if_absent(""))`. Code that makes a table must still fill the column.
    """
    return {"default": default}


def decode_table(table: type[Table], stored: StoredTable) -> Table:
    """Make a table from its stored columns. A missing column takes its default, and `{}` gives an empty table."""
    import numpy as np

    from links.arrays import Flags, Floats, Ints, Texts

    dtypes: dict[Any, Any] = {Ints: np.int64, Floats: np.float64, Flags: np.bool_, Texts: object}
    row_count = max(map(len, stored.values()), default=0)
    columns = {}
    for column in fields(table):
        if column.name in stored:
            values = stored[column.name]
        elif row_count == 0:
            values = []
        elif "default" in column.metadata:
            values = [column.metadata["default"]] * row_count
        else:
            raise ValueError(f"The stored {table.__name__} lack the column {column.name}, which has no default.")
        columns[column.name] = np.array(values, dtypes[column.type])
    return table(**columns)
