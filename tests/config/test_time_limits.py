"""Every call to a database has a time limit: a thread's own, or DATABASE_TIMEOUT in a command."""

import io
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from wsgiref.util import setup_testing_defaults

import psycopg
import pytest
from django.db import OperationalError, connection
from django.db.utils import ConnectionHandler

from apis import keys
from apis.models import ApiKey
from common import lanes
from common.lanes import Lane, WrongLane
from config.backups import programs
from config.handler import Handler
from config.settings.storage import database_from
from links.database.backends.postgresql import PostgreSQL
from links.errors import Refusal
from links.nightly import keeper
from tests.config.clients import PATIENCE
from tests.conftest import running
from tests.deploy.conftest import program
from tests.freezing import frozen
from tests.servers import PostgresServer, wait_until

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def connect(monkeypatch, django_db_blocker):
    """Open a connection to a database URL, as the settings would."""
    opened = []

    def connect(url):
        monkeypatch.setenv("SOME_URL", url)
        opened.append(ConnectionHandler({"default": database_from("SOME_URL")})["default"])
        return opened[-1]

    with django_db_blocker.unblock():
        yield connect
        for database in opened:
            database.close()


def run(database, statement):
    with database.cursor() as cursor:
        cursor.execute(statement)


def test_sqlite_ends_a_long_query_and_a_long_wait_for_its_lock(connect, tmp_path):
    database = connect(f"sqlite:///{tmp_path}/a.sqlite3")
    run(database, "CREATE TABLE t (i)")
    with lanes.time_limit(0.1), closing(sqlite3.connect(tmp_path / "a.sqlite3")) as importer:
        with pytest.raises(OperationalError, match="interrupted"):
            run(database, ENDLESS)
        importer.execute("BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="locked"):
            run(database, "INSERT INTO t VALUES (1)")
        assert database.cursor().execute("PRAGMA busy_timeout").fetchone() == (100,)
    assert database.cursor().execute("PRAGMA busy_timeout").fetchone() == (60_000,)


def test_a_write_that_ran_out_of_time_on_postgresql_does_not_happen_later(connect, postgres_server, monkeypatch):
    monkeypatch.setattr("common.databases.postgresql.base.CANCEL_SECONDS", 60)
    url = postgres_server.new_database()
    database = connect(url)
    run(database, "CREATE TABLE t (i int)")
    waiting = "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"
    with psycopg.connect(url) as importer:
        importer.execute("LOCK t")
        with lanes.time_limit(0.5), pytest.raises(OperationalError, match="did not answer within"):
            run(database, "INSERT INTO t VALUES (1)")
        wait_until(lambda: importer.execute(waiting).fetchone() == (0,), "the statement to be cancelled")
    database.close_if_unusable_or_obsolete()
    run(database, "SELECT 1")


@pytest.mark.slow
def test_a_command_gives_up_on_a_frozen_postgresql(connect, settings, monkeypatch):
    with running(PostgresServer, fsync="off") as postgres:
        database = connect(postgres.url)
        run(database, "SELECT 1")
        settings.DATABASE_TIMEOUT = 1
        monkeypatch.setattr("common.databases.CONNECT_SECONDS", 2)
        with frozen(postgres):
            with pytest.raises(OperationalError, match="did not answer within 1 seconds"):
                run(database, "SELECT 1")
            with pytest.raises(OperationalError, match="timeout expired"):
                run(connect(postgres.url), "SELECT 1")


@pytest.mark.slow
def test_the_build_lock_is_let_go_without_a_frozen_postgresql(connect, monkeypatch):
    monkeypatch.setattr("common.databases.CONNECT_SECONDS", 2)
    with running(PostgresServer, fsync="off") as postgres, ThreadPoolExecutor(1) as pool:
        lock = PostgreSQL(connect(postgres.url)).try_lock()
        assert lock.__enter__()
        with frozen(postgres):
            pool.submit(lock.__exit__, None, None, None).result(PATIENCE)


@pytest.mark.slow
def test_a_backup_program_outlasts_the_limit_unless_postgresql_freezes(connect, settings, monkeypatch):
    program("psql")
    settings.DATABASE_TIMEOUT = 2
    monkeypatch.setattr(programs, "PROBE_SECONDS", 0.2)
    with running(PostgresServer, fsync="off") as postgres:
        database = connect(postgres.url)
        monkeypatch.setattr(programs, "connection", database)
        with programs.connected("psql", "--command=SELECT pg_sleep(3)") as slow:
            assert slow.wait(PATIENCE) == 0

        monkeypatch.setattr("common.databases.CONNECT_SECONDS", 2)

        def run_while_the_server_freezes():
            with programs.connected("psql", "--command=SELECT pg_sleep(30)") as stuck:
                sleepers = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
                wait_until(lambda: database.cursor().execute(sleepers).fetchone(), "psql to connect")
                with frozen(postgres):
                    stuck.wait(PATIENCE)

        with pytest.raises(Refusal, match="did not answer for 2 seconds, so psql was stopped"):
            run_while_the_server_freezes()


@pytest.fixture
def in_lane(monkeypatch):
    monkeypatch.setattr(lanes, "_this_thread", lanes._ThisThread())
    return lanes.assign_thread


@pytest.mark.django_db
def test_a_query_in_the_page_lane_moves_the_request_even_if_its_route_names_no_lane(in_lane):
    in_lane(Lane.PAGES)
    with pytest.raises(WrongLane) as wrong:
        run(connection, "SELECT 1")
    assert wrong.value.lane is Lane.LOOKUPS


def test_a_request_never_moves_back(in_lane):
    in_lane(Lane.LIMITED_VISITS)
    lanes.require(Lane.LOOKUPS)
    assert lanes.thread_seconds() == Lane.LIMITED_VISITS.sql_seconds


@pytest.mark.django_db(transaction=True, databases="__all__")
def test_under_another_wsgi_server_the_limits_apply_and_chunks_are_read(admin_user, monkeypatch):
    monkeypatch.setattr(keeper, "start", lambda: None)
    environ = {
        "REQUEST_METHOD": "POST",
        "PATH_INFO": "/api/v1/shortener/links",
        "CONTENT_TYPE": "application/json",
        "HTTP_AUTHORIZATION": f"Bearer {keys.issue(ApiKey(name='test', owner=admin_user))}",
        "HTTP_TRANSFER_ENCODING": "chunked",
        "wsgi.input": io.BytesIO(b'{"url": "https://chunks.example/"}'),
        "wsgi.input_terminated": True,
    }
    setup_testing_defaults(environ)
    limits = set()

    def note_limit(execute, *statement):
        limits.add(lanes.thread_seconds())
        return execute(*statement)

    with connection.execute_wrapper(note_limit), closing(Handler()(environ, lambda *head: None)) as response:
        assert json.loads(response.content)["url"] == "https://chunks.example/"
    assert (limits, lanes.thread_seconds()) == ({Lane.PUBLIC.sql_seconds}, None)
