"""Listings, as visitors and crawlers meet them: customers with no pages here."""

import pytest

from directories.models import Branch, OptOut, Pin
from links.graph import ids
from links.models import Page
from links.reports.editions import published
from links.reports.safety.ranking import ranking
from tests.factories import CustomerFactory, KeywordFactory
from tests.images import logo, uploaded
from tests.links.published import command_output, exported
from tests.pages.helpers import ACME, GUIDE, add, api_urls, branch_in, edit, get, html

pytestmark = pytest.mark.django_db(databases="__all__")

FACEBOOK = "https://www.facebook.com/Finch?ref=Home"
WELLS = "https://austin-guide.example/wells/austin-tx/"


def listing(key, **values):
    return CustomerFactory(key=key, **{"hosting": "listing", "domain": "", "categories": ["plumbing"]} | values)


def cards(url):
    """The name on each card."""
    return [heading["text"] for heading in html(url).all("h2") if heading["text"] != "Related searches"]


def outside_links(url):
    ours = ("acme.example", "bolt.example", "austin-guide.example", "home-directory.example")
    return {link["href"]: link.get("rel") for link in html(url).links if link["href"].split("/")[2] not in ours}


def sitemap():
    return get("https://austin-guide.example/sitemap-all.xml").content.decode()


def test_a_listing_is_linked_at_its_web_page_or_else_is_only_in_the_full_list(cast, build):
    listing("finch", web_page=FACEBOOK)
    listing("gale", domain="gale.example")
    hale = listing("hale", keywords=[KeywordFactory(phrase="wells")])
    Pin.objects.create(customer=hale, directory=cast.local)
    listing("ivy", web_page="https://shop.acme.example/ivy")  # A link there would be one more to Acme.
    report = build().report
    command_output("verify_links", "--workers=1")

    links = {FACEBOOK: None, "https://gale.example/": None}
    assert outside_links(GUIDE) == links
    assert links.keys() < set(api_urls(GUIDE)) < set(exported()[GUIDE])
    assert links.keys() < {item["item"]["url"] for item in html(GUIDE).json_ld[0]["mainEntity"]["itemListElement"]}
    assert b"4 of 6 businesses" in get(GUIDE).content
    assert sorted(cards(GUIDE + "all/")) == ["Acme Plumbing", "Bolt Plumbing", "Finch", "Gale", "Hale", "Ivy"]
    assert outside_links(GUIDE + "all/") == dict.fromkeys(links, "nofollow")
    assert b"shop.acme" not in get(GUIDE + "all/").content
    assert b'href=""' not in get(GUIDE + "all/").content
    assert get(WELLS).status_code == 404
    assert [entry["id"] for entry in report["unlinked_listings"]] == ["hale", "ivy"]
    assert report["without_inbound"] == []

    assert not [source for source in exported() if "gale" in source]
    for path in "", "plumber/austin-tx/", "sitemap.xml", "robots.txt", "site.css":
        assert get(f"https://gale.example/{path}").status_code == 404


def test_a_change_of_hosting_or_of_web_page_rewrites_no_link_from_a_directory(cast, build):
    build()
    before = exported()
    edit(cast.acme, hosting="listing")
    assert build().links_added == 0
    assert get(ACME).status_code == 404
    assert api_urls(GUIDE).count("https://acme.example/") == 1

    edit(cast.acme, web_page="http://www.acme.example/Austin")
    night = build()
    assert (night.status, night.link_rows_written, night.pages_published) == ("published", 0, 0)
    assert "http://www.acme.example/Austin" in api_urls(GUIDE)

    edit(cast.acme, hosting="pages")
    build()
    assert exported() == before
    assert get(ACME).status_code == 200


@pytest.mark.slow
@pytest.mark.parametrize(
    "withdraw",
    [
        lambda customer: edit(customer, status="quit"),
        lambda customer: edit(customer.branches.get(), status="closed"),
        lambda customer: add(OptOut, customer=customer, direction="inbound"),
    ],
    ids=["quit", "closed", "opt-out"],
)
def test_a_withdrawal_reaches_links_full_lists_and_sitemaps_at_once(cast, build, withdraw):
    wells = KeywordFactory(phrase="wells")
    finch, hale = listing("finch", web_page=FACEBOOK, keywords=[wells]), listing("hale")
    build()
    assert WELLS in sitemap()
    withdraw(finch)
    withdraw(hale)
    assert FACEBOOK not in api_urls(GUIDE)
    assert sorted(cards(GUIDE)) == sorted(cards(GUIDE + "all/")) == ["Acme Plumbing", "Bolt Plumbing"]
    assert html(WELLS).noindex
    assert WELLS not in sitemap()


def test_a_chains_link_follows_the_branch_that_is_shown(cast, build):
    finch = listing("finch", web_page=FACEBOOK, keywords=[KeywordFactory(phrase="wells")])
    branch_in(cast.buda, finch, "Buda", web_page="https://facebook.com/buda")
    branch_in(cast.round_rock, finch, "Round Rock")
    build()
    command_output("verify_links", "--workers=1")
    assert WELLS in sitemap()
    round_rock = GUIDE.replace("austin-tx", "round-rock-tx")
    assert (outside_links(GUIDE), outside_links(round_rock)) == ({FACEBOOK: None}, {})
    assert "Finch" in cards(round_rock + "all/")
    assert get(WELLS.replace("austin-tx", "round-rock-tx")).status_code == 404
    for risk in ranking(published()):
        pages = Page.objects.filter(id__gte=ids.pack(risk.id, 0, 0), id__lt=ids.pack(risk.id + 1, 0, 0))
        assert risk.pages == sum(not ids.is_list(page) for page in pages.values_list("id", flat=True)), risk.name

    edit(finch.branches.get(key=""), status="closed")
    assert outside_links(GUIDE) == {"https://facebook.com/buda": None}
    edit(Branch.objects.get(key="buda"), status="closed")
    assert outside_links(GUIDE) == {}
    assert "Finch" in set(cards(GUIDE + "all/")) - set(cards(GUIDE))
    assert WELLS not in sitemap()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("contact", "contact"),
        ("stores/Elm-St", ""),
        ("at/12", ""),
        ("near?zip=78701", ""),
        ("map/@30.2711,-97.7", ""),
    ],
)
def test_a_hidden_address_keeps_the_link_but_is_not_spelt_out_by_it(cast, build, path, shown):
    home = "https://www.gale.example/"
    gale = listing("gale", domain="gale.example", web_page=home + path, address="12 Elm St", zip="78701")
    build()
    edit(gale, hide_address=True)
    assert outside_links(GUIDE).keys() == outside_links(GUIDE + "all/").keys() == {home + shown}


def test_a_directory_serves_a_listings_logo_until_it_is_withdrawn(cast, build):
    hale = listing("hale", logo=uploaded(logo()))
    build()
    address = "https://austin-guide.example" + html(GUIDE + "all/").one("img", loading="lazy")["src"]
    assert get(address).status_code == 200
    add(OptOut, customer=hale, direction="inbound")
    assert get(address).status_code == 404
