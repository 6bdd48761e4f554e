"""The report's routes and permissions. Every command imports this module, so the screens are imported on first use."""

from collections.abc import Callable
from typing import Any

from django.contrib.admin import AdminSite
from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.urls import URLPattern, path, re_path
from django.utils.module_loading import import_string

VIEW = "results.view_customer_reports"
SHARE = "results.share_customer_reports"


def _guarded(view: str, *permissions: str) -> Callable[..., HttpResponseBase]:
    def guarded(request: Any, **arguments: Any) -> HttpResponseBase:
        if permissions and not request.user.has_perms(permissions):
            raise PermissionDenied
        return import_string(f"results.report.screens.{view}")(request, **arguments)

    return guarded


def urls(site: AdminSite) -> list[URLPattern]:
    report, link = _guarded("staff_report", VIEW), _guarded("report_link", VIEW, SHARE)
    return [
        path("results/report/<int:site_id>/", site.admin_view(report), name="results_report"),
        path("results/report/<int:site_id>/link/", site.admin_view(link), name="results_report_link"),
    ]


# It takes any path, so that a link that a mail program has cut short or added to gets the plain page too.
shared_report = re_path(r"^report/(?P<token>.*)$", _guarded("shared_report"), name="results_shared_report")
