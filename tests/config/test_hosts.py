import pytest

from config.hosts import Destination, HostClassifier, route_by_host
from shortener import counts
from tests.shortener.conftest import make


@pytest.mark.parametrize(
    ("short_domain", "host", "path", "expected"),
    [
        ("go.example", "go.example", "/sale", (Destination.SHORT_LINK, "sale")),
        ("go.example", "go.example", "/s/sale", (Destination.SHORT_LINK, "s/sale")),
        ("go.example", "localhost", "/s/sale", (Destination.SHORT_LINK, "sale")),
        ("go.example", "localhost", "/shorten/", (Destination.ADMIN, "/shorten/")),
        ("go.example", "acme.example", "/s/sale", (Destination.SITE, "/s/sale")),
        ("go.example", "acme.example.localhost", "/admin/", (Destination.SITE, "/admin/")),
        ("", "", "/sale", (Destination.SITE, "/sale")),
    ],
)
def test_who_answers(settings, short_domain, host, path, expected):
    settings.SHORT_DOMAIN = short_domain
    assert HostClassifier().classify(host, path) == expected


@pytest.mark.django_db(databases="__all__")
def test_only_admin_hosts_and_the_short_domain_serve_short_links(cast, build, client, settings, rf, monkeypatch):
    build()
    settings.SHORT_DOMAIN = "go.example"
    make(alias="sale")
    monkeypatch.setattr(counts, "add_visit", lambda *visit: None)
    middleware = route_by_host(lambda request: "passed on")

    def answer(host, path):
        response = middleware(rf.get(path, headers={"host": host}))
        return getattr(response, "status_code", response)

    assert answer("GO.example.:443", "/sale") == answer("localhost:8000", "/s/sale") == 302
    assert answer("go.example", "/sale+") == 200
    assert answer("go.example", "/admin/") == answer("go.example", "/") == answer("acme.example", "/s/sale") == 404
    assert answer("localhost", "/sale") == "passed on"
    assert client.post("/s/sale").status_code == 405
