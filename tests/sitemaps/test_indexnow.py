import json
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from directories.models import FormerDomain, Site
from links.nightly.operations import rollback_links
from sitemaps import indexnow
from tests.pages.helpers import ACME, branch_in, edit, get, listed

pytestmark = pytest.mark.django_db(databases="__all__")

KEY = "0123abcd-key"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.headers["Content-Type"] == "application/json; charset=utf-8"
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.last_request = self.path, self.headers["Proxy-Authorization"]
        status, headers = self.server.script.pop(0) if self.server.script else (202, {})
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(settings, monkeypatch):
    """A local stand-in for IndexNow, which answers as its `script` says and then 202."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.script, server.pauses = [], [], []
        settings.INDEXNOW_KEY, settings.INDEXNOW_URL = KEY, f"http://127.0.0.1:{server.server_port}/indexnow"
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(indexnow, "sleep", server.pauses.append)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def submitted(service):
    urls = [url for post in service.posts for url in post["urlList"]]
    for post in service.posts:
        assert {url.split("/")[2] for url in post["urlList"]} == {post["host"]}
        assert post["key"] == get(post["keyLocation"]).text == KEY
    assert len(urls) == len(set(urls))
    service.posts.clear()
    return set(urls)


def site(name):
    return Site(domain=f"{name}.example")


def everything():
    return {url: get(url).content for row in Site.objects.all() for url in listed(row.domain)}


def test_it_is_off_without_a_key(cast, build, service, settings):
    settings.INDEXNOW_KEY = ""
    build()
    assert service.posts == []
    assert get(f"https://acme.example/{KEY}.txt").status_code == 404


def test_a_first_build_sends_one_request_per_host_and_no_noindex_page(cast, build, service):
    edit(cast.dune, noindex=True)
    build()
    assert len(service.posts) == 5
    assert submitted(service) == set(everything())
    assert get(f"https://nobody.example/{KEY}.txt").status_code == 404


@pytest.mark.slow
def test_a_night_and_its_rollback_send_what_was_added_changed_and_removed(cast, build, service):
    build()
    before = everything()
    submitted(service)
    edit(cast.acme, domain="acme-plumbing.example")
    FormerDomain.objects.create(site=cast.acme, domain="acme.example")
    edit(cast.crest, status="quit")
    build()
    after = everything()
    differing = {url for url in before | after if before.get(url) != after.get(url)}
    assert {ACME, "https://crest.example/"} <= differing < set(before | after)
    assert submitted(service) == differing
    build()
    assert service.posts == []
    rollback_links()
    assert {url for post in service.posts for url in post["urlList"]} == differing


def test_a_closed_branchs_pages_are_sent_when_a_build_removes_them_and_not_after_a_rollback(cast, build, service):
    in_dallas = branch_in(cast.dallas, cast.crest, "Dallas")
    page = "https://crest.example/roofer/dallas-tx/"
    build()
    submitted(service)
    edit(in_dallas, status="closed")
    build()
    assert page in submitted(service)
    rollback_links()
    after_the_rollback = submitted(service)
    assert "https://crest.example/" in after_the_rollback
    assert page not in after_the_rollback


def test_nothing_is_sent_for_a_host_that_has_lost_its_key_file(cast, build, service):
    build()
    submitted(service)
    edit(cast.crest, hosting="listing")
    build(force=True)
    hosts = {url.split("/")[2] for url in submitted(service)}
    assert "austin-guide.example" in hosts
    assert "crest.example" not in hosts


def test_batches_hold_ten_thousand_urls(service):
    assert indexnow.submit([(site("a"), [f"https://a.example/{n}/" for n in range(20_001)])]) == 20_001
    assert [len(post["urlList"]) for post in service.posts] == [10_000, 10_000, 1]


@pytest.mark.parametrize(
    ("script", "hosts", "pauses", "accepted"),
    [
        ([(429, {"Retry-After": "7"}), (503, {})], "aaab", [7, 2], 2),
        ([(503, {"Retry-After": "soon"}), (500, {"Retry-After": "0"})], "aaab", [1, 0], 2),
        ([(503, {"Retry-After": "Wed, 01 Jan 2020 00:00:00 GMT"})], "aab", [0], 2),
        ([(500, {})] * 3 + [(200, {}), (500, {})], "aaaabb", [1, 2, 4, 1], 2),
        ([(413, {"Retry-After": "1"})], "a", [], 0),
        ([(403, {})], "ab", [], 1),
        ([(422, {})], "ab", [], 1),
        ([(500, {})] * 4, "aaaa", [1, 2, 4], 0),
        ([(429, {"Retry-After": "86400"})], "a", [], 0),
        ([(301, {"Location": "/elsewhere"})], "a", [], 0),
    ],
)
def test_retries(service, script, hosts, pauses, accepted):
    service.script = list(script)
    assert indexnow.submit([(site(name), [f"https://{name}.example/"]) for name in "ab"]) == accepted
    assert ("".join(post["host"][0] for post in service.posts), service.pauses) == (hosts, pauses)


def test_a_service_that_is_down_never_fails_the_build(cast, build, service, caplog):
    service.shutdown()
    service.server_close()
    assert build().status == "published"
    assert "cannot be reached" in caplog.text
    assert service.pauses == [1, 2, 4]
    assert not [record for record in caplog.records if record.name.startswith("urllib3")]


def test_no_retry_starts_after_the_time_allowed(service, monkeypatch, caplog):
    monkeypatch.setattr(indexnow, "monotonic", lambda: sum(service.pauses))
    monkeypatch.setattr(indexnow, "BUDGET_SECONDS", 100)
    service.script = [(429, {"Retry-After": "60"})] * 2
    assert indexnow.submit([(site("a"), ["https://a.example/"])]) == 0
    assert len(service.posts) == 2
    assert "100 seconds have passed" in caplog.text


def test_the_environments_proxy_is_used(service, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "elsewhere.example")
    monkeypatch.setenv("http_proxy", f"http://ann:p%40ss@127.0.0.1:{service.server_port}")
    assert indexnow.submit([(site("a"), ["https://a.example/"])]) == 1
    # A request to a proxy names the whole URL, where a direct one names only the path.
    assert service.last_request == (settings.INDEXNOW_URL, f"Basic {b64encode(b'ann:p@ss').decode()}")
