"""One stalled thing stops nothing else: a real server with one worker, beside frozen servers and slow clients.

Each test asserts what is answered, and in what order. PATIENCE only keeps a failure from hanging the suite.
"""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from benchmarks.http import serve
from tests.config.clients import PATIENCE, answer, answered, statuses
from tests.conftest import running
from tests.freezing import frozen
from tests.servers import PostgresServer, wait_until

ACME = ("acme.example", "/plumber/austin-tx/")
SITEMAP = ("acme.example", "/sitemap.xml")
HEALTH = ("localhost", "/healthz")
PLAIN_LINK, LIMITED_LINK = ("localhost", "/s/plain"), ("localhost", "/s/limited")
NEED_NO_SQL = [
    ACME,
    HEALTH,
    ("acme.example", "/robots.txt"),
    ("localhost", "/api/v1/links?url=https://acme.example/plumber/austin-tx/"),
    ("localhost", "/static/admin/css/base.css"),
]
CSRF = "a" * 32
FORM = {"Cookie": f"csrftoken={CSRF}", "Content-Type": "application/x-www-form-urlencoded"}
MULTIPART = "multipart/form-data; boundary=cut"

SET_UP = """
import json
from django.contrib.auth.models import User
from django.test import Client
from links.nightly.operations import build_links
from apis import keys
from apis.models import ApiKey
from shortener.models import ShortLink
from tests.cast import create_cast

create_cast()
build_links()
ShortLink.objects.create(code="plain", url="https://a.example/")
ShortLink.objects.create(code="limited", url="https://b.example/", max_visits=1000)
user, client = User.objects.create_superuser("ann"), Client()
client.force_login(user)
print(json.dumps({"session": client.cookies["sessionid"].value, "key": keys.issue(ApiKey(name="test", owner=user))}))
"""


def published(install, **variables):
    installation = install(**variables)
    installation.secrets = json.loads(installation.run("shell", "-v0", "-c", SET_UP).stdout)
    return installation


@pytest.fixture(scope="module")
def installation(install):
    return published(install)


@pytest.fixture(scope="module")
def server(installation):
    with serve(installation) as server:
        yield server


def signed_in(installation):
    return {"Cookie": f"csrftoken={CSRF}; sessionid={installation.secrets['session']}"}


def test_a_frozen_postgresql_stops_only_what_needs_it(install, redis_server, send):
    with running(PostgresServer, fsync="off") as postgres:
        installation = published(install, DATABASE_URL=postgres.new_database(), REDIS_URL=redis_server.url)
        with serve(installation) as server:
            assert statuses([send(server, *SITEMAP), send(server, *PLAIN_LINK)]) == [200, 302]
            with frozen(postgres):
                sitemaps = [send(server, *SITEMAP) for _ in range(8)]
                others = [send(server, *LIMITED_LINK), send(server, "localhost", "/s/uncached")]
                staff = send(server, "localhost", "/admin/", headers=signed_in(installation))
                large = {**signed_in(installation), "Content-Type": MULTIPART, "Content-Length": 10_000_000}
                others.append(send(server, "localhost", "/admin/directories/customer/import/", "POST", large))
                api = post_in_chunks(send, installation, server, b'{"url": "https://a.example/"}', b"")
                metrics = send(server, "localhost", "/metrics")
                assert statuses(send(server, *request) for request in NEED_NO_SQL) == [200] * len(NEED_NO_SQL)
                assert statuses([send(server, *PLAIN_LINK)]) == [302]
                assert not answered(sitemaps)
                for response in map(answer, [*sitemaps, *others, staff]):
                    assert (response.status, response.headers["Retry-After"]) == (503, "30")
                refusal = answer(api)
                assert (refusal.status, list(json.loads(refusal.body))) == (503, ["errors"])
                assert b"linkloom_database_up 0.0" in answer(metrics).body
            assert statuses([send(server, *SITEMAP), send(server, *LIMITED_LINK)]) == [200, 302]


@contextmanager
def importing(installation):
    """Hold SQLite's one write lock, as a large import does."""
    with closing(sqlite3.connect(installation.data_dir / "catalogue.sqlite3", PATIENCE)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.only_on("sqlite")
def test_limited_links_that_wait_for_an_import_hold_up_nothing_else(installation, server, send):
    with importing(installation):
        visits = [send(server, *LIMITED_LINK) for _ in range(8)]
        others = [send(server, *request) for request in (ACME, HEALTH, SITEMAP, PLAIN_LINK)]
        others.append(send(server, "localhost", "/admin/auth/user/", headers=signed_in(installation)))
        assert statuses(others) == [200, 200, 200, 302, 200]
        assert not answered(visits)
    assert statuses(visits) == [302] * 8


def test_a_frozen_redis_is_waited_for_once_and_redirects_come_from_the_database(install, redis_server, send):
    with serve(published(install, REDIS_URL=redis_server.url)) as server:
        assert statuses([send(server, *ACME), send(server, *PLAIN_LINK)]) == [200, 302]
        with frozen(redis_server):
            # If each of these waited for Redis, they would take several times PATIENCE.
            pages = [send(server, *ACME) for _ in range(100)]
            assert statuses([send(server, *PLAIN_LINK), send(server, *HEALTH)]) == [302, 503]
            assert statuses(pages) == [503] * 100
        wait_until(lambda: server.get(*ACME)[0] == 200, "pages to come back")


def test_stalled_bodies_hold_no_thread_and_time_out(installation, server, send):
    short = {**FORM, "Content-Length": 100}
    stalled = [send(server, "localhost", "/admin/login/", "POST", short, b"a=") for _ in range(20)]
    large = {**signed_in(installation), "Content-Type": MULTIPART, "Content-Length": 10_000_000}
    stalled += [send(server, "localhost", "/admin/directories/customer/import/", "POST", large, b"--") for _ in "12"]
    others = [send(server, *request) for request in (ACME, HEALTH, SITEMAP, PLAIN_LINK)]
    others.append(send(server, "localhost", "/admin/login/", "POST", {**FORM, "Content-Length": 3}, b"a=1"))
    assert statuses(others) == [200, 200, 200, 302, 403]
    assert not answered(stalled)
    assert statuses(stalled) == [408] * 22
    assert [client.recv(1) for client in stalled] == [b""] * 22  # The server has hung up.


@pytest.mark.parametrize("path", ["/admin/login/", "/admin/directories/customer/import/", "/shorten/"])
def test_an_anonymous_upload_is_refused_before_any_of_it_is_sent(server, send, path):
    headers = {**FORM, "Content-Type": MULTIPART, "Content-Length": 256 * 2**20}
    assert statuses([send(server, "localhost", path, "POST", headers)]) == [403]


def test_a_site_takes_no_upload(server, send):
    assert statuses([send(server, *ACME, "POST", {"Content-Type": MULTIPART, "Content-Length": 10_000_000})]) == [413]


def test_staff_may_upload_a_large_file(installation, server, send):
    notes = "x" * 1000
    rows = "".join(f"word {number},pipes,{notes}\n" for number in range(3000))
    body = (
        f'--cut\r\nContent-Disposition: form-data; name="csrfmiddlewaretoken"\r\n\r\n{CSRF}\r\n'
        '--cut\r\nContent-Disposition: form-data; name="files"; filename="keywords.csv"\r\n\r\n'
        f"phrase,category,remark\n{rows}\r\n--cut--\r\n"
    ).encode()
    headers = {**signed_in(installation), "Content-Type": MULTIPART, "Content-Length": len(body)}
    response = answer(send(server, "localhost", "/admin/directories/keyword/import/", "POST", headers, body))
    assert response.status == 302
    assert b"3,000" in server.get("localhost", response.headers["Location"], signed_in(installation))[2]


def post_in_chunks(send, installation, server, *chunks):
    headers = {
        "Authorization": f"Bearer {installation.secrets['key']}",
        "Content-Type": "application/json",
        "Transfer-Encoding": "chunked",
    }
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    return send(server, "localhost", "/api/v1/shortener/links", "POST", headers, body)


def test_a_chunked_json_post_is_read(installation, server, send):
    response = answer(post_in_chunks(send, installation, server, b'{"url": "https://', b'chunks.example/"}', b""))
    assert (response.status, json.loads(response.body).get("url")) == (201, "https://chunks.example/")


def test_a_chunked_body_past_the_limit_is_refused(installation, server, send):
    assert statuses([post_in_chunks(send, installation, server, b" " * (2_621_440 + 1))]) == [413]


def test_an_ordinary_crowd_is_never_refused(installation, server):
    requests = [SITEMAP, ("localhost", "/admin/directories/customer/"), ("localhost", "/shorten/")] * 12
    with ThreadPoolExecutor(len(requests)) as pool:
        assert set(pool.map(lambda request: server.get(*request, signed_in(installation))[0], requests)) == {200}
