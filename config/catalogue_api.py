"""Puts the catalogue API together from the catalogue's routes and the builds'."""

from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI

from apis.errors import error_response, handle_common_errors
from apis.inputs import LongNumberParser
from apis.routing import View
from directories.api import routes
from directories.api.refusals import handle_service_errors
from links.admin import api as builds

catalogue = NinjaAPI(
    title="Linkloom catalogue", version="1", urls_namespace="catalogue-api", docs_url=None, parser=LongNumberParser()
)
catalogue.add_router("", routes.router)
catalogue.add_router("", builds.router)
handle_common_errors(catalogue)
handle_service_errors(catalogue)


@csrf_exempt
def _no_such_route(request: HttpRequest) -> HttpResponse:
    return error_response(404, (None, "There is no such route. /api/v1/docs lists them."))


def _explaining_405(view: View) -> View:
    """Wrap a route's view, because django-ninja refuses a wrong method in plain text."""

    @wraps(view)
    def explained(request: HttpRequest, **arguments: str) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        methods = ", ".join(sorted(response["Allow"].split(", ")))
        return error_response(405, (None, f"This route takes only {methods}."), Allow=methods)

    return explained


def urls() -> tuple[list[Any], str, str]:
    """Return the API's routes for `path`. Whatever else is asked below them is refused in the same shape."""
    patterns, app, namespace = catalogue.urls
    for pattern in patterns:
        if isinstance(pattern, URLPattern):
            pattern.callback = _no_such_route if pattern.name == "api-root" else _explaining_405(pattern.callback)
    return [*patterns, re_path("", _no_such_route)], app, namespace
