"""The customers that links belong to.

The shortener does not know the catalogue. A link holds only a number, and `config` supplies what gives it a meaning.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, cast

from django.db.models import QuerySet

from .errors import FieldRefused

if TYPE_CHECKING:
    from .models import ShortLink

MAX_TEXT_LENGTH = 500  # Of a name and an id together.
_LABEL = re.compile(r".* \((?P<key>.+)\)")


@dataclass(frozen=True)
class LinkCustomer:
    """What the shortener knows of a customer."""

    id: int  # What a link stores. It never changes.
    key: str  # The operator's own id, which files and the API use.
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.key})"  # Names repeat. `find` reads this back.


class CustomerLookup(Protocol):
    def may_view(self, user: Any) -> bool:
        """Say whether the user may know who the customers are."""

    def with_ids(self, ids: Collection[int]) -> list[LinkCustomer]:
        """Return the customers that have these ids."""

    def with_key(self, key: str) -> list[LinkCustomer]:
        """Return the customer that has this key, if there is one."""

    def called(self, text: str) -> list[LinkCustomer]:
        """Return the customer that has this domain, or else up to two that have this name."""

    def search(self, words: str) -> QuerySet:
        """Return the ids of the customers whose name, domain or key has these words, as a query."""


lookup = cast(CustomerLookup, None)  # Set by `config.admin` as Django starts.


def may_view(user: Any) -> bool:
    return lookup.may_view(user)


def find(text: str | None) -> LinkCustomer | None:
    """Return the customer that an id, a label, a domain or a name means, or None for no text. Raises FieldRefused."""
    if not (text := (text or "").strip()):
        return None
    found = []
    if len(text) <= MAX_TEXT_LENGTH and not re.search("[\0\ud800-\udfff]", text):
        found = lookup.with_key(text)
        if not found and (label := _LABEL.fullmatch(text)):
            found = lookup.with_key(label["key"])
        found = found or lookup.called(text)
    if not found:
        shown = text[:100].encode(errors="replace").decode()
        raise FieldRefused("customer", f"No customer has the id, domain or name “{shown}”.")
    if len(found) > 1:
        raise FieldRefused("customer", f"Several customers are called “{text}”. Give the id or the domain.")
    return found[0]


def reveal(links: Iterable["ShortLink"], user: Any) -> None:
    """Set each link's `customer` if the user may view customers."""
    if may_view(user):
        attach(links)


def attach(links: Iterable["ShortLink"]) -> None:
    """Set each link's `customer`, with one query."""
    belonging = [link for link in links if link.customer_id]
    found = {customer.id: customer for customer in lookup.with_ids({link.customer_id or 0 for link in belonging})}
    for link in belonging:
        link.customer = found.get(link.customer_id or 0)
