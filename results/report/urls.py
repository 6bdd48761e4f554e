"""The report's routes and permissions. Every command imports this module, so the screens are imported on first use."""

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path, re_path

from common.lazy_views import lazy_view

SCREENS = "results.report.screens"
VIEW = "results.view_customer_reports"
SHARE = "results.share_customer_reports"


def urls(site: AdminSite) -> list[URLPattern]:
    report, link = lazy_view(f"{SCREENS}.staff_report", VIEW), lazy_view(f"{SCREENS}.report_link", VIEW, SHARE)
    return [
        path("results/report/<int:site_id>/", site.admin_view(report), name="results_report"),
        path("results/report/<int:site_id>/link/", site.admin_view(link), name="results_report_link"),
    ]


# It takes any path, so that a link that a mail program has cut short or added to gets the plain page too.
shared_report = re_path(r"^report/(?P<token>.*)$", lazy_view(f"{SCREENS}.shared_report"), name="results_shared_report")
