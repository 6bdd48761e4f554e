import pytest

from directories.profiles.addresses import clean_email, clean_web_address


@pytest.mark.parametrize(
    ("clean", "text", "stored"),
    [
        (clean_web_address, "www.Acme.example/Austin?a=1#map", "https://www.acme.example/Austin?a=1#map"),
        (clean_web_address, " HTTP://acme.example ", "http://acme.example/"),
        (clean_web_address, "//acme.example/a", "https://acme.example/a"),
        (clean_web_address, "acme.example:8443/a", "https://acme.example:8443/a"),
        (clean_web_address, 'bücher.example/"<b>', "https://xn--bcher-kva.example/%22%3Cb%3E"),
        (clean_web_address, "", ""),
        (clean_email, " Office@ACME.example ", "Office@acme.example"),
        (clean_email, "mailto:o'neil+web@acme.example", "o'neil+web@acme.example"),
        (clean_email, "Front desk <desk@bücher.example>", "desk@xn--bcher-kva.example"),
        (clean_email, "desk@acme.рф", "desk@acme.xn--p1ai"),
        (clean_email, "", ""),
    ],
)
def test_an_address_has_one_stored_form(clean, text, stored):
    assert clean(text) == clean(stored) == stored


@pytest.mark.parametrize(
    ("clean", "cause", "texts"),
    [
        (clean_web_address, "not an http", ["javascript:alert(1)", "ftp://acme.example", "mailto:a@acme.example"]),
        (
            clean_web_address,
            "not a web address",
            ["n/a", "call us", "12345", "https://", "/book", "a.example b.example"],
        ),
        (clean_web_address, "not a web address", ["/acme.example/book", "https://https://acme.example"]),
        (clean_web_address, "more than one", ["https://a.example/,https://b.example/"]),
        (clean_web_address, "email address, or", ["a@acme.example", "https://me:secret@acme.example/"]),
        (clean_web_address, "longer than", ["acme.example/" + "é" * 500]),
        (clean_email, "more than one", ["a@acme.example, b@acme.example", "a@acme.example\nBcc: b@acme.example"]),
        (
            clean_email,
            "not an email",
            ["acme.example", "a@localhost", "a b@acme.example", "a@acme.example\nSubject: x"],
        ),
        (clean_email, "not an email", ["a@ac_me.example", "a@acme.xn--a-", "a@localhost", "a@[192.0.2.1]"]),
        (clean_email, "not an email", ["=?utf-8?q?b?=@acme.example", "é@acme.example", "a" * 250 + "@acme.example"]),
    ],
)
def test_what_is_not_one_address_is_refused(clean, cause, texts):
    for text in texts:
        with pytest.raises(ValueError, match=cause):
            clean(text)
