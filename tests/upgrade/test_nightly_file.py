"""An upgraded installation's nightly file may have headers that have since become columns of ours."""

import csv
import sqlite3
from contextlib import closing

import pytest

from tests.upgrade.cast import CATALOGUE
from tests.upgrade.deployment import BUILD, ReleasedDeployment, frozen_copy


@pytest.fixture
def nightly_file(tmp_path):
    """The second night's customers, with one moved, one gone, one new, and three columns of a CRM's own."""
    with (CATALOGUE / "night2" / "customers.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["id"] != "quay"]
    rows[0] |= {"domain": "https://www.acme.example/austin", "address": "2 Main St", "latitude": "30.28"}
    rows.append(rows[0] | {"id": "vale", "name": "Vale Plumbing", "domain": "vale.example"})
    rows = [row | {"Phone": "512-555-0100", "Hosting": "GoDaddy", "Branch ID": "Austin office"} for row in rows]
    path = tmp_path / "customers.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def night(installation, file):
    """Import and build. Return what the import printed, what it recorded, and the links."""
    printed, _, links, records = installation.take(
        ("command", "import_catalog", file, "--sync", "-v2"),
        BUILD,
        ("command", "export_links"),
        installation.records,
    )
    # Each change without its time and its values, of which an added row has more today.
    return printed, [change[1:8] for change in records["history"]], sorted(links.splitlines())


@pytest.mark.slow
def test_it_imports_as_it_did_in_the_release(upgraded, release_code, nightly_file, tmp_path):
    frozen = frozen_copy(tmp_path / "released")
    released = ReleasedDeployment(release_code, frozen.data_dir, frozen.answers)
    today = night(upgraded, nightly_file)
    assert today == night(released, nightly_file)
    assert "changed customer Acme Plumbing; address “1 Main St” to “2 Main St”" in today[0]


@pytest.mark.slow
def test_its_new_columns_are_ignored_with_a_warning(upgraded, nightly_file):
    result = upgraded.run("import_catalog", nightly_file, "--sync")
    assert "“read the new columns” is on, unless they are mapped: Phone, Hosting, Branch ID" in result.stderr
    assert "customers: 1 added" in result.stdout
    assert "branches" not in result.stdout
    with closing(sqlite3.connect(upgraded.data_dir / "catalogue.sqlite3")) as database:
        assert database.execute("SELECT DISTINCT key, phone, web_page FROM directories_branch").fetchall() == [
            ("",) * 3
        ]
