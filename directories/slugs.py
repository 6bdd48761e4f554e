"""The part of a URL that names a keyword or a locality. Once given, a slug never moves to another row."""

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from django.utils.text import slugify

from .bulk import among, unless_many
from .errors import InvalidValue
from .models import FormerSlug, Keyword, Locality

Slugged = type[Keyword] | type[Locality]
_SYMBOLS = str.maketrans({"#": " sharp ", "+": " plus ", "&": " and "})
# The marks that stand between words, such as slashes and dashes. The comma of "1,000" does not.
_BETWEEN_WORDS = re.compile(r"[/\\;:|·•・／、\u2010-\u2015\u2212]|,(?![0-9]{3})")


class Claim(NamedTuple):
    """The slugs that a new or renamed row would like to have."""

    row_id: int | None  # None for a new row.
    key: str
    plain: str  # Its first choice.
    second_choice: str


def _slug(text: str) -> str:
    """Return a text's words in the letters a to z, between hyphens: `giessen`, `athina`, `heating-cooling`."""
    text = _BETWEEN_WORDS.sub(" ", text)
    if not text.isascii():
        from anyascii import anyascii

        # Symbols are dropped, since "🍕" would be spelt out. Marks are the vowels of some scripts.
        text = "".join(anyascii(char) if unicodedata.category(char)[0] in "LM" else char for char in text)
    return slugify(text)


def keyword_slug(phrase: str) -> str:
    """Return a phrase's plain slug, or raise `InvalidValue` if nothing of it can be part of a URL."""
    if not (slug := _slug(phrase)[:200].rstrip("-")):
        raise InvalidValue(f"“{phrase}” has no letter and no digit, so it cannot be part of a URL")
    return slug


def locality_slug(name: str, state: str) -> str:
    """Return a locality's plain slug, such as `austin-tx`, or raise `InvalidValue` if it would be empty."""
    if not (slug := _slug(f"{name} {state}")[:250].rstrip("-")):
        raise InvalidValue(f"“{name}, {state}” has no letter and no digit, so it cannot be part of a URL")
    return slug


def keyword_claim(row_id: int | None, key: str) -> Claim:
    """Return a keyword's claim. Its second choice spells out symbols: `c-sharp-training`."""
    return Claim(row_id, key, keyword_slug(key), keyword_slug(key.translate(_SYMBOLS)))


def locality_claim(row_id: int | None, key: str, name: str, state: str) -> Claim:
    """Return a locality's claim. Its second choice ends with its key: `fairview-tx-4690198`."""
    plain = locality_slug(name, state)
    return Claim(row_id, key, plain, f"{plain}-{_slug(key)[:20]}".rstrip("-"))


def assign_slugs(model: Slugged, claims: Sequence[Claim], planned: Iterable[str] = ()) -> list[str]:
    """Return a slug for each claim. Where two want the same, the earlier claim gets it.

    `planned` are the slugs that other rows are about to get.
    """
    if not claims:
        return []
    plain, reserved = [claim.plain for claim in claims], dict.fromkeys(planned)
    if len(set(plain)) == len(plain) and reserved.keys().isdisjoint(plain):
        taken = _slug_owners(model, unless_many(plain))
        if taken.keys().isdisjoint(plain):  # As it nearly always is, so the other slugs need not be read.
            return plain
    owners = _slug_owners(model) | reserved

    def take(claim: Claim, slug: str) -> bool:
        """Reserve the slug if it is free, or if it is or was this row's own."""
        is_its_own = claim.row_id is not None and owners.get(slug) == claim.row_id
        if slug in owners and not is_its_own:
            return False
        owners[slug] = None
        return True

    # All plain slugs go first, so that one row's second choice cannot cost another its first.
    got_plain = [take(claim, claim.plain) for claim in claims]
    slugs = []
    for claim, has_plain in zip(claims, got_plain, strict=True):
        if has_plain:
            slugs.append(claim.plain)
        else:
            slugs.append(next(slug for slug in _other_choices(claim) if take(claim, slug)))
    return slugs


def _slug_owners(model: Slugged, slugs: Collection[str] | None = None) -> dict[str, int | None]:
    """Return the id of the row that has or had each of these slugs, or each of all."""
    owner_column = f"{model._meta.model_name}_id"
    former = FormerSlug.objects.filter(**{f"{owner_column}__isnull": False}).values_list("slug", owner_column)
    return dict(among(former, "slug", slugs)) | dict(among(model.objects.values_list("slug", "id"), "slug", slugs))


def _other_choices(claim: Claim) -> Iterator[str]:
    """Yield the second choice, then the plain slug with one short hash after another."""
    yield claim.second_choice
    for attempt in itertools.count():
        digest = hashlib.sha256(f"{claim.key} {attempt}".encode()).hexdigest()
        yield f"{claim.plain}-{digest[:6]}"
