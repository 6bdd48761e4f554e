"""Places the branches and directories of files and forms, among the catalogue's localities."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .bulk import Values
from .gazetteer import as_place
from .geography.borders import Point, country_at, country_of_locality, is_around_us
from .geography.branch import COORDINATES, PLACE_CELLS, BranchPlacing
from .geography.disagreements import against_country, wrong_sign
from .geography.geocoding import Geocoder, Position, Warn
from .geography.towns import Towns
from .known_localities import KnownLocalities
from .named_localities import NamedLocalities
from .values import check_position, clean_degrees, clean_text

__all__ = ["PLACE_CELLS", "PLACE_CLEANERS", "Placer"]

# What a state, a ZIP code and a country mean depends on the other cells, so `place_branch` reads those.
PLACE_CLEANERS: dict[str, Callable[[str], Any]] = {
    "address": lambda text: clean_text(text, 200),
    "city": lambda text: clean_text(text, 200),
    "state": lambda text: clean_text(text, 50),
    "zip": str,
    "country": str,
    "latitude": lambda text: clean_degrees(text) if text else None,
    "longitude": lambda text: clean_degrees(text) if text else None,
}


class Placer:
    """Places the branches and directories of one form, one write or one import.

    `planned` is a function that returns the values of all localities, for an import that changes them.
    """

    def __init__(self, planned: Callable[[], Sequence[Values]] | None = None) -> None:
        self._localities = KnownLocalities(planned)
        self._towns = Towns(self._localities)
        self._geocoder = Geocoder(self._towns)
        self._named = NamedLocalities(self._localities, self._towns)

    def place_branch(self, cells: Mapping[str, Any], stored: Values, warn: Warn, typed: bool = False) -> Values:
        """Return a branch's `PLACE_CELLS` and `placed_by` as they should be stored, or raise `InvalidValue`.

        `cells` has those that are given, and `stored` is empty for a new branch. `typed` says that they are a form's.
        """
        return BranchPlacing(self._geocoder, cells, stored, warn, typed).values()

    def named_localities(self, text: str, branch: Values) -> tuple[str, ...]:
        """Return the keys of the localities in a cell such as `Austin, TX|Kyle, TX`, or raise `InvalidValue`."""
        return self._named.read(text, branch) if text else ()

    def locality_names(self, keys: Collection[str], branch: Values) -> str:
        """Write the cell that `named_localities` reads as these keys."""
        return self._named.write(keys, branch) if keys else ""

    def check_directory(self, values: Values, stored: Values, warn: Warn) -> None:
        """Refuse a directory's impossible coordinates, and warn of new ones that seem to be in the wrong country."""
        if values.get("latitude") is None:
            return
        check_position(values["latitude"], values.get("longitude"))
        is_new = any(
            (values.get(name) or "") != (stored.get(name) or "") for name in (*COORDINATES, "country", "scope")
        )
        if not is_new or values.get("scope") != "local" or values.get("longitude") is None:
            return
        point = Point(values["latitude"], values["longitude"])
        country = values.get("country")
        doubt = against_country(country, point) if country else self._lost_minus_sign(point)
        if doubt:
            warn(doubt)

    def place_named(self, text: str, country: str, warn: Warn) -> Position:
        """Return the position of a place typed as one text: `Austin, TX`, `78701` or `Berlin, Germany`."""
        cells = {"zip" if text.isdecimal() else "city": text, "country": country}
        values = self.place_branch(cells, {}, warn, typed=True)
        return Position(*(values[name] for name in Position._fields))

    def _lost_minus_sign(self, point: Point) -> str:
        """Say so if a point lies where the catalogue has no localities, but its mirror image is in the US."""
        if not is_around_us(point.mirrored()) or country_at(point.mirrored()) != "US":
            return ""
        country = country_at(point)
        if country and any(country_of_locality(as_place(locality)) == country for locality in self._localities.all):
            return ""
        return wrong_sign(point, "the United States")
