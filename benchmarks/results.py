"""Times the Results screen and a customer's monthly report against Django's own user list, over many page-days.

The counts are made up: on each of 100 days, a different sample of the built pages has a view, a crawl, a tap or an
arrival. Screens are fetched as in `benchmarks.admin`.
"""

import itertools
import json
import statistics
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from benchmarks.admin import BASELINE, REPEATS, Staff, sign_in, table
from benchmarks.http import serve
from benchmarks.measure import Bench, first_build, fresh, print_row, storage_options

DAYS = 100
SAMPLES = 10  # Of the pages. Each is written for one day, and the database copies it to its other days.
ROWS_AT_ONCE = 50_000


def fill(page_days: int) -> dict[str, Any]:
    """Store the counts, and date the build before them. Return how many there are, and the largest customers."""
    import numpy as np
    from django.conf import settings
    from django.db import connections
    from django.utils import timezone

    from directories.models import Directory
    from links.graph import ids
    from links.models import Build, Page
    from results import counts
    from results.dialects import read_columns, upsert, writing
    from results.models import TAPS, CountedDay, Kind, PageDay
    from results.report import tallies

    Build.objects.update(published_at=timezone.now() - timedelta(days=DAYS - 1))
    days = [str(timezone.localdate() - timedelta(days=ago)) for ago in reversed(range(DAYS))]
    directories = list(Directory.objects.values_list("pk", flat=True))
    [pages] = read_columns(Page.objects.values_list("id"), 1)
    # Some of everything earns nothing, so that those lists are long too.
    pages = pages[(ids.keyword_of(pages) % 10 > 0) & (ids.locality_of(pages) % 10 > 0)]
    if page_days > len(pages) * DAYS:
        raise SystemExit(f"This catalogue has room for {len(pages) * DAYS:,} page-days. Raise --scale.")

    chance = np.random.default_rng(0)
    kinds = [Kind.VIEW] * 10 + [Kind.GOOGLE] * 5 + [Kind.BING, Kind.ARRIVAL, Kind.ENQUIRY, *TAPS]
    for day in days[:SAMPLES]:
        page = np.sort(chance.choice(pages, page_days // DAYS, replace=False))
        kind = chance.choice(kinds, len(page))
        directory = chance.choice(directories, len(page)) * (kind == Kind.ARRIVAL)
        rows = np.column_stack([page, kind, directory, chance.geometric(0.5, len(page))])
        for start in range(0, len(rows), ROWS_AT_ONCE):
            counts.store([((day, p, k, d), n) for p, k, d, n in rows[start : start + ROWS_AT_ONCE].tolist()])
    copy = (
        "INSERT INTO results_pageday (day, page, kind, directory, count) "
        "SELECT %s, page, kind, directory, count FROM results_pageday WHERE day = %s ORDER BY page"
    )
    for number in range(SAMPLES, DAYS):
        with writing(), connections[settings.RESULTS_DATABASE].cursor() as cursor:
            cursor.execute(copy, [days[number], days[number % SAMPLES]])
            upsert(CountedDay, [(days[number],)])
    with connections[settings.RESULTS_DATABASE].cursor() as cursor:
        if cursor.db.vendor == "postgresql":
            cursor.execute("ANALYZE")  # As autovacuum would have done, had the counts come over months.
    tallies.save_all()  # As a server does in the background.

    sites, sizes = np.unique(ids.site_of(pages), return_counts=True)
    customers = [site for site in sites[np.argsort(-sizes, kind="stable")].tolist() if site not in directories]
    return {"page_days": PageDay.objects.count(), "customers": customers[:4]}


def survey() -> dict[str, float]:
    """Do one survey without its rests. Return its seconds, those of its longest step, and the bytes that it keeps."""
    from results.models import PublishedPages
    from results.network.survey import begin_survey

    if not (begun := begin_survey()):
        raise SystemExit("Nothing is published.")
    times = [time.perf_counter(), *(time.perf_counter() for _ in begun.steps()), time.perf_counter()]
    return {
        "seconds": times[-1] - times[0],
        "longest": max(after - before for before, after in itertools.pairwise(times)),
        "bytes": sum(map(len, PublishedPages.objects.values_list("packed", flat=True))),
    }


def paths(customers: list[int]) -> dict[str, list[str]]:
    """Return each screen's paths, as `benchmarks.admin.table` takes them."""
    from django.urls import reverse
    from django.utils import timezone

    last_month = timezone.localdate().replace(day=1) - timedelta(days=1)
    reports = [reverse("admin:results_report", args=[site]).removeprefix("/admin/") for site in customers]
    return {
        "Results screen": ["results/network/"],
        "All towns": ["results/network/towns/", "results/network/towns/?by=taps&p=2"],
        "Towns that earned nothing": ["results/network/towns/?show=idle"],
        "Pausing them, to confirm": ["results/network/towns/pause/?all=1"],
        "Monthly report of a large customer": [f"{report}?month={last_month:%Y-%m}" for report in reports],
    }


def inside(bench: Bench, function: Callable[..., Any], *arguments: object) -> Any:
    """Call one of this module's functions inside the installation, and return its result."""
    code = f"import json, benchmarks.results as b; print(json.dumps(b.{function.__name__}(*{arguments!r})))"
    return json.loads(bench.command("shell", "-v0", "-c", code).output)


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the catalogue")
    parser.add_argument("--page-days", type=int, default=10_000_000)
    options = parser.parse_args()
    with fresh(options) as bench:
        built = first_build(bench, options.scale).result
        filled = inside(bench, fill, options.page_days)
        print_row("Pages, and page-days", f"{built['pages']:,}", f"{filled['page_days']:,}")
        for name in ("The first survey", "A later one"):
            took = inside(bench, survey)
            print_row(name, f"{took['seconds']:.1f} s", f"longest step {took['longest'] * 1000:.0f} ms")
        print_row("Stored days of publication", f"{took['bytes'] / 1e6:.2f} MB")

        account, paths_of = inside(bench, sign_in), inside(bench, paths, filled["customers"])
        with serve(bench.installation) as server:
            staff = Staff(server, account["session"])
            first_list = staff.seconds(BASELINE)
            unit = statistics.median(staff.seconds(BASELINE) for _ in range(REPEATS))
            for name in ("Results screen", "Monthly report of a large customer"):
                first = staff.seconds(paths_of[name][0])
                print_row(f"{name}, first in a process", f"{first * 1000:.0f} ms", f"{first / unit:.1f}x")
            print_row("The user list, first in a process", f"{first_list * 1000:.0f} ms", f"{first_list / unit:.1f}x")
            for line in table(staff, paths_of):
                print(line, flush=True)


if __name__ == "__main__":
    main()
