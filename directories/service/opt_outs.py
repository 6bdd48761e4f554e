"""Plans and writes a customer's list of opt-outs, through the functions that the admin's screens use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from .. import bulk
from ..errors import InvalidValue
from ..history import Journal
from ..importing.rows import one_of
from ..models import Customer, Directory, OptOut
from ..records import add_opt_outs, remove_rules
from ..values import clean_id, clean_text
from .fields import cell_of
from .planning import WritePlan, clean_key
from .related import site_ids
from .types import FieldProblem, FieldValue, OptOutsWrite, Written

MAX_OPT_OUTS = 1_000  # In one list.


class Terms(NamedTuple):
    """What an opt-out says. Two that say the same are the same one, so a list can be written again and again."""

    direction: str
    directory: str  # Its id, or "" for all.
    reason: str
    starts_on: date | None
    ends_on: date | None


def _clean_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InvalidValue(f"“{text[:40]}” is not a date such as 2027-03-31") from None


CLEANERS: dict[str, Callable[[str], Any]] = {
    "direction": one_of(*OptOut.Direction.values, blank="both"),
    "directory": clean_id,
    "reason": lambda text: clean_text(text, 500),
    "starts_on": _clean_day,
    "ends_on": _clean_day,
}


@dataclass
class _List:
    """One customer's list, and how it differs from the stored one."""

    customer_key: str
    wanted: list[Terms]
    replaces: bool
    customer_id: int | None = None
    to_add: list[Terms] = field(default_factory=list)
    to_lift: list[OptOut] = field(default_factory=list)


class OptOutsPlan:
    """What writing some lists of opt-outs would do. Their customers and directories may be among the `planned` rows."""

    def __init__(self, writes: Mapping[int, OptOutsWrite], planned: WritePlan) -> None:
        self._planned = planned
        self._lists: dict[int, _List] = {}
        for index, write in writes.items():
            self._read(index, write)
        if self._lists:
            self._compare()

    def _refuse(self, index: int, name: str, message: str) -> None:
        self._planned.problems.append(FieldProblem(index, name, message))

    def _read(self, index: int, write: OptOutsWrite) -> None:
        try:
            key = clean_key(write.customer)
            if len(write.opt_outs) > MAX_OPT_OUTS:
                raise InvalidValue(f"it lists {len(write.opt_outs):,} opt-outs; the limit is {MAX_OPT_OUTS:,}")
            if any(other.customer_key == key for other in self._lists.values()):
                raise InvalidValue("this customer's opt-outs are given twice; give one list")
        except InvalidValue as error:
            self._refuse(index, "", str(error))
            return
        wanted = [terms for fields in write.opt_outs if (terms := self._terms(index, fields))]
        self._lists[index] = _List(key, list(dict.fromkeys(wanted)), write.replace)

    def _terms(self, index: int, fields: Mapping[str, FieldValue]) -> Terms | None:
        for name in fields.keys() - CLEANERS.keys():
            self._refuse(index, name, "an opt-out has no such field")
        values = {}
        for name, clean in CLEANERS.items():
            try:
                values[name] = clean(cell_of(name, fields.get(name)))
            except InvalidValue as error:
                self._refuse(index, name, str(error))
        if len(values) < len(CLEANERS):
            return None
        terms = Terms(**values)
        try:
            OptOut(direction=terms.direction, starts_on=terms.starts_on, ends_on=terms.ends_on).clean()
        except ValidationError as error:
            for name, messages in error.message_dict.items():
                self._refuse(index, name, " ".join(messages))
        return terms

    def _ids_as_planned(self, kind: str, keys: set[str]) -> dict[str, int | None]:
        """Return the row ids of the sites that will have these keys. One that this write adds has none yet."""
        planned = [edit for edit in self._planned.plan.edits if edit.kind == kind]
        given_up = {edit.old["key"] for edit in planned if "key" in edit.old}
        return {**site_ids(kind, keys - given_up), **{edit.key: edit.row_id for edit in planned}}

    def _site_ids(self) -> tuple[dict[str, int | None], dict[str, int | None]]:
        lists = self._lists.values()
        return (
            self._ids_as_planned("customer", {one.customer_key for one in lists}),
            self._ids_as_planned("directory", {terms.directory for one in lists for terms in one.wanted} - {""}),
        )

    def _compare(self) -> None:
        customer_ids, directory_ids = self._site_ids()
        stored: dict[int, list[OptOut]] = {row_id: [] for row_id in customer_ids.values() if row_id}
        for rule in bulk.among(
            OptOut.objects.select_related("customer", "directory").order_by("id"), "customer", stored
        ):
            stored[rule.customer_id].append(rule)
        with_column = {
            edit.key for edit in self._planned.plan.edits if edit.new.get("opt_out") or "opt_out" in edit.old
        }

        for index, one in self._lists.items():
            if one.customer_key not in customer_ids:
                message = f"there is no customer with the id “{one.customer_key}”"
                self._planned.not_found.append(FieldProblem(index, "id", message))
                continue
            if one.replaces and one.customer_key in with_column:
                self._refuse(index, "", "this customer's opt_out field changes too; give the field or the list")
            for key in sorted({terms.directory for terms in one.wanted} - directory_ids.keys() - {""}):
                self._refuse(index, "directory", f"there is no directory with the id “{key}”")
            one.customer_id = customer_ids[one.customer_key]
            had = [(_terms_of(rule), rule) for rule in stored.get(one.customer_id or 0, [])]
            # The next file can lift an opt-out that the column made, so one that is added must stand beside that.
            standing = {terms for terms, rule in had if one.replaces or rule.source == OptOut.Source.STAFF}
            one.to_add = [terms for terms in one.wanted if terms not in standing]
            one.to_lift = [rule for terms, rule in had if one.replaces and terms not in one.wanted]

    def apply(self, journal: Journal) -> None:
        """Write the differences. The other rows must be written by now."""
        remove_rules(journal, [rule for one in self._lists.values() for rule in one.to_lift])
        if not any(one.to_add for one in self._lists.values()):
            return
        customer_ids, directory_ids = self._site_ids()
        customers = Customer.objects.in_bulk(list(filter(None, customer_ids.values())))
        directories = Directory.objects.in_bulk(list(filter(None, directory_ids.values())))
        added = []
        for one in self._lists.values():
            one.customer_id = customer_ids[one.customer_key]
            for terms in one.to_add:
                directory = directories[directory_ids[terms.directory]] if terms.directory else None
                added.append(OptOut(customer=customers[one.customer_id], **terms._asdict() | {"directory": directory}))
        add_opt_outs(journal, added)

    def written(self) -> dict[int, Written]:
        """Return what becomes of each list. Its `row_id` is its customer's."""
        return {
            index: Written(one.customer_id, created=False, changed=bool(one.to_add or one.to_lift))
            for index, one in self._lists.items()
        }


def _terms_of(rule: OptOut) -> Terms:
    return Terms(
        rule.direction, rule.directory.key if rule.directory else "", rule.reason, rule.starts_on, rule.ends_on
    )
