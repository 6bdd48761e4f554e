"""Answers `/{keyword}/{locality}/all/` and `/{keyword}/-/all/`: every business that a directory lists there."""

import math
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse

from common.distance import great_circle_miles
from links.graph import ids
from links.graph.dictionary import PublishedKeyword, PublishedLocality, PublishedSite
from links.graph.urls import full_list_path, page_href
from pages import directory, reader, templates, views
from pages.content import ShownLink, trail_to, url_of
from pages.edition import Edition
from pages.list_parts import query_of
from pages.listings import listed_on
from pages.origins import Origin
from pages.responses import HTML, revalidated
from pages.templates import Miles

BUSINESSES_PER_PART = 50


def answer(request: HttpRequest, origin: Origin, asked_of: PublishedSite, page_asked: str) -> HttpResponse:
    """Answer with a part of a full list. `page_asked` is the path, inside the site, of the page that it belongs to."""
    _, edition, site, page = reader.find_inside(asked_of, page_asked)
    if not (site and site.is_directory and page) or ids.is_list(page.id):
        return views.page(request, origin)  # No page has such a path, so this gives the right error.
    _, keyword, locality = edition.dictionary.parts(page.id)
    listed = listed_on(edition, page.id)
    if not keyword or listed is None:
        return views.page(request, origin)
    path = full_list_path(keyword, locality)
    if not views.is_canonical(origin, request.path_info, site, path):
        return views.redirect(request, origin, edition, site, path)

    part_count = max(math.ceil(len(listed) / BUSINESSES_PER_PART), 1)
    asked = request.GET.get("page", "1")
    part = next((number for number in range(1, part_count + 1) if str(number) == asked), None)
    if not part:
        return views.error(HTTPStatus.NOT_FOUND, site)
    first = (part - 1) * BUSINESSES_PER_PART
    customers = nearest_first(edition, site, locality, listed)[first : first + BUSINESSES_PER_PART]
    cards = [_card(edition, site, keyword, locality, customer, origin) for customer in customers]

    context = _context(site, keyword, locality, cards, len(listed), part)
    href = page_href(site, path)
    context["previous_href"] = href + query_of(part - 1) if part > 1 else ""
    context["next_href"] = href + query_of(part + 1) if part < part_count else ""
    context["part"], context["part_count"] = part, part_count
    response = revalidated(request, templates.render(site, "all.html", context), HTML)
    response["X-Robots-Tag"] = "noindex"
    return response


def nearest_first(
    edition: Edition, site: PublishedSite, locality: PublishedLocality | None, customers: list[int]
) -> list[int]:
    """Order some listed customers by the distance on their cards, then by name. A national keyword has no distance."""
    sites, branches = edition.dictionary.sites, edition.withdrawn.branches

    def precedence(customer: int) -> tuple[float, str, str]:
        position = branches.position_on_link(customer, site.id, locality.id) if locality else None
        miles = round(great_circle_miles(position, locality), 9) if position else 0
        return miles, sites[customer].name.casefold(), sites[customer].key

    return sorted(customers, key=precedence)


def _card(
    edition: Edition,
    site: PublishedSite,
    keyword: PublishedKeyword,
    locality: PublishedLocality | None,
    customer: int,
    origin: Origin,
) -> ShownLink:
    """Return a customer's link. It is `nofollow`, so that the links which count remain those that a build verifies."""
    branch = edition.withdrawn.branches.on_link(customer, site.id, locality.id if locality else ids.NO_LOCALITY)
    business = branch.site if branch else edition.dictionary.sites[customer]
    miles = Miles.of(great_circle_miles(branch, locality), business.country) if branch and locality else None
    url = url_of(business, keyword, locality, origin)
    rel = " ".join(sorted({"nofollow", *edition.rel(site, business).split()}))
    return ShownLink(url, f"More about {business.name}", rel, business, keyword, locality, miles)


def _context(
    site: PublishedSite,
    keyword: PublishedKeyword,
    locality: PublishedLocality | None,
    cards: list[ShownLink],
    count: int,
    part: int,
) -> dict[str, Any]:
    heading = f"{keyword.title} in {locality.label}" if locality else keyword.title
    first, order = (part - 1) * BUSINESSES_PER_PART + 1, "nearest first" if locality else "from A to Z"
    if count > BUSINESSES_PER_PART:
        description = f"{first:,} to {first + len(cards) - 1:,} of {count:,} businesses, {order}."
    else:
        description = f"All {count} businesses, {order}." if count > 1 else "Every business that is listed here."
    path = full_list_path(keyword, locality)
    trail = [*trail_to(site, keyword, locality), ("All", path)]
    return directory.unindexed_context(site, heading, description, path + query_of(part)) | {
        "title": f"{heading}: all businesses{f', page {part}' if part > 1 else ''} | {site.name}",
        "keyword": keyword,
        "locality": locality,
        "breadcrumbs": [(name, page_href(site, path)) for name, path in trail],
        "links": cards,
        "businesses": cards,
        "business_count": count,
    }
