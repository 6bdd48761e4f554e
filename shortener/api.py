"""The JSON API. An API key reaches its owner's links and no others."""

from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import NinjaAPI, Query, Status
from ninja.errors import HttpError

from apis.auth import KeyAuth
from apis.errors import Errors, error_response, handle_common_errors
from apis.models import Scope

from . import access, codes, customers, exporting, schemas, stats, tags, throttle, writes
from .errors import AliasTaken, BatchRefused, FieldRefused, TooFast
from .models import ShortLink

api = NinjaAPI(
    title="Linkloom shortener", version="1", auth=KeyAuth(Scope.SHORTENER), urls_namespace="short-api", docs_url=None
)
handle_common_errors(api)

MAY_VIEW, MAY_ADD, MAY_CHANGE = (
    KeyAuth(Scope.SHORTENER, needed) for needed in (access.VIEW, access.ADD, access.CHANGE)
)
REFUSALS = {frozenset({400, 401, 403, 404, 409, 413, 422, 429}): Errors}


@api.post("/links", auth=MAY_ADD, response={200: schemas.StoredLink, 201: schemas.StoredLink, **REFUSALS})
def create_link(request: HttpRequest, link: schemas.NewLink) -> Status:
    """Makes a link and answers 201, or answers 200 with the one that the owner has for the same request."""
    if link.customer:
        _require_customers(request)
    throttle.spend(request, with_api_key=True)
    outcome = writes.shorten(link.draft(), request.user.pk)
    return Status(201 if outcome.created else 200, _shown(request, outcome.link))


@api.post("/batch", auth=MAY_ADD, response={200: schemas.StoredLinks, **REFUSALS})
def create_links(request: HttpRequest, batch: schemas.NewLinks) -> dict[str, Any]:
    """Makes all the links and returns them in the order sent, or makes none."""
    if any(link.customer for link in batch.links):
        _require_customers(request)
    throttle.spend(request, len(batch.links), with_api_key=True)
    outcomes = writes.shorten_all([link.draft() for link in batch.links], request.user.pk)
    links = [outcome.link for outcome in outcomes]
    customers.reveal(links, request.user)
    return {"links": links}


@api.get("/links", auth=MAY_VIEW, response={200: schemas.LinksPage, **REFUSALS})
def list_links(
    request: HttpRequest,
    limit: Annotated[int, Query(ge=1, le=writes.MAX_BATCH)] = 100,
    before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
    customer: str = "",
    tag: str = "",
) -> dict[str, Any]:
    """Lists the owner's links, newest first: all of them, or those of a customer or with a tag."""
    links = _callers_links(request).filter(*map(tags.has_tag, tags.split(tags.clean_tags(tag))))
    if customer:
        _require_customers(request)
    if wanted := customers.find(customer):
        links = links.filter(customer_id=wanted.id)
    if before:
        links = links.filter(id__lt=before)
    found = list(links.order_by("-id")[: limit + 1])  # The extra one shows whether there is a next page.
    customers.reveal(found, request.user)
    return {"links": found[:limit], "next": found[limit - 1].id if len(found) > limit else None}


@api.get(
    "/export",
    auth=MAY_VIEW,
    response=REFUSALS,
    openapi_extra={"responses": {200: {"description": "OK", "content": {"text/csv": {}}}}},
)
def export_links(request: HttpRequest) -> StreamingHttpResponse:
    """Returns all the owner's links as CSV."""
    return exporting.download(request, _callers_links(request))


@api.get("/links/{path:code}/stats", auth=MAY_VIEW, response={200: schemas.Stats, **REFUSALS})
def read_stats(
    request: HttpRequest, code: str, days: Annotated[int, Query(ge=1, le=stats.MAX_DAYS)] = stats.DEFAULT_DAYS
) -> dict[str, Any] | HttpResponse:
    """Returns a link's visits by day and by referring host, over the last `days` days."""
    try:
        link = _callers_link(request, code)
    except HttpError:  # "/stats" may be the end of an imported code.
        found = schemas.StoredLink.from_orm(read_link(request, f"{code}/stats"), context={"request": request})
        return api.create_response(request, found.model_dump(), status=200)
    return {
        "visits": link.visits,
        "bot_visits": link.bot_visits,
        "days": stats.by_day(link.counts.all(), days),
        "referrers": stats.by_referrer(link.counts.all(), days),
    }


# The route of the statistics takes every path that ends in "/stats", whatever the method. These two pass it on.
@api.patch("/links/{path:code}/stats", auth=MAY_CHANGE, response=schemas.StoredLink, include_in_schema=False)
def edit_link_ending_in_stats(request: HttpRequest, code: str, changes: schemas.LinkEdit) -> ShortLink:
    return edit_link(request, f"{code}/stats", changes)


@api.delete("/links/{path:code}/stats", auth=MAY_CHANGE, response=schemas.StoredLink, include_in_schema=False)
def disable_link_ending_in_stats(request: HttpRequest, code: str) -> ShortLink:
    return disable_link(request, f"{code}/stats")


@api.get("/links/{path:code}", auth=MAY_VIEW, response={200: schemas.StoredLink, **REFUSALS})
def read_link(request: HttpRequest, code: str) -> ShortLink:
    return _shown(request, _callers_link(request, code))


@api.patch("/links/{path:code}", auth=MAY_CHANGE, response={200: schemas.StoredLink, **REFUSALS})
def edit_link(request: HttpRequest, code: str, changes: schemas.LinkEdit) -> ShortLink:
    if "customer" in changes.model_fields_set:
        _require_customers(request)
    return _shown(request, writes.edit(_callers_link(request, code).id, **changes.model_dump(exclude_unset=True)))


@api.delete("/links/{path:code}", auth=MAY_CHANGE, response={200: schemas.StoredLink, **REFUSALS})
def disable_link(request: HttpRequest, code: str) -> ShortLink:
    """Disables the link, which then answers 410. It keeps its code and counts, and can be enabled again."""
    return _shown(request, writes.edit(_callers_link(request, code).id, disabled=True))


def _shown(request: HttpRequest, link: ShortLink) -> ShortLink:
    """Return the link, with its customer if the caller may know that."""
    customers.reveal([link], request.user)
    return link


def _require_customers(request: HttpRequest) -> None:
    if not customers.may_view(request.user):
        raise HttpError(403, f"The key's owner, {request.user}, may not view customers. Leave “customer” out.")


def _callers_links(request: HttpRequest) -> QuerySet[ShortLink]:
    return ShortLink.objects.filter(owner=request.user.pk)


def _callers_link(request: HttpRequest, code: str) -> ShortLink:
    code = code.removesuffix("/")  # No code ends in one, so "a/stats/" tells that link from the statistics of "a".
    if codes.is_code(code) and (link := _callers_links(request).filter(code=code).first()):
        return link
    raise HttpError(404, "You have no link with that code.")


@api.exception_handler(FieldRefused)
def _refused(request: HttpRequest, error: FieldRefused) -> HttpResponse:
    return error_response(409 if isinstance(error, AliasTaken) else 422, (error.field, error))


@api.exception_handler(BatchRefused)
def _batch_refused(request: HttpRequest, error: BatchRefused) -> HttpResponse:
    faults = [(f"links.{position}.{refusal.field}", refusal) for position, refusal in error.refusals.items()]
    return error_response(422, *faults)


@api.exception_handler(TooFast)
def _too_fast(request: HttpRequest, error: TooFast) -> HttpResponse:
    return error_response(429, (None, error), **{"Retry-After": str(error.seconds)})
