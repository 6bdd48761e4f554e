"""The "Set up" screen's lines for proxies. `tests/deploy/test_proxies.py` runs them."""

import pytest
from lxml import html

from directories.models import FormerPagesUrl
from hosting.models import ProxySecret
from tests.links.admin.conftest import staff  # noqa: F401
from tests.pages.helpers import edit

pytestmark = pytest.mark.django_db(databases="__all__")


@pytest.fixture
def screen(cast):
    edit(cast.acme, pages_url="https://www.acme.example/areas/")
    return f"/admin/hosting/{cast.acme.pk}/"


def lines(response):
    return {pre.get("id"): pre.text for pre in html.fromstring(response.text).xpath("//pre")}


def test_the_lines_are_filled_in(screen, cast, staff, settings):  # noqa: F811
    settings.ORIGIN_HOST, client = "origin.company.example", staff("change_customer")
    FormerPagesUrl.objects.create(site=cast.acme, url="https://acme.example/towns/", host="acme.example")
    assert f'href="{screen}"' in client.get(f"/admin/directories/customer/{cast.acme.pk}/change/").text
    page = client.get(screen)
    shown, secret = lines(page), ProxySecret.objects.get().secret
    assert shown["sitemap-line"] == "Sitemap: https://www.acme.example/areas/sitemap.xml"
    assert "proxy_pass https://origin.company.example/www.acme.example/areas/;" in shown["nginx-lines"]
    assert all(secret in shown[f"{name}-lines"] for name in ("nginx", "apache", "caddy"))
    assert "were at https://acme.example/towns/ before" in page.text
    assert lines(client.get(screen, {"address": "https://Origin.company.example/"})) == shown

    nearby = lines(client.get(screen, {"address": "http://10.0.0.5:8000"}))["nginx-lines"]
    assert "proxy_pass http://10.0.0.5:8000;\n    proxy_set_header Host www.acme.example;" in nearby

    for wrong in ("10.0.0.5", "http://a.example/path", "http://a.example:99999", "http://a.example;\nreturn 200"):
        refused = client.get(screen, {"address": wrong})
        assert "Give http:// or https://" in refused.text
        assert "nginx-lines" not in lines(refused)


def test_only_whoever_may_change_the_site_sees_the_secret(screen, cast, staff):  # noqa: F811
    for client in (staff("view_customer"), staff("view_customer", "change_directory")):
        assert client.get(screen).status_code == client.post(screen).status_code == 403
        assert screen not in client.get(f"/admin/directories/customer/{cast.acme.pk}/change/").text


def test_a_second_tab_does_not_replace_the_secret_again(screen, staff):  # noqa: F811
    client = staff()
    client.get(screen)
    first = ProxySecret.objects.get().secret
    assert "The secret is replaced" in client.post(screen, {"shown_secret": first}, follow=True).text
    second = ProxySecret.objects.get().secret
    assert "replaced already" in client.post(screen, {"shown_secret": first}, follow=True).text
    assert first != second == ProxySecret.objects.get().secret


def test_a_listing_has_nothing_to_set_up(screen, cast, staff):  # noqa: F811
    edit(cast.acme, hosting="listing")
    page = staff().get(screen, follow=True)
    assert "nothing to set up" in page.text
    assert screen not in page.text
