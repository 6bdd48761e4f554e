"""What the entry point does around a command."""

import subprocess
import sys

import pytest

from tests.installation import ROOT, Installation

SCRIPT = """
import gc, sys
from config.cli import main
try:
    main()
except SystemExit:
    print(gc.isenabled(), "directories.admin" in sys.modules)
from django.urls import reverse
print(reverse("admin:directories_customer_changelist"))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "has_screens"), [("build_links", False), ("import_catalog", False), ("check", True)]
)
def test_a_night_starts_without_the_screens_and_can_still_name_one(tmp_path, command, has_screens):
    arguments = [sys.executable, "-c", SCRIPT, command, "--help"]
    output = subprocess.check_output(arguments, cwd=ROOT, env=Installation(tmp_path).env, text=True)
    assert output.splitlines()[-2:] == [f"True {has_screens}", "/admin/directories/customer/"]


@pytest.mark.slow
def test_publishing_the_withdrawn_set_does_not_load_numpy(tmp_path):
    script = (
        "import sys, django; django.setup(); import directories.importing; "
        "from links.pagestore import embedded, redis, withdrawn_changes; print('numpy' in sys.modules)"
    )
    env = {**Installation(tmp_path).env, "DJANGO_SETTINGS_MODULE": "config.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=env, text=True) == "False\n"
