"""The results API's one route, which gives the rows of `export_results` for a site."""

from datetime import date
from itertools import islice
from typing import Any

from django.http import HttpRequest
from ninja import Field, NinjaAPI, Query, Schema
from ninja.errors import HttpError, ValidationError

from apis.errors import handle_common_errors
from apis.inputs import String
from apis.models import Scope
from apis.routing import ScopedRouter
from links.errors import Refusal

from .network.urls import VIEW

MAX_ROWS = 10_000

router = ScopedRouter(Scope.RESULTS, "Results")
api = NinjaAPI(title="Linkloom results", version="1", urls_namespace="results-api", docs_url=None)
handle_common_errors(api)


class PagesQuery(Schema):
    site: String = Field(description="A present or former domain. A listing with no domain goes by its id.")
    first: date | None = Field(None, alias="from", description="The first day, such as 2026-03-01.")
    last: date | None = Field(None, alias="to", description="The last day, which is included.")
    limit: int = Field(1_000, ge=1, le=MAX_ROWS)
    after: String | None = Field(None, description="The `next` of the answer before.")


class PageResults(Schema):
    """A page's figures. Null means that there is no data, which is not zero."""

    url: str
    views: int | None
    crawls: int | None
    taps: int | None
    enquiries: int | None
    search_clicks: int | None
    search_impressions: int | None
    search_position: float | None


class PagesResults(Schema):
    pages: list[PageResults]
    next: str | None = Field(description="Pass as `after` for more; null at the end.")
    notes: list[str] = Field(description="What the figures leave out, or that the demo has made them up.")


@router.route("GET", "pages", [VIEW], {200: PagesResults})
def list_page_results(request: HttpRequest, query: Query[PagesQuery]) -> dict[str, Any]:
    """List a site's pages that have any figure, by URL."""
    from links.reports import editions  # It loads the planner, which a server needs only for staff.

    from . import export

    first, last = query.first or date.min, query.last or date.max
    if first > last:
        raise ValidationError([{"loc": ("query", "from"), "msg": "It is after `to`"}])
    build = editions.published()
    published = build.dictionary if build else None
    try:
        site = export.site_named(query.site, published)
    except Refusal as refusal:
        raise HttpError(404, str(refusal)) from None
    try:
        rows = export.result_rows(export.PresentUrls(published), first, last, site)
    except export.CutMonth as cut:
        raise ValidationError([{"loc": ("query", cut.end), "msg": cut.advice(f"{cut.end}={cut.whole}")}]) from None
    found = list(islice((row for row in rows if str(row[0]) > (query.after or "")), query.limit + 1))
    return {
        "pages": [dict(zip(export.HEADER, row, strict=True)) for row in found[: query.limit]],
        "next": found[-2][0] if len(found) > query.limit else None,
        "notes": export.notes(first, last, site),
    }


api.add_router("", router)
