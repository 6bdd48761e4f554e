"""Reads the export that Search Console's Performance report gives a browser: a ZIP of CSV files.

Their names and headers are translated, so each file is known by its shape.
"""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Mapping
from itertools import dropwhile, islice
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from tables import TableError, comparable, delimited
from tables.encodings import decode
from tables.reading import naming_file

from .cells import day_in, number_in
from .figures import Period, Searched
from .staging import Staging

ROW_LIMIT = 1_000  # Google's, for each file of an export.
MAX_BYTES = 10 * 2**20  # Of an export, packed or not. A real one has under half a megabyte.
MAX_FILES = 100
MAX_ROWS = 100_000
WORST_POSITION = 10_000
COLUMNS = 5  # The page, clicks, impressions, CTR and position, in that order in every language.
CTR_COLUMN = 3
PLAIN_FILTERS = 2  # The search type and the dates. Every export has those.

TOO_LARGE = f"it holds over {MAX_BYTES // 2**20} MB or {MAX_FILES} files, which no export from Search Console does"
WEB_SEARCH = {
    "web",
    "ウェブ",
    "веб",
    "웹",
    "网络",
    "网页",
    "網路",
    "網頁",
    "internet",
    "sieć",
    "webb",
    "verkko",
    "ιστός",
}
# How "image", "video" and "news" begin in the commoner languages.
OTHER_SEARCH = re.compile(
    "imag|immag|bild|afbeeld|grafi|v[ií]d[eé]o|news|nachricht|actualit|not[ií][cz]i|nieuws|画像|動画|ニュース"
)
_URL = re.compile(r"https?://", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"\d:\d\d")


class Sheet(NamedTuple):
    """One CSV file of an export. Each row comes after its number."""

    name: str
    header: list[str]
    rows: list[tuple[int, list[str]]]

    def is_list_of(self, pattern: re.Pattern[str]) -> bool:
        """Tell whether most rows begin with this. A few queries may look like URLs or dates too."""
        return 2 * sum(bool(pattern.match(cells[0])) for _, cells in self.rows) > len(self.rows)


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_csv_name(name: str) -> bool:
    """Tell whether a name is a CSV file's, and not that of the hidden twin which macOS gives one."""
    return name.lower().endswith(".csv") and not PurePosixPath(name).name.startswith(".")


def read_file(name: str, file: IO[bytes], given: Period | None, staging: Staging) -> None:
    """Read a ZIP, or the file of pages alone."""
    with naming_file(name):
        data = limited(file)
        files = {f"{name}/{inner}": text for inner, text in _unzipped(data).items()} if is_zip(data) else {name: data}
    read_export(name, files, given, staging)


def limited(file: IO[bytes]) -> bytes:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TableError(TOO_LARGE)
    return data


def read_export(name: str, files: Mapping[str, bytes], given: Period | None, staging: Staging) -> None:
    """Read an export's files, given by name. `given` is its period, for when it has no chart."""
    sheets = [_sheet(file_name, data) for file_name, data in files.items()]
    with naming_file(name):
        pages = _the_pages(sheets)
    with naming_file(pages.name):
        figures = _figures(pages)
    if filters := next((sheet for sheet in sheets if len(sheet.header) == 2 and sheet.rows), None):
        with naming_file(filters.name):
            staging.warnings += _check_filters(filters)
    else:
        staging.warnings.append(f"{name} comes without its list of filters, so it was taken for all of web search.")
    staging.add_total(_period(name, sheets, given), figures)
    if len(pages.rows) == ROW_LIMIT:
        staging.warnings.append(
            f"{name} stops at Google's limit of {ROW_LIMIT:,} rows, so smaller pages are missing. "
            "The API and BigQuery have more."
        )


def _unzipped(data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
                raise TableError(TOO_LARGE)
            files = {member.filename: _unpacked(archive, member) for member in members if is_csv_name(member.filename)}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
        if isinstance(error, TableError):
            raise
        raise TableError("it is damaged or has a password; download it again") from None
    if not files:
        raise TableError("it holds no CSV file; in Search Console, choose Export and then Download CSV")
    return files


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the size that the archive declares. With other methods, Python would unpack all first."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise TableError("it is packed in an unusual way; give the ZIP as it was downloaded")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _sheet(name: str, data: bytes) -> Sheet:
    with naming_file(name):
        text = delimited.without_hint(decode(data)[0])
        separator = max(delimited.SEPARATORS, key=lambda mark: _wide_rows(text, mark))
        records = list(islice(delimited.records(text, separator), MAX_ROWS + 1))
        if len(records) > MAX_ROWS:
            raise TableError(f"it has over {MAX_ROWS:,} rows, which no export from Search Console has")
    rows = [(number, cells) for number, record in enumerate(records, 1) if (cells := _trimmed(record))]
    if any(len(cells) >= COLUMNS for _, cells in rows[:10]):
        rows = list(dropwhile(lambda row: len(row[1]) < COLUMNS - 1, rows))  # A title that someone has added.
    header = rows[0][1] if rows else []
    if header and _URL.match(header[0]):  # The header has been deleted.
        return Sheet(name, [""] * len(header), rows)
    return Sheet(name, header, [row for row in rows[1:] if row[1] != header])


def _wide_rows(text: str, separator: str) -> tuple[int, int]:
    """Rate a separator by how many of the first rows it splits into all the columns, and then at all."""
    widths = [len(record) for record in islice(delimited.first_records(text, separator), 20)]
    return sum(width >= COLUMNS for width in widths), sum(width > 1 for width in widths)


def _trimmed(record: list[str]) -> list[str]:
    cells = [cell.strip() for cell in record]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _the_pages(sheets: list[Sheet]) -> Sheet:
    found = [sheet for sheet in sheets if sheet.is_list_of(_URL)]
    if not found:
        raise TableError(
            "it has no list of pages, with a URL in the first column, and is not BigQuery's table; "
            "export Search Console's Performance report for search results"
        )
    if len(found) > 1:
        raise TableError(
            f"both {found[0].name} and {found[1].name} list pages; keep each export in a folder of its own"
        )
    return found[0]


def _figures(pages: Sheet) -> dict[str, Searched]:
    width, headings = len(pages.header), list(map(comparable, pages.header))
    if width >= 2 * COLUMNS - 1:
        raise TableError(f"it has {width} columns, as a comparison has; turn Compare off and export again")
    if width != COLUMNS or ("ctr" in headings and headings.index("ctr") != CTR_COLUMN):
        raise TableError(
            f"its columns are {', '.join(pages.header)[:200]}, and not the page, clicks, impressions, CTR and position "
            "of the report for search results; export that, and leave its columns as they are"
        )
    figures: dict[str, Searched] = defaultdict(Searched)
    for number, cells in pages.rows:
        if not _URL.match(cells[0]):
            raise TableError(f"row {number}: “{cells[0][:80]}” is not a URL")
        if len(cells) != COLUMNS and cells[1:3] != ["0", "0"]:  # With no impression there is no position.
            raise TableError(f"row {number} has {len(cells)} cells, and needs {COLUMNS}")
        if cells[CTR_COLUMN:] and cells[CTR_COLUMN].isdecimal() and cells[CTR_COLUMN] not in ("0", "1"):
            raise TableError(f"row {number} has a count where the CTR belongs; turn Compare off and export again")
        clicks, impressions = number_in(cells[1], number, "clicks"), number_in(cells[2], number, "impressions")
        position = number_in(cells[4], number, "position", whole=False, highest=WORST_POSITION) if impressions else 0
        figures[cells[0]] += Searched(int(clicks), int(impressions), position * impressions)
    whole = sum(figures.values(), Searched())
    if whole.clicks > whole.impressions:
        raise TableError("it has more clicks than impressions; leave its columns in Google's order")
    return figures


def _check_filters(filters: Sheet) -> list[str]:
    """Refuse an export that is not all of web search, and return a warning if that cannot be told."""
    if len(filters.rows) > PLAIN_FILTERS:
        named = "; ".join(": ".join(cells)[:80] for _, cells in filters.rows[:6])
        raise TableError(
            f"the export is filtered ({named}), so it would pass for the whole; "
            "remove all filters but the search type and the dates, and export again"
        )
    values = [comparable(cells[-1]) for _, cells in filters.rows]
    if WEB_SEARCH.intersection(values):
        return []
    for (number, cells), value in zip(filters.rows, values, strict=True):
        if OTHER_SEARCH.match(value):
            raise TableError(f"row {number}: the search type is “{cells[-1][:40]}”; choose Web and export again")
    return [f"{filters.name}: the search type “{filters.rows[0][1][-1][:40]}” was taken to mean Web."]


def _period(name: str, sheets: list[Sheet], given: Period | None) -> Period:
    """Return the first and the last day of the chart, whose rows may be days, or weeks or months written as ranges."""
    chart = next((sheet for sheet in sheets if sheet.is_list_of(_DATE)), None)
    if not chart:
        if not given:
            raise TableError(
                f"{name}: it has no chart with dates such as 2026-03-31, so its period is unknown; "
                "give the whole ZIP, or use the command with --from and --to."
            )
        return given
    with naming_file(chart.name):
        days = []
        for number, (cell, *_) in chart.rows:
            if _TIME.search(cell):
                raise TableError(f"row {number} is an hour, and only whole days can be stored; choose a longer period")
            days += [day_in(text, number) for text in _DATE.findall(cell) or [cell]]
        first, last = min(days), max(days)
        if given and given != (first, last):
            raise TableError(
                f"the export totals {first} to {last}, and a total is never split; leave out --from and --to"
            )
    return first, last
