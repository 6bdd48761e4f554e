"""Works out which of a customer's branches each of its rows is: by its id, or else by its address and position.

The order of the rows makes no difference.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from common.places import comparable_name

from ..bulk import Values
from ..errors import InvalidValue
from ..placing import PLACE_CELLS, Placer
from .rows import IncomingRow, accepted, refuse_repeats

POSITION_DECIMALS = 4  # About 11 metres.
_MADE_UP_KEY = re.compile("at-[0-9a-f]{10}")


@dataclass(slots=True)
class BranchMatch:
    """A row, and the branch that it is."""

    row: IncomingRow
    key: str  # The key that the branch should have.
    stored: Values = field(default_factory=dict)  # Empty for a new branch.
    place: Values = field(default_factory=dict)  # Where the row is. Worked out only if its id does not tell.


def match_branches(
    rows: Sequence[IncomingRow], customer: Values, placer: Placer, *, are_all: bool
) -> list[BranchMatch]:
    """Match a customer's rows with its stored branches, and refuse the rows that are the same branch.

    `customer` is empty if it is new. Refused rows are returned too, because the branch of one is not missing.
    `are_all` says that the customer has no branches but these rows.
    """
    refuse_repeats(rows, lambda row: f"branch id “{row.branch_key}”", key=lambda row: row.branch_key)
    branches: list[Values] = customer.get("branches", [])
    matches = [BranchMatch(row, row.branch_key) for row in rows]
    _match_by_id(matches, customer)

    unknown = [match for match in matches if not match.stored and not match.row.errors]
    # A new id can be the first id of a stored branch. It never replaces another id: two shops can share a building.
    any_awaits_an_id = any(not _has_own_id(branch) for branch in _unmatched(branches, matches))
    unknown = _locate([match for match in unknown if any_awaits_an_id or not match.key], branches, placer)
    _refuse_rows_at_one_place([match for match in unknown if not match.key])
    unknown = sorted((match for match in unknown if not match.row.errors), key=lambda match: match.key)
    _match_by_position(unknown, _unmatched(branches, matches))
    _match_by_address([match for match in unknown if not match.stored], _unmatched(branches, matches))
    if are_all and len(rows) == 1 and unknown:
        _match_sole_branch(unknown[0], branches)

    taken = {branch["key"] for branch in branches} | {match.key for match in matches}
    for match in unknown:
        if not match.key:
            match.key = match.stored["key"] if match.stored else _make_up_key(match.place, taken)
    return matches


def branches_in_doubt(refused: Iterable[IncomingRow], branches: Sequence[Values]) -> set[int]:
    """Return the row ids of those of the branches that any of the refused rows might be."""
    mentions: set[str] = set()
    for row in refused:
        if not (row.branch_key or row.values.get("address")):
            return {branch["id"] for branch in branches}
        mentions |= {row.branch_key, comparable_name(row.values.get("address", ""))}
    mentions.discard("")
    if not mentions:
        return set()
    return {branch["id"] for branch in branches if mentions & {branch["key"], comparable_name(branch["address"])}}


def _has_own_id(branch: Values) -> bool:
    return bool(branch["key"]) and not _MADE_UP_KEY.fullmatch(branch["key"])


def _unmatched(branches: Sequence[Values], matches: Sequence[BranchMatch]) -> list[Values]:
    matched_ids = {match.stored["id"] for match in matches if match.stored}
    return [branch for branch in branches if branch["id"] not in matched_ids]


def _match_by_id(matches: Sequence[BranchMatch], customer: Values) -> None:
    """Match the rows that have a stored branch's id. The branch that came with its customer goes by the customer's."""
    by_key = {branch["key"]: branch for branch in customer.get("branches", ())}
    if first_branch := by_key.pop("", None):
        by_key.setdefault(customer["key"], first_branch)
    for match in matches:
        if match.key in by_key:
            match.stored = by_key[match.key]
            match.key = match.stored["key"]


def _locate(matches: Sequence[BranchMatch], branches: Sequence[Values], placer: Placer) -> list[BranchMatch]:
    """Work out where each row is, and return those that can be placed. The others are refused."""
    # Placing is cheap beside a stored branch that has the same cells, and so is it on most nights.
    alike = {_cells(branch, branch["placed_by"] == "coordinates"): branch for branch in branches} if matches else {}
    for match in matches:
        cleaned = match.row.values
        if len(branches) == 1 and cleaned.keys().isdisjoint(PLACE_CELLS):
            match.place = branches[0]  # The file has no addresses, and there is no other branch that it could mean.
            continue
        try:
            match.place = placer.place_branch(cleaned, alike.get(_cells(cleaned, True), {}), lambda cause: None)
        except InvalidValue as error:
            match.row.errors.append(error.cause)
    return [match for match in matches if match.place]


def _cells(values: Values, has_coordinates: bool) -> Hashable:
    coordinates = (values.get("latitude"), values.get("longitude")) if has_coordinates else (None, None)
    return values.get("address", ""), values.get("city", ""), values.get("zip", ""), coordinates


def _street_and_position(place: Values) -> tuple[str, float, float]:
    latitude, longitude = (round(place[axis], POSITION_DECIMALS) for axis in ("latitude", "longitude"))
    return comparable_name(place["address"]), latitude, longitude


def _street_and_town(place: Values) -> Hashable:
    """Return the address as it is compared. With no street, whatever places the branch stands in for one."""
    street: Hashable = comparable_name(place["address"])
    if not street:
        street = _street_and_position(place) if place["placed_by"] == "coordinates" else (place["zip"],)
    return street, comparable_name(place["city"]), place["state"]


def _refuse_rows_at_one_place(matches: Sequence[BranchMatch]) -> None:
    places = {id(match.row): _street_and_position(match.place) for match in matches}
    refuse_repeats(
        accepted([match.row for match in matches]),
        lambda row: "address and position",
        key=lambda row: places[id(row)],
        advice=lambda row: "give each branch an id",
    )


def _grouped(branches: Iterable[Values], key: Callable[[Values], Hashable]) -> dict[Hashable, list[Values]]:
    groups = defaultdict(list)
    for branch in branches:
        groups[key(branch)].append(branch)
    return groups


def _may_be(match: BranchMatch, branch: Values) -> bool:
    return not (match.key and _has_own_id(branch))


def _match_by_position(matches: Sequence[BranchMatch], branches: Sequence[Values]) -> None:
    """Give each row, in turn, a branch with its street and position: one with no id first, then an open one."""
    if not matches:
        return
    in_order = sorted(branches, key=lambda branch: (_has_own_id(branch), branch["status"] != "open", branch["key"]))
    by_position = _grouped(in_order, _street_and_position)
    for match in matches:
        here = by_position.get(_street_and_position(match.place))
        if here and _may_be(match, here[0]):
            match.stored = here.pop(0)


def _match_by_address(matches: Sequence[BranchMatch], branches: Sequence[Values]) -> None:
    """Match a row whose coordinates were corrected, if no other row and no other branch has its address."""
    if not matches:
        return
    rows_by_address = _grouped((match.place for match in matches), _street_and_town)
    branches_by_address = _grouped(branches, _street_and_town)
    for match in matches:
        address = _street_and_town(match.place)
        here = branches_by_address.get(address, [])
        if len(here) == 1 and len(rows_by_address[address]) == 1 and _may_be(match, here[0]):
            match.stored = here[0]


def _match_sole_branch(match: BranchMatch, branches: Sequence[Values]) -> None:
    """Take a customer's only row to be its only open branch, which has moved.

    Closing that branch for a new one would take the whole site down until the next build.
    """
    open_branches = [branch for branch in branches if branch["status"] == "open"]
    if not match.stored and len(open_branches) == 1 and _may_be(match, open_branches[0]):
        match.stored = open_branches[0]


def _make_up_key(place: Values, taken: set[str]) -> str:
    """Make a key for a new branch that has no id, from where it is, and add it to those that are `taken`."""
    key = repr(_street_and_position(place))
    while key in taken or not _MADE_UP_KEY.fullmatch(key):
        key = "at-" + hashlib.sha256(key.encode()).hexdigest()[:10]
    taken.add(key)
    return key
