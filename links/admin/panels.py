"""The panels under a site's form: what the rules make of it today, and what the published build holds for it."""

import logging
from typing import Any

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string

from directories.models import Branch, Site
from links.admin import attention, maps, nearby, surroundings
from links.admin.screens import screen
from links.admin.service_areas import ServiceArea, ServiceAreas
from links.admin.urls import VIEW
from links.arrays import among
from links.errors import Refusal, describe
from links.graph import ids
from links.pagestore.withdrawn import Withdrawn
from links.plan.served import same_country
from links.reports import editions
from links.reports.audit.served import summary_of
from links.reports.explain.stored import withdrawn_now
from links.reports.units import commonest_unit
from links.templatetags.link_admin import form_url

logger = logging.getLogger(__name__)

LISTED = 10
TOWNS_LISTED = 6  # For each of a chain's branches.
BRANCHES_PER_PAGE = 50
# A site that may have more links than this, or has more branches, gets its panels after its screen has opened.
MOST_LINKS_AT_ONCE, MOST_BRANCHES_AT_ONCE = 50_000, 20


def link_panels(request: Any, site: Site) -> str:
    """Return the panels' HTML or, for a large site, a placeholder that fetches them from `deferred_panels`."""
    if not request.user.has_perm(VIEW):
        return ""
    site = Site.objects.get(pk=site.pk)  # After an invalid form, the given site holds the unsaved values.
    build = editions.published()
    branches = Branch.objects.filter(customer=site.pk, status=Branch.Status.OPEN).count()
    if branches > MOST_BRANCHES_AT_ONCE or (build and build.most_links(site.pk) > MOST_LINKS_AT_ONCE):
        return render_to_string("admin/links/deferred_panels.html", {"site": site}, request)
    return _panels(request, build, site)


def site_screen(request: HttpRequest, site_id: int) -> HttpResponse:
    """Show a site's panels without its form. "Needs attention" leads here, since all who see it may open this."""
    site = get_object_or_404(Site, pk=site_id)
    context = {"site": site, "form_url": form_url(request.user, site.kind, site.pk)}
    return screen(request, "site.html", site.name, panels=link_panels(request, site), **context)


def deferred_panels(request: HttpRequest, site_id: int) -> HttpResponse:
    return HttpResponse(_panels(request, editions.published(), get_object_or_404(Site, pk=site_id)))


class BranchSearch(forms.Form):
    q = forms.CharField(label="A town, or a branch’s name or street", required=False, max_length=200)


def branches_screen(request: HttpRequest, site_id: int) -> HttpResponse:
    """Show all the towns of each of a customer's open branches, a page at a time."""
    site, form = get_object_or_404(Site, pk=site_id, kind=Site.Kind.CUSTOMER), BranchSearch(request.GET)
    context: dict[str, Any] = {"site": site, "form": form}
    try:
        areas = ServiceAreas(nearby.network_of_customer(site))
    except Refusal as error:  # A rule in LINK_RULES cannot be imported.
        context["problem"] = describe(error)
    else:
        branches = areas.in_order(form.cleaned_data["q"] if form.is_valid() else "")
        page = Paginator(branches, BRANCHES_PER_PAGE).get_page(request.GET.get("p"))
        context |= {"page": page, "areas": list(map(areas.of, page))}
    return screen(request, "branches.html", f"Towns that {site.name} serves", **context)


def _panels(request: HttpRequest, build: editions.Published | None, site: Site) -> str:
    context = {"site": site, **_today(build, site), **_published(build, site)}
    return render_to_string("admin/links/panels.html", context, request)


def _today(build: editions.Published | None, site: Site) -> dict[str, Any]:
    """Return the context of the panels on today's catalogue.

    An inactive site has none. A national directory's need every customer, so it has them only if it needs attention.
    """
    if site.status != Site.Status.ACTIVE or (site.scope == "national" and not attention.is_reported(build, site)):
        return {}
    try:
        today = surroundings.of_customer(site) if site.kind == Site.Kind.CUSTOMER else surroundings.of_directory(site)
        areas = _first_areas(today.areas) if today.areas else []
        diagnoses = attention.diagnose(site, today, build)
        return {"today": today, "areas": areas, "is_chain": len(areas) > 1, "diagnoses": diagnoses}
    except Exception as error:  # A rule in LINK_RULES may raise anything, and the site's form must still open.
        logger.warning("The panels of %s could not be worked out.", site.domain or site.key, exc_info=True)
        return {"problem": describe(error)}


def _first_areas(areas: ServiceAreas) -> list[ServiceArea]:
    """Describe a sole branch with all its towns, or a chain's first branches with the nearest few of each."""
    most_places = TOWNS_LISTED if len(areas) > 1 else None
    return [areas.of(branch, most_places) for branch in areas.in_order()[:LISTED]]


def _published(build: editions.Published | None, site: Site) -> dict[str, Any]:
    """Return the context of the panels on the published build, less what has been withdrawn from it."""
    if not build:
        return {}
    withdrawn, names = withdrawn_now(build), build.dictionary
    summary = summary_of(build, site.pk, withdrawn)
    keywords, partners = summary.keywords.take(slice(LISTED)), summary.partners.take(slice(LISTED))
    return {
        "build": build,
        "summary": summary,
        "is_built_as_listing": site.pk in names.sites and not names.sites[site.pk].has_pages,
        "totals": summary.totals(),
        "home": names.url(ids.home_of(site.pk)) if summary.pages else "",
        "keywords": [
            (names.keywords[ids.keyword_of(page)].phrase, count, names.url(page))
            for page, count in zip(keywords.first_page.tolist(), keywords.count.tolist(), strict=True)
        ],
        "partners": [
            (names.sites[other], inbound, outbound)
            for other, inbound, outbound in zip(partners.site, partners.shown_in, partners.shown_out, strict=True)
        ],
        "customer_map": _customer_map(build, site.pk, withdrawn)
        if summary.pages and site.scope == "national"
        else None,
    }


@editions.cached_with_view(maxsize=32)
def _customer_map(build: editions.Published, directory: int, withdrawn: Withdrawn) -> maps.SketchMap | None:
    """Draw the open branches that a national directory covers, of the customers that it is linked with."""
    branches, closed = build.snapshot.branches, np.fromiter(withdrawn.closed_branches, np.int64)
    is_linked = among(branches.customer, summary_of(build, directory, withdrawn).partners.site)
    in_country = same_country(branches.country, build.dictionary.sites[directory].country)
    branches = branches.take(is_linked & in_country & ~among(branches.id, closed))
    spots = list(map(maps.Spot, branches.latitude.tolist(), branches.longitude.tolist()))
    return maps.draw_all([], spots, commonest_unit(branches.country)) if spots else None
