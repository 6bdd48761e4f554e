"""The example front, run by real nginx before the real server."""

import http.client
import json
import socket
import ssl

import pytest

from benchmarks.http import serve
from tests.deploy.conftest import DEPLOY, program
from tests.deploy.web_servers import Nginx, self_signed
from tests.servers import free_port

ADMIN = "admin.company.example"


class Front:
    def __init__(self, folder):
        self.folder, self.plain_port, self.port = folder, free_port(), free_port()

    def add_certificate(self, domain):
        self_signed(self.folder / f"{domain}.pem", domain, f"www.{domain}")

    def get(self, host, path, secure=True, source="127.0.0.1", method="GET", headers=None):
        """Whatever the host, the request goes to this nginx."""
        connection = http.client.HTTPConnection(host)
        address = "127.0.0.1", self.port if secure else self.plain_port
        connection.sock = socket.create_connection(address, source_address=(source, 0))
        if secure:
            trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            for file in self.folder.glob("*.pem"):
                trusted.load_verify_locations(file)
            connection.sock = trusted.wrap_socket(connection.sock, server_hostname=host)
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def before(self, server, changes=None):
        example = (DEPLOY / "nginx.conf").read_text()
        for real, here in {
            "127.0.0.1:8000": f"127.0.0.1:{server.port}",
            "listen 80 ": f"listen 127.0.0.1:{self.plain_port} ",
            "listen 443 ": f"listen 127.0.0.1:{self.port} ",
            "/etc/linkloom/certificates": self.folder,
            "/var/log/nginx": self.folder,
            **(changes or {}),
        }.items():
            example = example.replace(real, str(here))
        return Nginx(self.folder / "nginx", self.port, example)


def test_one_configuration_fronts_every_host(with_acme, production, tmp_path):
    program("nginx")
    linkloom, front = with_acme(**production), Front(tmp_path)
    linkloom.build()
    front.add_certificate(ADMIN)
    with serve(linkloom, log=tmp_path / "server.log") as server, front.before(server):
        assert front.get(ADMIN, "/admin/login/").status == 200
        assert "linkloom_pages 2.0" in front.get(ADMIN, "/metrics").text
        assert front.get(ADMIN, "/metrics", source="127.0.0.2").status == 404

        # No body follows the head, so nginx would never answer if it waited for one.
        upload = {"Content-Type": "multipart/form-data; boundary=cut", "Content-Length": str(200 * 2**20)}
        assert front.get(ADMIN, "/admin/login/", method="POST", headers=upload).status == 403
        assert front.get(ADMIN, "/shorten/", method="POST", headers=upload).status == 413

        with pytest.raises(ssl.SSLError):
            front.get("acme.example", "/")
        front.add_certificate("acme.example")  # No reload.
        page = "/plumber/austin-tx/"
        assert "Acme Plumbing" in front.get("acme.example", page).text
        assert front.get("acme.example", "/admin/login/").status == 404
        assert front.get("www.acme.example", page).getheader("Location") == f"https://acme.example{page}"
        assert front.get("acme.example", page, secure=False).getheader("Location") == f"https://acme.example{page}"

    for log in ("linkloom.log", "server.log"):
        entries = [json.loads(line) for line in (tmp_path / log).read_text().splitlines()]
        assert entries
        assert all(entry["timestamp"] for entry in entries)
