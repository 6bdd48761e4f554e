"""The planner, and then the verifier, against the naive oracle."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, event, given
from hypothesis import strategies as st

from links.graph import ids
from links.graph.entries import Entries
from links.plan.network import Network
from links.plan.planner import plan
from links.verify.expected import Expected
from links.verify.findings import Findings
from links.verify.graph import Graph, WholeSites
from links.verify.link_rules import LinkChecks
from links.verify.page_rules import check_pages
from links.verify.pairs import between, pair
from tests.links.properties.bridge import Names, left_out_by, planned, snapshot_of, targets_by_page
from tests.links.properties.catalogues import catalogues
from tests.links.properties.effort import examples
from tests.links.properties.oracle import Oracle


@examples(150)
@given(catalogues())
def test_the_plan_obeys_p1_to_p4_and_l1_to_l9(catalogue):
    graph, left_out = planned(catalogue)
    event(f"pages: {'none' if not graph else 'under 30' if len(graph) < 30 else '30 or more'}")
    hostings = {("customer", row.key): row.hosting for row in catalogue.customers}
    for hosting in {hostings.get(target.site) for targets in graph.values() for target in targets} - {None}:
        event(f"a link to a customer with hosting: {hosting}")
    event(f"someone left out: {bool(left_out)}")
    assert Oracle(catalogue).breaches(graph, left_out) == set()


def served_by_branch(network):
    served = defaultdict(list)
    for branch, locality in zip(network.served.branch.tolist(), network.served.locality.tolist(), strict=True):
        served[branch].append(locality)
    return served


@examples(60)
@given(catalogues())
def test_p1_own_towns_cost_a_branch_at_most_its_last_locality_and_only_at_the_limit(catalogue):
    off, on = (Network(snapshot_of(replace(catalogue, own_towns=switch))) for switch in (False, True))
    after = served_by_branch(on)
    for branch, before in served_by_branch(off).items():
        gained, lost = set(after[branch]) - set(before), set(before) - set(after[branch])
        assert gained <= {on.own_town[branch]}
        is_full = len(before) == catalogue.localities_per_customer
        assert lost == ({before[-1]} if gained and is_full else set())
        if gained:
            event(f"a branch gains its own town and loses {len(lost)}")


def verifier_says(snapshot, links, left_out):
    expected, findings = Expected(snapshot), Findings()
    pages = np.array(sorted(links), np.int64)
    counts = np.array([len(links[page]) for page in sorted(links)], np.int64)
    targets = np.array([target for page in sorted(links) for target in links[page]], np.int64)
    check_pages(expected, expected.pages_between(0, ids.home_of(ids.MAX_SITE)), pages, findings)
    named = np.array(sorted(pair(*two) for two in left_out), np.int64)
    sites, rows = WholeSites(expected, pages), Entries(pages, counts, targets).rows()
    checks = LinkChecks(sites, named, findings)
    for stretch in np.array_split(pages, 3):  # Cut with no regard to sites or keywords.
        if len(stretch):
            ends = stretch[0], stretch[-1]
            checks.check(Graph(sites, between(pages, *ends), rows.take(between(rows.source, *ends))))
    checks.finish()
    return set(findings.rules())


def spoil(links, pages, draw):
    """Change one page's links: drop one, swap two, or point one at another of `pages`."""
    page = draw(st.sampled_from([page for page in links if links[page]]))
    targets = list(links[page])
    one, other = (draw(st.integers(0, len(targets) - 1)) for _ in range(2))
    match draw(st.sampled_from(["twin", "same site", "anywhere", "swap", "drop"])):
        case "drop":
            del targets[one]
        case "swap":
            targets[one], targets[other] = targets[other], targets[one]
        case "twin":
            twins = [found for found in pages if found & ids.SITE_SPAN == page & ids.SITE_SPAN]
            targets[one] = draw(st.sampled_from(twins))
        case "same site":
            targets[one] = draw(st.sampled_from([p for p in pages if ids.site_of(p) == ids.site_of(targets[one])]))
        case "anywhere":
            targets[one] = draw(st.sampled_from(pages))
    return {**links, page: targets}


@pytest.mark.slow
@examples(60)
@given(catalogues(), st.data())
def test_the_verifier_names_the_rules_that_the_oracle_names(catalogue, data):
    snapshot, oracle = snapshot_of(catalogue), Oracle(catalogue)
    names, result = Names(snapshot), plan(Network(snapshot), snapshot.sites.id)
    links = targets_by_page(result.links)
    assert verifier_says(snapshot, links, left_out_by(result)) == set()
    assert Expected(snapshot).service.published_is_right(Network(snapshot).snapshot_to_publish())
    assume(any(links.values()))
    pages = sorted({*links, *Expected(snapshot).customer_pages.tolist()})  # With those that listings would have.
    for _ in range(3):
        spoiled = spoil(links, pages, data.draw)
        broken = {rule for rule, _ in oracle.breaches(names.graph(spoiled), names.pairs(left_out_by(result)))}
        for rule in broken:
            event(rule)
        assert verifier_says(snapshot, spoiled, left_out_by(result)) == broken
