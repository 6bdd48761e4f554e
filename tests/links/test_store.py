"""The contract of a page store, on both."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from links.errors import StoreUnavailable
from links.graph.entries import Entries
from links.pagestore import page_store, values
from links.pagestore.base import POINTER, WITHDRAWN_STAMP, StoreEmptied, content_name


@pytest.fixture
def store(either_store):
    yield page_store()
    page_store().close()


def test_pages_come_back_as_put_across_batches(store):
    pages = np.arange(5000) << 48  # Their ids end in zero bytes.
    written = [page.to_bytes(9) for page in pages.tolist()]
    store.put_pages(pages, written)
    store.put({POINTER: b"1"})
    store.delete_pages(pages[:2])
    assert store.get_pages(pages) == [None, None, *written[2:]]
    assert store.all_pages().tolist() == pages[2:].tolist()


def test_content_records_are_found_among_the_others(store):
    assert (store.all_content(), store.read_content("ab")) == (set(), None)
    store.put_pages(np.array([7]), [b"links"])
    store.put({content_name("ab"): b"\x00\xff", content_name("cd"): b"", POINTER: b"1"})
    assert (store.all_content(), store.all_pages().tolist()) == ({"ab", "cd"}, [7])
    assert [store.read_content(digest) for digest in ("ab", "cd")] == [b"\x00\xff", b""]


def test_one_read_gives_the_pointer_the_stamp_and_the_page(store):
    assert store.read(7) == (None, None, [None])
    store.put_pages(np.array([7]), [b"links"])
    store.put({WITHDRAWN_STAMP: b"stamp"})
    store.flip(b"3", store.mark())
    assert store.read(7) == (b"3", b"stamp", [b"links"])
    assert (store.read(8, 7).values, store.read()) == ([None, b"links"], (b"3", b"stamp", []))


def test_the_starts_of_records_are_read_without_the_rest(store):
    store.put({"long": b"\x00\xffabcdef", "short": b"a"})
    assert store.get_starts(4, "long", "missing", "short") == [b"\x00\xffab", b"", b"a"]


def test_the_pointer_does_not_move_onto_a_store_that_lost_records(store):
    mark = store.mark()
    store.put_pages(np.array([7]), [b"links"])
    store.clear()
    with pytest.raises(StoreEmptied):
        store.flip(b"3", mark)
    assert store.read(7) == (None, None, [None])


def test_redis_keys_never_expire_and_other_keys_are_left_alone(use_redis):
    use_redis.client.set("other", 1)
    page_store().put_pages(np.array([7]), [b"links"])
    page_store().put({POINTER: b"1"})
    assert {use_redis.client.ttl(key) for key in use_redis.client.scan_iter()} == {-1}
    page_store().clear()
    assert use_redis.client.keys() == [b"other"]


def test_redis_down_is_a_refusal(use_redis):
    use_redis.stop()
    with pytest.raises(StoreUnavailable, match="Redis cannot be used"):
        page_store().read(7)


def test_a_deleted_lmdb_file_reads_as_an_emptied_store(data_dir):
    page_store().put({POINTER: b"1"})
    (data_dir / "pages.lmdb").unlink()
    assert page_store().get(POINTER) == [None]


graphs = st.dictionaries(st.integers(1, 6), st.lists(st.integers(1, 2**63 - 1), max_size=4).map(tuple))


def entries(graph):
    pages = sorted(graph)
    columns = pages, [len(graph[page]) for page in pages], [target for page in pages for target in graph[page]]
    return Entries(*(np.array(column, np.int64) for column in columns))


@given(graphs, graphs)
def test_a_value_reads_as_old_before_its_build_and_as_new_from_it(new, old):
    pages, encoded = values.encode(5, entries(new), entries(old))
    assert pages.tolist() == sorted({*new, *old})
    for page, value in zip(pages.tolist(), encoded, strict=True):
        assert [values.targets_at(value, build) for build in (4, 5, 6)] == [old.get(page), *[new.get(page)] * 2]
        assert values.trimmed(value, 4) == value
        assert values.targets_at(values.trimmed(value, 5), 5) == new.get(page)
        assert values.targets_at(values.trimmed(value, 5), 4) is None
