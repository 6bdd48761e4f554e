"""Times every admin screen against Django's own user list, and a customer's save while the first build writes.

Each screen is fetched over HTTP from `serve`, by turns with the user list. "First" is the first view of a site or
question in a process that has shown the screen before; "again" is the median of the views after that.

The largest directories' panels and audits come first, by turns with the first release's, after a build and a night.
"""

import http.client
import json
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import Any
from urllib.parse import urlencode

from benchmarks.http import Server, serve
from benchmarks.measure import (
    Bench,
    add_release_option,
    catalogue,
    first_build,
    fresh,
    one_night,
    print_row,
    released,
    storage_options,
)
from tests.installation import Installation

BASELINE = "auth/user/"
TARGET = 5
REPEATS = 7
SUBJECTS = 3  # Sites of each kind, the largest first.
DIRECTORY_SCREENS = {"panels": "links/panel/{}/", "audit": "links/audit/{}/"}
# It runs in the first release too, which lacks this module's functions. It prints a session and the directories' ids.
SIGN_IN_TO_DIRECTORIES = """
import json
from django.contrib.auth.models import User
from django.test import Client
from directories.models import Directory
client = Client()
client.force_login(User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0])
print(json.dumps([client.cookies["sessionid"].value, dict(Directory.objects.values_list("key", "pk"))]))
"""


class Staff:
    def __init__(self, server: Server, session: str) -> None:
        self.server, self.token = server, "a" * 32
        self.cookies = f"sessionid={session}; csrftoken={self.token}"

    def seconds(self, path: str, form: dict[str, Any] | None = None) -> float:
        headers = {"Host": "localhost", "Cookie": self.cookies, "Content-Type": "application/x-www-form-urlencoded"}
        body = urlencode({**form, "csrfmiddlewaretoken": self.token}, doseq=True) if form else None
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=300)) as connection:
            started = time.perf_counter()
            connection.request("POST" if form else "GET", f"/admin/{path}", body, headers)
            response = connection.getresponse()
            self.text = response.read().decode()
            seconds = time.perf_counter() - started
        if response.status != (302 if form else 200) or (not form and "errornote" in self.text):
            raise SystemExit(f"{path} answered {response.status}: {re.findall('error(?:note|list).*', self.text)}")
        return seconds


def ask(bench: Bench, function: Callable[[], Any]) -> Any:
    """Call one of this module's functions inside the installation."""
    code = f"import json, benchmarks.admin as b; print(json.dumps(b.{function.__name__}()))"
    return json.loads(bench.command("shell", "-v0", "-c", code).output)


def sign_in() -> dict[str, Any]:
    """Return a staff session, and a customer's form as a browser would send it."""
    from django.contrib.auth.models import User
    from django.test import Client

    from directories.models import Customer
    from links.models import Pointer
    from tests.common.tabs import open_tab

    client, customer = Client(headers={"host": "localhost"}), Customer.objects.filter(status="active").earliest("id")
    client.force_login(User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0])
    path = f"directories/customer/{customer.pk}/change/"
    # The form is sent many times, so it leaves out the hidden fields that guard against stale saves and repeats.
    form = {name: values for name, values in open_tab(client, f"/admin/{path}").values.items() if name[0] != "_"}
    return {
        "session": client.cookies["sessionid"].value,
        "path": path,
        "form": form,
        "is_built": bool(Pointer.load().published_id),
    }


def largest_sites() -> dict[str, list[tuple[int, str]]]:
    """Return the ids and keys of each kind's largest sites: one to warm the process, then those that are timed."""
    import numpy as np

    from links.reports import editions

    build = editions.published()
    if not build:
        raise SystemExit("Nothing is published.")
    sites, size = build.network.sites, build.network.most_pages()
    kinds = {
        "customer": ~sites.is_directory,
        "local directory": sites.is_directory & ~sites.is_national,
        "national directory": sites.is_national,
    }
    found = {}
    for kind, mask in kinds.items():
        *timed, warming = np.flatnonzero(mask)[np.argsort(-size[mask], kind="stable")][: SUBJECTS + 1].tolist()
        found[kind] = [(int(sites.id[row]), sites.key[row]) for row in (warming, *timed)]
    return found


def screens() -> dict[str, list[str]]:
    """Return each screen's paths: one to warm the process, then those that are timed."""
    from django.contrib import admin

    from links.graph import ids
    from links.reports import editions
    from links.reports.audit.served import summary_of
    from links.reports.explain.stored import withdrawn_now

    found = {"Dashboard": [""], "Builds": ["links/builds/"], "A build": ["links/builds/1/"]}
    found |= {"Why?, empty": ["links/why/"], "Link audit, empty": ["links/audit/"]}
    found["Search safety"] = ["links/safety/", "links/safety/?p=2", "links/safety/?q=plumb&by=twins"]
    for model in admin.site._registry:
        meta, row = model._meta, model._default_manager.order_by("pk").first()
        base, name = f"{meta.app_label}/{meta.model_name}/", str(meta.verbose_name).capitalize()
        if meta.app_label in ("directories", "shortener"):
            found[f"{name} list"] = [base]
            if meta.model_name not in ("change", "switches", "shortlink"):  # Short links are added at /shorten/.
                found[f"{name}, add"] = [f"{base}add/"]
            if row and meta.model_name not in ("customer", "directory"):
                found[f"{name}, one"] = [f"{base}{row.pk}/change/"]
    found["Customer search"] = ["directories/customer/?q=plumb"]
    found["Locality search"] = ["directories/locality/?q=spring"]
    found["Customer import"] = ["directories/customer/import/"]
    found["Short link visits"] = ["shortener/shortlink/visits/"]

    build = editions.published()
    if not build:
        raise SystemExit("Nothing is published.")
    url = build.dictionary.url
    for kind, largest in largest_sites().items():
        chosen, model_name = [site for site, _ in largest], kind.split()[-1]
        summaries = [summary_of(build, site, withdrawn_now(build)) for site in chosen]
        pages = [int(summary.keywords.first_page[summary.keywords.count.argmax()]) for summary in summaries]
        found[f"{kind.capitalize()}'s screen"] = [f"directories/{model_name}/{site}/change/" for site in chosen]
        found[f"{kind.capitalize()}'s history"] = [f"directories/{model_name}/{site}/history/" for site in chosen]
        found[f"Audit of a {kind}"] = [f"links/audit/{site}/" for site in chosen]
        found[f"Why?, a {kind}'s page"] = [f"links/why/?url={url(page)}" for page in pages]
        if kind != "customer":
            found[f"{kind.capitalize()}'s panels, loaded after"] = [f"links/panel/{site}/" for site in chosen]
            customers = [
                next(s for s in x.partners.site.tolist() if not build.dictionary.sites[s].is_directory)
                for x in summaries
            ]
            found[f"Why?, a customer and a {kind}"] = [
                f"links/why/?customer={customer}&directory={ids.site_of(page)}"
                for customer, page in zip(customers, pages, strict=True)
            ]
        # After the panels, whose first view would otherwise find the summary that this one keeps.
        found[f"Search safety of a {kind}"] = [f"links/safety/{site}/" for site in chosen]
    return found


def saves(staff: Staff, account: dict[str, Any], while_true: Callable[[int], bool]) -> list[float]:
    times: list[float] = []
    while while_true(len(times)):
        times.append(staff.seconds(account["path"], {**account["form"], "address": f"{time.time_ns()} Main St"}))
        time.sleep(0.5)
    return times


def save_during_build(bench: Bench, staff: Staff, account: dict[str, Any]) -> str:
    idle = statistics.median(saves(staff, account, lambda done: done < REPEATS)[1:])
    with bench.installation.start("build_links", "--json") as build:
        during = saves(staff, account, lambda done: build.poll() is None)
        output, errors = build.communicate()
    if build.returncode:
        raise SystemExit(errors)
    result = json.loads(output)
    return (
        f"{len(during)} saves of a customer while {result['links']:,} links were built in {result['seconds']:.0f} s: "
        f"median {statistics.median(during) * 1000:.0f} ms ({statistics.median(during) / idle:.1f}x idle), "
        f"slowest {max(during) * 1000:.0f} ms"
    )


def first_views(benches: list[Bench], largest: dict[str, list[tuple[int, str]]]) -> None:
    """Time the largest directories' panels and audits, on each installation by turns. The first is today's code.

    Each screen gets new servers, so that it finds nothing that the other screen has left in a cache.
    """
    accounts = [json.loads(bench.command("shell", "-v0", "-c", SIGN_IN_TO_DIRECTORIES).output) for bench in benches]
    print(f"First views of the {SUBJECTS} largest directories of each scope: the median, and the slowest")
    for screen, path in DIRECTORY_SCREENS.items():
        with ExitStack() as stack:
            servers = [stack.enter_context(serve(bench.installation, folder=bench.code.folder)) for bench in benches]
            admins = [(Staff(server, session), ids) for server, (session, ids) in zip(servers, accounts, strict=True)]
            for kind in ("local directory", "national directory"):
                rounds = [[staff.seconds(path.format(ids[key])) for staff, ids in admins] for _, key in largest[kind]]
                timed = zip(*rounds[1:], strict=True)  # The first directory only warms the processes.
                print_first_views(f"A {kind}'s {screen}", benches, list(timed))


def print_first_views(what: str, benches: list[Bench], times: list[tuple[float, ...]]) -> None:
    """Print each installation's median and slowest time, and the release's ratios to today's code."""
    today_median, today_slowest = statistics.median(times[0]), max(times[0])
    for bench, seconds in zip(benches, times, strict=True):
        median, slowest = statistics.median(seconds), max(seconds)
        ratios = f"today's code is {median / today_median:.1f} and {slowest / today_slowest:.1f} x as fast"
        print_row(
            f"  {what}, {bench.code.name}", f"{median:.2f} s, {slowest:.2f} s", "" if bench is benches[0] else ratios
        )


def table(staff: Staff, paths_of: dict[str, list[str]]) -> Iterator[str]:
    yield f"{'Screen':<46}{'first ms':>9}{'ratio':>8}{'again ms':>10}{'ratio':>8}"
    for name, (warming, *paths) in paths_of.items():
        staff.seconds(warming)
        baseline: list[float] = []
        first: list[float] = []
        again: list[float] = []
        for path in paths or [warming]:
            for view in range(REPEATS + 1):
                baseline.append(staff.seconds(BASELINE))
                (again if view else first).append(staff.seconds(path))
        unit, times = statistics.median(baseline), [statistics.median(first), statistics.median(again)]
        cells = "".join(f"{t * 1000:>9.0f}{t / unit:>7.1f}x{'*' if t / unit >= TARGET else ' '}" for t in times)
        yield f"{name:<46}{cells}"
    yield f"The user list took {unit * 1000:.1f} ms. * marks {TARGET}x or more."


def main() -> None:
    parser = storage_options(__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--keep", metavar="DATA_DIR", help="use SQLite and LMDB in this folder, and build only once")
    parser.add_argument("--only-directories", action="store_true", help="stop after the large directories' screens")
    add_release_option(parser, default=True)
    options = parser.parse_args()
    if options.keep:
        options.database, options.store = "sqlite", "lmdb"  # For the release too.
    with ExitStack() as stack:
        bench = Bench(Installation(options.keep), None) if options.keep else stack.enter_context(fresh(options))
        if not (options.keep and (bench.installation.data_dir / "pages.lmdb").exists()):
            bench.command("migrate")
            with catalogue(options.scale) as files:
                bench.command("import_catalog", files)
        account = ask(bench, sign_in)
        staff = Staff(stack.enter_context(serve(bench.installation)), account["session"])
        if not account["is_built"]:
            print(save_during_build(bench, staff, account), flush=True)
            one_night(bench, options.scale, night=1)  # So that audits have links gained and lost.

        with ExitStack() as comparison:
            benches = [bench]
            if options.release:
                old = comparison.enter_context(fresh(options, comparison.enter_context(released())))
                first_build(old, options.scale)
                one_night(old, options.scale, night=1)
                benches.append(old)
            first_views(benches, ask(bench, largest_sites))
        if options.only_directories:
            return

        paths_of = ask(bench, screens)
        customer, question = paths_of["Customer's screen"][0], paths_of["Why?, a customer and a local directory"][0]
        staff.seconds(BASELINE)
        print(f"A process's first customer screen after a build: {staff.seconds(customer) * 1000:,.0f} ms")
        print(f"Its first question to Why?: {staff.seconds(question) * 1000:,.0f} ms")
        saves(staff, account, lambda done: not done)
        print(f"Its first question after a change to the catalogue: {staff.seconds(question) * 1000:,.0f} ms")
        for line in table(staff, paths_of):
            print(line, flush=True)


if __name__ == "__main__":
    main()
