"""Each part of the page store is spoiled, named by `verify_links`, and mended by `refill_links`."""

import struct
from datetime import date, timedelta

import numpy as np
import pytest
from django.utils import timezone

from directories.models import FormerDomain, OptOut
from links.graph import ids
from links.models import Pointer
from links.nightly.operations import refill_links
from links.pagestore import page_store
from links.pagestore.base import POINTER, WITHDRAWN, WITHDRAWN_STAMP, dictionary_name
from links.pagestore.withdrawn import publish_withdrawn

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("either_store")]


@pytest.fixture
def caught(verify):
    def check(words):
        result = verify()
        assert result.rules == {"store"}
        assert words in result.out
        assert "run refill_links" in result.complaint
        refill_links()
        assert verify().complaint == ""

    return check


def value_of(page):
    return page_store().get_pages(np.array([page]))[0]


def put(page, value):
    page_store().put_pages(np.array([page]), [value])


def test_the_named_records(network, caught):
    store, dictionary = page_store(), dictionary_name(Pointer.load().published_id)
    store.clear()
    caught("it has no pointer")
    store.put({POINTER: b"99:0:0"})
    caught("its pointer is not on build")
    store.delete(dictionary)
    caught("is missing")
    store.put({dictionary: b"another"})
    caught("is not the database's")
    store.put({WITHDRAWN: b"{"})
    caught("withdrawn set")
    store.delete(WITHDRAWN_STAMP)
    caught("withdrawn set")


def test_an_opt_out_that_never_reached_the_store(network, caught):
    for starts_on in (None, timezone.localdate() + timedelta(days=3)):
        OptOut.objects.create(customer=network.dune if starts_on else network.acme, starts_on=starts_on)
        caught("withdrawn set")


@pytest.mark.parametrize(
    ("in_store", "in_catalogue"),
    [
        ([(None, 1)], [(None, None)]),
        ([(None, None)], [(None, 400)]),
        ([(None, 3)], [(None, 4)]),
        ([(5, None)], []),
        ([(2, 3)], [(2, None)]),
        ([(None, 9), (None, 1)], [(None, 9), (None, None)]),  # The first hides the difference until it ends.
    ],
)
def test_opt_outs_that_differ_only_on_a_later_day(network, caught, in_store, in_catalogue):
    def opt_out(periods):
        """Each period is its first and its last day, counted from today."""
        OptOut.objects.all().delete()
        for period in periods:
            starts_on, ends_on = (days and timezone.localdate() + timedelta(days=days) for days in period)
            OptOut.objects.create(customer=network.acme, starts_on=starts_on, ends_on=ends_on)

    opt_out(in_store)
    publish_withdrawn()
    opt_out(in_catalogue)
    caught("withdrawn set")


def test_other_opt_outs_with_the_same_effect_are_no_breach(network, verify):
    today = timezone.localdate()
    OptOut.objects.create(customer=network.acme, ends_on=today)
    OptOut.objects.create(customer=network.acme, starts_on=today + timedelta(days=1), ends_on=date.max)
    publish_withdrawn()
    network.acme.opt_outs.all().delete()
    OptOut.objects.create(customer=network.acme)
    assert verify().complaint == ""


@pytest.mark.parametrize(("column", "values"), [("status", ["closed", "open"]), ("hide_address", [True, False])])
def test_a_change_to_a_branch_that_never_reached_the_store(network, caught, column, values):
    for value in values:
        network.acme.branches.update(**{column: value})
        caught("withdrawn set")


def test_a_former_domain_that_never_reached_the_store(network, caught):
    FormerDomain.objects.create(site=network.acme, domain="acmee.example")
    caught("withdrawn set")


def test_an_opt_out_that_ended_since_it_was_published_is_no_breach(network, verify, monkeypatch):
    today = timezone.localdate()
    OptOut.objects.create(customer=network.acme, ends_on=today)
    publish_withdrawn()
    monkeypatch.setattr(timezone, "localdate", lambda: today + timedelta(days=1))
    assert verify().complaint == ""


def test_the_records_of_pages_homes_and_lists(network, caught):
    keyword_list = ids.pack(network.acme.pk, network.plumber.pk, ids.LIST)
    for page in (network.page(network.acme), ids.home_of(network.acme.pk), keyword_list):
        value = value_of(page)
        count, build = struct.unpack_from("<II", value)
        page_store().delete_pages(np.array([page]))
        caught("it lacks a page (1)")
        put(page, struct.pack("<II", count, 999_999) + value[8:])
        caught("it lacks a page (1)")
        put(page, value[:8] + value[16:24] + value[8:16] + value[24:])
        caught("links are not the database's (1)")
        put(page, struct.pack("<II", count - 1, build) + value[8:-8])
        caught("links are not the database's (1)")


def test_a_value_that_is_cut_short(network, caught):
    page = network.page(network.acme)
    for cut in (3, 8):
        put(page, value_of(page)[:-cut])
        caught("damaged (1)")


def test_a_record_that_the_database_lacks(network, caught):
    for page in (network.page(network.acme, network.roofer), ids.pack(700_000, 1, 1)):
        put(page, value_of(network.page(network.acme)))
        caught("a page that the database lacks (1)")
