"""Reads what a program sends strictly, so that a slip is refused by field and never taken for something else."""

import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any

from django.http import HttpRequest
from django.utils import timezone
from ninja.parser import Parser
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StrictStr, ValidationError, field_validator
from pydantic_core import PydanticCustomError

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LONGEST_INTEGER = 18  # In digits. It fits in 64 bits.


def _storable(text: str) -> str:
    if _UNSTORABLE.search(text):
        raise PydanticCustomError("unstorable", "It holds a NUL character, or half of a surrogate pair")
    return text


def _with_plus(text: object) -> object:
    """Put back the `+` of an offset, which a query reads as a space unless it is escaped."""
    return re.sub(r"(?<=:\d\d)([\d.]*) (\d\d:?\d\d)$", r"\1+\2", text) if isinstance(text, str) else text


def _in_utc(moment: datetime) -> datetime:
    try:
        return (moment if moment.tzinfo else timezone.make_aware(moment)).astimezone(UTC)
    except OverflowError:
        raise PydanticCustomError("moment_out_of_range", "It is outside the years 1 to 9999") from None


String = Annotated[StrictStr, AfterValidator(_storable)]
# One without an offset is in TIME_ZONE.
Moment = Annotated[datetime, BeforeValidator(_with_plus), AfterValidator(_in_utc)]


class StrictBody(BaseModel):
    """A JSON object with no unknown field, and no null but where its schema allows one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _explain_null(cls, value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValidationError:
            if value is None:
                message = "It cannot be null. Leave it out, or send the value that you mean"
                raise PydanticCustomError("null", message) from None
            raise


class LongNumberParser(Parser):
    """Reads a very long integer as a float, so that its field refuses it. Python would refuse the whole body."""

    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body, parse_int=_number)


def _number(digits: str) -> float:
    return int(digits) if len(digits) <= _LONGEST_INTEGER else float(digits)
