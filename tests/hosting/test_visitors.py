"""Whom a limit counts behind a customer's proxy."""

import pytest

from hosting.models import ProxySecret
from hosting.visitors import visitor_network

pytestmark = pytest.mark.django_db(databases="__all__")

PROXY = "198.51.100.1"


def test_a_proxy_is_believed_only_with_its_own_sites_secret(cast, rf):
    acme, bolt = (ProxySecret.objects.create(site=site).secret for site in (cast.acme, cast.bolt))

    def counted(site, secret, visitor="203.0.113.7"):
        headers = {"Linkloom-Secret": secret, "Linkloom-Visitor": visitor}
        return visitor_network(rf.post("/", REMOTE_ADDR=PROXY, headers=headers), site.pk)

    believed = [
        counted(cast.acme, acme),
        counted(cast.acme, acme, "203.0.113.8"),
        counted(cast.acme, acme, "2001:db8::1"),
        counted(cast.bolt, bolt),  # Bolt's proxy cannot use up a limit on Acme's pages.
    ]
    assert len({*believed, PROXY}) == 5
    assert counted(cast.acme, acme, "2001:db8::2") == believed[2]

    assert {counted(cast.acme, secret) for secret in (bolt, "", "é", acme[:-1])} == {PROXY}
    assert counted(cast.crest, "") == PROXY  # It has no secret.
    assert counted(cast.acme, acme, "unknown") == PROXY
