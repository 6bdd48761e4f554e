"""The catalogue API's routes for builds. They do what the dashboard does."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Field, Query, Schema, Status
from ninja.errors import HttpError

from apis.auth import key_of
from apis.errors import Errors, error_response
from apis.inputs import StrictBody
from apis.models import Scope
from apis.routing import ScopedRouter
from common.unavailable import TRY_LATER_HEADERS
from links.admin.actions import AlreadyRunning, start_build
from links.admin.state import Activity, builds
from links.admin.urls import VIEW
from links.errors import Refusal
from links.models import Build, Pointer

router = ScopedRouter(Scope.BUILDS, "Builds")

LAST_NUMBER = 2**31 - 1


class BuildRun(Schema):
    id: int
    status: Build.Status
    finished: bool = Field(..., description="Ask again until this is true. A published build still tidies up.")
    percent: int | None = Field(..., description="How far it is, until it has finished.")
    served: bool = Field(..., description="Whether the sites show this build now.")
    message: str = Field(..., description="Why it was refused or failed.")
    started_at: datetime
    finished_at: datetime | None
    pages: int
    links: int
    pages_added: int
    pages_removed: int
    links_added: int
    links_removed: int


class BuildsPage(Schema):
    builds: list[BuildRun]
    next: int | None = Field(..., description="Pass as `before` for the next page; null on the last.")


class BuildsQuery(Schema):
    limit: int = Field(20, ge=1, le=1_000)
    before: int | None = Field(None, ge=1, le=LAST_NUMBER)


class NoOptions(StrictBody):
    """A build takes no options here. Forcing one that the guard refused is left to staff."""


@router.route("GET", "/builds", [VIEW], {200: BuildsPage})
def list_builds(request: HttpRequest, query: Query[BuildsQuery]) -> dict[str, Any]:
    """List the builds, newest first."""
    found = _described(query.limit + 1, pk__lt=query.before or LAST_NUMBER)
    page = found[: query.limit]
    return {"builds": page, "next": page[-1]["id"] if len(found) > query.limit else None}


@router.route("POST", "/builds", [VIEW, "links.run_build"], {202: BuildRun, 409: Errors})
def begin_build(request: HttpRequest, response: HttpResponse, options: Body[NoOptions] = NoOptions()) -> Any:  # noqa: B008
    """Start a build.

    `Location` is where to follow it. While a build is running the answer is 409, and `Location` is that build's.
    """
    try:
        run = start_build(request.user, means=key_of(request).label)
    except AlreadyRunning as busy:
        message = f"Build {busy.build.pk} is running, and may lack your latest changes. Ask again when it has finished."
        return error_response(409, (None, message), Location=_address(busy.build), **TRY_LATER_HEADERS)
    except Refusal as refusal:
        return error_response(503, (None, refusal), **TRY_LATER_HEADERS)
    response["Location"] = _address(run)
    return Status(202, _described(1, pk=run.pk)[0])


@router.route("GET", "/builds/{number}", [VIEW], {200: BuildRun})
def read_build(request: HttpRequest, number: int) -> dict[str, Any]:
    """Follow one build."""
    if 0 < number <= LAST_NUMBER and (found := _described(1, pk=number)):
        return found[0]
    raise HttpError(404, "No build has this number.")


def _described(most: int, **conditions: int) -> list[dict[str, Any]]:
    activity, described = Activity(), []  # This comes first, because it marks a killed run as failed.
    percents = {activity.running.build.pk: activity.running.percent} if activity.running else {}
    served = Pointer.load().published_id
    for run in builds().filter(**conditions)[:most]:
        is_running = run.status == Build.Status.RUNNING or (run.pk in percents and not run.finished_at)
        percent = percents.get(run.pk, 0) if is_running else None
        described.append(vars(run) | {"finished": not is_running, "percent": percent, "served": run.pk == served})
    return described


def _address(run: Build) -> str:
    return reverse("catalogue-api:read_build", args=[run.pk])
