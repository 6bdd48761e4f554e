"""Writes short links as CSV, in a form that `importing` reads back."""

from collections.abc import Iterator
from itertools import islice

from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse

from common.downloads import csv_download, in_batches, moment_cell
from tables import csv_lines

from . import customers
from .addresses import short_url
from .models import ShortLink

HEADER = [
    "code",
    "short_url",
    "url",
    "title",
    "owner",
    "created_at",
    "expires_at",
    "max_visits",
    "state",
    "visits",
    "bot_visits",
    "customer",
    "tags",
    "forward_query",
]
CUSTOMERS_AT_ONCE = 1_000


def lines(request: HttpRequest | None, links: QuerySet[ShortLink]) -> Iterator[str]:
    """Yield the file's lines. A command has no request, and gets every link's customer."""
    return csv_lines(HEADER, _rows(request, links))


def download(request: HttpRequest, links: QuerySet[ShortLink]) -> StreamingHttpResponse:
    return csv_download("short-links.csv", lines(request, links))


def _rows(request: HttpRequest | None, links: QuerySet[ShortLink]) -> Iterator[list[object]]:
    remaining = in_batches(links.select_related("owner"))
    while batch := list(islice(remaining, CUSTOMERS_AT_ONCE)):
        if request is None or customers.may_view(request.user):
            customers.attach(batch)
        yield from (_row(request, link) for link in batch)


def _row(request: HttpRequest | None, link: ShortLink) -> list[object]:
    return [
        link.code,
        short_url(request, link.code),
        link.url,
        link.title,
        link.owner,
        moment_cell(link.created_at),
        moment_cell(link.expires_at),
        link.max_visits,
        link.state.value,
        link.visits,
        link.bot_visits,
        link.customer.key if link.customer else "",
        link.tags,
        "true" if link.forward_query else "false",
    ]
