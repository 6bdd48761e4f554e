"""Words the answer about one direction of a pair: what visitors see now, why, and what would change it."""

from dataclasses import dataclass, field, replace

import numpy as np

from links.graph import ids
from links.graph.entries import LinkRows
from links.pagestore.withdrawn import Withdrawn, WithdrawnFromBuild
from links.reports.editions import CatalogueView, Published
from links.reports.explain import stored
from links.reports.explain.between import Pair, PairReading, read_pair
from links.reports.explain.checks import Examiner
from links.reports.explain.contests import share_shown
from links.reports.explain.remedies import BUILD_NOW
from links.reports.explain.shown import with_branches_of_links
from links.reports.explain.verdicts import (
    AFTER_THE_NEXT_BUILD,
    UNDONE_AT_ONCE,
    Finding,
    counted,
    notice_of_leaving,
    remedies_of,
)

EXAMPLES = 5


@dataclass(frozen=True)
class Example:
    """One published link of a pair: its two URLs, and whether it is shown, a spare or withdrawn."""

    source: str
    target: str
    state: str


@dataclass(frozen=True, kw_only=True)
class LinkAnswer(Finding):
    """All that "Why?" says about one direction of a pair."""

    title: str
    is_shown: bool = False
    examples: list[Example] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)  # If it lost on the page asked about: some where it is shown.


def explain_pair(
    pair: Pair, today: CatalogueView, build: Published | None, withdrawn: WithdrawnFromBuild | None
) -> LinkAnswer:
    """Answer a question about a pair from today's catalogue, the published build and the withdrawals since."""
    examiner = Examiner(today, is_today=True)
    now = read_pair(pair, examiner)
    then = read_pair(pair, Examiner(build, is_today=False)) if build and build is not today else now
    links, states = _published_links(pair, build, withdrawn) if build and withdrawn else (None, [])
    source, target = map(examiner.name, pair.ends)
    words = _Words(pair, source, target, examiner.topic(pair.keyword, pair.locality))
    if not (pair.inbound or states or examiner.names.sites[pair.customer].has_pages):  # There is no page to name.
        words = _Words(replace(pair, keyword=0, locality=ids.LIST), source, target, "")
    answer = LinkAnswer(
        title=f"From {source} to {target}",
        verdict="",
        remedies=remedies_of(now.checks),
        today=now.checks,
        published=then.checks if then != now else [],
        examples=_examples(build, withdrawn, links, states) if build and withdrawn and links else [],
    )

    if showing := states.count(stored.SHOWING):
        if build and withdrawn and links:
            pages = links.source[np.array(states, str) == stored.SHOWING]
            answer = with_branches_of_links(answer, build, withdrawn, pair, pages)
        return _shown(answer, words, now, showing, has_changed=now != then)
    if now.shown:
        verdict = f"{words.link('does not link', ' yet')}. It will after the next update."
        outlook = f"The next build shows it{words.on_pages(now.shown)}."
        return replace(answer, verdict=verdict, outlook=outlook, remedies=[BUILD_NOW])
    if not now.allowed and stored.WITHDRAWN in states:
        # A withdrawn spare was never seen, so it is not "no longer" there.
        verb = "no longer links" if then.shown else "does not link"
        return replace(answer, verdict=f"{words.link(verb)}. {now.cause}", outlook=UNDONE_AT_ONCE)

    answer = replace(answer, verdict=f"{words.link('does not link')}. {now.cause}", outlook=AFTER_THE_NEXT_BUILD)
    if build and withdrawn and pair.is_one_page and now.allowed and then.allowed:
        return _lost_on_one_page(answer, words, build, withdrawn, is_spare=stored.SPARE in states)
    return answer


@dataclass(frozen=True)
class _Words:
    """The phrases that name a pair's ends and the pages asked about."""

    pair: Pair
    source: str
    target: str
    topic: str  # Such as ' for “plumber” in Austin, TX', or "" when the question is about the whole sites.

    @property
    def page(self) -> str:
        return f"{self.source}’s page{self.topic}"

    def link(self, verb: str, ending: str = "") -> str:
        """Return a sentence without its full stop, such as "Austin Guide links to Acme from 3 pages"."""
        if self.pair.is_one_page:
            return f"{self.page} {verb} to {self.target}{ending}"
        return f"{self.source} {verb} to {self.target}{ending}{self.topic}"

    def on_pages(self, count: int, preposition: str = "on") -> str:
        """Return words such as " on 3 pages", or "" when the question is about one page."""
        return "" if self.pair.is_one_page else f" {preposition} {counted(count, 'page')}"


def _shown(answer: LinkAnswer, words: _Words, now: PairReading, showing: int, has_changed: bool) -> LinkAnswer:
    """Word a link that visitors see on `showing` pages, and say if the next build will change that."""
    opening, answer = words.link("links", words.on_pages(showing, "from")), replace(answer, is_shown=True)
    if not now.shown:
        outlook = "The next build makes it a spare." if now.spare else "The next build removes it."
        verdict, outlook = notice_of_leaving(opening, now.checks, outlook)
        return replace(answer, verdict=verdict, outlook=outlook)
    if has_changed and now.shown != showing:
        return replace(answer, verdict=f"{opening}.", outlook=f"The next build shows it{words.on_pages(now.shown)}.")
    if showing < now.allowed:
        others = counted(now.allowed - showing, "other page")
        return replace(answer, verdict=f"{opening}. On {others} there is not room for all, and others come first.")
    return replace(answer, verdict=f"{opening}.")


def _lost_on_one_page(
    answer: LinkAnswer, words: _Words, build: Published, withdrawn: Withdrawn, is_spare: bool
) -> LinkAnswer:
    """Word a link that competed for a published page and is not shown, with the pages where it is."""
    pair = words.pair
    share = share_shown(build, withdrawn, ids.pack(pair.ends[0], pair.keyword, pair.locality))
    if not share:
        return answer
    links, states = _published_links(replace(pair, keyword=0, locality=ids.LIST), build, withdrawn)
    pages = links.source[np.array(states, str) == stored.SHOWING].tolist()
    standing = "is in reserve for it" if is_spare else "is not among them"
    others = f"but is on {counted(len(pages), 'other page')}" if pages else "and is on no other page"
    return replace(
        answer,
        verdict=f"{words.page} {share}. {words.target} {standing}, {others} of {words.source}.",
        outlook=f"The draw is not repeated each night. {answer.outlook}",
        elsewhere=[build.dictionary.url(page) for page in pages[:EXAMPLES]],
    )


def _published_links(pair: Pair, build: Published, withdrawn: Withdrawn) -> tuple[LinkRows, list[str]]:
    """Return the pair's published links, and whether each is shown now, a spare or withdrawn."""
    page = ids.pack(pair.customer, pair.keyword, pair.locality) if pair.is_one_page else None
    links = stored.links_between(build, *pair.ends, pair.customer, page)
    if pair.keyword:
        links = links.take(ids.keyword_of(links.source) == pair.keyword)
    return links, stored.states_of(build, withdrawn, links)


def _examples(build: Published, withdrawn: WithdrawnFromBuild, links: LinkRows, states: list[str]) -> list[Example]:
    """Describe a few of these links, shown ones first."""
    rows = sorted(range(len(links)), key=lambda row: states[row] != stored.SHOWING)[:EXAMPLES]
    return [
        Example(build.dictionary.url(source), withdrawn.branches.url_of_link(source, target), states[row])
        for row, source, target in zip(rows, links.source[rows].tolist(), links.target[rows].tolist(), strict=True)
    ]
