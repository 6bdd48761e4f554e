"""The files that crawlers ask a site's host for."""

import re
from http import HTTPStatus

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import Http404, HttpRequest, HttpResponse

from common import lanes
from common.lanes import Lane
from links.graph.dictionary import PublishedSite
from links.graph.urls import is_file_or_route, last_part, page_url
from pages import reader
from pages import views as pages
from pages.origins import Origin
from pages.reader import Answer
from pages.responses import revalidated
from sitemaps import views
from sitemaps.pages import SiteSitemap

TEXT = "text/plain; charset=utf-8"

_URLSET = re.compile(r"/sitemap-(\w{1,8})\.xml")


def answer(request: HttpRequest, origin: Origin) -> HttpResponse | None:
    """Answer for `robots.txt`, a sitemap or IndexNow's key file. Return None for any other path."""
    path = last_part(request.path_info)
    if path == "/robots.txt":
        return pages.site_file(request, origin, _robots)
    if path == views.INDEX_PATH or _URLSET.fullmatch(path):
        return pages.site_file(request, origin, _sitemap)
    if settings.INDEXNOW_KEY and path == f"/{settings.INDEXNOW_KEY}.txt":
        return _indexnow_key_file(request, origin)
    return None


def _has_sitemap(home: Answer) -> bool:
    """Tell whether a site has any indexable page, which is so exactly when its home is indexable."""
    return bool(home.page and not home.page.noindex)


def _robots(request: HttpRequest, origin: Origin, site: PublishedSite, home: Answer) -> HttpResponse:
    # Nothing is ever disallowed: a crawler must fetch a page to learn that it is noindex or gone.
    text = "User-agent: *\nAllow: /\n"
    if _has_sitemap(home):
        text += f"\nSitemap: {page_url(site, views.INDEX_PATH, origin.preview)}\n"
    return revalidated(request, text.encode(), TEXT)


def _sitemap(request: HttpRequest, origin: Origin, site: PublishedSite, home: Answer) -> HttpResponse:
    if not _has_sitemap(home):
        return pages.error(HTTPStatus.GONE if home.edition.is_gone(site) else HTTPStatus.NOT_FOUND, site)
    lanes.require(Lane.CRAWLERS)
    sitemap, root = SiteSitemap(home.edition, site), page_url(site, "", origin.preview)
    try:
        if urlset := _URLSET.fullmatch(last_part(request.path_info)):
            return views.sitemap(request, sitemap, urlset[1], root)
        return views.index(request, sitemap, root)
    except Http404:
        return pages.error(HTTPStatus.NOT_FOUND, site)
    except DatabaseError as error:
        return pages.unavailable(error)


def _indexnow_key_file(request: HttpRequest, origin: Origin) -> HttpResponse:
    """Serve the file that proves the host, or the folder, is ours.

    Former addresses and customers that quit serve it too, because their URLs are submitted as removed.
    """
    location = reader.current_edition().locate(origin.domain, request.path_info)
    if not (location and is_file_or_route(location.path)):
        return pages.error(HTTPStatus.NOT_FOUND)
    return revalidated(request, settings.INDEXNOW_KEY.encode(), TEXT)
