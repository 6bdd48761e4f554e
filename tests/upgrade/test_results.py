"""An installation from before there were results gains their file, and its backups still restore."""

import pytest

from tests.results.search_console.helpers import table_of, table_row
from tests.upgrade.deployment import frozen_copy


@pytest.mark.slow
def test_a_backup_from_before_migrate_restores_with_no_results_and_a_later_one_with_all(tmp_path):
    linkloom = frozen_copy(tmp_path / "data")
    assert "Run the migrate command" in linkloom.run("export_results", check=False).stderr
    linkloom.run("backup", tmp_path / "backup")
    assert not (tmp_path / "backup/results.sqlite3").exists()

    linkloom.run("migrate")
    count = "from results.counts import store; store([(('2026-03-01', 1 << 40 | 0xFFFFF, 1, 0), 5)])"
    linkloom.run("shell", "-c", count)
    home, figures = linkloom.run("export_results").stdout.splitlines()[1].split(",", 1)
    assert figures == "5,0,0,0,,,"
    (tmp_path / "table.csv").write_text(table_of(table_row("2026-03-01", home, 1, 20, 3)))
    linkloom.run("import_search_console", tmp_path / "table.csv")
    linkloom.run("backup", tmp_path / "later")

    linkloom.run("restore", tmp_path / "backup", "--replace")
    assert len(linkloom.run("export_results").stdout.splitlines()) == 1
    linkloom.run("restore", tmp_path / "later", "--replace")
    assert f"{home},5,0,0,0,1,20,3.0" in linkloom.run("export_results").stdout
