"""Which localities each branch serves (P1)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from common.countries import is_united_states
from common.places import OWN_TOWN_MILES, comparable_name
from links.arrays import NOTHING, Columns, Flags, Floats, Ints, among, matches, rank_in_run, run_starts, runs
from links.plan.catalogue import NOWHERE, ActiveCatalogue, position_of
from links.plan.geo import close_pairs, miles_between


@dataclass(frozen=True, eq=False)
class ServedLocalities(Columns):
    """The localities that branches serve, grouped by branch, and so by customer."""

    customer: Ints
    branch: Ints
    locality: Ints
    miles: Floats
    is_nearest: Flags  # It is served because it is the nearest, however far. No named locality is.


def own_towns(catalogue: ActiveCatalogue) -> Ints:
    """Return each branch's own town, or `NOWHERE` for one that has none.

    It is the nearest locality within `OWN_TOWN_MILES` that has the name of the branch's city, and its state. States
    count only in the US, and only where the branch has one: other countries' regions are spelt in too many ways.
    """
    branches, localities = catalogue.branches, catalogue.localities
    places = _by_precedence(catalogue)
    numbers = {"": 0}  # Of comparable names. Numbers sort far more quickly than texts.
    number_of = {
        town: numbers.setdefault(comparable_name(town), len(numbers)) for town in {*localities.name, *branches.city}
    }
    names = np.array([number_of[name] for name in localities.name[places]], np.int64)
    by_name = np.argsort(names, kind="stable")
    cities = np.array([number_of[city] for city in branches.city], np.int64)
    branch, namesake = matches(names[by_name], cities)
    locality = places[by_name[namesake]]

    miles = miles_between(position_of(branches).take(branch), position_of(localities).take(locality))
    is_near = (cities[branch] != numbers[""]) & (miles <= OWN_TOWN_MILES)
    branch, locality, miles = branch[is_near], locality[is_near], miles[is_near]

    states = zip(branches.country[branch], branches.state[branch], localities.state[locality], strict=True)
    in_state = np.array([_is_same_state(*pair) for pair in states], bool)
    fitting = np.flatnonzero(in_state & same_country(branches.country[branch], localities.country[locality]))

    nearest_first = fitting[np.lexsort((miles[fitting], branch[fitting]))]
    chosen = nearest_first[rank_in_run(branch[nearest_first]) == 0]
    towns = np.full(len(branches), NOWHERE)
    towns[branch[chosen]] = locality[chosen]
    return towns


def _is_same_state(country: str, state: str, other_state: str) -> bool:
    return not state or not is_united_states(country) or state.casefold() == other_state.casefold()


def same_country(one: np.ndarray | str, other: np.ndarray | str) -> Flags:
    """Tell whether each pair of country codes agrees. An empty code agrees with any."""
    return np.asarray((one == other) | (one == "") | (other == ""), bool)


def served_localities(catalogue: ActiveCatalogue, own_town: Ints) -> ServedLocalities:
    """Find what every branch serves: the localities that it names, or else those around it."""
    names_some = among(catalogue.branches.id, catalogue.snapshot.named_localities.branch)
    served = ServedLocalities.join([_named(catalogue), *_around(catalogue, np.flatnonzero(~names_some), own_town)])
    return served.take(np.argsort(served.branch, kind="stable"))


def _named(catalogue: ActiveCatalogue) -> ServedLocalities:
    """Return the active localities that branches name in place of a radius."""
    named = catalogue.snapshot.named_localities
    branch, locality = catalogue.branch_index(named.branch), catalogue.locality_index(named.locality)
    are_active = (branch >= 0) & (locality >= 0)
    branch, locality = branch[are_active], locality[are_active]
    miles = miles_between(
        position_of(catalogue.branches).take(branch), position_of(catalogue.localities).take(locality)
    )
    return ServedLocalities(catalogue.branch_customer[branch], branch, locality, miles, np.zeros(len(branch), bool))


def _around(catalogue: ActiveCatalogue, wanted: Ints, own_town: Ints) -> Iterator[ServedLocalities]:
    """Yield each branch's nearest locality, its own town, then the most populous others within its service miles."""
    branches, localities, limit = catalogue.branches, catalogue.localities, catalogue.options.localities_per_customer
    if not catalogue.options.own_towns:
        own_town = np.full(len(branches), NOWHERE)
    search_miles = np.where(own_town == NOWHERE, branches.miles, np.maximum(branches.miles, OWN_TOWN_MILES))
    # Pairs come in the order of `places`, and the sorts below are stable, so this order settles every tie.
    all_places = _by_precedence(catalogue)

    for country in sorted(set(branches.country[wanted])):
        group = wanted[branches.country[wanted] == country]
        places = all_places[same_country(localities.country[all_places], country)]
        centres, points = position_of(branches).take(group), position_of(localities).take(places)
        for pairs in close_pairs(centres, search_miles[group], points):
            branch, locality = group[pairs.centre], places[pairs.point]
            is_nearest, is_own_town = _is_first_of_least(pairs.miles, branch), locality == own_town[branch]
            rows = np.flatnonzero(is_nearest | is_own_town | (pairs.miles <= branches.miles[branch]))
            # Most pairs are far down their branch's list. Dropping those first makes the sort quick.
            rows = rows[is_nearest[rows] | is_own_town[rows] | (rank_in_run(branch[rows]) < limit)]
            rows = rows[np.lexsort((~is_own_town[rows], ~is_nearest[rows], branch[rows]))]
            rows = rows[rank_in_run(branch[rows]) < limit]
            served = ServedLocalities(catalogue.branch_customer[branch], branch, locality, pairs.miles, is_nearest)
            yield served.take(rows)


def _is_first_of_least(miles: Floats, branch: Ints) -> Flags:
    """Flag the row with the fewest miles in each run of one branch, and the first such row if there is a tie."""
    starts, counts = runs(branch)
    least = np.flatnonzero(miles == np.repeat(np.minimum.reduceat(miles, starts), counts))
    flags = np.zeros(len(branch), bool)
    flags[least[run_starts(branch[least])]] = True
    return flags


def _by_precedence(catalogue: ActiveCatalogue) -> Ints:
    """Return the localities' indexes, the most populous first, and by key among equals."""
    localities = catalogue.localities
    if len(localities) == 1:  # Only `NOWHERE`.
        return NOTHING
    by_key = 1 + np.argsort(localities.key[1:], kind="stable")
    return by_key[np.argsort(-localities.population[by_key], kind="stable")]
