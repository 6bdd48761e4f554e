"""Public lists of chain stores and of breweries, read as branches."""

import csv
from collections import Counter

import pytest

from directories.importing import InputFile, import_sheets, load_files, plan_import, read_sheets
from directories.models import Branch, Change, Customer
from tests.directories.test_import_branches import exported, table

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow]


def rows_of(folder):
    with (folder / "customers.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def as_sheets(file):
    return read_sheets([InputFile("customers.csv", file.encode())])


def load(sheets, **options):
    return import_sheets(sheets, "sam", branches=True, skip_invalid=True, **options)


def test_nearly_all_chain_stores_arrive_with_their_hours(shared):
    folder = shared / "data" / "chains"
    rows = rows_of(folder)
    load(read_sheets(load_files([folder])[0]))
    assert Branch.objects.count() >= 0.99 * len(rows)
    assert Branch.objects.exclude(hours="").count() >= 0.99 * sum(1 for row in rows if row["opening_hours"])
    for file in table(*reversed(rows)), exported():
        assert plan_import(as_sheets(file), branches=True, sync=True).changes == []


def test_no_brewery_is_refused_for_sharing_a_domain_and_one_can_close_alone(shared):
    folder = shared / "data" / "breweries"
    rows = rows_of(folder)
    plan = load(read_sheets(load_files([folder])[0]), list_without_site=True)
    assert not [error for error in plan.errors if "duplicate" in error.cause or "belongs to" in error.cause]
    assert Branch.objects.count() == len(rows) - len(plan.errors) >= 0.99 * len(rows)
    assert plan_import(as_sheets(exported()), sync=True).changes == []

    [(largest, count)] = Counter(Branch.objects.filter(status="open").values_list("customer", flat=True)).most_common(1)
    closing = Branch.objects.filter(customer=largest, status="open").first()
    before = Change.objects.latest("id").id
    edited = [row | {"status": "quit"} if row["id"] == closing.key else row for row in rows]
    load(as_sheets(table(*edited)), sync=True, list_without_site=True)
    assert Change.objects.get(id__gt=before, kind="branch", new__has_key="status").row_id == closing.pk
    assert Branch.objects.filter(customer=largest, status="open").count() == count - 1 > 10
    assert Customer.objects.get(pk=largest).status == "active"
