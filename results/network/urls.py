"""The Results screen's routes, and its place in the menu."""

from collections.abc import Callable
from typing import Any

from django.contrib.admin import AdminSite
from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.urls import URLPattern, re_path, reverse
from django.utils.module_loading import import_string

from ..search_console import urls as search_console

VIEW = "results.view_network_results"

_GROUP = "(?P<group>keywords|towns|directories)"
ROUTES = [
    ("", "results_network", "screens.overview"),
    (f"{_GROUP}/", "results_list", "screens.ranking"),
    (rf"{_GROUP}\.csv", "results_csv", "screens.download"),
    (f"{_GROUP}/pause/", "results_pause", "pausing.pause"),  # It needs the permission to change those rows too.
]


def _guarded(view: str) -> Callable[..., HttpResponseBase]:
    def guarded(request: Any, **arguments: Any) -> HttpResponseBase:
        if not request.user.has_perm(VIEW):
            raise PermissionDenied
        return import_string(f"results.network.{view}")(request, **arguments)

    return guarded


def urls(site: AdminSite) -> list[URLPattern]:
    return [
        re_path(f"^results/network/{route}$", site.admin_view(_guarded(view)), name=name)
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
