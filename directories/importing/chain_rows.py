"""Plans a customer that has several branches from a row that is not read as a branch.

Such a row never closes or moves a branch. It is one of two things: the whole customer, as in a list of clients, or
one of its branches, as in a list of stores that was imported without `--branches`.
"""

from ..branches import customer_status
from ..bulk import Values
from ..placing import PLACE_CELLS
from .agreement import agreed_profile, united_list, united_opt_out
from .branch_values import BRANCH_CELLS
from .candidates import Candidate, PlannedBranch
from .rows import AS_BRANCHES, IncomingRow
from .site_values import check_domain_is_whole, customer_without_branch, set_status, status_when_not_given


def chain_of_row(row: IncomingRow, stored: Values, *, shares_domain: bool) -> Candidate:
    """Return the customer as the row leaves it, or raise `InvalidValue`. `shares_domain` says another row has that."""
    check_domain_is_whole(row, stored)
    is_one_branch = shares_domain or _is_one_branch(row, stored)
    customer = _adding_to(stored, row) if is_one_branch else customer_without_branch(row, stored)

    # One closed store must not take down the whole chain.
    asked = row.values.get("status", "")
    obeyed = "" if is_one_branch and asked == "quit" else asked
    wanted = obeyed or status_when_not_given(stored)
    status = customer_status(wanted, (branch["status"] for branch in stored["branches"]))
    if status == "active" or obeyed == "quit":
        set_status(customer, status)
    else:
        customer.values |= {"status": status, "withdrawal_held": stored["withdrawal_held"]}
    customer.branches = [
        PlannedBranch(None, branch, {"withdrawal_held": branch["withdrawal_held"]})
        for branch in stored["branches"]
        if branch["went_missing"]
    ]
    _warn(customer, ignores_status=status != (asked or wanted))
    return customer


def _is_one_branch(row: IncomingRow, stored: Values) -> bool:
    """Say whether a row that is alone on its domain describes one branch, and not the whole customer."""
    branch_keys = {branch["key"] for branch in stored["branches"]}
    typed_id = row.values.get("id")
    if typed_id and typed_id in branch_keys:
        return True
    # A customer that came from a plain list has a branch with no key. In that list, its address is the customer's.
    if typed_id == stored["key"] or "" in branch_keys:
        return False
    return any(row.cells.get(column) for column in PLACE_CELLS)


def _adding_to(stored: Values, row: IncomingRow) -> Candidate:
    """Return the customer with what one branch's row adds. As in a file of only some branches, nothing is removed."""
    customer = Candidate("customer", [row], stored, keyword_rows=[row], keeps_keywords=True)
    customer.values = {
        "name": stored["name"],
        "domain": row.values["domain"] or stored["domain"],
        **agreed_profile(customer, [row], are_all=False),
        **united_list("categories", [row], stored, are_all=False),
        **united_list("keywords", [row], stored, are_all=False),
        **united_opt_out([row], stored, are_all=False),
    }
    return customer


def _warn(customer: Candidate, *, ignores_status: bool) -> None:
    """Warn of the cells that are ignored, and of a whole chain that quits by one row."""
    name, count = customer.values["name"], len(customer.stored["branches"])
    if customer.values["status"] == "quit" and customer.stored["status"] == "active":
        customer.warn(f"“{name}” quits with all its {count:,} branches; to close only some, {AS_BRANCHES}")
        return
    ignored = [column for column in BRANCH_CELLS if customer.row.cells.get(column)]
    if ignores_status:
        ignored.append("status")
    if ignored:
        customer.warn(
            f"“{name}” has {count:,} branches, which stay as they are, "
            f"so these cells are ignored: {', '.join(ignored)}; to change its branches, {AS_BRANCHES}"
        )
