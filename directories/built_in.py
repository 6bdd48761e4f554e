"""Which of the gazetteer's towns join the catalogue when a country's first customer arrives."""

from collections import defaultdict
from collections.abc import Sequence

from common.countries import country_name
from common.distance import great_circle_miles
from common.places import comparable_name

from . import gazetteer
from .bulk import Values
from .gazetteer import NamedPlace, as_place
from .geography.borders import country_of_locality
from .geography.towns import SAME_TOWN_MILES
from .history import IMPORT_SOURCE
from .models import Branch, Change, Locality


def arriving_towns(country: str, localities: Sequence[Values]) -> list[NamedPlace]:
    """Return the towns that a customer in `country` brings to a catalogue that has these `localities`.

    It brings none if the country has localities, unless it is the first there and staff added them all by hand.
    """
    present = [locality for locality in localities if country_of_locality(as_place(locality)) == country]
    if present and not (_were_added_by_hand(present) and has_no_branch(country)):
        return []

    towns = _without_those_present(gazetteer.towns(country), [as_place(locality) for locality in present])
    used_keys = {locality["key"] for locality in localities}
    return [town._replace(key=spare_key(town.key)) if town.key in used_keys else town for town in towns]


def is_settled(country: str) -> bool:
    """Say whether a glance shows that a country has a branch and a locality, so that no towns can arrive."""
    some = Locality.objects.filter(country__in=[country, ""]).values()[:20]
    return any(country_of_locality(as_place(one)) == country for one in some) and not has_no_branch(country)


def spare_key(key: str) -> str:
    """Return another key for a built-in locality, when by chance the operator uses its id for another place."""
    return f"geonames-{key}"


def _were_added_by_hand(localities: Sequence[Values]) -> bool:
    if any(locality["built_in"] for locality in localities):
        return False
    additions = Change.objects.filter(kind="locality", action=Change.Action.ADDED, row_id__isnull=False)
    by_hand = set(additions.exclude(source__startswith=IMPORT_SOURCE).values_list("row_id", flat=True))
    return all(locality.get("id") in by_hand for locality in localities)


def has_no_branch(country: str) -> bool:
    """Say whether a branch in this country would be the first."""
    # A branch from before there were countries may have none. It was placed as one in the US.
    return not Branch.objects.filter(country__in=[country, ""] if country == "US" else [country]).exists()


def _without_those_present(towns: list[NamedPlace], present: list[NamedPlace]) -> list[NamedPlace]:
    """Leave out the town that each present locality stands for: its nearest namesake in its state or next to it."""
    namesakes = defaultdict(list)
    for town in towns if present else []:
        namesakes[comparable_name(town.name)].append(town)
    stood_for = set()
    for own in present:
        same = [town for town in namesakes[comparable_name(own.name)] if is_same_town(town, own)]
        if same:
            stood_for.add(min(same, key=lambda town: great_circle_miles(town, own)))
    return [town for town in towns if town not in stood_for]


def is_same_town(one: NamedPlace, namesake: NamedPlace) -> bool:
    """Say whether two places of one name are one town. A country's name in place of a state does not tell."""
    is_state = one.state == namesake.state and one.state != country_name(one.country)
    return is_state or great_circle_miles(one, namesake) <= SAME_TOWN_MILES
