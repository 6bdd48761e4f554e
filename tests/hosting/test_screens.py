"""The link block and the checks' findings, as staff see them."""

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.utils import timezone

from hosting.block_recipes import block_recipes
from hosting.models import ADVICE, Finding, SiteCheck
from tests.factories import CustomerFactory
from tests.pages.helpers import HOSTILE, Html, edit

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]


def signed_in(*codenames):
    user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True, is_superuser=not codenames)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client = Client(headers={"host": "localhost:8000"})
    client.force_login(user)
    return client


def found(site, finding, detail="The web server answers 404."):
    url = f"https://{site.domain}/plumber/austin-tx/"
    values = {"domain": site.domain, "url": url, "finding": finding, "detail": detail, "checked_at": timezone.now()}
    return SiteCheck.objects.create(site=site, **values)


def test_set_up_has_the_blocks_lines_and_a_sample(cast, build):
    boss, address = signed_in(), f"/admin/hosting/{cast.acme.pk}/"
    assert "The block is empty for now. Nothing is published yet." in boss.get(address).text
    build()
    screen = boss.get(address)
    shown = {element["text"] for element in Html(screen.content).all("pre")}
    recipes = block_recipes("acme.example", "http://localhost:8000").values()
    assert {step.lines for recipe in recipes for step in recipe.steps} <= shown
    served = boss.get("/api/v1/block", {"url": "https://acme.example/", "format": "json"}).json()["links"]
    assert [link["text"] for link in served if link["url"] in screen.text] == [link["text"] for link in served]
    # Until a build, a new site under another's domain would be given that one's block.
    newcomer = CustomerFactory(domain="shop.acme.example")
    assert "has no pages for this site" in boss.get(f"/admin/hosting/{newcomer.pk}/").text


def test_findings_are_shown_with_what_to_do_while_they_apply(cast):
    boss, form = signed_in(), f"/admin/directories/customer/{cast.acme.pk}/change/"
    assert "Site checks" not in boss.get("/admin/").text
    assert "has not been checked" in boss.get(form).text

    found(cast.acme, Finding.SOMEONE_ELSE, HOSTILE)
    found(cast.bolt, Finding.WORKING)
    found(cast.local, Finding.CERTIFICATE_BAD)
    for _ in range(7):
        found(CustomerFactory(), Finding.NOT_SET_UP)
    for address in ("/admin/", form, f"/admin/hosting/{cast.acme.pk}/", "/admin/hosting/checks/?finding=wrong"):
        text = boss.get(address).text
        assert (ADVICE[Finding.SOMEONE_ELSE] in text, "&lt;b&gt;Bob" in text, HOSTILE in text) == (True, True, False)
    dashboard = signed_in("view_build").get("/admin/").text
    assert "1 of 10 working" in dashboard
    assert '?finding=not_set_up">and 2 more' in dashboard
    assert boss.get("/admin/hosting/checks/?finding=not_set_up&p=x").text.count("answers 404") == 7

    outsider = signed_in("view_keyword")
    assert "Site checks" not in outsider.get("/admin/").text
    assert outsider.get("/admin/hosting/checks/").status_code == 403

    edit(cast.acme, domain="new.example")
    edit(cast.bolt, status="quit")
    assert "0 of 8 working" in boss.get("/admin/").text
    assert "has not been checked" in boss.get(form).text
