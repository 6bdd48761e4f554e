"""Works out which customer each row is, or is a branch of, given that the `id` column is optional.

A customer that was imported without an id has its domain as its key, as `directories.keys` describes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set

from common.domains import display_domain

from ..bulk import Values
from ..keys import is_from_domain, key_from_domain
from .plan import ImportPlan, Problem
from .rows import AS_BRANCHES, IncomingRow, names_in, names_of
from .site_values import has_several_branches

IF_BRANCHES = f"if they are branches of one business, {AS_BRANCHES}"


def identify_customers(plan: ImportPlan, rows: Sequence[IncomingRow], stored_by_key: dict[str, Values]) -> None:
    """Give each row its customer's key, and refile in `stored_by_key` each customer that gets its first id."""
    stored_by_domain = {stored["domain"]: stored for stored in stored_by_key.values() if stored["domain"]}
    _recognise_by_domain(rows, stored_by_domain, stored_by_key.keys())
    _recognise_chains(rows, stored_by_domain, stored_by_key.keys())
    follow_first_ids(rows, stored_by_domain, stored_by_key)
    _warn_of_rows_without_ids(plan, rows)


def describe_key(row: IncomingRow) -> str:
    """Say what identifies a site's row, for a message: its id, or its domain if it has no id."""
    if row.raw.cells.get("id") or not row.values["domain"]:
        return f"id “{row.key}”"
    return f"domain {display_domain(row.values['domain'])}"


def advice_for_repeat(row: IncomingRow) -> str:
    """Say what to do about a customer's row that has the same key as another."""
    return "" if row.raw.cells.get("id") else IF_BRANCHES


def strays_by_customer(branch_rows: Iterable[IncomingRow], stored: Iterable[Values]) -> dict[int, list[IncomingRow]]:
    """Return, by a stored customer's row id, the refused rows that name no customer for sure but may be its own.

    A row may be if one of its cells is the id, name or domain of the customer or of one of its branches.
    """
    strays = [row for row in branch_rows if not row.key]
    if not strays:
        return {}
    customers_by_name = defaultdict(set)
    for customer in stored:
        for named in customer, *customer["branches"]:
            for name in names_of(named):
                customers_by_name[name].add(customer["id"])
    by_customer = defaultdict(list)
    for row in strays:
        for row_id in {row_id for name in names_in(row.raw) for row_id in customers_by_name.get(name, ())}:
            by_customer[row_id].append(row)
    return by_customer


def _has_customer_id(row: IncomingRow) -> bool:
    cells = row.raw.cells
    return bool(cells.get("id")) and (not row.is_branch or "branch_id" in cells)


def _recognise_by_domain(
    rows: Sequence[IncomingRow], stored_by_domain: dict[str, Values], stored_keys: Set[str]
) -> None:
    """Take each row without a customer's id to be the customer that has its domain, or else a new customer."""
    if all(row.key for row in rows):
        return
    ids_in_files = {row.key for row in rows if _has_customer_id(row)}
    taken_keys = {row.key for row in rows} | set(stored_keys)
    # Where only some branches have their customer's id, the others on their domain join them.
    keyed_branches = [(row.values.get("domain", ""), row.key) for row in rows if row.is_branch and row.key]
    keys_by_domain = dict(sorted(keyed_branches, reverse=True))
    for row in rows:
        domain = row.values.get("domain")
        if row.key or _has_customer_id(row) or not domain:
            continue
        holder = stored_by_domain.get(domain)
        if row.is_branch and domain in keys_by_domain:
            row.key = keys_by_domain[domain]
        elif holder and holder["key"] not in ids_in_files:
            row.key = holder["key"]
        else:  # Nobody has the domain, or another row is that customer's.
            row.key = key_from_domain(domain, taken_keys.__contains__)


def _recognise_chains(rows: Sequence[IncomingRow], stored_by_domain: dict[str, Values], stored_keys: Set[str]) -> None:
    """Take a row that is not read as a branch, but has the id and the domain of one, to be that branch's customer.

    Of several such rows one is, and the others are then refused for sharing its domain.
    """
    claimed_keys = {row.key for row in rows}
    unknown = [row for row in rows if not row.is_branch and row.key and row.key not in stored_keys]
    for row in sorted(unknown, key=lambda row: row.key):
        holder = stored_by_domain.get(row.values.get("domain", ""))
        if not holder or holder["key"] in claimed_keys or not has_several_branches(holder):
            continue
        if any(branch["key"] == row.key for branch in holder["branches"]):
            row.key = holder["key"]
            claimed_keys.add(row.key)


def follow_first_ids(
    rows: Sequence[IncomingRow], stored_by_domain: dict[str, Values], stored_by_key: dict[str, Values]
) -> None:
    """Take a row with an unknown id to be the customer that has its domain, if that customer never had an id."""
    claimed_keys = {row.key for row in rows}
    unknown = {(row.key, row.values.get("domain", "")) for row in rows if row.key not in stored_by_key}
    for key, domain in sorted(unknown):
        holder = stored_by_domain.get(domain)
        if not key or key in stored_by_key or holder is None:
            continue
        never_had_an_id = is_from_domain(holder["key"], holder["domain"])
        if never_had_an_id and holder["key"] not in claimed_keys:
            claimed_keys.add(holder["key"])
            stored_by_key[key] = stored_by_key.pop(holder["key"])


def _warn_of_rows_without_ids(plan: ImportPlan, rows: Sequence[IncomingRow]) -> None:
    known = [row for row in rows if row.key]
    customers = Counter(row.file for row in known if not row.is_branch and not _has_customer_id(row))
    for file, count in customers.items():
        cause = f"{count:,} row(s) have no id, so a customer whose domain changes will look like a new customer"
        plan.warnings.append(Problem(file, 0, cause))
    for file, count in Counter(row.file for row in known if row.is_branch and not row.branch_key).items():
        cause = f"{count:,} row(s) have no id for their branch, so a branch that moves will look like a new branch"
        plan.warnings.append(Problem(file, 0, cause))
