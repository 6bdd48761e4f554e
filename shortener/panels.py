"""The list of a customer's links, for that customer's screen in the admin."""

from datetime import timedelta

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from . import access, stats
from .customers import LinkCustomer
from .models import ShortLink

SHOWN_LINKS = 10


def customer_panel(request: HttpRequest, customer: LinkCustomer, home_url: str) -> str:
    """Return the panel's HTML, or "" for a user who may neither see nor make links."""
    may_list, may_add = access.may_list_links(request.user), request.user.has_perm(access.ADD)
    if not (may_list or may_add):
        return ""
    today = timezone.localdate()
    links = access.within_reach(ShortLink.objects.filter(customer_id=customer.id), request.user)
    rows = stats.by_link(links, today - timedelta(days=stats.DEFAULT_DAYS - 1), today) if may_list else []
    context = {
        "rows": rows[:SHOWN_LINKS],
        "count": len(rows),
        "days": stats.DEFAULT_DAYS,
        "may_list": may_list,
        "may_add": may_add,
        "reaches_all": request.user.has_perm(access.MANAGE_ALL),
        "list_url": reverse("admin:shortener_shortlink_changelist", query={"customer": customer.id}),
        "form_url": reverse("shortener:form", query={"customer": str(customer), "url": home_url}),
    }
    return render_to_string("admin/shortener/customer_panel.html", context)
