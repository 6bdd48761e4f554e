"""`/api/v1/tls`, asked directly. `tests/deploy/test_caddy.py` has Caddy ask it."""

import pytest
from django.test import Client

from directories.models import FormerDomain, FormerPagesUrl
from tests.factories import CustomerFactory
from tests.pages.helpers import edit

pytestmark = pytest.mark.django_db(databases="__all__")


def test_only_hosts_that_are_served_or_redirected_get_a_certificate(cast, build, settings, django_assert_num_queries):
    settings.ADMIN_HOSTS, settings.SHORT_DOMAIN, settings.ORIGIN_HOST = ["admin.example"], "go.example", "o.example"
    settings.SECURE_SSL_REDIRECT = True
    client = Client()

    def ask(domain, host="localhost:8000"):
        return client.get("/api/v1/tls", {"domain": domain}, HTTP_HOST=host).status_code

    assert (ask("admin.example"), ask("acme.example")) == (200, 503)

    edit(cast.bolt, pages_url="https://areas.bolt.example/")
    FormerDomain.objects.create(site=cast.acme, domain="old.example")
    FormerPagesUrl.objects.create(site=cast.bolt, url="https://towns.bolt.example/", host="towns.bolt.example")
    CustomerFactory(key="listed", hosting="listing", categories=["plumbing"])
    build()
    edit(cast.dune, status="quit")
    ours = "acme www.acme ACME old www.old areas.bolt towns.bolt dune austin-guide admin go o"
    others = "unknown listed www.listed shop.acme www.www.acme bolt *.acme"
    with django_assert_num_queries(0), django_assert_num_queries(0, using=settings.LINKS_DATABASE):
        assert [name for name in ours.split() if ask(f"{name}.example") != 200] == []
        assert [name for name in others.split() if ask(f"{name}.example") != 404] == []
        assert {ask(text) for text in ("", "acme.example.localhost", "acme.example/x", "\0", "a" * 5000)} == {404}
        assert [ask("acme.example", host) for host in ("127.0.0.1:8000", "admin.example", "acme.example")] == [
            200,
            200,
            404,
        ]
