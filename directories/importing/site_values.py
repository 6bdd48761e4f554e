"""Turns a row that is a whole customer or directory into the values that its site should have.

`stored` is empty for a new site, and a row gives values only for the columns that it has. So `stored | values` is
the site as it will be.
"""

from collections import Counter
from functools import lru_cache

from ..bulk import Values
from ..domains import clean_domain, is_released
from ..errors import InvalidValue
from ..placing import PLACE_CLEANERS, Placer
from ..values import MAX_KEYWORDS_PER_CUSTOMER, clean_category, clean_id_cell, clean_miles, clean_text
from .branch_values import BranchReader
from .candidates import Candidate, PlannedBranch
from .hosting import clean_website
from .keywords import clean_phrase
from .profile_values import Warn, site_profile
from .rows import CUT_OFF, Cleaners, IncomingRow, one_of

DEFAULT_SERVICE_MILES = 25.0


def _split_list(text: str) -> list[str]:
    if text.count("|") > MAX_KEYWORDS_PER_CUSTOMER:
        raise InvalidValue(f"it lists more than {MAX_KEYWORDS_PER_CUSTOMER:,}")
    return text.split("|")


@lru_cache(maxsize=1000)
def _clean_categories(text: str) -> tuple[str, ...]:
    return tuple(sorted({name for item in _split_list(text) if (name := clean_category(item))}))


def _clean_phrases(text: str) -> list[str]:
    return list(filter(None, map(clean_phrase, _split_list(text))))


@lru_cache(maxsize=1000)
def _clean_service_miles(text: str) -> float:
    return clean_miles(text) if text else DEFAULT_SERVICE_MILES


_clean_status = one_of("active", "quit", blank="active")


def _clean_branch_status(text: str) -> str:
    return _clean_status({"open": "active", "closed": "quit"}.get(text.lower(), text))


# These clean the cells that can refuse a row. `profile_values` reads the others.
_SHARED_CLEANERS: Cleaners = {
    "id": clean_id_cell,
    "name": lambda text: clean_text(text, 200),
    "domain": clean_domain,
    "categories": _clean_categories,
}
DIRECTORY_CLEANERS: Cleaners = {
    **_SHARED_CLEANERS,
    "latitude": PLACE_CLEANERS["latitude"],
    "longitude": PLACE_CLEANERS["longitude"],
    "scope": one_of("local", "national"),
    "status": one_of("active", "paused", "retired", blank="active"),  # No file has this column.
    "radius_miles": lambda text: clean_miles(text) if text else None,
}
CUSTOMER_CLEANERS: Cleaners = {
    **_SHARED_CLEANERS,
    **PLACE_CLEANERS,
    "domain": clean_website,
    "keywords": _clean_phrases,
    "service_miles": _clean_service_miles,
    "status": _clean_status,
    "opt_out": one_of("inbound", "outbound", "both", blank_words=["no", "none", "false"]),
}
BRANCH_CLEANERS: Cleaners = {**CUSTOMER_CLEANERS, "branch_id": clean_id_cell, "status": _clean_branch_status}


def directory_of_row(row: IncomingRow, stored: Values, placer: Placer) -> Candidate:
    """Return the directory that a row describes, or raise `InvalidValue`."""
    check_domain_is_whole(row, stored)
    candidate = Candidate("directory", [row], stored)
    values = {name: value for name, value in row.values.items() if name != "id"}  # The id is stored as the key.
    values |= site_profile("directory", row.cells, stored, candidate.warn)
    check_directory(values, stored, placer, candidate.warn)
    # An import revives a retired directory, but never ends a pause.
    values.setdefault("status", "paused" if stored.get("status") == "paused" else "active")
    candidate.values = values
    return candidate


def check_directory(values: Values, stored: Values, placer: Placer, warn: Warn) -> None:
    """Refuse a local directory that lacks its centre or its radius, and any whose coordinates are impossible."""
    directory = {"latitude": None, "longitude": None, "radius_miles": None, "country": ""} | stored | values
    lacking = [name for name in ("latitude", "longitude", "radius_miles") if directory[name] is None]
    if directory["scope"] == "local" and lacking:
        raise InvalidValue(f"a local directory needs {' and '.join(lacking)}", lacking[0])
    placer.check_directory(directory, stored, warn)


def customer_of_row(row: IncomingRow, stored: Values, reader: BranchReader) -> Candidate:
    """Return the customer that a row describes, with its one branch, or raise `InvalidValue`."""
    check_domain_is_whole(row, stored)
    cleaned, cells = row.values, row.cells
    customer = customer_without_branch(row, stored)
    branch = stored["branches"][0] if stored else {}
    customer.values |= reader.values(cleaned, cells, branch, customer.warn)
    customer.values |= reader.web_page(cells, branch, customer, customer.warn)
    set_status(customer, cleaned.get("status") or status_when_not_given(stored))
    if customer.values["status"] == "active" and branch.get("status") == "closed":
        reopened = {"status": "open", "went_missing": False, "withdrawal_held": False}
        customer.branches.append(PlannedBranch(row, branch, reopened))
    return customer


def customer_without_branch(row: IncomingRow, stored: Values) -> Candidate:
    """Return the customer with the row's name, domain, keywords, opt-out and profile. It has no status yet."""
    cleaned = row.values
    customer = Candidate("customer", [row], stored, keyword_rows=[row], keeps_keywords="keywords" in row.raw.absent)
    customer.values = {name: cleaned[name] for name in ("name", "domain", "categories", "opt_out") if name in cleaned}
    if "keywords" in cleaned:
        customer.values["keywords"] = tuple(sorted(set(map(str.casefold, cleaned["keywords"]))))
    customer.values |= site_profile("customer", row.cells, stored, customer.warn)
    return customer


def has_several_branches(site: Values) -> bool:
    """Say whether a stored site has more than one branch, counting closed ones."""
    return len(site.get("branches", ())) > 1


def set_status(customer: Candidate, status: str) -> None:
    """Give a customer the status that its row means, which ends any hold on it."""
    customer.values["status"] = status
    if status == "active" or customer.stored.get("withdrawal_held"):
        customer.values["went_missing"] = customer.values["withdrawal_held"] = False


def status_when_not_given(stored: Values) -> str:
    """Keep a customer's status, unless it is new or quit only by going missing from an earlier file."""
    if not stored or stored["went_missing"]:
        return "active"
    return stored["status"]


def check_keyword_count(customer: Candidate, keywords_per_category: Counter[str]) -> None:
    """Refuse a customer that has too many keywords, counting those of its categories."""
    through_categories = sum(keywords_per_category[name] for name in customer.will_have("categories", ()))
    count = len(customer.will_have("keywords", ())) + through_categories
    if count > MAX_KEYWORDS_PER_CUSTOMER:
        limit = MAX_KEYWORDS_PER_CUSTOMER
        raise InvalidValue(f"it has {count:,} keywords, counting its categories; the limit is {limit:,}", "keywords")


def check_domain_is_whole(row: IncomingRow, stored: Values) -> None:
    """Refuse a row that looks cut off and has only the start of its site's domain, as `acme.co` is of `acme.com`."""
    domain, stored_domain = row.values["domain"], stored.get("domain", "")
    if row.raw.looks_cut_off and domain != stored_domain and stored_domain.startswith(domain):
        raise InvalidValue(CUT_OFF)


def check_domain_is_real(values: Values) -> None:
    """Refuse to make a site active on the placeholder that it got when another site took its domain."""
    if values["status"] == "active" and is_released(values["domain"]):
        cause = f"the placeholder {values['domain']} stands in for a domain that went to another site; give a real one"
        raise InvalidValue(cause, "domain")
