"""One write costs the same in a large catalogue as in a small one, and writers who collide get a clean answer."""

import threading
from contextlib import contextmanager

import pytest
from django.db import OperationalError, connection, connections

from directories import bulk, service
from directories.history import Author
from directories.models import (
    Branch,
    Change,
    Customer,
    FormerDomain,
    FormerPagesUrl,
    Keyword,
    Locality,
    OptOut,
    Site,
    Text,
)
from directories.models.places import indexed_name
from directories.service import OptOutsWrite, RowWrite
from links.pagestore import page_store, withdrawn
from links.pagestore.base import WITHDRAWN
from links.pagestore.withdrawn_changes import on_catalogue_changed
from tests.common.tabs import open_tab
from tests.directories.test_admin import url

pytestmark = pytest.mark.usefixtures("small_gazetteer")

CRM = Author("crm", "API")
AUSTIN = {"name": "Elm", "city": "Austin", "state": "TX"}


def add_crowd(numbers):
    """Add customers who have quit, opted out, hidden an address and moved, with a keyword, a town and a text each."""
    first = bulk.last_id(Site) + 1
    bulk.insert(
        Site, [{"kind": "customer", "key": f"c{n}", "domain": f"c{n}.example", "status": "quit"} for n in numbers]
    )
    sites = list(Site.objects.filter(pk__gte=first).values_list("id", flat=True))
    place = {"latitude": 30, "longitude": -97, "country": "US"}
    bulk.insert(Branch, [{"customer_id": pk, "hide_address": True, "status": "closed", **place} for pk in sites])
    bulk.insert(OptOut, [{"customer_id": pk, "direction": "both", "source": "import"} for pk in sites])
    bulk.insert(FormerDomain, [{"site_id": pk, "domain": f"was{pk}.example"} for pk in sites])
    bulk.insert(
        FormerPagesUrl, [{"site_id": pk, "url": f"https://w{pk}.example/a/", "host": f"w{pk}.example"} for pk in sites]
    )
    bulk.insert(Text, [{"site_id": pk, "key": f"{pk}/0/0", "text": "Hi"} for pk in sites])
    bulk.insert(
        Keyword,
        [{"key": f"k{n}", "phrase": f"k{n}", "slug": f"k{n}", "scope": "local", "status": "active"} for n in numbers],
    )
    names = [f"Town {n}" for n in numbers]
    bulk.insert(
        Locality,
        [{"key": name, "name": name, "slug": name, "indexed_name": indexed_name(name), **place} for name in names],
    )
    history = {
        "at": Change.objects.latest("id").at,
        "kind": "branch",
        "action": "changed",
        "new": {"hide_address": True},
    }
    bulk.insert(Change, [{"row_id": pk + 10**6, **history} for pk in sites])
    withdrawn.publish_withdrawn()


@contextmanager
def counting_work():
    """Count the queries, and the steps of SQLite's engine. Each row that it reads or passes over takes a few."""
    work = {"queries": 0, "steps": 0}

    def step():
        work["steps"] += 1

    def run(execute, *arguments):
        work["queries"] += 1
        connection.connection.set_progress_handler(step, 1)
        return execute(*arguments)

    with connection.execute_wrapper(run):
        yield work
    connection.connection.set_progress_handler(None, 1)


def writes(key, client):
    """Yield a name for each kind of write, and a function that makes it."""

    def write(*row):
        return lambda: service.write([RowWrite(*row)], CRM)

    new = AUSTIN | {
        "domain": f"{key}.example",
        "keywords": ["plumber"],
        "categories": ["roofing"],
        "hide_address": True,
    }
    yield "create", write("customer", key, new)
    yield "edit", write("customer", key, {"phone": "512 555 0100", "hide_address": None})
    yield "move", write("customer", key, {"city": "Buda", "localities": ["Austin, TX"]})
    yield "domain", write("customer", key, {"domain": f"{key}2.example", "pages_url": f"areas.{key}2.example"})
    yield "opt-out", write("customer", key, {"opt_out": "both"})
    yield "opt-outs", lambda: service.write([OptOutsWrite(key, [{"directory": "austin-guide"}])], CRM)
    yield "text", write("text", "", {"site": key, "keyword": "plumber", "locality": "Buda, TX", "text": "Hello"})
    tab = open_tab(client, url("customer", "change", Customer.objects.get(key=key).pk))
    yield "form", lambda: tab.send(domain=f"{key}3.example", city="Austin").headers["Location"]
    yield "branch", write("branch", "2", {"city": "Dallas", "state": "TX"}, key)
    yield "quit", write("customer", key, {"status": "quit"})
    yield "directory", write("directory", key, {"name": "G", "domain": f"{key}-guide.example", "scope": "national"})
    yield "keyword", write("keyword", f"{key} tiler", {})


@pytest.mark.only_on("sqlite")
@pytest.mark.django_db(databases="__all__")
def test_the_queries_and_rows_of_a_write_do_not_grow_with_the_catalogue(
    cast, admin_client, django_capture_on_commit_callbacks
):
    def costs(key):
        measured = {}
        for name, write in writes(key, admin_client):
            with counting_work() as measured[name], django_capture_on_commit_callbacks(execute=True):
                write()
            assert page_store().get(WITHDRAWN) == [withdrawn.current_document()], name
        return measured

    service.write([RowWrite("keyword", "first", {})], CRM)
    add_crowd(range(30))
    small = costs("elm")
    add_crowd(range(30, 1030))
    for name, large in costs("oak").items():
        assert large["queries"] <= small[name]["queries"], name
        assert large["steps"] < small[name]["steps"] + 1000, name  # One pass over any table takes thousands.
    page_store().close()


@pytest.mark.django_db(databases="__all__")
def test_two_withdrawals_that_are_published_at_once_both_arrive(cast, either_store, monkeypatch):
    def publish(customer):
        on_catalogue_changed([{"kind": "optout", "row_id": 1, "customer_id": customer.pk, "old": {}, "new": {}}])

    def overtaken(sites=None):
        monkeypatch.undo()
        rows = withdrawn.site_lists(sites)
        OptOut.objects.create(customer=cast.bolt)
        publish(cast.bolt)
        return rows

    withdrawn.publish_withdrawn()
    OptOut.objects.create(customer=cast.acme)
    with monkeypatch.context() as monkeypatch:
        monkeypatch.setattr(withdrawn, "site_lists", overtaken)
        publish(cast.acme)
    assert OptOut.objects.count() == 2
    assert page_store().get(WITHDRAWN) == [withdrawn.current_document()]
    page_store().close()


@pytest.mark.django_db(databases="__all__")
def test_the_whole_set_never_replaces_a_withdrawal_made_while_it_was_read(cast, either_store, monkeypatch):
    read_whole, opted_out = withdrawn.current_document, []

    def overtaken():
        [published] = page_store().get(WITHDRAWN)
        assert len(withdrawn.FORMAT.decode(published)["opt_outs"]) == len(opted_out)
        document = read_whole()
        if len(opted_out) < withdrawn.TRIES:
            opted_out.append(OptOut.objects.create(customer=cast.bolt))
            on_catalogue_changed([{"kind": "optout", "row_id": 1, "customer_id": cast.bolt.pk, "old": {}, "new": {}}])
        return document

    withdrawn.publish_withdrawn()
    Customer.objects.filter(pk=cast.acme.pk).update(status="quit")  # As if the store had been down.
    monkeypatch.setattr(withdrawn, "current_document", overtaken)
    withdrawn.publish_withdrawn()
    assert page_store().get(WITHDRAWN) == [read_whole()]
    page_store().close()


@pytest.mark.django_db(databases="__all__")
def test_a_lock_that_cannot_be_had_is_a_clean_error(monkeypatch):
    def time_out():
        raise OperationalError("database is locked")

    monkeypatch.setattr(service, "lock_catalogue", time_out)
    with pytest.raises(service.Busy, match="Try again"):
        service.write([RowWrite("keyword", "tiler", {})], CRM)
    assert not Keyword.objects.exists()


def test_of_writers_who_want_one_domain_one_gets_it_and_the_others_are_refused(install):
    linkloom = install()
    code = "from tests.directories.test_write_costs import race; race()"
    assert linkloom.run("shell", "-v0", "-c", code).stdout.split() == ["created", *["domain"] * 5, "1", "1", "True"]


def race():
    """Have six threads add a customer on one domain, and then each give the winner a value. It runs in a process."""
    outcomes, start = [], threading.Barrier(6)

    def compete(number):
        fields = {"name": "Elm", "domain": "elm.example", "latitude": 30.3, "longitude": -97.7}
        start.wait()
        try:
            service.write([RowWrite("customer", f"c{number}", fields), RowWrite("keyword", f"k{number}", {})], CRM)
            outcomes.append("created")
        except service.Refused as refusal:
            outcomes.extend(problem.field for problem in refusal.problems)
        start.wait()
        service.write([RowWrite("customer", Customer.objects.get().key, {f"x_n{number}": "yes"})], CRM)
        connections.close_all()

    Locality.objects.create(
        key="a", name="Austin", state="TX", slug="a", latitude=30.3, longitude=-97.7, built_in=True, country="US"
    )
    threads = [threading.Thread(target=compete, args=[number]) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(*sorted(outcomes), Branch.objects.count(), Keyword.objects.count(), len(Customer.objects.get().extra) == 6)
