"""The admin's previews. Here their command runs in this process; `test_effects_in_chromium.py` runs the real one."""

import os
import time

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from directories.models import Customer, Directory
from links.errors import Refusal
from links.preview.jobs import PreviewJob
from tests.common.tabs import open_tab, tabs_in, texts
from tests.directories.test_transfer import upload
from tests.images import logo
from tests.links.admin.helpers import save, text_of
from tests.links.preview.helpers import everything_stored

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("launched"), pytest.mark.slow]

START = "/admin/links/effect/"
ADD = "/admin/directories/directory/add/"
PREVIEW = {"_preview_effect": "Preview the effect"}
LIST = "id,name,domain,latitude,longitude,categories\nelm,<b>Elm,elm.example,30.27,-97.74,roofing\nx,X,no domain,,,\n"
NEW = {
    "name": "Dallas Guide",
    "domain": "dallas.example",
    "scope": "local",
    "radius_miles": "20",
    "about": "One\n\nTwo",
}
NEW |= {"latitude": "32.78", "longitude": "-96.8"}


def shown(client, response):
    assert response.status_code == 302, texts(response, "errorlist")
    return client.get(response["Location"])


def test_an_upload_is_previewed_and_then_imported(cast, build, boss):
    build()
    save(cast.dune, status="quit")
    stored = everything_stored()
    [checked] = tabs_in(boss, upload(boss, LIST))
    page = shown(boss, checked.send(**PREVIEW))
    assert everything_stored() == stored
    said = text_of(page)
    assert "It includes 1 saved change" in said
    assert "Customers: 1 added, 0 changed, 0 retired, 0 unchanged, 1 refused." in said
    assert "Dune Plumbing" in said.partition("Sites that lose:")[2].partition("Sites that gain:")[0]
    assert "&lt;b&gt;Elm</strong>" in page.text
    csv = boss.get(f"{page.request['PATH_INFO']}changes.csv").getvalue().decode()
    assert csv.startswith("\ufeffdomain,name,")
    assert "\r\nelm.example,<b>Elm,3,0," in csv

    [importing] = tabs_in(boss, page)
    assert "Imported" in text_of(shown(boss, importing.send()))
    assert Customer.objects.filter(key="elm").exists()
    assert "out of date" in text_of(boss.get(page.request["PATH_INFO"]))


def test_a_new_directory_keeps_all_that_was_typed_and_chosen(cast, boss):
    form = open_tab(boss, ADD)
    assert texts(form.send(**NEW | PREVIEW | {"radius_miles": ""}), "errorlist") == ["A local directory needs this."]
    chosen = {"categories": cast.plumber.category_id, "logo_file": SimpleUploadedFile("logo.png", logo()[0].content)}
    page = shown(boss, form.send(**NEW, **PREVIEW, **chosen))
    assert "no build was published" in text_of(page)
    assert "Dallas Guide new directory dallas.example" in text_of(page)

    [way_on] = tabs_in(boss, page)
    back = way_on.send(_keep_editing="")
    assert not texts(back, "errorlist")
    assert not Directory.objects.filter(name="Dallas Guide").exists()
    [again] = tabs_in(boss, back)
    [way_on] = tabs_in(boss, shown(boss, again.send(radius_miles="25", **PREVIEW)))
    assert way_on.send(_save="").status_code == 302
    saved = Directory.objects.get(name="Dallas Guide")
    assert (saved.radius_miles, saved.about, saved.logo[:7]) == (25, "One\n\nTwo", "upload:")
    assert list(saved.categories.all()) == [cast.plumber.category]


def test_saving_from_a_preview_does_what_it_showed_and_undoes_no_colleague(cast, build, boss):
    save(cast.acme, weight=2)
    build()
    stored = everything_stored()
    form = open_tab(boss, f"/admin/directories/directory/{cast.local.pk}/change/")
    page = shown(boss, form.send(categories=cast.roofer.category_id, **PREVIEW))
    assert everything_stored() == stored
    result = page.context["result"]
    assert {site["id"] for site in result["groups"][0]["sites"]} >= {"acme", "bolt", "austin-guide"}

    save(cast.local, name="Renamed meanwhile")
    tabs_in(boss, page)[0].send(_save="")
    assert Directory.objects.get(pk=cast.local.pk).name == "Renamed meanwhile"
    assert build().pages_removed == result["pages_removed"] > 0


def test_a_preview_needs_the_permissions_and_is_its_owners_alone(cast, staff, boss):
    editor = staff("add_directory")
    assert "Preview the effect" not in editor.get(ADD).text
    assert open_tab(editor, ADD).send(**NEW, **PREVIEW).status_code == 403
    assert editor.post(START).status_code == 403
    assert staff("view_build").post(ADD, NEW | PREVIEW).status_code == 403

    owner = staff("add_directory", "view_build")
    address = open_tab(owner, ADD).send(**NEW, **PREVIEW)["Location"]
    assert "Dallas Guide" in text_of(owner.get(address))
    assert "no longer kept" in text_of(boss.get(address, follow=True))
    assert boss.get(f"{address}changes.csv").status_code == 404
    owner.user.user_permissions.remove(Permission.objects.get(codename="add_directory"))
    assert {owner.get(address + part).status_code for part in ("", "progress/", "changes.csv")} == {403}
    assert not Directory.objects.filter(name="Dallas Guide").exists()


def test_few_run_at_once_and_old_ones_are_deleted(cast, boss, staff, launched):
    mine, theirs = (PreviewJob.create(client.user.pk, None)[0] for client in (boss, staff()))
    with mine.running(), theirs.running():
        assert mine.token in boss.post(START)["Location"]  # A second tab joins the first.
        assert "Working out the effect" in text_of(boss.get(f"{START}{mine.token}/progress/"))
        refused = shown(boss, open_tab(boss, ADD).send(**NEW, **PREVIEW))
        assert "2 previews were running already" in text_of(refused)
        assert not launched
    assert "ended before it finished" in text_of(boss.get(f"{START}{mine.token}/"))

    os.utime(theirs.folder / "request.json", (0, time.time() - 25 * 3600))
    typed, retry = tabs_in(boss, refused)
    assert typed.values["name"] == ["Dallas Guide"]
    assert "Save the directory" in text_of(shown(boss, retry.send()))
    assert (mine.folder.exists(), theirs.folder.exists()) == (True, False)


def test_whatever_stops_a_preview_is_said(cast, boss, monkeypatch, data_dir):
    page = shown(boss, open_tab(boss, ADD).send(**NEW, **PREVIEW))
    save(cast.local, domain="dallas.example")
    assert "belongs to the directory" in text_of(shown(boss, boss.post(page.request["PATH_INFO"])))

    def cannot_start(arguments, under_way):
        raise Refusal("There is no memory.")

    monkeypatch.setattr("links.admin.effects.launch", cannot_start)
    assert "did not finish. There is no memory." in text_of(shown(boss, boss.post(START)))

    (data_dir / "previews").rename(data_dir / "elsewhere")
    (data_dir / "previews").touch()
    assert "could not be kept on the server" in text_of(boss.post(START))
