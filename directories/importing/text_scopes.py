"""Finds the site, the keyword and the locality that a text's cells name, as they will be after the import."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from common.domains import display_domain
from common.places import comparable_name

from ..bulk import Values, among, values_among
from ..domains import clean_domain
from ..errors import InvalidValue
from ..geography.regions import clean_state
from ..known_localities import KnownLocalities, stored_localities
from ..models import FormerDomain, Keyword, Site
from ..named_localities import WITH_KEY
from ..values import clean_id_cell, clean_text
from .localities import changed_localities
from .plan import ImportPlan

_CHOICES_LISTED = 4


class Named(NamedTuple):
    """A site, a keyword or a locality that a text is for."""

    kind: str  # As an edit has it. It is empty for "any".
    key: str
    row_id: int | None  # None for "any", and for a row that this import adds.
    label: str
    is_national: bool = False  # Of a keyword.


ANY = Named("", "", None, "")


class ScopeFinder:
    """Each of its three methods returns what a cell names, or raises `InvalidValue`. A table is read on first use.

    A write of a few rows gives all its `cells` beforehand, by column. Only the rows that they may name are then read.
    """

    def __init__(self, plan: ImportPlan, cells: Mapping[str, Iterable[str]] | None = None) -> None:
        self._plan, self._cells = plan, cells

    def site(self, cell: str) -> Named:
        """Find a site by its present domain, else by its id, else by a former domain."""
        text = clean_id_cell(cell, 2000)
        if not text:
            return ANY
        domain = text
        if text not in self._site_by_domain:
            with suppress(InvalidValue):
                domain = clean_domain(text)
        if domain in self._site_by_domain:
            return self._site_by_domain[domain]
        with_id = self._sites_by_key.get(text, [])
        if len(with_id) > 1:
            domains = " or ".join(site.label for site in sorted(with_id))
            raise InvalidValue(f"“{text}” is the id of both a customer and a directory; write {domains}")
        site = with_id[0] if with_id else self._site_by_former_domain.get(domain)
        if not site:
            raise InvalidValue(f"no customer or directory has the id or domain “{text[:80]}”")
        return site

    def keyword(self, cell: str) -> Named:
        phrase = clean_text(cell, 200)
        keyword = self._keyword_by_key.get(phrase.casefold()) if phrase else ANY
        if not keyword:
            hint = "; give each keyword a row of its own" if re.search("[|;,]", phrase) else ""
            raise InvalidValue(f"no keyword is “{phrase[:80]}”{hint}")
        return keyword

    def locality(self, cell: str) -> Named:
        """Find a locality by its id or slug, or by its name, with its state if another has that name too."""
        text = clean_id_cell(cell, 400)
        if not text:
            return ANY
        with_key = WITH_KEY.fullmatch(text)
        exact = self._localities.with_key(text) or (with_key and self._localities.with_key(with_key[1]))
        found = [exact] if exact else self._localities_called(text)
        if not found:
            raise InvalidValue(f"no locality has the name or id “{text[:80]}”; write it like “Austin, TX”")
        if len(found) > 1:
            choices = " or ".join(f"“{self._spelling(one, found)}”" for one in found[:_CHOICES_LISTED])
            raise InvalidValue(f"{len(found)} localities are called “{text}”; write one such as {choices}")
        return Named("locality", found[0]["key"], found[0].get("id"), _town(found[0]))

    def locality_cell(self, key: str) -> str:
        """Return the cell that `locality` reads as the locality with this key."""
        town = _town(self._localities.with_key(key) or {})
        with suppress(InvalidValue):
            if self.locality(town).key == key:
                return town
        return f"{town} #{key}"

    def _spelling(self, locality: Values, namesakes: list[Values]) -> str:
        is_alone_in_state = [one["state"] for one in namesakes].count(locality["state"]) == 1
        return _town(locality) if is_alone_in_state else f"{_town(locality)} #{locality['key']}"

    def _localities_called(self, text: str) -> list[Values]:
        """Return the localities that a slug or a name fits, largest first. Inactive ones count if no other does."""
        if with_slug := self._localities.with_slug(text):
            return [with_slug]
        found = self._named(text)
        for separator in ", ":
            name, _, state = text.rpartition(separator)
            namesakes = self._named(name)
            found = found or [one for one in namesakes if _is_in_state(one, state.strip())]
        found = [one for one in found if one["active"]] or found
        return sorted(found, key=lambda one: (-one.get("population", 0), one["key"]))

    def _as_planned(self, stored: Iterable[Values], *kinds: str) -> list[Values]:
        """Return these rows with the plan's changes, and then the rows that the plan adds, which have no id."""
        edits = [edit for edit in self._plan.edits if edit.kind in kinds]
        changes = {edit.row_id: edit.new for edit in edits}
        planned = [row | changes[row["id"]] if row["id"] in changes else row for row in stored]
        return planned + [edit.new for edit in edits if not edit.row_id]

    def _spellings(self, column: str, *readings: Callable[[str], str]) -> set[str] | None:
        """Return each way to read a column's cells, or `None` if they are not known beforehand."""
        if self._cells is None:
            return None
        spellings = set()
        for cell, read in itertools.product(self._cells[column], readings):
            with suppress(InvalidValue):
                spellings.add(read(cell))
        return spellings - {""}

    @cached_property
    def _site_ids(self) -> set[int] | None:
        """The stored sites that the cells may name, or `None` for all."""
        names = self._spellings("site", lambda cell: clean_id_cell(cell, 2000), clean_domain)
        if names is None:
            return None
        sites = Site.objects.values_list("id", flat=True)
        return {
            *among(sites.filter(kind__in=Site.Kind.values), "key", names),  # The index begins with the kind.
            *among(sites, "domain", names),
            *among(FormerDomain.objects.values_list("site", flat=True), "domain", names),
            *(edit.row_id for edit in self._plan.edits if edit.kind in Site.Kind.values and edit.row_id),
        }

    @cached_property
    def _sites(self) -> list[tuple[str, Named]]:
        """Each site beside its domain, which a listing may lack."""
        stored = values_among(Site.objects.all(), "id", self._site_ids, "id", "kind", "key", "domain")
        return [
            (one["domain"], Named(one["kind"], one["key"], one.get("id"), display_domain(one["domain"]) or one["key"]))
            for one in self._as_planned(stored, *Site.Kind.values)
        ]

    @cached_property
    def _site_by_domain(self) -> dict[str, Named]:
        return {domain: site for domain, site in self._sites if domain}

    @cached_property
    def _sites_by_key(self) -> dict[str, list[Named]]:
        sites = defaultdict(list)
        for _, site in self._sites:
            sites[site.key].append(site)
        return sites

    @cached_property
    def _site_by_former_domain(self) -> dict[str, Named]:
        by_id = {site.row_id: site for _, site in self._sites}
        # A site's stored domain is a former one if this import moves it.
        owners = [
            *among(FormerDomain.objects.values_list("domain", "site"), "site", self._site_ids),
            *among(Site.objects.values_list("domain", "id"), "id", self._site_ids),
        ]
        return {domain: by_id[row_id] for domain, row_id in owners if row_id in by_id}

    @cached_property
    def _keyword_by_key(self) -> dict[str, Named]:
        keys = self._spellings("keyword", lambda cell: clean_text(cell, 200).casefold())
        keywords = self._as_planned(
            among(Keyword.objects.values("id", "key", "phrase", "scope"), "key", keys), "keyword"
        )
        return {
            one["key"]: Named("keyword", one["key"], one.get("id"), one["phrase"], one["scope"] == "national")
            for one in keywords
        }

    @cached_property
    def _localities(self) -> KnownLocalities:
        return KnownLocalities(changed_localities(self._plan) or (stored_localities if self._cells is None else None))

    def _named(self, name: str) -> list[Values]:
        return self._localities.named(name) if comparable_name(name) else []


def _town(locality: Values) -> str:
    return f"{locality['name']}, {locality['state']}".removesuffix(", ")


def _is_in_state(locality: Values, state: str) -> bool:
    spellings = state, clean_state(state, locality.get("country") or "US")
    return locality["state"].casefold() in map(str.casefold, spellings)
