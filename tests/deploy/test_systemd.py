import json
import shlex
import subprocess

from tests.deploy.conftest import DEPLOY, program
from tests.installation import ROOT

INSTALLED = "/opt/linkloom/bin/linkloom"


def test_systemd_accepts_the_units(tmp_path):
    units = [*DEPLOY.glob("*.service"), *DEPLOY.glob("*.timer")]
    for unit in units:
        (tmp_path / unit.name).write_text(unit.read_text().replace(INSTALLED, str(ROOT / "manage.py")))
    command = [program("systemd-analyze"), "verify", *(tmp_path / unit.name for unit in units)]
    verdict = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (verdict.returncode, [line for line in verdict.stderr.splitlines() if "linkloom" in line]) == (0, [])


def test_the_nightly_unit_runs_in_the_example_environment_and_logs_json(with_acme, production):
    linkloom = with_acme(**production)
    linkloom.run("check", "--deploy", "--fail-level", "WARNING")
    lines = (DEPLOY / "linkloom-build.service").read_text().splitlines()
    build, *_ = [linkloom.run(*shlex.split(line)[1:]) for line in lines if line.startswith(f"ExecStart={INSTALLED}")]
    [event] = map(json.loads, build.stderr.splitlines())
    assert {"message": "build_links ended", "level": "INFO", "status": "published", "pages": 2}.items() <= event.items()
    assert event["timestamp"]


def test_the_nightly_import_refuses_a_list_that_was_cut_off(with_acme, production, tmp_path):
    linkloom = with_acme(**production)
    (tmp_path / "customers.csv").write_text("id,name,domain\n")
    lines = (DEPLOY / "linkloom-import.service").read_text().splitlines()
    [(_, command, _, *flags)] = [shlex.split(line) for line in lines if line.startswith(f"ExecStart={INSTALLED}")]
    result = linkloom.run(command, tmp_path / "customers.csv", *flags, check=False)
    assert result.returncode == 1
    assert "would retire 1 of the 1 active customers" in json.loads(result.stdout)["error"]
