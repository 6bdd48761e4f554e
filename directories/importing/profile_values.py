"""Reads the cells of a profile: a site's brand, texts and images, and a branch's phone, hours and web page.

None of these costs a row. A cell that cannot be read gives a warning and no value, so what is stored stays.
A cell that says what is stored is not parsed, which is what keeps a quiet night quick.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from common.countries import clean_country, is_united_states
from tables import BadNumber, parse_number

from ..bulk import Values
from ..domains import says_no_website
from ..errors import Cause, InvalidValue
from ..models import Site
from ..pages_urls import clean_pages_url
from ..profiles.addresses import clean_email, clean_web_address
from ..profiles.business_types import clean_business_type
from ..profiles.hours import clean_hours, clean_special_hours
from ..profiles.phones import clean_phone
from ..profiles.texts import MAX_EXTRAS, MAX_PHOTOS, MAX_WEIGHT, clean_about, clean_extra_name, clean_extra_value
from ..stored_images import clean_image_reference, clean_image_references
from ..values import clean_text
from .formats import EXTRA_PREFIX
from .rows import one_of

Cells = Mapping[str, str]  # A row's text, by column. A column that the row lacks is left out.
Warn = Callable[[str], None]

# Excel saves TRUE and FALSE in its own language: German, French, Spanish, Portuguese, Italian and Dutch follow.
_YES = {"yes", "y", "1", "1.0", "x", "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"no", "n", "0", "0.0", "false", "falsch", "faux", "falso", "onwaar"}
_PLAIN_PHONE = re.compile(r"\+?[0-9 ().-]+")
_PHONE_PUNCTUATION = str.maketrans("", "", " ().-")


class ProfileColumn(NamedTuple):
    """How to read one column."""

    clean: Callable[[str], Any]  # Raises `ValueError` for text that it cannot read.
    empty: Callable[[], Any] = str  # Makes the value of an empty cell.


def _clean_flag(text: str) -> bool:
    word = text.lower()
    if word not in _YES and word not in _NO:
        raise InvalidValue(f"“{text[:40]}” is not yes or no")
    return word in _YES


def _clean_photos(text: str) -> list[str]:
    photos = clean_image_references(text)
    if len(photos) > MAX_PHOTOS:
        raise InvalidValue(f"it lists {len(photos):,} photos; the limit is {MAX_PHOTOS}")
    return photos


def _clean_weight(text: str) -> int:
    try:
        return int(parse_number(text, 1, MAX_WEIGHT, whole=True))
    except BadNumber as error:
        raise InvalidValue(str(error)) from None


_OF_ANY_SITE = {
    "brand": ProfileColumn(lambda text: clean_text(text, 200)),
    "about": ProfileColumn(clean_about),
    "logo": ProfileColumn(clean_image_reference),
    "photos": ProfileColumn(_clean_photos, list),
    "rel": ProfileColumn(one_of(*Site.Rel.values, blank_words=["no", "none", "follow"])),
    "noindex": ProfileColumn(_clean_flag, bool),
    "pages_url": ProfileColumn(clean_pages_url),  # `pages_hosts` decides whether the site can have it.
}
SITE_PROFILES = {
    "directory": {**_OF_ANY_SITE, "country": ProfileColumn(clean_country)},
    "customer": {
        **_OF_ANY_SITE,
        "booking_url": ProfileColumn(clean_web_address),
        "enquiry_email": ProfileColumn(clean_email),
        "business_type": ProfileColumn(clean_business_type),
        "hosting": ProfileColumn(one_of(*Site.Hosting.values), lambda: Site.Hosting.PAGES.value),
        "weight": ProfileColumn(_clean_weight, lambda: 1),
        "noindex_without_text": ProfileColumn(_clean_flag, bool),
    },
}
_EXTRA = ProfileColumn(clean_extra_value)
_BRANCH_PROFILE = {
    "hours": ProfileColumn(clean_hours),
    "special_hours": ProfileColumn(clean_special_hours),
    "hide_address": ProfileColumn(_clean_flag, bool),
}


def write_cell(value: object) -> str:
    """Return the text that is read back as this value of a profile."""
    if isinstance(value, bool):
        return "yes" if value else ""
    return "|".join(value) if isinstance(value, list) else str(value)


def warn_of_cell(warn: Warn, column: str, cause: object) -> None:
    warn(Cause(f"{column} is ignored: {cause}", column, str(cause), ignores_cell=True))


def _read_cells(cells: Cells, columns: Mapping[str, ProfileColumn], stored: Values, warn: Warn) -> Values:
    values = {}
    for name, column in columns.items():
        text = cells.get(name)
        if text is None:
            continue
        if not text:
            values[name] = column.empty()
        elif name in stored and (text == stored[name] or text == write_cell(stored[name])):
            values[name] = stored[name]
        else:
            try:
                values[name] = column.clean(text)
            except ValueError as error:
                warn_of_cell(warn, name, error)
    return values


@lru_cache(maxsize=100)  # The rows of a file have the same columns.
def _profile_columns(kind: str, names: tuple[str, ...]) -> dict[str, ProfileColumn]:
    """Return those of the named columns that are the profile of a customer or a directory."""
    columns = SITE_PROFILES[kind]
    return {name: columns.get(name, _EXTRA) for name in names if name in columns or name.startswith(EXTRA_PREFIX)}


def site_profile_cells(kind: str, cells: Cells) -> dict[str, str]:
    """Return those of a row's cells that are the profile of its customer or directory."""
    return {name: cells[name] for name in _profile_columns(kind, tuple(cells))}


def read_site_profile(kind: str, cells: Cells, stored: Values, warn: Warn) -> Values:
    """Read the profile among a row's cells. Each `x_…` cell gives a value of its own, for `gather_extras`."""
    return _read_cells(cells, _profile_columns(kind, tuple(cells)), stored, warn)


def gather_extras(profile: Values, stored: Values, warn: Warn) -> Values:
    """Return the profile with its `x_…` values as one, `extra`. That keeps the stored ones which have no column."""
    values = {name: value for name, value in profile.items() if not name.startswith(EXTRA_PREFIX)}
    if len(values) == len(profile):
        return values
    extra = dict(stored.get("extra", {}))
    for column in sorted(profile.keys() - values.keys()):
        try:
            extra[clean_extra_name(column)] = profile[column]
        except ValueError as error:
            warn_of_cell(warn, column[:40], error)
    extra = {name: text for name, text in sorted(extra.items()) if text}
    if len(extra) > MAX_EXTRAS:
        excess = f"it would have {len(extra):,}, and the limit is {MAX_EXTRAS}"
        text, column = f"its {EXTRA_PREFIX}… columns are ignored: {excess}", max(profile.keys() - values.keys())
        warn(Cause(text, column, excess, ignores_cell=True))
        return values
    return values | {"extra": extra}


def site_profile(kind: str, cells: Cells, stored: Values, warn: Warn) -> Values:
    """Return the profile that one row gives its customer or directory."""
    return gather_extras(read_site_profile(kind, cells, stored, warn), stored, warn)


def branch_profile(cells: Cells, stored: Values, country: str, warn: Warn) -> Values:
    """Return a branch's phone, hours and `hide_address`. The phone is read as it is dialled in `country`."""
    values = _read_cells(cells, _BRANCH_PROFILE, stored, warn)
    if "phone" in cells and not _is_stored_phone(cells["phone"], stored.get("phone", ""), country):
        values |= _read_cells(cells, {"phone": ProfileColumn(lambda text: clean_phone(text, country))}, stored, warn)
    return values


def _is_stored_phone(text: str, stored: str, country: str) -> bool:
    """Say whether the text is plainly the stored number, as `(512) 555-0100` is `+15125550100` in the US."""
    if not stored or not _PLAIN_PHONE.fullmatch(text):
        return False
    digits = text.translate(_PHONE_PUNCTUATION)
    if stored.startswith("+1") and (is_united_states(country) or country == "CA"):
        return stored in (digits, f"+{digits}", f"+1{digits}")
    return stored == digits


def web_page_values(typed: str, stored_page: str, domain: str, stored_domain: str, warn: Warn) -> Values:
    """Return the web page that a website cell gives a branch. `domain` is the one that its customer will have.

    The bare domain names no page. It removes a page on that domain, or on the one that the customer is leaving,
    but not a page elsewhere, since an export cannot write that in the cell. It can for a customer with no domain.
    """
    if typed == stored_page:
        return {}
    if says_no_website(typed):
        return {"web_page": ""}
    if typed.lower() == domain:
        is_replaced = stored_page and (not stored_domain or domain_of_page(stored_page) in (domain, stored_domain))
        return {"web_page": ""} if is_replaced else {}
    try:
        return {"web_page": clean_web_address(typed)}
    except ValueError as error:
        warn(f"its website gives {'a domain but ' if domain else ''}no web page: {error}")
        return {}


def domain_of_page(web_page: str) -> str:
    """Return the domain of a stored web page, spelt as a site's is."""
    return re.sub(r"^(?:www\.)+|\.$", "", urlsplit(web_page).hostname or "")
