"""Makes a customer of its own row and its branches' rows.

In a file of branches the rows vote on the customer's values. Here a branch's row changes that branch alone, and
the customer only follows it in quitting and returning.
"""

from collections.abc import Collection, Sequence

from ..branches import check_web_page
from ..bulk import Values
from ..domains import is_released
from ..errors import Cause, InvalidValue
from ..importing.branch_identity import match_branches
from ..importing.branch_rows import OPEN, hide_new_branches, refuse_too_many, standing_after
from ..importing.branch_values import BRANCH_CELLS, BRANCH_VALUES, BranchReader
from ..importing.candidates import Candidate, PlannedBranch
from ..importing.profile_values import domain_of_page
from ..importing.rows import IncomingRow, accepted
from ..importing.site_values import (
    customer_of_row,
    customer_without_branch,
    has_several_branches,
    set_status,
    status_when_not_given,
)
from ..profiles.addresses import clean_web_address

STANDING = tuple(OPEN)
ALL_CLOSED = "all its branches are closed; reopen one, and the customer is active again"


def website_cell(site: Values) -> str:
    """Return the `domain` cell that leaves a stored site's domain, and its one branch's web page, as they are."""
    page = site.get("web_page", "")
    return page if page and site["domain"] in ("", domain_of_page(page)) else site.get("domain", "")


def customer_of_rows(
    rows: Sequence[IncomingRow], stored: Values, reader: BranchReader, patches: Collection[int]
) -> Candidate | None:
    """Return the customer as its rows leave it, or `None` if its own row is refused.

    That row, if there is one, comes first. `patches` has the numbers of the rows that change no status unasked.
    """
    own = None if rows[0].is_branch else rows[0]
    branch_rows = [row for row in rows if row.is_branch]
    asked = None
    if own is None:
        customer = stored_customer(rows[0], stored)
    else:
        if not own.errors:
            with own.refused_if_invalid():
                customer = _of_own_row(own, stored, reader, has_branch_rows=bool(branch_rows))
        if own.errors:
            return None
        asked = own.values.get("status")
        if not asked and own.raw.number not in patches and status_when_not_given(stored) != stored.get("status"):
            asked = "active"  # It is new, or is back after going missing from a file.
    if branch_rows:
        _add_branches(customer, branch_rows, reader, patches)
    if any(row.errors for row in rows):
        return None
    settle_status(customer, asked)
    return None if customer.row.errors else customer


def stored_customer(row: IncomingRow, stored: Values) -> Candidate:
    """Return a customer and all its branches as they are stored, for `row` to change."""
    branches = [PlannedBranch(None, branch, {}) for branch in stored["branches"]]
    return Candidate("customer", [row], stored, {name: stored[name] for name in ("name", "domain")}, branches)


def _of_own_row(row: IncomingRow, stored: Values, reader: BranchReader, *, has_branch_rows: bool) -> Candidate:
    """Return the customer that a row describes, with all its branches but no status. Or raise `InvalidValue`."""
    of_branch = [column for column in BRANCH_CELLS if row.cells.get(column) not in (None, "", "no")]
    hides_all = has_several_branches(stored) and row.cells.get("hide_address") == "yes"
    if has_several_branches(stored):
        customer = customer_without_branch(row, stored)
        if ignored := [column for column in of_branch if not (hides_all and column == "hide_address")]:
            count = len(stored["branches"])
            customer.warn(f"it has {count:,} branches, so these fields are ignored: {', '.join(ignored)}")
    elif has_branch_rows and not of_branch:
        customer = customer_without_branch(row, stored)
    else:
        customer = customer_of_row(row, stored, reader)
    customer.values = {name: value for name, value in customer.values.items() if name not in STANDING}
    customer.branches = [PlannedBranch(None, branch, {}) for branch in stored.get("branches", ())]
    if hides_all:  # It is a withdrawal, so ignoring it would leave public what was meant to be private.
        for branch in customer.branches:
            branch.values["hide_address"] = True

    if has_branch_rows and (names := BRANCH_VALUES & customer.values.keys()):
        # A branch's row may be this same branch, so it must be among the others.
        if not stored:
            customer.branches.append(PlannedBranch(row, {}, {"key": "", **OPEN}))
        customer.branches[0].values |= {name: customer.values.pop(name) for name in sorted(names)}
    return customer


def _add_branches(
    customer: Candidate, rows: Sequence[IncomingRow], reader: BranchReader, patches: Collection[int]
) -> None:
    """Give each row's values to the branch that it is, or to a new one. Refuse the rows for which that fails."""
    known = list(customer.branches)
    as_planned = [branch.stored | branch.values | {"id": index} for index, branch in enumerate(known)]
    for match in match_branches(rows, {"key": customer.row.key, "branches": as_planned}, reader.placer, are_all=False):
        row = match.row
        if row.errors:
            continue
        branch = known[match.stored["id"]] if match.stored else PlannedBranch(row, {}, dict(OPEN))
        with row.refused_if_invalid():
            values = _branch_values(customer, row, branch, reader)
            if "status" in row.values or row.raw.number not in patches:
                values |= standing_after({name: branch.will_have(name) for name in STANDING}, row.values.get("status"))
            branch.row = row
            branch.values |= values | {"key": match.key}
            if not match.stored:
                customer.branches.append(branch)
    new_rows = [branch.row for branch in customer.branches if branch.row and not branch.stored]
    refuse_too_many(accepted(new_rows), len(customer.branches))
    hide_new_branches(customer)


def _branch_values(customer: Candidate, row: IncomingRow, branch: PlannedBranch, reader: BranchReader) -> Values:
    causes = list[str]()
    is_placed = bool(branch.will_have("placed_by"))
    before = {"id": 0} | branch.stored | branch.values if is_placed else {}
    values = reader.values(row.values, row.cells, before, causes.append)
    if "name" in row.values and row.values["name"] != branch.will_have("name"):
        values["name"] = "" if row.values["name"] == customer.values["name"] else row.values["name"]
    if "domain" in row.cells:
        try:
            page = row.cells["domain"]
            values["web_page"] = "" if page.lower() == customer.values["domain"] else clean_web_address(page)
            if values["web_page"] != branch.stored.get("web_page"):
                check_web_page(values["web_page"], customer.values["domain"])
        except ValueError as error:
            raise InvalidValue(str(error), "domain") from None
    customer.warnings += map(row.problem, causes)
    return values


def settle_status(customer: Candidate, asked: str | None) -> None:
    """Give a customer the status that was `asked`, or else keep it in step with its branches, which must all be there.

    It quits with its last open branch, and returns with its first. Making it active reopens its only branch.
    """
    stored, branches = customer.stored, customer.branches
    had_open = any(branch.stored.get("status") == "open" for branch in branches)
    has_open = any(branch.is_open for branch in branches)
    is_closed_by_its_rows = any(branch.row and "status" in branch.values for branch in branches)

    if asked == "active" and branches and not has_open:  # A new customer's branch may be among its own values.
        if is_closed_by_its_rows:
            asked = "quit"
        elif len(branches) == 1:
            branches[0].values |= OPEN
        else:
            customer.refuse(Cause(ALL_CLOSED, "status"))
    elif not asked and had_open and not has_open:
        asked = "quit"
    elif not asked and has_open and not had_open and not is_released(customer.values["domain"]):
        asked = "active"

    if asked:
        set_status(customer, asked)
    else:
        customer.values["status"] = stored["status"]
