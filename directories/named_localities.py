"""Reads and writes the towns that a branch names in place of a radius: `Austin, TX|Kyle, TX`."""

import re
from collections.abc import Collection

from common.countries import is_united_states
from common.distance import great_circle_miles
from common.places import comparable_name

from .built_in import arriving_towns, has_no_branch
from .bulk import Values
from .errors import InvalidValue
from .gazetteer import NamedPlace, as_place
from .geography.addresses import Address, split_town
from .geography.borders import Point, country_of_locality
from .geography.regions import clean_state, countries_suggested_by
from .geography.towns import Index, Towns, by_name
from .known_localities import KnownLocalities
from .values import clean_text

MAX_NAMED_LOCALITIES = 1_000
WITH_KEY = re.compile(r".* #(.+)")  # Tells namesakes apart: "Fairview, TX #4690198".


class NamedLocalities:
    """Finds localities by name, among the catalogue's and those that a branch's country is about to bring."""

    def __init__(self, localities: KnownLocalities, towns: Towns) -> None:
        self._localities, self._towns = localities, towns
        self._arriving: dict[str, NamedPlace] = {}  # By key.
        self._arriving_by_name: Index = {}
        self._countries = {""}  # Those whose arriving towns are known.

    def read(self, text: str, branch: Values) -> tuple[str, ...]:
        """Return the keys of the localities in a cell, sorted. Raise `InvalidValue` if any is unknown."""
        if text.count("|") + text.count(";") >= MAX_NAMED_LOCALITIES:
            raise InvalidValue(f"it names more than {MAX_NAMED_LOCALITIES:,} towns")
        self._expect(branch["country"])
        names = [name for item in re.split("[|;]", text) if (name := clean_text(item, 400))]
        keys = {name: self._key_of(name, branch) for name in names}
        if unknown := [f"“{name[:80]}”" for name, key in keys.items() if not key]:
            more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
            hint = "; separate towns with “|”" if any(name.count(",") > 1 for name in names) else ""
            raise InvalidValue(f"no active locality is called {', '.join(unknown[:3])}{more}{hint}")
        return tuple(sorted(set(keys.values())))

    def write(self, keys: Collection[str], branch: Values) -> str:
        """Return the cell that `read` turns into these keys."""
        if not all(map(self._with_key, keys)):
            self._expect(branch["country"])
        names = []
        for place in filter(None, map(self._with_key, keys)):
            key = place.key
            name = re.sub("[|;]", " ", f"{place.name}, {place.state}")
            names.append(name if self._key_of(name, branch) == key else f"{name} #{key}")
        return "|".join(sorted(names))

    def _expect(self, country: str) -> None:
        """Learn the towns that the gazetteer adds when the first branch in this country is saved."""
        if country in self._countries:
            return
        self._countries.add(country)
        if has_no_branch(country):
            self._arriving |= {town.key: town for town in arriving_towns(country, self._localities.all)}
            self._arriving_by_name = by_name(self._arriving.values())

    def _with_key(self, key: str, *, must_be_active: bool = False) -> NamedPlace | None:
        if stored := self._localities.with_key(key):
            return as_place(stored) if stored["active"] or not must_be_active else None
        return self._arriving.get(key)

    def _key_of(self, name: str, branch: Values) -> str:
        """Return the key of the locality that a name means, or nothing. Of namesakes, it is the nearest."""
        if (match := WITH_KEY.fullmatch(name)) and self._with_key(match[1]):
            return match[1]
        home = branch["country"]
        town = split_town(Address(city=name), lambda reading: bool(self._find(reading, home)))
        found = self._find(town, home)
        here = Point(branch["latitude"], branch["longitude"])
        return min(found, key=lambda place: (great_circle_miles(place, here), place.key)).key if found else ""

    def _find(self, town: Address, home: str) -> list[NamedPlace]:
        """Return the active localities that fit a name and state. Without a state, they are in the `home` country."""
        namesakes = [as_place(one) for one in self._localities.named(town.city) if one["active"]]
        namesakes += self._arriving_by_name.get(comparable_name(town.city), [])
        if town.state:
            countries = [home, "US", *countries_suggested_by(town.state)]
            spellings = {clean_state(town.state, country).casefold() for country in countries}
            in_state = [place for place in namesakes if place.state.casefold() in spellings]
            if in_state or is_united_states(home):
                return in_state
        country = town.country or home
        if is_united_states(country):
            return [place for place in namesakes if is_united_states(country_of_locality(place)) or not country]
        # Abroad, regions are spelt in many ways, and the gazetteer may have the town under its English name.
        keys = [place.key for place in self._towns.find(town.city, clean_state(town.state, country), country)]
        return [place for key in keys if (place := self._with_key(key, must_be_active=True))]
