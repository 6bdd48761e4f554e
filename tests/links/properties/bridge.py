"""Carries a plain catalogue into Linkloom, as a snapshot or as database rows, and page ids back out as keys."""

import random

import numpy as np

from directories import models
from directories.redirects import Move, move_domains, move_homes
from links.graph import ids
from links.graph import snapshot as tables
from links.graph.snapshot import Snapshot, from_rows, placed_at_sole_branches
from links.plan import VERSION
from links.plan.catalogue import unpair
from links.plan.network import Network
from links.plan.planner import plan
from tests.links.properties.addresses import pages_url
from tests.links.properties.catalogues import (
    CATEGORIES,
    KEYS,
    PlainBranch,
    PlainCustomer,
    PlainDirectory,
    PlainKeyword,
    PlainLocality,
)
from tests.links.properties.oracle import FORMER_DOMAIN, PlainPage, domain_of
from tests.links.properties.profiles import profiles_table, site_fields

FIRST = PlainCustomer, "s0"


def _kind(row):
    return type(row).__name__.removeprefix("Plain").lower()


def _has_pages(row):
    return getattr(row, "hosting", "pages") == "pages"


def _position(row):
    return (None, None) if isinstance(row, PlainCustomer) or getattr(row, "national", False) else row.position


def _references(catalogue, row_id):
    """The rows of the tables that join sites to other rows, by name. `row_id` maps (class, key) to an id."""
    found = {name: [] for name in ("categories", "keywords", "opt_outs", "exclusions", "pins")}

    def present(kind, keys):
        return [row_id[kind, key] for key in keys if (kind, key) in row_id]

    for row in (*catalogue.customers, *catalogue.directories):
        found["categories"] += [(row_id[type(row), row.key], other) for other in present(str, row.categories)]
    for row in catalogue.customers:
        site = row_id[PlainCustomer, row.key]
        found["keywords"] += [(site, other) for other in present(PlainKeyword, row.keywords)]
        found["exclusions"] += [(site, other, 0) for other in present(PlainKeyword, row.excluded_keywords)]
        found["exclusions"] += [(site, 0, other) for other in present(PlainLocality, row.excluded_localities)]
        found["pins"] += [(site, other) for other in present(PlainDirectory, row.pins)]
        for way, where in row.opt_outs:
            found["opt_outs"] += [(site, other, way) for other in (present(PlainDirectory, [where]) if where else [0])]
    return {name: sorted(rows) for name, rows in found.items()}


def snapshot_of(catalogue, shuffle=0):
    """A key has the same row id in every catalogue. Another `shuffle` gives other ids, and so another row order."""
    draw, sites = random.Random(shuffle), (*catalogue.customers, *catalogue.directories)
    pools = [
        [(kind, key) for kind in kinds for key in KEYS[kind]]
        for kinds in ([PlainCustomer, PlainDirectory], [PlainKeyword], [PlainLocality])
    ]
    pools.append([(str, name) for name in CATEGORIES])
    any_id = {name: n for pool in pools for name, n in zip(pool, draw.sample(range(1, 100), len(pool)), strict=True)}
    names = [(type(row), row.key) for row in (*sites, *catalogue.keywords, *catalogue.localities)] + pools[-1]
    row_id = {name: any_id[name] for name in names}
    joins = _references(catalogue, row_id)

    def table(kind, rows, columns):
        return from_rows(kind, sorted((row_id[type(row), row.key], row.key, *columns(row)) for row in rows))

    def country(row):
        return getattr(row, "country", "")

    def site(row):
        flags = isinstance(row, PlainDirectory), getattr(row, "national", False), row.active
        shown = row.brand, domain_of(row), "", "", "", ""
        return (
            *flags,
            *shown,
            *_position(row),
            getattr(row, "miles", None),
            getattr(row, "weight", 1),
            "",
            False,
            country(row),
            False,
            _has_pages(row),
            pages_url(row, domain_of(row)),
        )

    def keyword(row):
        return row.key, row.key, row_id.get((str, row.category), 0), row.category or "", row.national, row.active

    def locality(row):
        return row.name, row.state, row.key, *row.position, row.population, row.active, row.country

    branches, named = [], []
    branch_number = dict(zip(KEYS[PlainBranch], draw.sample(range(9), len(KEYS[PlainBranch])), strict=True))
    for customer in catalogue.customers:
        site_id = row_id[PlainCustomer, customer.key]
        for row in (row for row in customer.branches if row.open):
            branch_id = 100 * branch_number[row.key] + site_id
            place = "", row.city, row.state, "", *row.position, row.miles, row.country
            branches.append(
                (branch_id, site_id, *place, row.key, "", row.hide_address, row.phone, "", "", "", row.web_page)
            )
            named += [
                (branch_id, row_id[PlainLocality, key]) for key in row.localities if (PlainLocality, key) in row_id
            ]
    branches = from_rows(tables.Branches, sorted(branches))

    settings = catalogue.links_per_page, catalogue.localities_per_customer, list(catalogue.rules)
    return Snapshot(
        tables.PlanOptions(*settings, code="", rules_version=VERSION, own_towns=catalogue.own_towns),
        placed_at_sole_branches(table(tables.Sites, sites, site), branches),
        table(tables.Keywords, catalogue.keywords, keyword),
        table(tables.Localities, catalogue.localities, locality),
        from_rows(tables.SiteCategories, joins["categories"]),
        from_rows(tables.NamedKeywords, joins["keywords"]),
        from_rows(tables.OptOuts, [(*two, way != "outbound", way != "inbound") for *two, way in joins["opt_outs"]]),
        from_rows(tables.Exclusions, joins["exclusions"]),
        from_rows(tables.Pins, joins["pins"]),
        from_rows(tables.FormerDomains, [(FORMER_DOMAIN, row_id[FIRST])] if FIRST in row_id else []),
        from_rows(tables.FormerSlugs, []),
        branches,
        from_rows(tables.NamedLocalities, sorted(named)),
        profiles_table({row_id[type(row), row.key]: row.profile for row in sites}),
    )


class Database:
    """Keeps the catalogue's tables, which must start empty, and the settings equal to a plain catalogue."""

    def __init__(self, settings):
        self.settings, self.saved, self.branches = settings, set(), {}
        self.row_id = {(str, name): models.Category.objects.create(name=name).pk for name in CATEGORIES}

    def save(self, catalogue):
        self.settings.LINKS_PER_PAGE = catalogue.links_per_page
        self.settings.LOCALITIES_PER_CUSTOMER = catalogue.localities_per_customer
        self.settings.LINK_RULES = list(catalogue.rules)
        rows = (*catalogue.localities, *catalogue.keywords, *catalogue.directories, *catalogue.customers)
        addresses = {site["id"]: site for site in models.Site.objects.values("id", "domain", "pages_url", "hosting")}
        for row in rows:
            if row not in self.saved:
                record = getattr(self, f"_{_kind(row)}")(row)
                record.pk, record.key = self.row_id.get((type(row), row.key)), row.key
                record.save()
                self.row_id[type(row), row.key] = record.pk
        self.saved = set(rows)
        self._remember_moves(addresses)
        self._save_branches(catalogue)
        self._save_texts(catalogue)
        models.Switches(pk=1, own_towns=catalogue.own_towns).save()

        joins = _references(catalogue, self.row_id)
        for name, model, columns in (
            ("categories", models.Site.categories.through, ["site_id", "category_id"]),
            ("keywords", models.Site.keywords.through, ["site_id", "keyword_id"]),
            ("opt_outs", models.OptOut, ["customer_id", "directory_id", "direction"]),
            ("exclusions", models.Exclusion, ["customer_id", "keyword_id", "locality_id"]),
            ("pins", models.Pin, ["customer_id", "directory_id"]),
        ):
            model.objects.all().delete()
            values = (
                {column: value or None for column, value in zip(columns, row, strict=True)} for row in joins[name]
            )
            model.objects.bulk_create(model(**row) for row in values)

    def _remember_moves(self, before):
        now = models.Site.objects.filter(pk__in=before).values_list("id", "domain")
        move_domains([Move(pk, before[pk]["domain"], domain) for pk, domain in now if before[pk]["domain"] != domain])
        move_homes(before)
        models.FormerDomain.objects.get_or_create(domain=FORMER_DOMAIN, site_id=self.row_id[FIRST])

    def _save_texts(self, catalogue):
        models.Text.objects.all().delete()
        for site, keyword, locality, words in catalogue.texts:
            names = {
                "site_id": site and (PlainCustomer if site[0] == "customer" else PlainDirectory, site[1]),
                "keyword_id": keyword and (PlainKeyword, keyword),
                "locality_id": locality and (PlainLocality, locality),
            }
            if all(name in self.row_id for name in names.values() if name):
                models.Text.objects.create(text=words, **{column: self.row_id.get(names[column]) for column in names})

    def _save_branches(self, catalogue):
        named = []
        for customer in catalogue.customers:
            for row in customer.branches:
                name = PlainBranch, customer.key, row.key
                if self.branches.get(name) != row:
                    record = self._branch(row)
                    record.pk, record.customer_id = self.row_id.get(name), self.row_id[PlainCustomer, customer.key]
                    record.save()
                    self.row_id[name], self.branches[name] = record.pk, row
                localities = filter(None, (self.row_id.get((PlainLocality, key)) for key in row.localities))
                named += [{"branch_id": self.row_id[name], "locality_id": locality} for locality in localities]
        through = models.Branch.localities.through
        through.objects.all().delete()
        through.objects.bulk_create(through(**row) for row in named)

    def _branch(self, row):
        copied = {
            name: getattr(row, name)
            for name in ("key", "city", "state", "country", "phone", "hide_address", "web_page")
        }
        place = dict(zip(("latitude", "longitude"), row.position, strict=True))
        return models.Branch(status="open" if row.open else "closed", service_miles=row.miles, **copied, **place)

    def _locality(self, row):
        place = dict(zip(("latitude", "longitude"), row.position, strict=True))
        return models.Locality(
            name=row.name,
            state=row.state,
            country=row.country,
            slug=row.key,
            population=row.population,
            active=row.active,
            **place,
        )

    def _keyword(self, row):
        return models.Keyword(
            phrase=row.key,
            slug=row.key,
            category_id=self.row_id.get((str, row.category)),
            scope="national" if row.national else "local",
            status="active" if row.active else "paused",
        )

    def _site(self, row):
        latitude, longitude = _position(row)
        named = {"name": row.brand, "domain": domain_of(row), "pages_url": pages_url(row, domain_of(row))}
        return {**named, "latitude": latitude, "longitude": longitude, **site_fields(row.profile)}

    def _customer(self, row):
        status = "active" if row.active else "quit"
        return models.Customer(
            hosting="pages" if _has_pages(row) else "listing", weight=row.weight, status=status, **self._site(row)
        )

    def _directory(self, row):
        reach = {"scope": "national"} if row.national else {"scope": "local", "radius_miles": row.miles}
        return models.Directory(
            status="active" if row.active else "paused", country=row.country, **reach, **self._site(row)
        )


class Names:
    """Turns one snapshot's row ids and page ids into the operator's keys."""

    def __init__(self, snapshot):
        sites, keywords, localities = snapshot.sites, snapshot.keywords, snapshot.localities
        kinds = np.where(sites.is_directory, "directory", "customer").tolist()
        self.sites = dict(zip(sites.id.tolist(), zip(kinds, sites.key, strict=True), strict=True))
        self.keywords = dict(zip(keywords.id.tolist(), keywords.key, strict=True))
        self.localities = dict(zip(localities.id.tolist(), localities.key, strict=True)) | {ids.NO_LOCALITY: ""}

    def page(self, page):
        return PlainPage(
            self.sites[ids.site_of(page)], self.keywords[ids.keyword_of(page)], self.localities[ids.locality_of(page)]
        )

    def graph(self, targets_by_page):
        return {self.page(page): list(map(self.page, targets)) for page, targets in targets_by_page.items()}

    def pairs(self, pairs):
        return {(self.sites[directory], self.sites[customer]) for directory, customer in pairs}


def targets_by_page(entries):
    targets = entries.target.tolist()
    spans = zip(entries.page.tolist(), entries.start.tolist(), entries.count.tolist(), strict=True)
    return {page: targets[start : start + count] for page, start, count in spans}


def planned(catalogue, shuffle=0):
    """The graph and the customers left out, by keys, as one pass plans them."""
    snapshot = snapshot_of(catalogue, shuffle)
    names, result = Names(snapshot), plan(Network(snapshot), snapshot.sites.id)
    return names.graph(targets_by_page(result.links)), names.pairs(left_out_by(result))


def left_out_by(result):
    """The ids of each directory and customer that a plan leaves out."""
    return [tuple(two) for two in np.column_stack(unpair(result.left_out)).tolist()]
