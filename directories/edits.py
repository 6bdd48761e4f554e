"""Writes what staff change through a form or an action. Each change is recorded and sends `catalogue_changed`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db import models, transaction

from . import bulk, stored_images
from .branches import branch_time_zone, customer_status, is_on_domain
from .domains import RELEASED
from .history import Author, Journal, lock_catalogue, writing
from .models import Branch, Category, Customer, Exclusion, Keyword, Locality, OptOut, Pin, Site, Switches, Text
from .profiles.images import WebImage
from .redirects import Move, move_domains, move_homes, move_slugs
from .slugs import assign_slugs, keyword_claim, locality_claim

StaffRule = OptOut | Exclusion | Pin | Text  # What staff may delete.
CatalogueRow = Site | Branch | Keyword | Locality | Category | StaffRule | Switches
Lists = Mapping[str, Collection[models.Model]]  # New members for a row's many-to-many fields, by field.

# Staff chose the status, so returning to a file does not undo it, and no hold delays it.
STAFF_DECIDED: bulk.Values = {"went_missing": False, "withdrawal_held": False}


class BranchOutcome(NamedTuple):
    """What closing or reopening did: the branches that changed, and the customers whose status followed."""

    branches: list[Branch]
    customers: list[Customer]


def save(row: CatalogueRow, author: Author, lists: Lists | None = None) -> None:
    """Add or change a valid row."""
    with writing(author) as journal:
        _save(journal, row, lists or {})


def save_with_branch(customer: Customer, lists: Lists, branch: Branch, branch_lists: Lists, author: Author) -> None:
    """Add or change a customer and one of its branches together."""
    with writing(author) as journal:
        _save(journal, customer, lists)
        branch.customer = customer
        if branch.pk:  # Making the customer active may have reopened it.
            branch.refresh_from_db(fields=["status", *STAFF_DECIDED])
        _save_row(journal, branch, branch_lists)


def _save(journal: Journal, row: CatalogueRow, lists: Lists) -> None:
    """Save a row, and keep a customer's status in step with those of its branches."""
    if isinstance(row, Branch):
        had_open = _with_an_open_branch([row.customer_id])
        _save_row(journal, row, lists)
        _follow_branches(journal, [row.customer_id], had_open)
        return
    if isinstance(row, Site) and row.pk and row.kind == Site.Kind.CUSTOMER and row.status == Site.Status.ACTIVE:
        _reopen_for_return(journal, Customer.objects.filter(pk=row.pk))
        statuses = Branch.objects.filter(customer=row.pk).values_list("status", flat=True).distinct()
        row.status = customer_status(row.status, statuses)
    _save_row(journal, row, lists)


def _save_row(journal: Journal, row: CatalogueRow, lists: Lists) -> None:
    stored = _stored(row)
    old = _history_values(stored) if stored else {}
    if isinstance(row, Keyword):
        row.key = row.phrase.casefold()
        row.implied = False  # It now stays even when no customer names it.
    if isinstance(row, Branch):
        row.time_zone = branch_time_zone(vars(row))
    if isinstance(row, Keyword | Locality):
        _give_slug(row, stored)
    elif isinstance(row, Site | Branch) and row.status != old.get("status"):
        for name, value in STAFF_DECIDED.items():
            setattr(row, name, value)
    elif isinstance(row, OptOut) and _history_values(row) != old:
        row.source = OptOut.Source.STAFF  # An empty cell in a file must not lift what staff have decided.
    row.save()
    for name, members in lists.items():
        if name == "keywords":
            _ensure_keywords(journal, row, members)
        getattr(row, name).set(members)
    if isinstance(row, Site) and row.domain != old.get("domain"):
        moves = [Move(row.pk, old["domain"], row.domain)] if stored else []
        move_domains(moves, newly_held=[row.domain])
        if stored:
            _drop_web_pages(journal, with_page_on(row, stored.domain))
    if isinstance(row, Site) and (row.domain, row.pages_url) != (old.get("domain"), old.get("pages_url")):
        move_homes({row.pk: old})

    if stored:
        _record_change(journal, row, stored, old)
    else:
        _record(journal, row, "added", {}, _history_values(row))


def with_page_on(customer: Site, domain: str) -> list[Branch]:
    """Return the customer's branches whose web page is on `domain`. They lose it when the customer leaves that."""
    branches = Branch.objects.filter(customer=customer.pk).exclude(web_page="").select_related("customer")
    return [branch for branch in branches if is_on_domain(branch.web_page, domain)]


def _drop_web_pages(journal: Journal, branches: list[Branch]) -> None:
    bulk.update(Branch, {branch.pk: {"web_page": ""} for branch in branches})
    for branch in branches:
        _record(journal, branch, "changed", {"web_page": branch.web_page}, {"web_page": ""})


def _stored(row: CatalogueRow) -> Any:
    """Return the row as the database has it, or None if it is new."""
    if isinstance(row, Switches):
        return Switches.load()  # They have values before they have a row.
    return type(row)._base_manager.filter(pk=row.pk).first() if row.pk else None


def _ensure_keywords(journal: Journal, customer: Any, keywords: Iterable[Any]) -> None:
    """Store the new keywords that a customer is given, and revive the retired ones, as an import does."""
    had = set(customer.keywords.values_list("pk", flat=True))
    for keyword in keywords:
        if not keyword.pk:
            _give_slug(keyword, None)
            keyword.save()
            _record(journal, keyword, "added", {}, _history_values(keyword))
        elif keyword.pk not in had and keyword.status == Keyword.Status.RETIRED:
            keyword.status = Keyword.Status.ACTIVE
            keyword.save(update_fields=["status"])
            _record(journal, keyword, "changed", {"status": "retired"}, {"status": "active"})


def _record_change(journal: Journal, row: CatalogueRow, stored: Any, old: bulk.Values) -> None:
    """Record the fields in which the saved `row` differs from `stored`, whose values were `old`."""
    new = _history_values(row)
    changed = [name for name in new if new[name] != old[name]]
    if not changed:
        return
    _record(journal, row, "changed", {name: old[name] for name in changed}, {name: new[name] for name in changed})
    if isinstance(row, StaffRule) and stored.customer_id not in (None, row.customer_id):
        _record(journal, stored, "removed", old, {})  # The history of the customer that lost the rule shows it too.


def _give_slug(row: Keyword | Locality, stored: Any) -> None:
    """Give a new or renamed row a slug, and make its former slug redirect."""
    if isinstance(row, Keyword):
        claim = keyword_claim(row.pk, row.key)
        former_claim = keyword_claim(row.pk, stored.key) if stored else None
    else:
        claim = locality_claim(row.pk, row.key, row.name, row.state)
        former_claim = locality_claim(row.pk, row.key, stored.name, stored.state) if stored else None
    if claim != former_claim:
        row.slug = assign_slugs(type(row), [claim])[0]
    if stored and row.slug != stored.slug:
        move_slugs(type(row), [Move(row.pk, stored.slug, row.slug)])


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
        _record(journal, row, "changed", {field: getattr(row, field) for field in changed}, changed)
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
        for rule in bulk.create([OptOut(customer=row, direction=direction) for row in chosen]):
            _record(journal, rule, "added", {}, _history_values(rule))
    return len(chosen)


def remove(rules: models.QuerySet, author: Author) -> int:
    """Delete opt-outs, exclusions, pins or texts. Nothing else in the catalogue is ever deleted."""
    if not issubclass(rules.model, StaffRule):
        raise TypeError(f"{rules.model.__name__} rows are retired, never deleted.")
    with writing(author) as journal:
        related = [field.name for field in rules.model._meta.concrete_fields if field.is_relation]
        removed = list(rules.select_related(*related))
        for rule in removed:
            _record(journal, rule, "removed", _history_values(rule), {})
        bulk.delete(rules.model._base_manager.all(), "pk", [rule.pk for rule in removed])
    return len(removed)


def _history_values(row: CatalogueRow) -> bulk.Values:
    """Return the row's values as the history keeps them: other rows by name, and dates as text."""
    values = {}
    for field in row._meta.concrete_fields:
        is_owner = isinstance(row, Branch) and field.name == "customer"  # The history is that customer's.
        is_derived = isinstance(row, Text) and not field.editable
        if not (field.primary_key or is_owner or is_derived):
            value = getattr(row, field.name)
            values[field.name] = str(value) if isinstance(value, models.Model | date) else value
    for relation in row._meta.many_to_many:
        values[relation.name] = tuple(sorted(map(str, getattr(row, relation.name).all())))
    return values


def _record(journal: Journal, row: CatalogueRow, action: str, old: bulk.Values, new: bulk.Values) -> None:
    if isinstance(row, Site):
        kind, label = row.kind, row.name
    else:
        kind, label = str(row._meta.model_name), str(row)
    journal.record(kind, row.pk, label, action, old, new, getattr(row, "customer_id", None))
