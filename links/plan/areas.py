"""Where each customer has pages, where each directory may list it, and which branch stands for it there (P3, L2).

An *area* is the localities that some of one customer's branches serve. Every customer has its whole area. A directory
that covers only some of a customer's branches sees a smaller one: so a chain's Dallas pages never reach Austin's
directory.
"""

from dataclasses import dataclass

import numpy as np

from links.arrays import Columns, Flags, Ints, among_sorted, distinct, find, matches, run_starts, runs
from links.plan.catalogue import NOWHERE, ActiveCatalogue, pair, position_of, unpair
from links.plan.geo import close_pairs
from links.plan.served import ServedLocalities, same_country


@dataclass(frozen=True, eq=False)
class Covered(Columns):
    """One row for each customer and each directory that covers at least one of its branches, in that order."""

    customer: Ints
    directory: Ints
    area: Ints


class Areas:
    """Every area's localities end to end, each with the branch that is shown for it.

    A customer's whole area has the customer's own index as its number. Each area begins with `NOWHERE`, the locality
    of national keywords' pages. `served` has no excluded localities, and has the miles that visitors are shown.
    """

    def __init__(self, catalogue: ActiveCatalogue, served: ServedLocalities, own_town: Ints) -> None:
        self.covered, area, branch = _areas_and_their_branches(catalogue)
        member, row = matches(served.branch, branch)
        area = np.concatenate([area, area[member]])
        locality = np.concatenate([np.full(len(branch), NOWHERE), served.locality[row]])
        miles = np.concatenate([np.zeros(len(branch)), served.miles[row]])
        is_own_town = np.concatenate(
            [np.zeros(len(branch), bool), served.locality[row] == own_town[served.branch[row]]]
        )
        branch = np.concatenate([branch, served.branch[row]])

        # Of the branches that serve a locality, one whose own town it is comes first, then the nearest, then by key.
        places = pair(area, locality)
        order = np.lexsort((branch, miles, ~is_own_town, places))
        shown = order[run_starts(places[order])]
        self._places = places[shown]
        self.area, self.locality, self.branch = area[shown], locality[shown], branch[shown]
        area_count = max(len(catalogue.sites), self.area.max(initial=0) + 1, self.covered.area.max(initial=0) + 1)
        self._first_row = np.searchsorted(self.area, np.arange(area_count + 1))

    def rows_of(self, area: Ints, is_national: Flags) -> tuple[Ints, Ints]:
        """Return the first row and the number of rows that a keyword has pages for in each area.

        A national keyword has the one row of `NOWHERE`, and a local one has all the others.
        """
        first, end = self._first_row[area], self._first_row[area + 1]
        nowhere = np.minimum(end - first, 1)  # A customer with no open branch has no rows at all.
        return np.where(is_national, first, first + nowhere), np.where(is_national, nowhere, end - first - nowhere)

    def has(self, area: Ints, locality: Ints) -> Flags:
        """Tell whether each area has its locality."""
        return among_sorted(pair(area, locality), self._places)

    def branch_shown(self, customer: Ints, directory: Ints, locality: Ints) -> Ints:
        """Return the branch that stands for each customer in a link with a directory, or -1 if it has none open.

        Where the rules allow no such link, it is the branch of the customer's own page, or else its first.
        """
        covered = self.covered
        row, is_covered = find(pair(covered.customer, covered.directory), pair(customer, directory))
        area = customer.copy()
        area[is_covered] = covered.area[row[is_covered]]
        branch = np.full(len(customer), -1)
        for place in (pair(customer, NOWHERE), pair(customer, locality), pair(area, locality)):  # The last one wins.
            row, found = find(self._places, place)
            branch[found] = self.branch[row[found]]
        return branch


def _areas_and_their_branches(catalogue: ActiveCatalogue) -> tuple[Covered, Ints, Ints]:
    """Number the areas. Return who covers whom through which area, then two columns: an area, and a branch in it."""
    branch, directory = _covered_branches(catalogue)
    pairs = pair(catalogue.branch_customer[branch], directory)
    order = np.argsort(pairs, kind="stable")
    branch, pairs = branch[order], pairs[order]
    starts, counts = runs(pairs)
    customer, directory = unpair(pairs[starts])

    is_partial = counts < catalogue.branch_counts[customer]
    area = customer.copy()
    area[is_partial] = len(catalogue.sites) + np.arange(is_partial.sum())
    in_partial = np.repeat(is_partial, counts)
    return (
        Covered(customer, directory, area),
        np.concatenate([catalogue.branch_customer, np.repeat(area, counts)[in_partial]]),
        np.concatenate([np.arange(len(catalogue.branches)), branch[in_partial]]),
    )


def _covered_branches(catalogue: ActiveCatalogue) -> tuple[Ints, Ints]:
    """Pair each branch with the directories of its country that are national or have it in their radius."""
    sites, branches = catalogue.sites, catalogue.branches
    national = np.flatnonzero(sites.is_national)
    local = np.flatnonzero(sites.is_directory & ~sites.is_national)

    found = [pair(np.arange(len(branches))[:, None], national[None, :]).ravel()]
    centres, radius = position_of(sites).take(local), sites.miles[local]
    for pairs in close_pairs(centres, radius, position_of(branches)):
        inside = pairs.take(pairs.miles <= radius[pairs.centre])
        found.append(pair(inside.point, local[inside.centre]))
    branch, directory = unpair(distinct(*found))
    in_country = same_country(branches.country[branch], sites.country[directory])
    return branch[in_country], directory[in_country]
