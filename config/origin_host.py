"""ORIGIN_HOST, for proxies that cannot keep `Host`: there `/{host}/{path}` stands for `https://{host}/{path}`."""

from django.http import HttpResponse

from links.errors import StoreUnavailable
from links.graph.resolver import locate
from pages import reader
from pages.origins import Origin

ROBOTS = "/robots.txt"


def address_meant(path: str) -> tuple[Origin, str]:
    """Return the host and the path that a path on ORIGIN_HOST stands for.

    The caller must give them to the sites and to nothing else, so that the path cannot name the admin or a preview.
    """
    host, _, rest = path.removeprefix("/").partition("/")
    return Origin(host.lower(), host.lower()), f"/{rest}"


def is_pages_host(host: str, path: str) -> bool:
    """Say whether the host that a path names is or was a site's pages host.

    With `www.` wrongly added or left out, it is not: a redirect would lead back to the same proxy, for ever.
    """
    try:
        edition = reader.current_edition()
    except StoreUnavailable:
        return True  # The site says so itself, and still takes enquiries.
    if host in edition.dictionary.pages_hosts:
        return True
    # After a rollback, only the aliases know the address that the pages had.
    return edition.locate(host, path) != locate(edition.dictionary, host, path)


def forbid_crawling() -> HttpResponse:
    """Answer for ROBOTS. The pages themselves cannot say `noindex`, because a proxy would pass that on."""
    return HttpResponse("User-agent: *\nDisallow: /\n", "text/plain; charset=utf-8")
