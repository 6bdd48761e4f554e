"""Staff save and builds run while a preview is under way. Nobody waits, and the preview is right or says why not."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from directories.models import Customer, Site
from links.errors import Refusal
from links.nightly.lock import exclusively
from links.nightly.monitor import Monitor
from links.nightly.operations import build_links, rollback_links
from links.nightly.runner import Runner
from links.pagestore import page_store
from links.plan import shares
from links.preview import scratch
from links.preview.dry_run import preview
from tests.factories import CustomerFactory
from tests.links.admin.helpers import save

pytestmark = [pytest.mark.django_db(databases="__all__", transaction=True), pytest.mark.slow]


def elsewhere(work):
    """Do some work on other connections, while this thread stands still. A wait for its locks would never end."""

    def then_close():
        try:
            return work()
        finally:
            connections.close_all()

    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(then_close).result(timeout=40)
    finally:
        pool.shutdown(wait=False)


def staff_save_and_a_build_publishes():
    """The new customer takes the row id that the preview's own has in the copy."""
    save(CustomerFactory(categories=["plumbing"]), weight=5)
    save(Customer.objects.get(key="bolt"), status="quit")
    assert build_links(runner=Runner(Monitor(), workers=1))[0].status == "published"


def the_change():
    save(CustomerFactory(key="elm", name="Elm", categories=["roofing"]), weight=2)
    save(Customer.objects.get(key="dune"), status="quit")


class AfterOnePass(Monitor):
    def __init__(self, work):
        super().__init__()
        self.work = work

    def on_passes(self, done, total):
        assert total > 1
        if done == 1:
            self.work()


@pytest.fixture(autouse=True)
def published(cast, build, monkeypatch):
    monkeypatch.setattr(shares, "WORK_PER_PASS", 1)
    yield build()
    page_store().close()


@pytest.mark.parametrize("moment", ["copying", "changing", "planning"])
def test_a_save_and_a_build_do_not_wait_and_do_not_alter_the_answer(moment, published, monkeypatch):
    undisturbed = preview(the_change, runner=Runner(Monitor(), workers=1))
    assert {change.id for change in undisturbed.changes} >= {"elm", "dune"}

    def interrupt(now):
        if now == moment:
            elsewhere(staff_save_and_a_build_publishes)

    def stored_rows(model, real=scratch._stored_rows):
        yield from real(model)
        if model is Site:  # Its branches and categories are still to be read.
            interrupt("copying")

    def change():
        the_change()
        interrupt("changing")

    monkeypatch.setattr(scratch, "_stored_rows", stored_rows)
    disturbed = preview(change, runner=Runner(AfterOnePass(lambda: interrupt("planning")), workers=1))
    assert disturbed.changes == undisturbed.changes
    assert (disturbed.run.pages, disturbed.run.links) == (undisturbed.run.pages, undisturbed.run.links)
    assert disturbed.compared_with == published
    assert (undisturbed.is_overtaken, disturbed.is_overtaken) == (False, True)
    assert set(Customer.objects.filter(status="quit").values_list("key", flat=True)) == {"bolt"}


@pytest.mark.parametrize("event", ["two builds", "a rollback"])
def test_it_says_so_when_the_build_that_it_compares_with_is_gone(event, build):
    staff_save_and_a_build_publishes()

    def happen():
        if event == "a rollback":
            return rollback_links(Runner(Monitor(), workers=1))
        staff_save_and_a_build_publishes()
        return staff_save_and_a_build_publishes()

    with pytest.raises(Refusal, match="Preview again"):
        preview(the_change, runner=Runner(AfterOnePass(lambda: elsewhere(happen)), workers=1))


def test_it_runs_while_a_build_has_the_lock_and_on_several_workers():
    alone = preview(the_change, runner=Runner(Monitor(), workers=1))
    with exclusively("build_links"):
        assert preview(the_change, runner=Runner(Monitor(), workers=2)).changes == alone.changes
