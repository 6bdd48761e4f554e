"""Every write to the catalogue goes through `writing`: a locked transaction that records what changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from . import bulk
from .models import Change, WriteLock
from .models.history import BOOKKEEPING
from .signals import catalogue_changed

IMPORT_SOURCE = "import of "  # How the source of an import's changes starts, in the history.


@dataclass(frozen=True)
class Author:
    """Who makes a change, and by what means."""

    user: str
    source: str  # Such as "form", or "import of customers.csv".


class Journal:
    """Collects the changes of one transaction, to be saved as `Change` rows."""

    def __init__(self) -> None:
        self.entries: list[bulk.Values] = []

    def record(
        self,
        kind: str,
        row_id: int | None,
        label: str,
        action: str,
        old: bulk.Values,
        new: bulk.Values,
        customer_id: int | None = None,
    ) -> None:
        """Note one change to one row. For an opt-out, exclusion or pin, `customer_id` says whose it is."""
        self.entries.append(
            {
                "kind": kind,
                "row_id": row_id,
                "customer_id": row_id if kind == "customer" else customer_id,
                "label": label[:300],
                "action": str(action),
                "old": _worth_keeping(old, action),
                "new": _worth_keeping(new, action),
            }
        )


def _worth_keeping(values: bulk.Values, action: str) -> bulk.Values:
    """Leave out the importer's bookkeeping, and the empty fields of a row that is added or removed."""
    whole_row = action in ("added", "removed")
    return {
        name: value
        for name, value in values.items()
        if name not in BOOKKEEPING and not (whole_row and value in ("", None, (), [], {}))
    }


def lock_catalogue() -> None:
    """Wait for other writers, and keep them out until the current transaction ends."""
    WriteLock.objects.select_for_update().get_or_create(pk=1)


@contextmanager
def writing(author: Author) -> Iterator[Journal]:
    """Lock the catalogue for one transaction, and yield the journal in which the block records its changes.

    The journal is saved in the same transaction. `catalogue_changed` is sent once that is committed.
    """
    journal = Journal()
    with transaction.atomic():
        lock_catalogue()
        yield journal
        if journal.entries:
            stamp = {"at": timezone.now(), "user": author.user[:150], "source": author.source[:200]}
            bulk.insert(Change, [entry | stamp for entry in journal.entries])
            # Robust, because a listener's failure must not make a committed write look refused.
            transaction.on_commit(lambda: _announce(journal), robust=True)


def _announce(journal: Journal) -> None:
    catalogue_changed.send(sender=Change, changes=journal.entries)


def changes_since(moment: datetime | None) -> QuerySet[Change]:
    """Return the changes made after `moment`, or all of them when it is `None`, newest first."""
    changes = Change.objects.order_by("-at", "-id")
    return changes.filter(at__gt=moment) if moment else changes
