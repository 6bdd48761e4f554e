"""The report as staff and customers open it, and the screen on which staff make and revoke its link."""

import re
from datetime import date
from http import HTTPStatus
from typing import Any

from django.contrib import admin, messages
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from common.unavailable import RETRY_AFTER_SECONDS, log_unavailable
from directories.models import Customer, Site
from links.templatetags.link_admin import form_url
from pages.responses import expected
from results import reading

from . import sharing
from .figures import report_for
from .months import months_to_offer, usual_month
from .presence import Presence
from .urls import SHARE

# The address is the secret. So no cache or search engine may keep the page, and no link on it may pass the address on.
PRIVATE_HEADERS = {
    "Cache-Control": "private, no-store",
    "X-Robots-Tag": "noindex, nofollow, noarchive",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
}
_MONTH = re.compile("(2[0-9]{3})-(0[1-9]|1[0-2])")


@require_safe
def staff_report(request: Any, site_id: int) -> HttpResponse:
    customer = get_object_or_404(Customer, pk=site_id)
    form = form_url(request.user, customer.kind, site_id)
    staff_links = [("‹ Back to the customer", form)] if form else []
    if request.user.has_perm(SHARE):
        staff_links.append(("The link to send", reverse("admin:results_report_link", args=[site_id])))
    return _report(request, customer, staff_links)


@require_safe
def shared_report(request: HttpRequest, token: str) -> HttpResponse:
    try:
        if customer := sharing.customer_with(token.removesuffix("/")):
            return _report(request, customer, [])
    except (DatabaseError, InterfaceError) as error:  # Django's own log of it would have the secret.
        log_unavailable("shared reports", error)
        response = _private_page("no_report.html", {"is_unavailable": True}, HTTPStatus.SERVICE_UNAVAILABLE)
        response["Retry-After"] = RETRY_AFTER_SECONDS
        return response
    return _private_page("no_report.html", {}, HTTPStatus.NOT_FOUND)  # The same whether it was revoked or never was.


def _report(request: HttpRequest, customer: Site, staff_links: list[tuple[str, str]]) -> HttpResponse:
    presence = Presence.of(customer)
    offered = months_to_offer(presence)
    month = _month_in(request.GET["month"]) if request.GET.get("month") else usual_month(offered)
    if not month:
        return _private_page("no_report.html", {"is_wrong_month": True}, HTTPStatus.NOT_FOUND)
    context = {
        "report": report_for(request, customer, presence, month),
        "months": sorted({*offered, month}, reverse=True),
        "today": timezone.localdate(),
        "staff_links": staff_links,
    }
    return _private_page("report.html", context)


def _month_in(text: str) -> date | None:
    """Read a month such as 2026-03. Return None for anything else, and for a month that has not begun."""
    found = _MONTH.fullmatch(text)
    month = date(int(found[1]), int(found[2]), 1) if found else None
    return month if month and month <= timezone.localdate() else None


def _private_page(template: str, context: dict[str, Any], status: int = HTTPStatus.OK) -> HttpResponse:
    # Rendered without the request, so that nothing of a signed-in user can reach it.
    page = render_to_string(f"results/{template}", context)
    response = expected(HttpResponse(page, status=status))  # Else Django would log a 404, and the secret with it.
    for name, value in PRIVATE_HEADERS.items():
        response[name] = value
    return response


def report_link(request: Any, site_id: int) -> HttpResponse:
    customer = get_object_or_404(Customer, pk=site_id)
    if request.method == "POST":
        _change_link(request, site_id)
        return redirect(request.path)
    link = sharing.link_of(site_id)
    context = {
        **admin.site.each_context(request),
        "title": "The link to its reports",
        "site": customer,
        "link": link,
        "address": link and request.build_absolute_uri(reverse("results_shared_report", args=[link.token])),
        "made_up_figures": reading.is_made_up(),
    }
    return TemplateResponse(request, "admin/results/report/link.html", context)


def _change_link(request: Any, site_id: int) -> None:
    if "revoke" not in request.POST:
        if sharing.make_link(site_id, request.user.get_username())[1]:
            messages.success(request, "The link is ready to send.")
        else:
            messages.warning(request, "There was a link already, so it has been kept.")
    elif sharing.revoke_link(site_id, request.POST["revoke"]):
        messages.success(request, "The link is revoked, and no longer opens anything.")
    else:
        messages.warning(request, "That link had been revoked already. Nothing was changed.")


def panel(request: Any, customer: Site) -> str:
    """Return the part of a customer's screen that leads to its reports."""
    customer = Site.objects.get(pk=customer.pk)  # After an invalid form, the given one holds the unsaved values.
    offered = months_to_offer(Presence.of(customer))
    context = {"site": customer, "months": offered, "usual": usual_month(offered)}
    context |= {"link": sharing.link_of(customer.pk), "may_share": request.user.has_perm(SHARE)}
    return render_to_string("admin/results/report/panel.html", context)
