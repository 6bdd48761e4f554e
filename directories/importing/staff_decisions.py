"""Finds what staff decided about the rows that an import would bring back into use, or into view.

A row does not say who took it out, but its history does.
"""

from collections.abc import Collection

from ..bulk import among
from ..history import IMPORT_SOURCE
from ..models import Branch, Change


def paused_before_retiring(kind: str, row_ids: Collection[int]) -> set[int]:
    """Return those of these retired directories or keywords that were paused until they were retired."""
    changes = _last_changes(kind, row_ids, "status")
    return {row_id for row_id, change in changes.items() if change.old.get("status") == "paused"}


def made_inactive_by_staff(locality_ids: Collection[int]) -> set[int]:
    """Return those of these inactive localities that no import retired."""
    changes = _last_changes("locality", locality_ids, "active")
    return {row_id for row_id, change in changes.items() if change.action != Change.Action.RETIRED}


def hidden_by_staff(branch_ids: Collection[int] | None = None) -> set[int]:
    """Return the branches, of these or of all, whose addresses staff or the API have hidden, and not a file."""
    hidden = dict(among(Branch.objects.filter(hide_address=True).values_list("id", "customer"), "id", branch_ids))
    changes = _last_changes("branch", hidden, "hide_address")
    # What is changed through a customer's own form or row, while it has one branch, is in the customer's entry.
    of_customers = _last_changes("customer", set(hidden.values()), "hide_address")
    for row_id, customer in hidden.items():
        if (change := of_customers.get(customer)) and (row_id not in changes or changes[row_id].pk < change.pk):
            changes[row_id] = change
    return {row_id for row_id, change in changes.items() if not change.source.startswith(IMPORT_SOURCE)}


def _last_changes(kind: str, row_ids: Collection[int], column: str) -> dict[int, Change]:
    """Return, by row id, the latest change that set `column`."""
    changes = among(Change.objects.filter(kind=kind).order_by("id"), "row_id", row_ids)
    return {change.row_id: change for change in changes if column in change.new}
