"""The routes of the admin hosts."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from apis.routing import urls_of
from pages import api, block
from results.api import api as results_api
from results.report.urls import shared_report

from . import (
    admin_actions,  # noqa: F401  Importing it attaches the actions.
    api_docs,
    catalogue_api,
)
from .metrics import metrics

admin.autodiscover()  # A night's commands start without the screens.

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("api/v1/links", api.links, name="links-api"),
    path("api/v1/block.js", block.script, name="block-script"),
    path("api/v1/catalogue/", urls_of(catalogue_api.catalogue)),
    path("api/v1/results/", urls_of(results_api)),
    path("api/v1/docs", api_docs.page, name="api-docs"),
    path("api/v1/openapi.json", api_docs.description, name="api-description"),
    path("healthz", api.health, name="health"),
    path("metrics", metrics, name="metrics"),
    shared_report,
    path("admin/", admin.site.urls),
    path("", include("shortener.urls")),
]
