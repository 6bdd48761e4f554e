"""Puts the catalogue API together from the catalogue's routes and the builds'."""

from ninja import NinjaAPI

from apis.errors import handle_common_errors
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
