"""One rule says who may see, make and change links in the form, the API and the admin."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.auth.models import Group
from django.db import connection

from apis.models import ApiKey
from shortener.models import ShortLink

from .conftest import Api, allow, make

pytestmark = pytest.mark.django_db(databases="__all__")

LINKS = "/admin/shortener/shortlink/"


@pytest.mark.parametrize(
    ("verbs", "is_staff", "expected"),
    [
        ([], True, set()),
        (["view"], True, {"api sees", "admin sees"}),
        (["add"], True, {"form makes", "api makes", "api makes many", "admin imports"}),
        (["change"], True, {"api sees", "admin sees", "api edits", "api disables", "admin edits"}),
        (["view", "add", "change"], False, {"form makes"}),
    ],
)
def test_the_rule(client, ann, verbs, is_staff, expected):
    api, link = Api(ann), make(owner=ann, alias="sale")
    ann.user_permissions.clear()
    allow(ann, *(f"{verb}_shortlink" for verb in verbs))
    ann.is_staff = is_staff
    ann.save()
    client.force_login(ann)
    reads = {api("get", path).status_code for path in ("links", "links/sale", "links/sale/stats", "export")}
    assert reads in ({200}, {403})
    client.post("/shorten/", {"url": "a.example", "alias": "form"})
    api("post", "links", {"url": "a.example", "alias": "api"})
    api("post", "batch", {"links": [{"url": "a.example", "alias": "batch"}]})
    client.post(f"{LINKS}{link.pk}/change/", {"url": "https://edited.example/"})
    api("patch", "links/sale", {"title": "Edited"})
    api("delete", "links/sale")
    link.refresh_from_db()
    codes = set(ShortLink.objects.values_list("code", flat=True))
    done = {
        "api sees": reads == {200},
        "admin sees": client.get(LINKS).status_code == 200,
        "form makes": "form" in codes,
        "api makes": "api" in codes,
        "api makes many": "batch" in codes,
        "admin imports": client.get(f"{LINKS}import/").status_code == 200,
        "api edits": link.title == "Edited",
        "api disables": link.disabled,
        "admin edits": link.url == "https://edited.example/",
    }
    assert {what for what, is_done in done.items() if is_done} == expected


@pytest.mark.slow
def test_older_keys_work_on_and_are_flagged_until_staff_decide(client, ann, bob, admin_user, django_user_model):
    cy = allow(django_user_model.objects.create_user("cy", is_staff=True), "view_shortlink")
    group = Group.objects.create(name="Marketing")
    group.permissions.set(bob.user_permissions.all())
    bob.user_permissions.clear()
    bob.groups.add(group)
    ann.is_staff = False
    ann.save()
    programs = [Api(owner) for owner in (ann, bob, cy, admin_user)]
    import_module("apis.migrations.0002_exempt_keys").exempt_keys(apps, SimpleNamespace(connection=connection))
    exempt = ApiKey.objects.filter(is_exempt=True)
    assert {key.owner for key in exempt} == {ann, cy}

    def made(path):
        return [api("post", "links", {"url": f"a.example/{path}"}).status_code for api in programs]

    assert made("before") == [201] * 4
    assert programs[0]("post", "links", {"url": "a.example", "customer": "acme"}).status_code == 403
    client.force_login(admin_user)
    assert "2 API keys may do more than their owners" in client.get("/admin/").text
    assert client.get("/admin/apis/apikey/").text.count("Exempt: may do more") == 2
    client.post("/admin/apis/apikey/", {"action": "end_exemption", "_selected_action": [key.pk for key in exempt]})
    assert made("after") == [403, 201, 403, 201]
    assert "may do more" not in client.get("/admin/").text


def test_a_user_who_is_not_staff_signs_in_to_the_form_and_out_of_it(client, ann):
    ann.is_staff = False
    ann.save()
    sign_in = client.get("/shorten/?url=a.example")["Location"]
    assert "correct username and password" in client.post(sign_in, {"username": "ann", "password": "wrong"}).text
    page = client.post(sign_in, {"username": "ann", "password": "secret"}, follow=True).text
    assert 'value="a.example"' in page
    assert "Sign out" in page
    assert LINKS not in page
    assert client.get("/admin/").status_code == 302
    client.post("/shorten/sign-out/")
    assert client.get("/shorten/").status_code == 302
