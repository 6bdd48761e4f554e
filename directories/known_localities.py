"""Looks up the catalogue's localities, without reading them all for the sake of one address."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from django.db.models import Q

from common.places import comparable_name
from common.sql import read_rows

from .bulk import Values
from .models import Locality
from .models.places import indexed_name

FEW_LOOKUPS = 40  # More queries than these take longer than reading a country's towns.


def stored_localities() -> list[Values]:
    return read_rows(Locality.objects.order_by("id"))


class KnownLocalities:
    """The values of the localities, for one form, write or import.

    The first few lookups each ask the database, and then all localities are read once. A caller that changes them, or
    knows that it needs many, gives the function that returns them all as `planned`.
    """

    def __init__(self, planned: Callable[[], Sequence[Values]] | None = None) -> None:
        self._load = planned or stored_localities
        self._may_ask = planned is None
        self._answers: dict[Hashable, list[Values]] = {}
        self._indexes: dict[str, dict[Hashable, list[Values]]] = {}

    @cached_property
    def all(self) -> Sequence[Values]:
        self._may_ask = False
        return self._load()

    def named(self, name: str) -> list[Values]:
        """Return the localities whose name is this one, however either is spelt."""
        # A row that was stored past the ORM has an empty indexed name, so it is looked at too.
        stored = Q(indexed_name__in=[indexed_name(name), ""])
        return self._find("name", lambda one: comparable_name(one["name"]), comparable_name(name), stored)

    def with_key(self, key: str) -> Values | None:
        return next(iter(self._find("key", lambda one: one["key"], key, Q(key=key))), None)

    def with_slug(self, slug: str) -> Values | None:
        return next(iter(self._find("slug", lambda one: one["slug"], slug, Q(slug=slug))), None)

    def at(self, latitude: float, longitude: float) -> list[Values]:
        """Return the localities that have exactly these coordinates."""
        stored = Q(latitude=latitude, longitude=longitude)
        return self._find("point", lambda one: (one["latitude"], one["longitude"]), (latitude, longitude), stored)

    def _find(self, index: str, value_of: Callable[[Values], Hashable], value: Hashable, stored: Q) -> list[Values]:
        """Return the localities that have a value. `stored` selects at least those in the database."""
        if (index, value) in self._answers:
            return self._answers[index, value]
        if self._may_ask and len(self._answers) < FEW_LOOKUPS:
            rows = map(dict, Locality.objects.filter(stored).order_by("id").values())
            return self._answers.setdefault((index, value), [one for one in rows if value_of(one) == value])
        if index not in self._indexes:
            self._indexes[index] = defaultdict(list)
            for locality in self.all:
                self._indexes[index][value_of(locality)].append(locality)
        return self._indexes[index].get(value, [])
