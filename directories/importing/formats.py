"""The catalogue's five tables as files: their names and their columns."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from tables import comparable

from ..profiles.texts import clean_extra_name

# The table that holds each kind of row, in the order in which an import reports them.
TABLE_NAMES = {
    "locality": "localities",
    "keyword": "keywords",
    "directory": "directories",
    "customer": "customers",
    "text": "texts",
}

_LATITUDE = ["lat"]
_LONGITUDE = ["lng", "lon", "long"]
_STATE = ["state code", "state name", "state province", "province", "region", "st"]
_DOMAIN = ["website", "website url", "url", "web", "web address", "domain name", "homepage", "site url"]
_COUNTRY = ["country code", "country region", "country name"]
_PROFILE = {
    "brand": ["brand name"],
    "about": ["about us"],
    "logo": ["logo url"],
    "photos": ["photo urls"],
    "rel": [],
    "noindex": [],
    "pages_url": ["pages address"],
}

EXTRA_PREFIX = "x_"  # A site's columns that begin with this are kept for templates.
EXTRA_HEADER = re.compile(r"\s*x[_ ]", re.IGNORECASE)  # How such a header begins: `x_licence`, or `X Licence`.
# A download of refused rows begins with these. They come first, so that a row with too many or too few cells stays
# exactly as it was.
REFUSAL_COLUMNS = ["from_row", "cause"]


@dataclass(frozen=True)
class TableFormat:
    """The columns of one table.

    `columns` are always read, and files depend on their synonyms staying exactly as they are. The others are read
    while the switch `read_new_columns` is on, and only from headers that mean none of `columns`.
    """

    columns: dict[str, list[str]]  # Each column's name, with the other headers that mean the same.
    required: list[str]
    new_columns: dict[str, list[str]] = field(default_factory=dict)
    new_synonyms: dict[str, list[str]] = field(default_factory=dict)  # More headers for `columns`.
    takes_extras: bool = False  # It may have `x_…` columns.

    @cached_property
    def all_columns(self) -> dict[str, list[str]]:
        """Every column but the `x_…` ones, with all its synonyms."""
        columns = self.columns | self.new_columns
        return {name: others + self.new_synonyms.get(name, []) for name, others in columns.items()}

    @cached_property
    def new_spellings(self) -> dict[str, list[str]]:
        """Each column's headers that only the switch lets in, best first and as `comparable` spells them."""
        headers = {name: [name, *others] for name, others in self.new_columns.items()} | self.new_synonyms
        return {name: [comparable(header) for header in others] for name, others in headers.items()}

    def column_named(self, text: str) -> str | None:
        """Return the column that a mapping means, "" if it is empty, or `None` if this table has no such column.

        A synonym will do, unless it is the name of another table's column, as `keywords` is for a keyword's phrase.
        """
        text = text.strip().lower()
        if not text:
            return ""
        if EXTRA_HEADER.match(text):
            try:
                return EXTRA_PREFIX + clean_extra_name(text.replace(" ", "_")) if self.takes_extras else None
            except ValueError:
                return None
        spelling = comparable(text)
        takes_synonyms = spelling not in _COLUMN_SPELLINGS
        for name, others in self.all_columns.items():
            if spelling == comparable(name) or (takes_synonyms and spelling in map(comparable, others)):
                return name
        return None


# By table name. A file whose name mentions no table is tried against each of these in turn.
FORMATS = {
    "directories": TableFormat(
        {
            "id": ["directory id"],
            "name": ["directory", "directory name", "title"],
            "domain": _DOMAIN,
            "scope": [],
            "latitude": _LATITUDE,
            "longitude": _LONGITUDE,
            "radius_miles": ["radius", "radius mi"],
            "categories": ["category"],
        },
        required=["id", "name", "domain", "scope"],
        new_columns={"country": _COUNTRY, **_PROFILE},
        takes_extras=True,
    ),
    "customers": TableFormat(
        {
            "id": ["customer id", "client id", "account id", "customer number", "account number"],
            "name": ["business", "business name", "company", "company name", "customer", "customer name"],
            "domain": _DOMAIN,
            "address": ["street", "street address", "address 1", "address line 1"],
            "city": ["town", "locality"],
            "state": _STATE,
            "zip": ["zip code", "postal code", "postcode", "zip+4", "zip postal code"],
            "latitude": _LATITUDE,
            "longitude": _LONGITUDE,
            "categories": ["category"],
            "keywords": ["keyword", "services"],
            "service_miles": ["service radius", "service radius miles", "radius", "radius miles", "miles"],
            "status": [],
            "opt_out": ["opted out"],
        },
        required=["name", "domain"],
        new_columns={
            "branch_id": [],
            "country": _COUNTRY,
            "phone": ["phone number", "telephone", "telephone number", "tel", "main phone", "business phone"],
            "hours": ["opening hours", "business hours", "hours of operation", "opening times"],
            "special_hours": ["holiday hours"],
            "hide_address": [],
            "localities": ["towns served", "cities served"],
            **_PROFILE,
            "booking_url": ["booking link", "booking page", "appointment url"],
            "enquiry_email": ["inquiry email"],
            "business_type": [],
            "hosting": [],
            "weight": [],
            "noindex_without_text": [],
        },
        new_synonyms={
            "name": ["organization name", "organisation name", "organization", "organisation", "account name"],
            "domain": ["company website", "business website", "website address"],
            "address": ["full address"],
            "city": ["city town", "town city"],
            "state": ["state region"],
        },
        takes_extras=True,
    ),
    "localities": TableFormat(
        {
            "id": ["locality id", "geoname id"],
            "name": ["city", "town", "locality", "place"],
            "state": _STATE,
            "latitude": _LATITUDE,
            "longitude": _LONGITUDE,
            "population": ["pop"],
        },
        required=["id", "name", "state", "latitude", "longitude"],
        new_columns={"country": _COUNTRY},
    ),
    "keywords": TableFormat(
        {"phrase": ["keyword", "keywords", "term", "search term"], "category": ["categories"], "scope": []},
        required=["phrase"],
    ),
    "texts": TableFormat(
        {
            "site": ["site id", "domain", "website", "customer", "customer id"],
            "keyword": ["phrase", "service"],
            "locality": ["locality id", "town", "city", "place"],
            "text": ["markdown", "page text"],
        },
        required=["text"],
    ),
}

# A text's columns are not among these, because `keyword` and `locality` are synonyms that mappings use for others.
_COLUMN_SPELLINGS = {comparable(name) for table in FORMATS.keys() - {"texts"} for name in FORMATS[table].all_columns}
