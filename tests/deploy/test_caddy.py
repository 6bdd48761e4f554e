"""`deploy/Caddyfile`, run by real Caddy before the real server, with certificates from Pebble on loopback."""

import http.client
import json
import socket
import ssl
import subprocess
from contextlib import closing

import pytest

from benchmarks.http import serve
from tests.deploy.conftest import CUSTOMERS, DEPLOY, program
from tests.deploy.web_servers import Caddy, WebServer, self_signed
from tests.servers import free_port

ADMIN = "admin.company.example"
PAGE = "/plumber/austin-tx/"


class Pebble(WebServer):
    """A certificate authority that validates each host for real, and asks only `dns` where the host is."""

    def command(self):
        return [program("pebble"), "-config", self.file, "-dnsserver", self.variables["DNS"]]

    def whole_configuration(self):
        return json.dumps({"pebble": self.configuration})


class LoopbackDns(WebServer):
    """Answers every name with 127.0.0.1. The configuration is the address to listen on."""

    def command(self):
        off = ["-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6="]
        listen = [f"-dns01={self.configuration}", f"-management=127.0.0.1:{self.port}"]
        return [program("pebble-challtestsrv"), *off, *listen, "-defaultIPv4=127.0.0.1"]

    def whole_configuration(self):
        return ""


def get(port, host, path, tls=None, source="127.0.0.1", headers=None):
    """Whatever the host, the request goes to this port on loopback."""
    with closing(http.client.HTTPConnection(host)) as connection:
        connection.sock = socket.create_connection(("127.0.0.1", port), 60, (source, 0))
        if tls:
            connection.sock = tls.wrap_socket(connection.sock, server_hostname=host)
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def assert_stays_on_loopback(file, directory):
    """Check, before Caddy starts, that it can ask no authority but Pebble."""
    adapt = [program("caddy"), "adapt", "--adapter", "caddyfile", "--config", file]
    adapted = json.loads(subprocess.run(adapt, capture_output=True, check=True).stdout)
    policies = adapted["apps"]["tls"]["automation"]["policies"]
    assert any("subjects" not in policy for policy in policies)  # Else other hosts get the public authorities.
    for policy in policies:
        assert [(one["module"], one["ca"], one["test_ca"]) for one in policy["issuers"]] == [("acme", *[directory] * 2)]
        assert policy["disable_ocsp_stapling"]
    assert adapted["admin"]["disabled"]
    listeners = [address for server in adapted["apps"]["http"]["servers"].values() for address in server["listen"]]
    assert {address.partition(":")[0] for address in listeners} == {"127.0.0.1"}


def test_a_new_customer_gets_a_certificate_with_no_reload_and_a_stranger_none(with_acme, production, tmp_path):
    for name in ("caddy", "pebble", "pebble-challtestsrv"):
        program(name)
    linkloom = with_acme(**production)
    linkloom.build()
    plain, secure, acme, management, dns = (free_port() for _ in range(5))
    own_certificate = str(self_signed(tmp_path / "pebble.pem", "localhost"))
    directory = f"https://localhost:{acme}/dir"
    authority = {
        "listenAddress": f"127.0.0.1:{acme}",
        "managementListenAddress": f"127.0.0.1:{management}",
        "certificate": own_certificate,
        "privateKey": own_certificate,
        "httpPort": plain,
        "tlsPort": secure,
    }
    local_options = f"""
        admin off
        skip_install_trust
        ocsp_stapling off
        default_bind 127.0.0.1
        http_port {plain}
        https_port {secure}
        cert_issuer acme {{
            dir {directory}
            test_dir {directory}
            trusted_roots {own_certificate}
        }}
        on_demand_tls {{"""
    at_once = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0"}
    with (
        serve(linkloom) as server,
        LoopbackDns(tmp_path / "dns", free_port(), f"127.0.0.1:{dns}"),
        Pebble(tmp_path / "pebble", acme, authority, DNS=f"127.0.0.1:{dns}", **at_once) as pebble,
    ):
        caddyfile = (DEPLOY / "Caddyfile").read_text().replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")
        (tmp_path / "Caddyfile").write_text(caddyfile.replace("on_demand_tls {", local_options))
        assert_stays_on_loopback(tmp_path / "Caddyfile", directory)
        root = get(management, "localhost", "/roots/0", ssl.create_default_context(cafile=own_certificate)).text
        tls = ssl.create_default_context(cadata=root)

        with Caddy(tmp_path / "caddy", secure, (tmp_path / "Caddyfile").read_text()):
            assert get(secure, ADMIN, "/admin/login/", tls).status == 200
            assert get(secure, ADMIN, "/metrics", tls).status == 200
            assert get(secure, ADMIN, "/metrics", tls, source="127.0.0.2").status == 404
            assert PAGE in get(secure, ADMIN, "/api/v1/block?url=https://acme.example/contact", tls).text
            for host in ("bolt.example", "unknown.example"):
                with pytest.raises(ssl.SSLError):
                    get(secure, host, "/", tls)

            (tmp_path / "customers.csv").write_text(CUSTOMERS + "2,Bolt Plumbing,bolt.example,30.27,-97.74,plumber\n")
            linkloom.run("import_catalog", tmp_path / "customers.csv")
            linkloom.build()
            page = get(secure, "bolt.example", PAGE, tls, headers={"Linkloom-Check": "a challenge"})
            assert "Bolt Plumbing" in page.text
            assert page.getheader("Linkloom-Check")  # The server's short cut for pages does not skip the proof.
            assert get(secure, "www.bolt.example", PAGE, tls).getheader("Location") == f"https://bolt.example{PAGE}"
            assert get(plain, "bolt.example", PAGE).getheader("Location") == f"https://bolt.example{PAGE}"
            with pytest.raises(ssl.SSLError):
                get(secure, "unknown.example", "/", tls)

    issued = {file.stem for file in (tmp_path / "caddy").rglob("certificates/*/*/*.crt")}
    assert issued == {ADMIN, "bolt.example", "www.bolt.example"}
    assert "unknown.example" not in pebble.log.read_text()
