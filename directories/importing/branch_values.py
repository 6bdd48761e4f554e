"""Turns one row into the values that its branch should have.

`cleaned` holds the cells that can refuse a row, already cleaned, and `cells` holds the text of all of them. Both
leave out the columns that the row lacks. `stored` is empty for a new branch.
"""

from dataclasses import dataclass
from functools import cached_property

from ..branches import branch_time_zone
from ..bulk import Values
from ..errors import InvalidValue
from ..placing import PLACE_CELLS, Placer
from .candidates import Candidate
from .hosting import LISTING, hosting_after
from .profile_values import Cells, Warn, branch_profile, warn_of_cell, web_page_values
from .staff_decisions import hidden_by_staff

# The columns of a customers file that describe a branch, whether or not its rows are read as branches.
BRANCH_CELLS = (*PLACE_CELLS, "service_miles", "phone", "hours", "special_hours", "hide_address", "localities")
# The values that those cells and the website give it.
BRANCH_VALUES = frozenset({*BRANCH_CELLS, "placed_by", "time_zone", "locality_keys", "web_page"})


@dataclass(frozen=True)
class BranchReader:
    """Reads the branches of one import."""

    placer: Placer
    keeps_web_pages: bool  # It does once the catalogue reads the new columns. A listing's are always kept.
    typed: bool = False  # The rows are a few from the API. No spreadsheet has been at them.

    def values(self, cleaned: Values, cells: Cells, stored: Values, warn: Warn) -> Values:
        """Return the branch's address, position, service area, phone and hours, or raise `InvalidValue`."""
        place = self.placer.place_branch(cleaned, stored, warn, self.typed)
        values = place | branch_profile(cells, stored, place["country"], warn)
        if stored.get("hide_address") and cells.get("hide_address") == "" and self._is_hidden_by_staff(stored):
            values["hide_address"] = True  # It takes a "no" to publish what staff have hidden.
        if "service_miles" in cleaned:
            values["service_miles"] = cleaned["service_miles"]
        if "localities" in cells:
            values |= self._named_localities(cells["localities"], place, stored, warn)
        values["time_zone"] = _time_zone(values, stored)
        return values

    def web_page(self, cells: Cells, stored: Values, customer: Candidate, warn: Warn) -> Values:
        """Return the branch's web page. Its customer must have its domain and profile by now."""
        was_or_is_listing = LISTING in (customer.stored.get("hosting"), hosting_after(customer.values, customer.stored))
        if not (self.keeps_web_pages or was_or_is_listing):
            return {}
        domains = customer.values["domain"], customer.stored.get("domain", "")
        return web_page_values(cells.get("domain", ""), stored.get("web_page", ""), *domains, warn)

    def _is_hidden_by_staff(self, branch: Values) -> bool:
        return branch["id"] in (hidden_by_staff([branch["id"]]) if self.typed else self._hidden_by_staff)

    @cached_property
    def _hidden_by_staff(self) -> set[int]:
        return hidden_by_staff()

    def _named_localities(self, text: str, place: Values, stored: Values, warn: Warn) -> Values:
        """Read a cell of towns. One that cannot be read changes nothing."""
        if text == "|".join(stored.get("localities", ())):
            return {}
        try:
            keys = self.placer.named_localities(text, place) if text else ()
        except InvalidValue as error:
            warn_of_cell(warn, "localities", error)
            return {}
        return named_towns(self.placer, keys, place, stored)


def named_towns(placer: Placer, keys: tuple[str, ...], place: Values, stored: Values) -> Values:
    """Return the towns that a branch names, if they change: by key to store, and by name for the history."""
    if keys == stored.get("locality_keys", ()):
        return {}
    names = placer.locality_names(keys, place).split("|") if keys else []
    return {"locality_keys": keys, "localities": tuple(sorted(names))}


def _time_zone(values: Values, stored: Values) -> str:
    """Return the branch's time zone. The stored one stands if it has not moved, which saves loading the zones."""
    hours, special_hours = (values.get(name, stored.get(name)) for name in ("hours", "special_hours"))
    is_in_place = values["latitude"] == stored.get("latitude") and values["longitude"] == stored.get("longitude")
    if (hours or special_hours) and is_in_place and stored["time_zone"]:
        return stored["time_zone"]
    return branch_time_zone(stored | values)
