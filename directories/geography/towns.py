"""Finds towns by name: among the catalogue's localities, then in the gazetteer, then among the US postal towns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from common.countries import is_united_states
from common.distance import great_circle_miles
from common.places import comparable_name

from .. import gazetteer
from ..gazetteer import NamedPlace, as_place
from .borders import Point, country_of_locality
from .postal import postal_towns
from .regions import known_region, us_state

Index = dict[str, list[NamedPlace]]  # By `comparable_name`.

SAME_TOWN_MILES = 10
POSTAL_TOWN_MILES = 30  # The middle of a rural town's ZIP codes can be this far from the town.
CLEARLY_LARGER = 10  # People who name a town mean the one with this many times the people of its namesakes.


class Choice(NamedTuple):
    """The place that a name most likely means."""

    place: NamedPlace
    is_sure: bool


def by_name(places: Iterable[NamedPlace]) -> Index:
    index = defaultdict(list)
    for place in places:
        index[comparable_name(place.name)].append(place)
    return index


def choose(namesakes: list[NamedPlace]) -> Choice:
    """Choose among places of one name: the one that the US post knows by it, or else the largest."""
    largest, *others = sorted(postal_namesakes(namesakes), key=lambda place: (-place.population, place.key))
    rivals = [other for other in others if great_circle_miles(other, largest) > SAME_TOWN_MILES]
    return Choice(largest, is_sure=all(largest.population > CLEARLY_LARGER * rival.population for rival in rivals))


def postal_namesakes(namesakes: list[NamedPlace]) -> list[NamedPlace]:
    """Return those of a state's namesakes that lie at the postal town of their name, or all if none does."""
    first = namesakes[0]
    if len(namesakes) == 1 or not is_united_states(first.country) or not us_state(first.state):
        return namesakes
    postal = postal_towns(first.state).get(comparable_name(first.name))
    agreeing = [place for place in namesakes if postal and great_circle_miles(place, postal) <= POSTAL_TOWN_MILES]
    return agreeing or namesakes


class Localities(Protocol):
    """Where the values of the catalogue's localities are looked up."""

    def named(self, name: str) -> Sequence[Mapping[str, Any]]: ...

    def at(self, latitude: float, longitude: float) -> Sequence[Mapping[str, Any]]: ...


# By country, the gazetteer's list and an index of it. They outlive a form or a write, as the list itself does.
_gazetteers: dict[str, tuple[list[NamedPlace], Index]] = {}


class Towns:
    """Finds towns, loading each source only when it is first needed."""

    def __init__(self, localities: Localities) -> None:
        self._localities = localities
        self._own: Index = {}  # By a name as it was typed.
        self._gazetteers: dict[str, Index] = {}
        self._other_names: dict[str, Index] = {}

    def find(self, city: str, state: str, country: str) -> list[NamedPlace]:
        """Return the places of this name in the first source that has any.

        With no country, those are the catalogue's localities anywhere, and then the places of the US.
        """
        return next((found for found in self.in_each_source(city, state, country) if found), [])

    def in_each_source(self, city: str, state: str, country: str) -> Iterator[list[NamedPlace]]:
        """Yield the places of this name in one source after another, in the order in which they are trusted."""
        name = comparable_name(city)
        if not name:
            return
        yield self.in_catalogue(city, state, country)
        if is_united_states(country):
            yield _in_state(self.in_gazetteer(city, country or "US"), state, country)
            if us_state(state):
                postal = postal_towns(state).get(name)
                yield [postal] if postal else []
        else:
            yield self._abroad(city, state, country)

    def in_catalogue(self, city: str, state: str, country: str) -> list[NamedPlace]:
        """Return the localities of this name. One with no country fits by its state, or else by where it lies."""

        def is_in_country(place: NamedPlace) -> bool:
            fits_by_state = not place.country and place.state.casefold() == state.casefold()
            return not country or fits_by_state or country_of_locality(place) == country

        return _in_state(list(filter(is_in_country, self._own_named(city))), state, country)

    def in_gazetteer(self, city: str, country: str) -> list[NamedPlace]:
        if country not in self._gazetteers:
            places = gazetteer.places(country)
            if country not in _gazetteers or _gazetteers[country][0] is not places:
                _gazetteers[country] = places, by_name(places)
            self._gazetteers[country] = _gazetteers[country][1]
        return self._gazetteers[country].get(comparable_name(city), [])

    def has_built_in_at(self, point: Point) -> bool:
        """Say whether one of the catalogue's built-in localities is exactly there."""
        return any(one["built_in"] for one in self._localities.at(*point))

    def _abroad(self, city: str, state: str, country: str) -> list[NamedPlace]:
        """Return the gazetteer's places of this name, and those also known by it, as Munich is by München.

        Other names include former and local ones, so they count only for a clearly larger place.
        """
        named = _in_state(self.in_gazetteer(city, country), state, country)
        also_known = _in_state(self._by_other_name(country).get(comparable_name(city), []), state, country)
        least = CLEARLY_LARGER * max((place.population for place in named), default=0)
        return named + [place for place in also_known if place.population >= least and place not in named]

    def _by_other_name(self, country: str) -> Index:
        if country not in self._other_names:
            names = gazetteer.other_names(country)
            index = self._other_names[country] = defaultdict(list)
            for place in gazetteer.places(country):
                for name in {comparable_name(name) for name in names.get(place.key, [])}:
                    index[name].append(place)
        return self._other_names[country]

    def _own_named(self, city: str) -> list[NamedPlace]:
        """Return active localities, but not the built-in ones abroad: no customer may depend on another's arrival."""
        if city not in self._own:
            active = [one for one in self._localities.named(city) if one["active"]]
            self._own[city] = [as_place(one) for one in active if not one["built_in"] or one["country"] in ("", "US")]
        return self._own[city]


def _in_state(places: list[NamedPlace], state: str, country: str) -> list[NamedPlace]:
    """Return the places that are in the state, if one is given.

    Regions abroad are spelt in too many ways to rule a place out, unless both are ones that we know.
    """
    if not state:
        return places
    same = [place for place in places if place.state.casefold() == state.casefold()]
    if same or is_united_states(country):
        return same
    if known_region(state, country):
        return [place for place in places if known_region(place.state, country) in ("", state)]
    return places
