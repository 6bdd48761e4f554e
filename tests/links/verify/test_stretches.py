"""A large site is checked a stretch of pages at a time, and a dense city in batches, with the findings of the whole."""

import pytest
from django.db.models import F

from links.graph import ids
from links.models import Build, Link, Page
from links.nightly.monitor import Monitor
from links.nightly.runner import Runner
from links.verify import batches, run
from links.verify.expected import Expected
from links.verify.findings import Breach
from links.verify.link_rules import LinkChecks
from tests.factories import BranchFactory, CustomerFactory, DirectoryFactory
from tests.links.verify.test_breaches import add_page, drop_links, links_of, remove_pages, set_last_link, set_links

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]


def findings():
    return run.verify_links(Runner(Monitor(), 1)).findings


def test_stretches_of_one_page_find_what_whole_sites_do(network, build, monkeypatch):
    BranchFactory(customer=network.dune, service_miles=0)
    CustomerFactory.create_batch(9, keywords=[network.roofer], service_miles=0)
    report = build().report
    with monkeypatch.context() as patch:
        patch.setattr(run, "WORK_AT_ONCE", 1)
        patch.setattr(batches, "ROWS_AT_ONCE", 1)
        assert not findings().counts

    # Every rule that looks beyond one page, and rows that fall before, between and after a site's pages.
    page, orphan = network.page(network.acme, network.drains), network.page(network.acme)
    for link in Link.objects.filter(target=orphan, external=False):
        set_links(link.source, [target for target in links_of(link.source) if target != orphan])
    set_last_link(page, links_of(page)[3])
    for row in Page.objects.filter(site=network.local.pk):
        drop_links(row.id, network.bolt)
    drop_links(network.page(network.national), network.local)
    remove_pages(ids.home_of(network.crest.pk), network.page(network.national, place=network.dallas))
    add_page(network.page(network.local, place=network.dallas))
    for source in (0, ids.pack(0, network.plumber.pk, 5000), ids.SITE_SPAN):
        set_links(ids.pack(network.acme.pk, 0, 0) + source, [orphan])
    Page.objects.filter(site=network.dune.pk).update(businesses=F("businesses") + 1)
    named = {"directory": network.national.pk, "site": network.acme.pk}
    Build.objects.update(report={**report, "left_out": [*report["left_out"], named]})

    whole = findings()
    assert {"P3", "P4", "L4", "L5", "L6", "L7", "L8", "L9", "rows", "store"} <= set(whole.rules())
    assert whole.counts[Breach("L5", "a link starts from a page that does not exist")] == 3
    assert sum(breach.rule == "L9" for breach in whole.counts) == 2
    for work, rows in [(1, 1), (60, 7)]:
        monkeypatch.setattr(run, "WORK_AT_ONCE", work)
        monkeypatch.setattr(batches, "ROWS_AT_ONCE", rows)
        assert findings() == whole


def test_l8_a_directory_that_shares_no_customer_is_no_counterpart(network, build):
    other = DirectoryFactory(national=True)
    # Only Shy is listed there, and it is listed nowhere else.
    network.shy.opt_outs.all().delete()
    for directory in (network.local, network.national):
        network.shy.opt_outs.create(direction="inbound", directory=directory)
    for customer in (network.acme, network.bolt, network.mute):
        customer.opt_outs.create(direction="inbound", directory=other)
    build()
    assert not findings().counts

    page, counterpart = network.page(network.local), network.page(network.national)
    set_links(page, [network.page(other) if target == counterpart else target for target in links_of(page)])
    missed = Breach("L8", "a directory's page shows no directory of the other scope, though it could")
    assert findings().examples[missed] == [(page,)]


def test_a_dense_city_is_checked_in_bounded_pieces(cast, build, monkeypatch):
    CustomerFactory.create_batch(10, categories=["plumbing"])
    DirectoryFactory.create_batch(5)
    DirectoryFactory.create_batch(5, national=True)
    build()
    stretches, joins = [], []
    check, lists = LinkChecks.check, Expected.lists
    monkeypatch.setattr(LinkChecks, "check", lambda self, graph: (stretches.append(graph), check(self, graph)))
    monkeypatch.setattr(Expected, "lists", lambda self, *pairs: joins.append(len(pairs[0])) or lists(self, *pairs))
    monkeypatch.setattr(run, "WORK_AT_ONCE", 100)
    monkeypatch.setattr(batches, "ROWS_AT_ONCE", 20)

    assert not findings().counts
    assert max(len(graph.links) for graph in stretches) <= 100
    assert 0 < max(joins) <= 20
    # A page that shows its counterpart is not tried against all the other directories.
    assert sum(joins) <= 2 * stretches[0].expected.customers_listed.sum()
