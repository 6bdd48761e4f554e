"""After branches close or hide, the old build's pages show no link and no branch that a fresh build would forbid."""

import json
import random
from dataclasses import replace
from datetime import date

from hypothesis import given

from links.graph import ids
from links.graph.dictionary import Dictionary
from links.pagestore.withdrawn import WithdrawnFromBuild
from links.plan.network import Network
from links.plan.planner import plan
from pages.content import page_context
from pages.edition import Edition
from pages.origins import CANONICAL
from tests.links.properties.bridge import Names, snapshot_of, targets_by_page
from tests.links.properties.catalogues import SEEDS, catalogues
from tests.links.properties.effort import examples
from tests.links.properties.oracle import Oracle, miles_between


def with_branches_changed(catalogue, change):
    customers = [
        replace(customer, branches=tuple(change(branch) for branch in customer.branches))
        for customer in catalogue.customers
    ]
    return replace(catalogue, customers=tuple(customers))


class ServedBuild:
    """A build of the catalogue `before`, as it is served once the catalogue is `after`."""

    def __init__(self, before, after):
        snapshot = snapshot_of(before)
        # Each branch is named by its key, so that the test can tell which one a page shows.
        network = Network(replace(snapshot, branches=replace(snapshot.branches, name=snapshot.branches.key)))
        self.names, self.dictionary = Names(snapshot), Dictionary(network.snapshot_to_publish())
        self.stored = targets_by_page(plan(network, snapshot.sites.id).links)
        still_open = snapshot_of(after).branches
        closed = set(snapshot.branches.id.tolist()) - set(still_open.id.tolist())
        hidden = still_open.id[still_open.hide_address].tolist()
        document = json.dumps({"closed_branches": sorted(closed), "hidden_branches": hidden}).encode()
        self.withdrawn = WithdrawnFromBuild(document, date(2027, 1, 1), self.dictionary)
        self.edition = Edition(b"1:0:digest", b"stamp", 0, self.dictionary, self.withdrawn)

    def pages(self):
        """Yield each page that is not gone, with its links and its template's context."""
        for page, targets in self.stored.items():
            if not self.withdrawn.has_page(page):
                site = self.dictionary.sites[ids.site_of(page)]
                links = self.edition.links_of(site, page, tuple(targets))
                yield self.names.page(page), links, page_context(self.edition, site, links, CANONICAL)[1]


def branches_by_locality(oracle, customer):
    """The design, read naively: the keys of the branches that each of a customer's local pages shows."""

    def miles(branch, locality):
        return miles_between(oracle.position_shown(customer, branch), oracle.positions[locality])

    excluded = oracle.customers[customer].excluded_localities
    served = {branch: set(oracle.p1_served(branch)) - excluded for branch in oracle.open_branches(customer)}
    shown = {}
    for key in set().union(*served.values()):
        serving = [branch for branch in served if key in served[branch]]
        nearest = min(serving, key=lambda branch: (miles(branch, key), branch.key))
        shown[key] = {branch.key for branch in serving if oracle.own_town(branch) == key} or {nearest.key}
    # Each of the others, with the localities that tie as its nearest.
    joining = {}
    for branch, keys in served.items():
        if keys and not any(branch.key in chosen for chosen in shown.values()):
            least = min(miles(branch, key) for key in keys)
            joining[branch.key] = {key for key in keys if miles(branch, key) == least}
    return shown, joining


@examples(60)
@given(catalogues(), SEEDS)
def test_pages_agree_with_a_fresh_build_after_branches_close(before, seed):
    draw = random.Random(seed)

    def withdraw(branch):
        # With rules as code, a card keeps the branch that they judged, wherever a newly hidden address would rank.
        hides = not before.rules and draw.random() < 0.2
        return replace(branch, open=branch.open and draw.random() < 0.7, hide_address=branch.hide_address or hides)

    after = with_branches_changed(before, withdraw)
    build, fresh = ServedBuild(before, after), Oracle(after)

    shown_on = {}
    for page, links, context in build.pages():
        for target in map(build.names.page, links.shown + links.spares):
            # A directory's page that has lost its customers stays, as `noindex`, until the next build.
            assert set(fresh.refusals(page, target)) <= ({"L5"} if target.site in fresh.directories else set())
        if not after.rules:
            assert all(any(fresh.refusals(page, target)) for target in map(build.names.page, links.withdrawn))
        if page.site in fresh.customers:
            shown_on[page] = [branch.name for branch in context["branches"]]
            continue
        for card in context["businesses"]:
            customer = build.names.sites[card.site.id]
            assert card.site.branch.name == fresh.branch_shown(page.site, customer, page.locality).key
            if not card.site.has_pages:
                assert card.url == fresh.listing_link(customer, fresh.branch_shown(page.site, customer, page.locality))

    assert set(shown_on) == {page for page in fresh.pages if page.site in fresh.customers}
    for customer, keyword in {(page.site, page.keyword) for page in shown_on}:
        shown = {page.locality: keys for page, keys in shown_on.items() if page[:2] == (customer, keyword)}
        check_branches_shown(fresh, customer, shown)


def check_branches_shown(fresh, customer, shown):
    """`shown` maps the localities of one keyword's pages to the keys of the branches on them."""
    if "" in shown:
        assert shown[""] == sorted(branch.key for branch in fresh.open_branches(customer))
        return
    chosen, joining = branches_by_locality(fresh, customer)
    assert {locality: set(keys) - set(joining) for locality, keys in shown.items()} == chosen
    for key, nearest in joining.items():
        [locality] = [locality for locality, keys in shown.items() if key in keys]
        assert locality in nearest
