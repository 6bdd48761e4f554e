"""Time and peak memory for one customer with thousands of branches, against one with a tenth as many.

The chain is the only customer, among the generated catalogue's 310 directories.
"""

import argparse
import csv
import tempfile
from pathlib import Path

from benchmarks.measure import Bench, fresh, print_row, storage_options
from benchmarks.timing import Run


def import_chain(bench: Bench, options: argparse.Namespace, branches: int, night: int) -> Run:
    """Generate the chain as it is after this many nights, and import it."""
    with tempfile.TemporaryDirectory() as folder:
        code = f"write_catalogue(Path({folder!r}), night={night}, chains=[{branches}])"
        imports = "from pathlib import Path; from directories.generator import write_catalogue"
        bench.command("shell", "-v0", "-c", f"{imports}; {code}")
        Path(folder, "texts.csv").unlink()  # It names the other customers, which are left out below.
        customers = Path(folder, "customers.csv")
        with customers.open(encoding="utf-8", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["brand"]]
        for row in rows if options.specialties else []:
            row["categories"] += f"|{row['categories']} specialties"
        with customers.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return bench.command("import_catalog", folder, "--branches")


def measure(options: argparse.Namespace, branches: int) -> dict[str, Run]:
    """Run each command once on a fresh installation."""
    with fresh(options) as bench:
        runs = {"Import": import_chain(bench, options, branches, night=0)}
        runs["First build"] = bench.command("build_links", "--json")
        import_chain(bench, options, branches, night=1)
        runs["Night, 1% of the branches changed"] = bench.command("build_links", "--json")
        runs["verify_links"] = bench.command("verify_links")
    return runs


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--branches", type=int, default=5000)
    parser.add_argument("--specialties", action="store_true", help="give the chain 30 keywords, and not 10")
    options = parser.parse_args()

    small, large = measure(options, options.branches // 10), measure(options, options.branches)
    for branches, runs in ((options.branches // 10, small), (options.branches, large)):
        built = runs["First build"].result
        print(f"{branches:,} branches: {built['pages']:,} pages and {built['links']:,} links")
    for what, run in large.items():
        baseline = small[what]
        print_row(what, f"{run.seconds:.1f} s", f"{run.seconds / baseline.seconds:.1f} x the smaller chain")
        ratio = f"{run.peak_memory / baseline.peak_memory:.1f} x"
        print_row("  Peak memory, all processes", f"{run.peak_memory / 1e6:,.0f} MB", ratio)


if __name__ == "__main__":
    main()
