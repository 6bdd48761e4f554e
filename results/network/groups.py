"""Keywords, towns and directories: how each is named, listed and paused."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from directories.bulk import IN_LIST_LIMIT
from directories.models import Directory, Keyword, Locality
from links.arrays import Flags, Ints, among

from .summary import Earnings, Summary

HEADINGS = {
    "visits": "Visits",
    "taps": "Taps",
    "enquiries": "Enquiries",
    "arrivals": "Sent to customers",
    "clicks": "Search clicks",
    "pages": "Pages",
    "crawled": "Crawled",
}


@dataclass(frozen=True)
class Group:
    """One of the three kinds of catalogue row that the Results screen compares."""

    name: str
    singular: str
    model: Any
    name_fields: tuple[str, ...]  # Joined by commas, they name a row. The first is searched.
    status_field: str
    active: str | bool
    paused: str | bool
    why_needed: str  # See `results.network.needed`.

    @property
    def permission(self) -> str:
        """The permission that pausing takes."""
        return f"directories.change_{self.model._meta.model_name}"

    def columns(self, summary: Summary) -> list[str]:
        """Return the columns of `Earnings` for which there are data."""
        is_directory = self.model is Directory  # Its pages have no enquiry form.
        lacks = {"arrivals": not is_directory, "enquiries": is_directory, "clicks": not summary.has_search}
        return [column for column in HEADINGS if not lacks.get(column)]

    def in_batches(self, row_ids: Ints) -> Iterator[QuerySet[Any]]:
        for start in range(0, len(row_ids), IN_LIST_LIMIT):
            yield self.model.objects.filter(pk__in=row_ids[start : start + IN_LIST_LIMIT].tolist())

    def is_active(self, row_ids: Ints) -> Flags:
        """Tell which rows are active now. The others keep their pages only until the next build."""
        others = self.model.objects.exclude(**{self.status_field: self.active}).values_list("pk", flat=True)
        return ~among(row_ids, np.array(list(others), np.int64))

    def matches(self, row_ids: Ints, words: str) -> Flags:
        found = self.model.objects.filter(**{f"{self.name_fields[0]}__icontains": words})
        return among(row_ids, np.array(list(found.values_list("pk", flat=True)), np.int64))

    def described(self, rows: Earnings) -> list[dict[str, Any]]:
        """Return each row's columns, with its "name", "key" and "is_active" from today's catalogue."""
        catalogue = {
            pk: {"key": key, "is_active": status == self.active, "name": ", ".join(filter(None, name))}
            for batch in self.in_batches(rows.id)
            for pk, key, status, *name in batch.values_list("pk", "key", self.status_field, *self.name_fields)
        }
        described = [dict(zip(rows.columns(), row, strict=True)) for row in rows.tuples()]
        return [row | catalogue[row["id"]] for row in described if row["id"] in catalogue]


GROUPS = {
    group.name: group
    for group in [
        Group(
            name="keywords",
            singular="keyword",
            model=Keyword,
            name_fields=("phrase",),
            status_field="status",
            active="active",
            paused="paused",
            why_needed="a customer has no better keyword",
        ),
        Group(
            name="towns",
            singular="town",
            model=Locality,
            name_fields=("name", "state"),
            status_field="active",
            active=True,
            paused=False,
            why_needed="a branch’s own or nearest town",
        ),
        Group(
            name="directories",
            singular="directory",
            model=Directory,
            name_fields=("name",),
            status_field="status",
            active="active",
            paused="paused",
            why_needed="a customer is pinned on it",
        ),
    ]
}
