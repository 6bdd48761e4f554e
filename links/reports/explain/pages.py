"""Explains one page: why it exists or does not, what it links to, and who links to it."""

from dataclasses import dataclass, field, replace

import numpy as np

from links.graph import ids
from links.graph.entries import LinkRows
from links.pagestore.withdrawn import Withdrawn, WithdrawnFromBuild
from links.plan.slots import Reason
from links.reports.editions import CatalogueView, Published
from links.reports.explain import stored
from links.reports.explain.checks import Examiner
from links.reports.explain.contests import share_shown, trace_of
from links.reports.explain.indexing import Indexing, indexing_of
from links.reports.explain.questions import Address
from links.reports.explain.remedies import BUILD_NOW
from links.reports.explain.shown import with_branches_of_page
from links.reports.explain.verdicts import (
    AFTER_THE_NEXT_BUILD,
    UNDONE_AT_ONCE,
    Check,
    Finding,
    cause_of,
    notice_of_leaving,
    remedies_of,
)

INBOUND_LISTED = 100

REASONS = {
    Reason.PINNED: "A customer that it lists, pinned on this directory",
    Reason.RESERVED_PAGE: "A customer that it lists, on its reserved page",
    Reason.DRAW: "A customer that it lists, placed by the draw",
    Reason.DIRECTORY: "A directory that covers it",
    Reason.RING: "The next page on the ring through the site",
    Reason.COUNTERPART: "Joins local and national directories",
    Reason.SAME_KEYWORD: "The same keyword nearby",
    Reason.SAME_LOCALITY: "The same locality",
    Reason.UNRELATED: "Fills a free slot",
    Reason.OTHER_DIRECTORY: "Fills a free slot",
}
# A stored link that the planner does not repeat: a rule's code has changed since the build, or a row is damaged.
NOT_PLANNED = "The rules no longer give this link. Run verify_links"


@dataclass(frozen=True)
class PageLink:
    """One link from or to the page that was asked about."""

    url: str  # Of the other end.
    anchor: str
    position: int  # From 1, as stored.
    state: str
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class PageAnswer(Finding):
    """All that "Why?" says about one page."""

    url: str
    is_served: bool = False
    indexing: Indexing | None = None  # Of a page that is served.
    has_links: bool = False
    links: list[PageLink] = field(default_factory=list)
    inbound: list[PageLink] = field(default_factory=list)
    inbound_count: int = 0


def explain_page(
    address: Address, today: CatalogueView, build: Published | None, withdrawn: WithdrawnFromBuild | None
) -> PageAnswer:
    """Answer a question about a page from today's catalogue, the published build and the withdrawals since."""
    page = address.page
    now = checks_of_page(page, Examiner(today, is_today=True))
    then = checks_of_page(page, Examiner(build, is_today=False)) if build and build is not today else now
    targets = stored.targets_of(build, np.array([page])).get(page) if build else None
    is_hosted = today.dictionary.sites[ids.site_of(page)].has_pages
    answer = PageAnswer(
        url=(today if is_hosted or not build else build).dictionary.url(page),
        verdict="",
        remedies=remedies_of(now),
        today=now,
        published=then if then != now else [],
    )
    if build is None or withdrawn is None or targets is None:
        answer = _not_published(answer)
    else:
        answer = _published(answer, address, build, withdrawn)
        if answer.is_served:
            indexing = indexing_of(page, targets, today, build, withdrawn)
            remedies = list(dict.fromkeys([*answer.remedies, *indexing.remedies]))
            answer = replace(answer, indexing=indexing, remedies=remedies)
        if not ids.is_list(page):
            if answer.is_served:
                answer = with_branches_of_page(answer, build, withdrawn, page)
            inbound = stored.links_to(build, page)
            listed = _inbound_links(build, withdrawn, inbound.take(slice(INBOUND_LISTED)))
            links = _links_from(build, withdrawn, page, targets)
            answer = replace(answer, has_links=True, links=links, inbound=listed, inbound_count=len(inbound))
    if address.passes_to:
        outlook = f"{answer.outlook} The next build gives this address to {address.passes_to}."
        return replace(answer, outlook=outlook.strip())
    return answer


def _not_published(answer: PageAnswer) -> PageAnswer:
    """Word a page that the published build lacks."""
    if cause := cause_of(answer.today):
        return replace(answer, verdict=f"There is no such page. {cause}", outlook=AFTER_THE_NEXT_BUILD)
    verdict = "This page does not exist yet. It will after the next update."
    return replace(
        answer, verdict=verdict, outlook="As things stand, the next build adds this page.", remedies=[BUILD_NOW]
    )


def _published(answer: PageAnswer, address: Address, build: Published, withdrawn: Withdrawn) -> PageAnswer:
    """Word a page that the published build has. `answer.url` comes in as the page's address in today's catalogue."""
    page, cause, next_url = address.page, cause_of(answer.today), answer.url
    url = build.dictionary.url(page)
    if stored.is_withdrawn(build, withdrawn, page):
        # Today's checks pass when the next build gives a home or a list other pages in place of the withdrawn ones.
        verdict = f"This page has been taken down. {cause or 'It comes back with the next update.'}"
        return replace(
            answer, url=url, verdict=verdict, outlook=UNDONE_AT_ONCE, remedies=answer.remedies or [BUILD_NOW]
        )
    if not address.is_known:
        verdict = f"This address does not work yet. Until the next update, the page is at {url}."
        outlook = f"The next build removes the page. {cause}" if cause else "The next build moves it here."
        return replace(answer, verdict=verdict, outlook=outlook, remedies=answer.remedies or [BUILD_NOW])

    answer = replace(answer, url=url, is_served=True)
    if cause:
        verdict, outlook = notice_of_leaving("This page is published", answer.today, "The next build removes it.")
        return replace(answer, verdict=verdict, outlook=outlook)
    if ids.is_list(page):
        listing = "towns" if ids.keyword_of(page) else "the site’s keywords"
        contents = f" It lists {listing}, and links to no other site."
    else:
        share = share_shown(build, withdrawn, page)
        contents = f" It {share}." if share else ""
    outlook = f"The next build moves it to {next_url}." if next_url != url else ""
    return replace(answer, verdict=f"This page is published.{contents}", outlook=outlook)


def _links_from(build: Published, withdrawn: WithdrawnFromBuild, page: int, targets: list[int]) -> list[PageLink]:
    """Describe a page's stored links, in order."""
    names = build.dictionary
    anchors, states = names.anchors(page, targets), stored.states(withdrawn, page, targets)
    reasons = reasons_for(build, page, targets)
    return [
        PageLink(withdrawn.branches.url_of_link(page, target), anchors[slot], slot + 1, states[slot], reasons[slot])
        for slot, target in enumerate(targets)
    ]


def _inbound_links(build: Published, withdrawn: Withdrawn, links: LinkRows) -> list[PageLink]:
    """Describe links that lead to a page, each by the page that it leaves."""
    names, states = build.dictionary, stored.states_of(build, withdrawn, links)
    described = []
    for (source, position, target), state in zip(links.tuples(), states, strict=True):
        [anchor] = names.anchors(source, [target])
        described.append(PageLink(names.url(source), anchor, position + 1, state))
    return described


def checks_of_page(page: int, examiner: Examiner) -> list[Check]:
    """Apply the rules that decide whether a page exists (P1 to P4)."""
    site, keyword, locality = ids.site_of(page), ids.keyword_of(page), ids.locality_of(page)
    if absent := examiner.absences([site], keyword, locality):
        return absent
    if examiner.names.sites[site].is_directory:
        if keyword and not (carried := examiner.carries(site, keyword)).passed:
            return [carried]
        return [examiner.lists_anyone(site, keyword, locality)]
    return examiner.is_hosted(site, "it has no pages here") or examiner.has_page(site, keyword, locality)


def reasons_for(catalogue: CatalogueView, page: int, targets: list[int]) -> list[str]:
    """Return in words the planner's reason for linking a page to each of these targets."""
    trace = trace_of(catalogue, page)
    placed = trace.take(trace.position < catalogue.network.options.links_per_page)
    planned = dict(zip(placed.target.tolist(), placed.reason.tolist(), strict=True))
    return [REASONS[planned[target]] if target in planned else NOT_PLANNED for target in targets]
