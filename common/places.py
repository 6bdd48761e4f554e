"""When two spellings name the same town. It imports no Django.

Rule P1 finds a branch's own town with this, so a change here can move pages: raise `links.plan.VERSION` with it.
It also needs a migration that fills `Locality.indexed_name` again.
"""

import re
import unicodedata

OWN_TOWN_MILES = 30  # A locality of the same name that is further from a branch than this is another town.

_ABBREVIATIONS = {
    "saint": "st",
    "sainte": "ste",
    "fort": "ft",
    "mount": "mt",
    "north": "n",
    "south": "s",
    "east": "e",
    "west": "w",
}
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'’ʻ‘]")  # NFKD splits accents from their letters.
_WORDS = re.compile(r"\w+")


def comparable_name(town: str) -> str:
    """Reduce a town's name to a form that is the same for `St. Louis`, `Saint Louis` and `ST LOUIS`."""
    letters = _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", town).casefold())
    return "".join(_ABBREVIATIONS.get(word, word) for word in _WORDS.findall(letters))
