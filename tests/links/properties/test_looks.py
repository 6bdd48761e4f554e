"""What `links.plan.looks` takes for looks moves no link, and all else counts as able to."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from links.graph.snapshot import from_rows
from links.plan import planner
from links.plan.looks import SHOWN_COLUMNS, SHOWN_TABLES, differ_only_in_looks
from links.plan.network import Network
from tests.links.properties.bridge import left_out_by, snapshot_of, targets_by_page
from tests.links.properties.catalogues import (
    KEYS,
    PlainCatalogue,
    PlainCustomer,
    PlainDirectory,
    PlainKeyword,
    PlainLocality,
    catalogues,
)
from tests.links.properties.effort import examples

SMALL = PlainCatalogue(
    *((kind(KEYS[kind][0]),) for kind in (PlainLocality, PlainKeyword, PlainCustomer, PlainDirectory))
)


def with_other_looks(snapshot):
    """Empty the shown tables, and blank the shown columns."""
    tables = {name: from_rows(type(getattr(snapshot, name)), []) for name in SHOWN_TABLES}
    for name, columns in SHOWN_COLUMNS.items():
        table = getattr(snapshot, name)
        tables[name] = replace(table, **dict.fromkeys(columns, np.full(len(table), None)))
    return replace(snapshot, **tables)


def plan_of(snapshot):
    plan = planner.plan(Network(snapshot), snapshot.sites.id)
    return targets_by_page(plan.links), left_out_by(plan)


@examples(15)
@given(catalogues())
def test_looks_move_no_link(catalogue):
    before = snapshot_of(replace(catalogue, rules=()))
    after = with_other_looks(before)
    assert differ_only_in_looks(Network(before).snapshot_to_publish(), after)
    assert plan_of(after) == plan_of(before)


@pytest.mark.parametrize("table", ["sites", "branches", "keywords", "localities", "site_categories"])
def test_any_other_column_counts_as_able_to_move_a_link(table):
    before = snapshot_of(SMALL)
    rows = getattr(before, table)
    for name, column in rows.columns().items():
        other = ~column if column.dtype == bool else np.full_like(column, "x" if column.dtype == object else 999)
        after = replace(before, **{table: replace(rows, **{name: other})})
        assert differ_only_in_looks(before, after) == (name in SHOWN_COLUMNS.get(table, ())), name


def test_so_do_options_and_rules_as_code():
    plain, ruled = snapshot_of(SMALL), snapshot_of(replace(SMALL, rules=("any.rule",)))
    assert not differ_only_in_looks(plain, snapshot_of(replace(SMALL, links_per_page=9)))
    assert not differ_only_in_looks(ruled, ruled)
