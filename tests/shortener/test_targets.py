import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortener.errors import FieldRefused
from shortener.models import BlockedDomain
from shortener.targets import clean_domain, clean_url

from .conftest import make

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("pasted", "stored"),
    [
        ("a.example/page", "https://a.example/page"),
        ("a.example:8080/page", "https://a.example:8080/page"),
        ("a.example?next=http://b.example", "https://a.example/?next=http://b.example"),
        ("//a.example/page", "https://a.example/page"),
        ("localhost:3000", "https://localhost:3000/"),
        ("192.0.2.1:81/x", "https://192.0.2.1:81/x"),
        ("[2001:db8::1]/x", "https://[2001:db8::1]/x"),
        (" \u200b HTTP://A.Example/Page \xa0\n", "http://a.example/Page"),
        ("<https://a.example/x>", "https://a.example/x"),
        ("“a.example/x”", "https://a.example/x"),
        ("https://a.example/a b", "https://a.example/a%20b"),
        ("https://a.example/wrapped\r\nline", "https://a.example/wrappedline"),
        ("https://faß.example/", "https://xn--fa-hia.example/"),
        ("https://a.example/😀#😀", "https://a.example/%F0%9F%98%80#%F0%9F%98%80"),
        ("https:\\\\a.example\\x", "https://a.example/x"),
        ("http://localhost/elsewhere", "http://localhost/elsewhere"),
        ("a.example/my file.pdf", "https://a.example/my%20file.pdf"),
        ("a.example/2024/https://b.example/", "https://a.example/2024/https://b.example/"),
    ],
)
def test_urls_as_people_paste_them(pasted, stored):
    assert clean_url(pasted) == stored


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        *[(text, "not a web address") for text in ["", " ", "hello", "3.14", "/a.b", "two words", "https://"]],
        *[(text, "Only http") for text in ["javascript:1", "java\nscript:alert(1)", "ftp://a.example", "tel:5"]],
        *[(text, "user name") for text in ["https://u:p@a.example/", "bob@a.example", "http://:p@a.example"]],
        *[
            (text, "twice")
            for text in ["https://https://a.example/", "http://HTTPS:/a.example", "www.http://a.example"]
        ],
        ("https://a.examplehttps://a.example/", "twice"),
        *[(f"https://a.example/x{gap}https://b.example/", "more than one") for gap in ["\n", "\r\n", " ", ", ", "\t"]],
        *[(f"a.example/x{second}", "more than one") for second in ["\nb.example", " b.example/y", " www.b.example"]],
        ("<https://a.example/x>\n<https://b.example/>", "more than one"),
        ("http://localhost:8000/s/abc", "leads back"),
        ("http://LOCALHOST./x/..//%73/abc", "leads back"),
        ("http://2130706433/shorten/", "leads back"),
        ("https://GO.example./anything", "leads back"),
        ("https://a.example/" + "😀" * 3_000, "36,018 characters once encoded"),
        ("https://a.example/".ljust(8_193, "x"), "8,193 characters"),
        ("x" * 2_000_000, "2,000,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_their_cause(pasted, cause, settings):
    settings.SHORT_DOMAIN = "go.example"
    with pytest.raises(FieldRefused, match=cause):
        clean_url(pasted)


def test_a_doubled_scheme_is_refused_as_a_browser_shows_it_too():
    with pytest.raises(FieldRefused, match="twice"):
        make("https://https//a.example/")


def test_the_block_list_covers_subdomains_and_every_spelling():
    BlockedDomain.objects.create(domain=clean_domain("*.Bücher.example"))
    for url in ["bücher.example", "https://a.b.XN--BCHER-KVA.example./x", "http://b%C3%BCcher。example:81"]:
        with pytest.raises(FieldRefused, match="blocked"):
            clean_url(url)
    assert clean_url("https://notbücher.example/bücher.example")


@given(st.sampled_from(["", "http://", "https://a.example/", "a.b"]), st.text(st.characters(), max_size=30))
def test_any_text_is_refused_or_becomes_a_header_safe_url(start, rest):
    try:
        url = clean_url(start + rest, blocked=())
    except FieldRefused:
        return
    assert re.fullmatch(r"https?://[!-~]+", url)
    assert clean_url(url, blocked=()) == url


@pytest.fixture
def standard_cases(shared):
    cases = json.loads((shared / "data/url/urltestdata.json").read_text())
    return [case for case in cases if isinstance(case, dict) and case["base"] is None]


def test_the_url_standard_s_http_cases_are_stored_and_served_as_their_href(standard_cases, client):
    seen = Counter()
    for case in standard_cases:
        if case.get("protocol") not in ("http:", "https:"):
            continue
        if case["username"] or case["password"]:
            with pytest.raises(FieldRefused, match="user name"):
                make(case["input"])
            seen["refused"] += 1
        else:
            assert client.get(f"/s/{make(case['input']).code}")["Location"] == case["href"], case["input"]
            seen["stored"] += 1
    assert seen["stored"] > 50
    assert seen["refused"] > 5


def test_the_url_standard_s_failures_and_other_schemes_are_refused(standard_cases):
    names_scheme = re.compile(r"[\0- ]*[a-zA-Z][a-zA-Z0-9+.\t\n\r-]*:")
    cases = [case for case in standard_cases if case.get("protocol") not in ("http:", "https:")]
    inputs = [case["input"] for case in cases if names_scheme.match(case["input"])]
    assert len(inputs) > 200
    for text in inputs:
        with pytest.raises(FieldRefused):
            clean_url(text)
