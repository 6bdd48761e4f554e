"""The link audit of a site, on screen and as CSV."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify

from common.downloads import csv_download
from directories.models import Site
from links.admin.pickers import SitesForm
from links.admin.screens import screen
from links.graph.dictionary import Dictionary
from links.reports import editions
from links.reports.audit import rows
from links.reports.audit.report import Audit, audit_of
from tables import csv_lines

LISTED = 20
CHANGES_LISTED = 10  # For each direction.
DIRECTIONS = {
    "inbound": "Links from other sites",
    "outbound": "Links to other sites",
    "inside": "Links inside the site",
}


def choose(request: HttpRequest) -> HttpResponse:
    """Ask which site to audit."""
    form = SitesForm(request.GET or None)
    if form.is_valid():
        chosen = [site for site in form.cleaned_data.values() if site]
        if len(chosen) == 1:
            return redirect("admin:links_audit", chosen[0].pk)
        form.add_error(None, "Choose one site: a customer or a directory.")
    return screen(request, "audits.html", "Link audit", form=form)


def audit(request: HttpRequest, site_id: int) -> HttpResponse:
    """Show a site's audit, with the first rows of each table."""
    site, build = get_object_or_404(Site, pk=site_id), editions.published()
    context: dict[str, Any] = {"audited": site, "build": build}
    if build:
        found, first_rows = audit_of(build, site.pk), slice(LISTED)
        sites = list(rows.site_rows(found, build.dictionary))
        context |= {
            "figures": _figures(found),
            "pages": list(rows.page_rows(found, build.dictionary, first_rows)),
            "sites": sites[first_rows],
            "site_count": len(sites),
            "moves": list(_moves(found, build.dictionary)),
        }
    return screen(request, "audit.html", f"Link audit of {site.name}", **context)


def _figures(found: Audit) -> dict[str, Any]:
    """Return the totals that the audit's screen shows beside its tables."""
    pages = found.pages
    depths, at_depth = np.unique(pages.depth, return_counts=True)
    return {
        **found.summary.totals(),
        "pages": len(pages),
        "noindex": len(found.noindex),
        "inside": found.summary.shown_inside,
        "linking_sites": int((found.summary.partners.shown_in > 0).sum()),
        "orphans": int(pages.is_orphan.sum()),
        "unlinked": int((pages.from_other_sites == 0).sum()),
        "depths": list(zip(depths.tolist(), at_depth.tolist(), strict=True)),
        "deepest": int(pages.depth.max(initial=0)),
        "changes": len(found.changes),
        "withdrawn": found.withdrawn,
    }


def _moves(found: Audit, names: Dictionary) -> Iterator[dict[str, Any]]:
    """Yield for each direction its heading, its gains and losses, and the first of those links."""
    for direction, flags in found.directions().items():
        changes = found.changes.take(flags)
        yield {
            "heading": DIRECTIONS[direction],
            "gained": int(changes.gained.sum()),
            "lost": int((~changes.gained).sum()),
            "count": len(changes),
            "rows": list(rows.change_rows(replace(found, changes=changes), names, slice(CHANGES_LISTED))),
        }


def download(request: HttpRequest, site_id: int, table: str) -> HttpResponseBase:
    """Send one whole table of a site's audit as CSV."""
    site, build = get_object_or_404(Site, pk=site_id), editions.published()
    if not build or table not in rows.TABLES:
        raise Http404
    header, make_rows = rows.TABLES[table]
    lines = csv_lines(header, make_rows(audit_of(build, site.pk), build.dictionary))
    return csv_download(f"{site.domain or slugify(site.name)}-build-{build.number}-{table}.csv", lines)
