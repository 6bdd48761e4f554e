import json
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from apis import keys
from apis.models import ApiKey
from tests.directories.conftest import load, run_import, small_gazetteer  # noqa: F401
from tests.links.admin.conftest import launched  # noqa: F401

ROOT = "/api/v1/catalogue/"
ELM = {"name": "Elm Plumbing", "domain": "elm.example", "city": "Austin", "state": "TX", "keywords": ["plumber"]}

shared_client = Client(enforce_csrf_checks=True)  # One for all, since each loads the middleware.


@pytest.fixture
def client():
    return Client(headers={"host": "localhost"})


def staff_member(name, *permissions):
    """Make a member of staff who has these permissions, each as `app.codename`."""
    user = User.objects.create_user(name, is_staff=True)
    grant(user, permissions)
    return user


def grant(user, permissions):
    known = {
        f"{app}.{name}": pk
        for app, name, pk in Permission.objects.values_list("content_type__app_label", "codename", "pk")
    }
    user.user_permissions.set([known[permission] for permission in permissions])


class Caller:
    """A program that calls the catalogue API with one key."""

    def __init__(self, owner, scopes=("catalogue", "builds")):
        self.key = ApiKey(name="CRM", owner=owner, scopes=list(scopes))
        self.secret = keys.issue(self.key)

    def __call__(self, method, path, body=None, **headers):
        """Send a request. A body that is a string goes as it is."""
        data = body if isinstance(body, str) else "" if body is None else json.dumps(body)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"host": "localhost", "authorization": f"Bearer {self.secret}"}
        return shared_client.generic(
            method, path if path.startswith("/") else ROOT + path, data, "application/json", headers=headers
        )

    def ok(self, method, path, body=None, **headers):
        response = self(method, path, body, **headers)
        assert response.status_code in (200, 201, 202), response.text
        return response.json()

    def listed(self, path, **query):
        """Return all the rows of a list, a page at a time."""
        rows, name = [], path.rpartition("/")[2]
        while True:
            page = self.ok("GET", f"{path}?{urlencode(query)}")
            rows += page[name]
            if page["next"] is None:
                return rows
            query["after"] = page["next"]


@pytest.fixture
def api(admin_user):
    return Caller(admin_user)


def refused(response):
    """Return a refusal's status, and the fields that it blames."""
    return response.status_code, [fault["field"] for fault in response.json()["errors"]]
