"""Each recipe for the link block, as the "Set up" screen gives it, in the real program that it is written for."""

import http.client
import sys
import threading
from contextlib import closing, contextmanager
from functools import partial
from urllib.parse import quote

import pytest
from django.test import Client

from directories.models import Exclusion
from hosting.block_recipes import block_recipes
from tests.deploy.web_servers import SYSTEM_CERTIFICATES, Apache, Nginx, Php, WebServer, self_signed
from tests.hosting.loopback import Reply, serving, through_django
from tests.pages.helpers import HOSTILE, add, edit
from tests.servers import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]

PAGES = ["index.html", "contact.html", "café & more.html"]


def write_pages(folder, lines):
    for name in PAGES:
        (folder / name).write_text(f"<main>{lines}</main>")


def nginx(steps, port, documents, folder, certificate):
    write_pages(documents, steps[1])
    lines = steps[0].replace(SYSTEM_CERTIFICATES, str(certificate))
    website = f"listen 127.0.0.1:{port}; root {documents}; proxy_set_header Host $host;"
    return Nginx(folder, port, f"server {{ {website}\n{lines} }}")


def apache(steps, port, documents, folder, certificate):
    write_pages(documents, steps[1])
    modules = Apache.load("env", "mime", "dir", "include", "filter", "proxy", "proxy_http", "headers", "ssl", "sed")
    website = f"DocumentRoot {documents}\nAddType text/html .html\nProxyPreserveHost On\n"
    lines = steps[0].replace(SYSTEM_CERTIFICATES, str(certificate))
    listen = f"TypesConfig /dev/null\nListen 127.0.0.1:{port}\n"
    return Apache(folder, port, f"{modules}{listen}<VirtualHost *>\n{website}{lines}</VirtualHost>\n")


def php(steps, port, documents, folder, certificate):
    return Php(folder, port, f"<main>{steps[0]}</main>", SSL_CERT_FILE=str(certificate))


DJANGO_PROJECT = """
from wsgiref.simple_server import make_server
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.shortcuts import render
from django.urls import re_path

engine = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
engine["OPTIONS"] = {"context_processors": ["django.template.context_processors.request"]}
settings.configure(ROOT_URLCONF=__name__, INSTALLED_APPS=["shop"], TEMPLATES=[engine], ALLOWED_HOSTS=["*"])
urlpatterns = [re_path("", lambda request: render(request, "index.html"))]
make_server("127.0.0.1", PORT, get_wsgi_application()).serve_forever()
"""


class Django(WebServer):
    def command(self):
        return [sys.executable, self.file]


def django(steps, port, documents, folder, certificate):
    for name in ("templates", "templatetags"):
        (folder / "shop" / name).mkdir(parents=True)
    (folder / "shop/templatetags/linkloom.py").write_text(steps[0])
    write_pages(folder / "shop/templates", steps[1])
    return Django(folder, port, DJANGO_PROJECT.replace("PORT", str(port)), SSL_CERT_FILE=str(certificate))


class Linkloom:
    """The real views, or a fault that stands between them and the website."""

    def __init__(self):
        self.fault, self.requests, self.released = None, [], threading.Event()

    def __call__(self, request):
        self.requests.append(request)
        if self.fault == "stall":
            self.released.wait(60)
        return self.fault if isinstance(self.fault, Reply) else through_django(request)


@contextmanager
def linkloom_at(certificate=None):
    linkloom = Linkloom()
    with serving(linkloom, certificate) as port:
        linkloom.address = f"{'https' if certificate else 'http'}://localhost:{port}"
        try:
            yield linkloom
        finally:
            linkloom.released.set()


def lines_of(name, linkloom):
    return [step.lines for step in block_recipes("acme.example", linkloom.address)[name].steps]


def served(path):
    return Client().get("/api/v1/block", {"url": f"https://acme.example{path}"}, HTTP_HOST="localhost").text.strip()


@pytest.mark.parametrize("website", [nginx, apache, php, django])
def test_a_recipe_includes_the_block_or_nothing(website, cast, build, documents, tmp_path):
    edit(cast.acme, name=f"{HOSTILE} <!--#echo var='DOCUMENT_URI' -->")
    build()
    port, certificate = free_port(), self_signed(tmp_path / "linkloom.pem", "localhost")

    def included(target):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
            private = {"Cookie": "private=1", "Authorization": "Basic private", "Accept-Encoding": "gzip"}
            connection.request("GET", target, headers={"Host": "www.acme.example", **private})
            response = connection.getresponse()
            page = response.read().decode()
        assert (response.status, page[:6], page[-7:]) == (200, "<main>", "</main>"), page
        return page[6:-7].strip()

    def block_in(target):
        """On a busy machine, the recipe's time limit may pass. The first block that does come is the one judged."""
        return wait_until(lambda: included(target), "a block")

    with linkloom_at(certificate) as linkloom:
        server = website(lines_of(website.__name__, linkloom), port, documents, tmp_path / "website", certificate)
        with server:
            for path in ("/", "/contact.html", quote("/café & more.html", "/&")):
                assert block_in(path) == served(path), path
            assert block_in("/contact.html?private=1&url=https://bolt.example/&format=json") == served("/contact.html")
            assert [request for request in linkloom.requests if "private" in f"{request.path}{request.headers}"] == []

            assert "/plumber/" in block_in("/")
            add(Exclusion, customer=cast.acme, keyword=cast.plumber)
            assert "/plumber/" not in block_in("/")

            moved = Reply(301, b"Moved", {"Location": "/api/v1/block"})
            for linkloom.fault in (Reply(502, b"Bad Gateway"), Reply(503, b"Busy"), moved, "stall"):
                assert included("/") == "", linkloom.fault
            linkloom.fault = None
            assert block_in("/") == served("/")
            edit(cast.acme, status="quit")
            assert included("/") == ""


@pytest.fixture
def built(cast, build):
    build()


def test_the_script_fills_its_place_or_leaves_it_empty(built, browser):
    def website(request):
        [lines] = lines_of("script", linkloom)
        bodies = {"/framed": '<iframe src="/contact"></iframe>', "/bare": lines.partition("\n")[2]}
        return Reply(200, f"<!doctype html><main>{bodies.get(request.path, lines)}</main>".encode())

    with linkloom_at() as linkloom, serving(website) as port:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))

        def block_at(path):
            page.goto(f"http://builder.localhost:{port}{path}", wait_until="networkidle")
            return page.frames[-1].query_selector("main nav")

        for path in ("/contact", "/bare"):
            block = wait_until(partial(block_at, path), "a block")
            assert block.evaluate("nav => nav.outerHTML") == served(path)
        framed = wait_until(partial(block_at, "/framed"), "a block")
        assert framed.query_selector("a").get_attribute("target") == "_top"

        # The browser has the script in its cache, so the faults meet only its request for the block.
        for linkloom.fault in (Reply(503, b"Busy", {"Access-Control-Allow-Origin": "*"}), Reply(502, b"Bad Gateway")):
            assert block_at("/contact") is None
            assert "/block?url=" in linkloom.requests[-1].path
            assert page.inner_text("main") == ""
        assert errors == []
