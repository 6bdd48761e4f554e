"""Counts visits in each process's memory, and adds them to the database in batches."""

import enum
import functools
import time
from collections import defaultdict
from datetime import date, datetime

from ada_url import URL
from django.db import connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from common.counters import BufferedCounter
from common.sql import write_rows

from . import dialects
from .models import MAX_HOST_LENGTH, ShortLink

FLUSH_SECONDS = 2
MAX_BUFFERED = 200_000  # Past this many groups, as when the database is down, referrers are merged.
DROP_ABOVE = 300_000  # Past this many, visits are dropped.
OTHER_REFERRERS = "(other)"
QUARTER_HOUR_SECONDS = 900  # In every time zone, a quarter hour lies within one day.


class VisitKind(enum.IntEnum):
    VISIT = 0
    BOT = 1
    CLAIMED = 2  # A visit that `claim_visit` has already added to the link's total.


# Visits are counted together when they share a link id, a quarter hour, a referring host and a kind.
VisitGroup = tuple[int, int, str, VisitKind]


def add_visit(link_id: int, referrer: str, kind: VisitKind) -> None:
    """Count one visit in memory, until the next `flush`."""
    host = _host(referrer[:400]) if referrer else ""
    if host and len(COUNTER) >= MAX_BUFFERED:
        host = OTHER_REFERRERS
    COUNTER.add((link_id, int(time.time()) // QUARTER_HOUR_SECONDS, host, kind))


def claim_visit(link_id: int) -> bool:
    """Use up one of a limited link's visits, and return False if none was left.

    It is a single UPDATE, so visitors who arrive together cannot exceed the limit.
    """
    return bool(_with_visits_left(link_id).update(visits=F("visits") + 1))


def has_visits_left(link_id: int) -> bool:
    return _with_visits_left(link_id).exists()


def flush() -> None:
    """Store this process's counts. What a failure leaves unstored waits for the next flush."""
    COUNTER.flush()


def _with_visits_left(link_id: int) -> QuerySet[ShortLink]:
    # The limit may have been lifted since the caller read the link.
    return ShortLink.objects.filter(Q(visits__lt=F("max_visits")) | Q(max_visits=None), id=link_id)


def _store(batch: list[tuple[VisitGroup, int]]) -> None:
    """Add a batch to the links' totals and to their daily counts."""
    quarters = {quarter for (_, quarter, _, _), _ in batch}
    days = {quarter: connection.ops.adapt_datefield_value(_day(quarter)) for quarter in quarters}
    people_by_link: dict[int, int] = defaultdict(int)
    bots_by_link: dict[int, int] = defaultdict(int)
    daily: dict[tuple[int, object, str], tuple[int, int]] = {}  # People and bots, by link, day and host.
    for (link_id, quarter, host, kind), count in batch:
        people, bots = (0, count) if kind == VisitKind.BOT else (count, 0)
        counted = (link_id, days[quarter], host)
        people_before, bots_before = daily.get(counted, (0, 0))
        daily[counted] = (people_before + people, bots_before + bots)
        if kind != VisitKind.CLAIMED:
            people_by_link[link_id] += people
        bots_by_link[link_id] += bots
    totals = [(people_by_link[link_id], bots, link_id) for link_id, bots in bots_by_link.items()]
    rows = [counted + visits for counted, visits in daily.items()]
    # Updating the totals first locks the links, so two processes never write one link's counts at once.
    write_rows(dialects.ADD_TOTALS, totals)
    write_rows(dialects.ADD_COUNTS, rows)


COUNTER = BufferedCounter("shortener", _store, FLUSH_SECONDS, DROP_ABOVE)


def _day(quarter: int) -> date:
    return datetime.fromtimestamp(quarter * QUARTER_HOUR_SECONDS, timezone.get_default_timezone()).date()


@functools.lru_cache(maxsize=4_096)
def _host(referrer: str) -> str:
    """Return the host of a Referer header without "www.", or "" if it is not a URL."""
    try:
        return URL(referrer).hostname.lower().removeprefix("www.")[:MAX_HOST_LENGTH]
    except ValueError:
        return ""
