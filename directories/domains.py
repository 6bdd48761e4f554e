"""Turns any pasted web address into the one spelling of its domain that is stored."""

import re

from django.conf import settings

from common.domains import display_domain

from .errors import InvalidValue

# Sites where a business has a page, not a host of its own.
SHARED_SITES = frozenset(
    """
    angi.com bbb.org bit.ly bsky.app ebay.com etsy.com facebook.com fb.com fb.me foursquare.com g.page goo.gl
    google.com houzz.com instagram.com linkedin.com linktr.ee m.me myspace.com nextdoor.com pinterest.com
    reddit.com snapchat.com squareup.com t.me threads.com threads.net thumbtack.com tiktok.com tinyurl.com
    tripadvisor.com twitter.com untappd.com wa.me x.com yellowpages.com yelp.com youtu.be youtube.com
    """.split()  # noqa: SIM905
)
_HOST = re.compile(r"(?:(?!-)[a-z0-9-]{1,63}(?<!-)\.)+(?:[a-z]{2,63}|xn--[a-z0-9-]{1,59})")
_SCHEME = re.compile(r"https?:/*", re.IGNORECASE)
RELEASED = ".released.invalid"
_NO_WEBSITE = frozenset({"", "-", "n/a", "na", "no", "none", "no website", "null"})


class OnSharedSite(InvalidValue):
    """An address is a page on one of `SHARED_SITES`. It can be a listing's web page, but gives no domain."""


def says_no_website(text: str) -> bool:
    """Say whether a website cell is empty, or holds what people type in place of nothing."""
    return text.lower() in _NO_WEBSITE


def clean_domain(text: str) -> str:
    """Return the host in lower case and Punycode, without `www.`. Raise `InvalidValue` if no site can have it."""
    is_plain_host = _HOST.fullmatch(text) and "xn--" not in text
    host = text if is_plain_host else _host_of(text.strip())
    while host.startswith("www."):
        host = host.removeprefix("www.")
    # Punycode that is still there after decoding is not valid.
    if len(host) > 253 or not _HOST.fullmatch(host) or "xn--" in display_domain(host):
        raise InvalidValue(f"“{text[:80]}” is not a domain such as acme.example")
    owner = ".".join(host.split(".")[-2:])  # The owner of m.facebook.com is facebook.com.
    if owner in SHARED_SITES:
        raise OnSharedSite(f"“{text[:80]}” is a page on {owner}, not the business's own domain")
    if host.endswith(".localhost"):
        raise InvalidValue(f"{host} is an address for previews; leave out “.localhost”")
    if not {host, f"www.{host}"}.isdisjoint(settings.ADMIN_HOSTS):
        raise InvalidValue(f"{host} serves the admin (ADMIN_HOSTS), so no site can have it")
    if host == settings.SHORT_DOMAIN.removeprefix("www."):
        raise InvalidValue(f"{host} serves short links (SHORT_DOMAIN), so no site can have it")
    if host == settings.ORIGIN_HOST.removeprefix("www."):
        raise InvalidValue(f"{host} serves customers' proxies (ORIGIN_HOST), so no site can have it")
    return host


def _host_of(text: str) -> str:
    """Return the host of a web address as a browser would read it, or "" if it has none."""
    from ada_url import parse_url  # Slow to import, and a clean list never needs it.

    scheme = _SCHEME.match(text)
    address = text[scheme.end() :] if scheme else text.removeprefix("//")
    if "@" in address.partition("/")[0]:
        raise InvalidValue(f"“{text[:80]}” is an email address, not the business's own domain")
    if re.search(r"[\s,;|]\s*(?:https?://|www\.)", address, re.IGNORECASE):
        raise InvalidValue(f"“{text[:80]}” holds more than one website; keep one")
    try:
        return parse_url(f"https://{address}", ["hostname"])["hostname"].removesuffix(".")
    except ValueError:
        return ""


def released_domain(site_id: int) -> str:
    """Return the placeholder for a site that has left and whose domain another has taken. It can never resolve."""
    return f"site-{site_id}{RELEASED}"


def is_released(domain: str) -> bool:
    """Say whether a domain is a placeholder from `released_domain`."""
    return domain.endswith(RELEASED)
