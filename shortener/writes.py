"""Making and changing links. The form, the API and the admin all come through here."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from . import cache, codes, customers, pool
from .errors import AliasTaken, BatchRefused, FieldRefused
from .models import MAX_TITLE_LENGTH, ShortLink
from .tags import clean_tags
from .targets import clean_typed_url

MAX_BATCH = 1_000
MAX_VISIT_LIMIT = 2_000_000_000  # Within a 32-bit column.
YEARS = range(1970, 3000)
ATTEMPTS = 20  # Even with a billion links, 20 random codes are all taken once in 10**35 tries.


@dataclass(frozen=True)
class Draft:
    """A link as someone asked for it, not yet checked."""

    url: str
    alias: str = ""
    title: str = ""
    expires_at: datetime | None = None
    max_visits: int | None = None
    customer: str = ""  # Whatever `customers.find` takes. The caller checks that the user may view customers.
    tags: str | Sequence[str] = ""
    forward_query: bool = False


@dataclass(frozen=True)
class Outcome:
    """The link that answers a request. `created` is False if the owner already had it."""

    link: ShortLink
    created: bool


def shorten(draft: Draft, owner_id: int | None) -> Outcome:
    """Make the link, or find the one that this owner has for the same request. Raises FieldRefused."""
    return _store(_checked(draft, owner_id))


def shorten_all(drafts: Sequence[Draft], owner_id: int | None) -> list[Outcome]:
    """Make all the links, or none and raise BatchRefused."""
    links, outcomes, refusals = {}, {}, {}
    for position, draft in enumerate(drafts):
        try:
            links[position] = _checked(draft, owner_id)
        except FieldRefused as refusal:
            refusals[position] = refusal
    with transaction.atomic():
        # Batches that overlap lock their codes and fingerprints in one order, so they cannot deadlock.
        for position in sorted(links, key=lambda at: (links[at].code, links[at].fingerprint or "")):
            try:
                outcomes[position] = _store(links[position])
            except FieldRefused as refusal:
                refusals[position] = refusal
        if refusals:
            raise BatchRefused(dict(sorted(refusals.items())))
    return [outcomes[position] for position in range(len(drafts))]


def edit(link_id: int, **changes: Any) -> ShortLink:
    """Change any of the fields in CLEANERS. The next visitor sees the change."""
    changes = {field: CLEANERS[field](value) for field, value in changes.items()}
    if "customer" in changes:
        customer = changes.pop("customer")
        changes["customer_id"] = customer.id if customer else None
    with transaction.atomic():
        link = ShortLink.objects.select_for_update().get(id=link_id)
        for field, value in changes.items():
            setattr(link, field, value)
        link.fingerprint = _fingerprint(link)
        try:
            with transaction.atomic():
                link.save(update_fields=[*changes, "fingerprint"])
        except IntegrityError:  # Another of this owner's links already has that fingerprint.
            link.fingerprint = None
            link.save(update_fields=[*changes, "fingerprint"])
        cache.invalidate([link.code])
    return link


def adopt(drafts: Iterable[Draft], owner_id: int | None) -> None:
    """Give each draft's customer the owner's plain link to the draft's URL, unless the draft has its link already.

    So a code that was printed before it had a customer stays in use.
    """
    for draft in drafts:
        try:
            wanted = _checked(draft, owner_id)
        except FieldRefused:
            continue  # Shortening it will say why.
        plain = _existing(_checked(Draft(draft.url), owner_id))
        if plain and not _existing(wanted):
            edit(plain.id, customer=draft.customer)


def disable_all(link_ids: Iterable[int]) -> None:
    """Disable these links, MAX_BATCH to a transaction."""
    ids = sorted(link_ids)
    for start in range(0, len(ids), MAX_BATCH):
        with transaction.atomic():
            links = ShortLink.objects.filter(id__in=ids[start : start + MAX_BATCH])
            links.update(disabled=True, fingerprint=None)
            cache.invalidate(links.values_list("code", flat=True))


def clean_alias(alias: str) -> str:
    alias = alias.strip()
    if len(alias) > codes.MAX_LENGTH:
        raise FieldRefused("alias", f"An alias has at most {codes.MAX_LENGTH} characters.")
    if alias and not codes.ALIAS.fullmatch(alias):
        raise FieldRefused("alias", "An alias is made of letters A to Z and digits, with - or _ between them.")
    return alias


def clean_title(title: str) -> str:
    """Return the title as one line that every database can store. It is only a label, so a long one is cut."""
    line = " ".join(re.sub("[\0-\x1f\ud800-\udfff]", " ", title).split())
    # SQL Server measures text in UTF-16 units, of which an emoji takes two.
    return line.encode("utf-16-le")[: 2 * MAX_TITLE_LENGTH].decode("utf-16-le", "ignore")


def clean_expiry(moment: datetime | None) -> datetime | None:
    if moment is None:
        return None
    if moment.year not in YEARS:
        raise FieldRefused("expires_at", f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
    return moment if timezone.is_aware(moment) else timezone.make_aware(moment)


def clean_max_visits(limit: int | None) -> int | None:
    if limit is not None and not 1 <= limit <= MAX_VISIT_LIMIT:
        raise FieldRefused("max_visits", f"The maximum visits must be from 1 to {MAX_VISIT_LIMIT:,}.")
    return limit


CLEANERS: dict[str, Any] = {
    "url": clean_typed_url,
    "title": clean_title,
    "expires_at": clean_expiry,
    "max_visits": clean_max_visits,
    "disabled": bool,
    "customer": customers.find,
    "tags": clean_tags,
    "forward_query": bool,
}


def _checked(draft: Draft, owner_id: int | None) -> ShortLink:
    """Check a draft and return it as an unsaved link, or raise FieldRefused."""
    link = ShortLink(
        url=clean_typed_url(draft.url),
        code=clean_alias(draft.alias),
        title=clean_title(draft.title),
        expires_at=clean_expiry(draft.expires_at),
        max_visits=clean_max_visits(draft.max_visits),
        owner_id=owner_id,
        tags=clean_tags(draft.tags),
        forward_query=draft.forward_query,
    )
    if customer := customers.find(draft.customer):
        link.customer_id = customer.id
    if link.state == ShortLink.State.EXPIRED:
        raise FieldRefused("expires_at", "That time has already passed.")
    link.is_alias = bool(link.code)
    link.fingerprint = _fingerprint(link)
    return link


def _fingerprint(link: ShortLink) -> str | None:
    """Return the hash by which a repeated request finds this link, or None if the link is not to be reused."""
    if link.is_alias or link.disabled or link.expires_at or link.max_visits:
        return None
    terms = f"{link.owner_id} {link.url}"
    if link.customer_id or link.tags or link.forward_query:  # Stored hashes of plain links must stay valid.
        terms += f" {link.customer_id} {link.forward_query} {link.tags}"
    return hashlib.blake2b(terms.encode(), digest_size=16).hexdigest()


def _store(link: ShortLink) -> Outcome:
    """Save the link, unless the same request has already made one.

    An insert fails if its code is taken, or if the same request is being stored at this moment. So after a failure
    this looks for an existing link again, and only then tries another code.
    """
    attempts = 0
    while not (existing := _existing(link)):
        attempts += 1
        with transaction.atomic():
            if not link.is_alias:
                # A pool code can be taken already: by an alias, or because the replica lagged.
                link.code = pool.claim() if attempts == 1 else codes.random_code()
            try:
                with transaction.atomic():  # A savepoint, so that a taken code still leaves the pool.
                    link.save(force_insert=True)
                return Outcome(link, created=True)
            except IntegrityError:
                if attempts == ATTEMPTS:
                    raise
    return Outcome(existing, created=False)


def _existing(link: ShortLink) -> ShortLink | None:
    """Return the link that the same request made before, if any. Raises AliasTaken if another link has the alias."""
    if link.fingerprint:
        return ShortLink.objects.filter(fingerprint=link.fingerprint).first()
    if not link.is_alias:
        return None
    holder = ShortLink.objects.filter(code=link.code).first()
    # If the link with this alias agrees on all these terms, the request was merely sent twice.
    terms = ["owner_id", "url", "expires_at", "max_visits", "state"]
    terms += [term for term in ("customer_id", "tags", "forward_query") if getattr(link, term)]
    if holder and any(getattr(holder, term) != getattr(link, term) for term in terms):
        raise AliasTaken(link.code)
    return holder
