"""The Search Console screen's route, and its line in the menu."""

from typing import Any

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path, reverse

from common.lazy_views import lazy_view

IMPORT = "results.import_search_console"


def urls(site: AdminSite) -> list[URLPattern]:
    imports = lazy_view("results.search_console.screen.imports", IMPORT)
    return [path("results/search-console/", site.admin_view(imports), name="results_search_console")]


def screens(request: Any) -> list[dict[str, Any]]:
    """Return its line for the "Results" section of the admin's menu, if the user may see it."""
    if not request.user.has_perm(IMPORT):
        return []
    url = reverse("admin:results_search_console")
    return [{"name": "Search Console", "object_name": "search_console", "admin_url": url, "view_only": True}]
