"""The commands as real processes: killed, on a terminal, and on a real customer list."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from tests.installation import ROOT, Installation
from tests.servers import RedisServer

PLACES = "".join(f"p{n},Town {n},TX,{30 + n / 50},-97.7,{1000 + n}\n" for n in range(12))
KEYWORDS = "".join(f"service {n},trade\n" for n in range(4))
SERVED = """
import json
from tests.links.published import exported, served
print(json.dumps([served(), exported()], sort_keys=True))
"""


def catalogue(folder, customers):
    folder.mkdir(exist_ok=True)
    rows = "".join(f"c{n},Firm {n},firm{n}.example,{30 + n / 20},-97.7,trade\n" for n in customers)
    (folder / "customers.csv").write_text(f"id,name,domain,latitude,longitude,categories\n{rows}")
    (folder / "localities.csv").write_text(f"id,name,state,latitude,longitude,population\n{PLACES}")
    (folder / "keywords.csv").write_text(f"phrase,category\n{KEYWORDS}")
    (folder / "directories.csv").write_text("id,name,domain,scope\nd,Guide,guide.example,national\n")
    return folder


def load(linkloom, customers):
    linkloom.run("import_catalog", "--sync", catalogue(linkloom.data_dir / "catalogue", customers))


def published(linkloom):
    """What the store serves and what the database exports."""
    return linkloom.run("shell", "-v0", "-c", SERVED).stdout


def killed_at(linkloom, function, *command):
    # The pipes close only when the workers have gone too.
    arguments = [sys.executable, "-m", "tests.links.dying", function, *command]
    process = subprocess.run(arguments, env=linkloom.env, cwd=ROOT, capture_output=True, timeout=50, check=False)
    assert process.returncode == -signal.SIGKILL, process.stderr


def built(install, customers, **variables):
    linkloom = install(**variables)
    load(linkloom, customers)
    linkloom.build()
    return linkloom


@pytest.fixture(params=["lmdb", "redis"])
def store(request):
    if request.param == "lmdb":
        return {"class": "links.pagestore.embedded.EmbeddedStore", "variables": {}}
    redis: RedisServer = request.getfixturevalue("redis_server")
    return {"class": "links.pagestore.redis.RedisStore", "variables": {"REDIS_URL": redis.url}}


@pytest.fixture(scope="module")
def final_graph(install):
    return published(built(install, [0, 1, 2, 7, 8]))


def test_kill_9_at_each_phase_leaves_the_old_build_and_the_next_run_finishes(install, store, final_graph):
    linkloom = built(install, range(6), **store["variables"])
    old = published(linkloom)
    load(linkloom, [0, 1, 2, 3, 6, 7])
    for function in (
        "links.nightly.build.take_snapshot",
        "links.nightly.passes.plan_pages",
        "links.database.backends.base.Backend.insert_links",  # In a pass's transaction.
        f"{store['class']}.put_pages",  # Rows committed, records not.
        "links.nightly.build.NightlyBuild._publish",  # All written, the pointer not moved.
        "links.nightly.publishing.undo",  # While taking all that back.
    ):
        killed_at(linkloom, function, "build_links", "--workers=2")
        assert published(linkloom) == old, function

    load(linkloom, [0, 1, 2, 7, 8])
    linkloom.build()
    assert published(linkloom) == final_graph
    linkloom.run("verify_links")


@pytest.mark.parametrize("function", ["follow_database", "tidy"])
def test_kill_9_after_the_database_pointer_moved_is_finished_by_a_quiet_night(install, final_graph, function):
    linkloom = built(install, range(6))
    load(linkloom, [0, 1, 2, 7, 8])
    killed_at(linkloom, f"links.nightly.publishing.{function}", "build_links")
    assert linkloom.build()["status"] == "unchanged"
    assert published(linkloom) == final_graph


def test_kill_9_in_a_first_build(install, store, final_graph):
    linkloom = install(**store["variables"])
    load(linkloom, range(6))
    killed_at(linkloom, "links.nightly.build.NightlyBuild._publish", "build_links", "--workers=2")
    assert "Nothing is published" in linkloom.run("export_links", check=False).stderr
    load(linkloom, [0, 1, 2, 7, 8])
    linkloom.build()
    assert published(linkloom) == final_graph


def test_a_terminal_gets_bars_and_cron_gets_plain_lines(install):
    linkloom = install(TERM="xterm")
    load(linkloom, range(3))
    ours, theirs = pty.openpty()
    process = linkloom.start("build_links", "--dry-run", stdout=theirs)
    process.communicate()
    assert "━" in os.read(ours, 1 << 16).decode(errors="replace")
    os.close(ours)
    os.close(theirs)

    output = linkloom.run("build_links").stdout
    assert "\nwrite: " in output
    assert not {"\x1b", "\r"} & set(output)


@pytest.mark.parametrize("command", ["build_links", "export_links", "rollback_links", "verify_links"])
def test_a_command_before_migrate_says_to_run_it(tmp_path, command):
    refusal = Installation(tmp_path).run(command, check=False)
    assert refusal.returncode == 1
    assert "migrate" in refusal.stderr
    assert "Traceback" not in refusal.stderr


def test_the_brewery_list_builds_and_verifies(install, store, shared):
    linkloom = install(**store["variables"])
    flags = "--branches", "--list-without-site", "--skip-invalid"
    printed = linkloom.run("import_catalog", shared / "data/breweries", *flags).stdout
    assert int(re.search("branches: ([0-9,]+) added", printed)[1].replace(",", "")) >= 0.99 * 8224
    assert linkloom.build()["pages"] > 100_000
    linkloom.run("verify_links")
