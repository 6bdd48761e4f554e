"""Compares the customers and directories files with what is stored.

The two kinds are planned together, because a domain belongs to one site of either kind.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..branches import is_on_domain
from ..bulk import Values
from ..errors import InvalidValue
from ..models import Switches
from .branch_rows import customer_of_branches
from .branch_values import BranchReader
from .candidates import Candidate, PlannedBranch
from .chain_rows import chain_of_row
from .departures import end_hold, must_hold, plan_departures, restore_held
from .files import Sheet
from .hosting import settle_hosting, warn_of_whole_domain
from .keywords import KeywordPlanner
from .localities import import_placer, plan_gazetteer
from .pages_hosts import settle_hosts
from .plan import ImportPlan
from .rows import accepted, report_refused
from .site_keywords import settle_keywords, warn_of_empty_categories
from .site_rows import SitesOfKind, match_customers, match_directories
from .site_values import (
    check_domain_is_real,
    check_keyword_count,
    customer_of_row,
    directory_of_row,
    has_several_branches,
)
from .staff_decisions import paused_before_retiring
from .stored_sites import load_sites


def plan_sites(
    plan: ImportPlan,
    directory_sheets: Sequence[Sheet],
    customer_sheets: Sequence[Sheet],
    keywords: KeywordPlanner,
    sync: bool,
) -> None:
    """Add to the plan what the directories and customers files change."""
    # Match the rows with the stored sites.
    stored = load_sites(keywords.stored)
    directories = match_directories(directory_sheets, stored, keywords, sync)
    customers = match_customers(plan, customer_sheets, stored, keywords, sync)
    staying = directories.staying() + customers.staying()

    # Decide which rows are accepted: first each site by itself, then those that want the same domain.
    reader = BranchReader(import_placer(plan), keeps_web_pages=Switches.load().read_new_columns)
    candidates = accepted_sites(list(_candidates(directories, customers, reader, sync)), staying, keywords)
    report_refused(plan, "directory", directories.rows)
    report_refused(plan, "customer", customers.rows)
    report_refused(plan, "branch", customers.branch_rows)
    updated_ids = {candidate.stored["id"] for candidate in candidates if candidate.stored}
    untouched = [site for site in staying if site["id"] not in updated_ids]

    # Only accepted rows have a say in the keywords.
    if customer_sheets:
        lists_all_keywords = sync and all("keywords" in sheet.table.columns for sheet in customer_sheets)
        settle_keywords(keywords, candidates, untouched, retire_implied=lists_all_keywords)

    # Add the differences to the plan. Only a list of customers can end a hold.
    missing, gone = directories.missing + customers.missing, directories.gone + customers.gone
    holding = not customer_sheets or must_hold(candidates, missing, gone)
    if not holding:
        end_hold(candidates)
    compare_sites(plan, candidates, keywords)
    missing_ids = {site["id"] for site in missing}
    restore_held(plan, [site for site in untouched if site["id"] not in missing_ids])
    plan_departures(plan, missing, gone, candidates, holding=holding)


def accepted_sites(candidates: list[Candidate], staying: list[Values], keywords: KeywordPlanner) -> list[Candidate]:
    """Run the checks that every site must pass, however it is written. Refuse those that fail, and return the others.

    `staying` are the stored sites that have a right to their domains.
    """
    keywords_per_category = keywords.count_per_category()
    sound = [candidate for candidate in candidates if _passes_checks(candidate, keywords_per_category)]
    return settle_hosts(sound, staying)


def compare_sites(plan: ImportPlan, candidates: list[Candidate], keywords: KeywordPlanner) -> None:
    """Add to the plan the accepted sites' differences and what follows from them, however they are written."""
    _keep_pauses(candidates)
    plan_gazetteer(plan, _countries_entered(candidates))
    warn_of_empty_categories(plan, candidates, keywords.count_per_category())
    for candidate in candidates:
        if candidate.stored and candidate.values["domain"] != candidate.stored["domain"]:
            _drop_web_pages(candidate)
        warn_of_whole_domain(candidate)
        _compare(plan, candidate)


def _candidates(
    directories: SitesOfKind, customers: SitesOfKind, reader: BranchReader, sync: bool
) -> Iterator[Candidate]:
    """Work out the values that the rows give each site. Refuse the rows for which that fails."""
    for row in accepted(directories.rows):
        with row.refused_if_invalid():
            yield directory_of_row(row, directories.stored_by_key.get(row.key, {}), reader.placer)
    rows_on_domain = Counter(filter(None, (row.values.get("domain") for row in customers.rows)))
    for row in accepted(customers.rows):
        stored = customers.stored_by_key.get(row.key, {})
        with row.refused_if_invalid():
            if has_several_branches(stored):
                yield chain_of_row(row, stored, shares_domain=rows_on_domain[row.values["domain"]] > 1)
            else:
                yield customer_of_row(row, stored, reader)
    for key, rows in customers.branch_rows_by_key().items():
        stored = customers.stored_by_key.get(key, {})
        strays = customers.strays.get(stored.get("id", 0), [])
        if candidate := customer_of_branches(rows, strays, stored, reader, sync):
            yield candidate


def _passes_checks(candidate: Candidate, keywords_per_category: Counter[str]) -> bool:
    """Check a site as a whole, and refuse its rows if it fails."""
    try:
        check_domain_is_real(candidate.values)
        if candidate.kind == "customer":
            settle_hosting(candidate)
            check_keyword_count(candidate, keywords_per_category)
    except InvalidValue as error:
        candidate.refuse(error.cause)
        return False
    return True


def _keep_pauses(candidates: list[Candidate]) -> None:
    """Bring a directory that was paused when it was retired back as paused."""
    retired = [one for one in candidates if one.stored.get("status") == "retired"]
    returning = {one.stored["id"]: one for one in retired if "status" not in one.row.values}
    for row_id in paused_before_retiring("directory", returning):
        returning[row_id].values["status"] = "paused"


def _drop_web_pages(candidate: Candidate) -> None:
    """Drop the web pages on the domain that a customer leaves, except those that a branch's own row gives."""
    planned = {branch.stored.get("id"): branch for branch in candidate.branches}
    dropped = 0
    for stored in candidate.stored["branches"]:
        if not stored["web_page"] or not is_on_domain(stored["web_page"], candidate.stored["domain"]):
            continue
        branch = planned.get(stored["id"])
        if "web_page" in candidate.values or (branch and "web_page" in branch.values):
            continue
        if branch and branch.row and branch.row.is_branch and "domain" in branch.row.cells:
            continue
        if len(candidate.stored["branches"]) == 1 and not any(one.row for one in candidate.branches):
            candidate.values["web_page"] = ""
        elif branch:
            branch.values["web_page"] = ""
        else:
            candidate.branches.append(PlannedBranch(None, stored, {"web_page": ""}))
        dropped += 1
    if dropped:
        pages = "its branch's web page was" if dropped == 1 else f"the web pages of {dropped:,} branches were"
        candidate.warn(f"{pages} on the old domain and had to go; see its history")


def _countries_entered(candidates: list[Candidate]) -> set[str]:
    """Return the country of each branch that is new, or that moves to another country."""
    customers = [candidate for candidate in candidates if candidate.kind == "customer"]
    branches = [branch for customer in customers for branch in customer.branches]
    pairs = [(one.stored, one.values) for one in customers] + [(one.stored, one.values) for one in branches]
    return {new["country"] for old, new in pairs if "country" in new and new["country"] != old.get("country")}


def _compare(plan: ImportPlan, candidate: Candidate) -> None:
    """Add to the plan the warnings and the differences of an accepted site and of its branches."""
    plan.warnings += candidate.warnings
    values = candidate.values | {"kind": candidate.kind, "key": candidate.row.key}
    plan.compare(candidate.kind, values["name"], candidate.stored or None, values)
    for branch in candidate.branches:
        plan.compare_branch(values, branch.stored or None, branch.values, absent=branch.row is None)
