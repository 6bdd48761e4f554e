"""Real workers, a clean stop, a backup and a restore."""

import os
import random
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.http import serve
from tests.deploy.conftest import program
from tests.installation import Installation
from tests.results.helpers import AHREFS, BINGBOT, GOOGLEBOT, PERSON, figures_in
from tests.servers import new_postgres_database

REQUESTS, CONNECTIONS = 100_000, 40
VIEW, CRAWL, TAP, ENQUIRY = range(4)
TOWNS, KEYWORDS, HOSTS = range(12), ["plumber", "roofer", "painter"], [f"c{number}.example" for number in range(5)]


class Request(NamedTuple):
    text: bytes
    status: int
    counts_as: tuple[str, int] | None  # A URL, and a column of the export.


def requests_for(host, path):
    """Return every kind of request for one page, each with its weight in the mix."""

    def request(status, column=None, method="GET", at=path, agent=PERSON, header="X-A: b", body="", to=host):
        head = [f"{method} {at} HTTP/1.1", f"Host: {to}", f"User-Agent: {agent}", header]
        if body:
            head += ["Content-Type: application/x-www-form-urlencoded", f"Content-Length: {len(body)}"]
        counts_as = None if column is None else (f"https://{host}{path}", column)
        return Request("\r\n".join([*head, "", body]).encode(), status, counts_as)

    enquiry = f"name=Ann&phone=512-555-0100&message=About+{path}&page={path}"
    return {
        request(200, VIEW): 450,
        request(200, VIEW, header="Referer: https://guide.example/"): 100,
        request(304, VIEW, header="If-None-Match: *"): 30,
        request(200, CRAWL, agent=GOOGLEBOT): 150,
        request(200, CRAWL, agent=BINGBOT): 70,
        request(304, CRAWL, agent=GOOGLEBOT, header="If-None-Match: *"): 10,
        request(200, agent=AHREFS): 60,
        request(200, agent="Linkloom-site-check"): 20,
        request(200, header="Sec-Purpose: prefetch"): 20,
        request(200, to=f"{host}.localhost"): 20,
        request(200, method="HEAD"): 10,
        request(301, at=path[:-1]): 10,
        request(404, at=f"{path}nothing/"): 10,
        request(204, TAP, "POST", "/-/tap", body=f"kind=call&page={path}"): 30,
        request(404, None, "POST", "/-/tap", body="kind=call&page=/forged/"): 9,
        request(303, ENQUIRY, "POST", "/-/enquiry", body=enquiry): 1,
    }


def send(port, requests):
    """Send requests down one connection without waiting, and check the status of each answer."""
    with socket.create_connection(("127.0.0.1", port), timeout=300) as connection:
        text = b"".join(request.text for request in requests)
        threading.Thread(target=connection.sendall, args=[text], daemon=True).start()
        with connection.makefile("rb") as answers:
            for request in requests:
                assert int(answers.readline().split()[1]) == request.status, request.text
                length = 0
                while len(line := answers.readline()) > 2:
                    if line.startswith(b"content-length:") and not request.text.startswith(b"HEAD"):
                        length = int(line[15:])
                answers.read(length)


def test_the_export_equals_the_load_generators_tally_and_so_does_a_restored_one(install, tmp_path):
    files = {
        "localities": ["id,name,state,latitude,longitude", *(f"{n},Town {n},TX,30.{n + 10},-97.7" for n in TOWNS)],
        "customers": [
            "id,name,website,latitude,longitude,keywords,enquiry_email",
            *(f"{host},Firm {host},{host},30.15,-97.7,{'|'.join(KEYWORDS)},a@{host}" for host in HOSTS),
        ],
        "directories": ["id,name,domain,scope", "guide,Guide,guide.example,national"],
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    linkloom = install(ENQUIRIES_PER_ADDRESS="1000")
    linkloom.run("import_catalog", *tmp_path.glob("*.csv"))
    linkloom.build()

    paths = [f"/{keyword}/town-{town}-tx/" for keyword in KEYWORDS for town in TOWNS]
    mix = {request: weight for host in HOSTS for path in paths for request, weight in requests_for(host, path).items()}
    requests = random.Random(1).choices(list(mix), list(mix.values()), k=REQUESTS)
    with serve(linkloom, workers=2) as server, ThreadPoolExecutor(4) as senders:
        list(senders.map(lambda first: send(server.port, requests[first::CONNECTIONS]), range(CONNECTIONS)))
    assert server.process.returncode == 0

    tally = Counter(request.counts_as for request in requests if request.counts_as)
    expected = {
        # The same enquiry sent again is one enquiry.
        url: (tally[url, VIEW], tally[url, CRAWL], tally[url, TAP], min(tally[url, ENQUIRY], 1))
        for url, _ in tally
    }
    assert figures_in(linkloom.run("export_results").stdout) == expected
    writers = "from results.counts import COUNTER as c; print(CounterReceipt.objects.using(c.database).count())"
    assert linkloom.run("shell", "-v0", "-c", writers).stdout.strip() == "2"

    url = ""
    if linkloom.env["DATABASE_URL"]:
        program("pg_dump")
        url = new_postgres_database(os.environ["DATABASE_URL"])
    restored = Installation(tmp_path / "restored", DATABASE_URL=url)
    linkloom.run("backup", tmp_path / "backup")
    restored.run("restore", tmp_path / "backup")
    assert figures_in(restored.run("export_results").stdout) == expected
