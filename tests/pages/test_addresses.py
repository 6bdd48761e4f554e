"""Writing a page's address, and reading one back."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from links.errors import Refusal
from links.graph.resolver import resolve
from links.graph.urls import as_preview, page_url, preview_suffix
from links.pagestore import page_store
from links.reports.explain.questions import find_page
from pages import origins, reader
from tests.pages.helpers import ACME

pytestmark = pytest.mark.django_db(databases="__all__")


@pytest.fixture
def dictionary(cast, build):
    build()
    return reader.current_edition().dictionary


def test_every_written_address_resolves_to_its_page(dictionary):
    pages = page_store().all_pages().tolist()
    assert pages
    for page in pages:
        site, path = dictionary.parts(page)[0], dictionary.path(page)
        preview = page_url(site, path, preview_suffix("8000"))
        assert preview == as_preview(dictionary.url(page), "8000") == f"http://{site.domain}.localhost:8000{path}"
        assert resolve(dictionary, f"www.{site.domain}", path.upper().removesuffix("/")) == (site, page, "")
        assert reader.find_url(preview).page.id == find_page(preview)[1] == page


@pytest.mark.parametrize("path", ["//", "/plumber//", "//plumber/", "/plumber/austin-tx//", "plumber/", "*"])
def test_a_malformed_path_names_no_page(dictionary, path):
    site, page, problem = resolve(dictionary, "acme.example", path)
    assert (site.domain, page) == ("acme.example", None)
    assert problem


def test_staff_are_forgiven_more_and_told_what_is_unknown(dictionary):
    assert dictionary.url(find_page(" ACME.example//%50lumber//austin-tx?x=1 ")[1]) == ACME
    with pytest.raises(Refusal, match=r"No customer or directory has the domain nobody\.example"):
        find_page("nobody.example/plumber/")
    with pytest.raises(Refusal, match="No keyword has the slug “juggler”"):
        find_page("acme.example/juggler/austin-tx/")


@pytest.mark.slow
@given(st.from_regex(origins._PLAIN_URL, fullmatch=True))
@example("https://0x7f.1.ab--c.-.f//a//")
def test_a_url_that_is_not_parsed_is_one_that_a_browser_would_leave_alone(url):
    assert origins._PLAIN_URL.fullmatch(url).groups() == origins._as_a_browser_reads(url)
