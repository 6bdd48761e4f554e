"""The routes under `/-/` on a site's host. No slug is `-`, so they take no keyword's place."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse

from enquiries import views as enquiries
from links.graph.urls import IMAGES, SEARCH
from pages import images
from pages.origins import Origin
from pages.search import view as search
from results import events, taps

READING = ("GET", "HEAD")


class SiteRoute(NamedTuple):
    """A view, and the methods that reach it. It runs in the PAGES lane unless it requires another."""

    view: Callable[[HttpRequest, Origin], HttpResponse]
    methods: tuple[str, ...] = READING


# By path. One that ends in a slash takes every name in that folder.
SITE_ROUTES = {
    IMAGES: SiteRoute(images.answer),
    SEARCH: SiteRoute(search.answer),
    enquiries.ENQUIRY: SiteRoute(partial(enquiries.enquiry, on_stored=events.enquiry_stored), (*READING, "POST")),
    enquiries.ENQUIRY_SENT: SiteRoute(enquiries.thanks),
    taps.TAP: SiteRoute(taps.tap, ("POST",)),
}


def route_at(path: str) -> SiteRoute | None:
    """Return the route that takes a request's whole path, if any does. Its view checks the folder before `/-/`."""
    path = path[max(path.find("/-/"), 0) :]
    folder, slash, _ = path.rpartition("/")
    return SITE_ROUTES.get(path) or SITE_ROUTES.get(folder + slash)
