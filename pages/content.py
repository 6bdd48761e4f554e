"""What a template is told about a page. `docs/templates.md` lists these names, so they are a public promise.

A page shows nothing beyond the columns in `links.plan.digests.Faces`, or its `lastmod` would miss changes.
"""

from dataclasses import dataclass
from typing import Any

from common.distance import great_circle_miles
from links.graph import ids
from links.graph.dictionary import PublishedKeyword, PublishedLocality, PublishedSite
from links.graph.profiles import ShownImage
from links.graph.shown_branches import ShownBranch
from links.graph.urls import page_href, page_path, page_url
from pages import directory, list_parts, structured_data
from pages.actions import actions_of
from pages.edition import Edition, PageLinks
from pages.origins import Origin
from pages.templates import Miles

MOST_BRANCHES_IN_A_TOWN = 200
MOST_BRANCHES_ELSEWHERE = 20  # On a chain's home and its national keywords' pages, which belong to all its branches.


@dataclass(slots=True)
class ShownLink:
    """One link as templates and the links API get it. `site`, `keyword` and `locality` are the target's."""

    url: str  # Empty only in a full list, for a listing with no web page.
    text: str
    rel: str
    site: PublishedSite
    keyword: PublishedKeyword
    locality: PublishedLocality | None
    miles: float | None  # From the locality to the business, on a local link to a customer from another site.


def links_on(edition: Edition, site: PublishedSite, page: PageLinks, origin: Origin) -> list[ShownLink]:
    """Return the links that a page shows, in order. In a preview, their URLs stay in the preview.

    A link inside the site has `site` itself as its site. A link to a customer has it at the branch shown.
    """
    dictionary, branches = edition.dictionary, edition.withdrawn.branches
    targets = dictionary.targets(page.shown)
    if ids.is_list(page.id):
        texts = [dictionary.label(target) for target in page.shown]
    else:
        texts = dictionary.anchors_to(page.id, targets)
    links = []
    for (target_site, keyword, locality), text in zip(targets, texts, strict=True):
        rel, miles = "", None
        if target_site.id == site.id:
            target_site = site
        else:
            rel = edition.rel(site, target_site)
            place = locality.id if locality else ids.NO_LOCALITY
            if not target_site.is_directory and (branch := branches.on_link(target_site.id, site.id, place)):
                target_site = branch.site
                miles = _miles(branch, locality) if locality else None
        url = url_of(target_site, keyword, locality, origin)
        links.append(ShownLink(url, text, rel, target_site, keyword, locality, miles))
    return links


def url_of(site: PublishedSite, keyword: PublishedKeyword, locality: PublishedLocality | None, origin: Origin) -> str:
    """Return where a link to a site leads: to its page, or for a listing to the web page of the branch shown."""
    if site.has_pages:
        return page_url(site, page_path(keyword, locality), origin.preview)
    return site.branch.web_page if site.branch else ""


def _miles(branch: ShownBranch, locality: PublishedLocality) -> Miles:
    return Miles.of(great_circle_miles(branch, locality), branch.site.country)


def page_context(
    edition: Edition, site: PublishedSite, page: PageLinks, origin: Origin, part: int = 1
) -> tuple[str, dict[str, Any]]:
    """Return the name of a page's template, and the context to render it with. `part` numbers a split list's."""
    _, keyword, locality = edition.dictionary.parts(page.id)
    is_list = ids.is_list(page.id)
    parts: list[list_parts.ListPart] = []
    if list_parts.is_split(site, page):
        page, parts = list_parts.split(edition.dictionary, site, page, part)
    is_chain = not site.is_directory and edition.withdrawn.branches.count(site.id) > 1
    branches, branch_count = _branches_on(edition, site, page.id, is_chain)
    if branches and not (is_chain and is_list):
        site = branches[0].site
    links = links_on(edition, site, page, origin)
    heading, description = _wording(site, keyword, locality, is_list, is_chain)
    hrefs, urls = [], []
    for name, path in trail_to(site, keyword, locality):
        hrefs.append((name, page_href(site, path)))
        urls.append((name, page_url(site, path)))
    context: dict[str, Any] = {
        "site": site,
        "keyword": keyword,
        "locality": locality,
        "title": f"{heading} | {site.name}" if keyword else heading,
        "heading": heading,
        "description": description,
        "text": edition.dictionary.text(page.id),
        "links": links,
        "branches": [branch.site.branch for branch in branches],
        "branch_count": branch_count,
        "is_chain": is_chain,
        "has_branch_cards": is_chain or _has_more_than_an_address(site),
        "breadcrumbs": hrefs,
        "canonical": urls[-1][1] + list_parts.query_of(part),
        "noindex": page.noindex,
        "kept_parts": edition.kept_parts,  # For `pages.compiler` alone.
    }
    photos: tuple[ShownImage, ...] = ()
    if not site.is_directory and not (keyword and is_list):
        lead_branch = site.branch if locality or not is_chain else None
        photos = site.profile.photos
        context |= {"lead_branch": lead_branch, "actions": actions_of(site, lead_branch, not keyword), "photos": photos}
    if not keyword:
        template, subject = "home.html", structured_data.home(site, photos)
        context["groups"] = _grouped(links, [link.keyword.category for link in links])
    elif is_list:
        template, subject = "list.html", structured_data.collection(heading, [])
        context["groups"] = _grouped(links, [link.locality.state if link.locality else "" for link in links])
        context["parts"] = parts
    elif site.is_directory:
        businesses = [link for link in links if not link.site.is_directory]
        template, subject = "directory.html", structured_data.collection(heading, [link.site for link in businesses])
        context["businesses"] = businesses
        context["related"] = [link for link in links if link.site.is_directory]
    else:
        template, subject = "customer.html", structured_data.service(site, keyword, locality, photos)
        context["directories"] = [link for link in links if link.site is not site]
        context["related"] = [link for link in links if link.site is site]
        context["miles"] = _miles(branches[0], locality) if locality else None
    if site.is_directory:
        context |= directory.additions(edition, site, page, keyword, locality)
    others = structured_data.other_branches(site, branches) if is_chain else []
    context["json_ld"] = structured_data.document(subject, urls, others)
    return template, context


def _branches_on(edition: Edition, site: PublishedSite, page: int, is_chain: bool) -> tuple[list[ShownBranch], int]:
    """Return the branches that a page has room for, and how many belong on it. A chain's keyword lists have none."""
    if site.is_directory or (is_chain and ids.is_keyword_list(page)):
        return [], 0
    branches, locality = edition.withdrawn.branches, ids.locality_of(page)
    most = MOST_BRANCHES_ELSEWHERE if locality in (ids.NO_LOCALITY, ids.LIST) else MOST_BRANCHES_IN_A_TOWN
    shown = branches.on_page(site.id, locality, most)
    return shown, len(shown) if len(shown) < most else branches.count(site.id, locality)


def _has_more_than_an_address(site: PublishedSite) -> bool:
    """Tell whether a site's branch has a phone, hours or a name of its own, which need more room than a line."""
    branch = site.branch
    return branch is not None and bool(branch.phone or branch.hours or branch.special_hours or branch.name != site.name)


def trail_to(
    site: PublishedSite, keyword: PublishedKeyword | None, locality: PublishedLocality | None
) -> list[tuple[str, str]]:
    """Return the name and the path of each page from the home down to this one."""
    trail = [(site.name, page_path())]
    if keyword:
        trail.append((keyword.title, page_path(keyword)))
    if locality:
        trail.append((locality.label, page_path(keyword, locality)))
    return trail


def _wording(
    site: PublishedSite,
    keyword: PublishedKeyword | None,
    locality: PublishedLocality | None,
    is_list: bool,
    is_chain: bool,
) -> tuple[str, str]:
    """Return a page's heading and description. They claim nothing that the catalogue does not say."""
    if site.is_directory:
        if not keyword:
            return site.name, f"Find a business on {site.name}. Choose a service, then your town."
        if is_list:
            return f"{keyword.title} by town", f"The places where {site.name} has listings under “{keyword.phrase}”."
        if locality:
            return (
                f"{keyword.title} in {locality.label}",
                f"Businesses listed under “{keyword.phrase}” that serve {locality.name}, and how close each one is.",
            )
        return keyword.title, f"The businesses that {site.name} lists under “{keyword.phrase}”."
    based_in = f", based in {site.town}" if site.town and not is_chain else ""
    if not keyword:
        return site.name, f"Welcome to {site.name}{based_in}. See what we offer and the places we serve."
    if is_list:
        return f"{keyword.title}: where we work", f"{keyword.title} from {site.name}. Choose the place nearest you."
    if locality:
        return (
            f"{keyword.title} in {locality.label}",
            f"{keyword.title} for {locality.name} and the area around it, from {site.name}{based_in}.",
        )
    return keyword.title, f"{keyword.title} from {site.name}{based_in}."


def _grouped(links: list[ShownLink], headings: list[str]) -> list[tuple[str, list[ShownLink]]]:
    """Group links under their headings. Groups and links are in alphabetical order, with the empty heading last."""
    groups: dict[str, list[ShownLink]] = {}
    for heading, link in zip(headings, links, strict=True):
        groups.setdefault(heading, []).append(link)
    return [
        (heading, sorted(groups[heading], key=lambda link: (link.text.casefold(), link.url)))
        for heading in sorted(groups, key=lambda heading: (not heading, heading.casefold(), heading))
    ]
