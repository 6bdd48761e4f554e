"""The one shape in which every API refuses a request: `{"errors": [{"field": …, "message": …}]}`."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Field, NinjaAPI, Schema
from ninja.errors import AuthenticationError, HttpError, Throttled, ValidationError

from common.unavailable import DATABASE_UNAVAILABLE, TRY_LATER_HEADERS, log_unavailable


class Fault(Schema):
    field: str | None = Field(None, description="Such as `url`, or `links.3.url` in a batch.")
    message: str


class Errors(Schema):
    errors: list[Fault]


def error_response(status: int, *faults: tuple[str | None, object], **headers: str) -> HttpResponse:
    """Write a refusal. Each fault is a field's name, or None, and a message."""
    errors = [{"field": field, "message": str(message)} for field, message in faults]
    return JsonResponse({"errors": errors}, status=status, headers=headers)


def handle_common_errors(api: NinjaAPI) -> None:
    """Make an API answer in our shape for the failures that any of them can have."""
    api.exception_handler(ValidationError)(_malformed)
    api.exception_handler(AuthenticationError)(_no_api_key)
    api.exception_handler(Throttled)(_too_many_requests)
    api.exception_handler(HttpError)(_http_error)
    api.exception_handler(RequestDataTooBig)(_too_big)
    api.exception_handler(InterfaceError)(_database_failed)
    api.exception_handler(OperationalError)(_database_failed)


def _malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    def field(location: tuple[object, ...]) -> str | None:
        # A location is ("query", "limit") or ("body", the view's parameter, "links", 3, "url").
        path = location[2:] if location[0] == "body" else location[1:]
        return ".".join(map(str, path)) or None

    def message(fault: dict[str, Any]) -> str:
        is_whole_body = fault.get("type") in ("missing", "model_type") and not field(fault["loc"])
        return "The body must be a JSON object" if is_whole_body else fault["msg"]

    return error_response(422, *((field(fault["loc"]), message(fault)) for fault in error.errors))


def _no_api_key(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    message = "Send a valid API key in the header “Authorization: Bearer KEY”."
    return error_response(401, (None, message), **{"WWW-Authenticate": "Bearer"})


def _too_many_requests(request: HttpRequest, error: Throttled) -> HttpResponse:
    message = f"The limit is {settings.API_RATE:,} requests a minute for each key. Try again in {error.wait} seconds."
    return error_response(429, (None, message), **{"Retry-After": str(error.wait)})


def _http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    return error_response(error.status_code, (None, error))


def _too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return error_response(413, (None, f"The body is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."))


def _database_failed(request: HttpRequest, error: Exception) -> HttpResponse:
    log_unavailable("the APIs", error)
    return error_response(503, (None, DATABASE_UNAVAILABLE), **TRY_LATER_HEADERS)
