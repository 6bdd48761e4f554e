"""Previews on a phone and on a desk, against `serve` and real processes. Screenshots stay in the temporary folder."""

import psutil

from tests.test_staff_journey import CATALOGUE, staff  # noqa: F401


def the_previews_process(folder):
    """Return the process that this test's server started for a preview."""
    [process] = [one for one in psutil.Process().children(recursive=True) if folder in " ".join(one.cmdline())]
    return process


def test_staff_preview_a_directory_the_changes_waiting_and_an_import(staff, tmp_path):  # noqa: F811
    page = staff.page
    staff.build(1)
    page.set_viewport_size({"width": 390, "height": 800})
    staff.open("directories/directory/")
    staff.click("Austin Guide")
    page.fill("#id_latitude", "32.78")
    page.fill("#id_longitude", "-96.8")
    staff.picture("form")
    (tmp_path / "hold").touch()
    staff.click("Preview the effect", "button")
    staff.sees("Planning their links", within="#progress")
    page.reload()
    staff.sees("Working out the effect")
    staff.picture("running")

    the_previews_process(page.url.split("/")[-2]).kill()
    staff.sees("ended before it finished")
    staff.picture("died")
    (tmp_path / "hold").unlink()
    staff.click("Preview again", "button")
    staff.sees("Bolt Plumbing", within="#loses")
    staff.sees("Dune Plumbing", within="#gains")
    page.locator("#loses tr", has_text="Bolt Plumbing").get_by_text("Sample links").click()
    staff.sees("austin-guide.example/plumber/buda-tx/ → bolt.example/plumber/buda-tx/", within="#loses")
    staff.picture("directory")
    staff.click("Back to the form", "button")
    assert page.input_value("#id_latitude") == "32.78"
    staff.picture("back")
    page.go_back()
    staff.click("Save the directory", "button")
    staff.sees("was changed successfully")

    staff.open()
    staff.picture("dashboard")
    page.set_viewport_size({"width": 1280, "height": 800})
    staff.open("directories/customer/import/")
    (tmp_path / "new.csv").write_text(CATALOGUE["customers"] + "elm,Elm Roofing,elm.example,32.78,-96.80,roofing\n")
    page.set_input_files("[name=files]", tmp_path / "new.csv")
    page.locator("#content form [type=submit]").first.click()
    staff.sees("Check the import")
    staff.picture("upload")
    staff.click("Preview the effect", "button")
    staff.sees("Elm Roofing", within="#gains")
    page.locator("#gains summary").first.click()
    staff.picture("import")
    with page.expect_download() as download:
        staff.click("Download CSV")
    assert "\nelm.example,Elm Roofing,1,0,2,0,2,0\n" in download.value.path().read_text()
    staff.click("Import", "button")
    staff.sees("Imported")

    staff.open()
    staff.click("Preview the effect", "button")
    staff.sees("Elm Roofing", within="#gains")
    staff.click("Build now", "button")
    staff.sees("Build 2", within="#published")
