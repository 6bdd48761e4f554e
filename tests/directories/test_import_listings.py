"""Rows with no website of their own, and the `hosting` column."""

import pytest

from directories.exporting import export_lines
from directories.models import Branch, Customer, FormerDomain, Switches, Text
from tests.directories.test_import_branches import ELM, OAK, exported, is_no_change, table
from tests.directories.test_transfer import confirm, upload

pytestmark = pytest.mark.django_db(databases="__all__")

FLAG = "--list-without-site"
FACEBOOK = "https://www.facebook.com/Finch?ref=Home"
FINCH = ELM | {"id": "finch", "name": "Finch", "domain": ""}
GALE = ELM | {"id": "gale", "name": "Gale", "domain": FACEBOOK}
EITHER_WAY = pytest.mark.parametrize("how", [[], ["--branches"]], ids=["customers", "branches"])


def stored():
    """Return each branch's customer's name, hosting and domain, and its own web page."""
    return sorted(Branch.objects.values_list("customer__name", "customer__hosting", "customer__domain", "web_page"))


@EITHER_WAY
def test_the_refusal_suggests_the_flag_and_the_flag_lists_them(run_import, load, how):
    file = table(FINCH, GALE, FINCH | {"id": "hale", "name": "Hale", "domain": "N/A"}, ELM)
    refusals = [line for line in run_import(*how, customers=file).err.splitlines() if line.startswith("Invalid")]
    assert [FLAG in line for line in refusals] == [True] * 3
    assert "domain is empty" in refusals[0]
    assert "is a page on facebook.com" in refusals[1]

    load(*how, FLAG, customers=file)
    assert stored() == [
        ("Acme", "pages", "acme.example", ""),
        ("Finch", "listing", "", ""),
        ("Gale", "listing", "", FACEBOOK),
        ("Hale", "listing", "", ""),
    ]
    assert is_no_change(load(*how, "--sync", customers=file))  # What is a listing already needs no flag.
    assert is_no_change(load("--sync", customers=exported()))


@EITHER_WAY
def test_a_listing_needs_an_id_and_a_mistyped_website_makes_none(run_import, how):
    result = run_import(*how, FLAG, customers=table(FINCH | {"id": ""}, GALE | {"domain": "gale example"}))
    assert "row 2: it has no website of its own, so it needs an id" in result.err
    assert "row 3: domain: “gale example” is not a domain" in result.err


@EITHER_WAY
def test_losing_and_gaining_a_website_keeps_the_customer_and_warns(run_import, load, how):
    load(*how, customers=table(ELM))
    [row_id] = Customer.objects.values_list("id", flat=True)
    assert run_import(*how, "--sync", customers=table(ELM | {"domain": ""})).refusal

    result = load(*how, FLAG, "--sync", customers=table(ELM | {"domain": FACEBOOK}))
    assert "“Acme” becomes a listing, because it has no website of its own now" in result.err
    assert stored() == [("Acme", "listing", "", FACEBOOK)]
    assert "has no web page now" in load(*how, customers=table(ELM | {"domain": ""})).err
    load(*how, customers=table(ELM | {"domain": FACEBOOK}))

    assert "no longer a listing" in load(*how, "--sync", customers=table(ELM | {"domain": "acme2.example"})).err
    assert stored() == [("Acme", "pages", "acme2.example", "")]
    assert list(Customer.objects.values_list("id", "status")) == [(row_id, "active")]
    assert list(FormerDomain.objects.values_list("domain", flat=True)) == ["acme.example"]


def test_the_hosting_column_decides_and_an_unreadable_value_changes_nothing(run_import, load):
    page = "http://www.acme.example/Austin?x=1"
    load(customers=table(ELM | {"domain": page, "hosting": "Listing"}, FINCH | {"hosting": "listing"}))
    listings = [("Acme", "listing", "acme.example", page), ("Finch", "listing", "", "")]
    assert stored() == listings
    result = load(customers=table(ELM | {"domain": page, "hosting": "GoDaddy"}))
    assert "hosting is ignored: “GoDaddy” is not pages or listing" in result.err
    load(customers=table(ELM | {"domain": page}))
    assert stored() == listings
    assert "domain is empty" in run_import(customers=table(FINCH | {"hosting": "pages"})).err
    assert "no longer a listing" in load(customers=table(ELM | {"hosting": "pages"})).err


def test_with_the_new_columns_off_only_the_flag_makes_listings(load):
    Switches(pk=1, read_new_columns=False).save()
    load(FLAG, customers=table(ELM | {"hosting": "listing", "domain": "www.acme.example/austin"}, GALE))
    assert stored() == [("Acme", "pages", "acme.example", ""), ("Gale", "listing", "", FACEBOOK)]


def test_a_chains_branch_without_a_website_stays_in_the_chain(load):
    load("--branches", customers=table(ELM, OAK))
    load("--branches", FLAG, "--sync", customers=table(ELM, OAK | {"domain": ""}))
    assert stored() == [("Acme", "pages", "acme.example", "")] * 2
    # Another business's branch may have the same id.
    load("--branches", FLAG, customers=table(FINCH | {"id": "oak"}))
    assert stored()[2:] == [("Finch", "listing", "", "")]


def test_listings_that_gain_one_domain_become_one_chain(load):
    load("--branches", FLAG, customers=table(ELM | {"domain": ""}, OAK | {"domain": ""}))
    result = load("--branches", "--sync", customers=table(ELM, OAK))
    assert "it is now a branch of “Acme”" in result.err
    assert list(Customer.objects.order_by("key").values_list("key", "status")) == [("elm", "active"), ("oak", "quit")]
    assert Customer.objects.get(key="elm").branches.count() == 2


def test_an_export_gives_another_catalogue_the_same_listings_and_texts(load):
    chain = {"id": "acme", "hosting": "listing"}
    rows = [
        ELM | chain | {"branch_id": "elm", "domain": "https://www.acme.example/elm"},
        OAK | chain | {"branch_id": "oak", "domain": FACEBOOK},
        FINCH | {"branch_id": "1"},
        GALE | {"branch_id": "1"},
    ]
    load(FLAG, customers=table(*rows), texts="site,text\nfinch,About Finch.\n")
    before, customers, texts = stored(), exported(), "".join(export_lines("texts", Text.objects.all()))
    assert ("Acme", "listing", "acme.example", FACEBOOK) in before
    for model in Text, Branch, Customer:
        model.objects.all().delete()
    load(customers=customers, texts=texts)
    assert stored() == before
    assert Text.objects.get().site.key == "finch"


@pytest.mark.slow
def test_the_admins_import_offers_the_same(admin_client, small_gazetteer):
    file = table(FINCH, GALE)
    assert FLAG in upload(admin_client, file).text
    preview = upload(admin_client, file, list_without_site="on")
    assert "Those with no website of their own become listings" in preview.text
    assert "2 added" in confirm(admin_client, preview).text
    assert stored() == [("Finch", "listing", "", ""), ("Gale", "listing", "", FACEBOOK)]


def test_a_row_that_stops_before_its_website_keeps_its_pages(load):
    header = "id,name,latitude,longitude,website\n"
    load(customers=f"{header}a,Acme,30.27,-97.74,acme.example\n")
    load("--list-without-site", customers=f"{header}a,Acme,30.27,-97.74\nb,Bolt,30.27,-97.74\n")
    stored = Customer.objects.order_by("key").values_list("domain", "hosting")
    assert list(stored) == [("acme.example", "pages"), ("", "listing")]
