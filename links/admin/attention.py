"""Explains why a site is under "Needs attention", and what would put it right.

The published build's report says what is wrong. The causes are read from today's catalogue, so that they follow
what staff change.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from common.countries import country_name, format_distance
from directories.models import Site
from links.admin.surroundings import Neighbour, Obstacle, Surroundings
from links.arrays import NOTHING
from links.models import Build
from links.nightly.report import far_from_their_branches, make_report
from links.plan.network import Network
from links.reports import editions
from links.reports.audit.served import summary_of
from links.reports.branches import public_words, town_label
from links.reports.explain import remedies
from links.reports.explain.places import Places
from links.reports.explain.remedies import BUILD_NOW, Remedy
from links.reports.explain.stored import withdrawn_now

MOST_CAUSES = 5

# By the name of a list in the report.
HEADLINES = {
    "without_pages": "It has no pages",
    "without_inbound": "No directory links to it",
    "empty_directories": "It lists no customer",
    "far_from_localities": "It is far from any locality",
    "left_out": "A directory has no room for it",
    "unlinked_listings": "It has no web page to link to",
}
ASK_A_PROGRAMMER = Remedy("Ask a programmer to change the rule")


@dataclass(frozen=True)
class Cause:
    """One reason for a problem, in whole sentences, with what would remove it."""

    text: str
    remedies: list[Remedy] = field(default_factory=list)


@dataclass(frozen=True)
class Diagnosis:
    """One of a site's problems. It is *mended* when only the published build still has it."""

    headline: str
    causes: list[Cause]
    is_mended: bool = False


@editions.cached_with_view(maxsize=1)
def _report_by_site(build: editions.Published) -> dict[int, dict[str, list[int]]]:
    """Index a build's report by site and then by list. The values are the directories that the entries name, or 0."""
    by_site: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for name, entries in Build.objects.get(pk=build.number).whole_report().items():
        for entry in entries:
            by_site[entry["site"]].setdefault(name, []).append(entry.get("directory", 0))
    return dict(by_site)


def is_reported(build: editions.Published | None, site: Site) -> bool:
    """Say whether the published build's report names this site."""
    return build is not None and site.pk in _report_by_site(build)


def diagnose(site: Site, today: Surroundings, build: editions.Published | None) -> list[Diagnosis]:
    """Return the problems that an active site has in today's catalogue or in the published build."""
    reported = _report_by_site(build).get(site.pk, {}) if build else {}
    report = make_report(today.network, left_out=NOTHING)
    current = {name for name, entries in report.items() for entry in entries if entry["site"] == site.pk}

    found = []
    for name, headline in HEADLINES.items():
        causes: list[Cause] = []
        if name in current:
            causes = list(_causes(name, site, today))
        elif name == "left_out" and build and name in reported:  # Only a whole build can tell who is left out.
            causes = list(_left_out(site, today, build, reported[name]))
        if len(causes) > MOST_CAUSES:
            causes[MOST_CAUSES:] = [Cause(f"There are {len(causes) - MOST_CAUSES} more like these.")]
        if causes:
            found.append(Diagnosis(headline, causes))
        elif name in reported:
            mended = Cause(
                "The catalogue has changed since the published build, and this no longer holds.", [BUILD_NOW]
            )
            found.append(Diagnosis(headline, [mended], is_mended=True))
    return found


def _causes(name: str, site: Site, today: Surroundings) -> Iterator[Cause]:
    """Yield the causes of the problem that the report's list of this name stands for."""
    if name == "without_pages":
        yield _without_pages(site, today.network)
    elif name == "empty_directories":
        yield _empty_directory(site, today)
    elif name == "far_from_localities":
        yield from _far_branches(today.network)
    elif name == "unlinked_listings":
        remedy = remedies.change("customer", site.pk, "Give it a domain, or a web page on a social network")
        yield Cause("It is a listing with no web page, so it appears only in the full lists, unlinked.", [remedy])
    elif today.misses:
        yield from (_not_listed(site, directory, today) for directory in today.misses)
    else:
        yield Cause("No active directory is near it, and none is national.", [remedies.add("directory", "Add one")])


def _without_pages(customer: Site, network: Network) -> Cause:
    """Say why a customer has no pages. Its network holds only its own keywords."""
    keywords = network.snapshot.keywords
    if not len(network.branches):
        return Cause("None of its branches is open.", [remedies.reopen_a_branch(customer.pk)])
    give_keywords = remedies.change("customer", customer.pk, "Give it keywords or a category")
    if not len(keywords):
        return Cause("It has no keywords.", [give_keywords])
    if not len(network.keywords):
        revive = remedies.change("keyword", int(keywords.id[0]), f"Make “{keywords.phrase[0]}” active")
        return Cause("Each of its keywords is paused or retired.", [revive, give_keywords])
    if not len(network.served):
        no_town = Places(network, customer.pk).serves_nowhere()
        return Cause(no_town.text, list(no_town.remedies))
    return Cause("Its exclusions leave it no page.", [remedies.review_exclusions(customer.pk)])


def _far_branches(network: Network) -> Iterator[Cause]:
    """Name each branch of the network's one customer that is far from any locality, the furthest first."""
    far, branches = far_from_their_branches(network), network.branches
    for branch, locality, miles in zip(far.branch.tolist(), far.locality.tolist(), far.miles.tolist(), strict=True):
        pages = "Its pages are" if len(branches) == 1 else f"Its {public_words(network, branch)} has pages"
        nearest = f"the nearest, {town_label(network, locality)}, is {format_distance(miles, branches.country[branch])}"
        yield Cause(
            f"{pages} for a place that it may not serve: {nearest} away.",
            [
                remedies.change_branch(int(branches.id[branch]), "Check its address and its service miles"),
                remedies.add("locality", "Add its town as a locality"),
            ],
        )


def _not_listed(customer: Site, directory: Neighbour, today: Surroundings) -> Cause:
    """Say why a directory does not list a customer that has pages."""
    name = directory.name

    def on_its_form(action: str) -> list[Remedy]:
        return [remedies.change("directory", directory.id, action)]

    match directory.obstacle:
        case Obstacle.PAUSED | Obstacle.RETIRED:
            return Cause(f"{name} would list it, but is {directory.obstacle}.", on_its_form(f"Make {name} active"))
        case Obstacle.OPTED_OUT:
            lift = _on_list("optout", "Lift the opt-out", "Do so only if the customer asks.", f"customer={customer.pk}")
            return Cause(f"It has opted out of links from {name}.", [lift])
        case Obstacle.RULE:
            return Cause(f"A rule in LINK_RULES refuses every link to it from {name}.", [ASK_A_PROGRAMMER])
        case Obstacle.OTHER_COUNTRY:
            text = f"{name} lists only businesses in another country."
            return Cause(text, [remedies.add("directory", "Add a directory for its country")])
        case Obstacle.NO_TOWNS:
            text = f"The branches that {name} covers serve only towns that are excluded or not active."
            return Cause(text, [remedies.ask_about_pair(customer.pk, directory.id, "See which branch, and why")])
        case Obstacle.TOO_FAR if directory.miles is not None and directory.radius is not None:
            distance, radius = today.unit.against(directory.miles, directory.radius)
            away = "away" if len(today.network.branches) == 1 else "from its nearest branch"
            text = f"{name} is {distance} {today.unit.name} {away}, and lists businesses within {radius}."
            return Cause(text, on_its_form(f"Widen the radius of {name}"))
        case _:
            return Cause(f"{name} carries none of its keywords.", on_its_form(f"Add a category to {name}"))


def _empty_directory(directory: Any, today: Surroundings) -> Cause:
    network, unit = today.network, today.unit
    if today.neighbours:
        unlinked = _on_list("customer", "Give one a web page", "", "hosting=unlinked")
        return Cause("It lists only businesses that have no web page, and those give it no page.", [unlinked])
    if network.reach.listed.any():
        return Cause("A rule in LINK_RULES refuses every link from it to a customer.", [ASK_A_PROGRAMMER])
    if directory.scope == "national":
        customers, action = "customer", "Change its categories, or pause it"
    else:
        customers = f"customer within its {unit.limit(directory.radius_miles)} {unit.name}"
        action = "Change its radius or its categories, or pause it"
    if directory.country:
        customers += f" in its country, {country_name(directory.country)},"
    if len(network.reach):
        text = f"Every {customers} that it could list has opted out."
    else:
        text = f"No {customers} has pages for a keyword that it carries."
    return Cause(text, [remedies.change("directory", directory.pk, action)])


def _left_out(customer: Site, today: Surroundings, build: editions.Published, full: list[int]) -> Iterator[Cause]:
    """Explain each directory of `full` that still lists the customer, whose reserved page there had no room (L9)."""
    partners, pins = summary_of(build, customer.pk, withdrawn_now(build)).partners, build.snapshot.pins
    for directory in today.neighbours:
        if directory.id not in full:
            continue
        text = f"{directory.name} lists it, but the page kept for it there is full of other businesses. "
        if shown := int(partners.shown_in[partners.site == directory.id].sum()):
            text += f"It is shown on {shown:,} of that directory’s other pages."
        else:
            text += "No other page of that directory shows it."
        if not directory.is_pinned:
            action, advice = f"Pin it on {directory.name}", "A pin puts it ahead of all that are not pinned."
            yield Cause(text, [remedies.add("pin", action, advice, customer=customer.pk, directory=directory.id)])
        elif directory.id in pins.directory[pins.customer == customer.pk]:
            advice = "It is pinned there, but so are more businesses than a page can show."
            yield Cause(text, [_on_list("pin", "Remove other pins", advice, f"directory={directory.id}")])
        else:
            yield Cause(f"{text} It has been pinned there since.", [BUILD_NOW])


def _on_list(model: str, action: str, advice: str, query: str) -> Remedy:
    """Return a remedy on a filtered list of the catalogue."""
    return Remedy(action, advice, f"directories_{model}_changelist", f"directories.change_{model}", query=query)
