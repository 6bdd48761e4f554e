"""Brings the published withdrawn set up to date with one write, by reading only the sites that the write changed.

The result is the document that `publish_withdrawn` would write. Should the store's have been out of date already, the
keeper finds that at its next look.

An edit that cannot alter the set leaves it alone. One of up to FEW_SITES sites amends it with a compare-and-set, so
that two writers lose nothing. Any other writes the whole set.
"""

import logging
from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any

import orjson

from directories.bulk import Values
from directories.models import Branch
from directories.pages_urls import host_held
from links.errors import StoreUnavailable
from links.graph.formats import Document
from links.pagestore import page_store, withdrawn
from links.pagestore.base import WITHDRAWN, WITHDRAWN_STAMP
from links.pagestore.withdrawn import FORMAT, TRIES

logger = logging.getLogger(__name__)

FEW_SITES = 200
# The columns that the set is derived from, as the history names them.
COLUMNS = frozenset({"status", "withdrawal_held", "hide_address", "opt_out", "domain", "pages_url", "hosting"})


def on_catalogue_changed(changes: Sequence[Values]) -> None:
    """Publish what a write has withdrawn, given its history. If the store cannot take it, the keeper does so later."""
    changes = [change for change in changes if _may_alter_the_set(change)]
    sites = {change["customer_id"] or change["row_id"] for change in changes}
    is_about_sites = all(change["kind"] not in ("keyword", "locality") for change in changes)
    try:
        if changes and not (is_about_sites and len(sites) <= FEW_SITES and _amend(sites, _hosts_taken(changes))):
            withdrawn.publish_withdrawn()
    except StoreUnavailable as error:
        logger.warning("Saved, but links are not withdrawn until the page store is back. %s", error)


def _may_alter_the_set(change: Values) -> bool:
    if change["kind"] in ("keyword", "locality"):
        return "slug" in change["old"]
    if change["kind"] in ("customer", "branch", "directory"):
        return not COLUMNS.isdisjoint(change["new"])
    return change["kind"] in ("optout", "exclusion")


def _hosts_taken(changes: Sequence[Values]) -> set[str]:
    """Return the hosts that sites have been given. Each may have been another site's alias until now."""
    values = [change["new"] for change in changes]
    return {host for new in values for host in (new.get("domain"), host_held(new.get("pages_url", ""))) if host}


def _amend(sites: set[int], hosts: set[str]) -> bool:
    """Replace these sites' rows in the store's set. Return False if it must be written whole instead."""
    store = page_store()
    for _ in range(TRIES):
        published, stamp = store.get(WITHDRAWN, WITHDRAWN_STAMP)
        if not (published and stamp and published.startswith(b'{"format":%d,' % FORMAT.number)):
            return False
        try:
            document = orjson.loads(published)
            concerned = sites | _sites_with_aliases(document, hosts)
            rows = withdrawn.site_lists(concerned)
            _replace(document, concerned, rows)
        except (ValueError, LookupError, TypeError):  # It is damaged, or lacks a list.
            return False
        amended = orjson.dumps(document)
        if not amended.isascii():  # Stay with the escapes that the whole set is written with.
            amended = FORMAT.encode(document)
        if amended == published:
            return True
        # A later write to these sites may have found nothing to amend meanwhile, so look again afterwards.
        if withdrawn.put_unless_overtaken(amended, stamp) and withdrawn.site_lists(concerned) == rows:
            return True
    return False


def _sites_with_aliases(document: Document, hosts: Collection[str]) -> set[int]:
    if not hosts:
        return set()
    by_domain = {site for domain, site in document["domains"] if domain in hosts}
    return by_domain | {site for host, (site, _) in document["pages_hosts"] if host in hosts}


def _replace(document: Document, sites: set[int], new_rows: Document) -> None:
    """Take the sites' rows out of each list, and put the new ones in their places."""
    branches = set(Branch.objects.filter(customer__in=sites).values_list("id", flat=True))
    others: dict[str, list[Any]] = {
        "quit": [site for site in document["quit"] if site not in sites],
        "exclusions": [row for row in document["exclusions"] if row[0] not in sites],
        "opt_outs": [row for row in document["opt_outs"] if row[0] not in sites],
        "closed_branches": [branch for branch in document["closed_branches"] if branch not in branches],
        "with_closed_branches": [site for site in document["with_closed_branches"] if site not in sites],
        "hidden_branches": [branch for branch in document["hidden_branches"] if branch not in branches],
        "domains": [row for row in document["domains"] if row[1] not in sites],
        "pages_hosts": [row for row in document["pages_hosts"] if row[1][0] not in sites],
    }
    for name, rows in orjson.loads(orjson.dumps(new_rows, default=list)).items():
        order = itemgetter(0) if name == "opt_outs" else None  # One customer's stay in the order of their ids.
        document[name] = sorted(others[name] + rows, key=order) if rows else others[name]
