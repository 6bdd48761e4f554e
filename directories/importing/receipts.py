"""Imports an upload at most once, and remembers what came of it."""

import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from ..history import lock_catalogue
from ..models import ImportReceipt
from ..uploads import KEPT_SECONDS
from . import import_sheets
from .failures import explaining_failures
from .files import Sheet
from .plan import Problem, Tally


class ImportOutcome(NamedTuple):
    """What a finished import did."""

    tallies: list[Tally]
    errors: list[Problem]
    warnings: list[Problem]


def outcome_of(token: uuid.UUID) -> ImportOutcome | None:
    """Return what importing this upload did, or `None` if it has not been imported."""
    receipt = ImportReceipt.objects.filter(token=token).first()
    if not receipt:
        return None
    return ImportOutcome(
        [Tally(*values) for values in receipt.outcome["tallies"]],
        [Problem(*values) for values in receipt.outcome["errors"]],
        [Problem(*values) for values in receipt.outcome["warnings"]],
    )


def import_once(token: uuid.UUID, sheets: Sequence[Sheet], user: str, *, previewed: str, **flags: Any) -> bool:
    """Import an upload's valid rows and save its receipt. Return whether this call imported it.

    It does not if another call has, or if the import would no longer do what was `previewed`. The `flags`
    are those of `import_sheets`.
    """
    with explaining_failures(), transaction.atomic():
        lock_catalogue()  # The second request of a double click waits here, and then finds the first one's receipt.
        if ImportReceipt.objects.filter(token=token).exists():
            return False
        plan = import_sheets(sheets, user, skip_invalid=True, keep_gazetteer=True, previewed=previewed, **flags)
        if plan.applied:
            outcome = ImportOutcome(plan.tallies(), _storable(plan.errors), _storable(plan.warnings))
            ImportReceipt.objects.filter(at__lt=timezone.now() - timedelta(seconds=KEPT_SECONDS)).delete()
            ImportReceipt.objects.create(token=token, outcome=outcome._asdict())
    return plan.applied


def _storable(problems: list[Problem]) -> list[Problem]:
    """Drop the NULs that a cause may quote from a file, because PostgreSQL cannot store them."""
    return [problem._replace(cause=problem.cause.replace("\0", "")) for problem in problems]
