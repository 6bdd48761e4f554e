"""Loads the stored sites and keywords that a few rows concern, through indexes alone."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..bulk import Values, among
from ..domains import clean_domain
from ..errors import InvalidValue
from ..importing.keywords import load_keywords
from ..importing.stored_sites import load_sites
from ..models import Category, Site
from ..pages_urls import domains_over
from ..values import clean_text


class Related(NamedTuple):
    """A part of the catalogue, in the shape in which the importer has the whole."""

    sites: list[Values]
    keywords: dict[str, Values]  # By key. A category that the rows or their sites have is there in full.


def site_ids(kind: str, keys: Collection[str]) -> dict[str, int]:
    """Return the row ids of the customers or directories that have these keys."""
    return dict(among(Site.objects.filter(kind=kind).values_list("key", "id"), "key", keys))


def load_related(
    row_ids: Collection[int], addresses: Iterable[str], phrases: Iterable[str], categories: Iterable[str]
) -> Related:
    """Load these sites, those that may have a claim to these web addresses, and the keywords that they all need.

    The last three arguments are cells as they were typed. What cannot be read in them is refused elsewhere.
    """
    domains = {domain for address in addresses for domain in _domains_of(address)}
    row_ids = {*row_ids, *among(Site.objects.values_list("id", flat=True), "domain", domains)}

    def members(relation: str, column: str) -> set[int]:
        return set(among(getattr(Site, relation).through.objects.values_list(column, flat=True), "site", row_ids))

    category_ids = members("categories", "category_id")
    if names := {item.lower() for item in _items_in(categories)}:
        # Databases differ on the letter case of other alphabets, so the names are compared here. There are few.
        category_ids |= {row_id for row_id, name in Category.objects.values_list("id", "name") if name.lower() in names}
    keywords = (
        load_keywords("key", {item.casefold() for item in _items_in(phrases)})
        | load_keywords("id", members("keywords", "keyword_id"))
        | load_keywords("category", category_ids)
    )
    return Related(load_sites(keywords, row_ids) if row_ids else [], keywords)


def _domains_of(address: str) -> list[str]:
    try:
        return domains_over(clean_domain(address))
    except InvalidValue:
        return []


def _items_in(cells: Iterable[str]) -> Iterator[str]:
    """Yield each phrase or name that the cells may hold, whether a semicolon is part of one or separates two."""
    for cell in cells:
        for item in cell.split("|"):
            for text in {item, *item.split(";")}:
                with suppress(InvalidValue):
                    yield clean_text(text, 200)
