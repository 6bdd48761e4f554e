"""The rules, read naively: sets and loops over one small catalogue, with nothing of Linkloom's imported.

A site is ("customer" or "directory", key). A graph maps each `PlainPage` to the pages that it links to, in order.
"""

import math
import pkgutil
from collections import defaultdict
from typing import NamedTuple

SHOWN = 8
FORMER_DOMAIN = "former.example"  # In every catalogue, the customer s0 once had it.


class PlainPage(NamedTuple):
    site: tuple
    keyword: str
    locality: str  # Empty on a national keyword's page.

    def on(self, site):
        return self._replace(site=site)


def miles_between(a, b):
    (north_a, east_a), (north_b, east_b) = (map(math.radians, point) for point in (a, b))
    haversine = (
        math.sin((north_b - north_a) / 2) ** 2
        + math.cos(north_a) * math.cos(north_b) * math.sin((east_b - east_a) / 2) ** 2
    )
    return round(2 * 3958.8 * math.asin(math.sqrt(min(haversine, 1))), 9)


def domain_of(row):
    kind = "directory" if hasattr(row, "national") else "customer"
    return "" if getattr(row, "hosting", "") == "no domain" else f"{row.brand}.{row.key}.{kind}.example"


def same_country(a, b):
    return not a.country or not b.country or a.country == b.country


class Oracle:
    def __init__(self, catalogue):
        self.catalogue = catalogue
        self.customers = {("customer", row.key): row for row in catalogue.customers if row.active}
        self.directories = {("directory", row.key): row for row in catalogue.directories if row.active}
        self.keywords = {row.key: row for row in catalogue.keywords if row.active}
        self.rules = [pkgutil.resolve_name(path).one_link for path in catalogue.rules]

        self.positions = {row.key: row.position for row in catalogue.localities}
        self._served = {}

        # What a link to a customer can name. For a listing, those are the pages that it would have.
        self.offered = {page for site in self.customers for page in self.p2_pages(site)}
        self.pages = {page for page in self.offered if self.customers[page.site].hosting == "pages"}
        self.listed = defaultdict(set)  # The customers that give each directory page.
        self.in_full_lists = defaultdict(set)
        for page in self.offered:
            for site in self.directories:
                if (
                    self.p3_lists(site, page)
                    and self.p4_carries(site, page)
                    and self.code_allows(page.on(site), page.site)
                ):
                    self.in_full_lists[page.on(site)].add(page.site)
                    if self.has_target(page.on(site), page.site):
                        self.listed[page.on(site)].add(page.site)
        self.listed = dict(self.listed)
        self.full_lists = {page: customers for page, customers in self.in_full_lists.items() if page in self.listed}
        self.pages |= set(self.listed)
        self.pages_of = defaultdict(set)
        for page in self.pages:
            self.pages_of[page.site].add(page)
        self.carried = {(page.site, page.keyword) for page in self.pages}

    def open_branches(self, site):
        return [branch for branch in self.customers[site].branches if branch.open]

    def places_for(self, branch):
        return [row for row in self.catalogue.localities if row.active and same_country(row, branch)]

    def own_town(self, branch):
        namesakes = [
            (miles_between(branch.position, row.position), -row.population, row.key)
            for row in self.places_for(branch)
            if row.name.lower() == branch.city.lower() != ""
            and (branch.state in ("", row.state) or branch.country not in ("", "US"))
        ]
        return min(namesakes)[2] if namesakes and min(namesakes)[0] <= 30 else None

    def p1_served(self, branch):
        if branch not in self._served:
            self._served[branch] = self._p1_served(branch)
        return self._served[branch]

    def _p1_served(self, branch):
        if named := [row for row in self.catalogue.localities if row.key in branch.localities]:
            return [row.key for row in named if row.active]
        places = self.places_for(branch)
        if not places:
            return []
        miles = {row.key: miles_between(branch.position, row.position) for row in places}
        served = [min(places, key=lambda row: (miles[row.key], -row.population, row.key)).key]
        if self.catalogue.own_towns and self.own_town(branch) not in (None, *served):
            served.append(self.own_town(branch))
        others = [row for row in places if row.key not in served and miles[row.key] <= branch.miles]
        served += [row.key for row in sorted(others, key=lambda row: (-row.population, row.key))]
        return served[: self.catalogue.localities_per_customer]

    def p2_pages(self, site):
        customer = self.customers[site]
        branches = self.open_branches(site)
        served = {key for branch in branches for key in self.p1_served(branch)} - customer.excluded_localities
        for keyword in self.keywords.values():
            has_it = keyword.key in customer.keywords or keyword.category in customer.categories
            if branches and has_it and keyword.key not in customer.excluded_keywords:
                for locality in [""] if keyword.national else served:
                    yield PlainPage(site, keyword.key, locality)

    def branches_met(self, site, customer, locality):
        """The customer's branches that the directory covers and that serve the locality, if one is given."""
        directory = self.directories[site]
        return [
            branch
            for branch in self.open_branches(customer)
            if same_country(directory, branch)
            and (directory.national or miles_between(directory.position, branch.position) <= directory.miles)
            and (not locality or locality in self.p1_served(branch))
        ]

    def position_shown(self, customer, branch):
        """A hidden address gives way to the centre of the branch's own town, or else of its nearest with pages."""
        if not branch.hide_address:
            return branch.position
        served = set(self.p1_served(branch)) - self.customers[customer].excluded_localities
        nearest = min(served, key=lambda key: (miles_between(branch.position, self.positions[key]), key), default=None)
        return self.positions.get(self.own_town(branch) or nearest, branch.position)

    def branch_shown(self, directory, customer, locality):
        """The branch on the directory's card for the customer, or None."""

        def precedence(branch):
            if not locality:
                return branch.key
            miles = miles_between(self.position_shown(customer, branch), self.positions[locality])
            return self.own_town(branch) != locality, miles, branch.key

        return min(self.branches_met(directory, customer, locality), key=precedence, default=None)

    def listing_link(self, customer, branch):
        """Where a link to a listing leads: the web page unless it is on another site, or else the domain."""
        own = self.customers[customer]
        if branch.web_page and (FORMER_DOMAIN not in branch.web_page or own.key == "s0"):
            return branch.web_page
        return f"https://{domain_of(own)}/" if domain_of(own) else ""

    def has_target(self, page, customer):
        """Whether a link from a directory's page to a customer has anywhere to lead."""
        if self.customers[customer].hosting == "pages":
            return True
        shown = self.branch_shown(page.site, customer, page.locality)
        return all(
            self.listing_link(customer, branch) for branch in ([shown] if shown else self.open_branches(customer))
        )

    def opted_out(self, customer, direction, directory):
        return any(
            way in (direction, "both") and where in (None, directory[1])
            for way, where in self.customers[customer].opt_outs
        )

    def p3_lists(self, directory, page):
        is_met = self.branches_met(directory, page.site, page.locality)
        return is_met and not self.opted_out(page.site, "inbound", directory)

    def p4_carries(self, site, page):
        directory, keyword = self.directories[site], self.keywords[page.keyword]
        in_categories = not directory.categories or keyword.category in directory.categories
        return in_categories and (directory.national or not keyword.national)

    def code_allows(self, page, site):
        national = site in self.directories and self.directories[site].national
        link = page.site[1], site[1], national, page.keyword, page.locality
        return not self.rules or all(rule(*link, self.city_shown(page, site)) for rule in self.rules)

    def city_shown(self, page, site):
        """The city that a rule as code sees on the customer's end of a link."""
        for customer, directory in ((page.site, site), (site, page.site)):
            if customer in self.customers:
                branches = self.open_branches(customer)
                if len(branches) == 1:
                    return branches[0].city
                shown = directory in self.directories and self.branch_shown(directory, customer, page.locality)
                return shown.city if shown else ""
        return ""

    def exists(self, page):
        return page in self.pages or page in self.offered

    def refusals(self, source, target):
        """The rules that forbid this one link."""
        here, there = source.site, target.site
        if not self.exists(target) or (here != there and source.keyword != target.keyword):
            yield "L5"
        if here in self.directories and there in self.customers and not self.has_target(source, there):
            yield "L5"
        if source == target:
            yield "L4"
        if here == there or not (there in self.customers or there in self.directories):
            return
        if here in self.customers and there in self.customers:
            yield "L1"
        elif here in self.customers or there in self.customers:
            customer, directory = (here, there) if here in self.customers else (there, here)
            locality = source.locality if source.on(customer) in self.offered else ""
            if not self.branches_met(directory, customer, locality) or source.on(there) != target:
                yield "L2"
            if self.opted_out(customer, "outbound" if here == customer else "inbound", directory):
                yield "L3"
        if not self.code_allows(source, there):
            yield "LINK_RULES"

    def eligible_sites(self, page):
        """The other sites that have a page which this one may link to."""
        sites = {site for site in (*self.customers, *self.directories) if site != page.site}
        return {
            site
            for site in sites
            if (
                (site, page.keyword) in self.carried and self.code_allows(page, site)
                if site in self.directories and page.site in self.directories
                else self.exists(page.on(site)) and not any(self.refusals(page, page.on(site)))
            )
        }

    def counterparts(self, page):
        national = self.directories[page.site].national
        return {
            site
            for site, directory in self.directories.items()
            if directory.national != national
            and self.listed.get(page.on(site), set()) & self.listed[page]
            and self.code_allows(page, site)
        }

    def breaches(self, graph, left_out):
        """Every (rule, page) that the graph breaks. `left_out` holds the (directory, customer) of the report."""
        if set(graph) != self.pages:
            return {("P", page) for page in set(graph) ^ self.pages}
        found = {(rule, page) for page, targets in graph.items() for rule in self._on_page(page, targets)}
        return found | set(self._l7(graph)) | set(self._l9(graph, left_out))

    def _on_page(self, page, targets):
        for target in targets:
            yield from self.refusals(page, target)
        elsewhere = [target.site for target in targets if target.site != page.site]
        if len(set(targets)) < len(targets) or len(set(elsewhere)) < len(elsewhere):
            yield "L4"

        siblings, sites = self.pages_of[page.site] - {page}, self.eligible_sites(page)
        related = {other for other in siblings if page.keyword == other.keyword or page.locality == other.locality}
        after_the_ring = [target for target in targets if target.site == page.site][1:]
        if any(target in siblings - related for target in after_the_ring) and not related <= set(targets):
            yield "L5"
        if len(targets) != min(self.catalogue.links_per_page, len(siblings) + len(sites)):
            yield "L6"

        shown = {target.site for target in targets[:SHOWN]}
        customers, directories = sites & set(self.customers), sites & set(self.directories)
        if page.site in self.customers:
            order = "D" * min(len(directories), 3) + "I" * len(siblings)
            if directories and not shown & set(self.directories):
                yield "L8"
        else:
            counterparts = self.counterparts(page)
            order = "C" * min(len(customers), 6) + "I" * min(len(siblings), 1) + "D" * bool(counterparts)
            order += "C" * (len(customers) - 6) + "I" * (len(siblings) - 1)
            if not shown & set(self.customers) or (counterparts and not shown & counterparts):
                yield "L8"
            pinned = {site for site in customers if page.site[1] in self.customers[site].pins}
            if not set([site for site in elsewhere if site in self.customers][: len(pinned)]) <= pinned:
                yield "pins"
        kinds = "".join("I" if target.site == page.site else target.site[0][0].upper() for target in targets)
        if not (order + "D" * len(targets)).startswith(kinds):
            yield "order"

    def _l7(self, graph):
        reached = {
            target for page in graph for target in graph[page][:SHOWN] if target.site == page.site and target != page
        }
        return [("L7", page) for page in graph if len(self.pages_of[page.site]) > 1 and page not in reached]

    def _l9(self, graph, left_out):
        pages_with = defaultdict(list)
        for page, customers in self.listed.items():
            for customer in customers:
                pages_with[page.site, customer].append(page)
        for (directory, customer), pages in pages_with.items():
            shown = [[link.site for link in graph[page][:SHOWN] if link.site in self.customers] for page in pages]
            if (directory, customer) in left_out:
                fair = any(len(sites) >= 6 and customer not in sites for sites in shown)
            else:
                fair = any(customer in sites for sites in shown)
            if not fair:
                yield "L9", pages[0].on(customer)
