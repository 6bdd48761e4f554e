"""Reads a site's `pages_url`, the address of its home, and says what may be stored there. Forms and files share this.

A stored one is `https://HOST/FOLDER/`, with the host in lower case and Punycode and the folder percent-encoded. It is
empty for the default, which is the root of the site's domain.
"""

import re
import unicodedata
from urllib.parse import quote, unquote, urlsplit

from django.db.models import Q

from common.domains import display_domain

from .domains import clean_domain, is_released
from .errors import InvalidValue
from .models import FormerDomain, FormerPagesUrl

MAX_PAGES_URL_LENGTH = 255
_SCHEME = re.compile(r"https?://|//", re.IGNORECASE)
_FILE_NAME = re.compile(r".*\.(s?html?|php|aspx?|jsp|cfm|xml|txt|css|js|svg)", re.IGNORECASE)
# A proxy's configuration names the folder, and most other punctuation means something there.
_PUNCTUATION = "-._~ "


def clean_pages_url(text: str) -> str:
    """Return a typed address in its stored spelling, or raise `InvalidValue`. `http://`, or no scheme, means https."""
    from ada_url import URL  # Slow to import, and a list that changes nothing never needs it.

    text = text.strip()
    if not text:
        return ""
    shown = f"“{text[:80]}”"
    not_an_address = InvalidValue(f"{shown} is not an address such as https://www.acme.example/areas/")
    scheme = _SCHEME.match(text)
    address = text[scheme.end() :] if scheme else text
    # A browser would skip a line break, and read what follows a third slash as the host.
    if "." not in address.partition("/")[0] or not address.isprintable() or len(address) > 4 * MAX_PAGES_URL_LENGTH:
        raise not_an_address
    if "?" in address or "#" in address:
        raise InvalidValue(f"{shown} has a ? or a #; give only the host and the folder")
    try:
        url = URL(f"https://{address}")
        folder = unicodedata.normalize("NFC", unquote(url.pathname, errors="strict"))
    except ValueError:
        raise not_an_address from None
    if url.port or url.username or url.password:
        raise InvalidValue(f"{shown} has a port or a user name; give only the host and the folder")
    if "%2f" in url.pathname.lower():
        raise InvalidValue(f"{shown} has an escaped slash; write / between folders")
    host = url.hostname.removesuffix(".")
    if host.removeprefix("www.") != clean_domain(host):
        raise InvalidValue(f"{shown} has www. twice")
    names = [name for name in folder.split("/") if name]
    _check_folder_names(names, shown)
    cleaned = f"https://{host}/" + "".join(f"{quote(name)}/" for name in names)
    return _within_limit(cleaned)


def _check_folder_names(names: list[str], shown: str) -> None:
    for character in "".join(names):
        if not (unicodedata.category(character)[0] in "LMN" or character in _PUNCTUATION):
            named = f"“{character}”" if character.isprintable() else "an invisible character"
            raise InvalidValue(f"{shown} has {named} in its folder; use letters, digits, spaces and - . _ ~")
    if "-" in names:
        raise InvalidValue(f"{shown} has a folder called “-”, which is kept for forms and images")
    if names and _FILE_NAME.fullmatch(names[-1]):
        raise InvalidValue(f"{shown} is a file; give a folder, such as /areas/")


def _within_limit(pages_url: str) -> str:
    if len(pages_url) > MAX_PAGES_URL_LENGTH:
        raise InvalidValue(f"the address would have {len(pages_url):,} characters; the limit is {MAX_PAGES_URL_LENGTH}")
    return pages_url


def default_home(domain: str) -> str:
    """Return where a site's home is while its `pages_url` is empty."""
    return f"https://{domain}/"


def host_held(pages_url: str) -> str:
    """Return the host that an address keeps other sites off, spelt as a domain is. An empty one holds none."""
    return urlsplit(pages_url).netloc.removeprefix("www.") if pages_url else ""


def domains_over(host: str) -> list[str]:
    """Return a host and each domain above it. Only a site with one of these can hold the host, and they are indexed."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels) - 1)]


def has_folder(pages_url: str) -> bool:
    """Say whether an address is below the root of its host."""
    return len(urlsplit(pages_url).path) > 1


def takes_whole_domain(pages_url: str, domain: str) -> bool:
    """Say whether pages are at the root of their domain, with or without `www.`, and so leave no room for a website."""
    return not pages_url or (host_held(pages_url) == domain and not has_folder(pages_url))


def with_pages_on(host: str) -> Q:
    """Return the condition for the site whose `pages_url` holds a host, which is spelt as a domain is."""
    return Q(pages_url__startswith=f"https://{host}/") | Q(pages_url__startswith=f"https://www.{host}/")


def formerly_on(host: str) -> Q:
    """Return the condition for the site that has left a host, as its domain or with its pages."""
    by_domain = FormerDomain.objects.filter(domain=host).values_list("site", flat=True)
    return Q(pk__in=[*by_domain, *FormerPagesUrl.objects.filter(host=host).values_list("site", flat=True)])


def display_pages_url(pages_url: str) -> str:
    """Return a stored address as people write it: `https://bücher.example/städte/`."""
    host = urlsplit(pages_url).netloc
    return unquote(pages_url.replace(host, display_domain(host), 1))


def _is_under(pages_url: str, domain: str) -> bool:
    return bool(domain) and f".{host_held(pages_url)}".endswith(f".{domain}")


def for_domain(pages_url: str, domain: str) -> str:
    """Return what a site with this domain stores for a cleaned address. Raise `InvalidValue` if it cannot have it."""
    if pages_url and not domain:
        raise InvalidValue("a site needs a domain before its pages can have an address")
    if pages_url and not _is_under(pages_url, domain):
        host = display_domain(urlsplit(pages_url).netloc)
        raise InvalidValue(f"the host {host} is neither {display_domain(domain)} nor a subdomain of it")
    return "" if pages_url == default_home(domain) else pages_url


def moved_with_domain(pages_url: str, old_domain: str, domain: str) -> str:
    """Return where a site's pages go when only its domain is changed: to the same subdomain and folder of the new one.

    Going back to the default would take over the whole of the new domain. Raise `InvalidValue` if they cannot move.
    """
    if not pages_url or not domain or is_released(domain):
        return ""
    if domain == old_domain:
        return pages_url
    if not _is_under(pages_url, domain):
        parts = urlsplit(pages_url)
        pages_url = clean_pages_url(f"https://{parts.netloc.removesuffix(old_domain)}{domain}{parts.path}")
    return for_domain(pages_url, domain)
