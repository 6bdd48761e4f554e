"""Turns what people paste into the URL that a browser would open. Nothing here fetches it."""

import posixpath
import re
from collections.abc import Collection
from urllib.parse import unquote

from ada_url import URL, HostType
from django.conf import settings

from .errors import FieldRefused
from .models import MAX_HOST_LENGTH, BlockedDomain

MAX_URL_LENGTH = 8_192  # Once encoded, which is what has to fit in a Location header.

# Controls and spaces, with the invisible ones that come along from documents and chat apps.
_PADDING = "".join(map(chr, [*range(0x21), 0xA0, *range(0x2000, 0x200C), 0x202F, 0x2060, 0x3000, 0xFEFF]))
_WRAPPERS = {"<>", '""', "''", "“”", "‘’"}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE | re.ASCII)
_HOST_AND_PORT = re.compile(r"(localhost|[^:/]+\.[^:/]+):\d+([/?#]|$)", re.IGNORECASE)
_NOT_AN_ADDRESS = "That is not a web address. One looks like https://example.com/page."
_DOMAIN = r"(?:[\w-]{1,63}\.){1,9}[a-z]{2,63}"
# After a space, only a sure start of an address counts, because "my file.pdf" may be part of a path.
_SECOND_ADDRESS = re.compile(
    rf"""\s[<"'“‘]?(?:https?://|www\.|{_DOMAIN}/)|[\n\r] {{0,9}}{_DOMAIN}(?![\w.-])""", re.IGNORECASE
)
_SCHEME_IN_HOST = re.compile(r"[^/?#]*https?:/", re.IGNORECASE)
_DOUBLED_SCHEME = "The address starts twice, as in https://https://example.com/. Remove the first start."


def clean_url(text: str, blocked: Collection[str] | None = None) -> str:
    """Return the URL to store for a pasted address, or raise FieldRefused.

    A caller that checks many addresses passes all the `blocked` domains, which saves a query for each.
    """
    url = parse(text)
    href, host = url.href, url.hostname.rstrip(".")
    if url.username or url.password:
        raise FieldRefused("url", "The address holds a user name or password, which the link would give away.")
    if len(href) > MAX_URL_LENGTH:
        raise FieldRefused(
            "url", f"The address has {len(href):,} characters once encoded; the limit is {MAX_URL_LENGTH:,}."
        )
    if _is_shortener(host, url.pathname):
        raise FieldRefused("url", "That address leads back to this shortener.")
    if domain := _blocking_domain(host, blocked):
        raise FieldRefused("url", f"Links to {domain} are blocked.")
    return href


def clean_typed_url(text: str) -> str:
    """Do as `clean_url` does, and also refuse https://https//…, which is how a browser shows a doubled scheme.

    An import lets that pass, because an export may hold such a link.
    """
    href = clean_url(text)
    if URL(href).hostname in ("http", "https"):
        raise FieldRefused("url", _DOUBLED_SCHEME)
    return href


def parse(text: str) -> URL:
    """Read an http(s) address by the URL standard, taking https when it names no scheme."""
    if len(text) > 2 * MAX_URL_LENGTH:
        raise FieldRefused("url", f"The address has {len(text):,} characters; the limit is {MAX_URL_LENGTH:,}.")
    if _SECOND_ADDRESS.search(text.strip(_PADDING).lstrip("<\"'“‘").lstrip(_PADDING)):
        raise FieldRefused(
            "url", "That looks like more than one address. Give one, on one line, with %20 for any space in it."
        )
    text = _unwrap(text)
    has_scheme = _SCHEME.match(text) and not _HOST_AND_PORT.match(text)
    if _SCHEME_IN_HOST.match(re.sub(r"(?i)^https?:/*", "", text)):
        raise FieldRefused("url", _DOUBLED_SCHEME)
    try:
        url = URL(text if has_scheme else "https://" + text.removeprefix("//"))
    except ValueError:
        raise FieldRefused("url", _NOT_AN_ADDRESS) from None
    if url.protocol not in ("http:", "https:"):
        raise FieldRefused("url", "Only http and https addresses can be shortened.")
    if not has_scheme and not _starts_with_host(text.removeprefix("//"), url):
        raise FieldRefused("url", _NOT_AN_ADDRESS)
    return url


def clean_domain(text: str) -> str:
    """Return a domain as the block list spells it. It may be given as a URL or as *.example.com."""
    host = parse(text.strip().removeprefix("*").removeprefix(".")).hostname
    return host.rstrip(".")


def _unwrap(text: str) -> str:
    """Remove the line breaks, padding and quotes that come along with a pasted address."""
    text = re.sub("[\t\n\r]", "", text).strip(_PADDING)
    if text[:1] + text[-1:] in _WRAPPERS:
        text = text[1:-1].strip(_PADDING)
    return re.sub("[\ud800-\udfff]", "\ufffd", text)  # As browsers treat half a surrogate pair.


def _starts_with_host(text: str, url: URL) -> bool:
    """Say whether a browser's address bar would open `text`. It would search for "hello" or "3.14"."""
    if url.host_type == HostType.IPV4:
        return text.startswith(url.hostname)
    named = url.host_type == HostType.IPV6 or url.hostname == "localhost" or "." in url.hostname.strip(".")
    return named and not text.startswith(("/", "\\", "."))


def _is_shortener(host: str, path: str) -> bool:
    """Say whether the address leads back to this shortener."""
    if settings.SHORT_DOMAIN and host == settings.SHORT_DOMAIN:
        return True
    # The path as the server will see it, after a proxy has decoded and tidied it.
    first_segment = posixpath.normpath(unquote(path)).lstrip("/").partition("/")[0]
    return host in settings.ADMIN_HOSTS and first_segment in ("s", "shorten")


def _blocking_domain(host: str, blocked: Collection[str] | None) -> str | None:
    """Return the blocked domain that the host is, or is a subdomain of, if there is one."""
    labels = host[-MAX_HOST_LENGTH - 1 :].split(".")
    parents = [".".join(labels[start:]) for start in range(len(labels))]
    if blocked is None:
        blocked = set(BlockedDomain.objects.filter(domain__in=parents).values_list("domain", flat=True))
    return next((domain for domain in parents if domain in blocked), None)
