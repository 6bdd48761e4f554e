"""The screens of texts, and the preview of a text that is not saved."""

import re

import pytest
from lxml import html as lxml_html

from directories.models import Change, Text
from links.models import Build, ContentRecord
from pages.templates import forget
from tests.directories.test_admin import staff, url
from tests.factories import TextFactory
from tests.pages.helpers import ACME, GUIDE, get, override

pytestmark = pytest.mark.django_db(databases="__all__")


def send(client, text, row=None, extra=None, **scope):
    address = url("text", "change", row.pk) if row else url("text", "add")
    return client.post(address, {"text": text, **{name: one.pk for name, one in scope.items()}, **(extra or {})})


def preview(client, text, row=None, address="", **scope):
    """Return what the preview says, and the page in its frame."""
    response = send(client, text, row, {"_preview": "Preview", "_preview_address": address}, **scope)
    section = lxml_html.fromstring(response.text).get_element_by_id("preview")
    return " ".join(section.text_content().split()), "".join(section.xpath(".//iframe/@srcdoc"))


def test_a_text_is_added_moved_and_deleted_with_its_history(admin_client, cast):
    assert send(admin_client, "One\r\ntwo", site=cast.acme, locality=cast.buda).status_code == 302
    text = Text.objects.get()
    assert text.text == "One\ntwo"
    send(admin_client, "One\r\ntwo", text, site=cast.local)
    admin_client.post(url("text", "delete", text.pk), {"post": "yes"})
    assert not Text.objects.exists()
    assert list(Change.objects.order_by("id").values_list("action", "customer_id")) == [
        *(("added", cast.acme.pk), ("changed", None), ("removed", cast.acme.pk), ("removed", None))
    ]
    assert Change.objects.latest("id").old == {"site": "austin-guide.example", "text": "One\ntwo"}


def test_a_second_text_for_the_same_pages_is_refused(admin_client, cast):
    first = TextFactory(keyword=cast.plumber)
    refusal = send(admin_client, "Again", keyword=cast.plumber).text
    assert "There is already a text for any site, plumber, any locality." in refusal
    assert url("text", "change", first.pk) in refusal
    assert "This field is required" in send(admin_client, "\u200b").text
    assert Text.objects.count() == 1


def test_the_list_is_searched_and_a_sites_screen_lists_its_own(admin_client, cast):
    ours = TextFactory(site=cast.acme, locality=cast.buda, text="<b>Café</b> pipes")
    shared = TextFactory(keyword=cast.roofer, text="Slates")
    for search, found in {"https://www.acme.example/": ours, "Buda, TX": ours, "CAFÉ": ours, "roofer": shared}.items():
        assert list(admin_client.get(url("text", "changelist"), {"q": search}).context["cl"].result_list) == [found]
    assert list(admin_client.get(url("text", "changelist"), {"site": cast.acme.pk}).context["cl"].result_list) == [ours]
    screen = admin_client.get(url("customer", "change", cast.acme.pk)).text
    assert "&lt;b&gt;Café&lt;/b&gt; pipes" in screen
    assert "Slates" not in screen


def test_a_writer_finds_sites_and_a_reader_can_neither_pick_nor_preview(client, cast):
    text = TextFactory()
    user = staff(client, "add_text")
    found = client.get(url("text", "sites"), {"term": "austin guide"}).json()["results"]
    assert found == [{"id": str(cast.local.pk), "text": "Austin Guide (austin-guide.example)"}]
    user.user_permissions.set(user.user_permissions.model.objects.filter(codename="view_text"))
    assert client.get(url("text", "sites")).status_code == 403
    assert "_preview" not in client.get(url("text", "change", text.pk)).text
    assert send(client, "x", text, {"_preview": "Preview"}).status_code == 403


@pytest.mark.parametrize("address", [ACME, GUIDE])
def test_the_preview_stores_nothing_and_is_the_page_that_a_build_then_makes(admin_client, cast, build, address):
    words = "## {Keyword} in {locality}\n\n[Bolt](https://bolt.example) or [us](https://acme.example/)"
    said, page = preview(admin_client, words, address=address, keyword=cast.plumber)
    assert f"This is {address} as the next build would make it" in said
    assert "<h2>Plumber in Austin</h2>" in page
    assert not any(model.objects.exists() for model in (Text, Change, Build, ContentRecord))

    send(admin_client, words, keyword=cast.plumber)
    build()

    def without_files(html):
        return re.sub(r'(href|src)="(data:[^"]*|/[^"]*\.[^"]*)"|<base [^>]*>', "", html)

    assert without_files(page) == without_files(get(address).text)


def test_the_preview_says_where_a_more_specific_text_outranks_it(admin_client, cast):
    TextFactory(site=cast.acme, locality=cast.austin, text="Austin's own")
    said, page = preview(admin_client, "Draft", site=cast.acme)
    assert "outranks this one on 3 of the 10 pages that it fits: acme.example, any keyword, Austin, TX" in said
    assert "<p>Draft</p>" in page
    said, page = preview(admin_client, "Draft", address="www.acme.example/plumber/austin-tx", site=cast.acme)
    assert "This page does not show your text" in said
    assert "Austin's own" in page


def test_a_text_that_is_being_widened_does_not_outrank_itself(admin_client, cast):
    text = TextFactory(site=cast.acme, locality=cast.austin, text="Stored")
    said, page = preview(admin_client, "Draft", text, site=cast.acme)
    assert "outranks" not in said
    assert "<p>Draft</p>" in page
    assert Text.objects.values_list("text", "locality").get() == ("Stored", cast.austin.pk)


def test_the_preview_uses_a_sites_own_template_and_says_if_that_prints_no_text(admin_client, cast, data_dir):
    assert "leaves texts out" not in preview(admin_client, "Draft", site=cast.bolt)[0]
    override(data_dir, "acme.example", "customer.html", "<h1>Ours</h1>")
    forget()
    said, page = preview(admin_client, "Draft", site=cast.acme)
    assert "leaves texts out" in said
    assert page.startswith("<h1>Ours</h1>")


def test_the_preview_says_why_it_has_no_page(admin_client, cast):
    assert "No page would show this text" in preview(admin_client, "x", site=cast.acme, keyword=cast.roofer)[0]
    for address, reason in {
        "http://[": "is not a page's address",
        "elm.example/plumber/": "No customer or directory has the domain",
        "acme.example": "those take no text",
        "acme.example/plumber/dallas-tx/": "would have no page at",
        GUIDE: "has another site, keyword or locality",
    }.items():
        said, page = preview(admin_client, "x", address=address, site=cast.acme)
        assert (reason in said, page) == (True, "")
