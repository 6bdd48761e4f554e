"""`/api/v1/block`, asked directly. `tests/deploy/test_block_recipes.py` puts it into pages."""

from collections import Counter

import pytest

from directories.models import Exclusion, FormerDomain, OptOut
from links.pagestore import page_store
from links.pagestore.embedded import EmbeddedStore
from pages import block_choice
from tests.factories import CustomerFactory, KeywordFactory, LocalityFactory
from tests.pages.helpers import HOSTILE, Html, add, branch_in, client, edit, get, listed, override

pytestmark = pytest.mark.django_db(databases="__all__")

CONTACT = "https://acme.example/contact"
ADDRESSES = [f"https://acme.example/news/{number}" for number in range(60)]


def ask(url, headers=None, **parameters):
    return client.get("/api/v1/block", {"url": url, **parameters}, HTTP_HOST="localhost", headers=headers)


def block(url):
    response = ask(url)
    assert response.status_code == 200, url
    return {link["href"] for link in Html(response.content).links}


def blocks():
    return [block(url) for url in ADDRESSES]


def test_a_block_is_eight_of_the_sites_pages_with_no_sql(cast, build, settings, django_assert_num_queries):
    build()
    with django_assert_num_queries(0), django_assert_num_queries(0, using=settings.LINKS_DATABASE):
        page, data = ask(CONTACT), ask(CONTACT, format="json")
        of_the_guide = block("https://austin-guide.example/about")
    links = [(link["href"], link["text"]) for link in Html(page.content).links]
    assert links == [(link["url"], link["text"]) for link in data.json()["links"]]
    assert (len(set(links)), len(of_the_guide)) == (8, 8)
    assert {url for url, _ in links} <= listed("acme.example").keys()
    assert of_the_guide <= listed("austin-guide.example").keys()
    assert len({url.split("/")[3] for url, _ in links}) == 4  # Every keyword has its turn.
    for response in (page, data):
        assert (response["Cache-Control"], response["Access-Control-Allow-Origin"]) == ("no-cache", "*")
    assert ask(CONTACT, {"If-None-Match": page["ETag"]}).status_code == 304

    spellings = ["http://WWW.acme.example:8080/Contact/", f"{CONTACT}#form", f"{CONTACT}/?utm_source=x&gclid=1"]
    assert {ask(url).content for url in [*spellings, f"{CONTACT}/index.php", f" {CONTACT}"]} == {page.content}
    assert len(set(map(frozenset, blocks()))) > 5
    # An address that was not escaped cannot change the site or the format.
    unescaped = f"format=html&url={CONTACT}?a&url=https://bolt.example/&format=json"
    assert get(f"http://localhost/api/v1/block?{unescaped}").content == page.content


def test_a_page_that_comes_or_goes_moves_one_link_at_most(cast, build, monkeypatch):
    for number in range(12):
        LocalityFactory(name=f"Town {number}", latitude=30.2 + number / 100)
    build()
    before = blocks()
    uses = Counter(url for links in before for url in links)
    assert len(uses) == 46  # Every page.

    KeywordFactory(phrase="pipe prices", category=cast.plumber.category, scope="national")
    build()
    after = blocks()
    assert {url for new, old in zip(after, before, strict=True) for url in new - old} == {
        "https://acme.example/pipe-prices/"
    }
    assert {len(links) for links in after} == {8}

    add(Exclusion, customer=cast.acme, locality=cast.buda)
    for new, old in zip(blocks(), after, strict=True):
        assert old - new == {url for url in old if "/buda-tx/" in url}
        assert len(new) == 8


def test_a_new_address_costs_one_read_and_what_is_kept_changes_no_block(cast, build, monkeypatch, settings):
    build()
    usual, reads, read = blocks(), [], EmbeddedStore.read
    monkeypatch.setattr(EmbeddedStore, "read", lambda store, *pages: reads.append(pages) or read(store, *pages))
    assert len(block("https://acme.example/never-seen")) == 8
    assert [len(pages) for pages in reads] == [3]  # The lists of its local keywords.

    settings.DEBUG = True  # No whole block is reused.
    monkeypatch.setattr(block_choice, "LONG_LIST", 1)
    assert [block(url) for url in ADDRESSES[:3]] == usual[:3]
    assert reads[-1] == ()


def test_withdrawals_reach_the_block_with_no_build(cast, build):
    dallas = branch_in(cast.dallas, cast.acme, "Dallas")
    build()
    assert any("/dallas-tx/" in url for links in blocks() for url in links)
    edit(dallas, status="closed")
    add(Exclusion, customer=cast.acme, keyword=cast.drains)
    add(Exclusion, customer=cast.acme, keyword=cast.guide)
    left = set().union(*blocks())
    assert (len(left), {get(url).status_code for url in left}) == (6, {200})

    guide = "https://austin-guide.example/"
    assert any("/roofer/" in url for url in block(guide))
    add(OptOut, customer=cast.crest)  # The only roofer.
    assert not any("/roofer/" in url for url in block(guide))

    etag = ask(CONTACT)["ETag"]
    edit(cast.acme, status="quit")
    gone = ask(CONTACT, {"If-None-Match": etag})
    assert (gone.status_code, gone.content) == (410, b"")


def test_noindex_pages_only_fill_the_places_left_over(cast, build, settings):
    settings.NOINDEX_WITHOUT_TEXT, settings.NOINDEX_BELOW_BUSINESSES = True, 2
    edit(cast.bolt, noindex=True)
    build()
    indexed = {url for url in listed("acme.example") if url.endswith(("/austin-tx/", "/plumbing-guide/"))}
    assert len(indexed) == 4
    assert all(indexed < links and len(links) == 8 for links in blocks())
    assert block("https://austin-guide.example/") <= listed("austin-guide.example").keys()
    assert len(block("https://bolt.example/")) == 8


def test_the_longest_domain_decides(cast, build):
    CustomerFactory(key="shop", domain="shop.acme.example", categories=["roofing"])
    FormerDomain.objects.create(site=cast.acme, domain="old-acme.example")
    edit(cast.bolt, pages_url="https://www.bolt.example/areas/")
    build()
    assert all(url.startswith("https://www.bolt.example/areas/") for url in block("https://bolt.example/"))
    for host, site in {
        "blog.acme.example": "acme.example",
        "www.shop.acme.example": "shop.acme.example",
        "eu.shop.acme.example": "shop.acme.example",
    }.items():
        assert {url.split("/")[2] for url in block(f"https://{host}/")} == {site}
    assert block("https://www.old-acme.example/contact") == block(CONTACT)


def test_no_refusal_has_text_that_could_land_in_a_page(cast, build):
    CustomerFactory(key="bare", domain="bare.example")
    CustomerFactory(key="listed", domain="listed.acme.example", hosting="listing", categories=["plumbing"])
    build()
    refused = {
        "": 400,
        "acme.example/contact": 400,
        "ftp://acme.example/": 400,
        "https://notacme.example/": 404,
        "https://acme.example.other.example/": 404,
        "https://acme.example@other.example/": 404,
        f"https://{'a.' * 2000}example/": 404,
        "https://bare.example/": 404,
        "https://listed.acme.example/": 404,
    }
    for url, status in refused.items():
        assert (ask(url).status_code, ask(url).content) == (status, b""), url
        assert ask(url, format="json").json()["error"]
    assert ask(CONTACT, format="xml").status_code == 400
    page_store().clear()
    down = ask(CONTACT)
    assert (down.status_code, down.content, down["Access-Control-Allow-Origin"]) == (503, b"", "*")


def test_the_template_can_be_replaced_and_text_stays_text(cast, build, data_dir):
    edit(cast.acme, name=f"{HOSTILE} Café")
    override(
        data_dir, "bolt.example", "block.html", "{{ site.town }}: {{ links|map(attribute='keyword')|list|length }}"
    )
    override(data_dir, "crest.example", "block.html", "{{ 1 / 0 }}")
    build()
    page = ask(CONTACT).content
    assert page.isascii()
    assert Html(page).one("nav")["aria-label"] == f"More from {HOSTILE} Café"
    assert ask("https://bolt.example/").text == "Austin, TX: 8"
    assert len(block("https://crest.example/")) == 3
