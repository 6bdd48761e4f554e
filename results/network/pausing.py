"""Pauses keywords, towns or directories that have earned nothing, once staff have seen what that takes away."""

import hashlib
from typing import Any

import numpy as np
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from directories import edits
from directories.admin.base import author
from directories.history import lock_catalogue
from links.models import Pointer
from links.nightly import guard

from .groups import GROUPS, Group
from .screens import screen
from .summary import DAYS, Earnings, Summary, why_behind

SOURCE = "network results"  # In the history.
ROWS_NAMED = 50


def pause(request: Any, group: str) -> HttpResponse:
    """Ask to confirm pausing the rows that the query names with `row`, or with `all`. A POST pauses them."""
    chosen = GROUPS[group]
    if not request.user.has_perm(chosen.permission):
        raise PermissionDenied
    back = redirect(f"{reverse('admin:results_list', args=[group])}?show=idle")
    summary, build = Summary.load(), Pointer.load().published
    if not summary or not build or why_behind(summary.build, summary.started_at):
        messages.warning(request, "Nothing was changed: these figures are being brought up to date. Try again shortly.")
        return back
    if "all" not in request.GET and "row" not in request.GET:
        messages.warning(request, f"Nothing was changed. Tick the {group} to pause first.")
        return back

    if request.method == "POST":
        with transaction.atomic():
            lock_catalogue()
            rows = _pausable(request, summary, chosen)
            is_confirmed = len(rows) > 0 and request.POST.get("confirmed") == _digest(rows)
            if is_confirmed:
                for batch in chosen.in_batches(rows.id):
                    edits.set_field(batch, author(request, SOURCE), chosen.status_field, chosen.paused)
        if is_confirmed:
            messages.success(request, f"Paused {_counted(rows, chosen)}. It takes effect at the next build.")
            return back
    else:
        rows = _pausable(request, summary, chosen)

    if not len(rows):
        why = f"those {group} are paused already, or can no longer be said to have earned nothing in {DAYS} days"
        messages.warning(request, f"Nothing was changed: {why}.")
        return back
    if request.method == "POST":
        messages.warning(request, "Nothing was changed: the list has changed since you saw it. Check it again.")
        return redirect(request.get_full_path())
    pages = int(rows.pages.sum())
    return screen(
        request,
        "pause.html",
        f"Pause {_counted(rows, chosen)}?",
        summary,
        group=chosen,
        count=len(rows),
        named=chosen.described(rows.take(np.argsort(-rows.pages, kind="stable")[:ROWS_NAMED])),
        unnamed=max(len(rows) - ROWS_NAMED, 0),
        left_out=max(len(set(request.GET.getlist("row"))) - len(rows), 0),
        pages=pages,
        needs_force=guard.is_guarded(build) and pages > guard.MOST_REMOVED * build.pages,
        guarded_share=f"{guard.MOST_REMOVED:.0%}",
        digest=_digest(rows),
    )


def _pausable(request: Any, summary: Summary, group: Group) -> Earnings:
    """Return those of the rows asked for that are idle in the latest summary, not needed, and still active."""
    rows = summary.idle(group.name)
    rows = rows.take(~rows.is_needed)
    if "all" not in request.GET:
        ticked = set(request.GET.getlist("row"))
        rows = rows.take(np.array([str(row_id) in ticked for row_id in rows.id.tolist()], bool))
    return rows.take(group.is_active(rows.id))


def _digest(rows: Earnings) -> str:
    """Return what a confirmation carries, so that it pauses exactly the rows and the pages that it showed."""
    return hashlib.sha256(rows.id.tobytes() + rows.pages.tobytes()).hexdigest()


def _counted(rows: Earnings, group: Group) -> str:
    return f"{len(rows):,} {group.singular if len(rows) == 1 else group.name}"
