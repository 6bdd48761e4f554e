"""Whatever has been withdrawn or changed since the build, "Why?" and the audit say what visitors really get."""

import itertools
import random
import re
from collections import Counter

import pytest

from directories.models import Branch, Customer, Directory, Exclusion, Keyword, Locality, OptOut, Pin, Site
from links.graph import ids
from links.pagestore import page_store
from links.reports import editions
from links.reports.audit import rows, served
from links.reports.audit.report import audit_of
from links.reports.explain.answers import explain
from pages import reader
from tests.factories import BranchFactory, CustomerFactory, DirectoryFactory
from tests.links.admin.helpers import branch_of, save
from tests.links.test_audit import figures_of

pytestmark = [pytest.mark.django_db(databases="__all__", transaction=True), pytest.mark.slow]

CHAINS = ["c0", "c1", "c2", "dune"]
JARGON = re.compile(r"\b([LP]\d+|builds?|slots?|slugs?|spares?|localit\w+|pinned|catalogue|private)\b")


def served_links():
    """Every link that a page shows now, as the ids of its two ends."""
    answers = (reader.read(page) for page in page_store().all_pages().tolist() if not ids.is_list(page))
    return {(answer.page.id, target) for answer in answers if answer.page for target in answer.page.shown}


def change_something(draw, cast):
    customer, directory = (draw.choice(model.objects.order_by("id")) for model in (Customer, Directory))
    towns = [cast.austin, cast.buda, cast.round_rock]
    match draw.randrange(14):
        case 0:
            save(customer, status="quit")
        case 1 | 2:
            direction, where = draw.choice(OptOut.Direction.values), draw.choice([None, directory])
            save(OptOut(customer=customer, direction=direction, directory=where, reason="private"))
        case 3:
            for town in draw.sample(towns, draw.choice([1, 3])):
                save(Exclusion(customer=customer, locality=town))
        case 4:
            save(Exclusion(customer=customer, keyword=draw.choice([cast.plumber, cast.roofer])))
        case 5:
            save(branch_of(customer), latitude=30 + draw.random(), status="open")
            save(Customer.objects.get(pk=customer.pk), status="active")
        case 6:
            save(draw.choice([directory, cast.drains]), status=draw.choice(["paused", "active"]))
        case 7:
            Pin.objects.get_or_create(customer=customer, directory=directory)
            save(customer, weight=customer.weight + 1)
        case 8:
            save(customer, domain=f"new-{customer.domain}")
        case 9:
            save(CustomerFactory(key=f"new{Customer.objects.count()}", categories=["plumbing"]), weight=2)
        case _:
            branch = draw.choice(Branch.objects.filter(customer__key__in=CHAINS).order_by("id"))
            save(branch, status="closed" if branch.status == "open" else "open")


@pytest.fixture(params=range(3))
def history(request, cast, build):
    """Two builds with changes before each and after the second. Gives the links that the first one showed."""
    draw = random.Random(request.param)
    for number in range(3):
        DirectoryFactory(key=f"d{number}", latitude=30.1 + draw.random() / 2)
    for number in range(10):
        CustomerFactory(key=f"c{number}", categories=[draw.choice(["plumbing"] * 4 + ["roofing"])])
    for customer in Customer.objects.filter(key__in=CHAINS).order_by("id"):
        BranchFactory(customer=customer, city="Dallas", latitude=32.78, longitude=-96.8)
        BranchFactory(customer=customer, city="Round Rock", latitude=30.75, localities=[cast.round_rock, cast.dallas])
    for _ in range(3):
        change_something(draw, cast)
    build(force=True)
    first = served_links()
    save(cast.bolt, name="Bolt & Sons")
    for _ in range(3):
        change_something(draw, cast)
    build(force=True)
    for _ in range(9):
        change_something(draw, cast)
    for customer in Customer.objects.filter(key__in=CHAINS[:2]).order_by("id"):
        save(branch_of(customer), status="closed")
    return draw, first


def assert_can_be_read_to_a_customer(answer):
    assert len(re.findall(r"\.(?: |$)", answer.verdict)) in (1, 2), answer.verdict
    assert not JARGON.findall(answer.verdict), answer.verdict


def test_a_verdict_is_what_the_page_serves(history):
    draw, _ = history
    links, build = served_links(), editions.published()
    names = editions.today(build).dictionary
    places = [(0, ids.LIST)]
    for keyword in Keyword.objects.order_by("id"):
        if keyword.scope == "national":
            places.append((keyword.pk, ids.NO_LOCALITY))
        else:
            places += [(keyword.pk, town) for town in (ids.LIST, *(row.pk for row in Locality.objects.order_by("id")))]

    for site in Site.objects.order_by("id"):
        for place in (places[0], *draw.sample(places, 4)):
            url = names.url(ids.pack(site.pk, *place))
            answer = explain(url).page
            is_served = reader.find_url(url).status == 200
            assert answer.is_served == answer.verdict.startswith("This page is published") == is_served, url
            assert is_served or answer.remedies, url
            assert_can_be_read_to_a_customer(answer)

    pairs = list(itertools.product(Customer.objects.order_by("id"), Directory.objects.order_by("id")))
    for customer, directory in draw.sample(pairs, 40):
        keyword, locality = draw.choice([places[0], *places[:4], draw.choice(places)])
        url = names.url(ids.pack(directory.pk, keyword, locality))
        answers = explain(url, customer).links
        for answer, (here, there) in zip(answers, itertools.permutations([directory, customer]), strict=True):
            on_pages = [
                source
                for source, target in links
                if (ids.site_of(source), ids.site_of(target)) == (here.pk, there.pk)
                and keyword in (0, ids.keyword_of(source))
                and locality in (ids.LIST, ids.locality_of(source))
            ]
            claims_a_link = bool(re.search(f"(?<!no longer) links to {there.name}", answer.verdict.partition(". ")[0]))
            assert answer.is_shown == claims_a_link == bool(on_pages), (url, answer.verdict)
            assert on_pages or answer.remedies, (url, answer.verdict)
            assert_can_be_read_to_a_customer(answer)
            if on_pages and locality == ids.LIST:
                assert f"from {len(on_pages)} page" in answer.verdict
            if counted := re.search(r"shows (\d+) of", answer.verdict):
                page = ids.pack(here.pk, keyword, locality)
                others = [names.sites[ids.site_of(target)] for source, target in links if source == page]
                assert int(counted[1]) == sum(other.is_directory == (there is directory) for other in others)
            linking = {source for source, target in links if ids.site_of(target) == there.pk}
            assert set(answer.elsewhere) <= set(map(build.dictionary.url, linking))


def test_an_audit_counts_what_the_pages_serve(history, monkeypatch):
    _, first = history
    links, build = served_links(), editions.published()
    names = build.dictionary

    def between_sites(links):
        return Counter((ids.site_of(source), ids.site_of(target)) for source, target in links)

    now, gained, lost = map(between_sites, (links, links - first, first - links))
    for site in names.sites:
        audit = audit_of(build, site)
        with monkeypatch.context() as as_if_large:
            as_if_large.setattr(served, "MOST_LINKS_FROM_DATABASE", 0)
            build.caches.clear()
            assert figures_of(audit_of(build, site)) == figures_of(audit)
        assert set(audit.pages.page.tolist()) == {
            page
            for page in page_store().all_pages().tolist()
            if ids.site_of(page) == site and not ids.is_list(page) and reader.read(page).page
        }
        assert audit.summary.shown_inside == now[site, site]
        assert set(audit.changes.tuples()) == {
            (*link, link in links) for link in links ^ first if site in map(ids.site_of, link)
        }
        table = {names.site_at(row.domain).id: row for row in rows.site_rows(audit, names)}
        assert table.keys() >= {other for ends in now + lost if site in ends for other in ends} - {site}
        for other, row in table.items():
            inbound, outbound = (other, site), (site, other)
            assert (row.links_from_it, row.links_to_it) == (now[inbound], now[outbound])
            assert (row.gained_from_it, row.lost_from_it) == (gained[inbound], lost[inbound])
            assert (row.gained_to_it, row.lost_to_it) == (gained[outbound], lost[outbound])
