"""A night that plans only parts of directories, in passes that split sites, ends where a rebuild would.

The other tests' catalogues are so small that every page is beside every change. These have long, sparse directories.
"""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from hypothesis import event, given
from hypothesis import strategies as st

from links.database.backends import backend_for
from links.database.graph import StoredSites
from links.errors import TooMuchRemoved
from links.graph import ids
from links.graph.entries import Entries
from links.models import Build, ContentRecord, Pointer
from links.nightly import passes
from links.nightly.build import BuildOptions
from links.nightly.guard import GUARDED_ABOVE_PAGES
from links.nightly.monitor import Monitor
from links.nightly.operations import build_links, rollback_links
from links.nightly.runner import Runner
from links.nightly.workload import Workload
from links.pagestore import page_store, values
from links.plan import between, counterparts, planner, shares, touched
from links.plan.digests import Faces
from links.plan.network import Network
from tests.links.properties.bridge import left_out_by, planned, snapshot_of, targets_by_page
from tests.links.properties.catalogues import (
    KEYS,
    SEEDS,
    PlainBranch,
    PlainCatalogue,
    PlainCustomer,
    PlainDirectory,
    PlainKeyword,
    PlainLocality,
    changed,
)
from tests.links.properties.effort import examples

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)

LOCALITIES = [f"t{number}" for number in range(60)]
KEYWORDS = [f"k{number}" for number in range(30)]
CUSTOMERS = [f"s{number}" for number in range(60)]
ONE_PROCESS = Runner(Monitor(), 1)


@pytest.fixture(autouse=True)
def larger_catalogues(monkeypatch):
    for kind, keys in ((PlainLocality, LOCALITIES), (PlainKeyword, KEYWORDS), (PlainCustomer, CUSTOMERS)):
        monkeypatch.setitem(KEYS, kind, keys)
    for module in (between, counterparts, touched):
        monkeypatch.setattr(module, "MEETINGS_AT_ONCE", 100)
    yield
    page_store().close()


def somewhere(draw):
    return 30 + draw.random(), -97 + draw.random()


def any_customer(key, draw):
    """Few keywords in many places, many in one place, or a rival for the page that a crowd competes for."""
    keywords, localities = draw.choice([(1, 25), (20, 1), (3, 4), (1, 1), (0, 0), (0, 0)])
    branch = PlainBranch("b2", somewhere(draw), localities=frozenset(draw.sample(LOCALITIES, localities) or ["t0"]))
    chosen = frozenset(draw.sample(KEYWORDS, keywords) or ["k0"])
    return PlainCustomer(key, (branch,), categories=frozenset(), keywords=chosen)


def sparse_catalogue(seed):
    draw = random.Random(seed)
    return PlainCatalogue(
        localities=tuple(PlainLocality(key, somewhere(draw)) for key in LOCALITIES),
        keywords=tuple(PlainKeyword(key, draw.choice("ab"), national=draw.random() < 0.1) for key in KEYWORDS),
        customers=tuple(any_customer(key, draw) for key in CUSTOMERS[: draw.choice([6, 15, 45])]),
        directories=(
            PlainDirectory("s18", national=True),
            PlainDirectory("s19", national=True, categories=frozenset("a")),
            PlainDirectory("s20", position=somewhere(draw), miles=40),
        ),
        links_per_page=draw.choice([8, 9, 14]),
    )


def with_phone(customer, phone):
    return replace(customer, branches=tuple(replace(branch, phone=phone) for branch in customer.branches))


def next_night(catalogue, seed):
    """One or two customers come, go, change all they offer or only their looks. On some nights any cell changes too."""
    draw, customers = random.Random(seed), list(catalogue.customers)
    happenings = ["new looks"] if draw.random() < 0.3 else ["comes", "goes", "changes"]
    for _ in range(draw.choice([1, 2])):
        index, happening = draw.randrange(len(customers)), draw.choice(happenings)
        if happening == "comes":
            customers.append(any_customer(CUSTOMERS[len(customers)], draw))
        elif happening == "goes":
            customers[index] = replace(customers[index], active=not customers[index].active)
        elif happening == "new looks":
            customers[index] = with_phone(customers[index], f"+1512555{draw.randrange(10_000):04}")
        else:
            customers[index] = any_customer(customers[index].key, draw)
    catalogue = replace(catalogue, customers=tuple(customers))
    return changed(catalogue, seed) if draw.random() < 0.5 else catalogue


class Nights:
    """Builds catalogues one after another, and checks each build against one whole plan."""

    def __init__(self, monkeypatch):
        page_store().clear()
        backend_for().empty(list(apps.get_app_config("links").get_models()))
        self.shares, self.planned = [], []
        self.expected = {}  # By build: each page's targets.
        monkeypatch.setattr("links.nightly.build.take_snapshot", lambda content: self.snapshot)
        monkeypatch.setattr("links.nightly.build.Workload", SimpleNamespace(of=self._noting_shares))
        monkeypatch.setattr(passes, "plan_pages", self._noting_pages)

    def _noting_shares(self, *arguments):
        found = Workload.of(*arguments)
        self.shares = [one.share for one in found.passes]
        return found

    def _noting_pages(self, pages, codes):
        self.planned += pages.network.page_ids(codes).tolist()
        return planner.plan_pages(pages, codes)

    def build(self, catalogue, repair=False):
        self.snapshot, self.shares, self.planned = snapshot_of(catalogue), [], []
        _, build = build_links(BuildOptions(force=True, repair=repair), ONE_PROCESS)

        network = Network(self.snapshot)
        whole = planner.plan(network, self.snapshot.sites.id)
        expected = whole.links.merge(Entries.of_lists(whole.links.page))
        stored = StoredSites(build.pk, self.snapshot.sites.id)
        assert targets_by_page(stored.entries()) == targets_by_page(expected)
        assert stored.digests.tolist() == Faces(network).digest_pages(expected).digest.tolist()
        assert (build.pages, build.links) == (len(whole.links), len(whole.links.target))
        reported = [(entry["directory"], entry["site"]) for entry in build.whole_report()["left_out"]]
        assert sorted(reported) == sorted(left_out_by(whole))

        self.expected[build.pk] = targets_by_page(expected)
        self._check_store(build.pk)
        if previous := Pointer.load().previous_id:
            self._check_store(previous)
        return build

    def _check_store(self, build):
        in_store = page_store().all_pages()
        records = zip(in_store.tolist(), page_store().get_pages(in_store), strict=True)
        served = {page: values.targets_at(record, build) for page, record in records}
        assert {page: list(to) for page, to in served.items() if to is not None} == self.expected[build]

    def share_of_site_planned(self, key):
        sites = self.snapshot.sites
        site = sites.id[(sites.key == key) & sites.is_directory]
        pages = planner.pages_of_sites(Network(self.snapshot), site).ids
        return np.isin(pages, self.planned).mean()


@pytest.mark.slow
@examples(12)
@given(SEEDS, st.lists(SEEDS, min_size=5, max_size=5, unique=True))
def test_a_night_equals_a_rebuild(monkeypatch, seed, changes):
    monkeypatch.setattr(shares, "WORK_PER_PASS", random.Random(seed).choice([1500, 1_000_000]))
    nights, catalogue = Nights(monkeypatch), sparse_catalogue(seed)
    nights.build(catalogue)
    for change in changes:
        catalogue = next_night(catalogue, change)
        nights.build(catalogue, repair=change % 11 == 1)
        for share in nights.shares:
            event(f"in part: {share.touched is not None}, split: {share.keywords != ids.ALL_KEYWORDS}")
            event(f"keeps its links: {share.keeps_links}")
        if change % 7 == 1 and nights.shares:
            rollback_links(ONE_PROCESS)


def with_a_newcomer(catalogue):
    branch = PlainBranch("b2", localities=frozenset(["t7"]))
    newcomer = PlainCustomer(CUSTOMERS[-1], (branch,), categories=frozenset(), keywords=frozenset(["k7"]))
    return replace(catalogue, customers=(*catalogue.customers, newcomer))


@pytest.fixture
def catalogue():
    """One national directory with 20 customers, each with 30 pages. None is in the town of the newcomer."""
    draw, sparse = random.Random(0), sparse_catalogue(0)
    customers = []
    for key in CUSTOMERS[:20]:
        branch = PlainBranch("b2", localities=frozenset(draw.sample(LOCALITIES[8:], 6)))
        customers.append(PlainCustomer(key, (branch,), frozenset(), frozenset(draw.sample(KEYWORDS, 5))))
    keywords = tuple(replace(keyword, national=False) for keyword in sparse.keywords)
    return replace(sparse, customers=tuple(customers), keywords=keywords, directories=sparse.directories[:1])


def test_one_new_customer_plans_a_small_part_of_its_directory(monkeypatch, catalogue):
    nights = Nights(monkeypatch)
    nights.build(catalogue)
    nights.build(with_a_newcomer(catalogue))
    assert 0 < nights.share_of_site_planned("s18") < 0.15


@pytest.mark.parametrize("work_per_pass", [1000, 1_000_000], ids=["split", "one pass"])
def test_a_new_phone_number_plans_no_page_of_a_directory(monkeypatch, catalogue, work_per_pass):
    monkeypatch.setattr(shares, "WORK_PER_PASS", work_per_pass)
    nights, (first, *others) = Nights(monkeypatch), catalogue.customers
    nights.build(catalogue)
    build = nights.build(replace(catalogue, customers=(with_phone(first, "+15125550100"), *others)))
    assert nights.share_of_site_planned("s18") == 0
    assert (build.status, build.link_rows_written) == ("published", 0)


@pytest.mark.parametrize(("model", "column"), [(ContentRecord, "content"), (Build, "snapshot")])
def test_a_directory_is_planned_whole_if_what_the_last_build_saved_is_damaged(monkeypatch, catalogue, model, column):
    nights = Nights(monkeypatch)
    nights.build(catalogue)
    model.objects.update(**{column: b"spoiled"})
    nights.build(with_a_newcomer(catalogue))
    assert nights.share_of_site_planned("s18") == 1


@pytest.mark.parametrize(
    ("table", "edit"), [("keywords", {"category": "c"}), ("localities", {"position": (31.5, -95.5)})]
)
def test_a_keyword_or_locality_that_moves_in_a_sites_order_takes_its_links_along(monkeypatch, catalogue, table, edit):
    nights = Nights(monkeypatch)
    nights.build(catalogue := with_a_newcomer(catalogue))
    rows = list(getattr(catalogue, table))
    rows[7] = replace(rows[7], **edit)
    assert nights.build(replace(catalogue, **{table: tuple(rows)})).links_removed


@pytest.mark.parametrize("along", ["keywords", "localities"])
def test_a_new_page_reaches_the_furthest_page_that_links_to_it(monkeypatch, along):
    """The last page of a line has neighbours on one side only, so its links reach furthest."""
    line = [f"{along[0]}{number:02}" for number in range(60)]  # They tie on all else, and so are ordered by key.
    monkeypatch.setitem(KEYS, PlainKeyword if along == "keywords" else PlainLocality, line)
    gap = line[-13]  # Twelve steps from the last, which has 14 slots less one customer and its ring link.

    def customer(key, some):
        keywords, localities = (some, ["t0"]) if along == "keywords" else (["k0"], some)
        return PlainCustomer(
            key, (PlainBranch("b2", localities=frozenset(localities)),), frozenset(), frozenset(keywords)
        )

    keywords, localities = (line, ["t0"]) if along == "keywords" else (["k0"], line)
    catalogue = PlainCatalogue(
        localities=tuple(map(PlainLocality, localities)),
        keywords=tuple(map(PlainKeyword, keywords)),
        customers=(customer("s0", set(line) - {gap}),),
        directories=(PlainDirectory("s18", national=True),),
    )
    nights = Nights(monkeypatch)
    nights.build(catalogue)
    nights.build(replace(catalogue, customers=(*catalogue.customers, customer("s1", [gap]))))
    assert any(share.touched is not None for share in nights.shares)


def test_an_unlisted_customer_links_to_the_page_that_a_newcomer_gives_a_directory(monkeypatch, catalogue):
    *others, newcomer = with_a_newcomer(catalogue).customers
    unlisted = replace(newcomer, key=CUSTOMERS[-2], opt_outs=frozenset([("inbound", None)]))
    nights = Nights(monkeypatch)
    nights.build(replace(catalogue, customers=(*others, unlisted)))
    build = nights.build(replace(catalogue, customers=(*others, unlisted, newcomer)))
    assert build.pages_added == 2  # The newcomer's and the directory's.


def test_the_guard_surveys_a_night_only_if_it_could_object(monkeypatch, catalogue):
    def phases_of(catalogue):
        nights.snapshot, monitor = snapshot_of(catalogue), Monitor()
        build_links(runner=Runner(monitor, 1))
        return monitor.phase_seconds

    nights = Nights(monkeypatch)
    assert nights.build(catalogue).pages > GUARDED_ABOVE_PAGES
    assert "plan" not in phases_of(with_a_newcomer(catalogue))
    with pytest.raises(TooMuchRemoved):
        phases_of(replace(catalogue, customers=catalogue.customers[8:]))
    assert "plan" in phases_of(replace(catalogue, customers=catalogue.customers[3:]))


def test_a_site_too_large_for_one_pass_is_split_by_keyword(monkeypatch, catalogue):
    monkeypatch.setattr(shares, "WORK_PER_PASS", 3000)
    nights = Nights(monkeypatch)
    nights.build(catalogue)
    parts = [share.keywords for share in nights.shares if share.keywords != ids.ALL_KEYWORDS]
    assert len(parts) >= 3
    assert [part.start for part in parts] == [0, *(part.stop for part in parts[:-1])]
    assert len(nights.planned) == len(set(nights.planned))

    paused = replace(catalogue.directories[0], active=False)
    assert nights.build(replace(catalogue, directories=(paused,))).pages_removed > 400
    assert sum(share.keywords != ids.ALL_KEYWORDS for share in nights.shares) >= 2


def test_passes_shrink_where_many_compete_for_each_page(monkeypatch):
    """Customers' links are bounded in number, but the candidates for them grow with the directories."""
    monkeypatch.setattr(shares, "WORK_PER_PASS", 1000)
    monkeypatch.setitem(KEYS, PlainDirectory, [f"d{number}" for number in range(35)])

    def customers_passes(directories):
        catalogue = PlainCatalogue(
            localities=(PlainLocality("t0"),),
            keywords=(PlainKeyword("k0"),),
            customers=tuple(map(PlainCustomer, CUSTOMERS)),
            directories=tuple(map(PlainDirectory, KEYS[PlainDirectory][:directories])),
        )
        network = Network(snapshot_of(catalogue))
        customers = np.sort(network.sites.id[~network.sites.is_directory])
        return len(shares.shares_of(network, customers, np.zeros(len(customers), np.int64)))

    assert (customers_passes(1), customers_passes(35)) == (1, 6)


def test_small_directories_get_the_same_links_to_each_other_in_batches(monkeypatch):
    catalogue = PlainCatalogue(
        localities=(PlainLocality("t0"),),
        keywords=(PlainKeyword("k0"), PlainKeyword("k1", "b")),
        customers=(PlainCustomer("s0", categories=frozenset("ab")),),
        directories=tuple(
            PlainDirectory(key, categories=frozenset("ab"[: 1 + number % 2]))
            for number, key in enumerate(KEYS[PlainDirectory])
        ),
    )
    monkeypatch.setattr(between, "MEETINGS_AT_ONCE", 1000)
    at_once, _ = planned(catalogue)
    monkeypatch.setattr(between, "MEETINGS_AT_ONCE", 30)
    assert planned(catalogue)[0] == at_once
    assert max(map(len, at_once.values())) == 13  # The customer, the ring and the 11 other directories.
