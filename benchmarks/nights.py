"""Many nights in a row, against one fresh build of the last night's catalogue."""

import argparse
import hashlib
import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.measure import Bench, first_build, fresh, one_night, print_row, storage_options
from tests.links.rig.cluster import Cluster


def export_digest(bench: Bench) -> str:
    return hashlib.sha256(bench.command("export_links").output.encode()).hexdigest()


@contextmanager
def build_flags(bench: Bench, options: argparse.Namespace) -> Iterator[list[str]]:
    """Yield the flags that say where builds run. With --dask, that is a cluster which lasts as long as the block."""
    if not options.dask:
        yield []
        return
    bench.installation.env["DASK_LOGGING__DISTRIBUTED"] = "error"
    with Cluster(bench.installation) as cluster:
        cluster.add_workers(options.dask)
        yield [cluster.option]


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--scale", type=float, default=0.1)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument(
        "--dask", type=int, metavar="WORKERS", help="run the nights, but not the fresh build, on a local Dask cluster"
    )
    options = parser.parse_args()
    if options.nights < 2:
        parser.error("--nights must be at least 2")

    with fresh(options) as bench:
        with build_flags(bench, options) as flags:
            first_build(bench, options.scale, build_flags=flags)
            seconds = [one_night(bench, options.scale, night + 1, flags).seconds for night in range(options.nights)]
        bench.command("verify_links")
        aged, aged_links = bench.storage(), export_digest(bench)
    with fresh(options) as bench:
        first_build(bench, options.scale, options.nights)
        new, new_links = bench.storage(), export_digest(bench)
    if aged_links != new_links:
        raise SystemExit("The nights did not end with the links of a fresh build.")

    cluster = f", built by {options.dask} Dask workers," if options.dask else ""
    print(f"{options.nights} nights on {options.database} and {options.store}{cluster} end with a fresh build's links")
    print_row("Night 2", f"{seconds[1]:.2f} s")
    print_row(f"Night {options.nights}", f"{seconds[-1]:.2f} s", f"{seconds[-1] / seconds[1]:.2f} x night 2")
    early, late = statistics.median(seconds[1:6]), statistics.median(seconds[-5:])
    print_row("Median of the last five nights", f"{late:.2f} s", f"{late / early:.2f} x that of nights 2 to 6")
    for what, size in aged.items():
        print_row(what, f"{size / 1e6:,.0f} MB", f"{size / new[what]:.2f} x fresh")


if __name__ == "__main__":
    main()
