"""Puts the catalogue API together from the catalogue's routes and the builds'."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI

from apis.errors import error_response, handle_common_errors
from apis.inputs import LongNumberParser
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
def no_such_route(request: HttpRequest) -> HttpResponse:
    return error_response(404, (None, "There is no such route. /api/v1/docs lists them."))
