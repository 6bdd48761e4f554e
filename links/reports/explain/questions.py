"""Finds the sites and the page that staff name when they ask "Why?"."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from django.db.models import Q

from directories.domains import clean_domain
from directories.models import FormerDomain, FormerPagesUrl, Site
from directories.pages_urls import with_pages_on
from links.errors import Refusal
from links.graph import ids
from links.graph.dictionary import Dictionary
from links.graph.resolver import Resolution, resolve
from links.graph.urls import without_preview
from links.pagestore.withdrawn import Withdrawn
from links.reports import editions
from links.reports.explain import remedies
from links.reports.explain.stored import withdrawn_now
from links.reports.explain.verdicts import Finding


class UnknownAddress(Refusal):
    """An address is well formed, but no page could have it."""

    def __init__(self, names: Dictionary, resolution: Resolution) -> None:
        site = resolution.site
        if site and not site.has_pages:
            verdict = f"{site.name} is only a listing, so it has no pages here."
            remedy = remedies.change("customer", site.id, "See which directories list it")
        elif site:
            verdict = f"{site.name} has no page at this address."
            remedy = remedies.ask_about(names.url(ids.home_of(site.id)), "Start from its home", resolution.problem)
        else:
            verdict = "This address is not on any of our sites."
            remedy = remedies.Remedy("Check its spelling", resolution.problem)
        super().__init__(f"{verdict} {resolution.problem}")
        self.finding = Finding(verdict=verdict, remedies=[remedy])


@dataclass(frozen=True)
class Address:
    """The page that a pasted address names. The page need not exist."""

    page: int
    is_known: bool = True  # False if only the next build will know the address.
    passes_to: str = ""  # The name of another site that has its domain in today's catalogue.


def find_site(kind: str, text: str) -> Site:
    """Return the customer or the directory that has this key, host, name or former host, tried in that order."""
    sites, text = Site.objects.filter(kind=kind), text.strip()
    domain = _domain_or_blank(text)
    former = Q(pk__in=FormerDomain.objects.filter(domain=domain).values("site"))
    former |= Q(pk__in=FormerPagesUrl.objects.filter(host=domain).values("site"))
    for condition in (
        Q(key=text),
        Q(domain=domain) & ~Q(domain=""),
        with_pages_on(domain),
        Q(name__iexact=text),
        former,
    ):
        match list(sites.filter(condition).order_by("id")[:2]):
            case [site]:
                return site
            case [_, _]:
                raise Refusal(f"More than one {kind} is called “{text}”. Give its id or its domain.")
    raise Refusal(f"No {kind} has the id, domain or name “{text}”.")


def find_page(url: str) -> tuple[Site, int]:
    """Return the site and the page id that a pasted address names. The page need not exist."""
    build = editions.published()
    page = find_address(url, editions.today(build), build, withdrawn_now(build) if build else None).page
    return Site.objects.get(pk=ids.site_of(page)), page


def find_address(
    url: str, catalogue: editions.CatalogueView, build: editions.Published | None, withdrawn: Withdrawn | None
) -> Address:
    """Read a pasted address as visitors' requests are read now or, failing that, as today's `catalogue` would."""
    domain, path = _read_pasted(url.strip())
    names = catalogue.dictionary
    today = resolve(names, domain, path)
    if build and withdrawn:
        site, page, _ = resolve(build.dictionary, domain, path, withdrawn.aliases)
        if site and page:
            return Address(page, passes_to=today.site.name if today.site and today.site.id != site.id else "")
    if today.page is None:
        raise UnknownAddress(names, today)
    return Address(today.page, is_known=False)


def _read_pasted(url: str) -> tuple[str, str]:
    """Return the domain and the path of an address that may be a preview's, lack its scheme or have spare slashes."""
    has_scheme = re.match(r"(https?:)?//", url, re.IGNORECASE)
    try:
        parts = urlsplit(url if has_scheme else f"//{url}")
        domain = clean_domain(without_preview(parts.hostname or ""))
    except ValueError:
        raise Refusal(
            f"“{url[:200]}” is not the address of a page, such as https://acme.example/plumber/austin-tx/."
        ) from None
    return domain, re.sub("/+", "/", unquote(parts.path))


def _domain_or_blank(text: str) -> str:
    try:
        return clean_domain(text)
    except ValueError:
        return ""
