"""What "Why?" says of the few pages that it plans must be what a whole build gives them."""

import random

import numpy as np
from hypothesis import event, given

from links.graph import ids
from links.graph.entries import SHOWN
from links.plan.planner import pages_of_sites, plan
from links.plan.slots import Reason
from links.plan.trace import trace_pages
from links.reports.editions import CatalogueView
from links.reports.explain.between import Pair, read_pair
from links.reports.explain.checks import Examiner
from links.reports.explain.pages import REASONS, checks_of_page, reasons_for
from tests.links.properties.bridge import left_out_by, snapshot_of, targets_by_page
from tests.links.properties.catalogues import SEEDS, catalogues
from tests.links.properties.effort import examples


class Built:
    """A catalogue as one whole pass plans it."""

    def __init__(self, catalogue):
        snapshot = snapshot_of(catalogue)
        self.view = CatalogueView(snapshot)
        self.network, self.sites = self.view.network, self.view.dictionary.sites
        result = plan(self.network, snapshot.sites.id)
        self.links, self.left_out = targets_by_page(result.links), left_out_by(result)
        self.pages = set(pages_of_sites(self.network, snapshot.sites.id).ids.tolist())
        self.pins = set(snapshot.pins.tuples())

    def pages_of(self, site):
        return [page for page in self.links if ids.site_of(page) == site]

    def possible_reasons(self, page, position):
        """Tell from a link's two ends and its place on the page, without the planner, which reasons fit it."""
        targets = self.links[page]
        target = targets[position]
        here, there = self.sites[ids.site_of(page)], self.sites[ids.site_of(target)]
        if there is here:
            if all(ids.site_of(earlier) != here.id for earlier in targets[:position]):
                return {Reason.RING}
            if ids.keyword_of(target) == ids.keyword_of(page):
                return {Reason.SAME_KEYWORD}
            return {Reason.SAME_LOCALITY if ids.locality_of(target) == ids.locality_of(page) else Reason.UNRELATED}
        if not here.is_directory:
            return {Reason.DIRECTORY}
        if not there.is_directory:
            return {Reason.PINNED} if (there.id, here.id) in self.pins else {Reason.RESERVED_PAGE, Reason.DRAW}
        if there.is_national == here.is_national or position >= SHOWN:
            return {Reason.OTHER_DIRECTORY}
        return {Reason.COUNTERPART, Reason.OTHER_DIRECTORY}


def has_a_way_out(check):
    """The forms of opt-outs and exclusions are looked up in the database, which these catalogues are not in."""
    return check.cause and (check.remedies or check.rule in ("L3", "Exclusion"))


def test_every_reason_has_words():
    assert set(REASONS) == set(Reason)


@examples(25)
@given(catalogues(), SEEDS)
def test_a_page_planned_alone_has_the_positions_and_reasons_of_the_whole_plan(catalogue, seed):
    built, draw = Built(catalogue), random.Random(seed)
    sites = sorted({ids.site_of(page) for page in built.links})
    for site in draw.sample(sites, min(len(sites), 4)):
        pages = built.pages_of(site)
        whole = trace_pages(built.network, site, np.array(pages))
        placed = whole.take(whole.position < catalogue.links_per_page)
        assert [(source, position, target) for source, target, position, *_ in placed.tuples()] == [
            (page, position, target) for page in pages for position, target in enumerate(built.links[page])
        ]
        for source, _, position, reason, _ in placed.tuples():
            assert reason in built.possible_reasons(source, position)
        for reason in set(placed.reason.tolist()):
            event(Reason(reason).name)

        page = draw.choice(pages)
        alone = trace_pages(built.network, site, np.array([page]))
        assert list(alone.tuples()) == list(whole.take(whole.source == page).tuples())
        assert reasons_for(built.view, page, built.links[page]) == [
            REASONS[reason] for reason in placed.reason[placed.source == page]
        ]


@examples(30)
@given(catalogues())
def test_l9_each_listed_customer_has_one_reserved_page_and_is_shown_there_or_reported(catalogue):
    built, left_out = Built(catalogue), []
    for directory in (site.id for site in built.sites.values() if site.is_directory):
        trace = trace_pages(built.network, directory, np.array(built.pages_of(directory), np.int64))
        customers = trace.take(np.isin(trace.reason, [Reason.PINNED, Reason.RESERVED_PAGE, Reason.DRAW]))
        reserved = trace.take(trace.is_reserved)
        assert sorted(ids.site_of(reserved.target)) == sorted(set(ids.site_of(customers.target)))
        in_order = list(zip(customers.source.tolist(), customers.reason.tolist(), strict=True))
        assert in_order == sorted(in_order)
        left_out += [(directory, ids.site_of(target)) for target in reserved.target[reserved.position >= SHOWN]]
    assert sorted(left_out) == sorted(built.left_out)


@examples(25)
@given(catalogues(), SEEDS)
def test_why_gives_a_link_between_two_sites_its_planned_position(catalogue, seed):
    built, draw = Built(catalogue), random.Random(seed)
    examiner = Examiner(built.view, is_today=False)
    links = [
        (page, position, built.sites[ids.site_of(page)], built.sites[ids.site_of(target)])
        for page, targets in built.links.items()
        for position, target in enumerate(targets)
        if built.sites[ids.site_of(page)].is_directory != built.sites[ids.site_of(target)].is_directory
    ]
    for page, position, here, there in draw.sample(links, min(len(links), 6)):
        customer, directory = (there, here) if here.is_directory else (here, there)
        pair = Pair(customer.id, directory.id, here.is_directory, ids.keyword_of(page), ids.locality_of(page))
        assert read_pair(pair, examiner).checks[-1].text.startswith(f"It is link {position + 1}, ")


@examples(40)
@given(catalogues(), SEEDS)
def test_why_allows_just_the_pages_and_links_that_are_planned_and_has_a_remedy_for_the_rest(catalogue, seed):
    built, draw = Built(catalogue), random.Random(seed)
    examiner, names = Examiner(built.view, is_today=False), built.view.dictionary
    customers = [site.id for site in built.sites.values() if not site.is_directory]
    directories = [site.id for site in built.sites.values() if site.is_directory]
    chains = [site for site in customers if len(names.branches.of(site).all) > 1]
    for _ in range(12):
        customer, keyword = (
            draw.choice(draw.choice([customers, chains or customers])),
            draw.choice(list(names.keywords)),
        )
        locality = draw.choice(list(names.localities) or [ids.NO_LOCALITY])
        if names.keywords[keyword].is_national:
            locality = ids.NO_LOCALITY
        page = ids.pack(customer, keyword, locality)
        checks = checks_of_page(page, examiner)
        assert all(check.passed for check in checks) == (page in built.pages)
        assert all(check.passed or has_a_way_out(check) for check in checks)
        if not directories:
            continue

        its_list = ids.LIST if locality != ids.NO_LOCALITY else locality  # A national keyword has none.
        place = draw.choice([(keyword, locality), (keyword, locality), (keyword, its_list), (0, ids.LIST)])
        pair = Pair(customer, draw.choice(directories), draw.random() < 0.5, *place)
        reading = read_pair(pair, examiner)
        stored = [
            source
            for source, targets in built.links.items()
            for target in targets
            if (ids.site_of(source), ids.site_of(target)) == pair.ends
            and pair.keyword in (0, ids.keyword_of(source))
            and pair.locality in (ids.LIST, ids.locality_of(source))
        ]
        assert reading.shown + reading.spare == len(stored)
        failures = [check for check in reading.checks if not check.passed]
        assert bool(failures) != bool(reading.shown)
        assert all(map(has_a_way_out, failures))
        assert catalogue.rules or "Code" not in [check.rule for check in failures]
        for check in failures:
            event(f"refused by {check.rule}")
