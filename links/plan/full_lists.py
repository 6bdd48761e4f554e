"""Turns a network into the record from which servers make directories' full lists (P3, P4, rules as code)."""

from typing import NamedTuple

import numpy as np

from links.arrays import NOTHING, Ints, batches, distinct, expand, rank_in_run, starts_of
from links.graph.full_lists import AreaIndex, FullLists, Numbers
from links.plan.between import MEETINGS_AT_ONCE, meetings
from links.plan.catalogue import pair, unpair
from links.plan.network import Network, Reach


class Vetoes(NamedTuple):
    """A bit for each entry, and for each row of the three indexes what it adds to the number of that bit.

    Each pair of an area and a directory has a grid of bits: a line for each of the area's keywords, and in it a bit
    for each of its localities.
    """

    bits: Numbers = NOTHING
    of_directory: Ints = NOTHING  # Where the grid starts.
    of_keyword: Ints = NOTHING  # Where the line starts in the grid.
    of_locality: Ints = NOTHING


def full_lists(network: Network) -> FullLists:
    """Index the areas by the directories that list them, by their keywords and by their localities."""
    areas, snapshot, listed = network.areas, network.snapshot, network.reach.take(network.reach.listed)
    with_directory = distinct(pair(listed.area, listed.directory))
    with_keyword = distinct(pair(listed.area, network.services.keyword[listed.service]))
    vetoes = _vetoes(network, listed, with_directory, with_keyword)

    customer = np.zeros(areas.area.max(initial=0) + 1, np.int64)
    customer[areas.area] = network.branches.customer[areas.branch]
    # All three have one type, or each search of one for another's areas would begin with a copy.
    area_type = np.min_scalar_type(len(customer))

    def index(pairs: Ints, id_by_index: Ints, all_ids: Ints, bit: Ints) -> AreaIndex:
        area, other = unpair(pairs)
        row_id = id_by_index[other]
        order = np.argsort(row_id, kind="stable")
        start = np.searchsorted(row_id[order], np.arange(all_ids.max(initial=0) + 2))
        return AreaIndex(_narrow(start), area[order].astype(area_type), _narrow(bit[order] if len(bit) else bit))

    return FullLists(
        _narrow(customer),
        vetoes.bits,
        index(with_directory, network.sites.id, snapshot.sites.id, vetoes.of_directory),
        index(with_keyword, network.keywords.id, snapshot.keywords.id, vetoes.of_keyword),
        index(pair(areas.area, areas.locality), network.localities.id, snapshot.localities.id, vetoes.of_locality),
    )


def _vetoes(network: Network, listed: Reach, with_directory: Ints, with_keyword: Ints) -> Vetoes:
    """Ask the rules as code about every entry. The last two arguments are ascending pairs that begin with an area."""
    if not network.options.rules:
        return Vetoes()
    (area_of_grid, _), (area_of_line, _) = unpair(with_directory), unpair(with_keyword)
    locality_counts = np.bincount(network.areas.area)
    grid_sizes = np.bincount(area_of_line)[area_of_grid] * locality_counts[area_of_grid]
    vetoes = Vetoes(
        bits=np.zeros(grid_sizes.sum() // 8 + 1, np.uint8),
        of_directory=starts_of(grid_sizes),
        of_keyword=rank_in_run(area_of_line) * locality_counts[area_of_line],
        of_locality=rank_in_run(network.areas.area),
    )
    for rows in batches(listed.page_count, MEETINGS_AT_ONCE):
        reach = listed.take(rows)
        found = meetings(network, reach)
        refused = ~network.rules.allow(found.directory, found.customer, found.keyword, found.locality)
        grid = with_directory.searchsorted(pair(reach.area, reach.directory))
        line = with_keyword.searchsorted(pair(reach.area, network.services.keyword[reach.service]))
        line_start = vetoes.of_directory[grid] + vetoes.of_keyword[line]
        _, row_of_areas = expand(reach.first_locality, reach.page_count)
        bit = line_start[found.reach[refused]] + vetoes.of_locality[row_of_areas[refused]]
        np.bitwise_or.at(vetoes.bits, bit >> 3, (1 << (bit & 7)).astype(np.uint8))
    return vetoes if vetoes.bits.any() else Vetoes()


def _narrow(numbers: Ints) -> Numbers:
    """Return the numbers in the smallest type that holds them. Every server process keeps them in memory."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
