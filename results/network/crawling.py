"""Puts a summary's figures on crawling into words and bars."""

from collections import Counter
from itertools import pairwise
from typing import Any

from links.admin.charts import BAR_MARGIN, LOWEST_BAR, Bar
from results.models import CRAWLS

from .summary import DEADLINES, WAITS


def share(part: int, whole: int) -> str:
    """Write a percentage. Only none is 0%, and only all is 100%."""
    percent = round(100 * part / whole) if whole else 0
    if part and percent == 0:
        return "under 1%"
    return "over 99%" if part < whole and percent == 100 else f"{percent}%"


def crawling(pages: Counter[str]) -> dict[str, Any]:
    """Return the context of the screen's cards on crawling."""
    published = pages["published"]
    by_engine = sorted(((pages[f"engine {kind.value}"], kind.label) for kind in CRAWLS), reverse=True)
    return {
        "published": published,
        "crawled": pages["crawled"],
        "never": published - pages["crawled"],
        "share": share(pages["crawled"], published),
        "engines": [(label, count, share(count, published)) for count, label in by_engine if count],
        "known": published - pages["unknown"],
        "unknown": pages["unknown"],
        "unknown_never": pages["unknown"] - pages["unknown crawled"],
        "deadlines": [
            (days, share(pages[f"crawled within {days}"], older), older)
            for days in DEADLINES
            if (older := pages[f"older than {days}"])
        ],
        **_chart(pages),
    }


def _chart(pages: Counter[str]) -> dict[str, Any]:
    """Draw a bar for each length of wait, and a last one for the pages that are still waiting."""
    labels = ["Same day", *(f"{low + 1}–{high} days" for low, high in pairwise(WAITS)), f"Over {WAITS[-1]} days"]
    counts = {label: pages[f"wait {bar}"] for bar, label in enumerate(labels)} | {"Not yet": pages["waiting"]}
    column, top, bars = 100 / len(counts), max(counts.values()), []
    for index, (label, count) in enumerate(counts.items()):
        height = max(100 * count / top, LOWEST_BAR) if count else 0
        status = "" if label in labels else "waiting"
        left = column * (index + BAR_MARGIN)
        bars.append(Bar(f"{left:.2f}", f"{100 - height:.2f}", f"{height:.2f}", status, f"{label}: {count:,}"))
    return {"waits": list(counts.items()), "bars": bars, "bar_width": f"{column * (1 - 2 * BAR_MARGIN):.2f}"}
