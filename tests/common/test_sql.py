"""The quick readers give what the ORM's `values` does."""

import pytest

from common.sql import ROWS_A_FETCH, read_columns, read_rows
from directories.models import Customer, Site

pytestmark = pytest.mark.django_db


def test_rows_are_read_as_the_orm_reads_them():
    Customer.objects.bulk_create(
        Customer(
            key=str(number),
            name=f"Café {number}",
            domain=f"{number}.example",
            noindex=number % 3 == 0,
            photos=["https://a.example/1.png"] * (number % 2),
            extra={"since": str(number % 5)},
            latitude=None if number % 2 else 0.5,
            longitude=None if number % 2 else 1,
        )
        for number in range(ROWS_A_FETCH + 1)
    )
    sites = Site.objects.order_by("-id")
    assert repr(read_rows(sites)) == repr(list(sites.values()))  # By `repr`, since 1 equals True.
    names = "extra", "categories__name", "noindex", "id"
    assert repr(read_rows(sites, *names)) == repr(list(sites.values(*names)))


def test_no_rows_give_empty_columns():
    for nothing in Site.objects.all(), Site.objects.filter(id__in=[]):
        assert read_columns(nothing, "id", "noindex") == {"id": [], "noindex": []}
        assert read_rows(nothing) == []
