"""What a verification found wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from links.arrays import Ints
from links.graph import ids
from links.graph.dictionary import Dictionary

EXAMPLES = 3  # Per kind of breach.

# What can be breached besides P1 to P4 and L1 to L9.
EXCLUSIONS = "exclusions"
PINS = "pins"
CODE_RULES = "LINK_RULES"
ORDER = "order"
ROWS = "rows"
STORE = "store"
IMAGES = "images"


class Breach(NamedTuple):
    """One kind of fault: a rule's id, and a sentence that says how it was broken."""

    rule: str
    what: str


@dataclass
class Findings:
    """How often each kind of breach was found, with a few examples. `+=` adds the findings of another pass."""

    pages: int = 0  # How many were checked.
    links: int = 0
    counts: Counter[Breach] = field(default_factory=Counter)
    examples: dict[Breach, list[tuple[int, ...]]] = field(default_factory=dict)  # A page id, or a link's two.

    def add(self, rule: str, what: str, *ends: Ints) -> None:
        """Record a breach on these pages, or on the links with these sources and targets, if there are any."""
        if len(ends[0]):
            examples = zip(*(end[:EXAMPLES].tolist() for end in ends), strict=True)
            self._record(Breach(rule, what), len(ends[0]), list(examples))

    def note(self, rule: str, what: str) -> None:
        """Record a breach that is not about particular pages."""
        self._record(Breach(rule, what), 1, [])

    def _record(self, breach: Breach, count: int, examples: list[tuple[int, ...]]) -> None:
        self.counts[breach] += count
        self.examples[breach] = sorted(self.examples.get(breach, []) + examples)[:EXAMPLES]

    def __iadd__(self, other: Self) -> Self:
        self.pages += other.pages
        self.links += other.links
        for breach, count in other.counts.items():
            self._record(breach, count, other.examples[breach])
        return self

    def rules(self) -> list[str]:
        """Return the ids of the rules that were breached: page rules, then link rules, then the rest."""
        rules = {breach.rule for breach in self.counts}
        # Ids such as P1 and L4 are shorter than the names, so length puts them first.
        return sorted(rules, key=lambda rule: (len(rule), not rule.startswith("P"), rule))

    def lines(self, dictionary: Dictionary) -> Iterator[str]:
        """Yield the lines that `verify_links` prints: each breach with its count, then its examples' URLs."""
        rules = self.rules()
        for breach in sorted(self.counts, key=lambda breach: (rules.index(breach.rule), breach.what)):
            examples = self.examples[breach]
            yield f"{breach.rule}: {breach.what}" + (f" ({self.counts[breach]:,})" if examples else "")
            for example in examples:
                yield "  " + " -> ".join(_url(dictionary, page) for page in example)


def _url(dictionary: Dictionary, page: int) -> str:
    """Return a page's URL, or spell out its id if no page can have it. A damaged row can hold any number."""
    site, keyword, locality = ids.site_of(page), ids.keyword_of(page), ids.locality_of(page)
    is_place = locality in dictionary.localities or locality in (ids.NO_LOCALITY, ids.LIST)
    if site in dictionary.sites and (page == ids.home_of(site) or (keyword in dictionary.keywords and is_place)):
        if not dictionary.sites[site].has_pages:
            return f"the listing {dictionary.sites[site].key}, for {dictionary.path(page)}"
        return dictionary.url(page)
    return f"page {page} (site {site}, keyword {keyword}, locality {locality})"
