"""A pytest plugin that sorts the tests, so that each run takes only those it is for.

It marks a test `slow` or `database` from the fixtures that the test uses, and adds the option `--passed`.
"""

from pathlib import Path

import pytest
from django.db import connection

# Each of these runs commands, a database server or a browser in processes of their own.
SLOW_FIXTURES = {"install", "postgres_server", "browser"}
# Each of these works on whichever database DATABASE_URL names.
DATABASE_FIXTURES = {"install", "db", "transactional_db", "live_server"}


def pytest_addoption(parser):
    parser.addoption(
        "--passed",
        type=Path,
        metavar="FILE",
        help="leave out the tests that FILE lists, and add those that pass. A database test counts once per database",
    )


def pytest_configure(config):
    if path := config.getoption("passed"):
        config.pluginmanager.register(PassedTests(path))


def pytest_itemcollected(item):
    fixtures = set(item.fixturenames)
    if fixtures & SLOW_FIXTURES and not item.get_closest_marker("smoke"):
        item.add_marker("slow")
    uses_database = fixtures & DATABASE_FIXTURES or item.get_closest_marker("django_db")
    # A browser's test is about what a page shows, and is too slow to repeat unless it asks for that itself.
    if (uses_database and "browser" not in fixtures) or item.get_closest_marker("only_on"):
        item.add_marker("database")


def pytest_collection_modifyitems(config, items):
    """Leave out the tests of another database's own behaviour."""
    deselect(
        config, items, lambda item: any(connection.vendor not in mark.args for mark in item.iter_markers("only_on"))
    )


def deselect(config, items, is_unwanted):
    config.hook.pytest_deselected(items=[item for item in items if is_unwanted(item)])
    items[:] = [item for item in items if not is_unwanted(item)]


class PassedTests:
    """A file of the tests that have passed, by which CI's runs avoid repeating each other."""

    def __init__(self, path):
        self.path = path

    def line_for(self, item):
        database = connection.vendor if item.get_closest_marker("database") else "any database"
        return f"{item.nodeid} on {database}\n"

    def pytest_collection_modifyitems(self, config, items):
        with self.path.open("a+") as file:
            file.seek(0)
            passed = set(file)
        deselect(config, items, lambda item: self.line_for(item) in passed)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        if report.when == "call" and report.passed:
            with self.path.open("a") as file:
                file.write(self.line_for(item))
        return report
