"""Writes an import's plan to the database."""

from collections.abc import Callable, Sequence

from django.db import models

from .. import bulk
from ..history import Journal
from ..models import Branch, Category, Customer, Keyword, Locality, OptOut, Site
from ..models.places import indexed_name
from ..redirects import Move, move_domains, move_homes, move_slugs
from .branch_values import BRANCH_VALUES
from .plan import Edit, ImportPlan
from .texts import apply_texts

# The values of an edit that refer to other tables, and so are not columns of its own.
RELATIONS = frozenset({"category", "categories", "keywords", "opt_out", "localities", "locality_keys"})


def apply_plan(plan: ImportPlan, journal: Journal) -> None:
    """Write the plan and its history. Call this inside `history.writing`, in the transaction that made the plan."""
    localities = [edit for edit in plan.edits if edit.kind == "locality"]
    keywords = [edit for edit in plan.edits if edit.kind == "keyword"]
    sites = [edit for edit in plan.edits if edit.kind in Site.Kind.values]
    branches = [edit for edit in plan.edits if edit.kind == "branch"]
    category_ids = _ensure_categories([*keywords, *sites], plan.category_spellings)

    _write_rows(Locality, localities, category_ids)
    move_slugs(Locality, _moves(localities, "slug"))

    _write_rows(Keyword, keywords, category_ids)
    move_slugs(Keyword, _moves(keywords, "slug"))

    _write_rows(Site, sites, category_ids)
    customer_ids = _write_branches(branches + _sole_branch_edits(sites), sites)
    move_domains(_moves(sites, "domain"), [edit.new["domain"] for edit in sites if edit.action == "added"])
    moving = [edit for edit in sites if not edit.new.keys().isdisjoint(("domain", "pages_url"))]
    move_homes({edit.row_id: edit.old for edit in moving if edit.row_id})
    _write_lists(sites, "categories", "category_id", category_ids)
    if any("keywords" in edit.new for edit in sites):
        keys = {key for edit in sites for key in edit.new.get("keywords", ())}
        _write_lists(sites, "keywords", "keyword_id", bulk.ids_by_key(Keyword.objects.all(), keys))
    _write_opt_outs(sites)

    for country, count in plan.gazetteer_towns.items():
        journal.record(
            "locality", None, "The built-in gazetteer", "added", {}, {"country": country, "localities": count}
        )
    for edit in (edit for edit in plan.changes if edit.kind != "text"):
        customer_id = customer_ids.get(edit.customer_key)
        journal.record(edit.kind, edit.row_id, edit.label, edit.action, edit.old, edit.new, customer_id)
    apply_texts(plan, journal)
    plan.applied = True


def _ensure_categories(edits: Sequence[Edit], spellings: dict[str, str]) -> dict[str, int]:
    """Create the new categories that the edits name, and return the ids of categories by lower-case name."""
    names = {edit.new["category"] for edit in edits if edit.new.get("category")}
    names.update(name for edit in edits for name in edit.new.get("categories", ()))
    if not names:
        return {}
    known = {name.lower() for name in Category.objects.values_list("name", flat=True)}
    bulk.insert(Category, [{"name": spellings.get(name, name)} for name in sorted(names - known)])
    return {name.lower(): row_id for name, row_id in Category.objects.values_list("name", "id")}


def _write_rows(model: type[models.Model], edits: Sequence[Edit], category_ids: dict[str, int]) -> None:
    """Update and insert the rows of one model, and give each added row's edit its new id."""
    _update(model, {edit.row_id: _columns(edit, category_ids) for edit in edits if edit.row_id is not None})
    _insert(model, edits, lambda edit: _columns(edit, category_ids))


def _insert(model: type[models.Model], edits: Sequence[Edit], columns: Callable[[Edit], bulk.Values]) -> None:
    """Insert the rows that the edits add, and give each such edit its new id."""
    # Rows are added in the order of their keys, so that even their ids do not depend on the order of the file.
    added = [edit for edit in edits if edit.row_id is None]
    added.sort(key=lambda edit: (edit.kind, edit.customer_key, edit.key))
    if added:
        last_id = bulk.last_id(model)
        bulk.insert(model, [columns(edit) for edit in added])
        new_ids = model._base_manager.filter(id__gt=last_id).order_by("id").values_list("id", flat=True)
        for edit, row_id in zip(added, new_ids, strict=True):
            edit.row_id = row_id


def _sole_branch_edits(sites: Sequence[Edit]) -> list[Edit]:
    """Return, as edits of their own, the values that customers' edits hold for their one branch."""
    customers = [edit for edit in sites if edit.kind == "customer" and not BRANCH_VALUES.isdisjoint(edit.new)]
    stored_ids = bulk.unless_many([edit.row_id for edit in customers if edit.action != "added"])
    branch_ids = dict(bulk.among(Branch.objects.values_list("customer_id", "id"), "customer", stored_ids))
    edits = []
    for edit in customers:
        values = {name: value for name, value in edit.new.items() if name in BRANCH_VALUES}
        branch_id = branch_ids.get(edit.row_id)  # A new customer has no branch yet.
        edits.append(Edit("branch", "", edit.label, edit.action, branch_id, {}, values, edit.key))
    return edits


def _write_branches(edits: Sequence[Edit], sites: Sequence[Edit]) -> dict[str, int]:
    """Update and insert branches, with the towns that they name. Return the ids of their customers, by key."""
    customer_ids = {site.key: site.row_id for site in sites if site.kind == "customer" and site.row_id}
    customer_ids |= bulk.ids_by_key(Customer.objects.all(), {edit.customer_key for edit in edits} - customer_ids.keys())
    changes: dict[int, bulk.Values] = {}
    for edit in edits:  # A customer's one branch can have two edits: of its standing, and from the customer's row.
        if edit.row_id is not None:
            changes.setdefault(edit.row_id, {}).update(_columns(edit, {}))
    bulk.update(Branch, changes)
    _insert(Branch, edits, lambda edit: _columns(edit, {}) | {"customer_id": customer_ids[edit.customer_key]})

    named = {edit.row_id: edit.new["locality_keys"] for edit in edits if "locality_keys" in edit.new}
    if named:
        memberships = Branch.localities.through
        locality_ids = bulk.ids_by_key(Locality.objects.all(), {key for keys in named.values() for key in keys})
        bulk.delete(memberships.objects.all(), "branch_id", named)
        rows = [{"branch_id": row_id, "locality_id": locality_ids[key]} for row_id in named for key in named[row_id]]
        bulk.insert(memberships, rows)
    return customer_ids


def _columns(edit: Edit, category_ids: dict[str, int]) -> bulk.Values:
    """Return the edit's new values for the columns of its own table."""
    values = {name: value for name, value in edit.new.items() if name not in RELATIONS}
    if edit.kind == "customer":
        values = {name: value for name, value in values.items() if name not in BRANCH_VALUES}
    if edit.kind == "locality" and "name" in values:
        values["indexed_name"] = indexed_name(values["name"])
    if "category" in edit.new:
        values["category_id"] = category_ids.get(edit.new["category"])
    return values


def _update(model: type[models.Model], changes: dict[int, bulk.Values]) -> None:
    """Update rows by id, even if some of them swap keys or domains."""
    # Databases check uniqueness row by row, so each unique value that changes is first set to a placeholder.
    # A placeholder starts with a tab, which no cleaned value holds.
    placeholders: dict[int, bulk.Values] = {
        row_id: {name: f"\t{row_id}" for name in ("key", "domain") if name in values}
        for row_id, values in changes.items()
    }
    bulk.update(model, placeholders)
    bulk.update(model, changes)


def _moves(edits: Sequence[Edit], column: str) -> list[Move]:
    """Return a move for each stored row whose value in `column` changes."""
    return [
        Move(edit.row_id, edit.old[column], edit.new[column]) for edit in edits if edit.row_id and column in edit.old
    ]


def _write_lists(sites: Sequence[Edit], relation: str, column: str, ids_by_name: dict[str, int]) -> None:
    """Replace the categories or the keywords (`relation`) of each site for which they changed."""
    memberships = getattr(Site, relation).through
    outdated_sites = [edit.row_id for edit in sites if edit.old.get(relation)]
    bulk.delete(memberships.objects.all(), "site_id", outdated_sites)
    rows = [
        {"site_id": edit.row_id, column: ids_by_name[name]} for edit in sites for name in edit.new.get(relation, ())
    ]
    bulk.insert(memberships, rows)


def _write_opt_outs(sites: Sequence[Edit]) -> None:
    """Replace the imported opt-out of each customer for which it changed. Those that staff made are left alone."""
    outdated_customers = [edit.row_id for edit in sites if edit.old.get("opt_out")]
    bulk.delete(OptOut.objects.filter(source=OptOut.Source.IMPORT), "customer_id", outdated_customers)
    rows = [
        {"customer_id": edit.row_id, "direction": edit.new["opt_out"], "source": OptOut.Source.IMPORT.value}
        for edit in sites
        if edit.new.get("opt_out")
    ]
    bulk.insert(OptOut, rows)
