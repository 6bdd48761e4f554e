"""A django-ninja router whose routes say who may call them, and refuse a query parameter that they do not read."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Router
from ninja.errors import ValidationError

from .auth import KeyAuth
from .errors import Errors, error_response
from .models import Scope

View = Callable[..., Any]

REFUSALS = {frozenset({400, 401, 403, 404, 413, 422, 429, 503}): Errors}


class ScopedRouter(Router):
    """The routes of one scope."""

    def __init__(self, scope: Scope, tag: str) -> None:
        super().__init__(tags=[tag])
        self.scope = scope

    def route(
        self, method: str, path: str, permissions: list[str], answers: dict[Any, Any], note: str = "", **openapi: Any
    ) -> Callable[[View], View]:
        """Add a view as a route that needs the scope and these permissions. Its docstring's first line names it."""

        def add(view: View) -> View:
            summary, _, details = (getdoc(view) or "").partition("\n")
            self.add_api_operation(
                path,
                [method],
                _refusing_unknown_parameters(view),
                auth=KeyAuth(self.scope, *permissions),
                response={**answers, **REFUSALS},
                operation_id=view.__name__,
                summary=summary.removesuffix("."),
                description="\n\n".join([details, self._needs(permissions), note]).strip(),
                openapi_extra=openapi,
            )
            return view

        return add

    def _needs(self, permissions: list[str]) -> str:
        of_owner = "".join(f", and `{permission}`" for permission in permissions)
        return f"It needs the scope `{self.scope}`{of_owner}."


def _refusing_unknown_parameters(view: View) -> View:
    """Wrap a view, so that a misspelt filter does not list all, and a `?dry_run=true` that it lacks does not write."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        query = arguments.get("query")
        known = query.model_dump(by_alias=True) if query else {}
        if unknown := sorted(request.GET.keys() - known.keys()):
            raise ValidationError([{"loc": ("query", name), "msg": "There is no such parameter"} for name in unknown])
        return view(request, **arguments)

    return checked


@csrf_exempt
def _no_such_route(request: HttpRequest) -> HttpResponse:
    return error_response(404, (None, "There is no such route. /api/v1/docs lists them."))


def _explaining_405(view: View) -> View:
    """Wrap a route's view, because django-ninja refuses a wrong method in plain text."""

    @wraps(view)
    def explained(request: HttpRequest, **arguments: str) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        methods = ", ".join(sorted(response["Allow"].split(", ")))
        return error_response(405, (None, f"This route takes only {methods}."), Allow=methods)

    return explained


def urls_of(api: NinjaAPI) -> tuple[list[Any], str, str]:
    """Return an API's routes for `path`. Whatever else is asked below them is refused in the same shape."""
    patterns, app, namespace = api.urls
    for pattern in patterns:
        if isinstance(pattern, URLPattern):
            pattern.callback = _no_such_route if pattern.name == "api-root" else _explaining_405(pattern.callback)
    return [*patterns, re_path("", _no_such_route)], app, namespace
