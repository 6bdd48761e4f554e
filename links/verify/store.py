"""Checks the page store against the database."""

import time
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
from django.utils import timezone

from links.arrays import Flags, Ints, distinct, expand, find
from links.errors import NewerFormat, StoreUnavailable
from links.graph.entries import LinkRows
from links.graph.formats import Document
from links.models import Build
from links.nightly.compatibility import refuse_newer_store
from links.nightly.publishing import pointer_value
from links.pagestore import page_store
from links.pagestore.base import POINTER, WITHDRAWN, WITHDRAWN_STAMP, dictionary_name
from links.pagestore.records import ReadRecords
from links.pagestore.withdrawn import FORMAT, OptOutRow, Withdrawn, current_document
from links.verify.findings import STORE, Findings

RECORDS_AT_ONCE = 50_000
# The pointer and the withdrawn set reach the store just after the database, so a difference gets this long to go.
SETTLE_SECONDS = 2.0
POLL_SECONDS = 0.1


def check_named_records(build: Build, findings: Findings) -> bool:
    """Check the pointer, the dictionary and the withdrawn set. Return whether the store is on this build."""
    deadline = time.monotonic() + SETTLE_SECONDS
    try:
        refuse_newer_store()
        while (faults := list(_faults_in_records(build))) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        on_build = page_store().get(POINTER) == [pointer_value(build)]
    except NewerFormat:
        raise  # That is no breach, and a refill is not the cure.
    except StoreUnavailable as error:
        faults, on_build = [str(error)], False
    for fault in faults:
        findings.note(STORE, fault)
    return on_build


def _faults_in_records(build: Build) -> Iterator[str]:
    """Yield a description of each named record that is wrong."""
    names = POINTER, dictionary_name(build.pk), WITHDRAWN, WITHDRAWN_STAMP
    pointer, dictionary, withdrawn, stamp = page_store().get(*names)
    if not pointer:
        yield "it has no pointer, so it serves nothing"
        return
    if pointer != pointer_value(build):
        yield f"its pointer is not on {build}"
        return
    if not dictionary:
        yield f"its dictionary of {build} is missing"
    elif dictionary != bytes(build.snapshot):
        yield f"its dictionary of {build} is not the database's"
    if not (withdrawn and stamp and _withdraws_the_same(withdrawn, current_document())):
        yield "its withdrawn set is not the catalogue's withdrawals and aliases"


def _withdraws_the_same(published: bytes, current: bytes) -> bool:
    """Say whether two withdrawn sets have the same effect, today and on every later day.

    Their bytes may differ: the published one may be in an older format, or name opt-outs that have since ended.
    """
    if published == current:
        return True
    try:
        published_lists, current_lists = FORMAT.decode(published), FORMAT.decode(current)
        for day in _days_to_compare(published_lists, current_lists):
            in_store, in_catalogue = Withdrawn(published, day), Withdrawn(current, day)
            if "domains" not in published_lists:  # Format 1 has no aliases.
                in_store.aliases = in_catalogue.aliases
            if vars(in_store) != vars(in_catalogue):
                return False
    except (ValueError, KeyError, TypeError):
        return False
    return True


def _days_to_compare(published: Document, current: Document) -> list[date]:
    """Return today, and each later day on which an opt-out starts or stops for a customer whose opt-outs differ."""
    in_store, in_catalogue = ({OptOutRow(*row) for row in lists.get("opt_outs", [])} for lists in (published, current))
    customers = {row.customer for row in in_store ^ in_catalogue}
    today = timezone.localdate()
    days = {today}
    for row in in_store | in_catalogue:
        if row.customer not in customers:
            continue
        if row.starts_on:
            days.add(date.fromisoformat(row.starts_on))
        if row.ends_on and (last_day := date.fromisoformat(row.ends_on)) < date.max:
            days.add(last_day + timedelta(days=1))
    return sorted(day for day in days if day >= today)


def check_page_records(build: int, pages: Ints, in_store: Ints, tables: list[LinkRows], findings: Findings) -> None:
    """Check that each of `pages` reads as its rows in `tables`, and any other page `in_store` as no page at all."""
    to_read = distinct(pages, in_store)
    for first in range(0, len(to_read), RECORDS_AT_ONCE):
        batch = to_read[first : first + RECORDS_AT_ONCE]
        served = ReadRecords(page_store().get_pages(batch), build)
        wanted = find(pages, batch)[1]
        findings.add(STORE, "a page's record is damaged", batch[served.damaged])
        findings.add(STORE, "it lacks a page", batch[wanted & ~served.exists & ~served.damaged])
        findings.add(STORE, "it serves a page that the database lacks", batch[~wanted & served.exists])
        differs = wanted & served.exists & ~_same_as(served, batch, tables)
        findings.add(STORE, "a page's links are not the database's", batch[differs])


def _same_as(served: ReadRecords, pages: Ints, tables: list[LinkRows]) -> Flags:
    """Say for each record whether it has the targets that `tables` give its page, which `pages` names."""
    same, rows_in_all_tables = served.exists.copy(), np.zeros(len(pages), np.int64)
    for rows in tables:
        first_row = np.searchsorted(rows.source, pages)
        row_count = np.searchsorted(rows.source, pages, "right") - first_row
        rows_in_all_tables += row_count
        # Targets are compared one by one only where both sides have equally many.
        to_compare = np.where(served.exists & (row_count == served.count), row_count, 0)
        record, row = expand(first_row, to_compare)
        _, word = expand(served.first, to_compare)
        same[record[served.words[word] != rows.target[row]]] = False
    return same & (rows_in_all_tables == served.count)
