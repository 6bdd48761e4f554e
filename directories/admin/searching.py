"""Makes the lists' searches find what staff paste or type: any address of a site, a phone, any letter case."""

import re
import unicodedata
from typing import Any
from urllib.parse import unquote, urlsplit

from django.contrib import admin
from django.db.models import CharField, Lookup, Q, QuerySet, TextField
from django.db.models.lookups import IContains
from django.db.models.sql.where import OR, WhereNode
from django.http import HttpRequest

from ..domains import clean_domain
from ..errors import InvalidValue
from ..models import Branch, Site
from ..pages_urls import with_pages_on

_PREVIEW = re.compile(r"\.localhost(?=[:/]|$)")
_PAGE_ADDRESS = re.compile(r"(?:https?://)?[^/.]+\.[^/]+/(?P<keyword>[\w-]+)(?:/(?P<locality>[\w-]+))?")
_PHONE = re.compile(r"(?:tel:)?(?P<number>[0-9 ()./+\u2010-\u2015-]+)(?:(?:x|ext\.?) ?[0-9]+)?", re.IGNORECASE)
FEWEST_PHONE_DIGITS = 6  # Fewer would be a ZIP code.


@CharField.register_lookup
@TextField.register_lookup
class Mentions(Lookup):
    """`name__mentions="CAFÉ"` is `icontains` that also finds "Café", and either kind of apostrophe.

    SQLite, and PostgreSQL in the C locale, ignore the case of a to z alone. So the word's usual spellings are tried.
    """

    lookup_name = "mentions"

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        word = unicodedata.normalize("NFC", self.rhs)
        cases = [word] if word.isascii() else [word, word.lower(), word.upper(), word.title()]
        spellings = {re.sub("['’]", apostrophe, one) for one in cases for apostrophe in "'’"}
        conditions: list[Any] = [IContains(self.lhs, spelling) for spelling in sorted(spellings)]
        return compiler.compile(WhereNode(conditions, OR))


def site_search_fields(prefix: str = "") -> list[str]:
    """Return the `search_fields` that find a site. `prefix` leads to it from another table, as in "customer__"."""
    addresses = ["domain", "pages_url", "former_domains__domain"]
    return [f"{prefix}name__mentions", *(prefix + name for name in addresses), f"={prefix}key"]


def domain_in(word: str) -> str:
    """Return the domain of a web address as it is stored. Any other word is returned as it is."""
    if "." not in word:
        return word
    try:
        return clean_domain(_PREVIEW.sub("", word))
    except InvalidValue:
        return word


def slug_in(word: str, part: str) -> str:
    """Return the slug of the "keyword" or the "locality" in a page's address. Any other word is returned as it is."""
    address = _PAGE_ADDRESS.match(_without_folder(word))
    return (address and address[part]) or word


def _without_folder(word: str) -> str:
    """Take the folder of its site's `pages_url` out of a page's address."""
    site = Site.objects.filter(with_pages_on(domain_in(word))).first() if "/" in word else None
    if not site:
        return word
    host, _, path = unquote(word.rpartition("://")[2]).partition("/")
    folder = unquote(urlsplit(site.pages_url).path)
    return f"{host}/{path[len(folder) - 1 :]}" if f"/{path}".lower().startswith(folder.lower()) else word


def phone_digits(search: str) -> str:
    """Return the digits that a stored phone holds if the whole search is that number, however written. Else ""."""
    phone = _PHONE.fullmatch(search.strip())
    # The zeros that are dialled before an area code or a country's code are not stored.
    digits = re.sub("[^0-9]", "", phone["number"].replace("(0)", "")).lstrip("0") if phone else ""
    return digits if len(digits) >= FEWEST_PHONE_DIGITS else ""


def place_search_fields(prefix: str = "") -> list[str]:
    """Return the `search_fields` that find a branch by where it is. `prefix` leads to it, as in "branches__"."""
    return [f"{prefix}name__mentions", f"{prefix}city__mentions", f"={prefix}state", f"^{prefix}zip"]


class SearchesAddresses(admin.ModelAdmin):
    """A list in whose search a web address stands for the part of it that the list holds, by default the domain."""

    def searched_for(self, word: str) -> str:
        """Return what to look for in place of one word of the search."""
        return domain_in(word)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> Any:
        return super().get_search_results(request, queryset, " ".join(map(self.searched_for, search_term.split())))


class SearchesBranches(SearchesAddresses):
    """A list of branches or of their customers, whose search also takes “Austin, TX” and a phone number."""

    row_of_branch = "pk"  # The column of `Branch` that holds the id of a row of this list.

    def searched_for(self, word: str) -> str:
        return super().searched_for(word.removesuffix(",") or word)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> Any:
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        if digits := phone_digits(search_term):
            by_phone = Branch.objects.filter(phone__contains=digits).values(self.row_of_branch)
            return queryset.filter(Q(pk__in=found.values("pk")) | Q(pk__in=by_phone)), False
        return found, may_repeat
