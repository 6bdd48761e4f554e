"""`python -m tests.links.dying FUNCTION COMMAND…`: run a command, and `kill -9` it as it calls that function.

Passes are made tiny, so that even a small catalogue is built by worker processes.
"""

import os
import pkgutil
import signal
import sys
import time
from unittest import mock

import django
from django.core.management import execute_from_command_line

if __name__ == "__main__":
    django.setup()
    from links.plan import shares

    shares.WORK_PER_PASS = 2000
    command = os.getpid()

    def kill(*args, **kwargs):
        os.kill(command, signal.SIGKILL)
        time.sleep(60)  # A worker must die with its parent, not of this test.

    owner, _, name = sys.argv[1].rpartition(".")
    mock.patch.object(pkgutil.resolve_name(owner), name, kill).start()  # It refuses a name that does not exist.
    execute_from_command_line(["manage.py", *sys.argv[2:]])
