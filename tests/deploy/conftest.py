import shutil
import tempfile
from pathlib import Path

import pytest

from tests.installation import ROOT

DEPLOY = ROOT / "deploy"
CUSTOMERS = """id,name,website,latitude,longitude,keywords
1,Acme Plumbing,acme.example,30.27,-97.74,plumber|drain cleaning
"""


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"{name} is not installed")


@pytest.fixture
def documents():
    """A folder that Apache's user may read."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def with_acme(install, tmp_path):
    """Make an installation that has imported one customer."""
    (tmp_path / "customers.csv").write_text(CUSTOMERS)
    (tmp_path / "localities.csv").write_text("id,name,state,latitude,longitude\n1,Austin,TX,30.27,-97.74\n")

    def make(**variables):
        linkloom = install(**variables)
        linkloom.run("import_catalog", tmp_path / "localities.csv", tmp_path / "customers.csv")
        return linkloom

    return make


@pytest.fixture
def production():
    """The example environment file, less the folder."""
    lines = (DEPLOY / "linkloom.env").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith(("#", "DATA_DIR")))
