"""The dashboard's buttons: "Build now", "Publish it anyway" and "Roll back"."""

from typing import Any

from django.contrib import messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from directories.history import changes_since
from links.admin.launch import launch
from links.admin.screens import screen
from links.admin.state import Activity, builds
from links.errors import Refusal
from links.models import Build, Pointer
from links.nightly.consent import build_command

BUSY = "A build is already running."


class AlreadyRunning(Refusal):
    """No build was started, because `build` is running."""

    def __init__(self, build: Build) -> None:
        super().__init__(BUSY)
        self.build = build


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    return _build(request)


def force(request: HttpRequest) -> HttpResponse:
    """Show what the refused build would remove, and run it with --force-refused once staff confirm."""
    activity = Activity()
    if not (refused := activity.refused):
        return _warn_on_dashboard(request, "The last build was not refused, so there is nothing to force.")
    # Staff agree to the losses that the refusal named, and a later change could add to them.
    if changes_since(refused.started_at).exists():
        return _warn_on_dashboard(request, "The catalogue has changed since that build was refused. Build again first.")
    if request.POST.get("build") == str(refused.pk):
        return _build(request, forced=refused.pk)
    if request.method == "POST":
        messages.warning(request, "Another build was refused meanwhile. Nothing was forced.")
    return screen(request, "force.html", "Publish despite the losses?", build=refused)


def roll_back(request: HttpRequest) -> HttpResponse:
    """Show the published build and the one before, and roll back once staff confirm."""
    pointer = Pointer.load()
    published, previous = pointer.published, pointer.previous
    if not (published and previous):
        return _warn_on_dashboard(
            request, "There is no earlier build to go back to: one is kept, and a rollback uses it up."
        )
    if Activity().running:
        return _warn_on_dashboard(request, f"{BUSY} Roll back when it has finished.")
    if request.POST.get("build") != str(published.pk):
        if request.method == "POST":
            messages.warning(request, "Another build was published meanwhile. Nothing was rolled back.")
        return screen(request, "roll_back.html", f"Roll back to {previous}?", published=published, previous=previous)
    try:
        finished = launch(["rollback_links", "--from", str(published.pk)], under_way=lambda: False)
    except Refusal as refusal:
        return _warn_on_dashboard(request, str(refusal))
    _log(request.user, published, "Rolled back")
    if not finished:
        return _warn_on_dashboard(request, "The rollback is still under way. Look again in a minute.")
    messages.success(request, f"Rolled back: {previous} is served again.")
    return redirect("admin:index")


def _build(request: HttpRequest, forced: int | None = None) -> HttpResponse:
    try:
        start_build(request.user, forced)
    except Refusal as refusal:
        return _warn_on_dashboard(request, str(refusal))
    return redirect("admin:index")


def start_build(user: Any, forced: int | None = None, means: str = "") -> Build:
    """Start `build_links`, and return its run as soon as that is in the database, or raise `Refusal`.

    `forced` is the number of the refused build that staff have agreed to publish. `means` names an API key, if any.
    """
    activity = Activity()
    if activity.running:
        raise AlreadyRunning(activity.running.build)
    newer = builds().filter(pk__gt=activity.latest.pk if activity.latest else 0)
    command = build_command(forced)
    newer = newer.filter(started_by__startswith=f"{command} (")  # Or another command's run could pass for ours.
    launch(command.split(), under_way=newer.exists)
    if not (run := newer.last()):
        raise Refusal("The build is slow to start. Look again in a minute.")
    what = "Forced" if forced else "Started"
    _log(user, run, f"{what} with {means}" if means else what)
    return run


def _log(user: Any, build: Build, what: str) -> None:
    """Note in the admin's log who did this to the build."""
    LogEntry.objects.log_actions(user.pk, [build], CHANGE, what)


def _warn_on_dashboard(request: HttpRequest, warning: str) -> HttpResponse:
    messages.warning(request, warning)
    return redirect("admin:index")
