"""Views that are imported on first use, so that loading the routes loads neither SciPy nor the planner."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.utils.module_loading import import_string


def lazy_view(dotted_name: str, *permissions: str) -> Callable[..., HttpResponseBase]:
    """Return a view that asks for all these permissions, if any, and then calls the one with that name."""

    def view(request: Any, **arguments: Any) -> HttpResponseBase:
        if permissions and not request.user.has_perms(permissions):
            raise PermissionDenied
        return import_string(dotted_name)(request, **arguments)

    return view
