"""A customer's own website in each real web server, with the lines of the "Set up" screen added.

Each has its own `/` and `/contact`, redirects to `www.`, has a rule of its own for style sheets, and includes the
link block in its home.
"""

from contextlib import contextmanager
from typing import NamedTuple

from hosting.block_recipes import block_recipes
from tests.deploy.web_servers import SYSTEM_CERTIFICATES, Apache, Caddy, Nginx, Php
from tests.servers import free_port

CONTACT = "Our own contact page"


class Website(NamedTuple):
    domain: str
    port: int
    certificate: object  # The file of its own, and of the only one that it trusts for Linkloom.
    documents: object  # A folder that Apache's user may read.
    proxy_lines: str
    block_address: str

    def block(self, recipe):
        return [step.lines for step in block_recipes(self.domain, self.block_address)[recipe].steps]

    def write_pages(self, include):
        (self.documents / "index.html").write_text(f'<a href="/contact">Contact</a>{include}')
        (self.documents / "contact").write_text(CONTACT)

    @property
    def lines(self):
        return self.proxy_lines.replace(SYSTEM_CERTIFICATES, str(self.certificate))


def nginx(site, folder):
    block, include = site.block("nginx")
    site.write_pages(include)
    listen = f"listen 127.0.0.1:{site.port} ssl;"
    return Nginx(
        folder,
        site.port,
        f"""
        ssl_certificate {site.certificate}; ssl_certificate_key {site.certificate};
        server {{ {listen} server_name {site.domain}; return 301 https://www.{site.domain}$request_uri; }}
        server {{
            {listen} server_name www.{site.domain}; root {site.documents}; port_in_redirect off;
            location ~ \\.(css|js)$ {{ expires 1d; }}
            {block}{site.lines}
        }}
        """,
    )


def apache(site, folder):
    block, include = site.block("apache")
    site.write_pages(include)
    modules = Apache.load(
        "alias", "env", "mime", "dir", "include", "filter", "sed", "proxy", "proxy_http", "headers", "ssl"
    )
    secure = f"SSLEngine on\nSSLCertificateFile {site.certificate}"
    return Apache(
        folder,
        site.port,
        f"""
        {modules}
        TypesConfig /dev/null
        AddType text/html .html
        Listen 127.0.0.1:{site.port}
        <VirtualHost *>
            ServerName {site.domain}
            {secure}
            Redirect 301 / https://www.{site.domain}/
        </VirtualHost>
        <VirtualHost *>
            ServerName www.{site.domain}
            {secure}
            DocumentRoot {site.documents}
            {block}{site.lines}
        </VirtualHost>
        """,
    )


@contextmanager
def caddy(site, folder):
    """Caddy has no server-side includes, so its home is in PHP."""
    site.write_pages(*site.block("php"))
    php = Php(folder.with_name(f"{folder.name}-php"), free_port(), (site.documents / "index.html").read_text())
    secure = f"tls {site.certificate} {site.certificate}"
    caddyfile = f"""{Caddy.OFFLINE}
        https://{site.domain}:{site.port} {{
            {secure}
            redir https://www.{site.domain}{{uri}} 301
        }}
        https://www.{site.domain}:{site.port} {{
            {secure}
            root * {site.documents}
            reverse_proxy / 127.0.0.1:{php.port}
            file_server
            {site.lines}
        }}
        """
    with php, Caddy(folder, site.port, caddyfile, SSL_CERT_FILE=str(site.certificate)):
        yield
