"""The README's commands, each in a process of its own. The other tests of real commands are slow ones."""

import subprocess
import sys

import pytest

from benchmarks.http import serve
from tests.installation import ROOT

CUSTOMERS = """id,name,website,city,state,zip,keywords
1001,Acme Plumbing,https://www.acme.example/,Austin,TX,78701,plumber|drain cleaning
1002,Bolt Roofing,bolt.example,Round Rock,TX,,roofer
"""
PAGE = "https://bolt.example/roofer/round-rock-tx/"


@pytest.mark.smoke
def test_a_list_of_customers_is_imported_built_verified_and_served(install, tmp_path):
    (tmp_path / "customers.csv").write_text(CUSTOMERS)
    linkloom = install()
    linkloom.run("import_catalog", tmp_path / "customers.csv")
    assert linkloom.build("--workers=2")["status"] == "published"
    linkloom.run("verify_links")

    with serve(linkloom) as server:
        for host, path, words in [
            ("bolt.example", "/roofer/round-rock-tx/", "Bolt Roofing"),
            ("bolt.example", "/sitemap-all.xml", PAGE),
            ("localhost", "/admin/login/", "Password"),
        ]:
            status, _, body = server.get(host, path)
            assert status == 200, path
            assert words in body.decode()


def test_a_python_without_the_packages_is_told_how_to_get_them():
    without_packages = [sys.executable, "-S", "-E", ROOT / "manage.py", "migrate"]
    process = subprocess.run(without_packages, capture_output=True, text=True)
    assert process.returncode == 1
    assert process.stderr.endswith("Run `make install`, and then `. .venv/bin/activate`.\n")
