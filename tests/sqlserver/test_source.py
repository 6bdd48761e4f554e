"""Calls that go wrong on SQL Server stay in the few modules that allow for it. docs/databases.md says what to use."""

import ast

from tests import source


def is_call_of(node, name):
    return isinstance(node, ast.Call) and name in (getattr(node.func, "attr", None), getattr(node.func, "id", None))


def test_executemany_is_never_used_on_sql_server():
    users = {path for path, node in source.nodes(ast.Call) if is_call_of(node, "executemany")}
    always_on_sqlite = {
        "links/database/backends/sqlite.py",
        "links/preview/scratch.py",
        "results/search_console/staging.py",
    }
    assert users == {"common/sql.py", *always_on_sqlite}


def test_nothing_keeps_the_rows_that_bulk_create_returns():
    """They have no ids on SQL Server. Counting them is safe."""
    keepers = [
        (path, child.lineno)
        for path, parent in source.nodes(ast.AST)
        for child in ast.iter_child_nodes(parent)
        if is_call_of(child, "bulk_create") and not isinstance(parent, ast.Expr) and not is_call_of(parent, "len")
    ]
    assert keepers == []
