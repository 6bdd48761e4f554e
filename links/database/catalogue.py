"""Copies the catalogue's tables into a snapshot, the arrays that the planner works from."""

import hashlib
import inspect
from dataclasses import fields
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from common.sql import read_columns
from directories import models
from links import plan
from links.database.backends import backend_for
from links.database.content import BuildContent
from links.database.profiles import read_profiles
from links.database.texts import read_texts
from links.graph import snapshot as tables
from links.graph.formats import Table, decode_table
from links.graph.snapshot import Snapshot, from_rows
from links.pagestore.withdrawn import exclusions
from links.plan.rules import load_rule

EVERYTHING = Q()


def take_snapshot(
    sites: Q = EVERYTHING,
    keywords: Q = EVERYTHING,
    localities: Q = EVERYTHING,
    branches: Q = EVERYTHING,
    content: BuildContent | None = None,
) -> Snapshot:
    """Read the catalogue as it is at one moment.

    A build takes all of it. The admin passes filters, so that it can apply the rules to a few sites quickly.
    The content records that the snapshot names are added to `content`.
    """
    content = content or BuildContent()
    of_sites = Q(site__in=models.Site.objects.filter(sites)) if sites else EVERYTHING
    open_branches = models.Branch.objects.filter(branches, status=models.Branch.Status.OPEN)
    if sites:
        open_branches = open_branches.filter(customer__in=models.Site.objects.filter(sites))
    with backend_for(DEFAULT_DB_ALIAS).reading():
        branch_table, named_localities = read_branches(open_branches)
        texts, text_links = read_texts(of_sites, content)
        return Snapshot(
            options=_options(),
            sites=_sites(sites, branch_table),
            branches=branch_table,
            profiles=read_profiles(sites, content),
            texts=texts,
            text_links=text_links,
            named_localities=named_localities,
            keywords=_keywords(keywords),
            localities=_read_table(tables.Localities, models.Locality.objects.filter(localities).order_by("id")),
            site_categories=_read_pairs(tables.SiteCategories, models.Site.categories.through.objects.filter(of_sites)),
            named_keywords=_read_pairs(
                tables.NamedKeywords, models.Site.keywords.through.objects.filter(of_sites), customer="site"
            ),
            opt_outs=from_rows(tables.OptOuts, _opt_outs()),
            exclusions=from_rows(tables.Exclusions, exclusions()),
            pins=_read_pairs(tables.Pins, models.Pin.objects.all()),
            former_domains=from_rows(
                tables.FormerDomains, sorted(models.FormerDomain.objects.values_list("domain", "site"))
            ),
            former_pages_urls=from_rows(
                tables.FormerPagesUrls, sorted(models.FormerPagesUrl.objects.values_list("url", "site"))
            ),
            former_slugs=from_rows(
                tables.FormerSlugs,
                sorted(models.FormerSlug.objects.values_list("slug", _id_or_zero("keyword"), _id_or_zero("locality"))),
            ),
        )


def _read_table(table: type[Table], rows: QuerySet, **field_names: str) -> Table:
    """Read each of a table's columns from the model's field of the same name, unless `field_names` gives another."""
    names = {column.name: field_names.get(column.name, column.name) for column in fields(table)}
    stored = read_columns(rows, *names.values())
    return decode_table(table, {name: stored[field_name] for name, field_name in names.items()})


def _read_pairs(table: type[Table], rows: QuerySet, **field_names: str) -> Table:
    """Read a table of two row ids, as `_read_table` does, and sort it."""
    pairs = _read_table(table, rows, **field_names)
    first, second = pairs.columns().values()
    return pairs.take(np.lexsort((second, first)))


def _id_or_zero(foreign_key: str) -> Coalesce:
    """Select a foreign key, with 0 in place of NULL, which an array of integers cannot hold."""
    return Coalesce(f"{foreign_key}_id", Value(0), output_field=models.Site._meta.pk)


def _options() -> tables.PlanOptions:
    """Collect what shapes the graph besides the catalogue: the settings, the planner's version and rules as code."""
    code = hashlib.sha256(str(plan.VERSION).encode())
    for path in settings.LINK_RULES:
        module = inspect.getmodule(load_rule(path))
        code.update(Path(module.__file__).read_bytes() if module and module.__file__ else b"")
    return tables.PlanOptions(
        links_per_page=settings.LINKS_PER_PAGE,
        localities_per_customer=settings.LOCALITIES_PER_CUSTOMER,
        rules=list(settings.LINK_RULES),
        code=code.hexdigest(),
        rules_version=plan.VERSION,
        own_towns=models.Switches.load().own_towns,
    )


def _sites(wanted: Q, branches: tables.Branches) -> tables.Sites:
    copied = ["id", "key", "name", "domain", "latitude", "longitude", "country", "weight", "rel", "noindex"]
    copied += ["pages_url", "noindex_without_text"]
    rows = models.Site.objects.filter(wanted).order_by("id")
    sites = read_columns(rows, *copied, "hosting", "kind", "scope", "status", "radius_miles")
    sites["is_directory"] = [kind == "directory" for kind in sites["kind"]]
    kinds_and_scopes = zip(sites["kind"], sites["scope"], strict=True)
    sites["is_national"] = [kind == "directory" and scope == "national" for kind, scope in kinds_and_scopes]
    sites["active"] = [status == "active" for status in sites["status"]]
    sites["has_pages"] = [hosting == "pages" for hosting in sites["hosting"]]
    sites["miles"] = sites["radius_miles"]
    sites["address"] = sites["city"] = sites["state"] = sites["zip"] = [""] * len(sites["id"])
    return tables.placed_at_sole_branches(decode_table(tables.Sites, sites), branches)


def read_branches(rows: QuerySet) -> tuple[tables.Branches, tables.NamedLocalities]:
    """Read some branches, and the localities that they name."""
    named = models.Branch.localities.through.objects.filter(branch__in=rows)
    branches = _read_table(tables.Branches, rows.order_by("id"), miles="service_miles")
    return branches, _read_pairs(tables.NamedLocalities, named)


def _keywords(wanted: Q) -> tables.Keywords:
    rows = (
        models.Keyword.objects.filter(wanted)
        .order_by("id")
        .values_list("id", "key", "phrase", "slug", _id_or_zero("category"), "category__name", "scope", "status")
    )
    return from_rows(
        tables.Keywords,
        ((*row, category or "", scope == "national", status == "active") for *row, category, scope, status in rows),
    )


def _opt_outs() -> list[tuple[int, int, bool, bool]]:
    """Return today's opt-outs as (customer, directory or 0 for all, stops inbound links, stops outbound links)."""
    rows = models.OptOut.objects.in_force(timezone.localdate()).values_list(
        "customer", _id_or_zero("directory"), "direction"
    )
    opt_outs = {
        (customer, directory, direction in ("inbound", "both"), direction in ("outbound", "both"))
        for customer, directory, direction in rows
    }
    return sorted(opt_outs)
