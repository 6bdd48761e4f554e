"""Times one PUT to the catalogue API at 100,000 customers, against the same at 1,000.

In both catalogues 10% of the customers have quit, 5% have opted out, 5% hide their address and 3% have changed their
domain. The two servers are asked by turns, and each figure is a median. It includes publishing the withdrawal.
"""

import csv
import http.client
import json
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.http import Server, serve
from benchmarks.measure import Bench, catalogue, fresh, print_row, storage_options

TARGET = 2
WARM_UP = 5

Row = dict[str, str]


class Target(NamedTuple):
    """A running installation, and a key to its API."""

    server: Server
    key: str

    def seconds(self, path: str, document: dict[str, Any], status: int) -> float:
        headers = {"Host": "localhost", "Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=300)) as connection:
            started = time.perf_counter()
            connection.request("PUT", f"/api/v1/catalogue/{path}", json.dumps(document), headers)
            response = connection.getresponse()
            text = response.read().decode()
            seconds = time.perf_counter() - started
        if response.status != status:
            raise SystemExit(f"{path} answered {response.status}: {text}")
        return seconds


def write_customers(file: Path, patterns: list[Row], count: int, *, moved: bool) -> None:
    """Write this many customers, each like one of the generated ones. With `moved`, only those that change domain."""
    with file.open("w", encoding="utf-8", newline="") as opened:
        writer = csv.DictWriter(opened, list(patterns[0]))
        writer.writeheader()
        for number in range(0, count, 33 if moved else 1):
            domain = f"customer-{number}{'-moved' if moved else ''}.example"
            own = {"id": f"C{number}", "domain": domain, "status": "quit" if number % 10 == 1 else "active"}
            writer.writerow(patterns[number % len(patterns)] | own)


def fill(bench: Bench, files: Path, patterns: list[Row], count: int) -> str:
    """Import a catalogue of `count` customers, and return an API key."""
    write_customers(files / "customers.csv", patterns, count, moved=False)
    bench.command("import_catalog", files, "-v0")
    write_customers(files / "customers.csv", patterns, count, moved=True)
    bench.command("import_catalog", files / "customers.csv", "-v0")
    owner = "from django.contrib.auth.models import User; User.objects.create_superuser('crm')"
    bench.command("shell", "-v0", "-c", owner)
    return bench.command("create_api_key", "crm", "--scope", "catalogue").output.strip()


def document(pattern: Row, number: int) -> dict[str, Any]:
    """Return a customer as a CRM would send it."""
    lists = {name: pattern[name].split("|") if pattern[name] else [] for name in ("categories", "keywords")}
    texts = {name: pattern[name] for name in ("name", "address", "city", "state", "zip", "phone", "about")}
    return {"domain": f"new-{number}.example", **texts, **lists}


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--customers", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=50)
    options = parser.parse_args()

    with ExitStack() as stack:
        files = stack.enter_context(catalogue(0.25))
        (files / "texts.csv").unlink()  # It names the generated customers, whose ids are replaced here.
        with (files / "customers.csv").open(encoding="utf-8", newline="") as file:
            patterns = list(csv.DictReader(file))
        targets = []
        for count in options.customers // 100, options.customers:
            bench = stack.enter_context(fresh(options))
            key = fill(bench, files, patterns, count)
            targets.append(Target(stack.enter_context(serve(bench.installation)), key))

        requests: dict[str, Callable[[Target, int], float]] = {
            "Create a customer": lambda target, n: target.seconds(f"customers/N{n}", document(patterns[n], n), 201),
            "Edit it": lambda target, n: target.seconds(f"customers/N{n}", document(patterns[n + 1], n), 200),
            "Opt it out": lambda target, n: target.seconds(f"customers/N{n}/opt-outs", {"opt_outs": [{}]}, 200),
        }
        print(f"{options.customers:,} customers against {options.customers // 100:,}; the target is {TARGET} x at most")
        for what, request in requests.items():
            turns = [[request(target, n) for target in targets] for n in range(WARM_UP + options.repeats)]
            small, large = map(statistics.median, zip(*turns[WARM_UP:], strict=True))
            print_row(what, f"{large * 1000:.1f} ms", f"{large / small:.2f} x {small * 1000:.1f} ms")


if __name__ == "__main__":
    main()
