"""What the HTTP benchmarks share: servers on loopback, the bare Django baseline, and wrk.

with serve(installation) as linkloom, bare(installation) as baseline:
    ratio = wrk(linkloom, [("localhost", "/s/abc")], status=302).rate / wrk(baseline, BARE).rate
"""

import gc
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import django
import psutil
from django.http import HttpRequest, HttpResponse
from django.urls import path

from tests.installation import ROOT, Installation
from tests.servers import free_port, wait_until

Request = tuple[str, str]  # Host and path.

BARE: list[Request] = [("localhost", "/")]
CONNECTIONS = 32
USER_AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

# Requests are formatted ahead and sent in turn. Having no `response` hook keeps wrk's own cost small.
SCRIPT = """
local requests, turn = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local host, path = line:match("(%S+) (%S+)")
    requests[#requests + 1] = wrk.format("GET", path, {["Host"] = host, ["User-Agent"] = args[2]})
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local e = summary.errors
  io.write(string.format('\\n{"requests": %d, "micros": %d, "failed": %d, "p50": %d, "p99": %d}\\n',
    summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(99)))
end
"""


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[str]

    def get(self, host: str, target: str, headers: dict[str, str] | None = None) -> tuple[int, Any, bytes]:
        """Return the status, headers and body of a GET. Whatever the host, the request goes to this server."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request("GET", target, headers={"Host": host, **(headers or {})})
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def cpu_seconds(self) -> float:
        return sum(sum(worker.cpu_times()[:2]) for worker in psutil.Process(self.process.pid).children())


@dataclass(frozen=True)
class Result:
    requests: int
    rate: float  # Per second.
    p50_ms: float
    p99_ms: float
    cpu_us: float  # The server's processor time per request, which other load on the machine disturbs less.


@contextmanager
def _running(
    installation: Installation, arguments: list[Any], port: int, log: Path | None, folder: Path = ROOT
) -> Iterator[Server]:
    with log.open("w+") if log else tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], env=installation.env, cwd=folder, stdout=output, stderr=output, text=True
        )
        server = Server(port, process)
        try:
            wait_until(
                lambda: process.poll() is not None or server.get("localhost", "/healthz"),
                "the server",
                ignoring=OSError,
            )
            if process.poll() is not None:
                output.seek(0)
                raise RuntimeError(f"The server did not start:\n{output.read()}")
            yield server
        finally:
            process.terminate()
            process.wait()


def serve(
    installation: Installation, workers: int = 1, log: Path | None = None, folder: Path = ROOT
) -> AbstractContextManager[Server]:
    """Run `manage.py serve` from the code in `folder`, and yield it once it answers."""
    port = free_port()
    arguments = [folder / "manage.py", "serve", "--bind", f"127.0.0.1:{port}", "--workers", str(workers)]
    return _running(installation, arguments, port, log, folder)


def serve_without_counting(installation: Installation) -> AbstractContextManager[Server]:
    """Run `serve` with one worker that counts no page views."""
    port = free_port()
    arguments = ["-m", "benchmarks.without_counting", "serve", "--bind", f"127.0.0.1:{port}", "--workers", "1"]
    return _running(installation, arguments, port, None)


def bare(
    installation: Installation, workers: int = 1, urlconf: str = "benchmarks.http"
) -> AbstractContextManager[Server]:
    """Run Django on Granian, with no middleware and no lanes. By default its one view, at `BARE`, returns a string."""
    port = free_port()
    return _running(installation, ["-m", "benchmarks.http", urlconf, str(port), str(workers)], port, None)


def join(installation: Installation) -> None:
    """Set Django up in this process, on the installation's database and store."""
    os.environ.update(installation.env)
    django.setup()


def wrk(server: Server, requests: Sequence[Request], seconds: int = 5, status: int = 200) -> Result:
    """Send these requests in turn, round and round. The first must answer `status`, and none may fail."""
    if not shutil.which("wrk"):
        raise SystemExit("This benchmark needs wrk.")
    if (answered := server.get(*requests[0], {"User-Agent": USER_AGENT})[0]) != status:
        raise RuntimeError(f"{requests[0]} answered {answered}, not {status}.")
    with tempfile.TemporaryDirectory() as folder:
        script, listing = Path(folder, "script.lua"), Path(folder, "requests")
        script.write_text(SCRIPT)
        listing.write_text("".join(f"{host} {target}\n" for host, target in requests))
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script)]
        command += [f"http://127.0.0.1:{server.port}", "--", str(listing), USER_AGENT]
        cpu_before = server.cpu_seconds()
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        cpu = server.cpu_seconds() - cpu_before
    summary = json.loads(output.splitlines()[-1])
    count = summary["requests"]
    if summary["failed"] or not count:
        raise RuntimeError(f"{summary['failed']} of {count} requests failed.")
    return Result(count, count / summary["micros"] * 1e6, summary["p50"] / 1e3, summary["p99"] / 1e3, cpu / count * 1e6)


def fixed_string(request: HttpRequest) -> HttpResponse:
    return HttpResponse("Hello, world")


urlpatterns = [path("", fixed_string)]


def _serve_bare(urlconf: str, port: str, workers: str) -> None:
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from granian.constants import Interfaces

    from config import server

    settings.MIDDLEWARE, settings.ROOT_URLCONF = [], urlconf
    settings.INSTALLED_APPS = [*settings.INSTALLED_APPS, "django.contrib.sitemaps"]  # For its templates.

    def load() -> Any:
        application = get_wsgi_application()
        gc.freeze()  # As `serve` does.
        return application

    # Not `server.run`, whose lanes would start each request that makes a query twice, and so flatter Linkloom.
    granian = server.granian("127.0.0.1", int(port), int(workers), interface=Interfaces.WSGI, blocking_threads=4)
    granian.serve(target_loader=load, wrap_loader=False)


if __name__ == "__main__":
    _serve_bare(*sys.argv[1:])
