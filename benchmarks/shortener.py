"""The shortener under load.

Eight processes create links while the pool is refilled. Creating one is timed with 1,000 stored and with many more.
Redirects are compared with a bare Django view under the same server, and their counts are checked after a shutdown.
"""

import argparse
import random
import statistics
from contextlib import AbstractContextManager

from benchmarks.http import BARE, Result, bare, serve, wrk
from benchmarks.measure import Bench, fresh, print_row
from tests.installation import Installation
from tests.shortener import crowd

FEW = 1_000
ROUNDS = 5  # The two sides of a ratio take turns, so that a busy moment slows both.
CREATED_PER_ROUND = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--rush", type=int, default=40_000, help="links that 8 processes create; 0 skips it")
    parser.add_argument("--stored", type=int, default=1_000_000)
    parser.add_argument("--visited", type=int, default=10_000, help="stored links that wrk asks for in turn")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=4, help="of each run of wrk")
    options = parser.parse_args()

    def installed() -> AbstractContextManager[Bench]:
        return fresh(argparse.Namespace(database=options.database, store="redis"))

    if options.rush:
        with installed() as bench:
            create_in_a_rush(bench.installation, options.rush)
    with installed() as large:
        with installed() as small:
            codes = compare_creation(small.installation, large.installation, options)
        with_redis = large.installation
        without_redis = Installation(with_redis.data_dir, DATABASE_URL=with_redis.env["DATABASE_URL"])
        print(f"Redirects to {len(codes):,} of {options.stored:,} links")
        compare_redirects("from Redis", with_redis, codes, options)
        compare_redirects("from the database", without_redis, codes, options)
        check_counts(with_redis, codes)


def create_in_a_rush(installation: Installation, links: int) -> None:
    pool_size = links * 3 // 4
    rush = crowd.rush(installation, links, pool_size)
    print(f"8 processes create {links:,} links from a pool of {pool_size:,}, during refills")
    print_row("  Stored", f"{rush.links:,}", f"{rush.repeated} codes repeated, {rush.lost} links lost")
    print_row("  Links a second", f"{links / rush.seconds:,.0f}", f"the slowest took {rush.slowest:.1f} s")
    if (rush.links, rush.repeated, rush.lost) != (links, 0, 0):
        raise SystemExit("Links were lost, or codes repeated.")


def compare_creation(small: Installation, large: Installation, options: argparse.Namespace) -> list[str]:
    """Fill both installations, time new links in each, and return a sample of the large one's codes."""
    with crowd.processes(small) as few, crowd.processes(large) as many:
        few.submit(store_links, FEW, 0).result()
        codes = many.submit(store_links, options.stored, options.visited).result()
        seconds: list[list[float]] = [[], []]
        for turn in range(ROUNDS):
            urls = [f"https://new.example/{turn}/{number}" for number in range(CREATED_PER_ROUND)]
            for process, times in zip((few, many), seconds, strict=True):
                times += process.submit(crowd.create, urls).result()[1]
    print("Creating one link")
    for stored, times in zip((FEW, options.stored), seconds, strict=True):
        median, mean = (average(times) / average(seconds[0]) for average in (statistics.median, statistics.mean))
        figure = f"{statistics.median(times) * 1e3:.2f} ms"
        print_row(f"  With {stored:,} stored, median", figure, f"{median:.2f} x; the mean {mean:.2f} x")
    return codes


def store_links(count: int, sample: int) -> list[str]:
    """Store many links and return a sample of their codes. Call it in an installation's process.

    It uses plain SQL, because the ORM takes minutes over a million rows.
    """
    from django.db import connection, transaction

    from shortener import codes, pool

    drawn: set[str] = set()
    while len(drawn) < count:
        drawn.add(codes.random_code())
    insert = """
        INSERT INTO shortener_shortlink
            (code, url, fingerprint, title, created_at, disabled, is_alias, visits, bot_visits, tags, forward_query)
        VALUES (%s, %s, %s, '', CURRENT_TIMESTAMP, FALSE, FALSE, 0, 0, '', FALSE)
    """
    rows = ((code, f"https://a.example/offers/{code}?utm_source=flyer", random.randbytes(16).hex()) for code in drawn)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(insert, list(rows))
    pool.refill()
    return random.sample(list(drawn), min(sample, count))


def compare_redirects(source: str, installation: Installation, codes: list[str], options: argparse.Namespace) -> None:
    requests = [("localhost", f"/s/{code}") for code in codes]
    runs: list[tuple[Result, Result]] = []
    with serve(installation, options.workers) as server, bare(installation, options.workers) as baseline:
        crowd.visit(server.port, codes)
        for _ in range(ROUNDS):
            runs.append((wrk(server, requests, options.seconds, status=302), wrk(baseline, BARE, options.seconds)))
    rate, bare_rate = (statistics.median(run.rate for run in side) for side in zip(*runs, strict=True))
    cpu, bare_cpu = (statistics.median(run.cpu_us for run in side) for side in zip(*runs, strict=True))
    print_row("  Bare Django view", f"{bare_rate:,.0f} /s", f"{bare_cpu:.0f} us of processor each")
    print_row(f"  Redirect {source}", f"{rate:,.0f} /s", f"{cpu:.0f} us, {rate / bare_rate:.0%} of the bare rate")


def check_counts(installation: Installation, codes: list[str]) -> None:
    """Check that a server which is stopped has counted every visit.

    It does not use wrk, which abandons the requests that are under way when its time is up.
    """
    with crowd.processes(installation) as inside:
        before = inside.submit(crowd.visits).result()[0]
        with serve(installation, workers=2) as server:
            crowd.visit(server.port, codes * 3)
        by_link, by_day = (total - before for total in inside.submit(crowd.visits).result())
    print_row("Visits counted after SIGTERM", f"{by_link:,}", f"of {3 * len(codes):,} sent")
    if not by_link == by_day == 3 * len(codes):
        raise SystemExit("The counts differ from the requests.")


if __name__ == "__main__":
    main()
