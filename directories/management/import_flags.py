"""The flags that say how files are imported. `import_catalog` and `build_links --dry-run --with` share them."""

import getpass
import re
from argparse import Action, ArgumentParser
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from directories.errors import CannotImport

if TYPE_CHECKING:
    from directories.importing import ImportPlan


def add_import_flags(parser: ArgumentParser) -> list[Action]:
    """Give a command the flags that `import_paths` follows, and return them."""
    add = parser.add_argument_group("how the files are imported").add_argument
    return [
        add("--sync", action="store_true", help="also retire the rows missing from a file"),
        add("--max-retire", metavar="PERCENT", help="refuse a sync that would retire more than this share of a table"),
        add("--skip-invalid", action="store_true", help="import the valid rows when some are not"),
        add("--branches", action="store_true", help="rows that share a domain are one customer's"),
        add("--list-without-site", action="store_true", help="a customer with no domain of its own becomes a listing"),
        add(
            "--map",
            action="append",
            default=[],
            metavar="HEADER=COLUMN",
            help="read a header as one of our columns, or ignore it with HEADER=; may be repeated",
        ),
    ]


def import_paths(
    paths: Iterable[Path | str], flags: Mapping[str, Any], *, dry_run: bool = False
) -> tuple["ImportPlan", list[Path]]:
    """Import files and folders as the flags say. Return the plan, and the folders' files that were not read."""
    # Only now, because a night's `build_links` defines the flags too, and would wait for the importer to load.
    from directories.importing import import_sheets, load_files, plan_import
    from directories.importing.failures import explaining_failures
    from directories.importing.mapping import read_with_flags

    how = {name: flags[name] for name in ("sync", "branches", "list_without_site")}
    how["max_retire"] = _max_retire(flags)
    with explaining_failures():
        files, passed_over = load_files(map(Path, paths))
        sheets = read_with_flags(files, flags["map"])
        if dry_run:
            return plan_import(sheets, **how), passed_over
    return import_sheets(sheets, _system_user(), skip_invalid=flags["skip_invalid"], **how), passed_over


def _max_retire(flags: Mapping[str, Any]) -> Decimal | None:
    """Read `--max-retire`. The parser does not, so that a wrong value is reported like any other refusal."""
    if flags["max_retire"] is None:
        return None
    text = str(flags["max_retire"]).strip().removesuffix("%")
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) or Decimal(text) > 100:
        raise CannotImport(f"--max-retire takes a percentage from 0 to 100, such as 5 or 2.5, and not “{text[:40]}”.")
    if not flags["sync"]:
        raise CannotImport("--max-retire limits what --sync retires, so give --sync too.")
    return Decimal(text)


def _system_user() -> str:
    """Return the name under which the history records this import."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # A container may run as a user with no name.
        return "command line"
