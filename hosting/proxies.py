"""The lines that make a site's own web server pass the pages' folder on to Linkloom."""

from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.template.loader import render_to_string

from hosting.visitors import SECRET_HEADER, VISITOR_HEADER
from links.graph.urls import host_and_folder

WEB_SERVERS = {"nginx": "nginx", "apache": "Apache", "caddy": "Caddy"}  # By the name of the template.


class Upstream(NamedTuple):
    """How a proxy reaches Linkloom."""

    address: str  # A scheme, a host and perhaps a port, such as "https://origin.company.example".
    keeps_host: bool  # If not, the address is ORIGIN_HOST's, and the path begins with the pages' host.

    @property
    def host(self) -> str:
        return urlsplit(self.address).hostname or ""

    @property
    def is_secure(self) -> bool:
        return self.address.startswith("https:")


class Folder(NamedTuple):
    """A part of a website that is passed on. `https://www.acme.example/areas/` gives the values in the comments."""

    host: str  # "www.acme.example"
    path: str  # "/areas", or empty for the whole host. It has no percent-escapes.

    @classmethod
    def at(cls, pages_url: str) -> "Folder":
        host, folder = host_and_folder(pages_url)
        return cls(host, folder.removesuffix("/"))


def default_upstream() -> Upstream:
    """Return the way through ORIGIN_HOST if there is one, or else the way to the first admin host."""
    if settings.ORIGIN_HOST:
        return Upstream(f"https://{settings.ORIGIN_HOST}", keeps_host=False)
    return Upstream(f"https://{settings.ADMIN_HOSTS[0]}", keeps_host=True)


def proxy_lines(web_server: str, folder: Folder, upstream: Upstream, secret: str) -> str:
    """Return the configuration for one of WEB_SERVERS.

    Nothing needs escaping: beside letters and digits, a folder's name may have only spaces and `-._~`.
    """
    context = {
        "folder": folder,
        "upstream": upstream,
        "secret": secret,
        "secret_header": SECRET_HEADER,
        "visitor_header": VISITOR_HEADER,
    }
    text = render_to_string(f"hosting/{web_server}.conf", context)
    return "".join(line for line in text.splitlines(keepends=True) if line.strip())  # The tags leave empty lines.
