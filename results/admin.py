"""Puts the monthly report on a customer's screen. Every command imports this module."""

from typing import Any

from directories.admin import site_panels
from directories.models import Site

from .report.urls import VIEW


def _report_panel(request: Any, site: Site) -> str:
    if site.kind != Site.Kind.CUSTOMER or not request.user.has_perm(VIEW):
        return ""
    from .report.screens import panel

    return panel(request, site)


site_panels.insert(0, _report_panel)
