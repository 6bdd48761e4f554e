"""Turns a branch's address, from a file or a form, into the values to store.

A branch whose address is given again as it is stored stays where it is. So a nightly file costs little, repeats no
warning, and moves nobody when the rules or the data here improve.
"""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from common.countries import clean_country, is_united_states
from common.distance import great_circle_miles

from ..errors import Cause, InvalidValue
from ..values import check_position
from .addresses import Address, split_street, split_town
from .borders import Point
from .disagreements import city_suits_zip, coordinates_against_address
from .geocoding import Geocoder, Position, Warn
from .postal import clean_zip, zip_area
from .regions import clean_state, us_state
from .towns import SAME_TOWN_MILES, choose

Values = dict[str, Any]  # By column.
COORDINATES = ("latitude", "longitude")
PLACE_CELLS = ("address", *Address._fields, *COORDINATES)
_PLACE_VALUES = (*PLACE_CELLS, "placed_by")
_address_in = itemgetter(*Address._fields)


class BranchPlacing:
    """The placing of one branch. A cell that is not given leaves the stored value alone."""

    def __init__(self, geocoder: Geocoder, cells: Mapping[str, Any], stored: Values, warn: Warn, typed: bool) -> None:
        self.geocoder, self.warn, self.typed = geocoder, warn, typed
        self.stored = {name: stored[name] for name in _PLACE_VALUES} if stored else {}
        self.old = Address._make(_address_in(stored)) if stored else Address()
        self.had_coordinates = stored.get("placed_by") == "coordinates"
        self.cells = {name: cells[name] for name in PLACE_CELLS if name in cells}
        if typed and stored:
            self.cells = self._edited()
        self.doubts: list[str] = []  # Why coordinates were passed over.
        self.country_fault = self._read_country()

    def values(self) -> Values:
        point = self._point()
        street = self.cells.get("address", self.stored.get("address", ""))
        if self._repeats_stored_address():
            address = self.old
        else:
            street, address = self._read_address(street, point)

        if self.stored and address == self.old and self._stays(point):
            values = self.stored | {"address": street}
        else:
            position = self._position(address, point)
            if self.country_fault:
                self._refuse_guess(address, position)
            if position.placed_by == "zip":
                address = self.geocoder.missing_town(address)
            values = {"address": street} | address._asdict() | position._asdict()
            if self._has_always_matched_any_country(values):
                values["country"] = ""
        if self.country_fault:
            self.warn(Cause(f"{self.country_fault}; it is left out", "country"))
        return values

    # Reading the cells.

    def _edited(self) -> Values:
        """Return the typed fields that differ from what is stored. The others are like the columns that a file lacks.

        The country counts as given, since it is in plain view. So do coordinates: a form leaves out untouched ones.
        """
        edited = {name: value for name, value in self.cells.items() if value != self.stored[name] or name == "country"}
        coordinates = {name: self.cells[name] for name in COORDINATES if name in self.cells}
        if self.had_coordinates or any(value is not None for value in coordinates.values()):
            return edited | coordinates
        return {name: value for name, value in edited.items() if name not in COORDINATES}

    def _read_country(self) -> str:
        """Turn the country's cell into a code. If it names no country, drop the cell and return why."""
        try:
            if "country" in self.cells:
                self.cells["country"] = clean_country(self.cells["country"])
        except ValueError as error:
            if self.typed:
                raise InvalidValue(str(error), "country") from None
            del self.cells["country"]
            return f"country: {error}"
        return ""

    def _point(self) -> Point | None:
        """Return the coordinates. Those that the branch was given earlier stay, unless there are cells for them."""
        earlier = self.stored if self.had_coordinates else {}
        latitude = self.cells.get("latitude", earlier.get("latitude"))
        longitude = self.cells.get("longitude", earlier.get("longitude"))
        if latitude is None and longitude is None:
            return None
        if latitude is None or longitude is None:
            raise InvalidValue(
                "give both latitude and longitude, or neither", "latitude" if latitude is None else "longitude"
            )
        if latitude == 0 and longitude == 0:
            self.doubts.append("the coordinates 0, 0 are a placeholder")
            return None
        check_position(latitude, longitude)
        return Point(latitude, longitude)

    def _repeats_stored_address(self) -> bool:
        """Say whether the cells hold the stored address as it stands, before anything in them is split."""
        cells, old = self.cells, self.old
        if not self.stored or cells.get("country", "") not in ("", old.country):
            return False
        if not cells.get("city") and cells.get("address", self.stored["address"]) != self.stored["address"]:
            return False  # The street may be a whole address.
        state = cells.get("state", old.state)
        if state != old.state:
            state = clean_state(state, old.country)
        try:
            zip_code = clean_zip(cells.get("zip", old.zip), state, old.country, self.typed and "zip" in cells)
        except InvalidValue:
            if self.typed:
                return False
            zip_code = ""  # It was left out.
        given = Address(cells.get("city", old.city), state, zip_code, old.country)
        if given != old and given.zip == old.zip and self.stored["placed_by"] == "zip":
            return self.geocoder.missing_town(given) == old
        return given == old

    def _read_address(self, street: str, point: Point | None) -> tuple[str, Address]:
        """Return the street and the cleaned address. Its country is empty if only placing it can tell."""
        former = "" if "country" in self.cells or is_united_states(self.old.country) else self.old.country
        street, address = self._split_cells(street, former)
        country = self.geocoder.country_of(address, point, former)
        state = clean_state(address.state, country)
        cleaned = Address(address.city, state, self._clean_zip(address.zip, state, country), country)
        # With no state, only the city can show that zeros were lost. Vienna's 1010 is not 01010, in Massachusetts.
        got_zeros = cleaned.zip.startswith("0") and not address.zip.lstrip("'").startswith("0")
        area = zip_area(cleaned.zip) if got_zeros and cleaned.city and not state else None
        if area and not city_suits_zip(self.geocoder.towns, cleaned.city, area):
            return street, cleaned._replace(zip=cleaned.zip.lstrip("0"))
        return street, cleaned

    def _split_cells(self, street: str, former: str) -> tuple[str, Address]:
        """Return the street and the parts of the address, from whichever cells they came in, or else as stored."""

        def is_known(reading: Address) -> bool:
            in_former_country = former and self.geocoder.knows_town(reading.filled_from(Address(country=former)))
            return bool(in_former_country) or self.geocoder.knows_town(reading)

        given = Address(*(self.cells.get(name, "") for name in Address._fields))
        if not given.city and (whole := split_street(self.cells.get("address", ""), given, is_known)):
            street, address = whole
            return street, split_town(address, is_known)

        kept = Address(*("" if name in self.cells else getattr(self.old, name) for name in ("city", "state", "zip")))
        if self._town_follows_zip():
            kept = Address()
            if self.typed and given.country == self.old.country:  # A territory followed from the old code too.
                given = given._replace(country="")
        if "," not in given.city:
            given = given.filled_from(kept._replace(city=""))
        return street, split_town(given, is_known).filled_from(kept)

    def _town_follows_zip(self) -> bool:
        """Say whether a new ZIP code should replace the city and state, because they only repeated the old code."""
        if self.stored.get("placed_by") != "zip" or "zip" not in self.cells:
            return False
        if self.typed and not self.cells.keys().isdisjoint({"city", "state", *COORDINATES}):
            return False
        try:
            new_zip = clean_zip(self.cells["zip"], "", "")
        except InvalidValue:
            return False
        if new_zip == self.old.zip or not zip_area(new_zip):
            return False
        return self.geocoder.missing_town(self.old._replace(city="", state="")) == self.old

    def _clean_zip(self, text: str, state: str, country: str) -> str:
        """Clean a ZIP code. In a file an invalid one only warns, because the city may still place the branch."""
        try:
            return clean_zip(text, state, country, self.typed and text != self.old.zip)
        except InvalidValue as error:
            if self.typed:
                raise InvalidValue(str(error), "zip") from None
            self.warn(Cause(f"zip: {error}, so it is left out", "zip"))
            return ""

    # Finding the position.

    def _stays(self, point: Point | None) -> bool:
        """Say whether a branch with an unchanged address keeps its position."""
        here = Point(self.stored["latitude"], self.stored["longitude"])
        if point or self.had_coordinates:
            return self.had_coordinates and point == here
        if self.stored["placed_by"] == "zip":
            return True

        # It follows its town, which the operator's list may move or drop.
        town = self.old if self.old.state else split_town(self.old, self.geocoder.knows_town)
        name = town.city, clean_state(town.state, town.country), town.country
        towns = self.geocoder.towns
        if not is_united_states(town.country) and not towns.in_catalogue(*name) and towns.has_built_in_at(here):
            return True  # This saves reading the gazetteer.
        namesakes = towns.find(*name)
        if here not in [Point(place.latitude, place.longitude) for place in namesakes]:
            return False
        if us_state(town.state) and great_circle_miles(likelier := choose(namesakes).place, here) > SAME_TOWN_MILES:
            self.warn(
                f"it stays at the {town.city} at {here.latitude}, {here.longitude}, though the one at "
                f"{likelier.latitude}, {likelier.longitude} is likelier; give its coordinates to settle which"
            )
        return True

    def _position(self, address: Address, point: Point | None) -> Position:
        if not point:
            position = self.geocoder.place(address, self.warn, self.doubts)
            zip_stays = position.placed_by == "zip" and address.zip == self.old.zip
            if self.typed and zip_stays and "city" in self.cells:
                self.warn(f"ZIP code {address.zip} still places it; change or empty that to move it")
            return position
        if self.cells.keys().isdisjoint(COORDINATES):
            return self._with_old_coordinates(address, point)
        country = address.country
        if address == self.old and not self.cells.get("country"):  # Only the coordinates have changed.
            country = self.geocoder.country_of(address._replace(country=""), point, address.country)
        if doubt := coordinates_against_address(self.geocoder.towns, address._replace(country=country), point):
            self.warn(f"{doubt}; placed by coordinates")
        return Position(*point, "coordinates", country)

    def _with_old_coordinates(self, address: Address, point: Point) -> Position:
        """Place a branch that has a new address and no new coordinates. The old give way if they are far."""
        old_position = Position(*point, "coordinates", address.country)
        if not self.typed and address._replace(country="") == self.old._replace(country=""):
            # A file has only told us the country, which is no move.
            if doubt := coordinates_against_address(self.geocoder.towns, address, point):
                self.warn(f"{doubt}; placed by coordinates")
            return old_position
        try:
            by_address = self.geocoder.place(address, self.warn, [])
        except InvalidValue:
            self.warn("its new address cannot be placed, so its coordinates stay")
            return old_position
        if great_circle_miles(by_address, point) <= SAME_TOWN_MILES:
            return old_position
        self.warn("its coordinates were far from its new address, so they were dropped")
        return by_address

    # Settling the country.

    def _has_always_matched_any_country(self, values: Values) -> bool:
        """Say whether this is a branch from before there were countries, which neither moves nor is given one."""
        if not self.stored or self.old.country or self.cells.get("country"):
            return False
        return all(values[name] == self.stored[name] for name in ("zip", *COORDINATES))

    def _refuse_guess(self, address: Address, position: Position) -> None:
        """Refuse to take a row with an unreadable country to the US, unless its address shows that it is there."""
        if position.placed_by == "coordinates" or not is_united_states(position.country):
            return
        is_there_already = position[:2] == tuple(self.stored.get(name) for name in COORDINATES)
        if not (is_there_already or us_state(address.state) or self.geocoder.zip_suits_city(address)):
            raise InvalidValue(self.country_fault, "country")
