"""Whatever happened before, a build stores and serves what one fresh build would, and readers see one build."""

import csv
import io
from contextlib import suppress
from dataclasses import replace
from functools import cache

import pytest
from django.apps import apps
from django.core.management import call_command
from hypothesis import event, given
from hypothesis import strategies as st

from directories import models
from links.database.backends import backend_for
from links.database.content import saved_digests
from links.database.graph import StoredSites
from links.errors import Refusal
from links.graph import ids
from links.graph.content import unpack_digests
from links.graph.dictionary import Dictionary
from links.graph.snapshot import Snapshot
from links.models import Link, Page, Pointer
from links.nightly.build import BuildOptions
from links.nightly.monitor import Monitor
from links.nightly.operations import build_links, refill_links, rollback_links
from links.nightly.runner import Runner
from links.pagestore import page_store, values
from links.pagestore.base import POINTER, StoreEmptied, dictionary_name
from links.pagestore.withdrawn import publish_withdrawn
from links.plan import shares
from links.verify import store as store_checks
from links.verify.run import verify_links
from tests.links.properties import addresses, profiles, texts
from tests.links.properties.bridge import Database, Names, planned
from tests.links.properties.catalogues import (
    BRANCH_EVENTS,
    GRID,
    SEEDS,
    PlainBranch,
    PlainCatalogue,
    PlainCustomer,
    PlainDirectory,
    PlainKeyword,
    PlainLocality,
    PlainProfile,
    catalogues,
    changed,
    with_a_branch_changed,
    with_hosting_changed,
)
from tests.links.properties.effort import examples
from tests.links.properties.faults import Crash, Saboteur
from tests.links.properties.oracle import Oracle
from tests.pages.helpers import get

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)

ONE_PROCESS = Runner(Monitor(), 1)
COMMANDS = {
    "build": lambda runner: build_links(BuildOptions(force=True), runner),
    "repair": lambda runner: build_links(BuildOptions(force=True, repair=True), runner),
    "rollback": rollback_links,
    "refill": refill_links,
}


@pytest.fixture(autouse=True)
def quick_and_in_several_passes(monkeypatch, either_store):
    monkeypatch.setattr(shares, "WORK_PER_PASS", 1500)
    monkeypatch.setattr(store_checks, "SETTLE_SECONDS", 0)
    yield
    page_store().close()


@cache
def graph_of(catalogue):
    return planned(catalogue)[0]


def url_of(page, catalogue):
    kind, key = page.site
    [row] = [row for row in (catalogue.customers if kind == "customer" else catalogue.directories) if row.key == key]
    domain = f"{row.brand}.{key}.{kind}.example"
    home = addresses.pages_url(row, domain) or f"https://{domain}/"
    return f"{home}{page.keyword}/{page.locality}".rstrip("/") + "/"


oracle_of = cache(Oracle)


def listing_link(oracle, page, target):
    return oracle.listing_link(target.site, oracle.branch_shown(page.site, target.site, page.locality))


def exported():
    out = io.StringIO()
    call_command("export_links", stdout=out)
    return list(csv.reader(io.StringIO(out.getvalue())))[1:]


class SimulatedInstallation:
    """An empty installation, with a model of which catalogue each of its builds was made from."""

    def __init__(self, settings, catalogue):
        page_store().clear()
        backend_for().empty(list(apps.get_app_config("links").get_models()))
        for model in (models.Text, models.Branch, models.Site, models.Keyword, models.Locality, models.Category):
            model.objects.all().delete()
        self.database = Database(settings)
        self.built_from, self.published, self.previous = {}, None, None
        self.dates = {}  # By build: the build that last changed each page, as it was when first published.
        self.may_be_empty = True  # The store, until something has been published to it.
        self.change_to(catalogue)

    def change_to(self, catalogue):
        self.catalogue = catalogue
        self.database.save(catalogue)
        publish_withdrawn()

    def empty_the_store(self):
        page_store().clear()
        self.may_be_empty = True

    def run(self, command, fault=None, when=None, workers=1):
        """Run a command, perhaps to a bad end, and check what everyone sees during and after it."""
        before = self.published
        saboteur = Saboteur(fault, when, self.check_readers if workers == 1 else lambda: None)
        self.may_be_empty |= fault == "empty"
        if (command == "rollback" and not self.previous) or (command == "refill" and not before):
            with pytest.raises(Refusal):
                COMMANDS[command](ONE_PROCESS)
            return saboteur
        with saboteur.at_work(), suppress(*([Crash, StoreEmptied] if fault else [])):
            COMMANDS[command](Runner(Monitor(), workers))

        now = Pointer.load().published_id
        if now != before and command == "rollback":
            assert now == self.previous
            self.published, self.previous = now, None
        elif now != before:
            self.built_from[now] = self.catalogue
            self.published, self.previous = now, before
        if not saboteur.struck:
            self.may_be_empty = False
            assert self.check_readers() == now
            assert now != before or command != "rollback"
            if command in ("build", "repair"):
                assert graph_of(self.built_from[now]) == graph_of(self.catalogue)
                self.check_profiles(now, self.catalogue)
                self.check_texts(now, self.catalogue)
            self.check_texts(now, self.built_from[now])
        self.check_database()
        return saboteur

    def check_readers(self):
        """The store serves one build whole, and returns its number."""
        store = page_store()
        [pointer] = store.get(POINTER)
        if not pointer:
            assert self.may_be_empty
            return None
        number = int(pointer.split(b":")[0])
        assert number in self.built_from or number == Pointer.load().published_id
        names, keys = Names(Snapshot.unpack(store.get(dictionary_name(number))[0])), store.all_pages()
        keys = keys[~ids.is_list(keys)]
        seen = {
            key: values.targets_at(value, number)
            for key, value in zip(keys.tolist(), store.get_pages(keys), strict=True)
        }
        graph = names.graph({key: targets for key, targets in seen.items() if targets is not None})
        assert graph == graph_of(self.built_from.get(number, self.catalogue))
        self.check_profiles(number, self.built_from.get(number, self.catalogue))
        return number

    def check_profiles(self, build, catalogue):
        """The store alone has every text and image of a build's active sites."""
        store = page_store()
        dictionary = Dictionary(Snapshot.unpack(store.get(dictionary_name(build))[0]), store.read_content)
        sites = {(site.is_directory, site.key): site for site in dictionary.sites.values()}
        for row in (*catalogue.customers, *catalogue.directories):
            if row.active:
                site = sites[isinstance(row, PlainDirectory), row.key]
                assert profiles.shown(site, dictionary.content) == profiles.to_be_shown(row.profile)

    def check_texts(self, build, catalogue):
        """The store alone gives each page of a build its text."""
        store = page_store()
        snapshot = Snapshot.unpack(store.get(dictionary_name(build))[0])
        dictionary, names, keys = Dictionary(snapshot, store.read_content), Names(snapshot), store.all_pages()
        keys = keys[~ids.is_list(keys)]
        for key, value in zip(keys.tolist(), store.get_pages(keys), strict=True):
            if values.targets_at(value, build) is not None:
                assert dictionary.text(key) == texts.to_be_shown(catalogue, names.page(key))

    def check_dates(self):
        """No failure, recovery or later build that was rolled back changes a published build's `lastmod`."""
        with backend_for().reading():
            stored = StoredSites(self.published, Snapshot.unpack(Pointer.load().published.snapshot).sites.id)
            rows = stored.rows(stored.pages)
        dates = dict(zip(rows.id.tolist(), rows.changed_in.tolist(), strict=True))
        assert dates == self.dates.setdefault(self.published, dates)

    def check_database(self):
        """`export_links` and `verify_links` see the published build."""
        on_store = self.check_readers()
        if not self.published:
            return
        self.check_dates()
        catalogue = self.built_from[self.published]
        urls, oracle = {page: url_of(page, catalogue) for page in graph_of(catalogue)}, oracle_of(catalogue)
        assert sorted((source, int(position), target) for source, target, _, position in exported()) == sorted(
            (urls[page], position, urls.get(target) or listing_link(oracle, page, target))
            for page, targets in graph_of(catalogue).items()
            for position, target in enumerate(targets, 1)
        )
        assert verify_links(ONE_PROCESS).findings.rules() == ([] if on_store == self.published else ["store"])
        if on_store == self.published:
            self.check_addresses(urls)

    def check_addresses(self, urls):
        """Every address that a build has given a site's first local page leads to that page in one step."""
        for page in {page.site: page for page in sorted(urls, reverse=True) if page.locality}.values():
            status = get(urls[page]).status_code
            assert status in (200, 410)  # It may have been withdrawn since the build.
            earlier = {url_of(page, one) for one in self.built_from.values() if page in graph_of(one)}
            for url in earlier - {urls[page]}:
                answer = get(url)
                assert answer.get("Location") == urls[page] if status == 200 else answer.status_code == 410

    def outcome(self):
        """After a build, the tables themselves hold the graph: no undo record is needed to read it."""
        build = Pointer.load().published
        names, rows = Names(Snapshot.unpack(build.snapshot)), Link.objects.values_list("source", "position", "target")
        pages = Page.objects.values_list("id", "businesses", "face")
        homes = {
            names.sites[ids.site_of(page)]: face for page, _, face in pages if page == ids.home_of(ids.site_of(page))
        }
        assert page_store().all_content() == saved_digests()
        return {
            "homes": homes,
            # The full lists hold row ids, which a fresh installation numbers anew.
            "content": unpack_digests(build.content_digests) - set(Snapshot.unpack(build.snapshot).full_lists.record),
            "links": {(names.page(source), position, names.page(target)) for source, position, target in rows},
            "pages": {(names.page(page), *columns) for page, *columns in pages if not ids.is_list(page)},
            "totals": (build.pages, build.links, len(pages)),
            "report": {part: sorted((e["id"], e["cause"]) for e in entries) for part, entries in build.report.items()},
            "export": exported(),
        }


# About how many writes each command makes here, so that a fault seldom comes after the last.
MOST_WRITES = {"build": 50, "repair": 50, "rollback": 8, "refill": 13}
STEPS = st.tuples(
    st.lists(SEEDS, max_size=3),
    st.lists(st.tuples(st.sampled_from(BRANCH_EVENTS), SEEDS), max_size=3),
    st.lists(SEEDS, max_size=3),
    SEEDS,
    st.sampled_from(["build"] * 6 + ["rollback"] * 3 + ["repair", "refill"]),
    st.sampled_from([None, None, None, "kill", "kill", "error", "empty", "emptied before", "two workers"]),
    st.sampled_from(range(50)),
)


@pytest.mark.slow
@examples(8)
@given(catalogues(), SEEDS, st.lists(STEPS, min_size=4, max_size=9))
def test_l10_any_history_ends_as_one_fresh_build(settings, catalogue, profiles_seed, steps):
    catalogue = addresses.with_homes_changed(profiles.with_profiles(catalogue, profiles_seed), profiles_seed)
    installation = SimulatedInstallation(settings, catalogue)
    for changes, branch_changes, profile_changes, texts_seed, command, mishap, when in steps:
        for change in changes:
            catalogue = changed(catalogue, change)
        for what, seed in branch_changes:
            catalogue = with_a_branch_changed(catalogue, what, seed)
            event(f"a branch: {what}")
        for seed in changes[:2]:
            catalogue = with_hosting_changed(catalogue, seed)
        for seed in profile_changes:
            catalogue = profiles.with_a_profile_changed(catalogue, seed)
        catalogue = texts.with_texts_changed(catalogue, texts_seed)
        catalogue = addresses.with_homes_changed(catalogue, (texts_seed, when))
        installation.change_to(catalogue)
        when %= MOST_WRITES[command]
        if mishap == "emptied before":
            installation.empty_the_store()
        if mishap not in ("kill", "error", "empty"):
            installation.run(command, workers=2 if mishap == "two workers" else 1)
        elif installation.run(command, mishap, when).struck:
            event(f"{mishap} during {command}")
    installation.run("build")
    after_history = installation.outcome()

    fresh = SimulatedInstallation(settings, catalogue)
    fresh.run("build")
    assert after_history == fresh.outcome()


FAR = GRID[6]  # Outside the local directory's radius.
FIRST, SECOND, MOVED = PlainBranch("b2"), PlainBranch("b0", FAR), PlainBranch("b0", GRID[1], miles=0)
MONDAY = PlainCatalogue(
    localities=(PlainLocality("2"), PlainLocality("3", GRID[1]), PlainLocality("4", FAR)),
    keywords=(PlainKeyword("k0"), PlainKeyword("k1", national=True), PlainKeyword("k2", active=False)),
    customers=(
        PlainCustomer("s0", (FIRST, replace(SECOND, open=False)), profile=PlainProfile("Old", logo="red")),
        PlainCustomer("s1"),
        PlainCustomer("s2", active=False),
    ),
    directories=(PlainDirectory("s18"), PlainDirectory("s19", national=True)),
)
# On Tuesday s0 opens a second branch. On Wednesday that one moves, and its first closes.
# Its profile changes each day.
TUESDAY = replace(
    MONDAY,
    customers=(
        PlainCustomer("s0", (FIRST, SECOND), brand="b", profile=PlainProfile("New", photos=("green",))),
        PlainCustomer("s1", active=False),
        PlainCustomer("s2"),
    ),
)
WEDNESDAY = replace(
    MONDAY,
    keywords=(PlainKeyword("k0"), PlainKeyword("k1", active=False), PlainKeyword("k2")),
    customers=(
        PlainCustomer("s0", (replace(FIRST, open=False), MOVED), profile=PlainProfile("Old", "one")),
        *MONDAY.customers[1:],
    ),
)


@pytest.mark.slow
@pytest.mark.parametrize("command", [pytest.param("build", marks=pytest.mark.slow), "rollback"])
def test_a_kill_at_each_write_in_turn_is_survived(settings, command):
    """Random histories sample the writes; this takes every one. The catalogue changes before the next build."""
    installation, when = SimulatedInstallation(settings, MONDAY), 0
    while True:
        for catalogue in (MONDAY, TUESDAY):
            installation.change_to(catalogue)
            installation.run("build")
        installation.change_to(WEDNESDAY)
        if not installation.run(command, "kill", when).struck:
            break
        when += 1
    assert when > 5
