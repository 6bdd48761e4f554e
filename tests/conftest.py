import itertools
import os
import shutil
from functools import cache

import pytest
from django.db import connections
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from common.background import Repeater
from links.reports import editions
from tests.installation import SHARED, Installation
from tests.servers import PostgresServer, RedisServer, ServerMissing, new_postgres_database

pytest_plugins = ["tests.selection"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def running(server_class, **options):
    try:
        return server_class(**options)
    except ServerMissing as missing:
        pytest.skip(str(missing))


@pytest.fixture
def redis_server():
    """An empty Redis that the test may stop, restart or starve."""
    with running(RedisServer) as server:
        yield server


@pytest.fixture
def use_redis(redis_server, settings):
    """Configure this process as if REDIS_URL were set."""
    settings.REDIS_URL = redis_server.url
    settings.CACHES = {"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": redis_server.url}}
    return redis_server


@pytest.fixture(scope="session")
def postgres_server():
    with running(PostgresServer, fsync="off") as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def no_repeaters():
    """In pytest's own process nothing runs in the background: a test that wants its counts stored flushes them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Repeater, "start", lambda self: None)
        yield


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path_factory):
    """Each test has its own DATA_DIR, and so its own embedded page store."""
    settings.DATA_DIR = tmp_path_factory.mktemp("data")
    return settings.DATA_DIR


@pytest.fixture(autouse=True)
def forget_the_last_catalogue():
    """The cache of today's catalogue is renewed by the history, which the factories do not write."""
    editions._today.cache_clear()


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Make a migrated `Installation` on the suite's kind of database; keywords are environment variables."""
    folder, numbers = tmp_path_factory.mktemp("installations"), itertools.count()
    suite_url = os.environ["DATABASE_URL"]
    on_postgres = suite_url.startswith("postgres")

    @cache
    def migrated():
        """The one installation that is migrated. Copying its database is many times quicker than migrating."""
        original = Installation(
            folder / "migrated", DATABASE_URL=new_postgres_database(suite_url) if on_postgres else ""
        )
        original.run("migrate")
        return original

    def make(**variables):
        data_dir = folder / str(next(numbers))
        if "DATABASE_URL" in variables:
            installation = Installation(data_dir, **variables)
            installation.run("migrate")
            return installation
        shutil.copytree(migrated().data_dir, data_dir)
        url = new_postgres_database(suite_url, copy_of=migrated().env["DATABASE_URL"]) if on_postgres else ""
        return Installation(data_dir, DATABASE_URL=url, **variables)

    return make


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the ../shared data folder is absent")
    return SHARED


@pytest.fixture
def browser(monkeypatch):
    """Real Chromium. Playwright's event loop runs in this thread, which Django must be told is safe."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    # The catalogues name real websites; no name but the loopback's may resolve.
    offline = "--host-resolver-rules=MAP *localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=[*quiet, offline])
        yield chromium
        connections.close_all()  # Those that Django opened inside the event loop, which nothing else sees.
        chromium.close()


@pytest.fixture
def cast():
    """The catalogue of `tests/cast.py`. The test needs `django_db` with `databases="__all__"`."""
    from tests.cast import create_cast

    return create_cast()


@pytest.fixture(params=["lmdb", "redis"])
def either_store(request):
    """Run the test once on each page store."""
    if request.param == "redis":
        request.getfixturevalue("use_redis")
    return request.param


@pytest.fixture
def build():
    """Run a build in this process and return its record. Keywords are `links.nightly.build.BuildOptions`."""
    from links.nightly.build import BuildOptions
    from links.nightly.operations import build_links
    from links.pagestore import page_store

    yield lambda **options: build_links(BuildOptions(**options))[0]
    page_store().close()
