"""Tags and filters of the link screens."""

from typing import Any
from urllib.parse import quote

from django import template
from django.contrib.auth.backends import ModelBackend
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import get_text_list

from links.graph.listing_links import OutsideUrl
from links.reports.previews import preview_url
from links.reports.units import Unit

register = template.Library()

PEOPLE_NAMED = 3


@register.simple_tag(takes_context=True)
def page_link(context: template.Context, url: str, text: str = "") -> str:
    """Show a page's address as a link to "Why?", followed by an arrow that opens the page itself.

    A listing's web page is not ours to explain or preview, so it has only the arrow.
    """
    if isinstance(url, OutsideUrl):
        if "://" not in url:
            return url or "A listing’s former web page"
        return format_html(
            '<span class="url">{}</span>&nbsp;<a class="open" href="{}" rel="noreferrer" aria-label="Open {}">↗</a>',
            text or url.removeprefix("https://"),
            url,
            url,
        )
    if "why" not in context.render_context:  # Once per template: a table has dozens of these.
        context.render_context["why"] = reverse("admin:links_why")
    return format_html(
        '<a class="url" href="{}?url={}">{}</a>&nbsp;<a class="open" href="{}" aria-label="Open {}">↗</a>',
        context.render_context["why"],
        quote(url, safe=":/"),
        text or url.removeprefix("https://"),
        preview_url(context["request"], url),
        url,
    )


@register.simple_tag(takes_context=True)
def who_may(context: template.Context, permission: str) -> str:
    """Name a few members of staff who have a permission, as in "pat or sam", for a user who lacks it."""
    known = vars(context["request"]).setdefault("_who_may", {})  # A screen may ask the same a dozen times.
    if permission not in known:
        people = ModelBackend().with_perm(permission).filter(is_staff=True).order_by("is_superuser", "username")
        names = [person.get_full_name() or person.get_username() for person in people[:PEOPLE_NAMED]]
        known[permission] = get_text_list(names) or "an administrator"
    return known[permission]


@register.simple_tag(takes_context=True)
def site_screen(context: template.Context, kind: str, site_id: int) -> str:
    """Return the address of a site's form or, for a user who may not open that, of its panels alone."""
    return form_url(context["request"].user, kind, site_id) or reverse("admin:links_site", args=[site_id])


@register.simple_tag(takes_context=True)
def branch_link(context: template.Context, branch_id: int, text: str) -> str:
    """Show some text as a link to a branch's form or, for a user who may not open that, as it is."""
    if not _may_open(context["request"].user, "customer"):
        return text
    return format_html('<a href="{}">{}</a>', reverse("admin:directories_branch_change", args=[branch_id]), text)


def _may_open(user: Any, kind: str) -> bool:
    return user.has_perm(f"directories.view_{kind}") or user.has_perm(f"directories.change_{kind}")


def form_url(user: Any, kind: str, site_id: int) -> str:
    """Return the address of a customer's or a directory's form, or "" if the user may not open it."""
    if _may_open(user, kind):
        return reverse(f"admin:directories_{kind}_change", args=[site_id])
    return ""


@register.filter
def thousands(number: int) -> str:
    """Write a number with commas. Tables do this hundreds of times, and Django's `intcomma` costs ten times more."""
    return f"{number:,}"


@register.filter
def distance_in(miles: float, unit: Unit) -> str:
    """Write a measured distance as a bare number in this unit."""
    return unit.distance(miles)


@register.filter
def limit_in(miles: float, unit: Unit) -> str:
    """Write a radius as a bare number in this unit."""
    return unit.limit(miles)


@register.filter
def duration(seconds: float) -> str:
    """Write seconds as "4.2 s" or "3 min 5 s"."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
