"""The admin's screen that imports the browser's export, and lists earlier imports."""

from contextlib import closing
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from tables import TableError

from ..models import SearchImport
from . import browser, importing
from .addresses import PageFinder
from .staging import Staging

IMPORTS_PER_PAGE = 20


def imports(request: Any) -> HttpResponseBase:
    error = ""
    if request.method == "POST":
        try:
            record = _import(request.FILES.getlist("exports"), request.user.get_username())
        except TableError as fault:
            error = f"{fault} Nothing was imported."
        else:
            level = messages.WARNING if record.summary["stored"] == importing.NOTHING_STORED else messages.SUCCESS
            messages.add_message(request, level, record.summary["stored"])
            return redirect("admin:results_search_console")
    page = Paginator(SearchImport.objects.order_by("-pk"), IMPORTS_PER_PAGE).get_page(request.GET.get("p"))
    context = {**admin.site.each_context(request), "title": "Search Console", "error": error, "page": page}
    return TemplateResponse(request, "admin/results/search_console.html", context)


def _import(uploads: list[Any], user: str) -> SearchImport:
    if not uploads:
        raise TableError("Choose a file.")
    with closing(Staging()) as staging:
        for upload in uploads:
            browser.read_file(upload.name, upload, None, staging)
        return importing.apply(staging, PageFinder(), ", ".join(upload.name for upload in uploads), user)
