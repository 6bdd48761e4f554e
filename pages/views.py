"""The views of a site's host. `config.hosts` calls them directly, with no URLconf."""

from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.encoding import escape_uri_path, iri_to_uri

from links.graph import ids
from links.graph.dictionary import PublishedSite
from links.graph.resolver import Standing, locate, resolve_inside
from links.graph.urls import is_file_or_route, last_part, page_of_full_list, page_url
from pages import list_parts, reader, templates
from pages.content import page_context
from pages.edition import Edition, PageLinks
from pages.origins import Origin
from pages.reader import Answer
from pages.responses import HTML, Headers, PlainAnswer, expected, moved, revalidated, try_later

# No slug has a dot, so these take no keyword's place.
ASSETS = {
    "/site.css": "text/css; charset=utf-8",
    "/components.css": "text/css; charset=utf-8",
    "/site.js": "text/javascript; charset=utf-8",
    "/icon.svg": "image/svg+xml",
}

# Its last argument is the answer for the site's home.
FileView = Callable[[HttpRequest, Origin, PublishedSite, Answer], HttpResponse]


def page(request: HttpRequest, origin: Origin, found: Answer | None = None) -> HttpResponse:
    """Answer with a page, a redirect to its canonical address, a 404 or a 410. `found` saves reading it again."""
    path = request.path_info
    status, edition, site, links = found or reader.find(origin.domain, path)
    if not (site and links):
        location = edition.locate(origin.domain, path)
        if not location:
            return error(HTTPStatus.NOT_FOUND)
        if location.standing is Standing.MIRROR and location.site.active and status == HTTPStatus.NOT_FOUND:
            return redirect(request, origin, edition, location.site, escape_uri_path(location.path))
        return error(status, site if location.standing is Standing.PRESENT else None)
    canonical_path = edition.dictionary.path(links.id)
    if not is_canonical(origin, path, site, canonical_path):
        return redirect(request, origin, edition, site, canonical_path)
    part = list_parts.number_asked(links, request.GET.get("page", "1")) if list_parts.is_split(site, links) else 1
    if not part:
        return error(HTTPStatus.NOT_FOUND, site)
    if part > 1:
        links = links._replace(noindex=True)  # Only a list's own address is in the sitemap.
    response = revalidated(request, _body(edition, site, links, origin, part), HTML)
    if links.noindex:
        response["X-Robots-Tag"] = "noindex"  # Also for an operator's template that has no meta element.
    return response


def is_canonical(origin: Origin, asked: str, site: PublishedSite, path: str) -> bool:
    """Say whether a request's host and whole path (`asked`) are exactly the address of a path inside a site."""
    return origin.domain == site.pages_host and asked == site.pages_folder + path[1:]


def plain_page(origin: Origin, path: str) -> tuple[Headers, bytes, Answer] | None:
    """Return the headers, the body and the source of a page at its canonical address, or None for anything else.

    They are what `page` would give. This lets `config.handler` answer without Django's request and response.
    """
    _, edition, site, links = found = reader.find(origin.domain, path)
    if (
        not (site and links)
        or list_parts.is_split(site, links)  # Which part is asked for is in the query.
        or not is_canonical(origin, path, site, edition.dictionary.path(links.id))
    ):
        return None
    body = _body(edition, site, links, origin)
    headers = PlainAnswer(reader.OK, HTML, body, [("X-Content-Type-Options", "nosniff")]).headers()
    if links.noindex:
        headers.append(("X-Robots-Tag", "noindex"))
    return headers, body, found


def _body(edition: Edition, site: PublishedSite, links: PageLinks, origin: Origin, part: int = 1) -> bytes:
    """Return a page's HTML, from the edition's cache if it is there. With DEBUG, templates are read afresh."""
    if settings.DEBUG:
        templates.forget()
        edition.kept_parts.clear()
    elif body := edition.rendered.get((links.id, origin.preview, part)):
        return body
    body = templates.render(site, *page_context(edition, site, links, origin, part))
    edition.rendered.add((links.id, origin.preview, part), body, len(body))
    return body


def site_file(request: HttpRequest, origin: Origin, view: FileView) -> HttpResponse:
    """Answer for a file such as `/robots.txt`, or a route: by `view` at a site's present address, and nowhere else."""
    home = reader.find_home(origin.domain, request.path_info)
    location = home.edition.locate(origin.domain, request.path_info)
    if not (location and is_file_or_route(location.path)):
        return page(request, origin)  # No page has such a path, so this gives the right error.
    site = location.site
    if location.standing is Standing.PRESENT:
        return view(request, origin, site, home)
    # A site that has left may have lost its domain to another, so nothing redirects to it.
    if not site.active or home.edition.is_gone(site):
        return error(home.status)
    if location.standing is Standing.FORMER:
        return error(HTTPStatus.NOT_FOUND)
    return redirect(request, origin, home.edition, site, escape_uri_path(location.path))


def asset(request: HttpRequest, origin: Origin, site: PublishedSite, home: Answer) -> HttpResponse:
    """Answer with a site's style sheet, script or icon."""
    path = last_part(request.path_info)
    context = {"site": home.edition.withdrawn.branches.as_a_whole(site)}
    response = revalidated(request, templates.render(site, path[1:], context), ASSETS[path])
    response["Cache-Control"] = "max-age=3600"
    return response


def error(status: HTTPStatus, site: PublishedSite | None = None) -> HttpResponse:
    """Answer with the error page, in the site's own template if it has one."""
    has_home = False
    if site:
        home = reader.read(ids.home_of(site.id))
        has_home = home.page is not None
        site = home.edition.withdrawn.branches.as_a_whole(site)
        if not has_home:  # Then its images are not served either.
            site = replace(site, profile_row=site.profile_row._replace(logo=None, photos=""))
    body = templates.render(site, "error.html", {"status": status.value, "site": site, "has_home": has_home})
    return expected(HttpResponse(body, HTML, status.value))


def unavailable(cause: Exception) -> HttpResponse:
    """Answer with the 503 page."""
    return try_later(error(HTTPStatus.SERVICE_UNAVAILABLE), cause)


def redirect(request: HttpRequest, origin: Origin, edition: Edition, site: PublishedSite, path: str) -> HttpResponse:
    """Redirect to a path inside the site at its published address, keeping the query and staying in a preview."""
    query = iri_to_uri(request.META.get("QUERY_STRING", ""))
    # Without its leading slash, an odd path would become part of the host's name.
    url = page_url(site, "/" + path.removeprefix("/"), origin.preview)
    return moved(f"{url}?{query}" if query else url, _is_known_to_build(edition, origin.domain, request.path_info))


def _is_known_to_build(edition: Edition, host: str, path: str) -> bool:
    """Say whether the build explains an address. If only an alias does, it may be a page's own after the next build."""
    dictionary, location = edition.dictionary, edition.locate(host, path)
    if not location or location != locate(dictionary, host, path):
        return False
    page_asked = dictionary, location.site, page_of_full_list(location.path) or location.path
    return resolve_inside(*page_asked) == resolve_inside(*page_asked, edition.withdrawn.aliases)
