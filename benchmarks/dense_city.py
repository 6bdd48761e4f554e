"""Time and peak memory of a build and of `verify_links` when everyone is in one city, beside the first release's.

There are 3 keywords and 28 places: 19 large towns, which every customer serves, and 9 districts, of which a customer
serves the one that it stands in. Every directory lists every customer.
"""

import argparse
import csv
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import (
    TODAY,
    Code,
    add_release_option,
    fresh,
    megabytes,
    print_row,
    released,
    size_of,
    storage_options,
)
from benchmarks.timing import OverMemoryLimit, Run

LATITUDE, LONGITUDE = 32.78, -96.80
KEYWORDS = ["plumber", "drain cleaning", "water heater repair"]
TOWNS, DISTRICTS = 19, 9
STEP_DEGREES = 0.02  # A little over a mile.

Row = dict[str, object]


@dataclass(frozen=True)
class City:
    """How many sites of each kind a catalogue has."""

    customers: int
    local_directories: int
    national_directories: int


CITIES = {"directories": City(100, 300, 50), "customers": City(2_000, 300, 1)}


def position(north: int, east: int) -> Row:
    """Return the coordinates that are this many steps from the city's centre."""
    return {
        "latitude": round(LATITUDE + north * STEP_DEGREES, 5),
        "longitude": round(LONGITUDE + east * STEP_DEGREES, 5),
    }


def district_position(number: int) -> Row:
    """Return the centre of a district. They form a square of three by three, and the numbers go round it."""
    return position(*divmod(number % DISTRICTS, 3))


def site(kind: str, number: int) -> Row:
    return {"id": f"{kind}-{number}", "name": f"{kind.title()} {number}", "domain": f"{kind}-{number}.example"}


def write_city(folder: Path, city: City) -> None:
    """Write the catalogue's files, with only the columns that the first release knows."""
    towns = [
        {"id": f"town-{n}", "name": f"Town {n}", "state": "TX", "population": 100_000 + n, **position(-5, n - 9)}
        for n in range(TOWNS)
    ]
    districts = [
        {"id": f"district-{n}", "name": f"District {n}", "state": "TX", "population": 5_000, **district_position(n)}
        for n in range(DISTRICTS)
    ]
    local = [
        {**site("local", n), "scope": "local", "radius_miles": 50, **district_position(n)}
        for n in range(city.local_directories)
    ]
    national = [{**site("national", n), "scope": "national"} for n in range(city.national_directories)]
    tables: dict[str, list[Row]] = {
        "localities": towns + districts,
        "keywords": [{"phrase": phrase, "category": "plumbing"} for phrase in KEYWORDS],
        "directories": local + national,
        "customers": [
            {**site("customer", n), "categories": "plumbing", **district_position(n)} for n in range(city.customers)
        ],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def measure(options: argparse.Namespace, code: Code, files: Path) -> dict[str, Run | OverMemoryLimit]:
    """Build, verify and, with today's code, publish a rename and a move. A command that is stopped ends it."""
    runs: dict[str, Run | OverMemoryLimit] = {}
    with fresh(options, code) as bench:
        bench.command("import_catalog", files)
        for command, *flags in [["build_links", "--json"], ["verify_links"]]:
            try:
                runs[command] = bench.command(command, *flags, memory_limit=options.memory_limit * 1e9)
            except OverMemoryLimit as stopped:
                runs[command] = stopped
                return runs
        if code == TODAY:
            for edit in ("rename", "move"):
                bench.module("benchmarks.edits", edit, "0")
                runs[f"build_links after one {edit}"] = bench.command("build_links", "--json")
    return runs


def report(
    options: argparse.Namespace, code: Code, runs: dict[str, Run | OverMemoryLimit], today: dict[str, Run]
) -> None:
    """Print one version's figures. Those of the release come with their ratio to `today`."""
    for command, run in runs.items():
        what = f"  {command}, {code.name}"
        if isinstance(run, OverMemoryLimit):
            print_row(what, "stopped", f"it passed {options.memory_limit:g} GB after {run.seconds:.1f} s")
            continue
        notes = megabytes(run)
        if command == "build_links":
            notes += f", {size_of(run)}"
        if code != TODAY and command in today:
            notes += f"; today's code is {run.seconds / today[command].seconds:.1f} x as fast"
        print_row(what, f"{run.seconds:.1f} s", notes)


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--city", choices=list(CITIES), help="only the city with many of these; the default is both")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the files, a subfolder for each city")
    parser.add_argument("--memory-limit", type=float, default=8, metavar="GB", help="stop a command that passes this")
    add_release_option(parser, default=True)
    options = parser.parse_args()
    cities = {options.city: CITIES[options.city]} if options.city else CITIES

    if options.write:
        for name, city in cities.items():
            write_city(options.write / name, city)
            print(f"Wrote {options.write / name}")
        return

    with ExitStack() as stack:
        release = stack.enter_context(released()) if options.release else None
        for city in cities.values():
            files = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            write_city(files, city)
            directories = f"{city.local_directories} local and {city.national_directories} national directories"
            print(f"{city.customers:,} customers, {directories}, on {options.database} and {options.store}")
            runs = measure(options, TODAY, files)
            finished = {command: run for command, run in runs.items() if isinstance(run, Run)}
            report(options, TODAY, runs, finished)
            if release:
                report(options, release, measure(options, release, files), finished)


if __name__ == "__main__":
    main()
