"""Imports the exports of YOURLS, Shlink, Bitly, Dub, Kutt and Linkloom, keeping their codes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import TypeVar
from urllib.parse import unquote

from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from common.sql import insert_rows
from tables import Row, Table, TableError, comparable, parse_number, read_table

from . import codes, customers, dates, tags, targets, writes
from .addresses import split_short_url
from .errors import FieldRefused, ImportRefused
from .models import BlockedDomain, ShortLink

# Each column, with the other names that exports give it.
COLUMNS = {
    "url": ["long url", "destination url", "destination", "original url", "target", "target url"],
    "code": ["keyword", "short code", "alias", "slug", "back-half"],
    "short_url": ["short link", "link", "bitlink", "source"],
    "custom_link": ["custom links", "custom bitlink", "custom bitlinks"],
    "title": [],
    "created_at": ["created", "date created", "timestamp"],
    "expires_at": ["expires", "valid until", "expire in"],
    "max_visits": ["maximum visits"],
    "state": ["status"],
    "visits": ["clicks", "total clicks", "engagements", "hits"],
    "bot_visits": [],
    "customer": [],
    "tags": [],
    "forward_query": [],
    "banned": [],
    "password": [],
}
# Kutt's names for its columns. They are known only in its table: elsewhere an "address" is seldom a code.
KUTT_COLUMNS = {**COLUMNS, "code": ["address"], "title": ["description"], "visits": ["visit count"]}
# Headings that together mark a table whose times are in UTC without saying so: YOURLS's and Kutt's.
UTC_TABLES = [{"keyword", "timestamp"}, {"address", "target"}]
CODE_COLUMNS = ("code", "short_url", "custom_link")
# Bitly's archived and hidden links still redirect.
IS_DISABLED_BY_STATE = {
    **dict.fromkeys(["", "active", "enabled", "expired", "used_up", "archived", "hidden"], False),
    **dict.fromkeys(["disabled", "inactive", "deactivated", "deleted", "blocked"], True),
}
YES_OR_NO = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}
EMPTY_CELLS = {"NULL", "\\N", "0000-00-00 00:00:00", "N/A", "n/a"}  # How exports write an empty cell.
BATCH = 1_000
SHOWN_FAULTS = 50

_STORED_COLUMNS = (
    "code", "url", "title", "created_at", "expires_at", "max_visits",
    "disabled", "visits", "bot_visits", "owner_id", "is_alias", "customer_id", "tags", "forward_query",
)  # fmt: skip

T = TypeVar("T")


@dataclass(slots=True)
class ImportedLink:
    """A link as read from the file, checked but not yet stored."""

    code: str
    url: str
    title: str
    created_at: datetime
    expires_at: datetime | None
    max_visits: int | None
    disabled: bool
    visits: int
    bot_visits: int
    customer_id: int | None
    tags: str
    forward_query: bool
    lost_tags: bool  # They were too long to keep.
    was_restricted: bool  # It was banned or had a password, so it must not go live.


@dataclass
class LinkImportReport:
    """What an import added, found already there and skipped. `name` is the file's."""

    name: str
    added: int = 0
    present: int = 0
    faults: dict[int, str] = field(default_factory=dict)  # What is wrong with each invalid row, by its number.
    notes: list[str] = field(default_factory=list)

    def fault_lines(self) -> list[str]:
        shown = sorted(self.faults)[:SHOWN_FAULTS]
        lines = [f"{self.name}, row {number}: {self.faults[number].rstrip('.')}." for number in shown]
        if more := len(self.faults) - len(shown):
            lines.append(f"{self.name}: {more:,} more rows are invalid.")
        return lines

    def __str__(self) -> str:
        return f"{self.added:,} added, {self.present:,} already there, {len(self.faults):,} skipped."


def import_links(
    data: bytes,
    name: str,
    owner_id: int | None,
    *,
    skip_invalid: bool = False,
    dry_run: bool = False,
    with_customers: bool = True,
) -> LinkImportReport:
    """Add the file's links in one transaction. A link that exists is never changed.

    Without `with_customers`, for a user who may not view customers, the file's column of them is not read.
    """
    report = LinkImportReport(name)
    found = _read(data, report, with_customers)
    new = _without_stored(found, report)
    if report.faults and not skip_invalid:
        raise ImportRefused("\n".join([*report.fault_lines(), "Nothing was imported."]))
    if not dry_run:
        _store(new, owner_id)
    report.added = len(new)
    if restricted := sum(link.was_restricted for link in new):
        report.notes.append(f"Links that arrive disabled, because they were banned or had a password: {restricted:,}.")
    if untagged := sum(link.lost_tags for link in new):
        report.notes.append(
            f"Links that arrive without their tags, which had over {tags.MAX_LENGTH} characters: {untagged:,}."
        )
    return report


def _read(data: bytes, report: LinkImportReport, with_customers: bool) -> dict[str, tuple[int, ImportedLink]]:
    """Return each code in the file with its row number and its link. Invalid rows go into the report."""
    table = _table(data, report.name)
    if table.guessed_encoding:
        report.notes.append(f"The file is not Unicode, and was read as {table.guessed_encoding}.")
    if table.ignored:
        report.notes.append(f"Columns that are not imported: {', '.join(table.ignored)}.")
    if "customer" in table.columns and not with_customers:
        report.notes.append("The column “customer” is not imported, because you may not view customers.")
    find_customer = cache(_customer_id) if with_customers else lambda text: None
    moments = (row.cells.get(column, "") for row in table.rows for column in ("created_at", "expires_at"))
    headings = set(map(comparable, table.headings))
    zone = UTC if any(marks <= headings for marks in UTC_TABLES) else None
    read_moment = partial(dates.parse_moment, day_first=dates.puts_day_first(moments), zone=zone)
    blocked = set(BlockedDomain.objects.values_list("domain", flat=True))
    found: dict[str, tuple[int, ImportedLink]] = {}
    for row in table.rows:
        try:
            for link in _links_of_row(row, read_moment, find_customer, blocked):
                first_row, first = found.setdefault(link.code, (row.number, link))
                if first.url != link.url:
                    raise ValueError(f"row {first_row} gives the code “{link.code}” another URL")
        except (ValueError, FieldRefused) as fault:
            report.faults[row.number] = str(fault)
    return found


def _table(data: bytes, name: str) -> Table:
    """Read the file, with Kutt's names for the columns if the usual ones find no codes."""
    for columns in (COLUMNS, KUTT_COLUMNS):
        try:
            table = read_table(data, name, columns, required=["url"], keep_faulty=True)
        except TableError as error:
            raise ImportRefused(str(error)) from error
        if set(CODE_COLUMNS) & set(table.columns):
            return table
    raise ImportRefused(f"{name}: it has no column of codes; name one “code” or “short_url”.")


def _links_of_row(
    row: Row, read_moment: Callable[[str], datetime], find_customer: Callable[[str], int | None], blocked: set[str]
) -> list[ImportedLink]:
    """Return a link for each code in the row. The row's visits go to the first."""

    def cell(column: str, read: Callable[[str], T]) -> T | None:
        text = row.cells.get(column, "")
        try:
            return read(text) if text and text not in EMPTY_CELLS else None
        except ValueError as fault:
            raise ValueError(f"in {column}, {fault}") from None

    if row.fault:
        raise ValueError(f"it {row.fault}")
    if not row.cells["url"]:
        raise ValueError("it has no URL")
    code, *other_codes = _codes(row.cells)
    has_password = cell("password", lambda text: text.lower() != "false")  # Kutt's API says only whether there is one.
    was_restricted = bool(cell("banned", _is_yes) or has_password)
    try:
        tag_line, lost_tags = cell("tags", tags.clean_tags) or "", False
    except FieldRefused:  # Another shortener may allow more, and the link matters more than its tags.
        tag_line, lost_tags = "", True
    link = ImportedLink(
        code=code,
        url=targets.clean_url(row.cells["url"], blocked),
        title=cell("title", writes.clean_title) or "",
        created_at=cell("created_at", read_moment) or timezone.now(),
        expires_at=cell("expires_at", read_moment),
        max_visits=cell("max_visits", partial(_count, lowest=1, highest=writes.MAX_VISIT_LIMIT)),
        disabled=cell("state", _is_disabled) or was_restricted,
        visits=cell("visits", _count) or 0,
        bot_visits=cell("bot_visits", _count) or 0,
        customer_id=cell("customer", find_customer),
        tags=tag_line,
        forward_query=bool(cell("forward_query", _is_yes)),
        lost_tags=lost_tags,
        was_restricted=was_restricted,
    )
    return [link, *(replace(link, code=other, visits=0, bot_visits=0) for other in other_codes)]


def _codes(cells: dict[str, str]) -> list[str]:
    """Return all of a row's codes, its main one first. A Bitly link has its own code and may have custom ones."""
    code, address = unquote(cells.get("code", "")), cells.get("short_url", "")
    path = _code_in(address)
    if code and path and not f"/{path}".endswith(f"/{code}"):
        # As when a spreadsheet has turned 007 into 7.
        raise ValueError(f"the code “{code[:100]}” is not the ending of “{address[:200]}”")
    custom = [] if cells.get("custom_link", "") in EMPTY_CELLS else re.split(r"[\s,;|]+", cells.get("custom_link", ""))
    found = [code or path, *map(_code_in, custom)]
    found = list(dict.fromkeys(filter(None, found)))  # Drops blanks and repeats, and keeps the order.
    if not found:
        raise ValueError("it has no code")
    for code in found:
        if not codes.is_code(code):
            raise ValueError(
                f"“{code[:100]}” cannot be a code: one has up to {codes.MAX_LENGTH} letters, digits, "
                "- and _, with . / or ~ only between them"
            )
    return found


def _code_in(address: str) -> str:
    """Return the code of a whole short link, which is all of its path."""
    host, code = split_short_url(address)
    if host and not code:
        raise ValueError(f"“{address[:200]}” has no code after its domain; SHORT_DOMAIN_REDIRECT replaces such a link")
    return code


def _customer_id(text: str) -> int | None:
    customer = customers.find(text)
    return customer.id if customer else None


def _count(text: str, lowest: int = 0, highest: int = 10**15) -> int:
    return int(parse_number(text, lowest, highest, whole=True))


def _is_yes(text: str) -> bool:
    if text.lower() not in YES_OR_NO:
        raise ValueError(f"“{text[:40]}” is neither true nor false")
    return YES_OR_NO[text.lower()]


def _is_disabled(text: str) -> bool:
    if text.lower() not in IS_DISABLED_BY_STATE:
        raise ValueError(f"“{text[:40]}” is neither active nor disabled")
    return IS_DISABLED_BY_STATE[text.lower()]


def _without_stored(found: dict[str, tuple[int, ImportedLink]], report: LinkImportReport) -> list[ImportedLink]:
    """Return the links that are new. A code that is stored is reported as present, or as a fault if it differs."""
    wanted, stored = list(found), set()
    for start in range(0, len(wanted), BATCH):
        links = ShortLink.objects.filter(code__in=wanted[start : start + BATCH])
        for code, url in links.values_list("code", "url"):
            stored.add(code)
            number, link = found[code]
            if url == link.url:
                report.present += 1
            else:
                report.faults[number] = f"the code “{code}” already leads somewhere else"
    return [link for number, link in found.values() if link.code not in stored and number not in report.faults]


def _store(links: list[ImportedLink], owner_id: int | None) -> None:
    """Insert the links in one transaction.

    `bulk_create` would hold SQLite's one write lock several times as long.
    """
    moment = connection.ops.adapt_datetimefield_value
    rows = [
        (link.code, link.url, link.title, moment(link.created_at), moment(link.expires_at), link.max_visits,
         link.disabled, link.visits, link.bot_visits, owner_id, True, link.customer_id, link.tags,
         link.forward_query)
        for link in links
    ]  # fmt: skip
    try:
        with transaction.atomic():
            insert_rows(ShortLink, _STORED_COLUMNS, rows)
    except IntegrityError as error:
        raise ImportRefused("One of the codes was taken meanwhile. Nothing was imported; try again.") from error
