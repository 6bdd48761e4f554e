"""The screens that show a change's effect before it is live. A command works it out; see `links.preview.jobs`."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from common.downloads import csv_download
from directories.admin.proposals import EDIT_BUTTON, Proposal
from directories.history import changes_since
from links.admin.launch import LOG_NAME, launch
from links.admin.screens import screen
from links.admin.state import PublishedState
from links.admin.urls import VIEW
from links.errors import Refusal
from links.models import Pointer
from links.preview.jobs import CHANGES, PROGRESS, RESULT, PreviewJob, State

# For each of a preview's phases: its name for staff, and the percentages at which it starts and ends.
PHASES = {
    "": ("Starting", 2, 2),
    "copy": ("Copying the catalogue", 6, 6),
    "change": ("Trying the change on the copy", 12, 12),
    "snapshot": ("Reading the catalogue", 20, 20),
    "network": ("Finding the sites that change", 25, 25),
    "plan": ("Planning their links", 30, 98),
}
DIED = f"Its process ended before it finished, perhaps for want of memory. Its output is in DATA_DIR/{LOG_NAME}."
GONE = "That preview is no longer kept, or is someone else's."


def start(request: Any, proposal: Proposal | None) -> HttpResponse:
    """Start a preview of a proposal, or of the changes now waiting, and go to its screen."""
    if not request.user.has_perm(VIEW):
        raise PermissionDenied
    try:
        job, is_to_start = PreviewJob.create(request.user.pk, proposal)
    except OSError as error:
        # No redirect, so that Back still leads to the form as it was typed.
        why = f"It could not be kept on the server: {error.strerror or error}. Go back, and try again."
        return screen(request, "effect.html", "Preview", result={"error": why})
    if is_to_start:
        try:
            launch(["run_preview", str(job.folder)], under_way=lambda: job.has_begun)
        except Refusal as refusal:
            job.fail(str(refusal))
    return redirect("admin:links_effect", job.token)


@require_POST
def of_waiting_changes(request: HttpRequest) -> HttpResponse:
    return start(request, None)


def show(request: HttpRequest, token: UUID) -> HttpResponse:
    """Show a preview's progress or its result. A POST works it out again."""
    if not (job := _find(request, token)):
        messages.warning(request, GONE)
        return redirect("admin:index")
    proposal = job.proposal
    if request.method == "POST":
        return start(request, proposal)
    context: dict[str, Any] = {"job": job, "proposal": proposal, "edit_button": EDIT_BUTTON}
    state = job.state
    if state is State.RUNNING:
        context["progress"] = _progress(job)
    else:
        result = context["result"] = job.read(RESULT) if state is State.ENDED else {"error": DIED}
        if "error" not in result:
            context |= _standing(result)
    return screen(request, "effect.html", _title(proposal), **context)


def progress(request: HttpRequest, token: UUID) -> HttpResponse:
    """Show a preview's progress, or answer 204 if it has ended. Its screen polls this, and reloads on 204."""
    job = _find(request, token)
    if not job or job.state is not State.RUNNING:
        return HttpResponse(status=204)
    return render(request, "admin/links/effect_progress.html", {"progress": _progress(job)})


def download(request: HttpRequest, token: UUID) -> HttpResponseBase:
    job = _find(request, token)
    if not job or "groups" not in job.read(RESULT):
        raise Http404
    return csv_download(CHANGES, [(job.folder / CHANGES).read_bytes().decode()])


def _find(request: Any, token: UUID) -> PreviewJob | None:
    """Return this user's preview. Someone who may no longer make its change may no longer see it."""
    job = PreviewJob.find(request.user.pk, token)
    if job and (proposal := job.proposal) and not request.user.has_perms(proposal.permissions):
        raise PermissionDenied
    return job


def _title(proposal: Proposal | None) -> str:
    if not proposal:
        return "Effect of the changes waiting"
    return f"Effect of {'importing' if proposal.kind == 'import' else 'saving'} {proposal.subject}"


def _progress(job: PreviewJob) -> dict[str, Any]:
    now = job.read(PROGRESS)
    label, first, last = PHASES[now.get("phase", "")]
    return {**now, "label": label, "percent": round(first + (last - first) * now.get("done", 0) / now.get("passes", 1))}


def _standing(result: dict[str, Any]) -> dict[str, Any]:
    """Return how many changes were waiting when a preview began, and what has happened since."""
    started_at = datetime.fromisoformat(result["started_at"])
    return {
        "started_at": started_at,
        "waiting": PublishedState().changes().filter(at__lte=started_at).count(),
        "changed_since": changes_since(started_at).exists(),
        "is_overtaken": Pointer.load().published_id != result["compared_with"],
    }
