"""US ZIP codes and postal towns, from `zipcodes`. Its first query unpacks all the data, in about half a second."""

import re
import statistics
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from common.countries import is_united_states
from common.places import comparable_name

from ..errors import InvalidValue
from ..gazetteer import NamedPlace
from ..values import clean_text
from .regions import country_of_us_state

# A ZIP code and its optional four more digits, with what spreadsheets add: an apostrophe before, ".0" after.
_ZIP = re.compile(r"'?([0-9]{3,5})(?:[-– ]*([0-9]{4}))?(?:\.0+|-)?")
_SPREADSHEET_NUMBER = re.compile(r"'?([0-9]+)(?:\.0+)?")
# The states whose ZIP codes start with a zero. "" is a customer with no state.
_ZERO_ZIP_STATES = frozenset({"", "CT", "MA", "ME", "NH", "NJ", "PR", "RI", "VI", "VT"})
# The lengths of the postal codes of other countries in which some start with a zero.
_DIGITS_ABROAD = {"AU": 4, "DE": 5, "ES": 5, "FI": 5, "FR": 5, "IT": 5, "MX": 5, "NO": 4, "NZ": 4}


class ZipArea(NamedTuple):
    """A five-digit ZIP code, with its postal town and its position."""

    code: str
    town: str
    state: str
    latitude: float
    longitude: float
    town_names: frozenset[str]  # All that people call its town, each as `comparable_name` gives it.


def clean_zip(text: str, state: str, country: str, typed: bool = False) -> str:
    """Return a ZIP code as `02139` or `02139-4307`. Any other postal code stays as written.

    The leading zeros that a spreadsheet dropped are put back, unless that would move the code to another state.
    A code that was `typed` has met no spreadsheet, so a short ZIP code is refused.
    """
    if not text:
        return ""
    if not is_united_states(country):
        number = _SPREADSHEET_NUMBER.fullmatch(text)
        if number and not typed:
            text = number[1].zfill(_DIGITS_ABROAD.get(country, 0))
        return clean_text(text, 10)
    match = _ZIP.fullmatch(text)
    if not match:
        return clean_text(text, 10)
    code, plus_four = match.groups()
    if typed and len(code) < 5:
        advice = "" if country else ", or choose the country if it is outside the US"
        raise InvalidValue(f"“{text}” is not a known ZIP code; give all five digits{advice}")
    if state in _ZERO_ZIP_STATES:
        code = code.zfill(5)
    return f"{code}-{plus_four}" if plus_four else code


def zip_area(zip_code: str) -> ZipArea | None:
    """Look up a ZIP code. Return None if it is unknown or has no position."""
    code = zip_code.partition("-")[0]
    return _area(code) if re.fullmatch("[0-9]{5}", code) else None


@lru_cache(maxsize=10_000)
def _area(code: str) -> ZipArea | None:
    import zipcodes

    records = zipcodes.matching(code)
    if not records or not float(records[0]["lat"]):
        return None
    record = records[0]
    names = [record["city"], *record["acceptable_cities"], *record["unacceptable_cities"]]
    latitude, longitude = float(record["lat"]), float(record["long"])
    return ZipArea(code, record["city"], record["state"], latitude, longitude, frozenset(map(comparable_name, names)))


@lru_cache(maxsize=60)
def postal_towns(state: str) -> dict[str, NamedPlace]:
    """Return a state's postal towns by `comparable_name`, each in the middle of its ZIP codes.

    They include the smallest villages.
    """
    import zipcodes

    points = defaultdict(list)
    for record in zipcodes.filter_by(state=state):
        if float(record["lat"]):  # Latitude 0 stands for no position.
            for name in {comparable_name(name) for name in [record["city"], *record["acceptable_cities"]]}:
                points[name].append((float(record["lat"]), float(record["long"])))
    towns = {}
    for name, pairs in points.items():
        latitude, longitude = (round(statistics.median(axis), 5) for axis in zip(*pairs, strict=True))
        towns[name] = NamedPlace(name, name, state, latitude, longitude, 0, country_of_us_state(state))
    return towns
