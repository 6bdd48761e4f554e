"""Refuses a sync that would retire too much of a table, because its usual cause is a file that was cut off."""

from decimal import Decimal

from django.db.models import QuerySet

from ..bulk import among
from ..errors import CannotImport
from ..models import Branch, Customer, Directory, Keyword, Locality, Text
from .plan import ImportPlan


class TooManyRetired(CannotImport):
    """The import is over its limit. `plan` is what it would have done."""

    def __init__(self, message: str, plan: ImportPlan) -> None:
        super().__init__(message)
        self.plan = plan


def _in_use() -> dict[str, tuple[str, QuerySet]]:
    """Return, by kind, what a message calls the rows that a sync could retire, and those rows."""
    active = Customer.Status.ACTIVE
    return {
        "customer": ("active customers", Customer.objects.filter(status=active)),
        "branch": ("open branches", Branch.objects.filter(status=Branch.Status.OPEN, customer__status=active)),
        "directory": ("directories", Directory.objects.exclude(status=Directory.Status.RETIRED)),
        # An implied keyword only follows the customers that name it.
        "keyword": ("keywords", Keyword.objects.filter(implied=False).exclude(status=Keyword.Status.RETIRED)),
        "locality": ("active localities", Locality.objects.filter(active=True)),
        "text": ("texts", Text.objects.all()),
    }


def check_retirements(plan: ImportPlan, percent: Decimal) -> None:
    """Raise `TooManyRetired` if the plan retires more than `percent` of the rows that any one table has in use."""
    retired: dict[str, set[int | None]] = {kind: set() for kind in _in_use()}
    for edit in plan.edits:
        # In a file of branches a customer is not retired itself, but quits because all its branches are.
        if edit.action == "retired" or (edit.kind == "customer" and edit.new.get("went_missing")):
            retired[edit.kind].add(edit.row_id)
    # One chain can have more branches than all the other customers together.
    retired["branch"].update(among(Branch.objects.values_list("id", flat=True), "customer", retired["customer"]))

    shares = []
    for kind, (name, rows) in _in_use().items():
        count = sum(1 for _ in among(rows.values_list("id"), "id", retired[kind]))
        if count and count * 100 > percent * (total := rows.count()):
            shares.append(f"{count:,} of the {total:,} {name} ({count / total:.1%})")
    if shares:
        raise TooManyRetired(
            f"Nothing was written, because this would retire {' and '.join(shares)}, and --max-retire allows "
            f"{percent:f}%. If a file was cut off, import the whole file. If they have really left, raise the limit.",
            plan,
        )
