"""The Results screen's routes, and its place in the menu."""

from typing import Any

from django.contrib.admin import AdminSite
from django.urls import URLPattern, re_path, reverse

from common.lazy_views import lazy_view

from ..search_console import urls as search_console

VIEW = "results.view_network_results"

_GROUP = "(?P<group>keywords|towns|directories)"
ROUTES = [
    ("", "results_network", "screens.overview"),
    (f"{_GROUP}/", "results_list", "screens.ranking"),
    (rf"{_GROUP}\.csv", "results_csv", "screens.download"),
    (f"{_GROUP}/pause/", "results_pause", "pausing.pause"),  # It needs the permission to change those rows too.
]


def urls(site: AdminSite) -> list[URLPattern]:
    return [
        re_path(f"^results/network/{route}$", site.admin_view(lazy_view(f"results.network.{view}", VIEW)), name=name)
        for route, name, view in ROUTES
    ]


def menu(request: Any) -> list[dict[str, Any]]:
    """Return the "Results" section of the admin's menu, as `AdminSite.get_app_list` would, if the user may see it."""
    screens = search_console.screens(request)
    if request.user.has_perm(VIEW):
        url = reverse("admin:results_network")
        screens.insert(0, {"name": "Network results", "object_name": "network", "admin_url": url, "view_only": True})
    if not screens:
        return []
    return [{"name": "Results", "app_label": "results", "app_url": screens[0]["admin_url"], "models": screens}]
