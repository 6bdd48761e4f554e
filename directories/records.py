"""Writes the history of model instances, and adds and removes the rules that staff and the API set."""

from collections.abc import Sequence
from datetime import date

from django.db import models

from . import bulk
from .history import Journal
from .models import Branch, Category, Exclusion, Keyword, Locality, OptOut, Pin, Site, Switches, Text

StaffRule = OptOut | Exclusion | Pin | Text  # What staff may delete.
CatalogueRow = Site | Branch | Keyword | Locality | Category | StaffRule | Switches


def history_values(row: CatalogueRow) -> bulk.Values:
    """Return the row's values as the history keeps them: other rows by name, and dates as text."""
    if isinstance(row, Text):
        site = (row.site.display_domain or row.site.key) if row.site else ""
        return {"site": site, "keyword": str(row.keyword or ""), "locality": str(row.locality or ""), "text": row.text}
    values = {}
    for field in row._meta.concrete_fields:
        if not field.primary_key:
            value = getattr(row, field.name)
            values[field.name] = str(value) if isinstance(value, models.Model | date) else value
    return values


def record(journal: Journal, row: CatalogueRow, action: str, old: bulk.Values, new: bulk.Values) -> None:
    if isinstance(row, Site):
        kind, label = row.kind, row.name
    else:
        kind, label = str(row._meta.model_name), str(row)
    journal.record(kind, row.pk, label, action, old, new, getattr(row, "customer_id", None))


def add_opt_outs(journal: Journal, opt_outs: list[OptOut]) -> None:
    for rule in bulk.create(opt_outs):
        record(journal, rule, "added", {}, history_values(rule))


def remove_rules(journal: Journal, rules: Sequence[StaffRule]) -> None:
    """Delete rules of one kind."""
    for rule in rules:
        record(journal, rule, "removed", history_values(rule), {})
    if rules:
        bulk.delete(type(rules[0])._base_manager.all(), "pk", [rule.pk for rule in rules])
