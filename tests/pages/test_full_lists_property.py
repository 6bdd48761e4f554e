"""A directory's full lists are the oracle's, with rules as code, and after any withdrawal since the build."""

import json
import random
from dataclasses import replace
from datetime import date

from hypothesis import event, given

from links.graph import ids
from links.graph.dictionary import Dictionary
from links.graph.snapshot import FullListsRecord, from_rows
from links.pagestore.withdrawn import WithdrawnFromBuild
from links.plan.full_lists import full_lists
from links.plan.network import Network
from links.plan.planner import plan
from pages.edition import Edition
from pages.full_list import nearest_first
from pages.listings import count_on, listed_on
from tests.links.properties.bridge import Names, snapshot_of, targets_by_page
from tests.links.properties.catalogues import KEYS, RULES, SEEDS, PlainKeyword, PlainLocality, catalogues
from tests.links.properties.effort import examples
from tests.links.properties.oracle import Oracle, miles_between


def withdrawn_set(before, after):
    """What the catalogue `after` withdraws, as the store holds it. Both are snapshots."""
    lists = {
        "quit": after.sites.id[~after.sites.active & ~after.sites.is_directory].tolist(),
        "exclusions": list(after.exclusions.tuples()),
        "opt_outs": [
            (customer, directory, "both" if inbound and outbound else "inbound" if inbound else "outbound", None, None)
            for customer, directory, inbound, outbound in after.opt_outs.tuples()
        ],
        "closed_branches": sorted(set(before.branches.id.tolist()) - set(after.branches.id.tolist())),
        "hidden_branches": after.branches.id[after.branches.hide_address].tolist(),
    }
    return json.dumps(lists).encode()


def served_lists(before, after, shuffle):
    """Each directory page of a build of `before`, with its full list in order, once the catalogue is `after`."""
    snapshot = snapshot_of(before, shuffle)
    network, names = Network(snapshot), Names(snapshot)
    published = replace(network.snapshot_to_publish(), full_lists=from_rows(FullListsRecord, [["digest"]]))
    dictionary = Dictionary(published, {"digest": full_lists(network).to_record()}.get)
    withdrawn = WithdrawnFromBuild(withdrawn_set(snapshot, snapshot_of(after, shuffle)), date(2027, 1, 1), dictionary)
    edition = Edition(b"1:0:digest", b"stamp", 0, dictionary, withdrawn)
    lists = {}
    for page, targets in targets_by_page(plan(network, snapshot.sites.id[snapshot.sites.is_directory]).links).items():
        site, _, locality = dictionary.parts(page)
        customers = nearest_first(edition, site, locality, listed_on(edition, page))
        assert all(withdrawn.branches.on_link(one, site.id, ids.locality_of(page)) for one in customers)
        links = edition.links_of(site, page, tuple(targets))
        shown = [ids.site_of(target) for target in links.shown if not dictionary.parts(target)[0].is_directory]
        assert set(shown) <= set(customers)
        assert count_on(edition, links, len(shown)) == len(customers)
        lists[names.page(page)] = [names.sites[customer] for customer in customers]
    return lists


def in_order(oracle, page, customers):
    def precedence(customer):
        position = oracle.position_shown(customer, oracle.branch_shown(page.site, customer, page.locality))
        miles = miles_between(position, oracle.positions[page.locality]) if page.locality else 0
        return miles, oracle.customers[customer].brand, customer

    return sorted(customers, key=precedence)


def with_rules_half_the_time(catalogue, draw):
    return replace(catalogue, rules=draw.choice([(), (), (RULES[0],), tuple(RULES)]))


@examples(60)
@given(catalogues(), SEEDS)
def test_p3_p4_a_full_list_is_every_customer_listed_nearest_first(catalogue, seed):
    catalogue = with_rules_half_the_time(catalogue, random.Random(seed))
    oracle = Oracle(catalogue)
    expected = {page: in_order(oracle, page, customers) for page, customers in oracle.full_lists.items()}
    assert served_lists(catalogue, catalogue, seed) == expected
    event(f"rules as code: {bool(catalogue.rules)}, a list over 8: {any(len(one) > 8 for one in expected.values())}")


def with_withdrawals(catalogue, draw):
    def seldom(*choices):
        return {draw.choice(choices)} if draw.random() < 0.15 else set()

    def of_branch(branch):
        is_hidden = branch.hide_address or draw.random() < 0.15
        return replace(branch, open=branch.open and draw.random() < 0.8, hide_address=is_hidden)

    directories = [None, *(row.key for row in catalogue.directories)]
    customers = [
        replace(
            row,
            active=row.active and draw.random() < 0.9,
            branches=tuple(map(of_branch, row.branches)),
            opt_outs=row.opt_outs | seldom(*((way, to) for way in ("inbound", "outbound") for to in directories)),
            excluded_keywords=row.excluded_keywords | seldom(*KEYS[PlainKeyword][:3]),
            excluded_localities=row.excluded_localities | seldom(*KEYS[PlainLocality][:3]),
        )
        for row in catalogue.customers
    ]
    return replace(catalogue, customers=tuple(customers))


@examples(60)
@given(catalogues(), SEEDS)
def test_withdrawals_leave_the_full_lists_of_a_fresh_build(before, seed):
    draw = random.Random(seed)
    before = with_rules_half_the_time(before, draw)
    after = with_withdrawals(before, draw)
    built, fresh = Oracle(before), Oracle(after)

    def still_stands(page, customer):
        """With rules as code, a listing stands on the branch that they judged. Only a build can ask about another."""
        judged = built.branch_shown(page.site, customer, page.locality).key
        unruled = (
            customer in fresh.customers
            and page.on(customer) in fresh.offered
            and fresh.p3_lists(page.site, page.on(customer))
        )
        return unruled and judged in {branch.key for branch in fresh.open_branches(customer)}

    for page, customers in served_lists(before, after, seed).items():
        if before.rules:
            assert sorted(customers) == sorted(one for one in built.full_lists[page] if still_stands(page, one))
        else:
            assert set(customers) == fresh.in_full_lists.get(page, set())
            # A hidden branch with no own town is measured from its nearest locality, which an exclusion moves.
            if all(
                fresh.customers[one].excluded_localities == built.customers[one].excluded_localities
                for one in customers
            ):
                assert customers == in_order(fresh, page, customers)
