"""Writes the catalogue as the files that the importer reads. Importing an export changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from django.db.models import QuerySet

from tables import csv_lines

from .branches import is_on_shared_site
from .bulk import Values
from .importing import FORMATS, ImportPlan
from .importing.formats import EXTRA_PREFIX
from .importing.profile_values import domain_of_page, write_cell
from .importing.stored_sites import load_branches
from .importing.text_scopes import ScopeFinder
from .known_localities import stored_localities
from .models import Branch, OptOut, Site
from .placing import Placer


def export_lines(table_name: str, rows: QuerySet) -> Iterator[str]:
    """Yield the lines of a CSV file of `rows`. A customer has a line for each of its branches.

    Retired rows are left out, because importing would revive them. So are held customers and branches: it would
    withdraw them.
    """
    layout = FORMATS[table_name]
    header = [*layout.columns, *layout.new_columns]
    if table_name == "localities":
        records = _localities(rows)
    elif table_name == "keywords":
        records = _keywords(rows)
    elif table_name == "texts":
        records = _texts(rows)
    else:
        sites = _sites(rows)
        header += sorted({EXTRA_PREFIX + name for site in sites for name in site["extra"]})
        records = _customers(sites) if table_name == "customers" else (site | {"id": site["key"]} for site in sites)
    return csv_lines(header, ([record.get(name) for name in header] for record in records))


def _localities(rows: QuerySet) -> Iterator[Values]:
    for row in rows.filter(active=True).order_by("key").values():
        yield row | {"id": row["key"]}


def _keywords(rows: QuerySet) -> Iterator[Values]:
    for row in rows.exclude(status="retired").order_by("key").values("phrase", "scope", "category__name"):
        yield row | {"category": row["category__name"]}


def _texts(rows: QuerySet) -> Iterator[Values]:
    """Yield each text with its site's domain, since a customer and a directory may share an id. Else it has the id."""
    town = cache(ScopeFinder(ImportPlan()).locality_cell)
    scope = "site__domain", "site__key", "keyword__phrase", "locality__key"
    for domain, key, phrase, locality, text in rows.order_by(*scope).values_list(*scope, "text"):
        yield {"site": domain or key, "keyword": phrase, "locality": locality and town(locality), "text": text}


def _sites(rows: QuerySet) -> list[Values]:
    """Return each site's own cells. Its `id` is still the row id."""
    categories = _list_cells(Site.categories.through.objects.all(), "category__name")
    keywords = _list_cells(Site.keywords.through.objects.exclude(keyword__status="retired"), "keyword__phrase")
    # Staff's opt-outs are left out. Importing one would add a second opt-out, which a file can lift.
    opt_outs = dict(OptOut.objects.filter(source=OptOut.Source.IMPORT).values_list("customer_id", "direction"))
    sites = list(rows.exclude(status="retired").exclude(withdrawal_held=True).order_by("key").values())
    for site in sites:
        site |= {
            "categories": categories.get(site["id"]),
            "keywords": keywords.get(site["id"]),
            "opt_out": opt_outs.get(site["id"]),
            "photos": write_cell(site["photos"]),
            "noindex": write_cell(site["noindex"]),
            "noindex_without_text": write_cell(site["noindex_without_text"]),
            **{EXTRA_PREFIX + name: text for name, text in site["extra"].items()},
        }
    return sites


def _customers(customers: list[Values]) -> Iterator[Values]:
    branches_by_customer = load_branches(Branch.objects.filter(withdrawal_held=False))
    placer = Placer(stored_localities)
    for customer in customers:
        branches = sorted(branches_by_customer[customer["id"]], key=lambda branch: branch["key"])
        # The branch that came with its customer has no id, and goes by the customer's unless another has that.
        spare_id = "" if any(branch["key"] == customer["key"] for branch in branches) else customer["key"]
        websites = _websites(customer, branches)
        for branch in branches:
            ids = {"id": customer["key"], "branch_id": branch["key"] or spare_id}
            yield customer | _branch_cells(branch, customer, placer) | ids | {"domain": websites[branch["id"]]}


def _websites(customer: Values, branches: list[Values]) -> dict[int, str]:
    """Return each branch's website cell, by row id: its web page, unless that would be read as another domain."""
    domain = customer["domain"]
    cells = {one["id"]: one["web_page"] if domain_of_page(one["web_page"]) == domain else "" for one in branches}
    shared = {one["id"]: one["web_page"] for one in branches if is_on_shared_site(one["web_page"])}
    # A page on a social network gives no domain. So a listing can have those, if another open branch gives its own.
    gives_domain = any(one["status"] == Branch.Status.OPEN and one["id"] not in shared for one in branches)
    if customer["hosting"] == Site.Hosting.LISTING and (gives_domain or not domain):
        cells |= shared
    return {row_id: cell or domain for row_id, cell in cells.items()}


def _branch_cells(branch: Values, customer: Values, placer: Placer) -> Values:
    cells = branch | {
        "name": branch["name"] or customer["name"],
        "status": customer["status"] if branch["status"] == Branch.Status.OPEN else Site.Status.QUIT.value,
        "hide_address": write_cell(branch["hide_address"]),
        "localities": placer.locality_names(branch["locality_keys"], branch) if branch["locality_keys"] else "",
    }
    if branch["placed_by"] != Branch.PlacedBy.COORDINATES:
        # Coordinates that were worked out from the address would come back as given ones.
        cells["latitude"] = cells["longitude"] = None
    return cells


def _list_cells(memberships: QuerySet, name: str) -> dict[int, str]:
    """Return each site's categories or keywords as the text of one cell, by site id."""
    lists = defaultdict(list)
    for site_id, item in memberships.values_list("site_id", name):
        lists[site_id].append(item)
    return {site_id: "|".join(sorted(items)) for site_id, items in lists.items()}
