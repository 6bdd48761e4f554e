"""Sorts the paths given to the command into exports, and hands each to its reader."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from links.errors import Refusal
from tables.reading import naming_file

from . import bigquery, browser
from .staging import Staging


def read_paths(paths: Sequence[Path], first: date | None, last: date | None, staging: Staging) -> None:
    """Read ZIPs, CSV files and folders of either. A browser's CSV files in one folder are one export."""
    given = (first, last) if first and last else None
    tables: list[Path] = []
    unzipped: dict[Path, dict[str, bytes]] = defaultdict(dict)
    for path in {path.resolve(): path for path in _files_in(paths)}.values():
        with path.open("rb") as file:
            start = file.read(4)
            file.seek(0)
            if start.startswith(b"\x1f\x8b"):
                raise Refusal(f"{path} is compressed with gzip. Unpack it first.")
            if not browser.is_zip(start) and bigquery.is_table(path):
                tables.append(path)
            elif (first or last) and not given:
                raise Refusal(f"{path} totals a period, so give both --from and --to, or neither.")
            elif browser.is_zip(start):
                browser.read_file(str(path), file, given, staging)
            else:
                with naming_file(str(path)):
                    unzipped[path.parent][str(path)] = browser.limited(file)
                if len(unzipped[path.parent]) > browser.MAX_FILES:
                    raise Refusal(f"{path.parent}: {browser.TOO_LARGE}.")
    for folder, files in unzipped.items():
        browser.read_export(str(folder) if len(files) > 1 else next(iter(files)), files, given, staging)
    bigquery.read_tables(tables, (first or date.min, last or date.max), staging)


def _files_in(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_file():
            yield path
        elif not path.is_dir():
            raise Refusal(f"There is no file or folder {path}.")
        elif inside := sorted(filter(_may_be_export, path.iterdir())):
            yield from inside
        else:
            raise Refusal(f"The folder {path} holds no CSV or ZIP file.")


def _may_be_export(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".csv", ".zip") and not path.name.startswith(".")
