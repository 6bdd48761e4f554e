"""The Results screen and its lists. They read the latest summary, and never the counts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from common.downloads import BATCH, csv_download
from links.models import Pointer
from results import background
from results.reading import is_made_up
from tables import csv_lines

from .crawling import crawling
from .groups import GROUPS, HEADINGS, Group
from .summary import DAYS, Earnings, Summary, why_behind

BEST_ROWS = 5
ROWS_PER_PAGE = 50
CSV_NAMES = {"arrivals": "sent_to_customers", "clicks": "search_clicks", "crawled": "pages_crawled"}


def screen(
    request: HttpRequest, template: str, title: str, summary: Summary | None, **context: Any
) -> TemplateResponse:
    context = {
        **admin.site.each_context(request),
        "title": title,
        "summary": summary,
        "days": DAYS,
        "behind": summary and why_behind(summary.build, summary.started_at),
        "made_up_figures": is_made_up(),
        **context,
    }
    return TemplateResponse(request, f"admin/results/network/{template}", context)


def overview(request: HttpRequest) -> HttpResponseBase:
    if not (summary := Summary.load()):
        background.start()  # Under another server than `serve`, nothing has started it before the first page view.
        return screen(request, "overview.html", "Network results", None, is_built=bool(Pointer.load().published_id))
    cards = []
    for group in GROUPS.values():
        rows, idle = summary.earnings[group.name], summary.idle(group.name)
        best = _by(rows.take(rows.has_earned), "visits").take(slice(BEST_ROWS))
        cards.append(
            {
                "group": group,
                "total": len(rows),
                "earning": int(rows.has_earned.sum()),
                "idle": len(idle),
                "idle_pages": int(idle.pages.sum()),
                "too_new": int((~rows.has_earned).sum()) - len(idle),
                **_table(request, summary, group, best),
            }
        )
    return screen(request, "overview.html", "Network results", summary, crawling=crawling(summary.pages), cards=cards)


def ranking(request: Any, group: str) -> HttpResponseBase:
    """List all of a group's rows or, with `show=idle`, those that have earned nothing."""
    if not (summary := Summary.load()):
        return redirect("admin:results_network")
    chosen = GROUPS[group]
    rows, order = _chosen_rows(request, summary, chosen)
    page = Paginator(range(len(rows)), ROWS_PER_PAGE).get_page(request.GET.get("p"))
    context = _table(request, summary, chosen, rows.take(np.array(page.object_list, np.int64)))
    context |= {"group": chosen, "groups": GROUPS.values(), "page": page, "order": order, "words": _words(request)}
    title = f"Results of {group}"
    if _shows_idle(request):
        title = f"{group.capitalize()} that earned nothing"
        idle = summary.idle(group)
        is_active = chosen.is_active(idle.id)
        context |= {
            "shows_idle": True,
            "paused": int((~is_active).sum()),
            "pausable": int((is_active & ~idle.is_needed).sum()),
            "may_pause": request.user.has_perm(chosen.permission),
        }
    return screen(request, "list.html", title, summary, **context)


def download(request: HttpRequest, group: str) -> HttpResponseBase:
    """Send the whole of the list that `ranking` shows for the same query."""
    if not (summary := Summary.load()):
        return redirect("admin:results_network")
    chosen = GROUPS[group]
    rows, _ = _chosen_rows(request, summary, chosen)
    columns = [column for column in HEADINGS if column in chosen.columns(summary) or column == "clicks"]
    period = [summary.first_day, summary.last_day]

    def lines() -> Iterator[list[object]]:
        for start in range(0, len(rows), BATCH):
            for row in _described(summary, chosen, rows.take(slice(start, start + BATCH))):
                if not summary.has_search:
                    row["clicks"] = None
                yield [row["key"], row["name"], *(row[column] for column in columns), *period, "; ".join(row["notes"])]

    header = ["id", chosen.singular, *(CSV_NAMES.get(column, column) for column in columns), "from", "to", "notes"]
    name = f"{group}-that-earned-nothing.csv" if _shows_idle(request) else f"results-of-{group}.csv"
    return csv_download(f"made-up-{name}" if is_made_up() else name, csv_lines(header, lines()))


def _shows_idle(request: HttpRequest) -> bool:
    return request.GET.get("show") == "idle"


def _words(request: HttpRequest) -> str:
    return request.GET.get("q", "").strip()


def _chosen_rows(request: HttpRequest, summary: Summary, group: Group) -> tuple[Earnings, str]:
    """Return the rows that the query asks for, in order, and the column that they are ordered by."""
    rows, order = summary.earnings[group.name], "visits"
    if _shows_idle(request):
        rows, order = summary.idle(group.name), "pages"
    if words := _words(request):
        rows = rows.take(group.matches(rows.id, words))
    if request.GET.get("by") in group.columns(summary):
        order = request.GET["by"]
    rows = _by(rows, order)
    if _shows_idle(request):
        rows = rows.take(np.argsort(rows.is_needed, kind="stable"))  # Those that can be paused come first.
    return rows, order


def _by(rows: Earnings, column: str) -> Earnings:
    return rows.take(np.argsort(-getattr(rows, column), kind="stable"))


def _described(summary: Summary, group: Group, rows: Earnings) -> list[dict[str, Any]]:
    """Return the rows with their names, and with notes on those that have earned nothing or are not active."""
    described = group.described(rows)
    idle, earning = set(rows.id[summary.are_idle(rows)].tolist()), set(rows.id[rows.has_earned].tolist())
    for row in described:
        notes = row["notes"] = []
        if row["id"] in idle:
            notes.append(f"nothing in {DAYS} days")
            if row["is_needed"]:
                notes.append(f"kept: {group.why_needed}")
        elif row["id"] not in earning:
            notes.append("too early to say")
        if not row["is_active"]:
            notes.append("paused or retired")
    return described


def _table(request: Any, summary: Summary, group: Group, rows: Earnings) -> dict[str, Any]:
    """Return the context of `table.html`."""
    columns, described = group.columns(summary), _described(summary, group, rows)
    if _shows_idle(request):
        columns = ["pages", "crawled"]  # The others are all 0.
    for row in described:
        row["cells"] = [(HEADINGS[column], f"{row[column]:,}") for column in columns]
    model_name = group.model._meta.model_name
    may_open = request.user.has_perm(group.permission) or request.user.has_perm(f"directories.view_{model_name}")
    return {
        "rows": described,
        "headings": [(column, HEADINGS[column]) for column in columns],
        "form_route": f"admin:directories_{model_name}_change" if may_open else "",
    }
