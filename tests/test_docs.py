"""The manual names every command, option and setting, and its links lead somewhere."""

import re

import pytest
from django.core.management import BaseCommand, get_commands, load_command_class

from tests.installation import ROOT
from tests.manual.blocks import PAGES

APPS = {"apis", "config", "directories", "enquiries", "hosting", "links", "pages", "results", "shortener", "sitemaps"}
COMMANDS = sorted(name for name, app in get_commands().items() if app in APPS and name != "migrate")


def options(command):
    return {flag for action in command.create_parser("", "")._actions for flag in action.option_strings}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_help_and_is_listed_with_exactly_its_options(name):
    command = load_command_class(get_commands()[name], name)
    [usage] = re.findall(rf"\[`{name}\b(.*?)`\]", (ROOT / "docs/api.md").read_text())
    assert command.help
    own = options(command) - options(BaseCommand())
    own -= {flag.option_strings[0] for flag in getattr(command, "import_flags", [])}  # Listed with the import.
    assert set(re.findall(r"--[\w-]+", usage)) == own


def test_the_settings_page_lists_exactly_the_variables_that_are_read():
    source = "".join(file.read_text() for file in ROOT.glob("config/settings/*.py"))
    read = set(re.findall(r'\w\(\s*"([A-Z][A-Z_]+)"', source))
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == read


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not heading or heading in anchors(target), f"{file}#{heading}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
