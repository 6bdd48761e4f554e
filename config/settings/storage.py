"""The databases and Redis."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from .environment import DATA_DIR, env, whole_number

# Django's back ends, and Linkloom's subclasses of them, which put a time limit on every call.
_ENGINES = {
    "django.db.backends.sqlite3": "common.databases.sqlite3",
    "django.db.backends.postgresql": "common.databases.postgresql",
    "mssql": "common.databases.mssql",
}


def _sqlite(path: Path) -> dict[str, Any]:
    """Return Django's settings for one SQLite file."""
    return {
        "ENGINE": "common.databases.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": 60,  # Opening the file costs many times more than a short link's one query.
        "OPTIONS": {
            # A transaction that starts as a reader cannot wait for the write lock; it fails at once.
            "transaction_mode": "IMMEDIATE",
            # Pages four times the default size load links about a sixth faster.
            "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }


def database_from(variable: str) -> dict[str, Any]:
    """Read the database URL in an environment variable. No message repeats the URL, since it holds a password."""
    url = env.str(variable).strip()
    forms = "postgres://USER:PASSWORD@HOST:PORT/NAME, mssql://USER:PASSWORD@HOST:PORT/NAME or sqlite:////PATH"
    scheme, separator, _ = url.partition("://")
    engine = env.DB_SCHEMES.get(scheme.lower()) if separator else None
    if engine not in _ENGINES:
        raise ImproperlyConfigured(f"{variable} names no database that Linkloom runs on. Use {forms}.")
    try:
        database = env.db_url_config(url)
    except ValueError:
        raise ImproperlyConfigured(
            f"{variable} has a port that is not a number, or a password whose / ? or # needs percent-encoding."
        ) from None
    if database["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured(f"{variable} lacks the database's name. Use {forms}.")
    if engine == "mssql":
        if not find_spec("mssql"):
            raise ImproperlyConfigured(f"{variable} names SQL Server, which needs Linkloom's mssql extra.")
        database = {"OPTIONS": {}, **database}
        database["OPTIONS"].setdefault("python_driver", "mssql_python")  # Only this driver has a bulk copy.
        database["TEST"] = {"COLLATION": "Latin1_General_100_BIN2"}
    return {**database, "ENGINE": _ENGINES[engine]}


def _redis_url() -> str:
    """Read and check REDIS_URL. No message repeats the URL, since it may hold a password."""
    url = env.str("REDIS_URL", "").strip()
    if not url:
        return ""
    if not url.lower().startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured("REDIS_URL must begin with redis://, rediss:// or unix://.")
    try:
        parts = urlsplit(url)
        _ = parts.port  # Reading it checks it.
    except ValueError:
        raise ImproperlyConfigured(
            "REDIS_URL has a port that is not a number, or a password whose / ? or # needs percent-encoding."
        ) from None
    # The client would fall back on database 0, which may be another installation's.
    if parts.scheme != "unix" and (number := parts.path.strip("/")) and not number.isdecimal():
        raise ImproperlyConfigured("REDIS_URL names a database that is not a number, as in redis://HOST:6379/0.")
    return url


_url = env.str("DATABASE_URL", "").strip()
_default = database_from("DATABASE_URL") if _url else _sqlite(DATA_DIR / "catalogue.sqlite3")

# LINKS_DATABASE is the alias that holds the build's tables, and RESULTS_DATABASE the one that holds the counts.
if _default["ENGINE"].endswith("sqlite3"):
    # SQLite has one writer per file, so the build and the counts each get their own, and nobody waits for them.
    DATABASES = {
        "default": _sqlite(Path(_default["NAME"])),
        "links": _sqlite(DATA_DIR / "links.sqlite3"),
        "results": _sqlite(DATA_DIR / "results.sqlite3"),
    }
    LINKS_DATABASE, RESULTS_DATABASE = "links", "results"
else:
    DATABASES = {"default": {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True, **_default}}
    LINKS_DATABASE = RESULTS_DATABASE = "default"

# The seconds that a command waits for one call to the database. Requests have their own limits: see `common.lanes`.
DATABASE_TIMEOUT = whole_number("DATABASE_TIMEOUT", 7_200, lowest=1, highest=604_800)

# For mssql-django. A pooled connection outlives `close()`, and forked workers would share its socket.
DATABASE_CONNECTION_POOLING = False

DATABASE_ROUTERS = ["links.router.LinksRouter", "results.router.ResultsRouter"]

REDIS_URL = _redis_url()

CACHES: dict[str, dict[str, Any]] = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
if REDIS_URL:
    CACHES["default"] = {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"SOCKET_CONNECT_TIMEOUT": 2, "SOCKET_TIMEOUT": 5},
    }
