"""What the admin hosts refuse on every route: strangers' uploads, over-long searches and a database that fails."""

import logging
import re
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.log import log_response

from common.unavailable import DATABASE_UNAVAILABLE, TRY_LATER_HEADERS
from results.search_console.urls import IMPORT as IMPORT_SEARCH_CONSOLE

logger = logging.getLogger(__name__)

# Each word adds a condition for each searched column. SQLite allows a depth of 1,000, SQL Server 2,100 parameters.
MAX_SEARCH_WORDS = 30
MAX_SEARCH_LENGTH = 1_000
SEARCH_PARAMETERS = ("q", "term")  # Of a list, and of an autocomplete field.

# The permission for each route that takes an upload and is no model's screen.
UPLOAD_PERMISSIONS = {"results_search_console": IMPORT_SEARCH_CONSOLE}


class UploadGuard(MiddlewareMixin):
    """Refuses an upload that would go to disk, unless its sender may upload there.

    It must come before the CSRF check in MIDDLEWARE, because that reads the whole body to find its token.
    """

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if not has_large_body(request) or request.content_type != "multipart/form-data":
            return None
        try:
            if _may_upload(request):
                return None
        except (InterfaceError, OperationalError) as error:  # Django gives `process_exception` only a view's errors.
            return _database_failed(request, error)
        message = "The file was not read. Sign in as someone who may add to this screen, and send it again."
        return _refuse(request, HTTPStatus.FORBIDDEN, "You may not upload here", message)


def has_large_body(request: HttpRequest) -> bool:
    """Tell whether a request says that its body is too large for Django to keep in memory."""
    length = request.META.get("CONTENT_LENGTH") or ""
    return length.isdecimal() and int(length) > settings.FILE_UPLOAD_MAX_MEMORY_SIZE


def _may_upload(request: Any) -> bool:
    """Tell whether the request is from staff who may upload on its screen. For a model, that is to add or to edit."""
    route = request.resolver_match
    if route.namespace != "admin" or not admin.site.has_permission(request):
        return False
    if permission := UPLOAD_PERMISSIONS.get(route.url_name):
        return request.user.has_perm(permission)
    for model, screen in admin.site._registry.items():
        if (route.url_name or "").startswith(f"{model._meta.app_label}_{model._meta.model_name}_"):
            if route.url_name.endswith("_change"):
                return screen.has_change_permission(request)
            return screen.has_add_permission(request)
    return False


class SearchGuard(MiddlewareMixin):
    """Refuses an over-long search on every screen of the admin."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if not request.resolver_match or request.resolver_match.namespace != "admin":
            return None
        if not any(_is_too_long(request.GET.get(name, "")) for name in SEARCH_PARAMETERS):
            return None
        message = f"Search for at most {MAX_SEARCH_WORDS} words and {MAX_SEARCH_LENGTH:,} characters."
        return _refuse(request, HTTPStatus.BAD_REQUEST, "That search is too long", message)


def _is_too_long(search: str) -> bool:
    # Some screens also split at commas.
    return len(search) > MAX_SEARCH_LENGTH or len(re.findall(r"[^\s,]+", search)) > MAX_SEARCH_WORDS


def _refuse(request: HttpRequest, status: HTTPStatus, title: str, message: str) -> HttpResponse:
    context = {**admin.site.each_context(request), "title": title, "message": message}
    return render(request, "admin/request_refused.html", context, status=status)


class DatabaseFailureGuard(MiddlewareMixin):
    """Answers 503 when the database is down, stays locked or runs out of time."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _database_failed(request, error) if isinstance(error, InterfaceError | OperationalError) else None


def _database_failed(request: HttpRequest, error: Exception) -> HttpResponse:
    response = HttpResponse(
        f"{DATABASE_UNAVAILABLE}\n",
        "text/plain; charset=utf-8",
        status=HTTPStatus.SERVICE_UNAVAILABLE,
        headers=TRY_LATER_HEADERS,
    )
    log_response("Answering 503. %s", error, response=response, request=request, logger=logger, exception=error)
    return response
