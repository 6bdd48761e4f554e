"""`build_links --scheduler`, against a real scheduler and separate worker processes."""

import json
import shutil

import psycopg
import pytest

from tests.installation import ROOT
from tests.links.rig.cluster import Cluster
from tests.links.rig.gates import AFTER_COMMIT, BEFORE_COMMIT
from tests.links.rig.network import (
    Network,
    assert_exports_day,
    assert_old_build_stays_and_next_run_finishes,
    assert_refused,
)
from tests.servers import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def network(tmp_path, postgres_server, redis_server):
    return Network(tmp_path / "network", DATABASE_URL=postgres_server.new_database(), REDIS_URL=redis_server.url)


@pytest.fixture
def cluster(network):
    with Cluster(network) as cluster:
        yield cluster


def query(network, sql):
    with psycopg.connect(network.env["DATABASE_URL"]) as connection:
        return connection.execute(sql).fetchall()


def test_postgresql_exports_the_same_bytes_as_sqlite(network):
    network.before_day(0).build("--workers=2")
    assert_exports_day(network.verified_export(), 0)
    network.import_day(1)
    network.build("--workers=2")
    assert_exports_day(network.verified_export(), 1)


def test_a_cluster_exports_the_same_bytes_as_sqlite(network, cluster, redis_server, tmp_path):
    cluster.add_workers(2, threads=2, DATA_DIR=str(tmp_path / "another-machine"))
    network.before_day(0).build(cluster.option)
    assert_exports_day(network.verified_export(), 0)

    network.import_day(1)
    dry_run, night = network.build(cluster.option, "--dry-run"), network.build(cluster.option)
    assert dry_run["links_added"] == night["links_added"] > 0
    assert_exports_day(network.verified_export(), 1)

    redis_server.client.flushall()
    assert network.build(cluster.option)["pages_published"] > night["pages"]
    assert_exports_day(network.verified_export(), 1)


@pytest.mark.parametrize(("day", "point"), [(0, AFTER_COMMIT), (1, AFTER_COMMIT), (1, BEFORE_COMMIT)])
def test_the_build_finishes_though_a_worker_is_killed(network, cluster, day, point):
    # On day 0 the only worker dies, and the one that its nanny starts has never seen the job.
    cluster.add_workers(1 + day, nanny=not day)
    with network.before_day(day).build_held(point, cluster.option, "--json") as build:
        assert build.worker.pid != build.process.pid
        build.worker.kill()
    assert build.returncode == 0, build.stderr
    assert json.loads(build.stdout)["links"] == query(network, "SELECT count(*) FROM links_link")[0][0]
    assert query(network, "SELECT DISTINCT passes = passes_written FROM links_build") == [(True,)]
    assert_exports_day(network.verified_export(), day)


@pytest.mark.parametrize(("victim", "words"), [("scheduler", "Dask scheduler"), ("worker", "has no workers")])
def test_the_old_build_stays_when_the_cluster_is_lost(network, cluster, victim, words):
    cluster.add_workers()
    with network.before_day(1).build_held(AFTER_COMMIT, cluster.option) as build:
        (cluster.scheduler if victim == "scheduler" else build.worker).kill()
    assert_refused(build, words)
    assert_old_build_stays_and_next_run_finishes(network)


def test_a_pass_that_outlives_its_killed_command_does_no_harm(network, cluster):
    cluster.add_workers()
    with network.before_day(1).build_held(AFTER_COMMIT, cluster.option) as build:
        build.process.kill()
        build.process.wait()
        # The successor builds another catalogue, so that any late write would show.
        network.import_day(0)
        network.build("--force")
    # The only worker can answer this build's check only once the late pass has ended.
    assert network.build(cluster.option)["status"] == "unchanged"
    assert_exports_day(network.verified_export(), 0)


@pytest.mark.parametrize("difference", ["database", "page store", "version", "import Linkloom"])
def test_a_worker_that_is_not_the_builds_is_refused(network, cluster, postgres_server, tmp_path, difference):
    variables = {"REDIS_URL": ""}
    if difference == "database":
        variables = {"DATABASE_URL": postgres_server.new_database()}
        Network(tmp_path / "other", **variables).run("migrate")
    elif difference == "version":
        shutil.copytree(ROOT / "links", tmp_path / "links")
        with (tmp_path / "links/plan/planner.py").open("a") as planner:
            planner.write("MAX_SITE_PAGES = 5\n")
        variables = {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    elif difference == "import Linkloom":
        (tmp_path / "links.py").touch()  # Hides an installed copy too.
        variables = {"PYTHONPATH": str(tmp_path)}
    cluster.add_workers(**variables)

    result = network.before_day(0).run("build_links", cluster.option, check=False)
    assert_refused(result, difference)
    assert "The Dask worker tcp://127.0.0.1:" in result.stderr
    assert query(network, "SELECT status, (SELECT count(*) FROM links_page) FROM links_build") == [("failed", 0)]


def test_a_scheduler_that_is_not_there_is_refused(tmp_path):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    network = Network(tmp_path)
    network.run("migrate")
    for address in (f"tcp://127.0.0.1:{free_port()}", "carrier-pigeon://127.0.0.1:1", ""):
        assert_refused(network.run("build_links", f"--scheduler={address}", check=False), "tcp://")


def test_without_the_extra_the_option_says_what_to_install(tmp_path):
    (tmp_path / "distributed.py").write_text("raise ModuleNotFoundError('distributed')")
    network = Network(tmp_path, PYTHONPATH=str(tmp_path))
    assert_refused(network.run("build_links", "--scheduler=tcp://127.0.0.1:1", check=False), "dask extra")
