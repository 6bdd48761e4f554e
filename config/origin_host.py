"""ORIGIN_HOST, for proxies that cannot keep `Host`: there `/{host}/{path}` stands for `https://{host}/{path}`."""

from django.http import HttpResponse

from pages.origins import Origin

ROBOTS = "/robots.txt"


def address_meant(path: str) -> tuple[Origin, str]:
    """Return the host and the path that a path on ORIGIN_HOST stands for.

    The caller must give them to the sites and to nothing else. So the admin, a preview or a host that no site has
    ever had gets a site's 404, and no name needs checking here.
    """
    host, _, rest = path.removeprefix("/").partition("/")
    return Origin(host.lower(), host.lower()), f"/{rest}"


def forbid_crawling() -> HttpResponse:
    """Answer for ROBOTS. The pages themselves cannot say `noindex`, because a proxy would pass that on."""
    return HttpResponse("User-agent: *\nDisallow: /\n", "text/plain; charset=utf-8")
