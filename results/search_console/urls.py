"""The Search Console screen's route, and its line in the menu."""

from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path, reverse

IMPORT = "results.import_search_console"


def _imports(request: HttpRequest) -> HttpResponseBase:
    from .screen import imports  # It loads the reports, which most commands do not need.

    return imports(request)


def urls(site: AdminSite) -> list[URLPattern]:
    return [path("results/search-console/", site.admin_view(_imports), name="results_search_console")]


def screens(request: Any) -> list[dict[str, Any]]:
    """Return its line for the "Results" section of the admin's menu, if the user may see it."""
    if not request.user.has_perm(IMPORT):
        return []
    url = reverse("admin:results_search_console")
    return [{"name": "Search Console", "object_name": "search_console", "admin_url": url, "view_only": True}]
