"""The history names each row by its id on SQL Server too, where `bulk_create` returns none."""

from datetime import date

from directories import edits, history
from directories.models import Change, Customer
from tests.sqlserver.sent import inserted


class TwoCustomers:
    """Stands for a queryset of customers who have not opted out."""

    def exclude(self, **_):
        return [Customer(pk=1, name="Acme", domain="acme.example"), Customer(pk=2, name="Bolt", domain="bolt.example")]


def test_the_history_of_a_mass_opt_out_has_each_rules_id(listener, on_sql_server, monkeypatch):
    monkeypatch.setattr(history, "_announce", lambda journal: None)
    new_ids = iter([41, 42])
    listener.answers["FROM [directories_writelock]"] = [(1,)]
    listener.answers["SCOPE_IDENTITY"] = lambda _: [(next(new_ids),)]
    assert edits.opt_out(TwoCustomers(), history.Author("ann", "admin"), "both", date(2026, 3, 4)) == 2
    assert [row["row_id"] for row in inserted(listener, Change._meta.db_table)] == [41, 42]
