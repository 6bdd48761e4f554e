"""Links that belong to a customer, carry tags or forward the query string."""

import csv
import hashlib
import io
import zipfile
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from directories.models import Branch, Customer
from shortener import counts, stats, writes
from shortener.errors import AliasTaken, FieldRefused, ImportRefused
from shortener.forwarding import with_query
from shortener.importing import import_links
from shortener.models import ShortLink, VisitCount
from shortener.redirects import RedirectEntry

from .conftest import allow, make
from .test_form import decoded

pytestmark = pytest.mark.django_db(databases="__all__")

LINKS, CUSTOMERS = "/admin/shortener/shortlink/", "/admin/directories/customer/"


@pytest.fixture
def acme(cast):
    Customer.objects.filter(pk=cast.acme.pk).update(key="C-1001", name="Acme (Austin)")
    return Customer.objects.get(pk=cast.acme.pk)


@pytest.fixture
def staff(client, ann):
    client.force_login(allow(ann, "view_customer"))
    return client


def listed(client, **query):
    return list(client.get(LINKS, query).context["cl"].result_list)


def test_a_flyer_s_link_and_a_van_s_count_apart(client, cast, acme):
    plain, flyer, van = make(), make(tags="Flyer; spring"), make(tags=["van"])
    others = [make(customer=acme.key), make(customer=cast.dune.key), make(forward_query=True)]
    assert len({plain, flyer, van, *others}) == 6
    assert make(tags=["spring ", "FLYER", "flyer", ""]) == flyer
    assert make(tags=[]) == plain
    assert plain.fingerprint == hashlib.blake2b(b"None https://a.example/", digest_size=16).hexdigest()  # As released.
    for link in (flyer, flyer, van):
        client.get(f"/s/{link.code}")
    counts.flush()
    assert dict(ShortLink.objects.filter(visits__gt=0).values_list("tags", "visits")) == {"flyer, spring": 2, "van": 1}


def test_an_alias_is_repeated_by_a_request_that_does_not_contradict_it():
    link = make(alias="sale", tags="van")
    assert make(alias="sale") == make(alias="sale", tags="Van") == link
    with pytest.raises(AliasTaken):
        make(alias="sale", tags="flyer")


def test_a_customer_is_named_by_id_label_domain_or_a_name_of_its_own(acme, cast):
    for text in ["C-1001", "Old name (C-1001)", f"https://www.{acme.domain}/about", " acme (austin) "]:
        assert make(customer=text).customer_id == acme.pk, text
    Customer.objects.filter(pk=cast.dune.pk).update(name=acme.name)
    for text, cause in [(acme.name, "Several"), ("nobody", "No customer"), (cast.local.domain, "No"), ("\0", "No")]:
        with pytest.raises(FieldRefused, match=cause):
            make(customer=text)


@pytest.mark.parametrize(
    ("target", "query", "expected"),
    [
        ("/p", "a=1&a=2&b", "/p?a=1&a=2&b"),
        ("/p?x=%2f+y#top?z", "a=%2F+b", "/p?x=%2f+y&a=%2F+b#top?z"),
        ("/p#top?a=0", "a=1", "/p?a=1#top?a=0"),
        ("/p?ref=us&", "r%65f=them&a=1", "/p?ref=us&a=1"),
        ("/p?", "&&", "/p?"),
        ("/p", 'a=\xc3\xa9 "#\r\n', "/p?a=%C3%A9%20%22%23%0D%0A"),
        ("/p", "a=" + "x" * 9_000, "/p"),
    ],
    ids=lambda value: value[:20],
)
def test_a_forwarded_query_joins_the_target_s_own(target, query, expected):
    assert with_query(f"https://a.example{target}", query) == f"https://a.example{expected}"


def test_forwarding_is_per_link_and_reaches_the_preview(client):
    link = make("a.example/?own=1#top", alias="sale", max_visits=2)
    assert client.get("/s/sale?a=1")["Location"] == link.url
    writes.edit(link.id, forward_query=True)
    preview = client.get("/s/sale+?a=1").text
    assert 'href="/s/sale?a=1"' in preview
    assert "https://a.example/?own=1&amp;a=1#top" in preview
    assert client.get("/s/sale?a=1")["Location"] == "https://a.example/?own=1&a=1#top"
    assert client.get("/s/sale?a=1").status_code == 410


@pytest.mark.parametrize("limited", [False, True])
def test_cache_entries_of_the_first_release_keep_their_meaning(limited):
    released = b"7 99 %d https://a.example/" % limited
    entry = RedirectEntry.unpack(released)
    assert (entry, entry.pack()) == ((7, 99, limited, "https://a.example/", False), released)


def test_a_customer_s_visits_in_a_period(acme, cast, ann, django_assert_num_queries):
    flyer, van, idle = (make(owner=ann, customer=acme.key, tags=tag) for tag in ("flyer", "van", "idle"))
    other = make(customer=cast.dune.key)
    days = [(flyer, 3, 1, "", 2), (flyer, 3, 1, "b.example", 1), (van, 3, 31, "", 5), (other, 3, 9, "", 50)]
    for link, month, day, referrer, visits in [*days, (flyer, 2, 28, "", 70), (idle, 4, 1, "", 80)]:
        VisitCount.objects.create(link=link, day=date(2026, month, day), referrer=referrer, visits=visits, bot_visits=1)
    with django_assert_num_queries(2):
        rows = stats.customer_visits(acme.pk, date(2026, 3, 1), date(2026, 3, 31))
    assert [(row.link, row.visits, row.bot_visits) for row in rows] == [(van, 5, 1), (flyer, 3, 2), (idle, 0, 0)]


def test_the_api(api, ann, acme):
    allow(ann, "view_customer")
    sent = {"url": "https://a.example/", "customer": "C-1001", "tags": ["flyer", "spring"], "forward_query": True}
    link = api("post", "links", sent).json()
    assert sent.items() <= link.items()
    other = api("post", "links", {"url": "a.example", "tags": ["flyers"]}).json()
    for query in ("tag=Flyer", "tag=spring", "customer=C-1001"):
        assert api("get", f"links?{query}").json()["links"] == [link]
    assert api("post", "batch", {"links": [sent]}).json()["links"] == [link]
    faulty = api("post", "batch", {"links": [{**sent, "customer": "nobody"}, {**sent, "tags": ["x" * 201]}]})
    assert [fault["field"] for fault in faulty.json()["errors"]] == ["links.0.customer", "links.1.tags"]
    assert api("patch", f"links/{other['code']}", {"customer": acme.domain}).json()["customer"] == "C-1001"
    cleared = {"customer": None, "tags": [], "forward_query": False}
    assert api("patch", f"links/{link['code']}", cleared).json() == link | cleared


def test_an_export_imports_with_its_campaigns(acme):
    make(customer=acme.key, tags="=van|flyer", forward_query=True)
    make()
    campaigns = ShortLink.objects.order_by("id").values_list("code", "customer_id", "tags", "forward_query")
    before = list(campaigns.all())
    call_command("export_short_links", stdout=(export := io.StringIO()))
    ShortLink.objects.all().delete()
    with pytest.raises(ImportRefused, match="row 2: No customer has the id, domain or name “C-9”"):
        import_links(export.getvalue().replace("C-1001", "C-9").encode(), "links.csv", None)
    import_links(export.getvalue().encode(), "links.csv", None)
    assert list(campaigns.all()) == before
    report = import_links(f"code,url,tags\nlong,a.example,{'x' * 201}".encode(), "links.csv", None)
    assert (report.added, "without their tags" in report.notes[0]) == (1, True)


@pytest.mark.slow
def test_the_admin_finds_edits_and_prints_campaign_links(staff, ann, acme):
    flyer, van = (make(owner=ann, customer=acme.key, tags=f"{tag}, spring") for tag in ("flyer", "van"))
    loose = make(owner=ann, tags="flyers")
    assert listed(staff, tag="flyer") == listed(staff, q="flyer spring") == [flyer]
    assert listed(staff, customer=acme.pk) == listed(staff, q="acme") == listed(staff, customer="any") == [van, flyer]
    assert listed(staff, customer="none") == [loose]
    page = f"{LINKS}{loose.pk}/change/"
    assert "No customer has" in staff.post(page, {"url": loose.url, "customer": "nobody"}).text
    staff.post(page, {"url": loose.url, "customer": acme.domain, "tags": "Sign,ad", "forward_query": "on"})
    assert ShortLink.objects.get(tags="ad, sign", customer_id=acme.pk, forward_query=True) == loose
    assert 'value="Acme (Austin) (C-1001)"' in staff.get(page).text
    action = {"action": "print_qr_codes", "_selected_action": [flyer.pk, van.pk]}
    sheet = staff.post(LINKS, action, follow=True).text
    assert all(text in sheet for text in ("Acme (Austin)", "flyer, spring", "spring, van", 'value="print_qr_codes"'))
    archive = zipfile.ZipFile(io.BytesIO(staff.post(LINKS, {**action, "download": "1"}).getvalue()))
    [image] = [name for name in archive.namelist() if name.startswith("flyer") and name.endswith("png")]
    assert decoded(archive.read(image)) == f"http://localhost/s/{flyer.code}"


@pytest.mark.slow
def test_the_customers_action_keeps_printed_codes_and_knows_listings(staff, ann, acme, cast):
    printed = make(f"https://{acme.domain}/", ann)
    Customer.objects.filter(pk=cast.dune.pk).update(hosting="listing", domain="")
    Branch.objects.filter(customer=cast.dune).update(web_page="")
    action = {"action": "make_short_links", "_selected_action": [acme.pk, cast.dune.pk]}
    assert "It has no web page" in staff.post(CUSTOMERS, action, follow=True).text
    Branch.objects.filter(customer=cast.dune).update(web_page="https://social.example/dune")
    for _ in range(2):
        staff.post(CUSTOMERS, action)
    assert ShortLink.objects.get(customer_id=acme.pk) == printed
    assert ShortLink.objects.exclude(pk=printed.pk).values_list("url", "title").get() == (
        "https://social.example/dune",
        "",
    )
    ann.user_permissions.remove(ann.user_permissions.get(codename="add_shortlink"))
    assert "You need the permission" in staff.post(CUSTOMERS, action, follow=True).text


@pytest.mark.slow
def test_who_may_not_view_customers_learns_none_and_changes_none(client, api, ann, acme):
    link = make(owner=ann, alias="sale", customer=acme.key)
    client.force_login(ann)
    page, chosen = f"{LINKS}{link.pk}/change/", {"_selected_action": [link.pk]}
    file = SimpleUploadedFile("links.csv", b"code,url,customer\na,a.example,C-1001\nb,a.example,nobody")
    answers = [
        client.get(LINKS),
        client.get(page),
        client.post(LINKS, {"action": "export", **chosen}),
        client.post(LINKS, {"action": "print_qr_codes", **chosen}, follow=True),
        client.post(f"{LINKS}import/", {"file": file}, follow=True),
        client.get("/shorten/customers/?q=acme"),
        client.post("/shorten/", {"url": "a.example", "alias": "sale"}),
        client.post("/shorten/", {"url": "a.example", "customer": "C-1001"}),
        *(api("get", path) for path in ("links", "links/sale", "export")),
        api("patch", "links/sale", {"title": "Sale"}),
    ]
    for answer in answers:
        assert not any(secret in answer.getvalue() for secret in (b"Acme", b"C-1001")), answer.request
    assert listed(client, q="acme") == []
    for query in ({"customer": acme.pk}, {"customer_id": acme.pk}, {"customer_id__gt": 0}):
        assert client.get(LINKS, query).status_code in (302, 400)
    for customer in ("C-1001", "nobody"):
        sent = {"url": "a.example", "customer": customer}
        asked = [("post", "links", sent), ("post", "batch", {"links": [sent]}), ("patch", "links/sale", sent)]
        assert {api(*request).status_code for request in [*asked, ("get", f"links?customer={customer}")]} == {403}
    client.post(page, {"url": link.url, "tags": "van", "customer": ""})
    assert ShortLink.objects.get(customer_id__isnull=False, tags="van") == link
    assert ShortLink.objects.filter(customer_id=None).count() == 3
    assert next(csv.DictReader(io.StringIO(api("get", "export").getvalue().decode())))["customer"] == ""


@pytest.mark.django_db(transaction=True, databases="__all__")
def test_in_chromium_from_a_customer_s_screen_to_two_links_and_back(browser, live_server, ann, bob, acme, tmp_path):
    allow(ann, "view_customer")
    make(owner=bob, customer=acme.key, tags="bobs")
    page = browser.new_context(viewport={"width": 390, "height": 800}).new_page()
    screen = f"{live_server.url}{CUSTOMERS}{acme.pk}/change/"
    page.goto(screen)
    page.fill("[name=username]", "ann")
    page.fill("[name=password]", "secret")
    page.press("[name=password]", "Enter")
    page.get_by_role("link", name="Make a short link").click()
    for tag in ("flyer", "van"):
        page.get_by_label("Tags").fill(tag)
        page.get_by_role("button", name="Shorten").dblclick()
        page.get_by_text(f"Tagged {tag}").wait_for()
    page.screenshot(path=tmp_path / "made.png", full_page=True)
    page.get_by_label("Customer").fill("acm")
    page.locator("#customers option[value='Acme (Austin) (C-1001)']").wait_for(state="attached")
    page.get_by_role("button", name="Shorten").click()
    page.get_by_text("No customer has the id, domain or name “acm”.").wait_for()
    page.goto(screen)
    panel = page.locator("#short-links")
    panel.screenshot(path=tmp_path / "panel.png")
    assert panel.locator("td:nth-child(2)").all_inner_texts() == ["van", "flyer"]
    panel.get_by_role("link", name="Search, export or print them").click()
    page.locator("#result_list").wait_for()
    assert page.locator("#result_list .field-customer").all_inner_texts() == [acme.name] * 2
