"""Plans what becomes of the stored sites that the files lack, and whether their withdrawal is held."""

from ..bulk import Values
from ..domains import is_released, released_domain
from ..holds import is_mass_withdrawal
from ..pages_urls import host_held
from .candidates import Candidate
from .plan import ImportPlan

STATUS_AFTER_LEAVING = {"directory": "retired", "customer": "quit"}


def has_left(site: Values) -> bool:
    return site["status"] == STATUS_AFTER_LEAVING[site["kind"]]


def must_hold(candidates: list[Candidate], missing: list[Values], gone: list[Values]) -> bool:
    """Say whether the customers and branches that leave now, or are held already, are part of a mass withdrawal."""
    branches = [branch for site in missing for branch in site["branches"]]
    branches += [branch.stored | branch.values for one in candidates for branch in one.branches if not branch.row]
    if not (any(map(_can_be_held, gone)) or any(branch["withdrawal_held"] for branch in branches)):
        return False
    return is_mass_withdrawal(
        customer_ids={site["id"] for site in gone if site["went_missing"] or _can_be_held(site)},
        branch_ids={branch["id"] for branch in branches if branch["went_missing"]},
    )


def end_hold(candidates: list[Candidate]) -> None:
    """Let the missing branches of the accepted customers be withdrawn at once, and any customer with them."""
    for candidate in candidates:
        for values in candidate.values, *(branch.values for branch in candidate.branches):
            if values.get("withdrawal_held"):
                values["withdrawal_held"] = False


def plan_departures(
    plan: ImportPlan, missing: list[Values], gone: list[Values], candidates: list[Candidate], *, holding: bool
) -> None:
    """Retire the sites that leave now, and release the domain or pages host of a gone site to a row that wants it.

    A customer that leaves keeps its branches as they are, to return with. `holding` starts or continues a hold on
    the withdrawal of customers and branches. Without it, any hold ends.
    """
    candidates_by_domain = {candidate.values["domain"]: candidate for candidate in candidates}
    takers = {host_held(one.values.get("pages_url", "")): one for one in candidates} | candidates_by_domain
    takers.pop("", None)
    for site in gone:
        kind, leaves_now = site["kind"], not has_left(site)
        values: Values = {}
        if leaves_now:
            values = {"status": STATUS_AFTER_LEAVING[kind], "went_missing": kind == "customer"}
        if _can_be_held(site):
            values["withdrawal_held"] = holding
        if taker := takers.get(site["domain"]):
            values |= {"domain": released_domain(site["id"]), "pages_url": ""}
            cause = f"it takes the domain of “{site['name']}” (id {site['key']}), which has left"
            plan.warnings.append(taker.row.problem(cause))
        elif taker := takers.get(host_held(site["pages_url"])):
            values["pages_url"] = ""
            cause = f"it takes the pages' host of “{site['name']}” (id {site['key']}), which has left"
            plan.warnings.append(taker.row.problem(cause))
        if values:
            plan.compare(kind, site["name"], site, values, absent=True, retiring=leaves_now)
    if holding:
        _count_held(plan, missing, gone, candidates)
        return
    for site in missing:
        for branch in _held_branches(site):
            plan.compare_branch(site, branch, {"withdrawal_held": False}, absent=True)


def _count_held(plan: ImportPlan, missing: list[Values], gone: list[Values], candidates: list[Candidate]) -> None:
    """Count the held customers, and the held branches of the customers that stay active."""
    gone_ids = {site["id"] for site in gone}
    plan.held.customers = sum(map(_can_be_held, gone))
    plan.held.branches = sum(len(_held_branches(site)) for site in missing if site["id"] not in gone_ids)
    for candidate in candidates:
        if candidate.values.get("withdrawal_held"):
            plan.held.customers += 1
        elif candidate.values["status"] == "active":
            plan.held.branches += sum(bool(branch.values.get("withdrawal_held")) for branch in candidate.branches)


def _can_be_held(site: Values) -> bool:
    """Say whether a gone site is a customer whose withdrawal has not taken effect yet."""
    return site["kind"] == "customer" and (site["withdrawal_held"] or not has_left(site))


def _held_branches(site: Values) -> list[Values]:
    return [branch for branch in site["branches"] if branch["withdrawal_held"]]


def restore_held(plan: ImportPlan, named_by_refused_rows: list[Values]) -> None:
    """Bring back what is held of the customers that only refused rows name, since such a row is not missing."""
    no_longer_missing = {"went_missing": False, "withdrawal_held": False}
    for site in named_by_refused_rows:
        if site["withdrawal_held"]:
            status = "quit" if is_released(site["domain"]) else "active"
            plan.compare("customer", site["name"], site, {"status": status, **no_longer_missing})
        for branch in _held_branches(site):
            plan.compare_branch(site, branch, {"status": "open", **no_longer_missing}, absent=True)
