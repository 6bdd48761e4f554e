"""Names the sites that gain and lose, worst first."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter

from links.graph.dictionary import Dictionary
from links.graph.open_branches import OpenBranches
from links.preview.tally import LINK_MEASURES, MEASURES, SiteTally
from tables import csv_lines

CSV_HEADER = ["domain", "name", *MEASURES]
# The groups that sites are shown in, by `SiteChange.outcome`.
HEADINGS = {"loses": "Sites that lose", "gains": "Sites that gain", "even": "Sites that come out even"}
SITES_SAMPLED = 50  # The first of each group have sample links.


@dataclass
class SiteChange:
    """What a build would change for one site. The links are the shown ones between sites."""

    site: int  # Its row id, or 0 if the catalogue does not have it yet.
    id: str  # The operator's.
    kind: str
    domain: str  # Empty for a listing that has none.
    name: str
    pages_added: int
    pages_removed: int
    links_in_added: int
    links_in_removed: int
    links_out_added: int
    links_out_removed: int
    # By measure, such as "links_in_removed": a few links, each with `source_url` and `target_url`.
    samples: dict[str, list[dict[str, str]]]

    @property
    def balance(self) -> tuple[int, int]:
        """What it gains less what it loses: in links from other sites, which count first, and then in pages."""
        return self.links_in_added - self.links_in_removed, self.pages_added - self.pages_removed

    @property
    def outcome(self) -> str:
        if self.balance == (0, 0):
            return "even"
        return "gains" if self.balance > (0, 0) else "loses"


def site_changes(tally: SiteTally, before: Dictionary, after: Dictionary, last_stored: int) -> list[SiteChange]:
    """Describe each changed site, worst first. Sites with a row id above `last_stored` are only proposed."""
    by_site = {}
    for site_id, counts in tally.by_site().items():
        site = after.sites.get(site_id) or before.sites[site_id]
        row_id, kind = site_id if site_id <= last_stored else 0, "directory" if site.is_directory else "customer"
        by_site[site_id] = SiteChange(row_id, site.key, kind, site.domain, site.name, **counts, samples={})
    changes = sorted(by_site.values(), key=_worst_first)

    sampled = {(change.kind, change.id) for group in grouped(changes).values() for change in group[:SITES_SAMPLED]}
    write_old, write_new = _link_writer(before), _link_writer(after)
    for site_id, change in by_site.items():
        if (change.kind, change.id) not in sampled:
            continue
        for measure in LINK_MEASURES:
            write = write_new if measure.endswith("added") else write_old
            if links := tally.sample_links(site_id, measure):
                change.samples[measure] = sorted(map(write, links), key=itemgetter("source_url"))
    return changes


def _worst_first(change: SiteChange) -> tuple[object, ...]:
    net_out = change.links_out_added - change.links_out_removed
    return change.balance, -change.links_in_removed, -change.pages_removed, net_out, change.domain, change.id


def _link_writer(dictionary: Dictionary) -> Callable[[tuple[int, int]], dict[str, str]]:
    """Return what writes a link's two ends as this catalogue has them. One to a listing leads to its web page."""
    branches = OpenBranches.as_built(dictionary)

    def write(link: tuple[int, int]) -> dict[str, str]:
        source, target = link
        return {"source_url": dictionary.url(source), "target_url": str(branches.url_of_link(source, target))}

    return write


def grouped(worst_first: list[SiteChange]) -> dict[str, list[SiteChange]]:
    """Sort the sites into the groups of `HEADINGS`. The largest loss leads its group, and so does the largest gain."""
    groups = {outcome: [change for change in worst_first if change.outcome == outcome] for outcome in HEADINGS}
    groups["gains"].sort(key=lambda change: change.balance, reverse=True)
    return groups


def changes_csv(changes: Iterable[SiteChange]) -> Iterator[str]:
    """Yield the header and a row for each site, as lines of CSV."""
    return csv_lines(CSV_HEADER, ([getattr(change, name) for name in CSV_HEADER] for change in changes))


def change_lines(changes: list[SiteChange], most: int = 10) -> Iterator[str]:
    """Yield the changes as lines for a terminal, with at most `most` sites under a heading."""
    for outcome, group in grouped(changes).items():
        if group:
            yield f"{HEADINGS[outcome]}: {len(group):,}"
        for change in group[:most]:
            yield f"  {change.name} ({change.domain or f'id {change.id}'}): {_figures(change)}"
            for measure, word in (("links_in_removed", "loses"), ("links_in_added", "gains")):
                for link in change.samples.get(measure, [])[:1]:
                    yield f"    {word} {link['source_url']} -> {link['target_url']}"
        if len(group) > most:
            yield f"  and {len(group) - most:,} more; --changes and --json list them all"


def _figures(change: SiteChange) -> str:
    """Write a site's counts as in "links in +2 -14, pages -7"."""
    figures = []
    for what in ("links_in", "pages", "links_out"):
        added, removed = getattr(change, f"{what}_added"), getattr(change, f"{what}_removed")
        if signed := [f"{count:+,}" for count in (added, -removed) if count]:
            figures.append(" ".join([what.replace("_", " "), *signed]))
    return ", ".join(figures)
