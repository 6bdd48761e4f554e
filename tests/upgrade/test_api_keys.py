"""API keys that release 7b39ee8 made, and what staff were allowed to do with them."""

import sqlite3
from contextlib import closing

import pytest

from tests.upgrade.cast import STAFF
from tests.upgrade.deployment import frozen_copy
from tests.upgrade.steps import request

GRANT = """
INSERT INTO auth_user_user_permissions (user_id, permission_id)
SELECT auth_user.id, auth_permission.id FROM auth_user, auth_permission WHERE codename = 'add_apikey'
"""


def reach(api_key):
    """A step. Return the owner's permissions on keys, and what each route answers once the owner may do anything."""
    from django.contrib.auth.models import Permission, User

    from config.catalogue_api import catalogue

    held = [name for name in User.objects.get(username=STAFF).get_all_permissions() if name.endswith("apikey")]
    User.objects.update(is_superuser=True)
    routes = [(method, path) for path, methods in catalogue.get_openapi_schema()["paths"].items() for method in methods]
    statuses = [
        request(f"http://localhost{path}", method.upper(), "{}", authorization=f"Bearer {api_key}").status
        for method, path in [("get", "/api/v1/shortener/links"), *routes]
    ]
    return held, Permission.objects.filter(codename="add_apikey").count(), statuses


@pytest.mark.slow
def test_an_old_key_reaches_only_the_shortener_and_staff_keep_their_permissions_on_keys(tmp_path):
    old = frozen_copy(tmp_path / "old")
    with closing(sqlite3.connect(old.data_dir / "catalogue.sqlite3")) as database, database:
        database.execute(GRANT)
    _, (held, alike, statuses) = old.take(("command", "migrate"), (f"{__name__}:reach", old.answers["api_key"]))
    assert (held, alike) == (["apis.add_apikey"], 1)
    shortener, *others = statuses
    assert (shortener, set(others)) == (200, {403})
    assert len(others) > 25
