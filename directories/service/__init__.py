"""The one way to write a customer, a branch, an opt-out, a directory, a keyword or a text.

    a file's rows ------ importing reads the cells ---.
    the API's fields --- `write`: the same readers ---+-- candidates -- checks -- plan -- apply, history, withdrawal
    a form's instance -- `save`: cleaned already -----'

From the candidates on, all three run the same code, which is in `importing`. A file is compared with the whole
catalogue, because what it lacks can matter. This package reads only the stored rows that its few rows concern.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import DatabaseError, IntegrityError, transaction

from ..errors import CannotImport
from ..history import Author, lock_catalogue, writing
from ..importing import ImportPlan, check_room_in_page_ids
from ..importing.apply import apply_plan
from ..models import Text
from .drafts import Draft, finish_draft, plan_draft
from .fields import FIELDS
from .opt_outs import OptOutsPlan
from .planning import WritePlan, errors_in, field_problem
from .types import Busy, FieldProblem, FieldValue, NotFound, OptOutsWrite, Refused, RowWrite, Written

__all__ = [
    "FIELDS",
    "Busy",
    "Draft",
    "FieldProblem",
    "FieldValue",
    "NotFound",
    "OptOutsWrite",
    "Refused",
    "RowWrite",
    "Written",
    "check",
    "locked",
    "save",
    "write",
]


def write(rows: Sequence[RowWrite | OptOutsWrite], author: Author, *, dry_run: bool = False) -> list[Written]:
    """Write all the rows in one transaction, and return what became of each. Their order makes no difference.

    If any is wrong, raise `Refused` and write nothing. A dry run makes the same checks, and stops before writing.
    """
    with locked(), writing(author) as journal:
        planned = WritePlan({index: row for index, row in enumerate(rows) if isinstance(row, RowWrite)})
        opt_outs = OptOutsPlan({index: row for index, row in enumerate(rows) if isinstance(row, OptOutsWrite)}, planned)
        planned.raise_problems()
        check_room_in_page_ids(planned.plan)
        if not dry_run:
            apply_plan(planned.plan, journal)
            opt_outs.apply(journal)
        written = planned.written() | opt_outs.written()
    return [written[index] for index in range(len(rows))]


def check(draft: Draft) -> list[FieldProblem]:
    """Return the warnings that saving a form's row would give, or raise `Refused`. Nothing is written."""
    return list(map(field_problem, _checked_plan(draft).warnings))


def save(draft: Draft, author: Author) -> None:
    """Add or change a form's row, or raise `Refused`. Its instances then have their ids and their stored values."""
    with writing(author) as journal:
        former = Text.objects.filter(pk=draft.row.pk).first() if isinstance(draft.row, Text) else None
        plan = _checked_plan(draft)
        apply_plan(plan, journal)
        finish_draft(draft, plan, journal, former)


def _checked_plan(draft: Draft) -> ImportPlan:
    plan = plan_draft(draft)
    if problems := errors_in(plan):
        raise Refused(problems)
    return plan


@contextmanager
def locked() -> Iterator[None]:
    """Keep other writers out of the catalogue for one transaction, so that what the block reads stays true.

    Raise `Busy` if the database or the lock cannot be had, and `Refused` if the database rejects a row.
    """
    try:
        with transaction.atomic():
            lock_catalogue()
            yield
    except CannotImport as refusal:
        raise Refused([FieldProblem(0, "", str(refusal))]) from None
    except IntegrityError as error:
        # SQL Server's usual collations see one id where this code sees two that differ in letter case.
        cause = "the database has another row with this id or domain, perhaps in another letter case"
        raise Refused([FieldProblem(0, "", cause)]) from error
    except DatabaseError as error:
        raise Busy("The catalogue is busy or its database does not answer, so nothing was saved. Try again.") from error
