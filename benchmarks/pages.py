"""Page views beside a bare Django view and the same pages read through the ORM, under one server.

The contenders take turns, and each figure is the median of the rounds. "Distinct" pages are drawn at random
from the whole build, far more than a process keeps rendered, so every one is read and rendered.
"""

import argparse
import json
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from benchmarks.http import BARE, CONNECTIONS, Request, Result, Server, bare, join, serve, serve_without_counting, wrk
from benchmarks.measure import add_release_option, first_build, fresh, print_row, released, storage_options
from links.graph import ids
from tests.installation import Installation

SAMPLE = 100_000

Contenders = dict[str, tuple[Server, list[Request]]]  # By the name of their row.


def sample_pages() -> list[Request]:
    from links.pagestore import page_store
    from pages import reader

    dictionary, pages = reader.current_edition().dictionary, page_store().all_pages()
    linking = pages[~ids.is_list(pages)].tolist()
    chosen = random.Random(1).sample(linking, min(SAMPLE, len(linking)))
    return [(dictionary.sites[ids.site_of(page)].domain, dictionary.path(page)) for page in chosen]


def asking_for_links(pages: list[Request]) -> list[Request]:
    return [("localhost", f"/api/v1/links?url={quote(f'https://{host}{path}')}") for host, path in pages]


@contextmanager
def contenders_of_release(options: argparse.Namespace) -> Iterator[Contenders]:
    """Build and serve the first release, which has no profiles, counting or blocks, unless it is not wanted."""
    if not options.release:
        yield {}
        return
    with released() as code, fresh(options, code) as bench:
        first_build(bench, options.scale)
        script = "import json; from benchmarks.pages import sample_pages; print(json.dumps(sample_pages()))"
        pages = [(host, path) for host, path in json.loads(bench.installation.run("shell", "-v0", "-c", script).stdout)]
        with serve(bench.installation, folder=code.folder) as server:
            yield {
                f"{code.name}: pages, distinct": (server, pages),
                f"{code.name}: links API, distinct": (server, asking_for_links(pages)),
            }


def compare(installation: Installation, rounds: int, seconds: int, others: Contenders) -> None:
    pages = sample_pages()
    api = asking_for_links(pages)
    blocks = [(host, target.replace("/links?", "/block?")) for host, target in api]
    with (
        serve(installation) as linkloom,
        bare(installation) as fixed,
        bare(installation, urlconf="benchmarks.baselines") as orm,
    ):
        if any(linkloom.get(*page)[2] != orm.get(*page)[2] for page in pages[-20:]):
            raise SystemExit("The ORM view does not give the same page.")
        contenders = {
            "Bare Django view, fixed string": (fixed, BARE),
            f"Pages, {len(pages):,} distinct, each rendered": (linkloom, pages),
            "Pages, 100 popular, kept rendered": (linkloom, pages[-100:]),
            "Links API, distinct": (linkloom, api),
            "Link blocks, distinct addresses": (linkloom, blocks),
            "Link blocks, 100 popular": (linkloom, blocks[-100:]),
            "The same pages through the ORM": (orm, pages),
            **others,
        }
        results: dict[str, list[Result]] = {name: [] for name in contenders}
        for turn in range(rounds):
            for name, (server, requests) in contenders.items():
                random.Random(turn).shuffle(requests)  # Else a round would begin with the last one's pages.
                results[name].append(wrk(server, requests, seconds))

    baseline = next(iter(results.values()))
    for name, runs in results.items():
        ratio = statistics.median(run.rate / base.rate for run, base in zip(runs, baseline, strict=True))
        rate, cpu, p99 = (statistics.median(getattr(run, key) for run in runs) for key in ("rate", "cpu_us", "p99_ms"))
        print_row(name, f"{rate:,.0f} /s", f"{ratio:.2f} x bare; {cpu:,.0f} us of processor each; p99 {p99:.0f} ms")


def compare_counting(installation: Installation, rounds: int, seconds: int) -> None:
    """Print what counting costs distinct pages, its flushes included.

    The two servers take turns. What one does between its turns, such as a flush, is added to its time.
    A third starts first and gets no request. It takes the jobs that one process does for all, such as the survey.
    """
    from django.db.models import Sum

    from results.counts import FLUSH_SECONDS
    from results.models import PageDay

    def stored_views() -> int:
        return PageDay.objects.aggregate(views=Sum("count"))["views"] or 0

    pages, views_before = sample_pages(), stored_views()
    with serve(installation), serve(installation) as counting, serve_without_counting(installation) as plain:
        runs: dict[Server, list[Result]] = {counting: [], plain: []}
        warm_up = [wrk(server, pages, 1) for server in runs]
        cpu_before = {server: server.cpu_seconds() for server in runs}
        for turn in range(rounds):
            random.Random(turn).shuffle(pages)
            for server in (plain, counting) if turn % 2 else (counting, plain):
                runs[server].append(wrk(server, pages, seconds))
        time.sleep(FLUSH_SECONDS + 1)
        cpu = {server: server.cpu_seconds() - cpu_before[server] for server in runs}
        views, sent = stored_views() - views_before, sum(run.requests for run in [warm_up[0], *runs[counting]])
    if not sent <= views <= sent + (rounds + 1) * 2 * CONNECTIONS:  # wrk leaves out those in flight at its end.
        raise SystemExit(f"{sent:,} requests went to the counting server, but {views:,} views were stored.")

    rates, cpu_us = {}, {}
    for name, server in [("Distinct pages, not counted", plain), ("Distinct pages, counted and stored", counting)]:
        requests = sum(run.requests for run in runs[server])
        between_turns = cpu[server] - sum(run.cpu_us * run.requests for run in runs[server]) / 1e6
        rates[server] = requests / (sum(run.requests / run.rate for run in runs[server]) + between_turns)
        cpu_us[server] = cpu[server] / requests * 1e6
        print_row(name, f"{rates[server]:,.0f} /s", f"{cpu_us[server]:,.0f} us of processor each")
    cost = f"{cpu_us[counting] - cpu_us[plain]:,.0f} us of processor each; the target is under 5%"
    print_row("What counting costs", f"{1 - rates[counting] / rates[plain]:.1%} of the rate", cost)


def finish_survey() -> None:
    """Do now what a server does in the minutes after each build, so that it is timed as it runs all day."""
    from results import counts
    from results.models import CountedDay
    from results.network.survey import Surveyor

    CountedDay.objects.get_or_create(day=counts.today())
    # `survey_now` notes no time of work, so the servers would begin another survey after the shortest rest.
    surveyor = Surveyor()
    while surveyor.step():
        pass


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5, help="per contender and round")
    parser.add_argument("--only-counting", action="store_true", help="measure only what counting costs")
    parser.add_argument("--just-built", action="store_true", help="measure while the server surveys the new build")
    add_release_option(parser, default=False)
    options = parser.parse_args()
    with fresh(options) as bench:
        print_row("Pages published", f"{first_build(bench, options.scale).result['pages']:,}")
        join(bench.installation)
        if not options.just_built:
            finish_survey()
        if not options.only_counting:
            with contenders_of_release(options) as others:
                compare(bench.installation, options.rounds, options.seconds, others)
        compare_counting(bench.installation, options.rounds, options.seconds)


if __name__ == "__main__":
    main()
