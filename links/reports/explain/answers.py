"""Takes one question, from the "Why?" screen or from `explain_link`, and puts its answer together."""

from dataclasses import dataclass, field

from directories.models import Site
from links.errors import Refusal
from links.graph import ids
from links.reports import editions
from links.reports.explain.between import Pair
from links.reports.explain.link_answers import LinkAnswer, explain_pair
from links.reports.explain.pages import PageAnswer, explain_page
from links.reports.explain.questions import find_address
from links.reports.explain.stored import withdrawn_now
from links.reports.explain.verdicts import failed


@dataclass
class Explanation:
    """The answer to one question: a part for each direction of a link, and one for the page if one was given."""

    build: int | None  # The published build's number.
    links: list[LinkAnswer] = field(default_factory=list)
    page: PageAnswer | None = None


def explain(url: str = "", customer: Site | None = None, directory: Site | None = None) -> Explanation:
    """Answer a question about a page, a customer with a directory, or a page with either.

    Given a page and one site, the page's own site is the other end of the link.
    """
    if not url and not (customer and directory):
        raise Refusal("Give a page's address, or both a customer and a directory.")
    build = editions.published()
    today, withdrawn = editions.today(build), withdrawn_now(build) if build else None
    address = find_address(url, today, build, withdrawn) if url else None
    site = Site.objects.get(pk=ids.site_of(address.page)) if address else None
    if site and site.kind == Site.Kind.DIRECTORY:
        if directory and directory.pk != site.pk:
            raise Refusal(f"That page is on {site.name}, not on {directory.name}. Leave one of them out.")
        directory = site

    answer = Explanation(build.number if build else None)
    if address:
        answer.page = explain_page(address, today, build, withdrawn)
    if site and site.kind == Site.Kind.CUSTOMER:
        if customer and customer.pk != site.pk:
            answer.links.append(_between_customers(site, customer))
        customer = customer or site
    if customer and directory:
        _, keyword, locality = ids.unpack(address.page if address else ids.home_of(directory.pk))
        for inbound in (True, False):
            pair = Pair(customer.pk, directory.pk, inbound, keyword, locality)
            answer.links.append(explain_pair(pair, today, build, withdrawn))
    return answer


def _between_customers(one: Site, other: Site) -> LinkAnswer:
    """Answer a question about two customers, which never link (L1)."""
    rule = failed("L1", "No customer links to another customer.")
    return LinkAnswer(
        title=f"Between {one.name} and {other.name}",
        verdict=f"{one.name} and {other.name} do not link to each other. {rule.cause}",
        outlook="Nothing changes this: only directories link to customers.",
        today=[rule],
    )
