"""The proxy recipes: a customer's real web server, then the example front, then the real server."""

import http.client
import itertools
import socket
import ssl
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import unquote, urldefrag, urlencode, urljoin, urlsplit

import pytest

from benchmarks.http import serve
from hosting.checks.judging import PageCheck
from hosting.models import Finding
from hosting.proxies import Folder, Upstream, proxy_lines
from pages import reader
from tests.deploy import customer_websites
from tests.deploy.conftest import program
from tests.deploy.customer_websites import CONTACT, Website
from tests.deploy.test_nginx import Front
from tests.deploy.web_servers import self_signed
from tests.enquiries.helpers import FORM
from tests.enquiries.receivers import MailServer
from tests.pages.helpers import Html, locations
from tests.servers import free_port, wait_until

HOMES = {
    "acme.example": "https://www.acme.example/areas/",
    "bolt.example": "https://www.bolt.example/v1.0/zonas%20de%20caf%C3%A9/",
}
SECRET = "a-secret-for-the-test"
SECRET_KEY = "the-key-of-the-server-and-of-the-check-that-tests-it-0123456789"
SET_UP = f"""
from hosting.models import ProxySecret
from links.nightly.operations import build_links
from tests.cast import create_cast
cast = create_cast()
for site in (cast.acme, cast.bolt):
    site.pages_url, site.enquiry_email = {HOMES!r}[site.domain], f"office@{{site.domain}}"
    site.save()
    ProxySecret.objects.create(site=site, secret={SECRET!r})
build_links()
"""
# The front tells what reached it, and tries to set a cookie on the customer's domain.
TELLTALES = 'add_header Seen "[$http_cookie$http_authorization]" always; add_header Set-Cookie ours=1 always;'

_visitors = (f"127.0.1.{number}" for number in itertools.count(1))


@pytest.fixture(scope="module")
def linkloom(install, tmp_path_factory):
    program("nginx")
    folder, smtp = tmp_path_factory.mktemp("front"), MailServer()
    hosts = [host for domain in HOMES for host in (domain, f"www.{domain}")]
    certificate = self_signed(folder / "all.pem", "localhost", *hosts)
    installation = install(
        ADMIN_HOSTS="127.0.0.1",
        ORIGIN_HOST="localhost",  # The one name that leads to loopback in every program.
        SECRET_KEY=SECRET_KEY,
        TRUSTED_PROXIES="1",
        ENQUIRIES_PER_ADDRESS="1",
        EMAIL_URL=f"smtp://127.0.0.1:{smtp.port}",
    )
    installation.run("shell", "-c", SET_UP)
    front = Front(folder)
    changes = {"$linkloom_certificate;": f"{certificate};", "gzip on;": f"gzip on; {TELLTALES}"}
    smtp.start()
    with serve(installation) as server, front.before(server, changes):
        ports = {"port": server.port, "front_port": front.port}
        yield SimpleNamespace(**ports, certificate=certificate, smtp=smtp, data_dir=installation.data_dir)
    smtp.stop()


@pytest.fixture
def finding_at(linkloom, settings, monkeypatch):
    """Check a site as `check_sites` does, with the server's pages and key. Its names lead to loopback."""
    settings.DATA_DIR, settings.REDIS_URL, settings.SECRET_KEY = linkloom.data_dir, "", SECRET_KEY
    settings.CHECK_PRIVATE_ADDRESSES = True

    def check(website, url):
        def look_up(host, port, **options):
            assert host.removeprefix("www.") == website.domain
            return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", website.port))]

        edition = reader.current_edition()
        page_check = PageCheck(edition, edition.site_on_host(website.domain), url, worked_before=False)
        with monkeypatch.context() as patch:
            patch.setattr(socket, "getaddrinfo", look_up)
            return page_check.run(ssl.create_default_context(cafile=website.certificate)).finding

    return check


class Visitor:
    """Has an address of its own. Whatever a URL's host, it is asked of the customer's web server."""

    def __init__(self, website):
        self.port, self.address = website.port, next(_visitors)
        self.trusted = ssl.create_default_context(cafile=website.certificate)

    def ask(self, url, form=None, **headers):
        parts = urlsplit(url)
        with closing(http.client.HTTPConnection(parts.netloc)) as connection:
            plain = socket.create_connection(("127.0.0.1", self.port), 60, (self.address, 0))
            connection.sock = self.trusted.wrap_socket(plain, server_hostname=parts.netloc)
            target = url.removeprefix(f"https://{parts.netloc}")
            if form:
                connection.request("POST", target, urlencode(form), {"Content-Type": FORM, **headers})
            else:
                connection.request("GET", target, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
        response.location = urljoin(url, response.getheader("Location", ""))
        return response

    def body(self, url):
        response = self.ask(url)
        assert response.status == 200, url
        return response.body


def crawl(visitor, start):
    """Follow every link on the start's host, and return the pages by URL, and their files. None may redirect."""
    pages, files, waiting = {}, set(), [start]
    while waiting:
        if (url := waiting.pop()) in pages:
            continue
        page = pages[url] = Html(visitor.body(url))
        links = (urldefrag(urljoin(url, link["href"])).url for link in page.all("a"))
        waiting += [link for link in links if link.startswith(start)]
        sheets = (link["href"] for link in page.all("link") if link["rel"] != "canonical")
        files.update(urljoin(url, file) for file in (*sheets, *(one["src"] for one in page.elements if "src" in one)))
    return pages, files


def check_crawl(visitor, domain, home):
    website = visitor.ask(f"https://{domain}/").location
    assert website == f"https://www.{domain}/"
    pages, files = crawl(visitor, website)
    assert visitor.body(f"{website}contact").decode() == CONTACT

    urlsets = locations(visitor.body(f"{home}sitemap.xml"))
    in_sitemap = {url for urlset in urlsets for url in locations(visitor.body(urlset))}
    assert len(in_sitemap) > 8  # More than the block holds.
    assert set(pages) - {website, f"{website}contact"} == in_sitemap
    assert all(pages[url].one("link", rel="canonical")["href"] == url for url in in_sitemap)
    assert [url for url in (*in_sitemap, *urlsets, *files) if not url.startswith(home)] == []
    assert f"{home}site.css" in files
    assert all(visitor.body(file) for file in files)

    assert unquote(visitor.ask(home.removesuffix("/")).location) == unquote(home)
    assert visitor.ask(f"{home}Plumber/austin-tx?from=van").location == f"{home}plumber/austin-tx/?from=van"
    assert visitor.ask(f"{home}nothing/").status == 404


def check_enquiries(website, home, smtp):
    ann, bob, url = Visitor(website), Visitor(website), f"{home}plumber/austin-tx/"
    page = Html(ann.body(url))
    action = urldefrag(urljoin(url, page.one("form", method="post")["action"])).url
    hidden = {field["name"]: field["value"] for field in page.all("input", type="hidden")}
    assert action.startswith(home)

    def send(visitor, text, **headers):
        fields = {"name": "Ann", "phone": "512-555-0100", "message": f"{text} from {visitor.address}."}
        return visitor.ask(action, hidden | fields, **headers)

    sent = send(ann, "First")
    assert (sent.status, sent.location.startswith(home)) == (303, True)
    assert b"Thank you" in ann.body(sent.location)
    assert send(ann, "Second", **{"Linkloom-Visitor": "203.0.113.9", "X-Forwarded-For": "203.0.113.9"}).status == 429
    assert send(bob, "First").status == 303

    def mail():
        return [mail for mail in smtp.mails if f"First from {ann.address}." in mail.get_body("plain").get_content()]

    [arrived] = wait_until(mail, "the enquiry's mail")
    assert arrived["To"] == f"office@{website.domain}"
    assert url in arrived.get_body("plain").get_content()


@pytest.mark.parametrize("web_server", ["nginx", "apache", "caddy"])
@pytest.mark.parametrize("way", ["through ORIGIN_HOST", "keeping Host"])
@pytest.mark.parametrize("domain", HOMES)
def test_pages_live_beside_a_website(web_server, way, domain, linkloom, finding_at, documents, tmp_path):
    home, upstream = HOMES[domain], Upstream(f"https://localhost:{linkloom.front_port}", way == "keeping Host")
    lines = proxy_lines(web_server, Folder.at(home), upstream, SECRET)
    website = Website(domain, free_port(), linkloom.certificate, documents, lines, f"http://127.0.0.1:{linkloom.port}")
    with getattr(customer_websites, web_server)(website, tmp_path / "website"):
        visitor = Visitor(website)
        check_crawl(visitor, domain, home)
        check_enquiries(website, home, linkloom.smtp)
        assert finding_at(website, f"{home}plumber/austin-tx/") == Finding.WORKING
        answer = visitor.ask(home, Cookie="theirs=1", Authorization="Basic dGhlaXJz")
        assert (answer.getheader("Seen"), answer.getheader("Set-Cookie")) == ("[]", None)


@pytest.mark.parametrize("web_server", ["nginx", "apache", "caddy"])
def test_a_proxy_checks_a_certificate_and_needs_none_on_its_own_network(
    web_server, linkloom, finding_at, documents, tmp_path
):
    domain, home = "acme.example", HOMES["acme.example"]
    stranger = self_signed(tmp_path / "stranger.pem", domain, f"www.{domain}")  # So it does not trust the front.
    ways = {
        Upstream(f"https://localhost:{linkloom.front_port}", keeps_host=False): (500, 502),  # The first is Apache's.
        Upstream(f"http://127.0.0.1:{linkloom.port}", keeps_host=True): (200,),
    }
    for upstream, statuses in ways.items():
        lines = proxy_lines(web_server, Folder.at(home), upstream, SECRET)
        website = Website(domain, free_port(), stranger, documents, lines, f"http://127.0.0.1:{linkloom.port}")
        with getattr(customer_websites, web_server)(website, tmp_path / "website"):
            assert Visitor(website).ask(home).status in statuses
            assert finding_at(website, home) == (Finding.WORKING if 200 in statuses else Finding.PROXY_BROKEN)
