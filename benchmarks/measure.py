"""What the build benchmarks share: scratch installations, and timing a whole command from outside."""

import argparse
import compileall
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.timing import Run, timed
from tests.installation import ROOT, Installation
from tests.servers import PostgresServer, RedisServer
from tests.upgrade.deployment import RELEASE, ReleasedDeployment, ReleaseMissing, check_out_release

# What an operator would set first on a machine of a few gigabytes; docs/performance.md lists them.
POSTGRES_SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "8GB"}


@dataclass(frozen=True)
class Code:
    """A version of Linkloom: its name in a report, its folder, and the Python that runs it."""

    name: str
    folder: Path
    python: str
    has_profiles: bool  # Whether it knows phones, hours and texts. If not, its catalogue is generated without them.


TODAY = Code("today's code", ROOT, sys.executable, has_profiles=True)


@dataclass(frozen=True)
class Bench:
    """A scratch installation whose commands are timed from outside."""

    installation: Installation
    redis: RedisServer | None
    code: Code = TODAY

    def command(self, *arguments: str | Path, memory_limit: float = math.inf) -> Run:
        """Run a management command. Raises `OverMemoryLimit` if it passes `memory_limit` bytes."""
        return self._timed(self.code.folder / "manage.py", *arguments, memory_limit=memory_limit)

    def module(self, name: str, *arguments: str | Path) -> Run:
        return self._timed("-m", name, *arguments)

    def storage(self) -> dict[str, int]:
        """Return the bytes that the database and the page store take."""
        folder, url = self.installation.data_dir, self.installation.env["DATABASE_URL"]
        database = sum(file.stat().st_size for file in folder.glob("*.sqlite3*"))
        if url:
            with psycopg.connect(url) as connection:
                [(database,)] = connection.execute("SELECT pg_database_size(current_database())")
        store = self.redis.client.info()["used_memory"] if self.redis else (folder / "pages.lmdb").stat().st_size
        return {"Database": database, "Page store": store}

    def _timed(self, *arguments: str | Path, memory_limit: float = math.inf) -> Run:
        # An installed program has its bytecode cached.
        env = {name: value for name, value in self.installation.env.items() if name != "PYTHONDONTWRITEBYTECODE"}
        return timed([self.code.python, *arguments], env, self.code.folder, memory_limit)


@contextmanager
def released() -> Iterator[Code]:
    """Yield the first release's code, taken from git's history, for `fresh` to install."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            check_out_release(Path(folder))
        except ReleaseMissing as missing:
            raise SystemExit(
                f"Cannot measure {RELEASE}: {missing}. Run this in a full clone (`git fetch --unshallow` "
                "completes a shallow one), or pass --no-release to measure today's code alone."
            ) from None
        compileall.compile_dir(folder, quiet=1)  # Or its first commands would be charged with compiling.
        yield Code(RELEASE, Path(folder), ReleasedDeployment.python, has_profiles=False)


def add_release_option(parser: argparse.ArgumentParser, *, default: bool) -> None:
    """Add --release and --no-release, which say whether to measure the first release beside today's code."""
    parser.add_argument(
        "--release", action=argparse.BooleanOptionalAction, default=default, help=f"measure commit {RELEASE} too"
    )


def storage_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--store", choices=["redis", "lmdb"], default="redis")
    return parser


@contextmanager
def fresh(options: argparse.Namespace, code: Code = TODAY) -> Iterator[Bench]:
    """Yield a migrated installation of this code, on servers of its own."""
    with ExitStack() as stack:
        variables, redis = {}, None
        if options.store == "redis":
            redis = stack.enter_context(RedisServer())
            variables["REDIS_URL"] = redis.url
        if options.database == "postgres":
            variables["DATABASE_URL"] = stack.enter_context(PostgresServer(**POSTGRES_SETTINGS)).new_database()
        bench = Bench(Installation(stack.enter_context(tempfile.TemporaryDirectory()), **variables), redis, code)
        bench.command("migrate")
        yield bench


@contextmanager
def catalogue(scale: float, night: int = 0, *, profiles: bool = True) -> Iterator[Path]:
    """Yield a folder with the files of `generate_catalog`, as they are after this many nights of changes."""
    flags = [f"--scale={scale}", f"--night={night}"]
    if not profiles:
        flags.append("--no-profiles")
    with tempfile.TemporaryDirectory() as folder:
        Installation(folder).run("generate_catalog", f"{folder}/catalogue", *flags)
        yield Path(folder, "catalogue")


def first_build(bench: Bench, scale: float, night: int = 0, build_flags: Sequence[str] = ()) -> Run:
    """Import a generated catalogue and build it. Only the build is timed."""
    with catalogue(scale, night, profiles=bench.code.has_profiles) as files:
        bench.command("import_catalog", files)
    return bench.command("build_links", "--json", *build_flags)


def one_night(bench: Bench, scale: float, night: int, build_flags: Sequence[str] = ()) -> Run:
    """Import one night's changes and build. The two are timed together."""
    with catalogue(scale, night, profiles=bench.code.has_profiles) as files:
        imported = bench.command("import_catalog", files)
    built = bench.command("build_links", "--json", *build_flags)
    return Run(imported.seconds + built.seconds, max(imported.peak_memory, built.peak_memory), built.output)


def measure_nights(bench: Bench, scale: float, first: Run) -> None:
    """Print two nights' figures. The second also drops the first one's undo record, as every later night does."""
    for number in 1, 2:
        night = one_night(bench, scale, number)
        ratio = f"1/{first.seconds / night.seconds:.1f} of the first build, {megabytes(night)}"
        print_row(f"  Night {number}, 1% of customers changed, with the import", f"{night.seconds:.1f} s", ratio)


def size_of(build: Run) -> str:
    """Say how large a graph `build_links --json` published."""
    return f"{build.result['pages']:,} pages and {build.result['links']:,} links"


def megabytes(run: Run) -> str:
    """Say how much memory all of a command's processes used at their peak."""
    return f"{run.peak_memory / 1e6:,.0f} MB"


def print_row(what: str, figure: str, ratio: str = "") -> None:
    print(f"{what:<54}{figure:>12}  {ratio}", flush=True)
