"""A link's tags. They are stored as one line in one spelling, such as "flyer, spring sale", so equal sets are equal."""

import re
import unicodedata
from collections.abc import Iterable

from django.db.models import Q

from .errors import FieldRefused

SEPARATOR = ", "
MAX_LENGTH = 200  # Of the whole line.


def clean_tags(given: str | Iterable[str]) -> str:
    """Return the line to store for a list of tags, or for tags with commas, semicolons or bars between them."""
    text = given if isinstance(given, str) else ",".join(given)
    text = re.sub("[\0-\x1f\ud800-\udfff]", " ", text)
    tags = {" ".join(tag.split()) for tag in re.split("[,;|]", unicodedata.normalize("NFC", text.lower()))}
    line = SEPARATOR.join(sorted(tags - {""}))
    if len(line.encode("utf-16-le")) > 2 * MAX_LENGTH:  # As SQL Server measures text.
        raise FieldRefused("tags", f"A link's tags have at most {MAX_LENGTH} characters together.")
    return line


def split(line: str) -> list[str]:
    return line.split(SEPARATOR) if line else []


def has_tag(tag: str) -> Q:
    """Return the condition for links that have this whole tag."""
    return (
        Q(tags=tag)
        | Q(tags__startswith=tag + SEPARATOR)
        | Q(tags__contains=SEPARATOR + tag + SEPARATOR)
        | Q(tags__endswith=SEPARATOR + tag)
    )
