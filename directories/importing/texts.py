"""Compares the texts file with what is stored, and writes the differences.

A text is known by its *scope*: its site, keyword and locality. Any of the three may arrive in the same import.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from common.domains import display_domain
from common.sql import read_rows

from .. import bulk
from ..bulk import Values
from ..errors import CannotImport
from ..history import Journal
from ..models import Site, Text
from ..models.texts import hosts_of_text, text_key, text_label
from ..page_texts import MAX_TEXTS, TOO_MANY_TEXTS, clean_page_text, text_warnings
from .plan import Edit, ImportPlan, Problem
from .rows import IncomingRow, accepted, clean_rows, refuse_repeats, report_refused
from .sheets import Sheet
from .text_scopes import ANY, Named, ScopeFinder

SCOPE_COLUMNS = ("site", "keyword", "locality")
Scope = tuple[Named, ...]  # In the order of those columns.


@dataclass(slots=True)
class TextEdit(Edit):
    """A text to add, change or remove. One that is `retired` is deleted, and the history keeps its words."""

    scope: Scope = ()
    text: str = ""  # The words that it will have.


def plan_texts(plan: ImportPlan, sheets: Sequence[Sheet], sync: bool) -> None:
    """Add to the plan what the texts files change. Call this once the plan has the other tables' edits."""
    if sum(len(sheet.table.rows) for sheet in sheets) > MAX_TEXTS:
        raise CannotImport(f"{sheets[0].name}: it has too many rows. {TOO_MANY_TEXTS}")
    rows = clean_text_rows(sheets, ScopeFinder(plan), sync)
    report_refused(plan, "text", rows)

    unmentioned: dict[str, Values] = {
        stored["key"]: stored for stored in read_rows(Text.objects.order_by("id"), "id", "key", "text")
    }
    count = len(unmentioned)
    for row in accepted(rows):
        stored = unmentioned.pop(stored_key(row), None)
        count += stored is None
        compare_text(plan, row, stored)
    if sync:
        count -= _plan_removals(plan, {stored["id"] for stored in unmentioned.values()}, rows)
    if count > MAX_TEXTS:
        raise CannotImport(TOO_MANY_TEXTS)


def clean_text_rows(
    sheets: Sequence[Sheet], finder: ScopeFinder, sync: bool, may_be_empty: Sequence[str] = ()
) -> list[IncomingRow]:
    """Clean the rows and find their scopes. Refuse those that share one."""
    cleaners = {name: cache(getattr(finder, name)) for name in SCOPE_COLUMNS} | {"text": cache(clean_page_text)}
    rows = clean_rows(sheets, cleaners, sync, may_be_empty)
    for row in rows:
        _mark_any(row)
    refuse_repeats(rows, lambda row: f"text for {_label(_scope_of(row))}", key=_scope_of)
    return rows


def stored_key(row: IncomingRow) -> str:
    """Return the `Text.key` of an accepted row, or "" if some of its scope is new, so that no such text is stored."""
    scope = _scope_of(row)
    has_new_row = any(part.kind and not part.row_id for part in scope)
    return "" if has_new_row else text_key(*(part.row_id for part in scope))


def _mark_any(row: IncomingRow) -> None:
    """Take a column that a sound row lacks to mean any. Then a part with no value is one that could not be read."""
    if row.values or not row.errors:
        row.values = {name: ANY for name in SCOPE_COLUMNS if name not in row.cells} | row.values


def _scope_of(row: IncomingRow) -> Scope:
    """Return a row's scope, or nothing if some of it could not be read."""
    scope = tuple(row.values[name] for name in SCOPE_COLUMNS if name in row.values)
    return scope if len(scope) == len(SCOPE_COLUMNS) else ()


def _label(scope: Scope) -> str:
    return text_label(*(part.label for part in scope))


def _history_values(scope: Scope, text: str) -> Values:
    return {name: part.label for name, part in zip(SCOPE_COLUMNS, scope, strict=True)} | {"text": text}


def compare_text(plan: ImportPlan, row: IncomingRow, stored: Values | None) -> None:
    """Add the edit that an accepted row calls for, if any, with the warnings about its words. No words remove it."""
    scope, text = _scope_of(row), row.values["text"]
    if not text:
        if stored:
            old = _history_values(scope, stored["text"])
            plan.edits.append(TextEdit("text", "", _label(scope), "retired", stored["id"], old, {}, scope=scope))
        return
    if stored and stored["text"] == text:
        plan.unchanged["text"] += 1
        return
    _, keyword, locality = scope
    plan.warnings += map(row.problem, text_warnings(text, keyword.is_national and locality != ANY))
    if stored:
        old, new = {"text": stored["text"]}, {"text": text}
        plan.edits.append(
            TextEdit("text", "", _label(scope), "changed", stored["id"], old, new, scope=scope, text=text)
        )
    else:
        new = _history_values(scope, text)
        plan.edits.append(TextEdit("text", "", _label(scope), "added", None, {}, new, scope=scope, text=text))


def _plan_removals(plan: ImportPlan, row_ids: set[int], rows: Sequence[IncomingRow]) -> int:
    """Plan to remove these texts, except those that a refused row may mean. Return how many are removed."""
    if not row_ids:
        return 0
    # By the columns of a refused row that could be read, the row ids that they hold. A new row has none to match.
    meant: dict[tuple[str, ...], set[tuple[int | None, ...]]] = {}
    for row in rows:
        known = {name: row.values[name] for name in SCOPE_COLUMNS if name in row.values}
        if row.errors and all(part.row_id or part == ANY for part in known.values()):
            meant.setdefault(tuple(known), set()).add(tuple(part.row_id for part in known.values()))

    removed = 0
    columns = "site__kind", "site__key", "site__domain", "keyword__phrase", "locality__name", "locality__state"
    for stored in Text.objects.order_by("id").values("id", "text", *SCOPE_COLUMNS, *columns):
        is_meant = any(tuple(stored[name] for name in names) in found for names, found in meant.items())
        if stored["id"] in row_ids and not is_meant:
            scope = _stored_scope(dict(stored))
            old = _history_values(scope, stored["text"])
            plan.edits.append(TextEdit("text", "", _label(scope), "retired", stored["id"], old, {}, scope=scope))
            removed += 1
    if removed < len(row_ids):
        cause = f"{len(row_ids) - removed:,} stored text(s) are kept, because a refused row may mean them"
        plan.warnings.append(Problem(rows[0].file, 0, cause))
    return removed


def _stored_scope(stored: Values) -> Scope:
    site = Named(
        stored["site__kind"], "", stored["site"], display_domain(stored["site__domain"] or "") or stored["site__key"]
    )
    keyword = Named("keyword", "", stored["keyword"], stored["keyword__phrase"])
    locality = Named("locality", "", stored["locality"], f"{stored['locality__name']}, {stored['locality__state']}")
    return tuple(part if part.row_id else ANY for part in (site, keyword, locality))


def apply_texts(plan: ImportPlan, journal: Journal) -> None:
    """Write the plan's texts and their history. The other tables' new rows must have their ids by now."""
    edits = [edit for edit in plan.edits if isinstance(edit, TextEdit)]
    if not edits:
        return
    new_ids = {(edit.kind, edit.key): edit.row_id for edit in plan.edits if edit.action == "added"}
    scopes = [[part.row_id or new_ids.get((part.kind, part.key)) for part in edit.scope] for edit in edits]

    added: list[Values] = []
    changed, removed = {}, []
    for edit, (site, keyword, locality) in zip(edits, scopes, strict=True):
        if edit.action == "retired":
            removed.append(edit.row_id)
            continue
        values: Values = {"key": text_key(site, keyword, locality), "text": edit.text}
        values |= {"site_id": site, "keyword_id": keyword, "locality_id": locality}  # A form can change these.
        values["linked_hosts"] = hosts_of_text(edit.text)
        if edit.row_id:
            changed[edit.row_id] = values
        else:
            added.append(values)
    bulk.delete(Text.objects.all(), "pk", removed)
    bulk.update(Text, changed)
    bulk.insert(Text, sorted(added, key=lambda values: values["key"]))

    ids_by_key = bulk.ids_by_key(Text.objects.all(), [values["key"] for values in added])
    for edit, scope in zip(edits, scopes, strict=True):
        edit.row_id = edit.row_id or ids_by_key[text_key(*scope)]
        action = "removed" if edit.action == "retired" else edit.action
        customer_id = scope[0] if edit.scope[0].kind == Site.Kind.CUSTOMER else None
        journal.record("text", edit.row_id, edit.label, action, edit.old, edit.new, customer_id)
