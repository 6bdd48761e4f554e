"""Turns the service's refusals into the APIs' one shape of errors."""

from collections.abc import Iterable, Sequence

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI

from apis.errors import error_response
from common.unavailable import TRY_LATER_HEADERS

from .. import service

Faults = Sequence[tuple[str | None, str]]  # Each is a field's name, or None, and a message.


class FieldsRefused(Exception):
    """A request was refused for these faults, and nothing was written."""

    def __init__(self, found: Faults) -> None:
        super().__init__(found)
        self.faults = found


def faults(problems: Iterable[service.FieldProblem], places: Sequence[str] = ()) -> Faults:
    """Name each problem's field. In a batch, that follows its row's place, as in `customers.3.domain`."""
    return [
        (".".join(filter(None, [places[problem.row] if places else "", problem.field])) or None, problem.message)
        for problem in problems
    ]


def handle_service_errors(api: NinjaAPI) -> None:
    api.exception_handler(FieldsRefused)(_fields_refused)
    api.exception_handler(service.Refused)(_refused)
    api.exception_handler(service.Busy)(_busy)


def _fields_refused(request: HttpRequest, error: FieldsRefused) -> HttpResponse:
    return error_response(422, *error.faults)


def _refused(request: HttpRequest, error: service.Refused) -> HttpResponse:
    return error_response(404 if isinstance(error, service.NotFound) else 422, *faults(error.problems))


def _busy(request: HttpRequest, error: service.Busy) -> HttpResponse:
    return error_response(503, (None, error), **TRY_LATER_HEADERS)
