"""Puts the monthly report on a customer's screen. Every command imports this module."""

import logging
from typing import Any

from django.db import DatabaseError
from django.template.loader import render_to_string

from directories.admin import site_panels
from directories.models import Site

from .report.urls import VIEW

logger = logging.getLogger(__name__)


def _report_panel(request: Any, site: Site) -> str:
    if site.kind != Site.Kind.CUSTOMER or not request.user.has_perm(VIEW):
        return ""
    from .report.screens import panel

    try:
        return panel(request, site)
    except DatabaseError as error:  # On SQLite the results' file can fail alone, and staff must still edit customers.
        logger.warning("The results cannot be read. %s", error)
        return render_to_string("admin/results/report/no_panel.html")


site_panels.insert(0, _report_panel)
