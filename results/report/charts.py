"""Lays out a month's bar chart. Widths are percentages, so the bars stretch with the page and the text does not."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from .months import Series, days_of

TOP, BASE = 8, 128  # Pixels from the top of the drawing to the highest line and to the axis.
LABELLED_DAYS = (1, 8, 15, 22, 29)
BAR_SHARE = 0.72  # Of a day's width.


class Bar(NamedTuple):
    x: str
    y: int
    width: str
    height: int
    title: str


class Gap(NamedTuple):
    """A run of days with no data."""

    x: str
    width: str


@dataclass(frozen=True)
class DayChart:
    title: str
    description: str  # What the chart shows, for those who cannot see it.
    bars: list[Bar]
    gaps: list[Gap]
    lines: list[tuple[int, str]]  # Each line's height in the drawing, and its label.
    dates: list[tuple[str, str]]  # Each label's x, and its text.


def day_chart(title: str, series: Series) -> DayChart | None:
    """Lay out a figure by day, or return None if no day has data."""
    if not series.by_day:
        return None
    days, counts = days_of(series.month), series.by_day
    busiest = max(counts, key=counts.__getitem__)
    ceiling = _ceiling(counts[busiest])

    def across(day_count: float) -> str:
        return f"{100 * day_count / len(days):.2f}%"

    bars = []
    for day, count in counts.items():
        height = max(1, round((BASE - TOP) * count / ceiling))  # A zero keeps a sliver, which a day without data lacks.
        x = across(day.day - (1 + BAR_SHARE) / 2)
        bars.append(Bar(x, BASE - height, across(BAR_SHARE), height, f"{day.day} {day:%B}: {count:,}"))
    runs = (list(run) for has_data, run in itertools.groupby(days, counts.__contains__) if not has_data)
    description = f"{title}: {series.total:,} in all"
    if counts[busiest]:
        description += f", and most on {busiest.day} {busiest:%B}, with {counts[busiest]:,}"
    if missing := len(days) - len(counts):
        description += f". No data for {missing} of the {len(days)} days"
    return DayChart(
        title,
        f"{description}. The table “Day by day” has every figure.",
        bars,
        [Gap(across(run[0].day - 1), across(len(run))) for run in runs],
        [(BASE, "0"), ((TOP + BASE) // 2, _short(ceiling // 2)), (TOP, _short(ceiling))],
        [(across(day.day - 0.5), f"{day.day} {day:%b}") for day in days if day.day in LABELLED_DAYS],
    )


def _ceiling(highest: int) -> int:
    """Return the least round number that is even and not below the highest count."""
    steps = (step * 10**power for power in itertools.count() for step in (2, 3, 4, 6, 8, 10, 16))
    return next(step for step in steps if step >= highest and step % 2 == 0)


def _short(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1_000_000:g}M"
    return f"{number / 1000:g}k" if number >= 1000 else str(number)
