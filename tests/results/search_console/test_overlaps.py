"""Nothing counts twice, whatever the order of imports and roll-ups."""

import random
from datetime import date, timedelta

import pytest
from django.core.management import CommandError

from results import roll_up
from results.search_console import figures, storing
from tests.pages.helpers import ACME, GUIDE

from .helpers import export_of, imported, searched, table_of, table_row

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow, pytest.mark.usefixtures("cast")]

BUDA = "https://acme.example/plumber/buda-tx/"


def test_days_outrank_totals_and_a_newer_total_replaces_those_it_overlaps(cast, save, capsys):
    def total(first, last, pages):
        return save(
            export_of({url: (clicks, 100, 1) for url, clicks in pages.items()}, f"2025-{first}", f"2025-{last}")
        )

    def clicks(*flags):
        return {url: found[0] for url, found in searched(*flags).items()}

    imported(total("01-01", "01-31", {ACME: 1}), total("02-01", "02-28", {ACME: 2, BUDA: 4, GUIDE: 8}))
    assert clicks() == {ACME: 3, BUDA: 4, GUIDE: 8}
    assert clicks("--to", "2025-02-27") == {ACME: 1}
    assert "are left out: 2025-02-01 to 2025-02-28." in capsys.readouterr().err

    said = imported(total("02-28", "03-31", {ACME: 16}), total("02-10", "03-10", {ACME: 99}))
    assert "Stored 16 clicks" in said
    assert clicks() == {ACME: 17, GUIDE: 8}

    said = imported(save(table_of(table_row("2025-03-31", ACME, 32, 100))))
    assert "Replaced the totals of 1 site for 2025-02-28 to 2025-03-31." in said
    assert "daily figures outrank them" in imported(total("03-01", "03-31", {ACME: 99, GUIDE: 64}))
    assert clicks() == {ACME: 33, GUIDE: 72}
    assert list(figures.by_period(cast.acme.pk, date.min, date.max)) == [(date(2025, 1, 1), date(2025, 1, 31))]


def test_a_rolled_up_month_takes_new_days_or_all_its_days_again(save):
    def days(*numbers, clicks):
        return save(table_of(*(table_row(f"2025-03-{day:02}", ACME, clicks, 100, 3) for day in numbers)))

    imported(days(1, 2, clicks=1))
    while roll_up.roll_up_batch():
        assert searched() == {ACME: (2, 200, 3)}
    with pytest.raises(CommandError, match=r"rolled up.*Use --from 2025-03-01"):
        searched("--from", "2025-03-02")
    assert "stay as they are, in 2025-03" in imported(days(2, 3, clicks=10))
    assert searched() == {ACME: (12, 300, 3)}
    assert "outrank" in imported(save(export_of({ACME: (99, 99, 1)})))
    imported(days(1, 2, 3, clicks=20))
    assert searched() == {ACME: (60, 300, 3)}


def test_pages_always_add_up_to_their_sites_days(cast, save, monkeypatch):
    monkeypatch.setattr(roll_up, "BATCH", 1)
    chance, kept, known = random.Random(1), roll_up.first_kept_day(), {}
    for _ in range(25):
        days = [kept + timedelta(days=number) for number in chance.sample(range(-3, 2), chance.randint(1, 5))]
        # Google does not revise old days, so only recent ones differ between imports.
        new = {day: {ACME: day.day, BUDA: 1} if day < kept else {chance.choice([ACME, BUDA]): 7} for day in days}
        imported(save(table_of(*(table_row(day, url, n, 50) for day in new for url, n in new[day].items()))))
        known |= new
        for _ in range(chance.randint(0, 3)):
            roll_up.roll_up_batch()
        expected = {url: total for url in (ACME, BUDA) if (total := sum(day.get(url, 0) for day in known.values()))}
        assert {url: found[0] for url, found in searched().items()} == expected
        by_day = figures.by_day(cast.acme.pk, date.min, date.max)
        assert {day: found.clicks for day, found in by_day.items()} == {d: sum(known[d].values()) for d in known}


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_a_failure_while_storing_leaves_all_as_it_was(save, monkeypatch):
    imported(save(export_of({ACME: (1, 10, 1)})))

    def fail(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(storing, "store_total", fail)
    with pytest.raises(CommandError, match="No space"):
        imported(save(table_of(table_row("2025-03-01", ACME, 5, 50))), save(export_of({GUIDE: (1, 1, 1)})))
    assert searched() == {ACME: (1, 10, 1)}
