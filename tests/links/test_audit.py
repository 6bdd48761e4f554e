import csv
import io
from collections import Counter
from urllib.parse import urlsplit

import numpy as np
import pytest
from django.core.management import call_command

from directories.models import OptOut, Site
from links.graph import ids
from links.graph.entries import LinkRows
from links.nightly.build import NightlyBuild
from links.nightly.operations import rollback_links
from links.pagestore import page_store
from links.pagestore.base import POINTER
from links.plan import shares
from links.reports import editions
from links.reports.audit import report, rows, served
from links.reports.audit.measures import page_rank
from links.reports.audit.report import audit_of, measure_pages
from links.reports.audit.stored import SitePages
from tests.factories import CustomerFactory, LocalityFactory
from tests.links.admin.helpers import branch_of, save, text_of

database = pytest.mark.django_db(databases="__all__", transaction=True)


def shown_links():
    out = io.StringIO()
    call_command("export_links", "--shown", stdout=out)
    return {(row["source_url"], row["target_url"]) for row in csv.DictReader(io.StringIO(out.getvalue()))}


def host(url):
    return urlsplit(url).hostname


def table(site, name):
    build = editions.published()
    return list(rows.TABLES[name][1](audit_of(build, site.pk), build.dictionary))


def figures_of(audit):
    summary = audit.summary
    tables = [audit.pages, audit.changes, summary.partners, summary.keywords]
    return [*(list(table.tuples()) for table in tables), summary.shown_inside, audit.withdrawn, audit.noindex.tolist()]


def fresh_figures(*sites):
    """Audit these sites again. All else that the process keeps of the build stays."""
    build = editions.published()
    build.caches.pop(report._audit.__wrapped__, None)
    return [figures_of(audit_of(build, site.pk)) for site in sites]


@database
@pytest.mark.slow
def test_a_large_site_is_read_from_the_page_store_while_that_serves_the_build(either_store, cast, build, monkeypatch):
    build()
    save(cast.bolt, status="quit")
    build(force=True)
    from_database, read_in_sql, whole_site = fresh_figures(cast.local), [], served.from_database
    monkeypatch.setattr(served, "MOST_LINKS_FROM_DATABASE", 0)
    monkeypatch.setattr(served, "from_database", lambda *site: read_in_sql.append(site) or whole_site(*site))
    assert (fresh_figures(cast.local), len(read_in_sql)) == (from_database, 0)

    [pointer] = page_store().get(POINTER)
    page_store().put({POINTER: b"7:0:another"})
    assert (fresh_figures(cast.local), len(read_in_sql)) == (from_database, 1)
    page_store().put({POINTER: pointer})
    page_store().delete_pages(np.array([ids.pack(cast.local.pk, cast.plumber.pk, cast.austin.pk)]))
    assert (fresh_figures(cast.local), len(read_in_sql)) == (from_database, 2)


@database
@pytest.mark.slow
def test_a_large_site_is_audited_while_redis_is_down(use_redis, cast, build, monkeypatch):
    build()
    from_database = fresh_figures(cast.local)
    monkeypatch.setattr(served, "MOST_LINKS_FROM_DATABASE", 0)
    use_redis.stop()
    assert fresh_figures(cast.local) == from_database


@database
@pytest.mark.slow
def test_a_build_that_is_not_published_changes_no_audit(cast, build, monkeypatch):
    sites = cast.local, cast.national, cast.acme
    monkeypatch.setattr(shares, "WORK_PER_PASS", 1)  # So a site's keywords are written apart.
    build()
    CustomerFactory(categories=["roofing"])
    build()
    published = fresh_figures(*sites)

    # It adds pages to sites and whole sites, which leaves no row in the undo log, and replaces others.
    LocalityFactory(name="Manor", latitude=30.3, longitude=-97.7)
    CustomerFactory(categories=["plumbing"])
    with monkeypatch.context() as patch:
        patch.setattr(NightlyBuild, "_publish", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            build()
    assert fresh_figures(*sites) == published
    monkeypatch.setattr(served, "MOST_LINKS_FROM_DATABASE", 0)
    assert fresh_figures(*sites) == published


@database
def test_every_sites_audit_agrees_with_the_exported_links_of_two_builds(cast, build):
    CustomerFactory.create_batch(9, categories=["plumbing"])
    build()
    before = shown_links()
    save(cast.bolt, status="quit")
    save(branch_of(cast.dune), latitude=30.4, longitude=-97.7)
    CustomerFactory(categories=["plumbing"])
    build()
    after = shown_links()
    assert before - after
    assert after - before

    for site in Site.objects.all():

        def touches(link, domain=site.domain):
            return domain in map(host, link)

        changes = {(row.change, row.source_url, row.target_url) for row in table(site, "changes")}
        assert changes == {
            *(("gained", *link) for link in after - before if touches(link)),
            *(("lost", *link) for link in before - after if touches(link)),
        }
        inside = Counter(target for source, target in after if host(source) == host(target))
        outside = Counter(target for source, target in after if host(source) != host(target))
        pages = table(site, "pages")
        assert {row.url for row in pages} == {source for source, _ in after if host(source) == site.domain}
        for row in pages:
            assert (row.links_from_this_site, row.links_from_other_sites) == (inside[row.url], outside[row.url])
            assert (row.click_depth, row.orphan) == (row.url.count("/") - 3, "no")

        between = Counter((host(source), host(target)) for source, target in after)
        for row in table(site, "sites"):
            assert (row.links_from_it, row.links_to_it) == (
                between[row.domain, site.domain],
                between[site.domain, row.domain],
            )
            assert row.lost == sum({site.domain, row.domain} == set(map(host, link)) for link in before - after)
    assert [(row.links_to_it, row.lost > 0) for row in table(cast.local, "sites") if row.name == cast.bolt.name] == [
        (0, True)
    ]


@database
def test_after_a_rollback_the_audit_is_of_the_build_that_is_served(cast, build):
    build()
    first = table(cast.local, "pages")
    save(cast.bolt, status="quit")
    build()
    assert table(cast.local, "pages") != first
    rollback_links()
    save(cast.bolt, status="active")
    assert table(cast.local, "pages") == first
    assert table(cast.local, "changes") == []


@database
def test_a_withdrawal_at_the_other_end_leaves_the_audit_at_once(cast, build, admin_client):
    def links_with_acme():
        [row] = [row for row in table(cast.local, "sites") if row.name == cast.acme.name]
        return row.links_from_it, row.links_to_it

    build()
    assert links_with_acme() == (9, 9)
    save(OptOut(customer=cast.acme, direction="inbound"))
    assert links_with_acme() == (9, 0)
    screen = admin_client.get(f"/admin/links/audit/{cast.local.pk}/", headers={"host": "localhost"})
    assert "9 links have been withdrawn since" in text_of(screen)


@database
def test_gains_and_losses_are_given_for_each_direction(cast, build, admin_client):
    rule = save(OptOut(customer=cast.acme, direction="outbound"))
    build()
    save(rule, direction="inbound")
    build()
    screen = text_of(admin_client.get(f"/admin/links/audit/{cast.acme.pk}/", headers={"host": "localhost"}))
    # Shown, spares, gained and lost: first of the links from the directory, then of those to it.
    assert "Austin Guide austin-guide.example 0 0 0 9 9 0 9 0" in screen
    assert "Links from other sites +0 −19" in screen


@database
def test_a_name_in_the_csv_is_not_a_formula(cast, build, admin_client):
    save(cast.acme, name="=1+1")
    record = build()
    response = admin_client.get(f"/admin/links/audit/{cast.local.pk}/sites.csv", headers={"host": "localhost"})
    assert f"austin-guide.example-build-{record.pk}-sites.csv" in response["Content-Disposition"]
    assert "'=1+1" in [row["name"] for row in csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))]


def test_l7_a_page_that_only_a_spare_links_to_is_an_orphan():
    a, b, c = pages = ids.pack(1, 1, np.arange(1, 4))
    own = LinkRows(np.array([a, a, b]), np.array([0, 8, 0]), np.array([b, c, a]))
    figures = measure_pages(SitePages(1, pages, own))
    assert figures.page[figures.is_orphan].tolist() == [c]


def test_page_rank_solves_its_equation():
    links = np.random.default_rng(1).random((30, 30)) < 0.15
    links[:3] = False  # Pages with no links pass their rank to all.
    step = np.where(links.any(axis=1)[:, None], links / np.maximum(links.sum(axis=1), 1)[:, None], 1 / 30)
    exact = np.linalg.solve(np.eye(30) - 0.85 * step.T, np.full(30, 0.15))
    assert page_rank(30, *np.nonzero(links)) == pytest.approx(exact, abs=1e-4)
