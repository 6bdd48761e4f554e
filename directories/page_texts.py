"""Cleans a text's words, and holds the limits that its form and its file share."""

import re

from common.markdown import PLACEHOLDERS, render_markdown

from .bulk import last_id
from .errors import InvalidValue
from .models import Text
from .profiles.texts import clean_lines

MAX_TEXT_LENGTH = 10_000
MAX_TEXTS = 200_000  # Each server process keeps an entry for each.
TOO_MANY_TEXTS = f"A catalogue holds at most {MAX_TEXTS:,} texts. Leave a site or a locality empty to share one."

_HEADING_WITH_WORDS = re.compile(r"#+ *[^\W_]")
_IN_BRACES = re.compile(r"\{ *[\w-]{1,30} *\}|\{\{ *\w{1,30} *\}\}")


def has_room_for_texts(count: int) -> bool:
    """Say whether this many texts can be added. They are counted only once their row ids near the limit."""
    return last_id(Text) + count <= MAX_TEXTS or Text.objects.count() + count <= MAX_TEXTS


def clean_page_text(text: str) -> str:
    """Return the words to store. One that would show nothing is refused, since it would still outrank others."""
    try:
        text = clean_lines(text, MAX_TEXT_LENGTH)
    except ValueError as error:
        raise InvalidValue(str(error)) from None
    # Parsing is slow, and only a text that starts with markup can be nothing but markup.
    starts_with_markup = text.startswith(("!", "[", "#")) and not _HEADING_WITH_WORDS.match(text)
    if starts_with_markup and not render_markdown(text, lambda host: False).strip():
        raise InvalidValue("it would show nothing, because it has no words beside images and addresses")
    return text


def text_warnings(text: str, is_for_no_page: bool) -> list[str]:
    """Return what its author should know of a text. `is_for_no_page` says that it has a national keyword and a town."""
    warnings = []
    known = [f"{{{name}}}" for name in PLACEHOLDERS]
    if unknown := [word for word in _IN_BRACES.findall(text) if word not in known]:
        warnings.append(f"{unknown[0]} is shown as it is; the placeholders are {', '.join(known)}")
    if "![" in text:
        warnings.append("images are left out of a text")
    if is_for_no_page:
        warnings.append("no page takes this text, because a national keyword's page has no locality")
    return warnings
