"""Real nginx, Apache, Caddy and PHP on loopback. Each runs some configuration from a folder of its own."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.deploy.conftest import program
from tests.servers import wait_until

APACHE_MODULES = Path("/usr/lib/apache2/modules")
SYSTEM_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"  # The recipes name it, and tests put their own in its place.


def self_signed(file, *hosts):
    """Write a key and a certificate for these hosts into one file, and return the file."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    names = ["-subj", f"/CN={hosts[0]}", "-addext", "subjectAltName=" + ",".join(f"DNS:{host}" for host in hosts)]
    made = subprocess.run([program("openssl"), "req", "-x509", *key, *names], capture_output=True, check=True)
    file.write_bytes(made.stdout)
    return file


class WebServer:
    """Runs inside a `with`. `port` is one that the configuration listens on, and `variables` join the environment."""

    def __init__(self, folder, port, configuration, **variables):
        self.folder, self.port, self.configuration, self.variables = folder, port, configuration, variables
        self.file, self.log = folder / "server.conf", folder / "server.log"

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        command = self.command()
        self.file.write_text(self.whole_configuration())
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.variables}
        with self.log.open("w") as log:
            # In a session of its own, because Apache stops by signalling its whole process group.
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        wait_until(self._is_listening, type(self).__name__, ignoring=OSError)
        return self

    def whole_configuration(self):
        return self.configuration

    def _is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait()


class Nginx(WebServer):
    """The configuration goes in the `http` block."""

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", self.file, "-e", "stderr"]

    def whole_configuration(self):
        scratch = "".join(f"{use}_temp_path temp;" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        user = "user root;" if os.geteuid() == 0 else ""
        return f"{user} daemon off; pid pid; events {{}} http {{ access_log off; {scratch}\n{self.configuration}}}"


class Apache(WebServer):
    """The configuration has its own `Listen`, and loads what it needs with `Apache.load`.

    Under root, Apache serves as `nobody`, who cannot read pytest's folders. Keep documents somewhere else.
    """

    @staticmethod
    def load(*modules):
        return "".join(f"LoadModule {name}_module {APACHE_MODULES}/mod_{name}.so\n" for name in modules)

    def command(self):
        if not APACHE_MODULES.is_dir():
            pytest.skip("Debian's Apache is not installed")
        return [program("apache2"), "-d", self.folder, "-f", self.file, "-DFOREGROUND"]

    def whole_configuration(self):
        user = "User nobody\nGroup nogroup\n" if os.geteuid() == 0 else ""
        files = f"DefaultRuntimeDir {self.folder}\nPidFile pid\nErrorLog {self.log}\n"
        return f"{self.load('mpm_event', 'authz_core')}ServerName localhost\n{user}{files}{self.configuration}"


class Caddy(WebServer):
    """The configuration is a whole Caddyfile. Begin it with `Caddy.OFFLINE`, unless it names a local authority."""

    OFFLINE = "{\nadmin off\nauto_https off\nocsp_stapling off\ndefault_bind 127.0.0.1\n}\n"

    def command(self):
        return [program("caddy"), "run", "--adapter", "caddyfile", "--config", self.file]


class Php(WebServer):
    """PHP's own server, showing every warning. The configuration is the script that answers all requests."""

    def command(self):
        options = ["-d", "display_errors=1", "-d", "error_reporting=-1"]
        return [program("php"), *options, "-S", f"127.0.0.1:{self.port}", self.file]
