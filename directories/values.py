"""Cleans one cell or form field. Each function returns the value to store, or raises `InvalidValue`."""

import re
import unicodedata
from collections.abc import Callable

from tables import BadNumber, parse_number

from .errors import InvalidValue

MAX_MILES = 12_500  # Half way round the earth.
MAX_POPULATION = 2_000_000_000
MAX_KEYWORDS_PER_CUSTOMER = 5_000

_DIRECTION_CONTROLS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # They can turn the rest of a title round.
_INVISIBLE = re.compile(f"[\x00-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff{_DIRECTION_CONTROLS}]")
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]+")


def clean_text(text: str, limit: int) -> str:
    """Return the text as one line, with single spaces and no invisible characters. `limit` is its greatest length."""
    text = " ".join(text.split())
    if not (text.isascii() and text.isprintable()):
        text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    if len(text) > limit:
        raise InvalidValue(f"“{text[:30]}…” is longer than {limit} characters")
    return text


def clean_id(text: str, limit: int = 253) -> str:
    """Clean an operator's id. `17.0` becomes `17`, because data tools write whole numbers that way."""
    text = clean_text(text, limit)
    number = text.removesuffix(".0")
    return number if number.isdecimal() else text


def clean_id_cell(text: str, limit: int = 253) -> str:
    """Clean an id from a file, and refuse one like `1.23457E+11`, which many different ids would become."""
    key = clean_id(text, limit)
    if _SCIENTIFIC.fullmatch(key):
        raise InvalidValue(f"“{key}” has lost its digits to a spreadsheet; export it again, with the column as text")
    return key


def clean_item(text: str, limit: int) -> str:
    """Clean a phrase or a category's name. It may not hold a `|`, because cells list several with that between."""
    if "|" in text:
        raise InvalidValue(f"“{text[:80]}” holds a “|”, which separates lists; give a single value")
    text = clean_text(text, limit)
    clean_text(text.casefold(), limit)  # It must fit when case-folded too, and “ß” folds to “ss”.
    return text


def clean_category(text: str) -> str:
    return clean_item(text, 100).lower()


def split_at_semicolons(item: str, is_stored: Callable[[str], bool]) -> list[str]:
    """Return the phrases or categories in `plumber;drain cleaning`. An item that is stored already stays whole."""
    if ";" not in item or is_stored(item):
        return [item]
    return [part.strip() for part in item.split(";") if part.strip()]


def _number(text: str, lowest: float, highest: float, *, whole: bool = False) -> float:
    try:
        return parse_number(text, lowest, highest, whole=whole)
    except BadNumber as error:
        raise InvalidValue(str(error)) from None


def clean_population(text: str) -> int:
    return int(_number(text or "0", 0, MAX_POPULATION, whole=True))


def clean_miles(text: str) -> float:
    return _number(text.lower().removesuffix("miles").removesuffix("mi").strip(), 0, MAX_MILES)


def clean_degrees(text: str) -> float:
    """Read a latitude or a longitude. Both may be up to 180, so that `check_position` can spot a swap."""
    return _number(text.removesuffix("°"), -180, 180)


def check_position(latitude: float, longitude: float | None) -> None:
    """Refuse coordinates that are off the earth, or that look swapped."""
    if longitude is not None:
        only_fits_swapped = abs(latitude) > 90 and abs(longitude) <= 90
        # Swapped, the eastern United States are still on the earth, but in Antarctica.
        in_antarctica = latitude < -64 and 17 < longitude < 50
        if only_fits_swapped or in_antarctica:
            raise InvalidValue(f"latitude {latitude} and longitude {longitude} look swapped", "latitude")
    if abs(latitude) > 90:
        raise InvalidValue(f"latitude {latitude} is not between -90 and 90", "latitude")
