"""Cleans the rows of the customers or directories files, and matches them with the stored sites."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..bulk import Values
from ..errors import Cause, InvalidValue
from .departures import has_left
from .files import Sheet
from .hosting import recognise_listings
from .identity import advice_for_repeat, describe_key, identify_customers, strays_by_customer
from .keywords import KeywordPlanner, clean_phrase
from .plan import ImportPlan, Problem
from .rows import AS_BRANCHES, IncomingRow, clean_rows, missing_from, refuse_repeats
from .site_values import BRANCH_CLEANERS, CUSTOMER_CLEANERS, DIRECTORY_CLEANERS

MOST_NAMED = 5


@dataclass
class SitesOfKind:
    """The customers, or the directories, as the files have them and as they are stored."""

    rows: list[IncomingRow]  # Those that are a whole site each.
    branch_rows: list[IncomingRow]
    stored_by_key: dict[str, Values]
    strays: dict[int, list[IncomingRow]]  # By a customer's row id: refused branch rows that may be its own.
    missing: list[Values]  # The stored sites that are in no file.
    gone: list[Values]  # Those of the missing ones that either have left or leave now.

    def staying(self) -> list[Values]:
        """Return the stored sites that are not gone, and so have a right to their domains."""
        gone_ids = {site["id"] for site in self.gone}
        return [site for site in self.stored_by_key.values() if site["id"] not in gone_ids]

    def branch_rows_by_key(self) -> dict[str, list[IncomingRow]]:
        """Return the branch rows by their customer's key, without those whose customer is unknown."""
        groups = defaultdict(list)
        for row in self.branch_rows:
            if row.key:
                groups[row.key].append(row)
        return groups


def match_directories(
    sheets: Sequence[Sheet], stored: list[Values], keywords: KeywordPlanner, sync: bool
) -> SitesOfKind:
    """Clean the directories' rows, and find the stored directories that are gone."""
    stored_by_key = {site["key"]: site for site in stored if site["kind"] == "directory"}
    rows = clean_rows(sheets, DIRECTORY_CLEANERS, sync)
    split_lists(rows, keywords)
    refuse_repeats(rows, describe_key)
    missing = missing_from(rows, stored_by_key)
    gone = [site for site in missing if (sync and sheets) or has_left(site)]
    return SitesOfKind(rows, [], stored_by_key, {}, missing, gone)


def match_customers(
    plan: ImportPlan, sheets: Sequence[Sheet], stored: list[Values], keywords: KeywordPlanner, sync: bool
) -> SitesOfKind:
    """Clean the customers' rows, give each its customer's key, and find the stored customers that are gone."""
    stored_by_key = {site["key"]: site for site in stored if site["kind"] == "customer"}
    rows = clean_rows([sheet for sheet in sheets if not sheet.has_branches], CUSTOMER_CLEANERS, sync, ["domain"])
    branch_rows = _clean_branch_rows([sheet for sheet in sheets if sheet.has_branches], sync)
    split_lists(rows + branch_rows, keywords)
    recognise_listings(plan, rows + branch_rows, stored_by_key, any(sheet.list_without_site for sheet in sheets))
    identify_customers(plan, rows + branch_rows, stored_by_key)
    refuse_repeats(rows, describe_key, advice=advice_for_repeat)
    _refuse_whole_customers_among_branches(rows, branch_rows)

    strays = strays_by_customer(branch_rows, stored_by_key.values())
    missing = [site for site in missing_from(rows + branch_rows, stored_by_key) if site["id"] not in strays]
    leaving = [site for site in missing if sync and sheets and not has_left(site)]
    if leaving and not any(sheet.has_branches for sheet in sheets):
        _warn_of_missing_chains(plan, sheets[0], [site for site in leaving if _shows_several_branches(site)])
        leaving = [site for site in leaving if not _shows_several_branches(site)]
    gone = [site for site in missing if has_left(site)] + leaving
    return SitesOfKind(rows, branch_rows, stored_by_key, strays, missing, gone)


def _shows_several_branches(customer: Values) -> bool:
    return sum(branch["status"] == "open" or branch["withdrawal_held"] for branch in customer["branches"]) > 1


def _clean_branch_rows(sheets: Sequence[Sheet], sync: bool) -> list[IncomingRow]:
    """Clean rows that are branches. Their `id` is the customer's beside a `branch_id` column, else the branch's."""
    rows = clean_rows(sheets, BRANCH_CLEANERS, sync, ["domain"])
    for row in rows:
        row.is_branch = True
        if "branch_id" in row.raw.cells:
            row.branch_key = row.values.get("branch_id", "")
        else:
            row.branch_key, row.key = row.key, ""
    return rows


def split_lists(rows: Sequence[IncomingRow], keywords: KeywordPlanner) -> None:
    """Read `plumber;drain cleaning` as two keywords or categories."""
    for row in rows:
        if "categories" in row.values and ";" in row.raw.cells["categories"]:
            row.values["categories"] = tuple(keywords.split_categories(row.values["categories"]))
        if "keywords" in row.values and ";" in row.raw.cells["keywords"]:
            try:
                row.values["keywords"] = list(map(clean_phrase, keywords.split_phrases(row.values["keywords"])))
            except InvalidValue as error:
                row.errors.append(Cause(f"keywords: {error}", "keywords", str(error)))


def _refuse_whole_customers_among_branches(rows: Sequence[IncomingRow], branch_rows: Sequence[IncomingRow]) -> None:
    """Refuse a row that is a whole customer, if another file of the import has that customer's branches."""
    first_rows = {row.key: row for row in reversed(branch_rows) if row.key}
    for row in rows:
        if branch_row := first_rows.get(row.key):
            where = branch_row.location_from(row)
            row.errors.append(f"this customer is also in {where}, as a branch; keep it in one of the files")


def _warn_of_missing_chains(plan: ImportPlan, sheet: Sheet, chains: Sequence[Values]) -> None:
    if not chains:
        return
    names = sorted(f"“{site['name']}”" for site in chains)
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    cause = (
        f"it lacks {', '.join(names[:MOST_NAMED])}{more}, but a customer with several branches stays as it is; "
        f"to close its branches, {AS_BRANCHES}"
    )
    plan.warnings.append(Problem(sheet.name, 0, cause))
