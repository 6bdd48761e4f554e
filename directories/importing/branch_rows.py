"""Turns rows that are read as branches into their customer and its branches."""

from collections import Counter
from collections.abc import Sequence

from ..branches import customer_status
from ..bulk import Values
from ..errors import InvalidValue
from ..models.branches import MAX_BRANCHES
from .agreement import agreed_profile, commonest, united_list, united_opt_out
from .branch_identity import BranchMatch, branches_in_doubt, match_branches
from .branch_values import BranchReader
from .candidates import Candidate, PlannedBranch
from .rows import IncomingRow, accepted
from .site_values import check_domain_is_whole

# A branch's *standing* is its status and the reason for it.
OPEN = {"status": "open", "went_missing": False, "withdrawal_held": False}
CLOSED = {"status": "closed", "went_missing": False, "withdrawal_held": False}
MISSING = {"status": "closed", "went_missing": True, "withdrawal_held": True}


def customer_of_branches(
    rows: Sequence[IncomingRow], strays: Sequence[IncomingRow], stored: Values, reader: BranchReader, sync: bool
) -> Candidate | None:
    """Return the customer that its rows describe, or `None` if all of them are refused.

    `rows` includes those that are refused already. `strays` are refused rows that may be its own too.
    """
    if refuse_too_many(rows, len(rows)):
        return None
    matches = match_branches(rows, stored, reader.placer, are_all=sync and not strays)
    new_rows = accepted([match.row for match in matches if not match.stored])
    refuse_too_many(new_rows, len(new_rows) + len(stored.get("branches", ())))

    customer = Candidate("customer", [], stored)
    for match in matches:
        if not match.row.errors:
            _add_branch(customer, match, reader)
    if not customer.rows:
        return None
    _add_branches_without_rows(customer, matches, strays, sync)
    hide_new_branches(customer)
    _set_own_values(customer, rows)
    _set_names(customer)
    _set_web_pages(customer, reader)
    _set_status(customer)
    _warn_if_all_are_replaced(customer)
    return customer


def refuse_too_many(rows: Sequence[IncomingRow], branch_count: int) -> bool:
    if branch_count <= MAX_BRANCHES:
        return False
    cause = f"its customer would have {branch_count:,} branches, counting closed ones; the limit is {MAX_BRANCHES:,}"
    for row in rows:
        row.errors.append(cause)
    return True


def _add_branch(customer: Candidate, match: BranchMatch, reader: BranchReader) -> None:
    """Add the branch that a row describes, or refuse the row."""
    row, causes = match.row, list[str]()
    try:
        check_domain_is_whole(row, customer.stored)
        values = reader.values(row.values, row.cells, match.stored, causes.append)
    except InvalidValue as error:
        row.errors.append(error.cause)
        return
    before = _standing(match.stored, customer.stored) if match.stored else OPEN
    values = {"key": match.key} | values | standing_after(before, row.values.get("status"))
    customer.rows.append(row)
    customer.branches.append(PlannedBranch(row, match.stored, values))
    customer.warnings += map(row.problem, causes)


def _standing(branch: Values, customer: Values) -> Values:
    """Return a stored branch's standing. One that was left open when its customer quit shares the customer's."""
    if branch["status"] == "open" and customer["status"] == "quit":
        return CLOSED | {name: customer[name] for name in ("went_missing", "withdrawal_held")}
    return {name: branch[name] for name in OPEN}


def standing_after(before: Values, row_status: str | None) -> Values:
    """Return the standing of a branch that has a row. With no status there, only one that was missing reopens."""
    if row_status == "active" or (row_status is None and before["went_missing"]):
        return OPEN
    if before["withdrawal_held"] or (row_status == "quit" and before["status"] == "open"):
        return CLOSED  # A row that says so is never held.
    return before


def _add_branches_without_rows(
    customer: Candidate, matches: Sequence[BranchMatch], strays: Sequence[IncomingRow], sync: bool
) -> None:
    """Add the stored branches that no accepted row is. A sync closes them, unless a refused row may be one."""
    planned_ids = {branch.stored.get("id") for branch in customer.branches}
    others = [branch for branch in customer.stored.get("branches", ()) if branch["id"] not in planned_ids]
    refused = [match for match in matches if match.row.errors]
    in_doubt = {match.stored["id"] for match in refused if match.stored}
    in_doubt |= branches_in_doubt([*strays, *(match.row for match in refused if not match.stored)], others)
    for branch in others:
        standing = _standing(branch, customer.stored)
        if branch["id"] in in_doubt:
            standing = OPEN if standing["withdrawal_held"] else standing
        elif sync and standing["status"] == "open":
            standing = MISSING
        customer.branches.append(PlannedBranch(None, branch, dict(standing)))


def hide_new_branches(customer: Candidate) -> None:
    """Hide the address of each new branch that may be a hidden one which has moved, unless its row says otherwise."""
    stored = [branch for branch in customer.branches if branch.stored]
    were_open = [branch for branch in stored if branch.stored["status"] == "open"]
    all_are_hidden = bool(stored) and all(branch.stored["hide_address"] for branch in were_open or stored)
    hidden_one_left = any(
        branch.stored["hide_address"] and not branch.row and not branch.is_open for branch in were_open
    )
    if not (all_are_hidden or hidden_one_left):
        return
    for branch in customer.branches:
        if branch.row and not branch.stored and "hide_address" not in branch.values:
            branch.values["hide_address"] = True
            cause = "this new branch hides its address, because it may be a hidden one that has moved"
            customer.warnings.append(branch.row.problem(cause))


def _deciding(customer: Candidate) -> list[PlannedBranch]:
    """Return the branches that decide the customer's values: the open ones, or if none is, those that have a row."""
    open_branches = [branch for branch in customer.branches if branch.is_open]
    return open_branches or [branch for branch in customer.branches if branch.row]


def _set_own_values(customer: Candidate, all_rows: Sequence[IncomingRow]) -> None:
    """Set the customer's domain, profile, keywords, categories and opt-out.

    If an open branch has no row, what it once added cannot be told from the rest. The rows then take nothing away.
    """
    stored, deciding = customer.stored, _deciding(customer)
    rows = [branch.row for branch in deciding if branch.row]
    are_all = len(rows) == len(deciding)
    domains = Counter(row.values["domain"] for row in rows if row.values["domain"])
    with_none = "" if rows and are_all else stored["domain"]
    customer.values = {
        "domain": commonest("domain", domains, customer.warn) if domains else with_none,
        **agreed_profile(customer, rows, are_all=are_all),
        **united_list("categories", rows, stored, are_all=are_all),
        **united_list("keywords", rows, stored, are_all=are_all),
        **united_opt_out(all_rows, stored, are_all=are_all),
    }
    customer.keyword_rows = rows
    customer.keeps_keywords = not are_all or any("keywords" in row.raw.absent for row in rows)


def _set_names(customer: Candidate) -> None:
    """Name the customer by its brand, or else as most of its branches are. Those that share its name store none."""
    stored, causes = customer.stored, list[str]()
    names = Counter(
        branch.row.values["name"] if branch.row else branch.stored["name"] or stored["name"]
        for branch in _deciding(customer)
    )
    brand = (stored | customer.values).get("brand")
    name = brand or commonest("name", names, causes.append)
    if _keeps_its_name(customer, name):
        name, causes = stored["name"], []
    customer.warnings += map(customer.row.problem, causes)
    customer.values["name"] = name
    for branch in customer.branches:
        if branch.row and branch.row.values["name"] != branch.stored.get("name"):
            branch.values["name"] = "" if branch.row.values["name"] == name else branch.row.values["name"]
        elif not branch.row and branch.is_open and not brand and name != stored["name"]:
            branch.values["name"] = branch.stored["name"] or stored["name"]  # It no longer shares the customer's.


def _keeps_its_name(customer: Candidate, name_from_rows: str) -> bool:
    """Say whether the rows are those of an export, and suggest the same name as the stored branches do.

    A form or a plain list can give a customer another name than that. An export has no column for it.
    """
    stored = customer.stored
    if not stored or "branch_id" not in customer.row.cells:
        return False
    were_open = [branch for branch in stored["branches"] if _standing(branch, stored)["status"] == "open"]
    if bool(were_open) != any(branch.is_open for branch in customer.branches):
        return False
    names = Counter(branch["name"] or stored["name"] for branch in were_open or stored["branches"])
    return name_from_rows == (stored["brand"] or commonest("name", names, lambda cause: None))


def _set_web_pages(customer: Candidate, reader: BranchReader) -> None:
    for branch in customer.branches:
        if branch.row:
            causes = list[str]()
            branch.values |= reader.web_page(branch.row.cells, branch.stored, customer, causes.append)
            customer.warnings += map(branch.row.problem, causes)


def _set_status(customer: Candidate) -> None:
    """Set the customer's status from its branches. One that has quit is held for as long as any of them is."""
    status = customer_status("active", (branch.values["status"] for branch in customer.branches))
    stored = customer.stored
    if status == "quit" and stored.get("status") == "quit" and not stored["withdrawal_held"]:
        # Nothing changes for visitors, so the branches that were left open when it quit can stay so.
        customer.values["status"] = status
        for branch in customer.branches:
            if branch.stored.get("status") == "open":
                branch.values |= {name: branch.stored[name] for name in OPEN}
        return
    is_held = status == "quit" and any(branch.values["withdrawal_held"] for branch in customer.branches)
    customer.values |= {"status": status, "went_missing": is_held, "withdrawal_held": is_held}


def _warn_if_all_are_replaced(customer: Candidate) -> None:
    """Warn of a customer that keeps none of its open branches. They close at once, but the others wait for a build."""
    stays_active = customer.stored.get("status") == customer.values["status"] == "active"
    if stays_active and not any(branch.is_open for branch in customer.branches if branch.stored):
        customer.warn(
            f"all the branches of “{customer.values['name']}” close and new ones open, so its site is down until the "
            "next build; if they are the same branches, give them the ids that an export shows"
        )
