"""Serves uploaded logos and photos from the page store, on the sites whose pages show them."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

from links.graph.dictionary import PublishedSite
from links.graph.profiles import ImageSize
from links.graph.urls import IMAGES
from pages import views
from pages.edition import Edition
from pages.listings import is_listed
from pages.origins import Origin
from pages.reader import Answer
from pages.responses import is_known, revalidated

FOR_A_YEAR = "public, max-age=31536000, immutable"  # An image's address holds its hash, so it never changes.


def answer(request: HttpRequest, origin: Origin) -> HttpResponse:
    """Answer for `/-/images/{digest}.{type}`."""
    return views.site_file(request, origin, _image)


def _image(request: HttpRequest, origin: Origin, site: PublishedSite, home: Answer) -> HttpResponse:
    if not home.page:
        return views.error(home.status, site)
    image = _shown_on(home.edition, site, request.path_info.rpartition(IMAGES)[2])
    if not image:
        return views.error(HTTPStatus.NOT_FOUND, site)
    etag = f'"{image.digest}"'
    body = b"" if is_known(request, etag) else home.edition.content.read(image.digest)
    response = revalidated(request, body, image.content_type, etag)
    response["Cache-Control"] = FOR_A_YEAR
    return response


def _shown_on(edition: Edition, site: PublishedSite, file: str) -> ImageSize | None:
    """Return the image with this file name if it is the site's own, or the logo of a customer that the site lists."""
    if site.is_directory:
        for customer in edition.dictionary.customers_by_logo.get(file, ()):
            if is_listed(edition, site, customer):
                return customer.profile_row.logo
    return next((image for image in site.profile.uploads() if image.file == file), None)
