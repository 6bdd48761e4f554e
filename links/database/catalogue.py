"""Copies the catalogue's tables into a snapshot, the arrays that the planner works from."""

import hashlib
import inspect
from dataclasses import fields
from operator import itemgetter
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from directories import models
from links import plan
from links.database.backends import backend_for
from links.database.content import BuildContent
from links.database.profiles import read_profiles
from links.database.texts import read_texts
from links.graph import snapshot as tables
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
            localities=from_rows(
                tables.Localities,
                models.Locality.objects.filter(localities)
                .order_by("id")
                .values_list(*(column.name for column in fields(tables.Localities))),
            ),
            site_categories=from_rows(
                tables.SiteCategories,
                sorted(models.Site.categories.through.objects.filter(of_sites).values_list("site", "category")),
            ),
            named_keywords=from_rows(
                tables.NamedKeywords,
                sorted(models.Site.keywords.through.objects.filter(of_sites).values_list("site", "keyword")),
            ),
            opt_outs=from_rows(tables.OptOuts, _opt_outs()),
            exclusions=from_rows(tables.Exclusions, exclusions()),
            pins=from_rows(tables.Pins, sorted(models.Pin.objects.values_list("customer", "directory"))),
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
    copied.append("pages_url")
    rows = models.Site.objects.filter(wanted).order_by("id")
    sites = list(rows.values(*copied, "noindex_without_text", "hosting", "kind", "scope", "status", "radius_miles"))
    for site in sites:
        site["is_directory"] = site["kind"] == "directory"
        site["is_national"] = site["is_directory"] and site["scope"] == "national"
        site["active"] = site["status"] == "active"
        site["has_pages"] = site["hosting"] == "pages"
        site["miles"] = site["radius_miles"]
        site["address"] = site["city"] = site["state"] = site["zip"] = ""
    in_column_order = itemgetter(*(column.name for column in fields(tables.Sites)))
    return tables.placed_at_sole_branches(from_rows(tables.Sites, map(in_column_order, sites)), branches)


def read_branches(rows: QuerySet) -> tuple[tables.Branches, tables.NamedLocalities]:
    """Read some branches, and the localities that they name."""
    names = ["service_miles" if column.name == "miles" else column.name for column in fields(tables.Branches)]
    named = models.Branch.localities.through.objects.filter(branch__in=rows).values_list("branch", "locality")
    branches = from_rows(tables.Branches, rows.order_by("id").values_list(*names))
    return branches, from_rows(tables.NamedLocalities, sorted(named))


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
