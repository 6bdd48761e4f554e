"""`serve` as an operator runs it: real processes, databases, Redis and Chromium."""

import csv
import http.client
import json
import random
import signal
import socket
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest

from benchmarks.http import USER_AGENT, serve
from config.gateway import MAX_BODY_BYTES
from config.server import MAX_HEAD_BYTES
from tests.conftest import running
from tests.pages.helpers import Html, fetch_from
from tests.servers import PostgresServer, free_port, wait_until

ACME = ("acme.example", "/plumber/austin-tx/")
GUIDE = ("austin-guide.example", "/plumber/austin-tx/")
API = ("localhost", "/api/v1/links?url=https://austin-guide.example/plumber/austin-tx/")
HEALTH = ("localhost", "/healthz")

CAST = "from tests.cast import create_cast; create_cast()"
QUIT = """
from directories import edits, history, models
edits.set_field(models.Customer.objects.filter(key="{}"), history.Author("staff", "a test"), "status", "quit")
"""


def published(install, **variables):
    installation = install(**variables)
    installation.run("shell", "-c", f"{CAST}; from links.nightly.operations import build_links; build_links()")
    return installation


def statuses(server, *requests):
    return [server.get(*request)[0] for request in requests]


@pytest.fixture(scope="module")
def installation(install):
    return published(install)


@pytest.fixture(scope="module")
def server(installation):
    with serve(installation) as server:
        yield server


def test_it_serves_sites_static_files_and_health(server):
    assert statuses(server, ACME, API, ("localhost", "/static/admin/css/base.css")) == [200, 200, 200]
    assert statuses(server, ("nobody.example", "/admin/"), ("localhost", "/admin/login/")) == [404, 200]
    health = json.loads(server.get(*HEALTH)[2])
    assert 0 <= health.pop("build_age_seconds") < 3600
    assert health == {"status": "ok", "store": "ok", "build": 1}


def test_head_and_304_have_no_body(server):
    _, headers, body = server.get(*ACME)
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        for method, extra, status in (
            ("HEAD", {}, 200),
            ("GET", {"If-None-Match": headers["ETag"]}, 304),
            ("GET", {}, 200),
        ):
            connection.request(method, ACME[1], headers={"Host": ACME[0], **extra})
            response = connection.getresponse()
            assert (response.status, response.headers["ETag"]) == (status, headers["ETag"])
            last = response.read()
    assert last == body


def test_oversized_requests_are_refused(server):
    assert server.get("localhost", "/admin/login/", {"Content-Length": str(MAX_BODY_BYTES + 1)})[0] == 413
    assert server.get(*ACME, {"X-Long": "a" * 2 * MAX_HEAD_BYTES})[0] == 431


def test_a_taken_port_or_a_bad_address_is_refused(installation, server):
    for bind, message in ((f"127.0.0.1:{server.port}", "already in use"), ("8000x", "is not HOST:PORT")):
        result = installation.run("serve", "--bind", bind, check=False)
        assert result.returncode
        assert message in result.stderr
        assert "Traceback" not in result.stderr


def test_a_visitor_stays_in_the_preview_and_nothing_overflows_a_phone(server, browser):
    page, asked = browser.new_page(viewport={"width": 320, "height": 640}), []
    page.on("response", lambda response: asked.append((urlsplit(response.url).port, response.ok)))
    page.goto(f"http://austin-guide.example.localhost:{server.port}/")
    for step in ('a:text-is("Plumber")', 'a:text-is("Austin, TX")', 'a[href*="//acme."]', ".brand"):
        page.click(step)
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        assert page.evaluate("getComputedStyle(document.body).marginLeft") == "0px"
    assert page.url == f"http://acme.example.localhost:{server.port}/"
    assert set(asked) == {(server.port, True)}


def test_sigterm_finishes_the_request_in_hand_and_flushes_counts(install):
    installation = install()
    create = "from shortener.models import ShortLink; ShortLink.objects.create(code='abc', url='https://a.example/')"
    installation.run("shell", "-c", create)
    # With no timer to do it, only the worker's shutdown can store the counts.
    (installation.data_dir / "slow_flush.py").write_text(
        "from config.settings import *\nINSTALLED_APPS = [*INSTALLED_APPS, 'slow_flush_app']\n"
    )
    (installation.data_dir / "slow_flush_app").mkdir()
    (installation.data_dir / "slow_flush_app" / "models.py").write_text(
        "from shortener import counts\ncounts.COUNTER.flusher.seconds = 3600\n"
    )
    installation.env |= {"DJANGO_SETTINGS_MODULE": "slow_flush", "PYTHONPATH": str(installation.data_dir)}
    with serve(installation) as server, socket.create_connection(("127.0.0.1", server.port)) as slow:
        slow.sendall(b"POST /admin/login/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3\r\n")
        slow.sendall(b"Cookie: csrftoken=%s\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\na" % (b"a" * 32))
        for _ in range(5):
            assert server.get("localhost", "/s/abc", {"User-Agent": USER_AGENT})[0] == 302
        server.process.terminate()
        wait_until(lambda: not is_listening(server.port), "the port to close")
        slow.sendall(b"=1")
        assert slow.recv(100).startswith(b"HTTP/1.1 403")
        assert server.process.wait(30) == 0
    count = "from shortener.models import ShortLink; print(ShortLink.objects.get().visits)"
    assert installation.run("shell", "-v0", "-c", count).stdout.strip() == "5"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_workers_do_not_outlive_a_killed_server(installation):
    with serve(installation, workers=2) as server:
        server.process.kill()
        wait_until(lambda: not is_listening(server.port), "the workers to stop")


def test_a_worker_that_is_still_loading_does_not_outlive_it_either(installation):
    server = installation.start("serve", "--bind", f"127.0.0.1:{free_port()}", "--workers", "1")
    next(line for line in server.stderr if "Spawning worker" in line)
    server.kill()
    server.communicate(timeout=60)  # The pipes close when the worker has gone too.
    assert server.returncode == -signal.SIGKILL


def test_a_deleted_embedded_store_is_refilled(install):
    installation = published(install)
    with serve(installation) as server:
        body = server.get(*GUIDE)[2]
        (installation.data_dir / "pages.lmdb").unlink()
        assert statuses(server, GUIDE) == [503]
        wait_until(lambda: server.get(*GUIDE)[2] == body, "the refill")


def test_outages_of_the_database_and_of_redis(install, redis_server, tmp_path):
    with running(PostgresServer, fsync="off") as postgres:
        installation = published(install, DATABASE_URL=postgres.new_database(), REDIS_URL=redis_server.url)
        sitemap, robots = ("acme.example", "/sitemap.xml"), ("acme.example", "/robots.txt")
        postgres.stop()
        with serve(installation, workers=2, log=tmp_path / "log") as server:
            missing = [("acme.example", "/roofer/"), ("nobody.example", "/")]
            assert statuses(server, ACME, API, robots, HEALTH, *missing, sitemap) == [200] * 4 + [404, 404, 503]
            postgres.start()
            assert statuses(server, sitemap) == [200]

            installation.run("shell", "-c", QUIT.format("bolt"))
            assert b"bolt.example" not in server.get(*GUIDE)[2] + server.get(*API)[2]

            redis_server.stop()
            for request in (ACME, API, HEALTH, sitemap, *missing):
                status, headers, _ = server.get(*request)
                assert (status, headers["Retry-After"]) == (503, "30")
            installation.run("shell", "-c", QUIT.format("acme"))
            redis_server.start()
            assert wait_until(lambda: set(statuses(server, GUIDE)) - {503}, "the refill") == {200}
            assert statuses(server, ACME, HEALTH) == [410, 200]

            redis_server.client.flushall()
            assert installation.build()["status"] == "published"
            assert statuses(server, ("crest.example", "/"), ACME, GUIDE) == [200, 410, 404]


def shown_links(installation):
    links = defaultdict(list)
    for row in csv.DictReader(installation.run("export_links", "--shown").stdout.splitlines()):
        links[row["source_url"]].append((row["target_url"], row["anchor"]))
    return links


def test_during_a_build_every_answer_is_wholly_old_or_wholly_new(install, tmp_path):
    installation = install()
    towns = "".join(f"t{n},Town {n},TX,{30 + n / 50},-97.7\n" for n in range(12))
    (tmp_path / "localities.csv").write_text(f"id,name,state,latitude,longitude\n{towns}")
    (tmp_path / "keywords.csv").write_text("phrase,category\nplumber,pipes\ndrain cleaning,pipes\n")
    (tmp_path / "directories.csv").write_text("id,name,domain,scope\nd,Guide,guide.example,national\n")

    def import_customers(first_name, first_domain, miles):
        rows = [f"c0,{first_name},{first_domain},30.1,-97.7,pipes,{miles}"]
        rows += [f"c{n},Firm {n},firm-{n}.example,{30 + n / 400},-97.7,pipes,2" for n in range(1, 100)]
        header = "id,name,domain,latitude,longitude,categories,service_miles"
        (tmp_path / "customers.csv").write_text("\n".join([header, *rows]))
        installation.run("import_catalog", tmp_path)

    import_customers("Old Name", "old.example", 4)
    installation.build()
    builds = {1: shown_links(installation)}
    import_customers("New Name", "new.example", 25)
    urls = [url for url in builds[1] if url.startswith("https://guide.example/")]
    answers, finished = [], threading.Event()

    def visit(server):
        while not finished.wait(0.005):
            url = random.choice(urls)
            answers.append((url, fetch_from(server)(url), server.get("localhost", f"/api/v1/links?url={quote(url)}")))
            assert server.get("guide.example", "/sitemap-all.xml")[0] == 200

    with serve(installation, workers=2) as server, ThreadPoolExecutor() as pool:
        visitors = [pool.submit(visit, server) for _ in range(2)]
        try:
            wait_until(lambda: len(answers) > 10, "answers from the old build")
            installation.build()
            during = len(answers)
            wait_until(lambda: len(answers) > during + 20, "answers from the new build")
        finally:
            finished.set()
        for visitor in visitors:
            visitor.result()

    builds[2], seen = shown_links(installation), set()
    assert sum(builds[1][url] != builds[2][url] for url in urls) > 2
    for url, (status, body), (api_status, _, document) in answers:
        assert (status, api_status) == (200, 200)
        assert {(link["href"], link["text"]) for link in Html(body).links} in [set(one[url]) for one in builds.values()]
        answer = json.loads(document)
        assert [(link["url"], link["text"]) for link in answer["links"]] == builds[answer["build"]][url]
        seen.add(answer["build"])
    assert seen == {1, 2}


def test_sighup_reads_the_templates_again(installation):
    folder = installation.data_dir / "templates" / "dune.example"
    with serve(installation) as server:
        assert b":root" in server.get("dune.example", "/site.css")[2]
        folder.mkdir(parents=True)
        (folder / "site.css").write_text("dune {}")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: server.get("dune.example", "/site.css")[2] == b"dune {}", "the new worker", ignoring=OSError)
