"""The dashboard, "Why?", the link audit, and the link panels of a site's screen.

None of these is a `ModelAdmin`, because its views open a transaction, which on SQLite would wait for a running
build. These screens only read the build's tables, except to mark a killed run as failed, when no build can be
running. To write, they start a command in a process of its own.

Every command imports this module, so the other modules of the package are imported on first use.
"""

from django.http import HttpRequest, HttpResponse

from directories.admin import site_panels
from directories.admin.proposals import Proposal, preview_starters
from directories.admin.waiting import built_branch_finders, built_hidden_finders, waiting_finders
from directories.models import Site


def _link_panels(request: HttpRequest, site: Site) -> str:
    from links.admin.panels import link_panels

    return link_panels(request, site)


def _start_preview(request: HttpRequest, proposal: Proposal) -> HttpResponse:
    from links.admin.effects import start

    return start(request, proposal)


def _customers_waiting() -> set[int]:
    from links.reports.waiting import customers_waiting

    return customers_waiting()


def _built_branches() -> set[int]:
    from links.reports.waiting import built_branches

    return built_branches()


def _built_hidden_branches() -> set[int]:
    from links.reports.waiting import built_hidden_branches

    return built_hidden_branches()


site_panels.append(_link_panels)
preview_starters.append(_start_preview)
waiting_finders.append(_customers_waiting)
built_branch_finders.append(_built_branches)
built_hidden_finders.append(_built_hidden_branches)
