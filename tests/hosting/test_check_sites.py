"""`check_sites`, on `.example` names that lead to this test's own servers on loopback and nowhere else."""

import gzip
import itertools
import socket
import time
import tracemalloc

import pytest
from django.core.management import CommandError

from directories.models import Customer
from hosting.checks import fetching, judging
from hosting.models import Finding, SiteCheck
from tests.deploy.web_servers import self_signed
from tests.factories import CustomerFactory
from tests.hosting.loopback import Reply, serving, through_django
from tests.links.published import command_output
from tests.pages.helpers import ACME, edit, get
from tests.servers import free_port

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]

HOSTS = [f"{name}.example" for name in ("acme", "www.acme", "bolt", "austin-guide", "home-directory", "parking")]


class Web:
    """Stands for the DNS and for the websites. `answer` is what they all do."""

    def __init__(self):
        self.answer, self.ports, self.requests = through_django, {}, []

    def __call__(self, request):
        self.requests.append(request)
        return self.answer if isinstance(self.answer, Reply | bytes) else self.answer(request)

    def look_up(self, host, port, **options):
        if host not in self.ports:
            raise socket.gaierror("Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", self.ports[host]))]

    def finds(self, answer):
        self.answer = answer
        command_output("check_sites", "--site", "https://www.Acme.example/")
        check = SiteCheck.objects.get(domain="acme.example")
        return check.finding, check.detail


@pytest.fixture
def web(cast, build, settings, monkeypatch, tmp_path):
    edit(cast.acme, pages_url="https://www.acme.example/areas/")
    build()
    settings.CHECK_PRIVATE_ADDRESSES = True
    web, certificate = Web(), self_signed(tmp_path / "trusted.pem", *HOSTS)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serving(web, certificate) as port:
        web.ports = dict.fromkeys([*HOSTS, "crest.example"], port)
        monkeypatch.setattr(socket, "getaddrinfo", web.look_up)
        yield web


def redirect(location):
    return Reply(302, headers={"Location": location})


def test_every_site_with_pages_is_checked_and_nothing_is_withdrawn(web, cast, build):
    CustomerFactory(key="listed", hosting="listing", categories=["plumbing"])
    CustomerFactory(key="no-pages")
    build()
    edit(cast.bolt, status="quit")
    printed = command_output("check_sites").splitlines()
    assert dict(SiteCheck.objects.values_list("domain", "finding")) == {
        "acme.example": "working",
        "austin-guide.example": "working",
        "home-directory.example": "working",
        "crest.example": "certificate_bad",
        "dune.example": "not_set_up",
    }
    assert "dune.example: Not set up yet. The DNS gives no address for dune.example." in printed
    assert printed[-1] == "Certificate bad: 1. Not set up yet: 1. Working: 3."
    assert [request.headers["User-Agent"] for request in web.requests] == ["Linkloom-site-check"] * 3
    assert get("https://dune.example/").status_code == 200
    assert Customer.objects.exclude(status="active").count() == 1
    for domain in ("bolt.example", "listed.example", "unknown.example", "", "?"):
        with pytest.raises(CommandError, match=r"no published pages|has no site"):
            command_output("check_sites", "--site", domain)


def test_our_page_is_told_from_all_that_resembles_it(web, settings):
    settings.ORIGIN_HOST = "origin.company.example"
    replayed = []

    def cached(request):
        replayed.append(through_django(request))
        return replayed[0]

    def parked_elsewhere(request):
        return Reply(200, b"Acme Plumbing") if "parking" in request.headers["Host"] else redirect("//parking.example/")

    def copy(request):
        return Reply(200, get(f"https://www.acme.example{request.path}").content)

    def moved(request):
        is_bare = request.headers["Host"] == "acme.example"
        return through_django(request, "www.acme.example") if is_bare else redirect(f"//acme.example{request.path}")

    def other_site(request):
        return through_django(request, "bolt.example", request.path.removeprefix("/areas"))

    def echo(request):
        return Reply(200, b"", {"Linkloom-Check": request.headers["Linkloom-Check"]})

    own_page = Reply(200, b"<title>Acme Plumbing</title>")
    parked = Reply(200, b"<title>acme.example\0\x1b is &lt;for sale&gt;</title>")
    zipped = Reply(200, gzip.compress(own_page.body), {"Content-Encoding": "gzip"})
    steps = [
        (Reply(404), Finding.NOT_SET_UP, "answers 404"),
        (own_page, Finding.NOT_SET_UP, "the business’s own"),
        (zipped, Finding.NOT_SET_UP, "the business’s own"),
        (parked, Finding.SOMEONE_ELSE, "“acme.example is <for sale>”"),
        (copy, Finding.SOMEONE_ELSE, "a copy"),
        (echo, Finding.SOMEONE_ELSE, "did not send"),
        (other_site, Finding.SOMEONE_ELSE, "another site of ours, Bolt Plumbing"),
        (parked_elsewhere, Finding.SOMEONE_ELSE, "redirects to https://parking.example/"),
        (Reply(403), Finding.NOT_CHECKED, "firewall"),
        (Reply(502), Finding.PROXY_BROKEN, "answers 502"),
        (b"SSH-2.0\r\n", Finding.PROXY_BROKEN, "no web page"),
        (lambda request: redirect(request.path), Finding.PROXY_BROKEN, "never end"),
        (lambda request: redirect(request.path + "é"), Finding.PROXY_BROKEN, "never end"),
        (redirect("mailto:a@acme.example"), Finding.PROXY_BROKEN, "no web address"),
        (moved, Finding.PROXY_BROKEN, "not at the address that links give"),
        (lambda request: through_django(request, "acme.example"), Finding.PROXY_BROKEN, "address, acme.example/areas/"),
        (lambda request: through_django(request, "localhost"), Finding.PROXY_BROKEN, "address, localhost/areas/"),
        (lambda request: through_django(request, path="/areas/"), Finding.PROXY_BROKEN, "www.acme.example/areas/."),
        (lambda one: through_django(one, settings.ORIGIN_HOST, f"/www.acme.example{one.path}"), Finding.WORKING, ""),
        (cached, Finding.WORKING, ""),
        (cached, Finding.PROXY_BROKEN, "A cache"),
        # It has worked now, so what meant "not yet" is a fault, and stays one.
        (Reply(404), Finding.PROXY_BROKEN, "answers 404"),
        (own_page, Finding.PROXY_BROKEN, "the business’s own"),
    ]
    for number, (answer, finding, words) in enumerate(steps):
        found, detail = web.finds(answer)
        assert (found, words in detail) == (finding, True), (number, detail)


def test_a_new_address_has_never_worked(web, cast, build):
    assert web.finds(through_django)[0] == Finding.WORKING
    edit(cast.acme, pages_url="")
    assert not SiteCheck.objects.current().exists()
    build()
    assert [web.finds(Reply(404))[0] for _ in range(2)] == [Finding.NOT_SET_UP] * 2
    assert web.finds(through_django)[0] == Finding.WORKING
    assert get(ACME).status_code == 200
    assert web.finds(Reply(404))[0] == Finding.SOMEONE_ELSE  # The whole host was ours.


def test_certificates_and_connections_that_fail(web, tmp_path):
    web.ports["www.acme.example"] = free_port()
    assert web.finds(through_django) == (Finding.NOT_SET_UP, "No web server answers at www.acme.example.")
    with serving(web, self_signed(tmp_path / "untrusted.pem", "www.acme.example")) as web.ports["www.acme.example"]:
        finding, detail = web.finds(through_django)
        assert (finding, "signed" in detail) == (Finding.CERTIFICATE_BAD, True)
    with serving(web) as web.ports["www.acme.example"]:
        assert web.finds(through_django)[0] == Finding.CERTIFICATE_BAD


def test_no_server_can_hold_a_check_or_fill_its_memory(web, monkeypatch):
    def endless(start, piece, pause=0.0):
        def answer(request):
            for chunk in itertools.chain([start], itertools.repeat(piece)):
                yield chunk
                time.sleep(pause)

        return answer

    head = b"HTTP/1.1 200 OK\r\n"
    bomb = Reply(200, gzip.compress(bytes(100 * 2**20)), {"Content-Encoding": "gzip"})
    floods = [
        endless(head + b"\r\n", b"x" * 65_536),
        endless(head + b"Transfer-Encoding: chunked\r\n\r\n-5\r\n", b"x" * 999),
    ]
    web.finds(Reply(404))  # Whatever is imported or cached on first use is not counted.
    tracemalloc.start()
    try:
        for answer in (bomb, *floods):
            finding, detail = web.finds(answer)
            assert finding != Finding.WORKING
            assert "seconds" not in detail
        assert tracemalloc.get_traced_memory()[1] < 20 * fetching.MOST_BYTES
    finally:
        tracemalloc.stop()

    monkeypatch.setattr(judging, "MOST_SECONDS", 0.4)
    too_slow = (Finding.PROXY_BROKEN, "No whole answer came within 0.4 seconds.")
    assert web.finds(endless(head + b"\r\n", b"x", pause=0.02)) == too_slow
    assert web.finds(endless(head + b"Slow: ", b"x", pause=0.02)) == too_slow
    with socket.create_server(("127.0.0.1", 0)) as silent:  # It never begins the handshake.
        web.ports["www.acme.example"] = silent.getsockname()[1]
        assert web.finds(None) == too_slow
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **options: time.sleep(5) or [])
    assert web.finds(None) == too_slow
