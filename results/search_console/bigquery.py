"""Reads BigQuery's table `searchdata_url_impression` from CSV files of any size, a row at a time."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from tables import Header, HeaderFinder, TableError, comparable, delimited
from tables.encodings import unicode_encoding
from tables.reading import naming_file

from .cells import day_in, number_in
from .figures import Period
from .staging import DailyRow, Staging

REQUIRED = ["data_date", "url", "impressions", "clicks", "sum_position"]
_FINDER = HeaderFinder(dict.fromkeys([*REQUIRED, "site_url", "search_type"], ()), REQUIRED)
_SAMPLE_BYTES = 64 * 1024
_SHARD_NUMBER = re.compile(r"\d{12}(?=\D*$)")  # What BigQuery puts for the `*` in an export's name.


def is_table(path: Path) -> bool:
    """Tell whether a file has the header of one of Search Console's tables, even the wrong one."""
    return bool({"data_date", "sum_position"} & _layout(path)[2].found.keys())


def read_tables(paths: Sequence[Path], period: Period, staging: Staging) -> None:
    """Read the rows of web search in a period. Files are shards to be added up, unless they repeat each other."""
    reader, origins = _Reader(period), dict[str, int]()
    for path in paths:
        origin = origins.setdefault(_SHARD_NUMBER.sub("*", str(path)), len(origins))
        with naming_file(str(path)):
            staging.add_daily(reader.rows(path, origin))
    shared_days = set()
    for (day, property_name), digests in reader.digests.items():
        staging.days[property_name].add(day)
        distinct = {digest: origin for origin, digest in digests.items()}
        for origin in digests.keys() - distinct.values():  # Two exports overlap, and both have the whole of this day.
            staging.drop_daily(day, property_name, origin)
        if len(distinct) > 1:
            shared_days.add(day)
    if shared_days:
        staging.warnings.append(
            f"Several files have different rows for the same day, first for {min(shared_days)}. They were added up, as "
            "shards of one export. If they are not, import the right one again by itself."
        )
    if reader.other_types:
        kinds = ", ".join(f"{kind[:20]} {count:,}" for kind, count in reader.other_types.most_common(6))
        staging.warnings.append(f"Only web search is kept. Rows left out, by search type: {kinds}.")


def _layout(path: Path) -> tuple[str, str, Header]:
    """Return a file's encoding, separator and header."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    encoding = unicode_encoding(sample)
    text = sample.decode(encoding, "replace")
    headers = {mark: _FINDER.find(delimited.first_records(text, mark)) for mark in delimited.SEPARATORS}
    separator = max(headers, key=lambda mark: headers[mark].rank)
    return "utf-8-sig" if encoding == "utf-8" else encoding, separator, headers[separator]


class _Reader:
    """Reads files one after another, and remembers what each held."""

    def __init__(self, period: Period) -> None:
        self.period = period
        self.other_types: Counter[str] = Counter()
        # For each day and property, a digest of each origin's rows that does not depend on their order.
        self.digests: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        self._days: dict[str, str] = {}  # From a cell to its ISO day, or to "" outside the period.

    def rows(self, path: Path, origin: int) -> Iterator[DailyRow]:
        encoding, separator, header = _layout(path)
        try:
            _FINDER.check(header)
        except TableError as error:
            raise TableError(f"{error}; export the table searchdata_url_impression") from None
        at, width = dict(header.column_positions()), len(header.cells)
        # Queries may be in any encoding once a spreadsheet has saved them, and they are not read.
        with io.TextIOWrapper(path.open("rb"), encoding, "replace", newline="") as file:
            records = islice(delimited.streamed_records(file, separator), header.number, None)
            for number, cells in enumerate(records, header.number + 1):
                if not "".join(cells).strip() or cells[1:] == header.cells[1:]:  # Joined files repeat their header.
                    continue
                if len(cells) <= max(at.values()) or any(cells[width:]):
                    raise TableError(f"row {number} does not have the header's {width} cells")
                if row := self._row(number, {name: cells[position].strip() for name, position in at.items()}, origin):
                    self.digests[row[0], row[2]][origin] += hash(tuple(cells))
                    yield row

    def _row(self, number: int, cells: dict[str, str], origin: int) -> DailyRow | None:
        if (day := self._days.get(cells["data_date"])) is None:
            parsed = day_in(cells["data_date"], number)
            day = self._days[cells["data_date"]] = str(parsed) if self.period[0] <= parsed <= self.period[1] else ""
        if not day:
            return None
        if (search_type := comparable(cells.get("search_type", "web"))) != "web":
            self.other_types[search_type or "none"] += 1
            return None
        clicks = int(number_in(cells["clicks"], number, "clicks"))
        impressions = int(number_in(cells["impressions"], number, "impressions"))
        from_zero = number_in(cells["sum_position"], number, "sum_position")  # The table calls the top position 0.
        return day, cells["url"], cells.get("site_url", ""), origin, clicks, impressions, from_zero + impressions
