"""Applies the rules to the links in one direction between a customer and a directory, in one catalogue."""

from dataclasses import dataclass

import numpy as np

from links.arrays import among
from links.graph import ids
from links.graph.entries import SHOWN
from links.plan import between
from links.plan.planner import DIRECTORIES_FIRST
from links.plan.slots import Reason
from links.plan.trace import Trace, trace_pages
from links.reports.explain import remedies
from links.reports.explain.checks import NEEDS_A_CUSTOMER, Examiner, refused_by_code
from links.reports.explain.remedies import Remedy
from links.reports.explain.verdicts import Check, cause_of, counted, failed

# The grounds on which a customer competes for a directory's slot, best first, as they read after a count.
CUSTOMER_GROUNDS = {
    Reason.PINNED: "pinned",
    Reason.RESERVED_PAGE: "whose reserved page this is",
    Reason.DRAW: "that won the draw",
}


@dataclass(frozen=True)
class Pair:
    """A question about the links in one direction between a customer and a directory, by row ids.

    The keyword and the locality narrow it as they do in a page's id. A home's mean the whole sites, a keyword list's
    mean all the pages of that keyword, and any other page's mean the two sites' pages for just those.
    """

    customer: int
    directory: int
    inbound: bool  # The link leads from the directory to the customer.
    keyword: int = 0
    locality: int = ids.LIST

    @property
    def is_one_page(self) -> bool:
        return bool(self.keyword) and self.locality != ids.LIST

    @property
    def ends(self) -> tuple[int, int]:
        """The site that the link leaves, and the site that it leads to."""
        return (self.directory, self.customer) if self.inbound else (self.customer, self.directory)


@dataclass(frozen=True)
class PairReading:
    """What the rules make of a pair in one catalogue: today's, or the published build's."""

    checks: list[Check]
    allowed: int = 0  # Links that the rules allow. They still compete for slots.
    shown: int = 0
    spare: int = 0

    @property
    def cause(self) -> str:
        return cause_of(self.checks)


def read_pair(pair: Pair, examiner: Examiner) -> PairReading:
    """Apply the rules to a pair in stages, and stop after the first stage that refuses it."""
    customer, directory, keyword, locality = pair.customer, pair.directory, pair.keyword, pair.locality
    if absent := examiner.absences([customer, directory], keyword, locality):
        return PairReading(absent)
    if not pair.inbound and (is_listing := examiner.is_hosted(customer, "it has no pages to link from")):
        return PairReading(is_listing)

    places = examiner.places(customer)
    checks = [places.covered_by(directory, locality)]
    if keyword:
        checks += examiner.has_page(customer, keyword, locality)
        checks.append(examiner.carries(directory, keyword))
    else:
        checks.append(examiner.has_pages(customer))
        if checks[-1].passed:
            checks.append(examiner.carries_any(directory, customer))
    checks.append(examiner.not_opted_out(customer, directory, pair.inbound))
    if not all(check.passed for check in checks):
        return PairReading(checks)

    meetings = _meetings(pair, examiner)
    # Each rule so far may have been met by a different branch of a chain, and a link needs one that meets them all.
    if not len(meetings):
        return PairReading([*checks, places.none_serves_within(directory, locality)])
    if places.is_chain and pair.is_one_page and locality != ids.NO_LOCALITY:
        checks.append(places.serves_within(directory, locality))
    if not examiner.names.sites[customer].has_pages:
        checks.append(examiner.has_web_page(meetings))
    checks += examiner.code_rules(meetings, pair.inbound)
    if not all(check.passed for check in checks):
        return PairReading(checks)
    return _compete(pair, examiner, meetings, checks)


def _meetings(pair: Pair, examiner: Examiner) -> between.Meetings:
    """Return the keywords and localities, among those asked about, where the pair's sites could link."""
    network, reach = examiner.network, examiner.network.reach
    rows = np.flatnonzero(reach.directory == examiner.site_index(pair.directory))
    rows = rows[network.services.customer[reach.service[rows]] == examiner.site_index(pair.customer)]
    found = between.meetings(network, reach.take(rows))
    if pair.keyword:
        found = found.take(found.keyword == examiner.keyword_index(pair.keyword))
    if pair.is_one_page:
        found = found.take(found.locality == examiner.locality_index(pair.locality))
    return found


def _compete(pair: Pair, examiner: Examiner, meetings: between.Meetings, checks: list[Check]) -> PairReading:
    """Have the planner fill the pages where the link is allowed, and add a check that says how the link fared."""
    network, (source_site, target_site) = examiner.network, pair.ends
    source, _ = meetings.ends(pair.inbound)
    trace = trace_pages(network, source_site, network.page_ids(meetings.code_on(source)))
    own = trace.take(ids.site_of(trace.target) == target_site)
    if not len(own):
        return PairReading([*checks, _nowhere_to_link(pair, examiner, meetings)])

    shown = int((own.position < SHOWN).sum())
    spare = int((own.position < network.options.links_per_page).sum()) - shown
    if not pair.is_one_page:
        text = _on_all_pages(pair, examiner, own, shown, spare)
    elif pair.inbound:
        text = _on_a_directory_page(pair, examiner, trace)
    else:
        text = _on_a_customer_page(pair, examiner, trace)
    rule, rivals = ("L9", "businesses") if pair.inbound else ("L8", "directories")
    cause = "" if shown else f"Each page has room for only a few {rivals}, and others come first."
    check = Check(rule, bool(shown), text, cause, _ways_to_win(pair, examiner, trace, own.take(own.position >= SHOWN)))
    return PairReading([*checks, check], len(own), shown, spare)


def _nowhere_to_link(pair: Pair, examiner: Examiner, meetings: between.Meetings) -> Check:
    """Say why no page can hold the link, though each rule by itself allows it somewhere."""
    if not meetings.allowed(examiner.network, *meetings.ends(pair.inbound)).any():
        return refused_by_code("Between them, the rules added as code leave no page.")
    name, topic = examiner.name(pair.directory), examiner.topic(pair.keyword, pair.locality)
    text = f"{name} has no page to link to, because it lists no business{topic or ' for the same keywords and towns'}."
    return failed("L5", text, NEEDS_A_CUSTOMER)


def _ways_to_win(pair: Pair, examiner: Examiner, pages: Trace, lost: Trace) -> tuple[Remedy, ...]:
    """Return what could get the link shown on the pages where it `lost`. `pages` holds all their candidates."""
    if not len(lost):
        return ()
    customer, directory = examiner.name(pair.customer), examiner.name(pair.directory)
    if not pair.inbound:
        action = f"Opt {customer} out of links to another directory"
        return (remedies.add("optout", action, "That frees a place in the draw.", customer=pair.customer),)

    ways = []
    if Reason.PINNED in lost.reason:
        ways.append(Remedy(f"Unpin another customer from {directory}", "More are pinned than a page can show."))
    else:
        advice = "It then comes ahead of the draw on every page that lists it."
        action = f"Pin {customer} on {directory}"
        ways.append(remedies.add("pin", action, advice, customer=pair.customer, directory=pair.directory))
    # Weight counts only against a winner that competes on the same ground.
    winners = pages.take(pages.position < SHOWN)
    if any(
        among(lost.source[lost.reason == ground], winners.source[winners.reason == ground]).any()
        for ground in CUSTOMER_GROUNDS
    ):
        advice = "That improves its chance in the draw, but promises no page."
        ways.append(remedies.change("customer", pair.customer, f"Raise {customer}’s weight", advice))
    return tuple(ways)


def _rank_of(site: int, rivals: Trace) -> int:
    """Return a site's place, from 0, among the rivals for one page's slots."""
    return ids.site_of(rivals.target).tolist().index(site)


def _slot(position: int, examiner: Examiner) -> str:
    """Say which slot a candidate with this position gets, if any."""
    per_page = examiner.network.options.links_per_page
    if position >= per_page:
        return f"It gets none of the page's {per_page} slots"
    return f"It is link {position + 1}, which is {'shown' if position < SHOWN else 'a spare'}"


def _on_a_customer_page(pair: Pair, examiner: Examiner, page: Trace) -> str:
    """Say how the directory fared against the others on one of the customer's pages."""
    rivals = page.take(page.reason == Reason.DIRECTORY)
    rank = _rank_of(pair.directory, rivals)
    return (
        f"{_slot(int(rivals.position[rank]), examiner)}: it is number {rank + 1} of {len(rivals)} in the page's draw "
        f"among directories, and the first {DIRECTORIES_FIRST} come ahead of the links inside the site."
    )


def _on_a_directory_page(pair: Pair, examiner: Examiner, page: Trace) -> str:
    """Say how the customer fared on one of the directory's pages, and who is ahead of it."""
    is_customer = np.isin(page.reason, list(CUSTOMER_GROUNDS))
    rivals = page.take(is_customer)
    rank = _rank_of(pair.customer, rivals)
    position = int(rivals.position[rank])

    words = [f"{_slot(position, examiner)}: it is number {rank + 1} of {counted(len(rivals), 'customer')} here."]
    if rivals.reason[rank] == Reason.PINNED:
        words.append("It is pinned on this directory.")
    if rivals.is_reserved[rank]:
        words.append("This is its reserved page.")
    if rank:
        ahead = rivals.reason[:rank].tolist()
        groups = [f"{ahead.count(reason)} {text}" for reason, text in CUSTOMER_GROUNDS.items() if reason in ahead]
        words.append(f"Ahead of it: {', '.join(groups)}.")
        words.append(f"Its weight in the draw is {examiner.network.sites.weight[examiner.site_index(pair.customer)]}.")
    if other_kinds := int((~is_customer & (page.position < position)).sum()):
        words.append(f"The page keeps {counted(other_kinds, 'slot')} for links of other kinds (L7, L8).")
    return " ".join(words)


def _on_all_pages(pair: Pair, examiner: Examiner, own: Trace, shown: int, spare: int) -> str:
    """Sum up how the link fared on all the pages where it is allowed."""
    counts = {"shown": shown, "a spare": spare, "without a slot": len(own) - shown - spare}
    outcome = ", ".join(f"{state} on {count:,}" for state, count in counts.items() if count)
    words = [f"Of the {counted(len(own), 'page')} where it is allowed, the link is {outcome}."]
    if not pair.inbound and shown < len(own):
        words.append(f"Each page draws {DIRECTORIES_FIRST} directories to put ahead of the links inside its site.")
    if Reason.PINNED in own.reason:
        words.append("The customer is pinned on this directory.")
    if pair.inbound and shown < len(own):
        words.append("Slots go to pinned customers, then to those whose reserved page it is, then by a weighted draw.")
    reserved = own.take(own.is_reserved)
    if len(reserved):
        full = "" if reserved.position[0] < SHOWN else ", which is full of others that are pinned or have it reserved"
        words.append(f"Its reserved page is {examiner.names.path(int(reserved.source[0]))}{full}.")
    return " ".join(words)
