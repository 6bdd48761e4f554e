"""Finds the stored rows that paths and documents name. A name is read as the same cell of a file would be."""

from collections.abc import Sequence
from typing import NamedTuple

from ..bulk import Values
from ..domains import clean_domain
from ..errors import InvalidValue
from ..importing import ImportPlan
from ..importing.text_scopes import ScopeFinder
from ..keys import is_from_domain
from ..models import Customer
from ..models.texts import text_key
from ..values import clean_id, clean_text
from .reading import MODELS, branch_ids, in_batches
from .schemas import NAMING_FIELDS


class RowName(NamedTuple):
    """Which row is meant, such as `RowName("branch", {"customer": "17", "id": "north"})`."""

    kind: str
    fields: Values  # Those of `NAMING_FIELDS`, and perhaps the rest of a document.


def key_of(kind: str, text: str) -> str:
    """Return the stored key that an id or a keyword's phrase means. One that no row can have is "\\t"."""
    try:
        return clean_text(text, 200).casefold() if kind == "keyword" else clean_id(text)
    except InvalidValue:
        return "\t"


class RowFinder:
    """Finds rows by name, within one request."""

    def __init__(self) -> None:
        self._scopes = ScopeFinder(ImportPlan())

    def row_ids(self, names: Sequence[RowName]) -> list[int | None]:
        """Return each name's row id, or None if nothing is stored under it."""
        keys = [(name.kind, self.key(name)) for name in names]
        found: dict[tuple[str, tuple[str, ...]], int] = {}
        for kind, model in MODELS.items():
            for batch in in_batches([key[0] for its_kind, key in keys if its_kind == kind]):
                rows = model.objects.filter(key__in=batch).values_list("key", "id")
                found |= {(kind, (key,)): row_id for key, row_id in rows}
        customers = list({key[0] for kind, key in keys if kind == "branch"})
        found |= {("branch", key): row_id for key, row_id in branch_ids(customers).items()}
        awaiting = _awaiting_ids([name for name, key in zip(names, keys, strict=True) if key not in found])
        return [found.get(key) or awaiting.get(_domain_of(name)) for name, key in zip(names, keys, strict=True)]

    def key(self, name: RowName) -> tuple[str, ...]:
        """Return what all the names of one row have in common."""
        parts = [(field, name.fields.get(field, "")) for field in NAMING_FIELDS[name.kind]]
        if name.kind != "text":
            return tuple(key_of(name.kind, text) for _, text in parts)
        try:
            return (text_key(*(getattr(self._scopes, field)(text).row_id for field, text in parts)),)
        except InvalidValue:
            return ("\t",)


def _awaiting_ids(names: Sequence[RowName]) -> dict[str, int]:
    """Return, by domain, the customers that these unknown ids would be given to, because they never had one."""
    found = {}
    for batch in in_batches(list(filter(None, map(_domain_of, names)))):
        holders = Customer.objects.filter(domain__in=batch).values_list("key", "domain", "id")
        found |= {domain: row_id for key, domain, row_id in holders if is_from_domain(key, domain)}
    return found


def _domain_of(name: RowName) -> str:
    """Return the domain that a customer's document gives, if it gives a valid one."""
    try:
        return clean_domain(name.fields["domain"]) if name.kind == "customer" and "domain" in name.fields else ""
    except InvalidValue:
        return ""
