"""CI relies on `tests/selection.py` to run every test, and every database test on each database."""

import subprocess
import sys

import pytest

from tests.installation import ROOT

EXAMPLES = """
import pytest

@pytest.fixture
def install(): pass

@pytest.fixture
def site(install): pass

@pytest.fixture
def browser(): pass

def test_plain(): pass
def test_plain_but_skipped(): pytest.skip("a program is missing")
def test_commands(site): pass
def test_screen(site, browser): pass

@pytest.mark.smoke
def test_smoke(site): pass

@pytest.mark.django_db
def test_query(): pass

@pytest.mark.only_on("postgresql")
def test_copy(): pass
"""


@pytest.fixture
def outcomes(tmp_path):
    """Run the examples as if the suite were on this kind of database, and return the names of those that ran."""
    (tmp_path / "test_examples.py").write_text(EXAMPLES)

    def run(vendor, *options):
        (tmp_path / f"on_{vendor}.py").write_text(
            f"DATABASES = {{'default': {{'ENGINE': 'django.db.backends.{vendor}'}}}}"
        )
        env = {"PYTHONPATH": str(ROOT), "DJANGO_SETTINGS_MODULE": f"on_{vendor}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", "-p", "tests.selection", "-v", "--disable-warnings", *options]
        output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
        return {line.split()[0].partition("::test_")[2] for line in output.splitlines() if "::test_" in line}

    return run


@pytest.mark.slow
def test_three_runs_take_each_test_once_for_each_database_that_it_depends_on(outcomes):
    once = "--passed=passed.txt"
    assert outcomes("sqlite3", once, "-m", "not slow") == {"plain", "plain_but_skipped", "smoke", "query"}
    assert outcomes("postgresql", once, "-m", "database") == {"commands", "smoke", "query", "copy"}
    assert outcomes("sqlite3", once) == {"plain_but_skipped", "commands", "screen"}
