import pytest
from django.contrib.auth.models import User

from results.models import SearchImport
from tests.apis.conftest import grant, staff_member
from tests.links.admin.test_why_and_audit_in_chromium import PHONE, page, shoot  # noqa: F401
from tests.pages.checks import accessibility_faults
from tests.pages.helpers import ACME

from .helpers import export_of, searched

SCREEN = "/admin/results/search-console/"


@pytest.mark.django_db(databases="__all__")
def test_the_screen_needs_its_permission(client):
    user = staff_member("ann", "results.view_network_results")
    client.force_login(user)
    assert (client.get(SCREEN).status_code, client.post(SCREEN).status_code) == (403, 403)
    assert SCREEN not in client.get("/admin/").text
    grant(user, ["results.import_search_console"])
    assert SCREEN in client.get("/admin/").text
    assert "Choose a file." in client.post(SCREEN).text


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_uploading_on_a_phone(cast, save, page, shoot):  # noqa: F811
    other = f"https://acme.example/<b>{'long' * 30}"
    files = export_of({ACME: (3, 40, 2), other: (1, 9, 1)})
    page.set_viewport_size(PHONE)
    page.goto(SCREEN)
    page.get_by_label("The ZIP file").set_input_files(save(files | {"Filters.csv": "a,b\nType,Web\nc,d\nCountry,UK"}))
    page.get_by_role("button", name="Import").click()
    assert "filtered" in page.get_by_role("alert").inner_text()
    shoot("refused")

    page.get_by_label("The ZIP file").set_input_files(save(files, "acme.example-Performance-on-Search-2025-04-02.zip"))
    page.get_by_role("button", name="Import").dblclick()
    page.get_by_text(other).wait_for()
    shoot("imported")
    page.evaluate("document.querySelector('.breadcrumbs').remove()")  # Django's own, whose links axe faults.
    assert accessibility_faults(page) == []
    assert (searched(), SearchImport.objects.get().user) == ({ACME: (3, 40, 2)}, User.objects.get().username)
