"""What every database's backend must do. It runs on whichever DATABASE_URL names."""

import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.db import IntegrityError, connections, transaction

from links.arrays import NOTHING
from links.database.backends import backend_for
from links.graph import ids
from links.graph.entries import LinkRows
from links.models import Link, Page, PastLink
from tests.links.backends.rows import as_tuples, link_rows, page_rows
from tests.links.published import exported, served
from tests.servers import wait_until

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)

COLUMNS = ["source", "position", "target", "external"]
EVERYTHING = np.zeros(1, np.int64), 2**63 - 1
fork = multiprocessing.get_context("fork")


def stored_links():
    return sorted(Link.objects.values_list(*COLUMNS))


def insert(model, rows):
    backend = backend_for()
    with backend.writing():
        backend.insert(model, rows)


def elsewhere(function, *arguments):
    """Call a function on another connection, and return its result."""

    def call():
        try:
            return function(*arguments)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result(60)


def lock_is_free():
    with backend_for().try_lock() as acquired:
        return acquired


@pytest.mark.parametrize("count", [0, 1, 249, 1500, 16_384, 25_001])
def test_the_orm_and_select_read_what_insert_wrote(backend, count):
    rows = link_rows(np.arange(count) + ids.pack(7, 1, 1), 1 if count > 1 else 2)
    insert(Link, rows)
    assert stored_links() == as_tuples(rows)
    found = backend.select(Link, COLUMNS[:3], *EVERYTHING)
    assert as_tuples(found) == [row[:3] for row in as_tuples(rows)]
    assert [(name, column.dtype) for name, column in found.items()] == [(name, np.int64) for name in COLUMNS[:3]]


def test_insert_links_marks_those_to_other_sites(backend):
    rows = link_rows(np.arange(700) + ids.pack(2, 1, 1), 14)
    with backend.writing():
        backend.insert_links(Link, LinkRows(rows["source"], rows["position"], rows["target"]))
    assert stored_links() == as_tuples(rows)


def test_extreme_values_survive_in_any_order_of_columns(backend):
    rows = page_rows([0, ids.pack(ids.MAX_SITE, ids.PART_MASK, ids.LIST)])
    rows.update(digest=np.array([-(2**63), 2**63 - 1]), businesses=np.array([0, 2**15 - 1]), face=np.array([-1, 1]))
    insert(Page, dict(reversed(rows.items())))
    assert sorted(Page.objects.values_list(*rows)) == as_tuples(rows)
    assert as_tuples(backend.select(Page, list(rows), *EVERYTHING)) == as_tuples(rows)


@pytest.mark.parametrize(
    ("starts", "span", "wanted"),
    [([], 5, []), ([3, 11], 0, [3]), ([2, 6], 1, [2, 3, 6, 7]), ([9], 100, [9, 10]), ([50], 3, [])],
)
def test_select_reads_ranges_with_both_ends(backend, starts, span, wanted):
    insert(Page, page_rows(range(1, 11)))
    assert sorted(backend.select(Page, ["id"], np.array(starts, np.int64), span)["id"]) == wanted


def test_select_takes_more_keys_than_a_statement_takes_parameters(backend):
    insert(Page, page_rows(range(5000)))
    assert sorted(backend.select(Page, ["id"], np.arange(0, 140_000, 2), 0)["id"]) == list(range(0, 5000, 2))


def test_delete_by_whole_and_leading_keys(backend):
    rows = link_rows(np.arange(4000))
    insert(Link, rows)
    with backend.writing():
        backend.delete(Link, {"source": NOTHING})
        backend.delete(Link, {"source": np.arange(0, 5000, 2)})
        backend.delete(Link, {"source": np.array([1, 3, 3, 9999]), "position": np.array([0, 2, 2, 0])})
    assert stored_links() == [row for row in as_tuples(rows) if row[0] % 2 and row[:2] not in [(1, 0), (3, 2)]]


def test_delete_matches_two_columns_of_three(backend):
    ones = np.ones(3, np.int64)
    insert(PastLink, {"source": ones, "replaced_in": np.array([1, 1, 2]), "position": np.arange(3), "target": ones})
    with backend.writing():
        backend.delete(PastLink, {"source": ones[:1], "replaced_in": ones[:1]})
    assert list(PastLink.objects.values_list("replaced_in", "position")) == [(2, 2)]


@pytest.mark.parametrize("count", [10, 8000])
def test_a_duplicate_key_undoes_the_whole_pass(backend, count):
    insert(Link, link_rows([1, count]))

    def write():
        with backend.writing():
            backend.delete(Link, {"source": np.array([1])})
            backend.insert(Link, link_rows(range(2, count + 1)))

    with pytest.raises(IntegrityError):
        write()
    assert stored_links() == as_tuples(link_rows([1, count]))
    with backend.writing():
        backend.delete(Link, {"source": np.array([1])})
    assert stored_links() == as_tuples(link_rows([count]))


def test_writers_at_once_all_land():
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: elsewhere(insert, Link, link_rows(np.arange(2000) + 2000 * n)), range(3)))
    assert stored_links() == as_tuples(link_rows(range(6000)))


def test_reading_sees_one_state_and_holds_up_no_writer(backend):
    insert(Page, page_rows([1]))
    with backend.reading():
        assert Page.objects.count() == 1
        elsewhere(insert, Page, page_rows([2]))
        with backend.reading():
            assert backend.select(Page, ["id"], *EVERYTHING)["id"].tolist() == [1]
        assert Page.objects.count() == 1
    assert Page.objects.count() == 2


def test_reading_neither_waits_for_a_pass_nor_sees_it(backend):
    def count():
        with backend_for().reading():
            return Page.objects.count()

    with backend.writing():
        backend.insert(Page, page_rows([1]))
        assert elsewhere(count) == 0


def test_reading_inside_a_transaction_sees_its_writes_and_leaves_it_open(backend):
    with transaction.atomic(backend.connection.alias):
        insert(Page, page_rows([1]))
        with backend.reading():
            assert Page.objects.count() == 1
        assert Page.objects.count() == 1
        transaction.set_rollback(True, backend.connection.alias)
    assert not Page.objects.exists()


def test_a_first_load_ends_with_every_index_however_often_it_began(backend):
    def indexes():
        with backend.connection.cursor() as cursor:
            describe = backend.connection.introspection.get_constraints
            return [describe(cursor, model._meta.db_table) for model in (Link, Page)]

    migrated = indexes()
    for _ in range(2):
        backend.empty([Link, Page])
        backend.before_first_load()
        insert(Link, link_rows([1, 2]))
    for _ in range(2):
        backend.after_first_load()
    backend.after_build()
    assert indexes() == migrated
    assert stored_links() == as_tuples(link_rows([1, 2]))
    with pytest.raises(IntegrityError):
        insert(Link, link_rows([2]))


@pytest.mark.only_on("sqlite")
def test_sqlite_finds_inbound_links_in_the_index_alone(backend):
    def plan():
        inbound = Link.objects.filter(external=True, target__range=(1, 2))
        return inbound.values_list("source", "position", "target").explain()

    assert "COVERING INDEX link_inbound" in plan()

    backend.before_first_load()  # A first build crashes, and the next thing to run is the migration.
    with backend.connection.schema_editor() as editor:
        backend.shape_inbound_index(editor, Link)
    assert "COVERING INDEX link_inbound" in plan()


def test_the_lock_has_one_holder_and_outlasts_the_connections(backend):
    with backend.try_lock() as acquired:
        assert acquired
        connections.close_all()
        assert not elsewhere(lock_is_free)
        assert not elsewhere(lock_is_free)
    assert lock_is_free()


def test_a_worker_that_ends_does_not_free_the_lock(backend):
    with backend.try_lock():
        connections.close_all()
        worker = fork.Process(target=Page.objects.count)
        worker.start()
        worker.join()
        assert worker.exitcode == 0
        assert not elsewhere(lock_is_free)


def test_the_lock_frees_itself_when_its_holder_is_killed():
    holding = fork.Event()

    def hold():
        with backend_for().try_lock():
            holding.set()
            time.sleep(120)

    connections.close_all()
    holder = fork.Process(target=hold)
    holder.start()
    try:
        assert holding.wait(60)
        assert not lock_is_free()
    finally:
        holder.kill()
        holder.join()
    wait_until(lock_is_free, "the lock", 20)


def test_a_first_build_a_night_and_a_rollback(cast, build):
    from links.nightly.operations import rollback_links

    build()
    first = exported()
    cast.bolt.status = "quit"
    cast.bolt.save()
    build()
    assert first != exported() == served()
    rollback_links()
    assert exported() == served() == first
