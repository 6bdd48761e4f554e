"""ORIGIN_HOST answers as the host in its path does, through the middleware and through the handler's short cut."""

import pytest
from django.test import Client, RequestFactory

from config.handler import Handler
from directories.models import FormerDomain
from links.nightly import keeper
from links.nightly.operations import rollback_links
from tests.pages.helpers import edit
from tests.pages.test_moves import change

pytestmark = pytest.mark.django_db(databases="__all__")

ORIGIN = "origin.company.example"


@pytest.fixture(params=["middleware", "handler"])
def ask(request, cast, build, settings, monkeypatch):
    settings.ORIGIN_HOST, settings.SHORT_DOMAIN = ORIGIN, "go.example"
    edit(cast.acme, pages_url="https://www.acme.example/caf%C3%A9/")
    FormerDomain.objects.create(domain="old-bolt.example", site=cast.bolt)
    build()
    monkeypatch.setattr(keeper, "start", lambda: None)
    # Django's signals would close the test's connection.
    monkeypatch.setattr("django.core.signals.request_started.send", lambda *_, **__: None)
    client, handler = Client(), Handler()

    def through_middleware(host, target):
        response = client.get(target, HTTP_HOST=host)
        return response.status_code, dict(response.headers), response.content

    def through_handler(host, target):
        head, environ = [], RequestFactory().get(target, HTTP_HOST=host).environ
        environ["PATH_INFO"] = environ["PATH_INFO"].encode().decode("latin-1")  # As a server gives it.
        body = handler(environ, lambda *given: head.extend(given))
        return int(head[0][:3]), dict(head[1]), b"".join(body)

    return through_middleware if request.param == "middleware" else through_handler


def test_it_answers_as_the_host_in_the_path_does(ask):
    expected = {
        ("www.acme.example", "/caf%C3%A9/plumber/austin-tx/"): 200,
        ("www.acme.example", "/caf%C3%A9/sitemap.xml"): 200,
        ("www.acme.example", "/caf%C3%A9/site.css"): 200,
        ("www.acme.example", "/caf%C3%A9/plumber/austin-tx?from=van"): 301,
        ("www.acme.example", "/contact/"): 404,
        ("bolt.example", "/"): 200,
        ("bolt.example", "/robots.txt"): 200,
        ("old-bolt.example", "/plumber/austin-tx/"): 301,
        ("austin-guide.example", "/plumber/austin-tx/all/"): 200,
        ("austin-guide.example", "/-/search?q=plumber&near=Austin"): 302,
    }
    for (host, target), status in expected.items():
        answer = ask(f"{ORIGIN}:443", f"/{host}{target}")
        assert answer[0] == status, target
        assert answer == ask(host, target), target
    assert ask(ORIGIN, "/BOLT.example") == ask("bolt.example", "/")


def test_it_is_no_way_to_anything_else(ask):
    assert ask(ORIGIN, "/robots.txt")[::2] == (200, b"User-agent: *\nDisallow: /\n")
    for target in (
        "/",
        "//",
        "/admin/login/",
        "/healthz",
        "/localhost/admin/login/",
        "/localhost/metrics",
        "/go.example/robots.txt",
        "/stranger.example/",
        "/stranger.example/-/tap",
        "/www.bolt.example/",
        "/www.old-bolt.example/",
        "/bolt.example.localhost/",
        "/bolt.example:8000/",
        f"/{ORIGIN}/bolt.example/",
    ):
        assert ask(ORIGIN, target)[0] == 404, target


def test_a_host_that_a_rollback_took_away_still_redirects(ask, cast, build):
    change(cast.bolt, pages_url="https://www.bolt.example/areas/")
    build()
    rollback_links()
    status, headers, _ = ask(ORIGIN, "/www.bolt.example/areas/plumber/")
    assert (status, headers["Location"]) == (302, "https://bolt.example/plumber/")
