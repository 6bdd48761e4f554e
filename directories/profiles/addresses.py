"""Cleans web and email addresses. None is ever contacted."""

import re
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.core.validators import EmailValidator

from ..values import clean_text

MAX_URL_LENGTH = 2000
MAX_EMAIL_LENGTH = 254  # RFC 5321.

_SCHEME = re.compile(r"([a-z][a-z0-9+-]*):(?![0-9]+(?:/|$))", re.IGNORECASE)  # Not a host and its port.
_HOST = re.compile(r"(?:(?!-)[a-z0-9_-]{1,63}(?<!-)\.)+(?:[a-z]{2,63}|xn--[a-z0-9-]{1,59})")
_SECOND_ADDRESS = re.compile(r"[\s,;|]\s*(?:https?://|www\.)", re.IGNORECASE)
_NAME_AND_EMAIL = re.compile(r"[^<>@]*<([^<>]*)>")


class _AsciiEmailValidator(EmailValidator):
    """Django's check, for domains in Punycode. Its own pattern spans Unicode, and takes 40 ms to compile."""

    domain_regex = re.compile(r"(?:(?!-)[a-z0-9-]{1,63}(?<!-)\.)+(?!-)(?:[a-z-]{2,63}|xn--[a-z0-9]{1,59})(?<!-)\Z")


@lru_cache(maxsize=4096)
def clean_web_address(text: str) -> str:
    """Return an http or https address as a browser would request it. `https://` is added if it has no scheme.

    Its `www.`, path, query and fragment stay as typed.
    """
    text = clean_text(text, MAX_URL_LENGTH)
    if not text:
        return ""
    from ada_url import URL  # Slow to import.

    scheme = _SCHEME.match(text)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise ValueError(f"“{text[:80]}” is not an http or https address")
    if _SECOND_ADDRESS.search(text):
        raise ValueError(f"“{text[:80]}” holds more than one web address; keep one")
    if " " in text:
        raise ValueError(f"“{text[:80]}” is not a web address, since it holds a space")
    try:
        url = URL(text if scheme else f"https://{text}")
    except ValueError:
        url = None
    is_path = text.startswith("/") and not text.startswith("//")  # Else /book.html would pass for a host.
    if url is None or is_path or not _HOST.fullmatch(url.hostname.removesuffix(".")):
        raise ValueError(f"“{text[:80]}” is not a web address such as https://acme.example/book")
    if url.username or url.password:
        # The text is not quoted, to keep a password out of logs.
        raise ValueError(f"the address on {url.hostname} is an email address, or holds a user name or password")
    return clean_text(url.href, MAX_URL_LENGTH)


def clean_email(text: str) -> str:
    """Return one bare email address, its domain in lower case and Punycode. `mailto:` and a name are dropped."""
    text = clean_text(text, 2 * MAX_EMAIL_LENGTH)
    if not text:
        return ""
    if text.count("@") > 1:
        raise ValueError(f"“{text[:80]}” holds more than one email address; keep one")
    named = _NAME_AND_EMAIL.fullmatch(text)
    bare = re.sub("(?i)^mailto:", "", named[1].strip() if named else text)
    mailbox, _, domain = bare.partition("@")
    if not domain.isascii():
        from ada_url import idna

        domain = idna.encode(domain).decode()
    address = f"{mailbox}@{domain.lower()}"
    if not _is_plain_email(address):
        raise ValueError(f"“{text[:80]}” is not an email address such as office@acme.example")
    return address


def _is_plain_email(address: str) -> bool:
    try:
        _AsciiEmailValidator()(address)
    except ValidationError:
        return False
    # Mail libraries decode "=?…?=" and unquote, so either could turn into another address on the way out.
    if '"' in address or "=?" in address or not address.isascii():
        return False
    return len(address) <= MAX_EMAIL_LENGTH and bool(_HOST.fullmatch(address.partition("@")[2]))
