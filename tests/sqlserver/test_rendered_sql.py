"""What mssql-django renders for the migrations and for the ORM's queries, through Microsoft's parser."""

import re

import pytest
from django.apps import apps
from django.db.migrations.loader import MigrationLoader


def test_the_parser_rejects_bad_sql(syntax_errors):
    bad = [
        "SELECT [id] FROM [t] LIMIT 1",
        "SELECT [a] FROM [t] WHERE [flag]",
        "SELECT [a] FROM [t] WHERE ([a], [b]) IN ((1, 2))",
        "SELECT external FROM [t]",
        "CREATE INDEX [i] ON [t] ([a]) WHERE [a] = 1 OR [a] = 2",
    ]
    assert {statement for statement, _ in syntax_errors([*bad, "SELECT TOP 1 [id] FROM [t]"])} == set(bad)


@pytest.fixture
def migrations(settings, on_sql_server):
    """The statements of every app's migrations, as on one SQL Server database."""
    settings.LINKS_DATABASE = settings.RESULTS_DATABASE = "default"
    loader = MigrationLoader(None)
    plan = dict.fromkeys(key for leaf in loader.graph.leaf_nodes() for key in loader.graph.forwards_plan(leaf))
    state = loader.project_state([])
    statements = []
    for key in plan:
        with on_sql_server.schema_editor(collect_sql=True, atomic=False) as editor:
            state = loader.graph.nodes[key].apply(state, editor, collect_sql=True)
        statements += [sql for sql in editor.collected_sql if not sql.startswith("--")]
    return statements


def test_every_apps_migrations_parse(migrations, syntax_errors):
    created = set(re.findall(r"CREATE TABLE \[(\w+)\]", "\n".join(migrations)))
    models = apps.get_models(include_auto_created=True)
    assert {model._meta.db_table for model in models if model._meta.managed} <= created
    assert syntax_errors(migrations) == []


def test_the_link_table_is_clustered_by_its_key_and_has_a_filtered_index(migrations):
    sql = "\n".join(migrations)
    assert re.search(r"CREATE TABLE \[links_link\] .*PRIMARY KEY \(\[source\], \[position\]\)", sql)
    assert "[link_inbound] ON [links_link] ([target]) WHERE [external] = 1" in sql


def test_no_index_key_is_too_long(sql_server):
    """The parser cannot tell: a clustered key holds 900 bytes, any other 1,700, at two a character."""
    for model in apps.get_models():
        meta = model._meta
        keys = [(1700, [field.name]) for field in meta.concrete_fields if field.unique or field.db_index]
        keys += [(1700, getattr(index, "fields", ())) for index in (*meta.indexes, *meta.constraints)]
        keys += [(1700, names) for names in meta.unique_together]
        for limit, names in [*keys, (900, [field.name for field in meta.pk_fields])]:
            types = [meta.get_field(name.lstrip("-")).db_type(sql_server) for name in names]
            lengths = [re.fullmatch(r"nvarchar\((\w+)\).*", sql_type) for sql_type in types]
            assert all(length[1] != "max" for length in lengths if length), (model, names)
            assert sum(2 * int(length[1]) if length else 10 for length in lengths) <= limit, (model, names)
