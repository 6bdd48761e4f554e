import json
from datetime import timedelta

import pytest
from django.core import mail
from django.core.management import CommandError
from django.db import IntegrityError
from django.utils import timezone

from directories.models import Customer, OptOut
from links.errors import Refusal, TooMuchRemoved
from links.graph import ids
from links.models import Build, Link, Page, PastLink, PastPage, Pointer
from links.nightly import build as nightly
from links.nightly.lock import exclusively
from links.pagestore import page_store
from links.pagestore.base import dictionary_name
from links.plan import planner
from links.preview.dry_run import preview
from tests.factories import CustomerFactory, KeywordFactory, LocalityFactory
from tests.links.published import command_output, exported, served

pytestmark = pytest.mark.django_db(databases="__all__")

CAST_PAGES = 10 + 10 + 3 + 4 + 12 + 16  # Acme, Bolt, Crest, Dune, the Austin Guide, the Home Directory.


def stored():
    store = page_store()
    pages = store.all_pages()
    tables = [sorted(model.objects.values_list()) for model in (Link, Page, PastLink, PastPage)]
    return tables, pages.tolist(), store.get_pages(pages)


def quits(*customers):
    Customer.objects.filter(pk__in=[customer.pk for customer in customers]).update(status="quit")


def test_first_build_stores_and_serves_the_same_links(cast, build, either_store):
    record = build()
    assert (record.status, record.pages, record.pages_added) == ("published", CAST_PAGES, CAST_PAGES)
    assert record.links == record.links_added == Link.objects.count()
    assert len(served()) == CAST_PAGES
    assert served() == exported()


def test_each_run_is_recorded_with_its_times_and_memory(cast, build):
    build()
    record = Build.objects.get()
    assert {"snapshot", "network", "write", "flip"} <= set(record.phase_seconds)
    assert record.peak_memory > 10_000_000
    assert record.started_at < record.published_at < record.finished_at
    assert record.passes_written == record.passes == 1


def test_json_is_one_object_with_the_promised_keys(cast, build):
    result = json.loads(command_output("build_links", "--json"))
    assert {"build", "pages", "links", "links_added", "links_removed", "pages_published", "seconds"} <= set(result)
    assert (result["build"], result["pages"]) == (Pointer.load().published_id, CAST_PAGES)


def test_a_night_with_no_change_writes_nothing(cast, build, either_store):
    first, before = build(), stored()
    night = build()
    assert (night.status, night.pages, night.links) == ("unchanged", first.pages, first.links)
    assert (night.link_rows_written, night.pages_published) == (0, 0)
    assert stored() == before
    assert Pointer.load().published == first


def test_a_night_counts_exactly_the_links_it_adds_and_removes(cast, build, either_store):
    build()
    before = {(source, target) for source, targets in exported().items() for target in targets}
    quits(cast.dune)
    CustomerFactory(categories=["roofing"])
    night = build()
    after = {(source, target) for source, targets in exported().items() for target in targets}
    assert (night.links_added, night.links_removed) == (len(after - before), len(before - after))
    assert (night.pages_added, night.pages_removed) == (3, 4 + 3)
    assert night.links == len(after) == Link.objects.count()
    assert served() == exported()


def test_a_night_plans_only_the_sites_whose_inputs_moved(cast, build, monkeypatch):
    build()
    planned = []
    monkeypatch.setattr(
        "links.nightly.passes.pages_of_sites",
        lambda net, sites: planned.extend(sites) or planner.pages_of_sites(net, sites),
    )
    quits(cast.dune)
    build()
    assert cast.dune.pk in planned
    assert not {cast.acme.pk, cast.bolt.pk, cast.crest.pk} & set(planned)


def test_a_new_domain_keeps_every_link_and_rewrites_no_row(cast, build, either_store):
    build()
    before, rows = command_output("export_links"), sorted(Link.objects.values_list())
    Customer.objects.filter(pk=cast.acme.pk).update(domain="acme2.example")
    night = build()
    assert (night.links_added, night.links_removed, night.link_rows_written, night.pages_published) == (0, 0, 0, 0)
    assert sorted(Link.objects.values_list()) == rows
    assert command_output("export_links") == before.replace("//acme.example/", "//acme2.example/")
    assert served() == exported()


def test_only_pages_that_look_different_count_as_changed(cast, build):
    first = build()
    Customer.objects.filter(pk=cast.crest.pk).update(name="Crest & Sons")
    night = build()
    changed = Page.objects.filter(changed_in=night.pk).values_list("id", flat=True)
    assert {ids.site_of(page) for page in changed} == {cast.crest.pk, cast.local.pk, cast.national.pk}
    assert {ids.keyword_of(page) for page in changed} == {0, cast.roofer.pk}
    assert Page.objects.filter(changed_in=first.pk).count() == Page.objects.count() - len(changed)


def test_a_dry_run_counts_what_a_build_then_does_and_writes_nothing(cast, build, either_store):
    build()
    quits(cast.dune)
    before = stored()
    dry = preview().run
    assert stored() == before
    assert Build.objects.count() == 1
    real = build()
    names = ["pages", "links", "links_added", "links_removed", "pages_published"]
    assert [getattr(dry, name) for name in names] == [getattr(real, name) for name in names]
    assert dry.links_removed > 0


def test_changes_too_large_to_keep_in_memory_are_planned_again(cast, build, monkeypatch):
    monkeypatch.setattr("links.nightly.guard.GUARDED_ABOVE_PAGES", 0)
    monkeypatch.setattr(nightly, "TARGETS_KEPT", 0)
    build()
    quits(cast.dune)
    assert build().pages == len(served()) == CAST_PAGES - 7


def test_an_opt_out_counts_only_between_its_dates(cast, build):
    today, day = timezone.localdate(), timedelta(1)
    OptOut.objects.create(customer=cast.acme, starts_on=today + day)
    OptOut.objects.create(customer=cast.bolt, ends_on=today - day)
    OptOut.objects.create(customer=cast.dune, starts_on=today, ends_on=today)
    build()
    linked = {
        target.split("/")[2] for source, targets in exported().items() if "home-d" in source for target in targets
    }
    assert linked == {"acme.example", "bolt.example", "crest.example", "austin-guide.example", "home-directory.example"}


class TestGuard:
    @pytest.fixture
    def customers(self, build, settings):
        """Ten customers with 110 pages each."""
        settings.ADMINS = [("Operations", "operations@company.example")]
        LocalityFactory.create_batch(10)
        customers = CustomerFactory.create_batch(10, keywords=KeywordFactory.create_batch(11))
        assert build().pages == 1100
        return customers

    def test_a_fifth_may_go(self, customers, build):
        quits(*customers[:2])
        assert build().pages == 880

    def test_more_stops_the_build_before_it_writes_unless_forced(self, customers, build):
        quits(*customers[:3])
        before = stored()
        with pytest.raises(TooMuchRemoved, match=r"330 of the 1,100 published pages \(30.0%\).*--force"):
            build()
        assert stored() == before
        assert Build.objects.latest("pk").status == "refused"
        assert "330 of the 1,100" in mail.outbox[0].body
        assert build(force=True).pages == 770

    def test_links_are_guarded_too(self, customers, build, settings):
        settings.LINKS_PER_PAGE = 8
        with pytest.raises(TooMuchRemoved, match="published links"):
            build()

    def test_a_dry_run_shows_the_counts_and_says_that_a_build_would_stop(self, customers):
        quits(*customers[:3])
        output = command_output("build_links", "--dry-run")
        assert "330 removed" in output
        assert "--force" in output
        assert not mail.outbox

    def test_a_small_graph_is_not_guarded(self, cast, build):
        build()
        quits(cast.acme, cast.bolt, cast.crest, cast.dune)
        assert build().pages == 0


class TestRollback:
    def test_serves_the_previous_build_once(self, cast, build, either_store):
        build()
        before = exported()
        CustomerFactory(categories=["plumbing"], latitude=32.7, longitude=-96.8)
        quits(cast.crest)
        build()
        after = exported()
        command_output("rollback_links")
        assert served() == exported() == before != after
        with pytest.raises(CommandError, match="no earlier build"):
            command_output("rollback_links")
        build()
        assert served() == exported() == after

    def test_what_it_undid_does_not_surface_in_the_next_build(self, cast, build, either_store):
        build()
        before = exported()
        newcomer = CustomerFactory(categories=["plumbing"])
        build()
        command_output("rollback_links")
        quits(newcomer)
        night = build()
        assert (night.links_added, night.links_removed) == (0, 0)
        assert served() == exported() == before
        assert not Page.objects.filter(site=newcomer.pk).exists()

    def test_is_refused_before_a_second_build(self, cast, build):
        build()
        build()
        with pytest.raises(CommandError, match="no earlier build"):
            command_output("rollback_links")


class TestRefill:
    def test_a_quiet_night_refills_an_emptied_store_with_both_builds(self, cast, build, either_store):
        build()
        before = exported()
        quits(cast.dune)
        build()
        page_store().clear()
        assert build().pages_published > CAST_PAGES
        assert served() == exported()
        command_output("rollback_links")
        assert served() == before

    def test_a_store_emptied_before_the_flip_is_refilled(self, cast, build, either_store, monkeypatch):
        build()
        quits(cast.dune)
        monkeypatch.setattr(nightly, "publish_withdrawn", page_store().clear)
        build()
        assert len(served()) == CAST_PAGES - 7

    def test_the_command_restores_a_lost_key(self, cast, build, either_store):
        build()
        page_store().delete_pages(page_store().all_pages()[:5])
        command_output("refill_links")
        assert served() == exported()


def test_what_only_older_builds_need_is_dropped(cast, build, either_store):
    first = build()
    quits(cast.dune)
    build()
    KeywordFactory()
    build()
    assert not PastPage.objects.exists()
    assert not PastLink.objects.exists()
    assert page_store().all_pages().tolist() == sorted(Page.objects.values_list("id", flat=True))
    assert page_store().get(dictionary_name(first.pk)) == [None]
    assert not Build.objects.get(pk=first.pk).snapshot


def test_a_second_command_is_told_who_holds_the_lock(cast, build):
    with exclusively("build_links"), pytest.raises(CommandError, match=r"held by build_links \(process \d+ on "):
        command_output("build_links")
    assert build().status == "published"


def test_an_empty_catalogue_builds(build, either_store):
    record = build()
    assert (record.status, record.pages, record.links) == ("published", 0, 0)
    assert served() == exported() == {}


def test_the_report_names_a_customer_with_no_keywords_and_one_far_from_anywhere(cast, build):
    CustomerFactory(key="idle", name="Idle Co")
    CustomerFactory(key="far", name="Far Co", latitude=30.08, longitude=-102.86, categories=["roofing"])
    for _ in ("the build", "a quiet night"):
        output = command_output("build_links")
        assert "Idle Co (idle.example, id idle): it has no keywords" in output
        assert "Far Co (far.example, id far): the nearest, Buda, TX, is 300 miles away" in output


def test_a_site_past_the_limit_is_refused(cast, build, monkeypatch):
    monkeypatch.setattr(planner, "MAX_SITE_PAGES", 26)
    with pytest.raises(Refusal, match=r"home-directory\.example would be built from 27 customer pages"):
        build()


@pytest.mark.parametrize("factory", [LocalityFactory, KeywordFactory, CustomerFactory])
def test_the_catalogue_refuses_a_row_id_that_a_page_id_cannot_hold(factory):
    with pytest.raises(IntegrityError):
        factory(id=ids.MAX_SITE + 1 if factory is CustomerFactory else ids.LIST)
