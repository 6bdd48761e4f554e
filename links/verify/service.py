"""What branches serve, and which of them stands for its customer where (P1, P3). Everything here is in row ids."""

from urllib.parse import urlsplit

import numpy as np

from links.arrays import Flags, Ints, among, by_id, distinct, find, matches, run_starts
from links.graph import ids
from links.graph.snapshot import Branches, BranchTowns, Localities, Snapshot
from links.verify.geography import covered_branches, miles_to, own_towns, served_localities
from links.verify.pairs import flatten, in_ranges, pair, second_of


def _lack_web_pages(snapshot: Snapshot, branches: Branches) -> Flags:
    """Flag the branches of listings that have no domain, and no web page outside the network's other sites."""
    sites = snapshot.sites
    lacking = among(branches.customer, sites.id[~sites.has_pages & (sites.domain == "")])
    in_doubt = np.flatnonzero(lacking & (branches.web_page != "")).tolist()
    if not in_doubt:
        return lacking
    # A later claim to a name replaces an earlier one.
    owners = {_host(url).removeprefix("www."): site for url, site in snapshot.former_pages_urls.tuples()}
    owners.update(snapshot.former_domains.tuples())
    owners.update(zip(sites.domain, sites.id.tolist(), strict=True))
    for row in in_doubt:
        labels = _host(branches.web_page[row]).split(".")
        longest_first = (".".join(labels[first:]) for first in range(len(labels)))
        customer = branches.customer[row]
        lacking[row] = next((owners[name] for name in longest_first if name in owners), customer) != customer
    return lacking


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")


class Service:
    """The open branches of a snapshot's active customers, what each serves, and the directories that cover each."""

    def __init__(self, snapshot: Snapshot) -> None:
        active = snapshot.sites.take(snapshot.sites.active)
        branches = snapshot.branches.take(among(snapshot.branches.customer, active.id))
        # In this order, a lower index wins a tie between two branches.
        self.branches = branches = branches.take(np.argsort(branches.key, kind="stable"))
        self._lacks_web_page = _lack_web_pages(snapshot, branches)
        localities = snapshot.localities.take(snapshot.localities.active)
        self.own_town = own_towns(branches, localities)

        served = served_localities(snapshot, branches, localities, self.own_town)
        # One row for each branch, by its index, and each locality that it serves.
        self.branch, self.locality = flatten(np.arange(len(branches)), [found for found, _ in served])
        self.miles = np.concatenate([np.empty(0), *(miles for _, miles in served)])
        self.customer = branches.customer[self.branch]
        excluded = pair(snapshot.exclusions.customer, snapshot.exclusions.locality)
        self._has_pages = ~among(pair(self.customer, self.locality), excluded)
        self.nearest = self._nearest_with_pages(localities)
        self._measure_hidden_from_their_towns(localities)

        directories = active.take(active.is_directory)
        directory, branch = flatten(directories.id, covered_branches(directories, branches))
        self.covered = distinct(pair(branches.customer[branch], directory))  # Pairs of customer and directory.

        # Only a chain can be covered in part, and only for a chain is there a choice of branch.
        self.chains = np.flatnonzero(np.bincount(branches.customer) > 1)
        in_chain = among(branches.customer[branch], self.chains)
        self._chain_pairs = distinct(pair(branches.customer[branch[in_chain]], directory[in_chain]))
        self._chain_places, self._chain_branch = self._choose(directory[in_chain], branch[in_chain])

    def _nearest_with_pages(self, localities: Localities) -> Ints:
        """Return, per branch, the nearest locality that it serves and that is not excluded, or else 0."""
        place_in_keys = by_id(localities.id[np.argsort(localities.key, kind="stable")], np.arange(len(localities)))
        rows = np.flatnonzero(self._has_pages)
        furthest_first = rows[np.lexsort((place_in_keys[self.locality[rows]], self.miles[rows]))[::-1]]
        nearest = dict(zip(self.branch[furthest_first].tolist(), self.locality[furthest_first].tolist(), strict=True))
        return np.array([nearest.get(branch, 0) for branch in range(len(self.branches))], np.int64)

    def _measure_hidden_from_their_towns(self, localities: Localities) -> None:
        """Replace the miles of each branch that hides its address by those from its own town, or else its nearest."""
        for branch in np.flatnonzero(self.branches.hide_address & (self.nearest != 0)):
            town = localities.id.searchsorted(self.own_town[branch] or self.nearest[branch])
            rows = slice(*self.branch.searchsorted([branch, branch + 1]))
            served = localities.id.searchsorted(self.locality[rows])
            self.miles[rows] = miles_to(localities, served, localities.latitude[town], localities.longitude[town])

    def _choose(self, directory: Ints, branch: Ints) -> tuple[Ints, Ints]:
        """List where each directory meets each chain, as ascending places, and the index of the branch shown there.

        A place pairs an index into `_chain_pairs` with a locality.
        """
        meeting = np.searchsorted(self._chain_pairs, pair(self.branches.customer[branch], directory))
        covered, row = matches(self.branch, branch)
        places = np.concatenate([pair(meeting, ids.NO_LOCALITY), pair(meeting[covered], self.locality[row])])
        miles = np.concatenate([np.zeros(len(branch)), self.miles[row]])
        branch = np.concatenate([branch, self.branch[row]])
        elsewhere = (second_of(places) == ids.NO_LOCALITY) | (second_of(places) != self.own_town[branch])
        order = np.lexsort((branch, miles, elsewhere, places))
        firsts = order[run_starts(places[order])]
        return places[firsts], branch[firsts]

    def _chain_rows(self, customer: Ints, directory: Ints, locality: Ints) -> tuple[Flags, Ints, Flags]:
        """Tell whether each customer is a chain that its directory covers, and find their meeting in the locality."""
        meeting, is_chain = find(self._chain_pairs, pair(customer, directory))
        row, is_met = find(self._chain_places, pair(meeting, locality))
        return is_chain, row, is_chain & is_met

    def serves_within(self, customer: Ints, directory: Ints, locality: Ints) -> Flags:
        """Tell whether a branch that the directory covers serves the locality (P3).

        The caller knows that the directory covers some branch of the customer, and that some branch serves there.
        """
        is_chain, _, is_met = self._chain_rows(customer, directory, locality)
        return is_met | ~is_chain

    def localities_met(self, chain: Ints, directory: int) -> tuple[Ints, Ints]:
        """Find the localities that each chain serves with the branches that a directory covers, "none" among them.

        Returns two columns: an index into `chain`, and a locality. The directory must cover every one of the chains.
        """
        meeting = np.searchsorted(self._chain_pairs, pair(chain, directory))
        index, places = in_ranges(self._chain_places, pair(meeting, 0), pair(meeting, ids.LIST))
        return index, second_of(places)

    def chain_branch(self, customer: Ints, directory: Ints, locality: Ints) -> Ints:
        """Return the index of the branch shown in each link between a chain and a directory, and -1 for others."""
        _, row, is_met = self._chain_rows(customer, directory, locality)
        branch = np.full(len(customer), -1)
        branch[is_met] = self._chain_branch[row[is_met]]
        return branch

    def has_target(self, customer: Ints, directory: Ints, locality: Ints) -> Flags:
        """Tell whether each link to a customer has anywhere to lead: a page, or the shown branch's web page."""
        found = ~among(customer, self.branches.customer[self._lacks_web_page])
        in_doubt = np.flatnonzero(~found)
        branch = self.chain_branch(customer[in_doubt], directory[in_doubt], locality[in_doubt])
        found[in_doubt] = (branch >= 0) & ~self._lacks_web_page[branch]
        return found

    def published_is_right(self, snapshot: Snapshot) -> bool:
        """Tell whether the two tables from which page views choose branches agree with P1."""
        chains, branch_id = snapshot.chain_localities, self.branches.id
        of_chains = self._has_pages & among(self.customer, self.chains)
        served = pair(branch_id[self.branch], self.locality)[of_chains]
        if not np.array_equal(np.sort(served), np.sort(pair(chains.branch, chains.locality))):
            return False
        towns = BranchTowns(branch_id, self.own_town, self.nearest)
        return sorted(towns.tuples()) == sorted(snapshot.branch_towns.tuples())
