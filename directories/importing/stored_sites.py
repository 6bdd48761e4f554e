"""Loads the stored sites in the shape of the importer's values, so that the two can be compared."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import QuerySet

from ..bulk import Values, among, values_among
from ..models import Branch, Category, OptOut, Site
from .branch_values import BRANCH_VALUES


def load_sites(stored_keywords: Mapping[str, Values], row_ids: Collection[int] | None = None) -> list[Values]:
    """Return these sites, or all, each with its branches, categories' names, keywords' keys and imported opt-out.

    A customer that has one branch also has that branch's values as its own, as a row of a plain list does.
    A dry run takes no lock, so a later query here may meet rows that an earlier one did not. Those are skipped.
    """
    sites_by_id = {site["id"]: site for site in values_among(Site.objects.order_by("id"), "id", row_ids)}
    branches_by_customer = load_branches(Branch.objects.all(), row_ids)
    for row_id, site in sites_by_id.items():
        branches = branches_by_customer.get(row_id, [])
        site.update(branches=branches, categories=(), keywords=(), opt_out="")
        if len(branches) == 1:
            for name in BRANCH_VALUES:
                site[name] = branches[0][name]
    category_names = {row_id: name.lower() for row_id, name in Category.objects.values_list("id", "name")}
    _attach_lists(sites_by_id, "categories", "category_id", category_names, row_ids)
    keyword_keys = {keyword["id"]: key for key, keyword in stored_keywords.items()}
    _attach_lists(sites_by_id, "keywords", "keyword_id", keyword_keys, row_ids)

    imported_opt_outs = OptOut.objects.filter(source=OptOut.Source.IMPORT)
    for site_id, direction in among(imported_opt_outs.values_list("customer_id", "direction"), "customer", row_ids):
        if site_id in sites_by_id:
            sites_by_id[site_id]["opt_out"] = direction
    return list(sites_by_id.values())


def load_branches(branches: QuerySet, customer_ids: Collection[int] | None = None) -> dict[int, list[Values]]:
    """Return the branches by their customer's row id. Each has the towns that it names, by name and by key."""
    towns = defaultdict(list)
    memberships = Branch.localities.through.objects.all()
    if branches.query.has_filters():
        memberships = memberships.filter(branch__in=branches)
    columns = "branch_id", "locality__key", "locality__name", "locality__state"
    for branch_id, key, name, state in among(memberships.values_list(*columns), "branch__customer", customer_ids):
        towns[branch_id].append((key, f"{name}, {state}"))
    by_customer = defaultdict(list)
    for branch in values_among(branches.order_by("id"), "customer", customer_ids):
        branch["locality_keys"] = branch["localities"] = ()
        if named := towns.get(branch["id"]):
            branch["locality_keys"] = tuple(sorted(key for key, _ in named))
            branch["localities"] = tuple(sorted(name for _, name in named))
        by_customer[branch["customer_id"]].append(branch)
    return by_customer


def _attach_lists(
    sites_by_id: dict[int, Values],
    relation: str,
    column: str,
    names_by_id: dict[int, str],
    row_ids: Collection[int] | None,
) -> None:
    """Give each site its categories or its keywords (`relation`), as a sorted tuple of names."""
    names_by_site = defaultdict(list)
    memberships = getattr(Site, relation).through.objects.values_list("site_id", column)
    for site_id, member_id in among(memberships, "site", row_ids):
        if member_id in names_by_id:
            names_by_site[site_id].append(names_by_id[member_id])
    for site_id, names in names_by_site.items():
        if site_id in sites_by_id:
            sites_by_id[site_id][relation] = tuple(sorted(names))
