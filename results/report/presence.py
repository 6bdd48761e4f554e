"""Works out on which days a customer had pages, or was at least listed. On other days it has no data."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet
from django.utils import timezone

from directories.models import Change, Site
from links.models import Build, Page
from results import reading
from results.models import PageDay, SearchSiteDay, SearchTotal, SiteDay


class Standing(IntEnum):
    """What a customer had here. Each includes those below it."""

    ABSENT = 0  # Not published yet, or it had quit.
    LISTED = 1  # Directories could show its card, so it could get taps.
    WITH_PAGES = 2


class Spell(NamedTuple):
    """Some days with one standing. The day of a change belongs to the spells on both sides."""

    first: date
    last: date
    standing: Standing


@dataclass(frozen=True)
class Presence:
    """A customer's spells, from the catalogue's history and the builds that published it."""

    spells: list[Spell]
    first_figure: date  # No earlier day can have any: counting had not begun, and Google has none for it.

    @classmethod
    def of(cls, site: Site) -> Self:
        counted_days = reading.counted_days()
        changes, first_count = _changes_of_standing(site), _first_count(site.pk, counted_days)
        first_figure = min([*counted_days[:1], first_count or timezone.localdate()])
        if not first_count and _standing(site.status, site.hosting) is Standing.WITH_PAGES and not _has_a_page(site.pk):
            return cls([], first_figure)
        ends = [timezone.localdate(at) for at, _ in changes[1:] if at] + [date.max]
        spells: list[Spell] = []
        before = Standing.ABSENT
        for (at, standing), last in zip(changes, ends, strict=True):
            # What is taken away goes at once. What is added waits for a build.
            first = timezone.localdate(at) if at and standing <= before else _next_build(at)
            if not spells and first_count:
                first = min(first, first_count)  # A count is proof, whatever the history says.
            spells.append(Spell(first, last, standing))
            before = standing
        begun = [spell for spell in spells if spell.first <= spell.last and spell.first < date.max]
        return cls([spell for spell in begun if spell.standing], first_figure)

    def on(self, day: date) -> Standing:
        return max(
            (spell.standing for spell in self.spells if spell.first <= day <= spell.last), default=Standing.ABSENT
        )


def _standing(status: str, hosting: str) -> Standing:
    if status != Site.Status.ACTIVE:
        return Standing.ABSENT
    return Standing.WITH_PAGES if hosting == Site.Hosting.PAGES else Standing.LISTED


def _changes_of_standing(site: Site) -> list[tuple[datetime | None, Standing]]:
    """Return each standing that the catalogue gave a customer, oldest first. The first one's time may be unknown."""
    history = Change.objects.filter(kind=Change.Kind.CUSTOMER, row_id=site.pk).order_by("-at", "-id")
    status, hosting, added_at = site.status, site.hosting, None
    changes: list[tuple[datetime | None, Standing]] = []
    for at, action, old in history.values_list("at", "action", "old"):
        if action == Change.Action.ADDED:
            added_at = at
            break
        after = _standing(status, hosting)
        status, hosting = old.get("status", status), old.get("hosting", hosting)
        if _standing(status, hosting) is not after:
            changes.append((at, after))
    return [(added_at, _standing(status, hosting)), *reversed(changes)]


def _next_build(moment: datetime | None) -> date:
    """Return the day of the first good build after a moment, or of the first of all. With none, `date.max`."""
    builds = Build.objects.filter(status__in=[Build.Status.PUBLISHED, Build.Status.UNCHANGED])
    if moment:
        builds = builds.filter(started_at__gte=moment)
    found = builds.order_by("pk").values_list("published_at", "started_at").first()
    return timezone.localdate(found[0] or found[1]) if found else date.max


def _first_count(site: int, counted_days: list[date]) -> date | None:
    """Return the first day by which anything was counted for a site, here or by Google."""
    pages = reading.pages_of(site, site)
    tables: list[tuple[QuerySet[Any], str]] = [
        (SiteDay.objects.filter(site=site), "day"),
        (PageDay.objects.filter(day__in=reading.not_yet_rolled_up(counted_days), page__range=pages), "day"),
        (SearchSiteDay.objects.filter(site=site, impressions__gt=0), "day"),
        (SearchTotal.objects.filter(page__range=pages, impressions__gt=0), "last_day"),
    ]
    firsts = (rows.order_by(column).values_list(column, flat=True).first() for rows, column in tables)
    return min(filter(None, firsts), default=None)


def _has_a_page(site: int) -> bool:
    return Page.objects.filter(id__range=reading.pages_of(site, site)).exists()
