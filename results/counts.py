"""Counts in each process's memory, and adds the counts to the database in batches."""

import time
from datetime import UTC, datetime, timedelta, tzinfo

from django.conf import settings
from django.utils import timezone

from common.counters import BufferedCounter

from .dialects import LEAST, upsert, writing
from .models import CRAWLS, NO_DIRECTORY, CountedDay, FirstCrawl, PageDay, SavedTally

FLUSH_SECONDS = 10
MAX_BUFFERED = 200_000  # About 30 MB.

CountKey = tuple[str, int, int, int]  # The primary key of `PageDay`, with the day as ISO text.


_known_day: tuple[str, float, float, tzinfo] = ("", 0.0, 0.0, UTC)  # A date, its start and end as timestamps, its zone.


def today() -> str:
    """Return the date in TIME_ZONE as ISO text. It is worked out once a day."""
    global _known_day
    day, starts, ends, known_zone = _known_day
    now, zone = time.time(), timezone.get_default_timezone()
    if zone is not known_zone or not starts <= now < ends:
        midnight = datetime.combine(datetime.fromtimestamp(now, zone), datetime.min.time(), zone)
        day = midnight.date().isoformat()
        _known_day = day, midnight.timestamp(), (midnight + timedelta(days=1)).timestamp(), zone
    return day


def count(page: int, kind: int, directory: int = NO_DIRECTORY) -> None:
    """Count one thing that has just happened. The caller must know that the page and the directory are real."""
    COUNTER.add((today(), page, kind, directory))


def store(batch: list[tuple[CountKey, int]]) -> None:
    """Add a sorted batch to the days' counts, and note its days and its first crawls."""
    first_crawls = {page: day for (day, page, kind, _), _ in reversed(batch) if kind in CRAWLS}
    with writing():
        upsert(PageDay, [(*key, number) for key, number in batch])
        upsert(FirstCrawl, sorted(first_crawls.items()), LEAST)
        upsert(CountedDay, [(day,) for day in {key[0] for key, _ in batch}])
        if batch and (oldest := batch[0][0][0]) < today():  # As after an outage. A saved tally may lack these counts.
            SavedTally.objects.filter(last_day__gte=oldest).delete()


COUNTER = BufferedCounter("results", store, FLUSH_SECONDS, MAX_BUFFERED, settings.RESULTS_DATABASE)
