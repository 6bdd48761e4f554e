"""Time per link and peak memory of a first build and two nights, at several sizes, in one run."""

import argparse
from contextlib import ExitStack

from benchmarks.measure import (
    TODAY,
    Code,
    add_release_option,
    first_build,
    fresh,
    measure_nights,
    megabytes,
    print_row,
    released,
    size_of,
    storage_options,
)


def measure(options: argparse.Namespace, code: Code) -> None:
    """Print one version's figures at each scale."""
    per_link = []
    for scale in options.scales:
        with fresh(options, code) as bench:
            first = first_build(bench, scale)
            print(f"Scale {scale:g}, {code.name}: {size_of(first)}")
            per_link.append(first.seconds / first.result["links"])
            ratio = f"{per_link[-1] * 1e6:.2f} us a link, {per_link[-1] / per_link[0]:.2f} x the first scale"
            print_row("  First build", f"{first.seconds:.1f} s", f"{ratio}, {megabytes(first)}")
            measure_nights(bench, scale, first)
            for what, size in bench.storage().items():
                print_row(f"  {what}", f"{size / 1e6:,.0f} MB")


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--scales", type=float, nargs="+", default=[1, 10])
    add_release_option(parser, default=False)
    options = parser.parse_args()

    with ExitStack() as stack:
        versions = [TODAY, stack.enter_context(released())] if options.release else [TODAY]
        for code in versions:
            measure(options, code)


if __name__ == "__main__":
    main()
