"""A page's JSON-LD: what the page is about, in schema.org's terms, for search engines.

It says nothing that the page does not. So it has no coordinates, which may be only the centre of a ZIP code.
"""

import functools
import json
from collections.abc import Sequence
from typing import Any

import orjson
from markupsafe import Markup

from common.countries import is_united_states
from common.hours import opening_hours_specification
from links.graph.dictionary import PublishedBranch, PublishedKeyword, PublishedLocality, PublishedSite
from links.graph.profiles import ShownImage
from links.graph.shown_branches import ShownBranch
from links.graph.urls import page_url

Thing = dict[str, Any]  # One of schema.org's objects.

MOST_BRANCHES = 20  # Each takes up to a kilobyte, and a page may show 200.
FEWEST_BREADCRUMBS = 2  # From https://developers.google.com/search/docs/appearance/structured-data/breadcrumb


def _business(site: PublishedSite) -> Thing:
    """Describe a customer as a card does: its name, and the address and phone of the branch shown."""
    # Google requires an address of a LocalBusiness, and none of an Organization. A state alone is no address.
    kind = "LocalBusiness" if site.address or site.city or site.zip else "Organization"
    business: Thing = {"@type": kind, "name": site.name}
    if site.has_pages:
        business["url"] = site.website or page_url(site)
    elif site.branch:
        business["url"] = site.branch.web_page
    return business | _contact(site.branch) if site.branch else business


@functools.lru_cache(maxsize=50_000)
def _contact(branch: PublishedBranch) -> Thing:
    """Describe a branch's address and phone. Many pages share the result, so it must not be changed."""
    address = {
        "streetAddress": branch.address,
        "addressLocality": branch.city,
        "addressRegion": branch.state,
        "postalCode": branch.zip,
        "addressCountry": "" if is_united_states(branch.country) else branch.country,
    }
    contact: Thing = {}
    if known := {name: value for name, value in address.items() if value}:
        contact["address"] = {"@type": "PostalAddress", **known}
    if branch.phone:
        contact["telephone"] = branch.phone_url.removeprefix("tel:")
    return contact


_opening_hours = functools.lru_cache(maxsize=4096)(opening_hours_specification)


def _on_own_page(site: PublishedSite, photos: Sequence[ShownImage] = ()) -> Thing:
    """Describe a customer as its own pages do, which add the branch's name, type and hours, and the images."""
    business, branch, profile = _business(site), site.branch, site.profile
    if branch:
        business["name"] = branch.name
        if site.website and branch.web_page:
            business["url"] = branch.web_page
        if branch.name != site.name:
            business["parentOrganization"] = {"@type": "Organization", "name": site.name}
        if business["@type"] == "LocalBusiness":
            business["@type"] = profile.business_type or "LocalBusiness"
            if hours := _opening_hours(branch.week, branch.special_days):
                business["openingHoursSpecification"] = hours
    if logo := profile.logo:
        business["logo"] = logo.url
    if photos:
        business["image"] = [photo.url for photo in photos]
    return business


def home(site: PublishedSite, photos: Sequence[ShownImage] = ()) -> Thing:
    """Describe a site's home: a directory is a website, and a customer is a business."""
    if site.is_directory:
        return {"@type": "WebSite", "name": site.name, "url": page_url(site)}
    return _on_own_page(site, photos)


def service(
    site: PublishedSite, keyword: PublishedKeyword, locality: PublishedLocality | None, photos: Sequence[ShownImage]
) -> Thing:
    """Describe a customer's page as a service that it provides."""
    provider = _on_own_page(site, photos)
    thing: Thing = {"@type": "Service", "name": keyword.title, "provider": provider}
    if locality:
        thing["areaServed"] = provider["areaServed"] = {"@type": "City", "name": locality.label}
    return thing


def other_branches(site: PublishedSite, shown: Sequence[ShownBranch]) -> list[Thing]:
    """Describe each branch on a page as a business of its own, but for `site.branch`, which the subject covers."""
    return [_on_own_page(branch.site) for branch in shown[:MOST_BRANCHES] if branch.site is not site]


def collection(name: str, businesses: list[PublishedSite]) -> Thing:
    """Describe a directory's page with the businesses that it shows, or a keyword list with none."""
    thing: Thing = {"@type": "CollectionPage", "name": name}
    if businesses:
        items = [
            {"@type": "ListItem", "position": position, "item": _business(site)}
            for position, site in enumerate(businesses, 1)
        ]
        thing["mainEntity"] = {"@type": "ItemList", "itemListElement": items}
    return thing


def document(subject: Thing, breadcrumbs: list[tuple[str, str]], others: Sequence[Thing] = ()) -> Markup:
    """Return the text of the page's JSON-LD script element. Each breadcrumb is a name and a full URL."""
    items = [
        {"@type": "ListItem", "position": position, "name": name, "item": url}
        for position, (name, url) in enumerate(breadcrumbs, 1)
    ]
    graph = [subject]
    if len(items) >= FEWEST_BREADCRUMBS:
        graph.append({"@type": "BreadcrumbList", "itemListElement": items})
    return Markup(safe_in_script(_ascii_json({"@context": "https://schema.org", "@graph": [*graph, *others]})))


def _ascii_json(thing: Thing) -> str:
    """Encode as compact JSON in printable ASCII, which reads the same whatever charset a template declares."""
    text = orjson.dumps(thing).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    # orjson is several times faster, but only the standard library can write other characters as \u escapes.
    return json.dumps(thing, separators=(",", ":"))


def safe_in_script(json_text: str) -> str:
    """Escape JSON for a script element, where "</script>" and "<!--" are markup even inside a string."""
    return json_text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
