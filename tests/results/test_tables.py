from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from links.graph import ids
from results import counts, reading, roll_up
from results.background import Upkeep
from results.models import FirstCrawl, Kind, PageDay, PageMonth

pytestmark = pytest.mark.django_db(databases="__all__")

PAGE = ids.pack(7, 1, 1)


def test_a_day_ends_at_local_midnight_and_a_page_keeps_its_first_crawl(settings, monkeypatch):
    settings.TIME_ZONE = "Asia/Kathmandu"  # Its midnight is 18:15 UTC.
    for minutes in [(15, 15), (14, 15), (16,)]:  # As when another process is late with yesterday's counts.
        with monkeypatch.context() as patch:
            for minute in minutes:
                patch.setattr(counts.time, "time", datetime(2025, 3, 1, 18, minute, tzinfo=UTC).timestamp)
                counts.count(PAGE, Kind.BING)
        counts.COUNTER.flush()
    assert dict(PageDay.objects.values_list("day", "count")) == {date(2025, 3, 1): 1, date(2025, 3, 2): 4}
    assert list(FirstCrawl.objects.values_list("page", "day")) == [(PAGE, date(2025, 3, 1))]
    assert reading.counted_days() == [date(2025, 3, 1), date(2025, 3, 2)]


def test_today_follows_the_time_zone(settings):
    days = []
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):  # They are 25 hours apart.
        settings.TIME_ZONE = zone
        days.append(counts.today())
    assert days[0] > days[1]


def test_a_day_with_no_visitor_is_counted_all_the_same():
    Upkeep()()
    assert reading.counted_days() == [timezone.localdate()]


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_no_step_of_a_roll_up_changes_a_total_even_if_it_fails(monkeypatch):
    kept = roll_up.first_kept_day()
    assert kept.day == 1
    assert kept <= timezone.localdate() - timedelta(days=90)
    days = [kept + timedelta(days=offset) for offset in (-40, -2, -1, 0)]
    kinds = [(Kind.VIEW, 0), (Kind.ARRIVAL, 3), (Kind.GOOGLE, 0)]
    pages = [PAGE, PAGE + 1, ids.pack(ids.MAX_SITE, 1, 1)]
    counts.store([((str(day), page, *kind), day.day) for day in days for page in pages for kind in kinds])

    def figures():
        by_page = reading.totals(["page", "kind", "directory"], days, reading.pages_of(1, ids.MAX_SITE))
        return by_page, reading.totals_by_day(7, days), set(FirstCrawl.objects.values_list("page", "day"))

    def fail(queryset):
        raise OperationalError

    before = figures()
    assert before[0][PAGE, Kind.ARRIVAL, 3] == sum(day.day for day in days)
    assert before[1][days[1], Kind.VIEW] == 2 * days[1].day
    monkeypatch.setattr(roll_up, "BATCH", 4)
    for _ in range(6):
        with monkeypatch.context() as patch:
            patch.setattr("django.db.models.QuerySet.delete", fail)
            with pytest.raises(OperationalError):
                roll_up.roll_up_batch()
        assert roll_up.roll_up_batch()
        assert figures() == before
    assert not roll_up.roll_up_batch()
    assert set(PageDay.objects.values_list("day", flat=True)) == {kept}
    assert PageMonth.objects.count() == 2 * len(pages) * len(kinds)
    assert [reading.is_rolled_up(day) for day in days] == [True, True, True, False]
