"""Finds the stored rows that paths and documents name. A name is read as the same cell of a file would be."""

from collections.abc import Sequence
from typing import NamedTuple

from ..bulk import Values, among
from ..domains import clean_domain
from ..errors import InvalidValue
from ..importing import ImportPlan
from ..importing.text_scopes import ScopeFinder
from ..keys import is_from_domain
from ..models import Customer
from ..models.texts import text_key
from ..values import clean_id, clean_text
from .reading import MODELS, branch_ids
from .schemas import NAMING_FIELDS


class RowName(NamedTuple):
    """Which row is meant, such as `RowName("branch", {"customer": "17", "id": "north"})`."""

    kind: str
    fields: Values  # Those of `NAMING_FIELDS`, and perhaps the rest of a document.


NO_KEY = "\t"  # For a name that cannot be read. No cleaned value holds a tab.


def stored_key(kind: str, text: str) -> str:
    """Return the key that an id or a keyword's phrase is stored under."""
    try:
        return clean_text(text, 200).casefold() if kind == "keyword" else clean_id(text)
    except InvalidValue:
        return NO_KEY


def identities(names: Sequence[RowName]) -> list[tuple[str, ...]]:
    """Return, for each name, what all the names of its row have in common: its kind, and then its stored keys."""
    texts = [name.fields for name in names if name.kind == "text"]
    scopes = ScopeFinder(
        ImportPlan(), {field: {text.get(field, "") for text in texts} for field in NAMING_FIELDS["text"]}
    )

    def keys_of(name: RowName) -> list[str]:
        parts = {field: name.fields.get(field, "") for field in NAMING_FIELDS[name.kind]}
        if name.kind != "text":
            return [stored_key(name.kind, text) for text in parts.values()]
        try:
            return [text_key(*(getattr(scopes, field)(text).row_id for field, text in parts.items()))]
        except InvalidValue:
            return [NO_KEY]

    return [(name.kind, *keys_of(name)) for name in names]


def row_ids_of(names: Sequence[RowName]) -> list[int | None]:
    """Return each name's row id, or None if nothing is stored under it."""
    wanted = identities(names)
    keys = {kind: {identity[1] for identity in wanted if identity[0] == kind} for kind in NAMING_FIELDS}
    found: dict[tuple[str, ...], int] = {("branch", *key): row_id for key, row_id in branch_ids(keys["branch"]).items()}
    for kind, model in MODELS.items():
        rows = among(model.objects.values_list("key", "id"), "key", keys[kind])
        found |= {(kind, key): row_id for key, row_id in rows}

    # As in a file, an unknown id goes to the customer that has the document's domain, if that never had an id.
    domains = {_domain_of(name) for name, identity in zip(names, wanted, strict=True) if identity not in found}
    holders = among(Customer.objects.values_list("key", "domain", "id"), "domain", domains - {""})
    without_id = {
        domain: row_id for key, domain, row_id in holders if is_from_domain(key, domain) and key not in keys["customer"]
    }
    return [
        found.get(identity) or without_id.get(_domain_of(name)) for name, identity in zip(names, wanted, strict=True)
    ]


def _domain_of(name: RowName) -> str:
    """Return the domain that a customer's document gives, if it gives a valid one."""
    try:
        return clean_domain(name.fields["domain"]) if name.kind == "customer" and name.fields.get("domain") else ""
    except InvalidValue:
        return ""
