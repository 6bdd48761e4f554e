"""What staff see of listings: the form, the import, the panels, "Why?" and the audit."""

import pytest
from django.urls import reverse

from directories.models import Customer
from links.reports.editions import published
from links.reports.safety.ranking import ranking
from tests.links.admin.helpers import branch_of, links_in, save, text_of
from tests.pages.helpers import ACME, GUIDE
from tests.pages.test_listings import FACEBOOK, listing

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow]

CUSTOMERS = reverse("admin:directories_customer_changelist")


def test_every_screen_of_a_listing_says_what_it_is(cast, build, boss):
    finch, hale = listing("finch", web_page=FACEBOOK), listing("hale")
    build()

    def screen(name, *arguments, **query):
        return text_of(boss.get(reverse(f"admin:{name}", args=arguments), query))

    assert "It has no pages here, and links nowhere" in screen("directories_customer_change", finch.pk)
    assert "Austin Guide full lists only" in screen("links_site", hale.pk)
    assert "a listing with no web page, so it appears only in the full lists" in screen("links_site", hale.pk)
    assert "Hale full lists only" in screen("links_site", cast.local.pk)
    assert "no published pages" in screen("links_safety_site", finch.pk)
    assert {finch.pk, hale.pk}.isdisjoint(risk.id for risk in ranking(published()))
    unlinked = screen("directories_customer_changelist", hosting="unlinked")
    assert ("Hale None (listing)" in unlinked, "Finch" in unlinked) == (True, False)

    why = screen("links_why", customer=finch.pk, directory=cast.local.pk)
    assert f"whose link goes to {FACEBOOK}" in why
    assert "Finch is only a listing, so it has no pages to link from" in why
    assert "Hale has no web page to link to" in screen("links_why", customer=hale.pk, url=GUIDE)
    page = boss.get(reverse("admin:links_why"), {"url": GUIDE})
    assert f'href="{FACEBOOK}"'.encode() in page.content
    assert not [url for _, url in links_in(page) if "facebook" in url]

    assert "Inbound links19 from 2 sites" in screen("links_audit", finch.pk)
    save(branch_of(finch), web_page="")
    save(cast.acme, hosting="listing", domain="")
    assert "only until the next update. Acme Plumbing is only a listing" in screen("links_why", url=ACME)
    build(force=True)
    assert "Links from other sites +0 −19" in screen("links_audit", finch.pk)
    for site in cast.acme, cast.local:
        download = boss.get(reverse("admin:links_audit_csv", args=[site.pk, "changes"]))
        assert b"https:///" not in b"".join(download.streaming_content)


def test_the_form_makes_a_listing_and_says_what_a_change_of_hosting_does(cast, boss):
    values = {"name": "Finch & Co", "status": "active", "city": "Austin", "state": "TX", "service_miles": 25}
    values |= {"latitude": 30.27, "longitude": -97.74, "weight": 1, "hosting": "listing"}

    def post(url, **changes):
        return text_of(boss.post(url, values | changes, follow=True))

    add = reverse("admin:directories_customer_add")
    assert "Pages need a domain" in post(add, hosting="pages")
    assert "give that address as its web page" in post(add, domain=FACEBOOK)
    assert "Give it as the customer's domain too" in post(add, web_page="https://finch.example/")
    assert "only in their full lists" in post(add)
    post(add, web_page=FACEBOOK)
    made = Customer.objects.filter(domain="").order_by("pk")
    assert list(made.values_list("key", "branches__web_page")) == [("finch-co", ""), ("finch-co#2", FACEBOOK)]
    post(add, domain="http://www.gale.example/Austin")
    assert Customer.objects.get(domain="gale.example").branches.get().web_page == "http://www.gale.example/Austin"

    change = reverse("admin:directories_customer_change", args=[cast.acme.pk])
    assert "the next build removes its pages on acme.example" in post(change, key="acme")
    assert "the next build gives it pages" in post(change, key="acme", hosting="pages", domain="acme.example")
