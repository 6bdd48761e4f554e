"""Tells when a catalogue has changed only in what pages show, so that no page or link can come, go or move."""

from dataclasses import fields

import numpy as np

from links.graph.snapshot import Snapshot

# What no built-in rule reads. Anything that is not named here counts as able to move a link.
SHOWN_COLUMNS = {"sites": {"name"}, "branches": {"name", "phone", "hours", "special_hours", "time_zone"}}
SHOWN_TABLES = {"profiles", "texts", "text_links"}
DERIVED_TABLES = {"branch_towns", "chain_localities", "full_lists"}  # Only a saved snapshot has these filled in.


def differ_only_in_looks(before: Snapshot, after: Snapshot) -> bool:
    """Say whether two snapshots are sure to give the same pages and links."""
    if before.options != after.options or after.options.rules:  # A rule as code may read any column.
        return False
    tables = {part.name for part in fields(Snapshot)} - {"options", *SHOWN_TABLES, *DERIVED_TABLES}
    return all(
        np.array_equal(column, getattr(getattr(after, table), name), equal_nan=column.dtype == float)
        for table in tables
        for name, column in getattr(before, table).columns().items()
        if name not in SHOWN_COLUMNS.get(table, ())
    )
