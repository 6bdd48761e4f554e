"""`verify_links` as an operator meets it, and beside builds that run or publish while it reads."""

import ast
from pathlib import Path

import pytest
from django.db.models import F

import links.verify
from directories.models import Branch
from links.models import Link, Pointer
from links.nightly import publishing
from links.nightly.monitor import Monitor
from links.nightly.operations import rollback_links
from links.nightly.runner import Runner
from links.pagestore import page_store
from links.pagestore.base import POINTER
from links.verify import batches, run, store
from tests.factories import CustomerFactory

pytestmark = pytest.mark.slow

with_database = pytest.mark.django_db(databases="__all__")


def test_it_imports_nothing_of_the_planner_but_how_to_load_and_call_a_rule():
    imported = {
        f"{getattr(node, 'module', '')}.{alias.name}"
        for path in Path(links.verify.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert {name for name in imported if "links.plan" in name} == {
        "links.plan.rules.ProposedLinks",
        "links.plan.rules.Rows",
        "links.plan.rules.SiteRows",
        "links.plan.rules.ask_rule",
        "links.plan.rules.load_rule",
    }


@with_database
def test_it_refuses_when_nothing_is_published(verify):
    assert verify().complaint == "Nothing is published yet. Run build_links."


@with_database
def test_an_empty_catalogue_verifies(build, verify):
    build()
    assert "0 pages and 0 links obey the rules" in verify().out


@with_database
def test_a_build_is_judged_by_its_own_snapshot(network, verify, settings):
    Branch.objects.update(latitude=40, service_miles=1)
    settings.LINKS_PER_PAGE = 9
    assert verify().complaint == ""


@with_database
def test_a_store_that_is_down_does_not_stop_the_check_of_the_database(use_redis, network, verify):
    Link.objects.filter(position=0).update(target=F("source"))
    use_redis.stop()
    result = verify()
    assert {"L4", "store"} <= result.rules
    assert "store: Redis cannot be used" in result.out


def meanwhile(monkeypatch, name, *events):
    """Let these happen, one before each call of a step of the verification."""
    step, waiting = getattr(run, name), list(events)

    def disturbed(*arguments):
        if waiting:
            waiting.pop(0)()
        return step(*arguments)

    monkeypatch.setattr(run, name, disturbed)
    return waiting


@pytest.fixture
def next_build(network, build):
    def go():
        CustomerFactory(categories=["plumbing"])
        return build()

    return go


@with_database
@pytest.mark.parametrize("step", ["check_named_records", "check_sites", "check_page_records"])
@pytest.mark.parametrize("event", ["two builds", "rollback"])
def test_it_starts_again_when_the_pointer_moves(either_store, next_build, verify, monkeypatch, step, event):
    next_build()
    meanwhile(monkeypatch, step, rollback_links if event == "rollback" else lambda: (next_build(), next_build()))
    result = verify()
    assert result.complaint == ""
    assert f"Verified {Pointer.load().published}:" in result.out


@with_database
def test_a_build_that_writes_between_its_reads_is_no_breach(either_store, next_build, verify, monkeypatch):
    def write_but_never_publish():
        with monkeypatch.context() as patch:
            patch.setattr("links.nightly.build.NightlyBuild._publish", lambda *_: None)
            next_build()

    published = Pointer.load().published
    waiting = meanwhile(monkeypatch, "check_page_records", write_but_never_publish)
    assert f"Verified {published}:" in verify().out
    assert not waiting
    assert Pointer.load().dirty
    assert f"Verified {published}:" in verify().out


@with_database
def test_it_waits_for_the_store_to_follow_the_database(next_build, verify, monkeypatch):
    first = Pointer.load().published
    second = next_build()
    page_store().put({POINTER: publishing.pointer_value(first)})
    monkeypatch.setattr(store, "SETTLE_SECONDS", 60)
    monkeypatch.setattr(store.time, "sleep", lambda _: page_store().put({POINTER: publishing.pointer_value(second)}))
    assert verify().complaint == ""


@with_database
def test_it_gives_up_when_builds_keep_coming(next_build, verify, monkeypatch):
    meanwhile(monkeypatch, "check_sites", *[next_build] * 3)
    assert "changed 3 times" in verify().complaint


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_the_findings_do_not_depend_on_passes_or_workers(either_store, network, monkeypatch):
    Link.objects.filter(position=2).update(target=F("source"))
    whole = run.verify_links(Runner(Monitor(), 1)).findings
    monkeypatch.setattr(run, "WORK_AT_ONCE", 50)
    monkeypatch.setattr(batches, "ROWS_AT_ONCE", 5)
    monkeypatch.setattr(store, "RECORDS_AT_ONCE", 5)
    assert run.verify_links(Runner(Monitor(), 2)).findings == whole
    assert {"L4", "L5", "store"} <= set(whole.rules())


def test_the_exit_status(install, tmp_path):
    (tmp_path / "localities.csv").write_text("id,name,state,latitude,longitude\n1,Austin,TX,30.27,-97.74\n")
    (tmp_path / "customers.csv").write_text(
        "id,name,domain,latitude,longitude,keywords\n1,Acme,acme.example,30.27,-97.74,plumber|roofer\n"
    )
    installation = install()
    installation.run("import_catalog", str(tmp_path))
    installation.build()
    assert "Verified build 1: 2 pages and 2 links" in installation.run("verify_links").stdout

    installation.run("shell", "-c", "from links.models import Link; Link.objects.all().delete()")
    result = installation.run("verify_links", check=False)
    assert result.returncode == 1
    assert "L6: a page has free slots and eligible targets (2)\n  https://acme.example/" in result.stdout
    assert result.stderr == (
        "CommandError: Breached in build 1: L6, L7, rows, store. "
        "Run build_links --repair to mend the rows and the page store.\n"
    )
