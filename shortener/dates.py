"""Reads dates as exports write them, and as a spreadsheet saves them again."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser, tz
from django.utils import timezone

from .writes import YEARS

_NUMERIC = re.compile(r"(?P<first>\d{1,2})(?P<separator>[./-])(?P<second>\d{1,2})(?P=separator)\d{2,4}\b")
_SPREADSHEET_DAYS = re.compile(r"\d{5}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_UNIX_SECONDS = re.compile(r"\d{9,10}")
# A zone's name beside an offset says nothing more, and makes the parser read GMT+2 as two hours behind.
_NAME_BY_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|(?<=[+-]\d{4}) (?:[A-Z]{3,5}|\(.*\))$")
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001


def puts_day_first(cells: Iterable[str]) -> bool | None:
    """Return True if a file writes 31/12, False if it writes 12/31, and None if its dates do not settle it."""
    orders = set()
    for match in filter(None, map(_NUMERIC.match, cells)):
        if int(match["second"]) > 12:
            orders.add(False)
        elif int(match["first"]) > 12 or match["separator"] == ".":
            orders.add(True)
    return orders.pop() if len(orders) == 1 else None


def parse_moment(text: str, day_first: bool | None, zone: tzinfo | None = None) -> datetime:
    """Read a date or time and return it in UTC, or raise a ValueError that says what is wrong.

    A time that names no zone is in `zone`, or else TIME_ZONE. `day_first` is what `puts_day_first` found for the file.
    """
    numeric = _NUMERIC.match(text)
    if numeric and day_first is None and int(numeric["first"]) != int(numeric["second"]):
        raise ValueError(f"“{text[:40]}” could start with the day or the month; write dates as 2025-12-31")
    try:
        moment = _read(_NAME_BY_OFFSET.sub("", text[:100]), bool(numeric and day_first))
        if moment.year in YEARS:
            return (moment if timezone.is_aware(moment) else timezone.make_aware(moment, zone)).astimezone(UTC)
    except (ValueError, ArithmeticError):
        pass
    raise ValueError(f"“{text[:40]}” is not a date; write dates as 2025-12-31")


def _read(text: str, day_first: bool) -> datetime:
    if _UNIX_SECONDS.fullmatch(text):
        return datetime.fromtimestamp(int(text), UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # The parser fills gaps from a default, so two defaults expose a date with a part missing.
        one, other = (parser.parse(text, dayfirst=day_first, default=gap, tzinfos=_zone) for gap in _DEFAULTS)
    if one != other:
        raise ValueError(text)
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """Give dateutil the zone for an offset. A zone that has only a name is refused."""
    if offset is not None:
        return tz.tzoffset(name, offset)
    if name:
        raise ValueError(name)  # CST is three different zones.
    return None
