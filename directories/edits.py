"""Writes what staff change through a form or an action. Each change is recorded and sends `catalogue_changed`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db import models, transaction

from . import bulk, stored_images
from .domains import RELEASED
from .history import Author, Journal, lock_catalogue, writing
from .models import Branch, Customer, Keyword, Locality, OptOut, Site, Switches, Text
from .profiles.images import WebImage
from .records import CatalogueRow, StaffRule, add_opt_outs, history_values, record, remove_rules
from .redirects import Move, move_slugs
from .slugs import assign_slugs, locality_claim

Lists = Mapping[str, Collection[Any]]  # New members for a row's many-to-many fields, by field.

# Staff chose the status, so returning to a file does not undo it, and no hold delays it.
STAFF_DECIDED: bulk.Values = {"went_missing": False, "withdrawal_held": False}


class BranchOutcome(NamedTuple):
    """What closing or reopening did: the branches that changed, and the customers whose status followed."""

    branches: list[Branch]
    customers: list[Customer]


def save(row: CatalogueRow, author: Author, lists: Lists | None = None) -> None:
    """Add or change a valid row. The kinds that the API and files also write go through `directories.service`."""
    if isinstance(row, Site | Branch | Keyword | Text):
        from . import service  # It loads the importer, which a start-up should not wait for.

        lists = lists or {}
        town_keys = [town.key for town in lists["localities"]] if "localities" in lists else None
        service.save(service.Draft(row, lists, town_keys=town_keys), author)
        return
    with writing(author) as journal:
        stored = _stored(row)
        old = history_values(stored) if stored else {}
        if isinstance(row, Locality):
            _give_slug(row, stored)
        elif isinstance(row, OptOut) and history_values(row) != old:
            row.source = OptOut.Source.STAFF  # An empty cell in a file must not lift what staff have decided.
        row.save()
        if stored:
            _record_change(journal, row, stored, old)
        else:
            record(journal, row, "added", {}, history_values(row))


def _stored(row: CatalogueRow) -> Any:
    """Return the row as the database has it, or None if it is new."""
    if isinstance(row, Switches):
        return Switches.load()  # They have values before they have a row.
    return type(row)._base_manager.filter(pk=row.pk).first() if row.pk else None


def _record_change(journal: Journal, row: CatalogueRow, stored: Any, old: bulk.Values) -> None:
    """Record the fields in which the saved `row` differs from `stored`, whose values were `old`."""
    new = history_values(row)
    if changed := [name for name in new if new[name] != old[name]]:
        record(journal, row, "changed", {name: old[name] for name in changed}, {name: new[name] for name in changed})
    if isinstance(row, StaffRule) and stored.customer_id != row.customer_id:
        record(journal, stored, "removed", old, {})  # The history of the customer that lost the rule shows it too.


def _give_slug(row: Locality, stored: Locality | None) -> None:
    """Give a new or renamed locality a slug, and make its former slug redirect."""
    claim = locality_claim(row.pk, row.key, row.name, row.state)
    if not stored or claim != locality_claim(row.pk, row.key, stored.name, stored.state):
        [row.slug] = assign_slugs(Locality, [claim])
    if stored and row.slug != stored.slug:
        move_slugs(Locality, [Move(row.pk, stored.slug, row.slug)])


def set_field(rows: models.QuerySet, author: Author, name: str, value: str | bool) -> int:
    """Set a status or a flag on many sites, keywords or localities. Return how many differed.

    A customer whose several branches are all closed is not made active: see `unable_to_return`.
    """
    with writing(author) as journal:
        if rows.model is Customer and value == Site.Status.ACTIVE:
            _reopen_for_return(journal, rows)
            rows = rows.filter(models.Exists(_open_branches()))
        return len(_set_field(journal, rows, name, value))


def _set_field(journal: Journal, rows: models.QuerySet, name: str, value: str | bool) -> list[Any]:
    """Set a field on those rows in which it differs, and return them as they were."""
    values: bulk.Values = {name: value}
    differs = ~models.Q(**values)
    if issubclass(rows.model, Site | Branch):
        values |= STAFF_DECIDED
        differs |= models.Q(withdrawal_held=True)  # Staff's word ends a hold, even if the status stays "quit".
    differing = list(rows.filter(differs))
    bulk.update(rows.model, {row.pk: values for row in differing})
    for row in differing:
        changed = {field: new for field, new in values.items() if getattr(row, field) != new}
        record(journal, row, "changed", {field: getattr(row, field) for field in changed}, changed)
    return differing


def set_branch_status(branches: models.QuerySet, author: Author, status: str) -> BranchOutcome:
    """Close or reopen many branches. A customer quits with its last open branch, and returns with its first."""
    with writing(author) as journal:
        customer_ids = set(branches.values_list("customer", flat=True))
        had_open = _with_an_open_branch(customer_ids)
        changed = _set_field(journal, branches.select_related("customer"), "status", status)
        return BranchOutcome(changed, _follow_branches(journal, customer_ids, had_open))


def unable_to_return(customers: models.QuerySet) -> models.QuerySet:
    """Return those customers that cannot be made active until staff say which of their branches is to reopen."""
    return customers.exclude(models.Exists(_open_branches())).exclude(pk__in=_to_reopen(customers).values("customer"))


def _open_branches() -> models.QuerySet:
    """Return a subquery for the open branches of the outer query's customer."""
    return Branch.objects.filter(customer=models.OuterRef("pk"), status=Branch.Status.OPEN)


def _to_reopen(customers: models.QuerySet) -> models.QuerySet:
    """Return the branches that reopen when these customers are made active: those that are a customer's only one."""
    siblings = Branch.objects.filter(customer=models.OuterRef("customer")).exclude(pk=models.OuterRef("pk"))
    closed = Branch.objects.filter(customer__in=customers.values("pk"), status=Branch.Status.CLOSED)
    return closed.exclude(models.Exists(siblings))


def _reopen_for_return(journal: Journal, customers: models.QuerySet) -> None:
    _set_field(journal, _to_reopen(customers).select_related("customer"), "status", Branch.Status.OPEN.value)


def _in_batches(row_ids: Collection[int]) -> Iterable[list[int]]:
    ordered = sorted(row_ids)
    return (ordered[start : start + bulk.IN_LIST_LIMIT] for start in range(0, len(ordered), bulk.IN_LIST_LIMIT))


def _with_an_open_branch(customer_ids: Collection[int]) -> set[int]:
    found: set[int] = set()
    for batch in _in_batches(customer_ids):
        found.update(
            Customer.objects.filter(models.Exists(_open_branches()), pk__in=batch).values_list("pk", flat=True)
        )
    return found


def _follow_branches(journal: Journal, customer_ids: Collection[int], had_open: set[int]) -> list[Customer]:
    """Change the status of each customer that has lost its last open branch or gained its first. Return them."""
    has_open = _with_an_open_branch(customer_ids)
    followed = []
    for batch in _in_batches(had_open - has_open):
        followed += _set_field(journal, Customer.objects.filter(pk__in=batch), "status", Site.Status.QUIT.value)
    for batch in _in_batches(has_open - had_open):
        with_domain = Customer.objects.filter(pk__in=batch).exclude(domain__endswith=RELEASED)
        followed += _set_field(journal, with_domain, "status", Site.Status.ACTIVE.value)
    return followed


def keep_images(uploads: Iterable[Sequence[WebImage]]) -> None:
    """Store uploads, each given as its sizes. That changes no site, so it has no history."""
    with transaction.atomic():
        lock_catalogue()
        for sizes in uploads:
            stored_images.store(sizes)


def opt_out(customers: models.QuerySet, author: Author, direction: str, today: date) -> int:
    """Opt customers out of all directories until further notice. Return how many were not already."""
    with writing(author) as journal:
        standing = OptOut.objects.in_force(today).filter(
            direction__in=[direction, "both"], directory=None, ends_on=None, source=OptOut.Source.STAFF
        )
        chosen: list[Customer] = list(customers.exclude(pk__in=standing.values("customer_id")))
        add_opt_outs(journal, [OptOut(customer=row, direction=direction) for row in chosen])
    return len(chosen)


def remove(rules: models.QuerySet, author: Author) -> int:
    """Delete opt-outs, exclusions, pins or texts. Nothing else in the catalogue is ever deleted."""
    if not issubclass(rules.model, StaffRule):
        raise TypeError(f"{rules.model.__name__} rows are retired, never deleted.")
    with writing(author) as journal:
        related = [field.name for field in rules.model._meta.concrete_fields if field.is_relation]
        removed = list(rules.select_related(*related))
        remove_rules(journal, removed)
    return len(removed)
