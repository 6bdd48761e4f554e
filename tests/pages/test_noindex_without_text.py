"""“Noindex without text”: the page, its header, the sitemaps and IndexNow agree."""

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from directories.models import Branch, Text
from links.database.catalogue import take_snapshot
from links.graph.branches import BranchIndex
from links.models import Page
from links.nightly.operations import rollback_links
from pages import views
from pages.origins import CANONICAL
from sitemaps.pages import SiteSitemap
from tests.pages.helpers import ACME, GUIDE, add, branch_in, crawl, edit, get, html, listed, locations
from tests.sitemaps.test_indexnow import service, submitted  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]

KEYWORDS = ("plumber", "emergency-plumber", "drain-cleaning")
BUDA = "https://acme.example/plumber/buda-tx/"


def pages_in(*towns):
    return {f"https://acme.example/{keyword}/{town}-tx/" for keyword in KEYWORDS for town in towns}


def kept_out(domain="acme.example"):
    """Return a site's `noindex` pages, having checked that their headers and the sitemap say the same."""
    pages = crawl(domain)[0]
    found = {url for url, page in pages.items() if page.noindex}
    assert {url for url in pages if get(url).get("X-Robots-Tag") == "noindex"} == found
    assert set(listed(domain)) == set(pages) - found
    return found


@pytest.fixture(params=["switch", "setting"])
def turned_on(request, cast, settings):
    if request.param == "switch":
        edit(cast.acme, noindex_without_text=True)
    else:
        settings.NOINDEX_WITHOUT_TEXT = True
    return request.param


def test_it_is_off_by_default(cast, build):
    build()
    assert kept_out() == set()


def test_only_a_customers_local_pages_outside_its_own_town_are_kept_out(cast, build, turned_on):
    build()
    assert kept_out() == pages_in("buda", "round-rock")
    assert bool(kept_out("bolt.example")) == (turned_on == "setting")
    assert not html(GUIDE).noindex
    assert kept_out("austin-guide.example") == set()


def test_only_a_text_that_names_the_site_and_the_town_lets_a_page_in(cast, build, turned_on):
    add(Text, site=cast.acme, text="For all its pages.")
    add(Text, locality=cast.round_rock, text="For all in Round Rock.")
    add(Text, site=cast.bolt, locality=cast.round_rock, text="Another customer's.")
    add(Text, site=cast.acme, locality=cast.buda, text="Its own.")
    add(Text, site=cast.acme, keyword=cast.drains, text="This outranks the text for Buda.")
    build()
    assert kept_out() == pages_in("round-rock") | {"https://acme.example/drain-cleaning/buda-tx/"}


def test_closing_a_branch_keeps_its_town_out_at_once_and_after_a_rollback(cast, build, turned_on, service):  # noqa: F811
    branch = branch_in(cast.buda, cast.acme, "Buda")
    build()
    assert kept_out() == pages_in("round-rock")
    submitted(service)
    edit(branch, status=Branch.Status.CLOSED)
    assert kept_out() == pages_in("buda", "round-rock")
    build()
    assert pages_in("buda") <= submitted(service)
    rollback_links()
    assert kept_out() == pages_in("buda", "round-rock")
    assert pages_in("buda").isdisjoint(submitted(service))


def test_the_switch_rewrites_no_link_and_indexnow_hears_of_just_those_pages(cast, build, service):  # noqa: F811
    build()
    before = listed("acme.example")
    submitted(service)
    edit(cast.acme, noindex_without_text=True)
    assert kept_out() == set()
    night = build()
    assert (night.link_rows_written, night.pages_added, night.pages_removed) == (0, 0, 0)
    assert submitted(service) == kept_out() == pages_in("buda", "round-rock")
    assert listed("acme.example")[ACME] == before[ACME]

    rollback_links()
    assert kept_out() == set()
    assert submitted(service) == pages_in("buda", "round-rock")


def test_indexnow_hears_of_no_page_that_stays_out_and_of_one_that_gets_a_text(cast, build, turned_on, service):  # noqa: F811
    add(Text, site=cast.acme, text="The same words.")
    build()
    assert {url for url in submitted(service) if "//acme." in url} == set(listed("acme.example"))
    add(Text, site=cast.acme, keyword=cast.plumber, locality=cast.buda, text="The same words.")
    assert build().link_rows_written == 0
    assert submitted(service) == {BUDA}


def test_a_night_leaves_the_page_rows_that_planning_every_site_would(cast, build):
    build()
    for change in (
        lambda: edit(cast.acme, noindex_without_text=True),
        lambda: add(Text, site=cast.acme, locality=cast.buda, text="Its own."),
        lambda: edit(cast.acme, noindex_without_text=False),
    ):
        change()
        build()
        after_the_night = set(Page.objects.values_list("id", "face", "digest"))
        build(repair=True)
        assert set(Page.objects.values_list("id", "face", "digest")) == after_the_night


def test_an_emptied_urlset_leaves_the_index(cast, build, monkeypatch):
    monkeypatch.setattr(SiteSitemap, "limit", 2)
    build()
    before = set(locations(get("https://acme.example/sitemap.xml").content))
    edit(cast.acme.branches.get(), city="Nowhere")  # So it has no own town.
    edit(cast.acme, noindex_without_text=True)
    build()
    assert kept_out() == pages_in("austin", "buda", "round-rock")
    after = set(locations(get("https://acme.example/sitemap.xml").content))
    emptied = {url for url in before if get(url).status_code == 404}
    assert emptied
    assert emptied.isdisjoint(after)
    assert {get(url).status_code for url in after} == {200}


def test_own_towns_are_found_in_a_build_that_did_not_record_them(cast):
    edit(cast.bolt, city="Nowhere")
    index = BranchIndex(take_snapshot())  # Like an older release's, it has no `branch_towns`.
    towns = [index.own_town_of(index.of(customer.pk).all[0]) for customer in (cast.acme, cast.bolt, cast.dune)]
    assert towns == [cast.austin.pk, 0, cast.dallas.pk]


def test_a_page_that_is_kept_out_takes_the_quick_way_and_no_sql(cast, build, turned_on):
    build()
    with CaptureQueriesContext(connections["default"]) as queries:
        headers, body, _ = views.plain_page(CANONICAL._replace(domain="acme.example"), "/plumber/buda-tx/")
    assert not queries
    assert dict(headers)["X-Robots-Tag"] == "noindex"
    assert body == get(BUDA).content
