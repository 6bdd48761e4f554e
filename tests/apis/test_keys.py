import re

import pytest
from django.core.management import CommandError, call_command

from apis import keys
from apis.models import ApiKey, Scope

from .conftest import staff_member

pytestmark = pytest.mark.django_db

KEYS = "/admin/apis/apikey/"


@pytest.fixture
def ann():
    return staff_member("ann", *(f"apis.{verb}_apikey" for verb in ("add", "change", "delete", "view")))


@pytest.fixture
def staff(client, ann):
    client.force_login(ann)
    return client


def test_a_key_is_shown_once_and_can_be_revoked(staff, ann):
    response = staff.post(f"{KEYS}add/", {"name": "CRM", "scopes": ["builds", "catalogue"]}, follow=True)
    secret = re.search(r'value="(ll_[^"]+)"', response.text)[1]
    assert "no-store" in response["Cache-Control"]
    key = keys.find(secret)
    assert (key.owner, key.scopes) == (ann, ["catalogue", "builds"])
    assert "catalogue, builds" in staff.get(KEYS).text
    assert secret not in staff.get(f"{KEYS}{key.id}/change/").text
    assert "cannot be shown again" in staff.get(response.wsgi_request.path).text
    assert keys.find(secret) == key
    staff.post(KEYS, {"action": "revoke", "_selected_action": [key.id]})
    assert keys.find(secret) is None


def test_a_key_s_scopes_can_be_changed_to_any_that_exist(staff, ann):
    secret = keys.issue(key := ApiKey(name="CRM", owner=ann))
    for scopes, status in [([], 200), (["admin"], 200), (["results"], 302)]:
        assert staff.post(f"{KEYS}{key.id}/change/", {"name": "CRM", "scopes": scopes}).status_code == status
    assert keys.find(secret).scopes == ["results"]
    refused = staff.get("/api/v1/shortener/links", headers={"authorization": f"Bearer {secret}"})
    assert (refused.status_code, "“shortener”" in refused.json()["errors"][0]["message"]) == (403, True)


def test_nobody_gains_rights_through_another_user_s_key(staff, ann, admin_user):
    keys.reserve(key := ApiKey(name="The boss's", owner=admin_user))
    assert "The boss" not in staff.get(KEYS).text
    assert staff.get(f"{KEYS}{key.id}/issued/").status_code == 404
    staff.post(f"{KEYS}{key.id}/change/", {"name": "Mine", "scopes": Scope.values, "owner": ann.pk})
    staff.post(f"{KEYS}{key.id}/delete/", {"post": "yes"})
    staff.post(KEYS, {"action": "revoke", "_selected_action": [key.id]})
    stored = keys.find(keys.give_secret(key))
    assert (stored.name, stored.owner, stored.scopes) == ("The boss's", admin_user, ["shortener"])

    staff.post(f"{KEYS}add/", {"name": "New", "scopes": ["catalogue"], "owner": admin_user.pk})
    new = ApiKey.objects.get(name="New")
    staff.post(f"{KEYS}{new.id}/change/", {"name": "New", "scopes": ["builds"], "owner": admin_user.pk})
    assert ApiKey.objects.values_list("owner", "scopes").get(name="New") == (ann.pk, ["builds"])


@pytest.mark.parametrize(
    ("flags", "scopes"),
    [([], ["shortener"]), (["--scope=builds", "--scope=catalogue", "--scope=builds"], ["catalogue", "builds"])],
)
def test_the_command_prints_the_key_alone(ann, capsys, flags, scopes):
    call_command("create_api_key", "ann", *flags)
    printed, complaints = capsys.readouterr()
    key = keys.find(printed.removesuffix("\n"))
    assert (key.owner, key.scopes, complaints) == (ann, scopes, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nobody"], "no user"), (["gone"], "not active"), (["ann", "--scope=all"], "invalid choice")],
)
def test_the_command_makes_no_key_that_cannot_work(ann, django_user_model, arguments, message):
    django_user_model.objects.create_user("gone", is_active=False)
    with pytest.raises(CommandError, match=message):
        call_command("create_api_key", *arguments)
    assert not ApiKey.objects.exists()
