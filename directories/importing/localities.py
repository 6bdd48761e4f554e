"""Compares the localities file, or the built-in gazetteer, with what is stored.

A file *covers* the countries of its rows, and replaces nothing in any other. A row that has no country counts for the
one that it lies in.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from common.countries import clean_country, country_name
from common.distance import great_circle_miles
from common.places import comparable_name

from ..built_in import arriving_towns, is_same_town, is_settled, spare_key
from ..bulk import Values
from ..errors import InvalidValue
from ..gazetteer import NamedPlace, as_place
from ..geography.borders import country_of_locality
from ..geography.disagreements import locality_against_position
from ..geography.regions import clean_locality_state, us_state
from ..geography.towns import SAME_TOWN_MILES, postal_namesakes
from ..known_localities import stored_localities
from ..models import Locality
from ..placing import Placer
from ..slugs import assign_slugs, locality_claim, locality_slug
from ..values import check_position, clean_degrees, clean_id_cell, clean_population, clean_text
from .files import Sheet
from .plan import ImportPlan, Problem
from .rows import Cleaners, IncomingRow, accepted, clean_rows, missing_from, refuse_repeats, report_refused
from .staff_decisions import made_inactive_by_staff

CLEANERS: Cleaners = {
    "id": lambda text: clean_id_cell(text, 100),
    "name": lambda text: clean_text(text, 200),
    "state": lambda text: clean_text(text, 50),  # What it means depends on the country.
    "country": str,  # An unreadable one only warns.
    "latitude": clean_degrees,
    "longitude": clean_degrees,
    "population": clean_population,
}


def import_placer(plan: ImportPlan) -> Placer:
    """Return a placer that knows the localities as they will be once the plan is applied."""
    return Placer(changed_localities(plan))


def changed_localities(plan: ImportPlan) -> Callable[[], list[Values]] | None:
    """Return a function that gives all localities as they will be, or `None` if the plan leaves them as stored."""
    if any(edit.kind == "locality" for edit in plan.edits):
        return lambda: _planned_localities(plan)
    return None


def plan_gazetteer(plan: ImportPlan, countries: Collection[str]) -> None:
    """Plan to add the built-in localities of those `countries` that need them, because a branch arrives there."""
    # A branch at sea has no country. It needs some localities, and any will do.
    countries = {country for country in countries if country or not _has_localities(plan)}
    for country in sorted({country or "US" for country in countries}):
        if not changed_localities(plan) and is_settled(country):
            continue
        if Locality.objects.filter(built_in=True, country=country).exists():
            continue
        if towns := arriving_towns(country, _planned_localities(plan)):
            plan.gazetteer_towns[country] = len(towns)
            wanted = [town._asdict() | {"active": True, "built_in": True} for town in towns]
            _plan_wanted(plan, wanted, stored_by_key={}, last=_unknown_to_the_post(towns))


def plan_localities(plan: ImportPlan, sheets: Sequence[Sheet], sync: bool, keep_gazetteer: bool) -> None:
    """Add to the plan what the localities files change.

    The files replace the built-in localities of the countries that they cover if they are the whole list (`sync`).
    Otherwise they do so only for a country of which they have no built-in id, and if `keep_gazetteer` is not set.
    """
    if _nothing_changed(sheets):
        plan.unchanged["locality"] = sum(len(sheet.table.rows) for sheet in sheets)
        return

    stored_by_key = {stored["key"]: stored for stored in stored_localities()}
    rows = clean_rows(sheets, CLEANERS, sync, may_be_empty=["state"])
    for row in accepted(rows):
        _settle_row(plan, row, stored_by_key.get(row.key, {}))
    refuse_repeats(rows, lambda row: f"id “{row.key}”")
    report_refused(plan, "locality", rows)
    wanted = [_wanted_values(row) for row in accepted(rows)]

    covered = _countries_of(wanted)
    from_gazetteer = [values for values in wanted if _is_built_in(values, stored_by_key.get(values["key"]))]
    replaced = covered
    if not sync:
        replaced = set() if keep_gazetteer else covered - _countries_of(from_gazetteer)
        for values in from_gazetteer:
            values["built_in"] = True
            values["country"] = values.get("country") or stored_by_key[values["key"]]["country"]
    unmatched = _match_built_in(wanted, stored_by_key)
    _keep_inactive(wanted, stored_by_key)
    _plan_wanted(plan, wanted, stored_by_key)
    _plan_unmatched(plan, unmatched, rows, sheets[0].name, replaced)
    if sync and wanted:
        for stored in missing_from(rows, stored_by_key):
            if _country(stored) in covered | {""}:
                plan.compare("locality", _label(stored), stored, {"active": False}, retiring=True)


def _planned_localities(plan: ImportPlan) -> list[Values]:
    """Return the values of all localities as they will be once the plan is applied."""
    edits = [edit for edit in plan.edits if edit.kind == "locality"]
    changes = {edit.row_id: edit.new for edit in edits}
    existing = [stored | changes.get(stored["id"], {}) for stored in stored_localities()]
    return existing + [edit.new for edit in edits if edit.row_id is None]


def _has_localities(plan: ImportPlan) -> bool:
    return Locality.objects.exists() or any(edit.kind == "locality" for edit in plan.edits)


def _unknown_to_the_post(towns: list[NamedPlace]) -> set[str]:
    """Return the keys of the towns that have a namesake in their state which the US post knows by that name."""
    groups = defaultdict(list)
    for town in towns:
        groups[town.name, town.state].append(town)
    return {town.key for group in groups.values() for town in set(group).difference(postal_namesakes(group))}


def _nothing_changed(sheets: Sequence[Sheet]) -> bool:
    """Say whether the files' rows are exactly the operator's active localities, without cleaning them.

    Most nights they are, and seeing so takes a third of the time of cleaning each cell.
    """
    rows = [row for sheet in sheets for row in sheet.table.rows]
    if not rows or any(row.fault or row.absent or row.looks_cut_off for row in rows):
        return False
    columns = ["key", "name", "state", "latitude", "longitude", "population"]
    if any("country" in sheet.table.columns for sheet in sheets):
        columns.append("country")
    try:
        in_files = {
            (
                row.cells["id"],
                row.cells["name"],
                row.cells["state"],
                float(row.cells["latitude"]),
                float(row.cells["longitude"]),
                int(row.cells.get("population") or 0),
                row.cells.get("country", ""),
            )[: len(columns)]
            for row in rows
        }
    except ValueError:  # A number needs cleaning.
        return False
    active = Locality.objects.filter(active=True)
    own = active.filter(built_in=False)
    stored = set(own.values_list(*columns))
    if len(rows) != len(stored) or in_files != stored:
        return False
    built_in = set(active.filter(built_in=True).values_list("country", flat=True).distinct())
    return not built_in or built_in.isdisjoint(
        country_of_locality(NamedPlace._make(place)) for place in own.values_list(*NamedPlace._fields)
    )


def _settle_row(plan: ImportPlan, row: IncomingRow, stored: Values) -> None:
    """Clean a row's country and state. Refuse it if its coordinates are impossible, or no slug can be made of it."""
    values = row.values
    try:
        if "country" in values:
            values["country"] = clean_country(values["country"])
    except ValueError as error:
        del values["country"]
        plan.warnings.append(row.problem(f"country: {error}; it is left out"))
    try:
        check_position(values["latitude"], values["longitude"])
        is_as_stored = all(stored.get(name) == value for name, value in values.items() if name != "id")
        if is_as_stored:
            return
        # The id alone may be a built-in locality's by chance.
        country = stored["country"] if stored.get("name") == values["name"] else ""
        if "country" in values:
            country = values["country"]
        values["state"], country = clean_locality_state(values.get("state", ""), country)
        if "country" in values:
            values["country"] = country
        if not us_state(values["state"]):  # A state's code is enough for a slug.
            _plain_slug(values)
    except InvalidValue as error:
        row.errors.append(str(error))
        return
    place = as_place(values | {"key": row.key, "country": country})
    is_new = (place.latitude, place.longitude) != (stored.get("latitude"), stored.get("longitude"))
    if is_new and (doubt := locality_against_position(place)):
        plan.warnings.append(row.problem(doubt))


def _wanted_values(row: IncomingRow) -> Values:
    values = row.values | {"key": row.key, "active": True, "built_in": False}
    del values["id"]  # The file's id is the key. The database has ids of its own.
    return values


def _match_built_in(wanted: list[Values], stored_by_key: dict[str, Values]) -> list[Values]:
    """Let each of the operator's new localities take over the built-in one for the same place, to keep its URLs.

    This changes `stored_by_key`: a built-in locality that is taken over is filed under the operator's key,
    and the other built-in ones are removed and returned.
    """
    unmatched = {key: stored for key, stored in stored_by_key.items() if stored["built_in"]}
    if not unmatched:
        return []
    for key in unmatched:
        del stored_by_key[key]
    newcomers = sorted((values for values in wanted if values["key"] not in stored_by_key), key=_largest_first)

    # Match by id first, because the operator's list may come from GeoNames too.
    for values in newcomers:
        if _is_built_in(values, unmatched.get(values["key"])):
            stored_by_key[values["key"]] = unmatched.pop(values["key"])
    # Match the rest by name.
    namesakes = defaultdict(list)
    for stored in unmatched.values():
        namesakes[comparable_name(stored["name"])].append(as_place(stored))
    for values in newcomers:
        if values["key"] not in stored_by_key:
            own = as_place(values)
            same = [town for town in namesakes[comparable_name(own.name)] if town.key in unmatched]
            if same := [town for town in same if is_same_town(town, own)]:
                stored_by_key[own.key] = unmatched.pop(min(same, key=lambda town: great_circle_miles(town, own)).key)
    return list(unmatched.values())


def _is_built_in(wanted: Values, stored: Values | None) -> bool:
    """Say whether a row is the built-in locality that has its id, as the rows of an export are."""
    if stored is None or not stored["built_in"]:
        return False
    is_near = great_circle_miles(as_place(stored), as_place(wanted)) <= SAME_TOWN_MILES
    return is_near or _plain_slug(stored) == _plain_slug(wanted)


def _keep_inactive(wanted: list[Values], stored_by_key: dict[str, Values]) -> None:
    """Leave inactive the localities that staff made so. Only those that an import retired come back."""
    matches = ((values, stored_by_key.get(values["key"])) for values in wanted)
    returning = {stored["id"]: values for values, stored in matches if stored and not stored["active"]}
    for row_id in made_inactive_by_staff(returning):
        returning[row_id]["active"] = False


def _plan_unmatched(
    plan: ImportPlan, unmatched: list[Values], rows: Sequence[IncomingRow], file: str, replaced: set[str]
) -> None:
    """Plan the built-in localities that no row took over.

    Each gives up its id if a row uses it. In the `replaced` countries it becomes inactive, unless its id is on a
    refused row.
    """
    accepted_keys = {row.key for row in accepted(rows)}
    refused_keys = {row.key for row in rows} - accepted_keys
    leaving = []
    for stored in unmatched:
        values: Values = {}
        if stored["key"] in accepted_keys:
            values["key"] = spare_key(stored["key"])
        retire = _country(stored) in replaced and stored["key"] not in refused_keys
        if retire and stored["active"]:
            values["active"] = False
            leaving.append(stored)
        plan.compare("locality", _label(stored), stored, values, absent=True, retiring=retire)
    if leaving:
        names = ", ".join(sorted(map(country_name, _countries_of(leaving))))
        loss = f"{len(leaving):,} localities that it lacks become inactive"
        cause = f"it replaces the built-in gazetteer ({names}), so {loss}"
        plan.warnings.append(Problem(file, 0, cause))


def _plan_wanted(
    plan: ImportPlan, wanted: list[Values], stored_by_key: dict[str, Values], last: Collection[str] = ()
) -> None:
    """Give slugs to the new and the renamed localities, and add all differences to the plan.

    Of two towns with one name, the larger gets the plain slug, unless its key is among those that come `last`.
    """
    needing_slugs = [values for values in wanted if _needs_slug(values, stored_by_key.get(values["key"]))]
    needing_slugs.sort(key=lambda values: (values["key"] in last, _largest_first(values)))
    claims = []
    for values in needing_slugs:
        stored = stored_by_key.get(values["key"])
        claims.append(locality_claim(stored["id"] if stored else None, values["key"], values["name"], values["state"]))
    planned = [edit.new["slug"] for edit in plan.edits if edit.kind == "locality" and "slug" in edit.new]
    for values, slug in zip(needing_slugs, assign_slugs(Locality, claims, planned), strict=True):
        values["slug"] = slug
    for values in wanted:
        plan.compare("locality", _label(values), stored_by_key.get(values["key"]), values)


def _needs_slug(wanted: Values, stored: Values | None) -> bool:
    """Say whether a locality is new, or is renamed in a way that shows in a slug."""
    if stored is None:
        return True
    renamed = wanted["name"] != stored["name"] or wanted["state"] != stored["state"]
    return renamed and _plain_slug(wanted) != _plain_slug(stored)


def _country(locality: Values) -> str:
    return country_of_locality(as_place(locality))


def _countries_of(localities: Iterable[Values]) -> set[str]:
    return set(map(_country, localities))


def _plain_slug(locality: Values) -> str:
    return locality_slug(locality["name"], locality["state"])


def _largest_first(locality: Values) -> tuple[int, str]:
    return -locality.get("population", 0), locality["key"]


def _label(locality: Values) -> str:
    return f"{locality['name']}, {locality['state']}"
