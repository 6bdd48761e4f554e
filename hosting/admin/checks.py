"""What `check_sites` found, for the dashboard and as a list. No screen starts a check."""

from typing import Any, NamedTuple

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from hosting.models import ADVICE, Finding, SiteCheck
from links.admin.urls import VIEW

SITES_NAMED = 5
SITES_PER_PAGE = 100


class FindingGroup(NamedTuple):
    """The sites that share one finding."""

    finding: Finding
    total: int
    first: list[SiteCheck]

    @property
    def advice(self) -> str:
        return ADVICE[self.finding]

    @property
    def more(self) -> int:
        return self.total - len(self.first)


def _with_finding(finding: str) -> Any:
    checks = SiteCheck.objects.current().filter(finding=finding).select_related("site")
    return checks.defer("site__about", "site__photos", "site__extra").order_by("site__name", "site")


def summary() -> dict[str, Any] | None:
    """Return the context of the dashboard's card, or None if no site has been checked."""
    rows = SiteCheck.objects.current().values_list("finding").annotate(Count("site"), Max("checked_at"))
    totals = {finding: total for finding, total, _ in rows}
    if not totals:
        return None
    groups = [
        FindingGroup(finding, totals[finding], list(_with_finding(finding)[:SITES_NAMED]))
        for finding in Finding
        if finding in totals and finding is not Finding.WORKING
    ]
    latest = max(checked_at for _, _, checked_at in rows)
    return {"groups": groups, "working": totals.get(Finding.WORKING, 0), "total": sum(totals.values()), "at": latest}


def check_list(request: HttpRequest) -> HttpResponse:
    """List the sites that have one finding."""
    if not request.user.has_perm(VIEW):
        raise PermissionDenied
    asked = request.GET.get("finding", "")
    finding = Finding(asked) if asked in Finding.values else Finding.SOMEONE_ELSE
    context = {
        **admin.site.each_context(request),
        "title": f"Site checks: {finding.label.lower()}",
        "finding": finding,
        "findings": list(Finding),
        "advice": ADVICE[finding],
        "page": Paginator(_with_finding(finding), SITES_PER_PAGE).get_page(request.GET.get("p")),
    }
    return TemplateResponse(request, "admin/hosting/checks.html", context)
