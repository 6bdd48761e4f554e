"""An installation from before there were results gains their file, and its backups still restore."""

import pytest

from tests.upgrade.deployment import frozen_copy


@pytest.mark.slow
def test_a_backup_from_before_migrate_restores_with_no_results(tmp_path):
    linkloom = frozen_copy(tmp_path / "data")
    assert "Run the migrate command" in linkloom.run("export_results", check=False).stderr
    linkloom.run("backup", tmp_path / "backup")
    assert not (tmp_path / "backup/results.sqlite3").exists()

    linkloom.run("migrate")
    count = "from results.counts import store; store([(('2026-03-01', 1 << 40 | 0xFFFFF, 1, 0), 5)])"
    linkloom.run("shell", "-c", count)
    assert "/,5,0,0,0,,," in linkloom.run("export_results").stdout

    linkloom.run("restore", tmp_path / "backup", "--replace")
    assert len(linkloom.run("export_results").stdout.splitlines()) == 1
