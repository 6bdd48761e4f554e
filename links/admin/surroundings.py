"""What the rules make of one site in today's catalogue: where it serves, and who lists whom."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from directories.models import Site
from links.admin import maps, nearby
from links.admin.service_areas import ServiceAreas
from links.arrays import Ints, among
from links.graph.snapshot import Branches, Sites
from links.nightly.report import listed_reach
from links.plan.network import Network, carries
from links.plan.served import same_country
from links.reports.branches import are_covered, miles_to_directory, nearest
from links.reports.units import Unit, commonest_unit, unit_of

LISTED = 20
NEAR_MISSES = 3
LEAST_MAP_MILES = 45  # A customer's map has the directories within this, or within three times its service miles.


class Obstacle(StrEnum):
    """Why a directory does not list a customer."""

    PAUSED = "paused"
    RETIRED = "retired"
    OPTED_OUT = "opted out"
    RULE = "refused by a rule"
    OTHER_KEYWORDS = "other keywords"
    OTHER_COUNTRY = "another country"
    TOO_FAR = "too far"
    NO_TOWNS = "no towns in its range"
    NO_PAGES = "no pages to list"
    NO_WEB_PAGE = "full lists only"  # It does list the customer, but has nothing to link to.


WITHIN_REACH = (Obstacle.PAUSED, Obstacle.RETIRED, Obstacle.OPTED_OUT, Obstacle.RULE, Obstacle.NO_TOWNS)


class Neighbour(NamedTuple):
    """A row in a customer's table of directories, or in a directory's table of customers."""

    id: int
    name: str
    miles: float | None  # Between the directory and the customer's nearest branch. None from a national directory.
    radius: float | None
    is_pinned: bool
    obstacle: Obstacle | None = None
    branches: int = 0  # How many of the customer's the directory covers.


@dataclass(frozen=True)
class Surroundings:
    """What a site's panels show of today's catalogue."""

    network: Network
    neighbours: list[Neighbour]  # The directories that list it, or the customers that it lists, nearest first.
    unit: Unit  # Of the table of neighbours and of the map.
    map: maps.SketchMap | None = None
    misses: list[Neighbour] = field(default_factory=list)  # Some directories that do not list the customer.
    areas: ServiceAreas | None = None  # A customer's.

    @property
    def nearest(self) -> list[Neighbour]:
        return self.neighbours[:LISTED]

    @property
    def page_count(self) -> int:
        return int(self.network.services.page_count.sum())


def of_customer(customer: Site) -> Surroundings:
    """Work out where a customer serves, who lists it and who nearly does, and draw its map."""
    network = nearby.network_of_customer(customer)
    areas, unit = ServiceAreas(network), commonest_unit(network.branches.country)
    if not len(areas):
        return Surroundings(network, [], unit, areas=areas)
    directories = _directories_near(network)
    listed_by = [directory for directory in directories if directory.obstacle in (None, Obstacle.NO_WEB_PAGE)]
    misses = [directory for directory in directories if directory not in listed_by]
    misses.sort(key=lambda directory: directory.obstacle not in WITHIN_REACH)

    map_miles = max(3 * network.branches.miles.max(), LEAST_MAP_MILES)
    on_map = [one.id for one in listed_by[:LISTED] if one.miles is not None and one.miles <= map_miles]
    rows = network.site_index(np.array(on_map, np.int64))
    spots = _spots(network.sites.take(rows), network.sites.name[rows], "directory")
    return Surroundings(network, listed_by, unit, areas.draw(spots, unit), misses[:NEAR_MISSES], areas)


def of_directory(directory: Any) -> Surroundings:
    """Work out whom a directory lists and, if it is local, draw its map."""
    network = nearby.network_of_directory(directory)
    sites, listed = network.sites, listed_reach(network)
    unit = unit_of(directory.country) if directory.country else commonest_unit(network.branches.country)
    customer_of_row = network.services.customer[listed.service]
    linked, pinned = np.unique(customer_of_row), set(customer_of_row[listed.pinned].tolist())
    in_full_lists = network.services.customer[network.reach.service[network.reach.listed]]
    customers = np.union1d(linked, in_full_lists[network.has_unlinked_branch[in_full_lists]])
    obstacles = dict.fromkeys(np.setdiff1d(customers, linked).tolist(), Obstacle.NO_WEB_PAGE)
    if directory.scope == "national":
        neighbours = [
            Neighbour(int(sites.id[index]), sites.name[index], None, None, index in pinned, obstacles.get(index))
            for index in customers.tolist()
        ]
        return Surroundings(network, neighbours, unit)

    itself = int(network.site_index(np.array([directory.pk]))[0])
    branches = np.flatnonzero(among(network.branch_customer, customers))
    branches = branches[are_covered(network, branches, itself)]
    branches = branches[np.argsort(miles_to_directory(network, branches, itself), kind="stable")]
    _, firsts, counts = np.unique(network.branch_customer[branches], return_index=True, return_counts=True)
    order = np.argsort(firsts)
    nearest_branches, counts = branches[firsts[order]], counts[order]
    customers, miles = network.branch_customer[nearest_branches], miles_to_directory(network, nearest_branches, itself)
    neighbours = [
        Neighbour(int(sites.id[index]), sites.name[index], away, None, index in pinned, obstacles.get(index), count)
        for index, away, count in zip(customers.tolist(), miles.tolist(), counts.tolist(), strict=True)
    ]

    named = nearest_branches[:LISTED]
    spots, dots = (_customers_at(network, some) for some in (named, np.setdiff1d(branches, named)))
    centre = maps.Spot(directory.latitude, directory.longitude)
    return Surroundings(network, neighbours, unit, maps.draw(centre, directory.radius_miles, spots, dots, unit))


def _directories_near(today: Network) -> list[Neighbour]:
    """Judge each directory of a customer's network, nearest first and national ones last.

    A directory that is not active is included only if it would otherwise list the customer.
    """
    network = nearby.with_every_site_active(today)
    sites, reach, branches = network.sites, network.reach, np.arange(len(network.branches))
    listing, pinning = set(listed_reach(network).directory.tolist()), set(reach.directory[reach.pinned].tolist())
    covering = set(network.areas.covered.directory.tolist())
    inactive = dict(Site.objects.filter(kind=Site.Kind.DIRECTORY).exclude(status="active").values_list("pk", "status"))

    found = []
    for index in np.flatnonzero(sites.is_directory).tolist():
        row_id = int(sites.id[index])
        obstacle = None if index in listing else _obstacle(network, index, index in covering)
        if row_id in inactive:
            if obstacle:
                continue
            obstacle = Obstacle(inactive[row_id])
        away, radius = None, None
        if not sites.is_national[index]:
            miles = miles_to_directory(network, branches, index)
            away, radius = miles[nearest(network, branches, miles, sites.country[index])], sites.miles[index]
        covered = int(are_covered(network, branches, index).sum()) if index in covering else 0
        found.append(Neighbour(row_id, sites.name[index], away, radius, index in pinning, obstacle, covered))
    return sorted(found, key=lambda directory: math.inf if directory.miles is None else directory.miles)


def _obstacle(network: Network, directory: int, covers_a_branch: bool) -> Obstacle:
    """Say why the directory at this index does not list the network's one customer."""
    is_listed, keywords = network.reach.listed[network.reach.directory == directory], network.services.keyword
    if is_listed.any() and network.has_unlinked_branch.any():
        return Obstacle.NO_WEB_PAGE
    if len(is_listed):
        return Obstacle.RULE if is_listed.any() else Obstacle.OPTED_OUT
    if not len(keywords):
        return Obstacle.NO_PAGES
    if not same_country(network.branches.country, network.sites.country[directory]).any():
        return Obstacle.OTHER_COUNTRY
    if not carries(network, np.full(len(keywords), directory), keywords).any():
        return Obstacle.OTHER_KEYWORDS
    return Obstacle.NO_TOWNS if covers_a_branch else Obstacle.TOO_FAR


def _customers_at(network: Network, branches: Ints) -> list[maps.Spot]:
    """Return a spot for each of these branches, under its customer's name."""
    return _spots(network.branches.take(branches), network.sites.name[network.branch_customer[branches]], "place")


def _spots(rows: Sites | Branches, names: np.ndarray, kind: str) -> list[maps.Spot]:
    return [maps.Spot(*values, kind) for values in zip(rows.latitude, rows.longitude, names, strict=True)]
