"""What the shortener's migration and its pool of codes say to SQL Server. Nothing here is executed."""

import re

from django.db import transaction
from django.db.migrations.loader import MigrationLoader

from shortener import pool


def migration_sql(on_sql_server, name):
    loader = MigrationLoader(None)
    key = ("shortener", name)
    with on_sql_server.schema_editor(collect_sql=True, atomic=False) as editor:
        loader.graph.nodes[key].apply(loader.project_state(key, at_end=False), editor, collect_sql=True)
    return "\n".join(editor.collected_sql)


def test_the_campaigns_indexes_leave_out_plain_links(on_sql_server):
    sql = migration_sql(on_sql_server, "0003_campaign_links")
    assert "([customer_id]) WHERE [customer_id] IS NOT NULL" in sql
    assert re.search(r"\(\[tags\]\) WHERE \[tags\] > N?''", sql)


def test_the_migration_gives_every_code_a_binary_collation(on_sql_server):
    sql = migration_sql(on_sql_server, "0001_initial")
    assert sql.count("[code] nvarchar") == sql.count(" COLLATE Latin1_General_100_BIN2") == 3
    assert "([fingerprint]) WHERE [fingerprint] IS NOT NULL" in sql


def test_a_claim_reads_past_locked_rows(listener, on_sql_server):
    listener.answers["WITH (ROWLOCK, UPDLOCK, READPAST)"] = [(7, "aB3")]
    with transaction.atomic():
        assert pool.claim() == "aB3"
    claim, update, _ = listener.calls
    assert claim.sql.startswith("SELECT TOP 1 ")
    assert claim.in_transaction
    assert update.parameters[-1] == 7
