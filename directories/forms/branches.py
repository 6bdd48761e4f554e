"""A branch's fields, which are on its own form and on that of a customer with one branch."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django import forms
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from common.countries import clean_country, country_name
from common.hours import HoursRow, read_special_days, read_week, special_rows, week_rows
from common.phones import display_phone

from ..branches import check_web_page
from ..errors import InvalidValue
from ..models import Branch
from ..placing import PLACE_CELLS, Placer
from ..profiles.addresses import clean_web_address
from ..profiles.hours import clean_hours, clean_special_hours
from ..profiles.phones import clean_phone
from .base import (
    WIDE,
    LinesInput,
    ServiceForm,
    as_sentence,
    checked,
    degrees_field,
    line_field,
    lines_field,
    miles_field,
)

if TYPE_CHECKING:
    from ..service import Draft

PLACE = (*PLACE_CELLS, "placed_by")
COLUMNS = (*PLACE_CELLS, "hide_address", "service_miles", "phone", "hours", "special_hours", "web_page")
HOURS = ("hours", "special_hours")
HELD = (
    "It went missing from the list and its withdrawal is held, so pages still show it. "
    "To withdraw it now, use “Close selected branches” in the list."
)


class CountryField(forms.CharField):
    """Shows a country's name, takes a name or a code, and cleans to the ISO code."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.TextInput(WIDE), **options)

    def prepare_value(self, value: Any) -> Any:
        return country_name(value) if value else value

    def to_python(self, value: Any) -> str:
        return checked(clean_country, super().to_python(value) or "")


def _week_in_words(text: str, country: str) -> Sequence[HoursRow]:
    week = read_week(clean_hours(text))
    return week_rows(week, country) if week else ()


def _special_days_in_words(text: str, country: str) -> Sequence[HoursRow]:
    return special_rows(read_special_days(clean_special_hours(text)), country)


class HoursInput(LinesInput):
    """A text area with a table below it, which shows how its text is understood."""

    country = ""  # Its clock is the table's.

    def __init__(self, in_words: Callable[[str, str], Sequence[HoursRow]]) -> None:
        super().__init__({**WIDE, "rows": 2})
        self.in_words = in_words

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        context: dict[str, Any] = {"input": super().render(name, value, attrs, renderer)}
        with suppress(ValueError):  # The field's error says why.
            context["rows"] = self.in_words(value or "", self.country)
        return render_to_string("admin/directories/hours_input.html", context)


class BranchFields(ServiceForm):
    """Edits `self.branch`, which need not be the form's instance. `draft` gives the result."""

    address = line_field()
    city = line_field()
    state = line_field()
    zip = line_field(label="ZIP code")
    country = CountryField(help_text="A name or a code. It is worked out if you leave it empty.")
    latitude = degrees_field(required=False)
    longitude = degrees_field(required=False)
    hide_address = forms.BooleanField(
        required=False, help_text="Keeps its street, ZIP code and coordinates off every page, at once."
    )
    service_miles = miles_field(initial=25, help_text="It serves the localities within this distance.")
    towns = lines_field(
        2, label="Or only these towns", help_text="One on each line, such as “Austin, TX”. They replace the distance."
    )
    phone = line_field()
    hours = forms.CharField(
        required=False,
        widget=HoursInput(_week_in_words),
        help_text="Such as “Mon-Fri 9am-5pm, Sat 10am-2pm” or “24/7”. A day left out is closed.",
    )
    special_hours = forms.CharField(
        required=False,
        widget=HoursInput(_special_days_in_words),
        help_text="One date on each line, such as “2027-12-24: 9am-1pm” or “2027-12-25: closed”.",
    )
    web_page = line_field(
        help_text="This branch's own page on the customer's website. With no domain, its page on a social network."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.placer = Placer()
        self.branch = self.stored_branch()
        self.stored = {name: getattr(self.branch, name) for name in (*COLUMNS, *PLACE)} if self.branch.pk else {}
        if self.stored:
            self.initial.update(self._as_typed())
        for name in HOURS:
            self.fields[name].widget.country = self.branch.country

    def stored_branch(self) -> Branch:
        """Return the branch to edit, which has no `pk` if it is new."""
        raise NotImplementedError

    def customer_domain(self) -> str | None:
        """Return the domain that the branch's customer will have, or None if its field is invalid."""
        raise NotImplementedError

    def _as_typed(self) -> dict[str, Any]:
        """Return the stored values as a person would type them."""
        branch, shown = self.branch, {name: self.stored[name] for name in COLUMNS}
        if branch.placed_by != Branch.PlacedBy.COORDINATES:
            # Coordinates that were worked out are not shown, or saving would turn them into given ones.
            shown.update(latitude=None, longitude=None)
        keys = set(branch.localities.values_list("key", flat=True))
        return shown | {
            "phone": display_phone(branch.phone, branch.country),
            "special_hours": branch.special_hours.replace(", ", "\n").replace(": x", ": closed"),
            "towns": self.placer.locality_names(keys, self.stored).replace("|", "\n") if keys else "",
        }

    def clean_address(self) -> str:
        return self.cleaned_text("address")

    def clean_city(self) -> str:
        return self.cleaned_text("city")

    def clean_state(self) -> str:
        return self.cleaned_text("state", 50)  # Its spelling depends on the country, so the placer settles that.

    def clean_hours(self) -> str:
        return checked(clean_hours, self.cleaned_data["hours"])

    def clean_special_hours(self) -> str:
        return checked(clean_special_hours, self.cleaned_data["special_hours"])

    def clean_web_page(self) -> str:
        return checked(clean_web_address, self.cleaned_data["web_page"])

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        is_placed = self._place(data)
        # A field that failed its own check is not in `data`. A phone or a town means little until the country is known.
        steps = {"web_page": self._web_page} | ({"phone": self._phone, "towns": self._towns} if is_placed else {})
        for name in steps.keys() & data.keys():
            try:
                data[name] = steps[name](data)
            except ValidationError as error:
                self.add_error(name, error)
        return data

    def _place(self, data: dict[str, Any]) -> bool:
        """Put the cleaned address and position into `data`, and say whether that could be done."""
        if not data.keys() >= set(PLACE_CELLS):
            return False
        if self.stored and set(PLACE_CELLS).isdisjoint(self.changed_data):
            data.update({name: self.stored[name] for name in PLACE})
            return True
        untouched = {"latitude", "longitude"}.difference(self.changed_data) if self.stored else ()
        cells = {name: data[name] for name in PLACE_CELLS if name not in untouched}
        try:
            data.update(self.placer.place_branch(cells, self.stored, self.warnings.append, typed=True))
        except InvalidValue as error:
            self.add_error(error.cause.column or None, as_sentence(str(error)))
            return False
        return True

    def _phone(self, data: dict[str, Any]) -> str:
        if self.stored and "phone" not in self.changed_data:
            return self.stored["phone"]  # It is shown as dialled in the old country, and could be misread in a new one.
        return checked(clean_phone, data["phone"], data["country"])

    def _towns(self, data: dict[str, Any]) -> tuple[str, ...] | None:
        """Return the keys of the named towns, or None to keep those that it has, inactive ones included."""
        if "towns" not in self.changed_data:
            return None
        return checked(self.placer.named_localities, "|".join(data["towns"].splitlines()), data)

    def _web_page(self, data: dict[str, Any]) -> str:
        domain = self.customer_domain()
        if domain is not None and "web_page" in self.changed_data:
            checked(check_web_page, data["web_page"], domain)
        return data["web_page"]

    def draft(self, row: Any) -> "Draft":
        """Add the branch to the draft, once all the fields are valid."""
        draft = super().draft(row)
        if self.errors:
            return draft
        for name in (*COLUMNS, "placed_by"):
            setattr(self.branch, name, self.cleaned_data[name])
        return replace(draft, branch=None if row is self.branch else self.branch, town_keys=self.cleaned_data["towns"])

    def hours_as_understood(self) -> list[str]:
        """Return a sentence for the hours and one for the special hours, if this valid form changed them."""
        sentences = []
        for name in HOURS:
            hours, in_words = self.cleaned_data[name], self.fields[name].widget.in_words
            if hours and hours != self.stored.get(name):
                days = "; ".join(f"{row.days}: {row.hours}" for row in in_words(hours, self.cleaned_data["country"]))
                sentences.append(f"The {name.replace('_', ' ')} were understood as {days}.")
        return sentences


class BranchForm(BranchFields):
    """One branch of a customer."""

    key = line_field(label="Id", help_text="How an import recognises this branch among the customer's.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.withdrawal_held and "status" in self.fields:
            self.fields["status"].help_text = HELD

    def stored_branch(self) -> Branch:
        return self.instance

    def _customer(self) -> Any:
        """Return the branch's customer, or None if a new branch has no valid one."""
        return self.instance.customer if self.instance.pk else self.cleaned_data.get("customer")

    def customer_domain(self) -> str | None:
        return customer.domain if (customer := self._customer()) else None

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if (customer := self._customer()) and "key" in data:
            # In files, the branch that has no id goes by its customer's.
            siblings = self.others(Branch).filter(customer=customer)
            taken = {key or customer.key for key in siblings.values_list("key", flat=True)}
            if not data["key"] and customer.key in taken:
                numbered = (f"branch-{number}" for number in itertools.count(len(taken) + 1))
                data["key"] = next(key for key in numbered if key not in taken)
            elif data["key"] in taken:
                self.add_error("key", f"Another branch of this customer already has the id {data['key']}.")
        return data
