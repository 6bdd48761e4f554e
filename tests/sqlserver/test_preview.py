"""A preview copies the catalogue from SQL Server, and sends it no write."""

from directories.models import Category
from links.database.backends import tsql
from links.preview.scratch import scratch_catalogue


def test_the_copy_is_read_from_a_snapshot_and_written_apart(listener, on_sql_server, django_db_blocker):
    listener.answers["FROM [directories_category]"] = [(7, "寿司")]
    with django_db_blocker.unblock(), scratch_catalogue(None):
        Category.objects.create(name="roofing")
        assert list(Category.objects.order_by("pk").values_list("pk", "name")) == [(7, "寿司"), (8, "roofing")]
    sent = " ".join(call.sql for call in listener.calls)
    assert sent.index(tsql.READ_SNAPSHOT) < sent.index("FROM [directories_site]")
    assert "INSERT" not in sent
