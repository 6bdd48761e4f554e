"""Content records through builds, failures, rollbacks and refills, on both page stores."""

import gc
import weakref
import zlib
from contextlib import ExitStack, nullcontext

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from directories.models import StoredImage
from links.database.backends import backend_for
from links.database.content import saved_digests
from links.errors import LockLost
from links.graph import content as reading
from links.graph.content import ContentReader, digest_of
from links.models import ContentRecord, Pointer
from links.nightly import build as phases
from links.nightly.operations import refill_links, rollback_links
from links.pagestore import page_store
from links.pagestore.base import content_name
from links.preview.dry_run import preview
from pages import reader
from tests.images import address_of, logo, photo, uploaded
from tests.links.published import command_output
from tests.pages.helpers import ACME, GUIDE, edit, get, override

pytestmark = pytest.mark.django_db(databases="__all__")

COLOURS = ["red", "green", "blue"]


@pytest.fixture
def paint(cast, data_dir, either_store):
    """Give Acme a text, a cell, a logo and a photo of one colour."""
    override(data_dir, "all", "customer.html", "{{ site.profile.about|striptags }} {{ site.extra.van }}")

    def paint(colour):
        images = {"logo": uploaded(logo(colour)), "photos": [uploaded(photo(colour))]}
        edit(cast.acme, about=colour, extra={"van": colour}, **images)

    return paint


def assert_serves(colour):
    reader._forget()  # As a server that has just started, with nothing cached.
    assert get(ACME).text == f"{colour} {colour}"
    for size in (*logo(colour), *photo(colour)):
        assert get(address_of(size, "acme.example")).content == size.content
    command_output("verify_links", "--workers=1")


def assert_keeps(*colours):
    digests = saved_digests()
    assert page_store().all_content() == digests
    assert [colour for colour in COLOURS if digest_of(colour.encode()) in digests] == list(colours)
    # Each has a text, cells, a list of photos and four images. All builds share the directories' full lists.
    assert len(digests) == (7 * len(colours) + 1 if colours else 0)


def test_two_builds_records_are_kept_though_the_catalogue_has_moved_on(paint, build):
    for colour in COLOURS:
        paint(colour)
        build()
    assert_keeps("green", "blue")
    paint("red")
    assert_serves("blue")

    page_store().clear()
    refill_links()
    assert_serves("blue")
    rollback_links()
    assert_serves("green")
    page_store().clear()
    refill_links()
    assert_serves("green")

    build()
    assert_serves("red")
    assert_keeps("red", "green")


def test_a_failed_builds_records_are_never_served_and_then_go(paint, build, monkeypatch):
    paint("red")
    build()
    paint("green")
    with monkeypatch.context() as patch:
        patch.setattr(phases.NightlyBuild, "_publish", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            build()
    assert_keeps("red", "green")
    assert_serves("red")
    assert get(address_of(logo("green")[0], "acme.example")).status_code == 404
    paint("red")
    assert build().status == "unchanged"
    assert_keeps("red")


def test_a_dry_run_stores_nothing(paint):
    paint("red")
    preview()
    assert_keeps()


def test_a_refill_removes_strays(paint, build):
    paint("red")
    build()
    page_store().put({content_name(digest_of(b"stray")): b"stray"})
    refill_links()
    assert_keeps("red")


def test_a_late_tidy_leaves_what_a_newer_build_needs(paint, build, monkeypatch):
    for colour in ("red", "green"):
        paint(colour)
        build()
    paint("blue")
    kind = type(page_store())
    delete = kind.delete

    def overtaken(store, *names):
        if content_name(digest_of(b"red")) in names:
            monkeypatch.setattr(kind, "delete", delete)
            monkeypatch.setattr(type(backend_for()), "try_lock", lambda self: nullcontext(enter_result=True))
            paint("red")
            build()
        delete(store, *names)

    monkeypatch.setattr(kind, "delete", overtaken)
    with pytest.raises(LockLost):
        build()
    assert_serves("red")


def work_of(night, monkeypatch):
    """Return whether a night read any image's bytes, and the content records that it wrote to the store."""
    written, kind = [], type(page_store())
    put = kind.put
    with ExitStack() as stack:
        patch = stack.enter_context(monkeypatch.context())
        patch.setattr(kind, "put", lambda store, records: (written.extend(records), put(store, records)))
        captured = [stack.enter_context(CaptureQueriesContext(connection)) for connection in connections.all()]
        night()
    read_an_image = any('"directories_storedimage"."content"' in query["sql"] for one in captured for query in one)
    return read_an_image, [name for name in written if name.startswith("content:")]


def test_a_night_reads_and_writes_only_what_is_new(cast, paint, build, monkeypatch):
    paint("red")
    read_an_image, written = work_of(build, monkeypatch)
    assert (read_an_image, len(written)) == (True, 8)
    assert work_of(build, monkeypatch) == (False, [])
    edit(cast.acme, name="Acme & Sons", about="New")
    assert work_of(build, monkeypatch) == (False, [content_name(digest_of(b"New"))])


def test_the_snapshot_does_not_grow_with_long_text_or_photos(cast, build):
    edit(cast.acme, about="a", extra={"a": "a"}, photos=["https://pictures.example/"])
    short = zlib.decompress(build().snapshot)
    cells = {f"cell_{number}": "a" * 2000 for number in range(50)}
    edit(cast.acme, about="a" * 5000, extra=cells, photos=[uploaded(photo(colour)) for colour in COLOURS])
    assert len(zlib.decompress(build().snapshot)) == len(short)


def test_an_enquiry_address_is_never_published(cast, build, data_dir):
    edit(cast.acme, enquiry_email="owner@private.example", about="Text")
    assert b"private" not in zlib.decompress(build().snapshot)
    assert b"private" not in (data_dir / "pages.lmdb").read_bytes()
    edit(cast.acme, enquiry_email="another@private.example")
    assert build().status == "unchanged"


def test_a_page_whose_record_is_missing_is_503_and_not_cached_without_it(paint, build, caplog):
    paint("red")
    build()
    page_store().delete(content_name(digest_of(b"red")))
    assert get(ACME).status_code == 503
    assert "template" not in caplog.text
    refill_links()
    assert get(ACME).text == "red red"


def test_a_damaged_image_does_not_stop_a_refill(paint, build, caplog):
    paint("red")
    build()
    StoredImage.objects.filter(digest=logo()[0].digest).update(content=b"damaged")
    page_store().clear()
    refill_links()
    assert "Run verify_links" in caplog.text
    assert get(ACME).status_code == 200
    assert get(address_of(logo()[0], "acme.example")).status_code == 503


def test_an_images_bytes_are_in_the_database_once(paint, build):
    paint("red")
    build()
    assert bytes(ContentRecord.objects.get(digest=logo()[0].digest).content) == b""


def test_a_reader_fetches_a_record_once_and_holds_a_bounded_number_of_bytes(monkeypatch):
    monkeypatch.setattr(reading, "MOST_RAW_BYTES", 100_000)
    monkeypatch.setattr(reading, "MOST_PARSED_BYTES", 100_000)
    fetched = []
    content = ContentReader(lambda digest: fetched.append(digest) or digest.encode() * 1000)
    for digest in map(str, range(1000, 1500)):
        for _ in range(2):
            assert content.read(digest).decode() == content.parsed("text", digest, bytes.decode) == digest * 1000
        assert sum(map(len, [*content._raw.values(), *content._parsed.values()])) < 200_000
    assert len(fetched) == 2 * 500


def test_a_replaced_build_leaves_a_servers_memory_with_no_collection(paint, build):
    """A server freezes the collector once it has loaded its first build."""
    paint("red")
    build()
    assert get(ACME).text == "red red"
    assert get(GUIDE).status_code == 200
    content = weakref.ref(reader.current_edition().content)
    gc.disable()
    try:
        paint("green")
        build()
        assert reader.current_edition().build == Pointer.load().published_id
        assert content() is None
    finally:
        gc.enable()
