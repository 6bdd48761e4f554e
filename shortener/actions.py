"""The admin actions that print QR codes: for chosen links, and for customers, whose links are made as needed."""

import io
import secrets
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from ada_url import URL
from django.apps import apps
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import slugify

from tables import csv_lines

from . import access, customers, writes
from .addresses import QR_TYPES, qr_image, short_url
from .errors import BatchRefused
from .models import ShortLink

MAX_CARDS = 500  # Drawing their QR codes for the archive takes about ten seconds.
SHEETS = "short_link_sheets"  # Where the session keeps its latest sheets.
SHEETS_KEPT = 3

Action = Callable[[Any, HttpRequest, QuerySet], HttpResponseBase | None]


@dataclass(frozen=True)
class Card:
    """One link's entry on the sheet."""

    name: str
    domain: str
    code: str
    short_url: str
    tags: str
    file_name: str  # Of its images, without the ending. No two cards of a sheet share one.


def short_links_action(url_of: Callable[[Any], str]) -> Action:
    """Return the action for the list of customers. `url_of` gives the address that a customer's link leads to."""

    @admin.action(description="Make short links and QR codes", permissions=["view"])
    def make_short_links(
        modeladmin: admin.ModelAdmin, request: HttpRequest, queryset: QuerySet
    ) -> HttpResponseBase | None:
        if not request.user.has_perm(access.ADD):
            modeladmin.message_user(request, "You need the permission “Can add short link”.", messages.ERROR)
            return None
        return _sheet_of_customers(modeladmin, request, queryset, url_of)

    return make_short_links


def _sheet_of_customers(
    modeladmin: admin.ModelAdmin, request: HttpRequest, queryset: QuerySet, url_of: Callable[[Any], str]
) -> HttpResponseBase | None:
    """Shorten the customers' addresses, and answer with their sheet. A repeat gives the same codes."""
    sites = _selected(modeladmin, request, queryset)
    if not sites:
        return None
    # The links get no title: it would name the customer to users who may not view customers.
    drafts = [writes.Draft(url_of(site), customer=site.key) for site in sites]
    try:
        with transaction.atomic():
            writes.adopt(drafts, request.user.pk)
            outcomes = writes.shorten_all(drafts, request.user.pk)
    except BatchRefused as error:
        causes = " ".join(
            f"{sites[at].name}: {refusal if drafts[at].url else 'It has no web page to link to.'}"
            for at, refusal in error.refusals.items()
        )
        modeladmin.message_user(request, f"No links were made. {causes}", messages.ERROR)
        return None
    links = [outcome.link for outcome in outcomes]
    cards = [
        Card(
            site.name, site.domain, link.code, short_url(request, link.code), link.tags, site.domain or _file_name(link)
        )
        for site, link in zip(sites, links, strict=True)
    ]
    return _sheet(modeladmin, request, "make_short_links", sites, cards)


def sheet_of_links(modeladmin: admin.ModelAdmin, request: HttpRequest, queryset: QuerySet) -> HttpResponseBase | None:
    """Answer with the sheet of these links. Each card has its link's tags, to tell the flyer's code from the van's."""
    links = _selected(modeladmin, request, queryset)
    if not links:
        return None
    customers.reveal(links, request.user)
    cards = []
    for link in links:
        domain = URL(link.url).hostname
        name = link.title or (link.customer.name if link.customer else domain)
        cards.append(Card(name, domain, link.code, short_url(request, link.code), link.tags, _file_name(link)))
    return _sheet(modeladmin, request, "print_qr_codes", links, cards)


def _file_name(link: ShortLink) -> str:
    """Name a link's images. The row id keeps apart codes that differ only in case, which some disks do not."""
    return slugify(f"{link.tags[:60]} {link.code.replace('/', ' ')} {link.pk}")


def _selected(modeladmin: admin.ModelAdmin, request: HttpRequest, queryset: QuerySet) -> list[Any]:
    """Return the selected rows, or none with a message if they are too many for a sheet."""
    rows = list(queryset[: MAX_CARDS + 1])
    if len(rows) > MAX_CARDS:
        modeladmin.message_user(request, f"Select at most {MAX_CARDS} at a time.", messages.ERROR)
        return []
    return rows


def _sheet(
    modeladmin: admin.ModelAdmin, request: HttpRequest, action: str, rows: list[Any], cards: list[Card]
) -> HttpResponseBase:
    """Lead to a printable sheet, or send the archive that its button asks for by running the action again."""
    if "download" in request.POST:
        return FileResponse(_archive(cards), as_attachment=True, filename="short-links.zip")
    sheet = {
        "model": modeladmin.opts.label,
        "action": action,
        "rows": [row.pk for row in rows],
        "cards": list(map(asdict, cards)),
    }
    # The sheet gets an address of its own, so that Reload and Back work. A list of its rows would not fit in one.
    name = secrets.token_hex(8)
    sheets = [*request.session.get(SHEETS, []), [name, sheet]]
    request.session[SHEETS] = sheets[-SHEETS_KEPT:]
    return redirect("admin:shortener_shortlink_sheet", name)


def show_sheet(site: admin.AdminSite, request: HttpRequest, name: str) -> HttpResponse:
    """Show one of the printable sheets that this session has made."""
    sheet = dict(request.session.get(SHEETS, [])).get(name)
    if not sheet:
        messages.warning(request, "That sheet is no longer kept. Make it again, and it will have the same links.")
        return redirect("admin:index")
    context = {
        **site.each_context(request),
        "title": "Short links and QR codes",
        "opts": apps.get_model(sheet["model"])._meta,
        "action": sheet["action"],
        "cards": sheet["cards"],
        "selection": [(ACTION_CHECKBOX_NAME, row_id) for row_id in sheet["rows"]],
    }
    return TemplateResponse(request, "admin/shortener/sheet.html", context)


def _archive(cards: list[Card]) -> io.BytesIO:
    """Return a ZIP file of the links as CSV, and of each one's QR code in every image type."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        rows = [(card.name, card.domain, card.short_url, card.tags) for card in cards]
        # The byte order mark makes Excel read the file as UTF-8.
        files.writestr("short-links.csv", "\ufeff" + "".join(csv_lines(["name", "domain", "short_url", "tags"], rows)))
        for card in cards:
            for kind in QR_TYPES:
                files.writestr(f"{card.file_name}.{kind}", qr_image(card.short_url, kind))
    archive.seek(0)
    return archive
