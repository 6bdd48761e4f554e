"""Linkloom's build beside the first release's, the floor and the usual way, on one catalogue, in one run."""

import argparse
import statistics
import tempfile
from contextlib import ExitStack

from benchmarks.measure import (
    TODAY,
    Bench,
    Code,
    add_release_option,
    catalogue,
    first_build,
    fresh,
    measure_nights,
    megabytes,
    print_row,
    released,
    size_of,
    storage_options,
)
from benchmarks.timing import Run

QUIET_NIGHTS = 5
EDITS = ["rename", "move"] * 3  # Each is of another customer.


def measure_edits(bench: Bench, first: Run) -> None:
    """Time the builds that publish single edits, against builds that find no change."""
    published = []
    for number, edit in enumerate(EDITS):
        bench.module("benchmarks.edits", edit, str(number))
        published.append(bench.command("build_links", "--json"))
        if published[-1].result["status"] != "published":
            raise SystemExit(f"The edit `{edit} {number}` published no build.")
    quiet_nights = [bench.command("build_links", "--json") for _ in range(QUIET_NIGHTS)]

    quiet = statistics.median(night.seconds for night in quiet_nights)
    counts = ("link_rows_written", "pages_added", "pages_published")
    written = sum(night.result[count] for night in quiet_nights for count in counts)
    ratio = f"1/{first.seconds / quiet:.0f} of the first build, {written} rows and keys written"
    print_row(f"  Night with no change, median of {QUIET_NIGHTS}", f"{quiet:.2f} s", ratio)

    edited = statistics.median(build.seconds for build in published)
    what = f"  One customer's edit to published, median of {len(EDITS)}"
    print_row(what, f"{edited:.2f} s", f"{edited / quiet:.2f} x a night with no change")
    for edit, build in zip(EDITS, published, strict=True):
        what = f"    A {edit}, which writes {build.result['link_rows_written']:,} link rows"
        print_row(what, f"{build.seconds:.2f} s", f"{build.seconds / quiet:.2f} x")


def measure_release(options: argparse.Namespace, release: Code, todays_first: Run) -> None:
    with fresh(options, release) as bench:
        first = first_build(bench, options.scale)
        print(f"{release.name}, without profiles: {size_of(first)}")
        print_row("  First build", f"{first.seconds:.1f} s", megabytes(first))
        measure_nights(bench, options.scale, first)

    # Two builds of the same code can differ by a tenth, so each version runs three times, and they take turns to lead.
    seconds = {TODAY: [todays_first.seconds], release: [first.seconds]}
    for code in (release, TODAY, TODAY, release):
        with fresh(options, code) as bench:
            seconds[code].append(first_build(bench, options.scale).seconds)
    medians = {code: statistics.median(times) for code, times in seconds.items()}
    for code, times in seconds.items():
        all_times = ", ".join(f"{time:.1f}" for time in times)
        print_row(
            f"First builds, {code.name}: {all_times}",
            f"{medians[code]:.1f} s",
            f"{medians[code] / medians[release]:.2f} x",
        )


def measure_floor(options: argparse.Namespace, ready_made: str, first: Run) -> None:
    with fresh(options) as bench:
        floor = bench.module("benchmarks.floor", "load", ready_made).result
    if floor["links"] != first.result["links"] or floor["keys"] != first.result["pages_published"]:
        raise SystemExit(f"The floor loaded {floor}, which is not what the build wrote.")
    ratio = f"the first build takes {first.seconds / floor['seconds']:.2f} x as long"
    print_row("Floor: ready-made rows and keys", f"{floor['seconds']:.1f} s", ratio)


def measure_usual_way(options: argparse.Namespace, first: Run) -> None:
    with fresh(options) as bench, catalogue(options.scale) as files:
        bench.command("import_catalog", files)
        sample = bench.module("benchmarks.usual").result
    share = sample["links"] / first.result["links"]
    seconds = sample["seconds"] / share
    ratio = f"the first build is {seconds / first.seconds:.1f} x as fast"
    print_row(f"Usual way, scaled up from {share:.1%} of the links", f"{seconds:.1f} s", ratio)


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--quick", action="store_true", help="leave out the floor, the usual way and verify_links")
    add_release_option(parser, default=True)
    options = parser.parse_args()

    with ExitStack() as stack:
        release = stack.enter_context(released()) if options.release else None
        ready_made = stack.enter_context(tempfile.TemporaryDirectory())
        with fresh(options) as bench:
            first = first_build(bench, options.scale)
            print(f"Today's code, with profiles: {size_of(first)} on {options.database} and {options.store}")
            print_row("  First build", f"{first.seconds:.1f} s", megabytes(first))
            if not options.quick:
                bench.module("benchmarks.floor", "save", ready_made)
            measure_nights(bench, options.scale, first)
            measure_edits(bench, first)
            if not options.quick:
                verified = bench.command("verify_links")
                print_row("  verify_links", f"{verified.seconds:.1f} s", megabytes(verified))
        if release:
            measure_release(options, release, first)
        if not options.quick:
            measure_floor(options, ready_made, first)
            measure_usual_way(options, first)


if __name__ == "__main__":
    main()
