"""A real Dask scheduler and worker processes on loopback."""

import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil
import pytest

from tests.installation import ROOT
from tests.servers import free_port, wait_until


class Cluster:
    def __init__(self, installation):
        self.distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
        self.installation, self.processes = installation, []
        self.port = free_port()
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.option = f"--scheduler={self.address}"

    def _start(self, *arguments, **variables):
        on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        scratch = self.scratch.name
        env = {**self.installation.env, "PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": scratch, **variables}
        command = [sys.executable, "-m", "dask", *arguments, *on_loopback]
        # What it prints goes to pytest, which shows it when a test fails.
        self.processes.append(subprocess.Popen(command, env=env, cwd=scratch))
        return self.processes[-1]

    def add_workers(self, count=1, threads=1, nanny=False, **variables):
        with self.distributed.Client(self.address, timeout=60) as client:
            wanted = len(client.nthreads()) + count
            options = [f"--nthreads={threads}", "--nanny" if nanny else "--no-nanny"]
            for _ in range(count):
                self._start("worker", self.address, *options, **variables)
            wait_until(lambda: len(client.nthreads()) == wanted, "Dask workers")
        return self

    def __enter__(self):
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.scheduler = self._start("scheduler", "--port", str(self.port))
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if process.poll() is None:
                for member in (parent := psutil.Process(process.pid), *parent.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()
        self.scratch.cleanup()
