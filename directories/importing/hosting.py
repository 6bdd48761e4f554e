"""Decides which customers are listings, and warns when pages come to take the place of a website."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from common.domains import display_domain

from ..bulk import Values
from ..domains import OnSharedSite, clean_domain, says_no_website
from ..errors import Cause, InvalidValue
from ..models import Site
from ..pages_urls import takes_whole_domain
from .candidates import Candidate
from .plan import ImportPlan
from .rows import IncomingRow

PAGES, LISTING = Site.Hosting.PAGES.value, Site.Hosting.LISTING.value
AS_LISTING = "to list it in directories without a site, import with listings (--list-without-site)"
NEEDS_ID = "it has no website of its own, so it needs an id by which to be recognised"


def clean_website(text: str) -> str:
    """Return the domain in a customer's website cell, or "" if it has none or only a page on a social network."""
    try:
        return "" if says_no_website(text) else clean_domain(text)
    except OnSharedSite:
        return ""


def recognise_listings(
    plan: ImportPlan, rows: Sequence[IncomingRow], stored_by_key: dict[str, Values], list_without_site: bool
) -> None:
    """Refuse the rows with no domain that may not be listings, and give a key to the branch rows among the others.

    Call it before rows are recognised by their domain, so that a listing which gains one stays the same customer.
    """
    owners = _BranchOwners(stored_by_key)
    gaining = []
    for row in rows:
        if row.values and "domain" in row.raw.absent:
            row.values["domain"] = ""
        domain = row.values.get("domain")
        if domain == "":
            stored = stored_by_key.get(row.key) if row.key else owners.of(row)
            with row.refused_if_invalid():
                _check_may_be_listing(row, stored, list_without_site)
                row.key = stored["key"] if stored else row.key or _new_key(row, stored_by_key)
                if stored and "domain" in row.raw.absent and not row.is_branch:  # A short row takes no pages down.
                    row.values["domain"] = stored["domain"]
        elif domain and not row.key and (stored := owners.of(row)) and not stored["domain"]:
            gaining.append((row, stored))

    # Rows that share a domain are one customer. So a listing stays itself only if no other has its new domain.
    holders = {stored["domain"]: stored for stored in stored_by_key.values()}
    for row, listing in sorted(gaining, key=lambda pair: pair[1]["key"]):
        holder = holders.setdefault(row.values["domain"], listing)
        if holder is listing:
            row.key = listing["key"]
        elif listing["status"] == "active":
            cause = f"it is now a branch of “{holder['name']}”; its listing (id {listing['key']}) stays until a sync"
            plan.warnings.append(row.problem(cause))


class _BranchOwners:
    """Finds the stored customer of a row that has only its branch's id, and no domain to go by."""

    def __init__(self, stored_by_key: dict[str, Values]) -> None:
        self._stored_by_key = stored_by_key

    @cached_property
    def _by_branch_key(self) -> dict[str, list[tuple[Values, Values]]]:
        by_branch_key = defaultdict(list)
        for key, customer in sorted(self._stored_by_key.items()):
            for branch in customer["branches"]:
                by_branch_key[branch["key"] or key].append((customer, branch))
        return by_branch_key

    def of(self, row: IncomingRow) -> Values | None:
        """Return the customer with such a branch. Any two chains may have a branch 1, so the name must agree too."""
        candidates, name = self._by_branch_key.get(row.branch_key, ()), row.values.get("name", "").casefold()
        for customer, branch in candidates:
            if name == (branch["name"] or customer["name"]).casefold():
                return customer
        # With no domain before or now, the id is all that a listing has, and its name may change.
        listings = (customer for customer, _ in candidates if not (customer["domain"] or row.values["domain"]))
        return next(listings, None)


def _check_may_be_listing(row: IncomingRow, stored: Values | None, list_without_site: bool) -> None:
    """Refuse a row with no domain, unless the import or the row asks for a listing, or it is one such already."""
    hosting = row.cells.get("hosting", "").lower()
    stays_as_it_is = stored is not None and not stored["domain"] and hosting != PAGES
    if list_without_site or hosting == LISTING or stays_as_it_is:
        return
    advice = AS_LISTING if row.file else "to list it in directories without a site, give it the hosting “listing”"
    if not row.raw.cells["domain"]:
        raise InvalidValue(f"domain is empty; {advice}", "domain")
    try:
        clean_domain(row.raw.cells["domain"])
    except InvalidValue as error:
        raise InvalidValue(f"domain: {error}; {advice}", "domain") from None


def _new_key(row: IncomingRow, stored_by_key: dict[str, Values]) -> str:
    """Return the key of a new listing whose row has no customer's id: that of its branch."""
    if not row.branch_key:
        raise InvalidValue(NEEDS_ID)
    if holder := stored_by_key.get(row.branch_key):
        raise InvalidValue(f"it has no website of its own, and its id is that of the customer “{holder['name']}”")
    return row.branch_key


def hosting_after(values: Values, stored: Values) -> str:
    """Return a customer's hosting. One that gains its first domain gets pages, as a new one would, unless told not."""
    if not values["domain"]:
        return LISTING
    return values.get("hosting") or (stored["hosting"] if stored.get("domain") else PAGES)


def settle_hosting(customer: Candidate) -> None:
    """Set a customer's hosting, and warn if that changes, or if a listing loses its last link."""
    values, stored = customer.values, customer.stored
    values["hosting"] = hosting_after(values, stored)
    if not stored:
        return
    name = values["name"]
    if (stored["hosting"], values["hosting"]) == (PAGES, LISTING):
        because = "" if values["domain"] else ", because it has no website of its own now"
        domain = display_domain(stored["domain"])
        customer.warn(f"“{name}” becomes a listing{because}; the next build removes its pages on {domain}")
    elif (stored["hosting"], values["hosting"]) == (LISTING, PAGES):
        customer.warn(
            f"“{name}” is no longer a listing: the next build gives it pages, and directories will link to those; "
            "to keep it a listing, give it the hosting “listing”"
        )
    elif _had_link(stored) and not _has_link(customer):
        customer.warn(f"“{name}” has no web page now, so the next build leaves it only in directories' full lists")


def warn_of_whole_domain(site: Candidate) -> None:
    """Warn if a site's pages come to take its whole domain, unless it is new and its row plainly asks for that."""
    if site.stored:
        may_be_unmeant = not _has_whole_domain(site.stored)
    else:
        causes = (Cause.of(warning.cause) for warning in site.warnings)
        may_be_unmeant = any(cause.ignores_cell and cause.column in ("pages_url", "hosting") for cause in causes)
    if may_be_unmeant and _has_whole_domain(after := site.stored | site.values):
        site.warn(
            f"the next build gives the whole of {display_domain(after['domain'])} to the pages of “{after['name']}”; "
            "if a website is there, first give them a folder or a subdomain as their pages address (pages_url)"
        )


def _has_whole_domain(site: Values) -> bool:
    return site.get("hosting", PAGES) == PAGES and takes_whole_domain(site.get("pages_url", ""), site["domain"])


def _had_link(stored: Values) -> bool:
    return bool(stored["domain"]) or any(branch["web_page"] for branch in stored["branches"])


def _has_link(customer: Candidate) -> bool:
    if customer.values["domain"]:
        return True
    pages = {branch["id"]: branch["web_page"] for branch in customer.stored["branches"]}
    if "web_page" in customer.values:  # The row is its one branch.
        return bool(customer.values["web_page"])
    for branch in customer.branches:
        pages[branch.stored.get("id")] = branch.will_have("web_page")
    return any(pages.values())
