"""What the admin hosts refuse before a view runs, under any server."""

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.test import Client
from django.urls import reverse

pytestmark = pytest.mark.django_db(databases="__all__")

WORDS = " ".join(f"w{number}" for number in range(1500))
CSRF = "a" * 32


def lists():
    return [reverse(f"admin:{m._meta.app_label}_{m._meta.model_name}_changelist") for m in admin.site._registry]


@pytest.mark.parametrize("search", [WORDS, "a," * 400, "a" * 60_000], ids=["words", "commas", "letters"])
def test_an_over_long_search_is_refused_on_every_list_and_autocomplete(admin_client, search):
    for url in [*lists(), reverse("admin:directories_customer_export")]:
        response = admin_client.get(url, {"q": search})
        assert response.status_code == 400, url
        assert "Search for at most 30 words" in response.text
    field = {"app_label": "directories", "model_name": "optout", "field_name": "customer"}
    assert admin_client.get(reverse("admin:autocomplete"), {**field, "term": search}).status_code == 400


@pytest.mark.slow
def test_the_longest_search_allowed_runs_on_every_list(admin_client):
    search = " ".join(f"{number:032}" for number in range(30))
    assert {admin_client.get(url, {"q": search}, follow=True).status_code for url in lists()} == {200}


@pytest.mark.parametrize(
    ("permissions", "path", "is_read"),
    [
        (None, "/admin/directories/customer/import/", False),
        (None, "/admin/login/", False),
        (["view_customer"], "/admin/directories/customer/import/", False),
        (["add_keyword", "change_keyword"], "/admin/directories/customer/import/", False),
        (["add_customer", "change_customer"], "/admin/password_change/", False),
        (["add_customer", "change_customer"], "/admin/directories/customer/import/", True),
        (["add_shortlink"], "/admin/shortener/shortlink/import/", True),
        (["add_customer"], "/admin/results/search-console/", False),
        (["import_search_console"], "/admin/results/search-console/", True),
    ],
)
def test_an_upload_reaches_the_disk_only_if_its_sender_may_upload(
    django_user_model, settings, monkeypatch, permissions, path, is_read
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1000
    written, new_file = [], TemporaryFileUploadHandler.new_file
    monkeypatch.setattr(TemporaryFileUploadHandler, "new_file", lambda *given: written.append(new_file(*given)))
    client = Client(enforce_csrf_checks=True)
    client.cookies["csrftoken"] = CSRF
    if permissions:
        user = django_user_model.objects.create_user("ann", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        client.force_login(user)
    response = client.post(path, {"csrfmiddlewaretoken": CSRF, "files": SimpleUploadedFile("a.csv", b"a\n" * 1000)})
    assert (bool(written), response.status_code != 403) == (is_read, is_read)
