"""Reads the counts back, for the API, the admin and the customers' reports."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import QuerySet, Sum
from django.utils import timezone

from .models import ShortLink, VisitCount

DEFAULT_DAYS = 30
MAX_DAYS = 3_660
MAX_REFERRERS = 100


@dataclass(frozen=True)
class DayVisits:
    day: date
    visits: int
    bot_visits: int


@dataclass(frozen=True)
class ReferrerVisits:
    host: str  # Empty when the visitor's browser named none.
    visits: int
    bot_visits: int


@dataclass(frozen=True)
class LinkVisits:
    link: ShortLink
    visits: int
    bot_visits: int


def customer_visits(customer_id: int, first_day: date, last_day: date) -> list[LinkVisits]:
    """Return all of a customer's links, whoever owns them, with their visits from the first day to the last."""
    return by_link(ShortLink.objects.filter(customer_id=customer_id), first_day, last_day)


def by_link(links: QuerySet[ShortLink], first_day: date, last_day: date) -> list[LinkVisits]:
    """Return each link with its visits from the first day to the last, busiest first and then newest first."""
    counts = VisitCount.objects.filter(link__in=links.values("pk"), day__range=(first_day, last_day))
    sums = counts.values_list("link").annotate(Sum("visits"), Sum("bot_visits"))
    found = {link_id: (visits, bot_visits) for link_id, visits, bot_visits in sums}
    rows = [LinkVisits(link, *found.get(link.pk, (0, 0))) for link in links]
    return sorted(rows, key=lambda row: (-row.visits, -row.link.pk))


def by_day(counts: QuerySet[VisitCount], days: int = DEFAULT_DAYS) -> list[DayVisits]:
    """Return the visits on each of the last `days` days, oldest first, including days with none."""
    rows = _since(counts, days).values_list("day").annotate(Sum("visits"), Sum("bot_visits"))
    found = {day: DayVisits(day, visits, bot_visits) for day, visits, bot_visits in rows}
    calendar = [_first_day(days) + timedelta(days=offset) for offset in range(days)]
    return [found.get(day) or DayVisits(day, 0, 0) for day in calendar]


def by_referrer(counts: QuerySet[VisitCount], days: int = DEFAULT_DAYS) -> list[ReferrerVisits]:
    """Return the hosts that sent the most visits in the last `days` days, busiest first."""
    rows = _since(counts, days).values_list("referrer").annotate(people=Sum("visits"), bots=Sum("bot_visits"))
    return [ReferrerVisits(*row) for row in rows.order_by("-people", "referrer")[:MAX_REFERRERS]]


def _first_day(days: int) -> date:
    return timezone.localdate() - timedelta(days=days - 1)


def _since(counts: QuerySet[VisitCount], days: int) -> QuerySet[VisitCount]:
    return counts.filter(day__gte=_first_day(days))
