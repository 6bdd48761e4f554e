"""The routes for customers, their branches and opt-outs, directories, keywords and texts.

An id may hold slashes, so the order of the routes matters: those below a customer come before the customer's own.
"""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Query

from apis.conditions import tagged_response
from apis.errors import Errors
from apis.inputs import String
from apis.models import Scope
from apis.routing import ScopedRouter, View

from ..models import Customer
from . import reading, schemas, writing
from .naming import RowName, stored_key
from .schemas import (
    BranchDocument,
    CustomerDocument,
    DirectoryDocument,
    KeywordDocument,
    ListQuery,
    NamedListQuery,
    OptOuts,
    TextDocument,
)

router = ScopedRouter(Scope.CATALOGUE, "Catalogue")

ANY = "-"  # In a text's path. No slug or domain is this.

ABOUT_PUT = (
    "It also needs the permission to add the row, or to change one that exists. "
    f"**Fields that are left out are emptied**, except `{'`, `'.join(sorted(schemas.KEPT_UNLESS_SENT))}`."
)


def _header(name: str, description: str) -> dict[str, Any]:
    return {"in": "header", "name": name, "schema": {"type": "string"}, "description": description}


IF_MATCH = _header("If-Match", "The row's `ETag`. If it has changed since, nothing is written.")
IF_NEW = _header("If-None-Match", "`*`, to write the row only if it does not exist.")
IF_CHANGED = _header("If-None-Match", "An `ETag`. The answer is 304 while the row still has it.")
ETAG = {"headers": {"ETag": {"schema": {"type": "string"}, "description": "Changes when the row does."}}}


def _lists(path: str, model: str, page: Any) -> Callable[[View], View]:
    return router.route("GET", path, [f"directories.view_{model}"], {200: page})


def _reads(path: str, model: str, document: Any) -> Callable[[View], View]:
    answers = {200: document, 304: None}
    return router.route(
        "GET", path, [f"directories.view_{model}"], answers, parameters=[IF_CHANGED], responses={200: ETAG}
    )


def _puts(path: str, model: str, document: Any) -> Callable[[View], View]:
    """Its answer shows the row, so it needs the permission to view. `writing` asks for that to add or to change."""
    answers = {200: document, 201: document, 412: Errors}
    openapi = {"parameters": [IF_MATCH, IF_NEW], "responses": {200: ETAG, 201: ETAG}}
    return router.route("PUT", path, [f"directories.view_{model}"], answers, ABOUT_PUT, **openapi)


def _changes(method: str, path: str, permissions: list[str], document: Any) -> Callable[[View], View]:
    needed, answers = [f"directories.{name}" for name in permissions], {200: document, 412: Errors}
    return router.route(method, path, needed, answers, parameters=[IF_MATCH], responses={200: ETAG})


def _read(request: HttpRequest, name: RowName) -> HttpResponse:
    return tagged_response(request, writing.existing_document(name))


def _list(kind: str, query: NamedListQuery) -> HttpResponse:
    return JsonResponse(reading.list_page(kind, query, None if query.id is None else stored_key(kind, query.id)))


def _customer(key: str) -> Customer:
    customer = Customer.objects.filter(key=stored_key("customer", key)).only("key").first()
    if customer is None:
        raise writing.not_found(RowName("customer", {"id": key}))
    return customer


def _text(site: str, keyword: str, locality: str) -> RowName:
    scope = {"site": site, "keyword": keyword, "locality": locality}
    return RowName("text", {field: "" if part == ANY else part for field, part in scope.items()})


@_lists("/customers", "customer", schemas.CustomersPage)
def list_customers(request: HttpRequest, query: Query[NamedListQuery]) -> HttpResponse:
    """List the customers, those that have quit included.

    For `changed_since`, a change to a branch or an opt-out is a change to its customer.
    """
    return _list("customer", query)


BRANCH = "/customers/{path:customer}/branches/{path:id}"


@_reads(BRANCH, "customer", BranchDocument)
def read_branch(request: HttpRequest, customer: String, id: String) -> HttpResponse:
    """Read a branch.

    The branch that came with its customer goes by the customer's id.
    """
    return _read(request, RowName("branch", {"customer": customer, "id": id}))


@_puts(BRANCH, "customer", BranchDocument)
def put_branch(request: HttpRequest, customer: String, id: String, document: BranchDocument) -> HttpResponse:
    """Add or replace a branch."""
    return writing.write_row(request, RowName("branch", {"customer": customer, "id": id}), document)


@_changes("PATCH", BRANCH, ["change_customer"], BranchDocument)
def patch_branch(request: HttpRequest, customer: String, id: String, document: BranchDocument) -> HttpResponse:
    """Change some fields of a branch, or close it."""
    return writing.write_row(request, RowName("branch", {"customer": customer, "id": id}), document)


@_lists("/customers/{path:customer}/branches", "customer", schemas.BranchesPage)
def list_branches(request: HttpRequest, customer: String, query: Query[NamedListQuery]) -> HttpResponse:
    """List a customer's branches, the closed ones included."""
    key = None if query.id is None else stored_key("branch", query.id)
    return JsonResponse(reading.branches_page(_customer(customer), query, key))


OPT_OUTS = "/customers/{path:customer}/opt-outs"


@_reads(OPT_OUTS, "optout", OptOuts)
def read_opt_outs(request: HttpRequest, customer: String) -> HttpResponse:
    """Read all of a customer's opt-outs."""
    return tagged_response(request, reading.opt_outs_of(_customer(customer).pk))


@_changes("PUT", OPT_OUTS, ["view_optout", "add_optout", "delete_optout"], OptOuts)
def put_opt_outs(request: HttpRequest, customer: String, document: OptOuts) -> HttpResponse:
    """Replace all of a customer's opt-outs.

    Those that are left out are lifted, whoever made them.
    """
    return writing.write_opt_outs(request, _customer(customer), document)


@_changes("PATCH", OPT_OUTS, ["view_optout", "add_optout"], OptOuts)
def patch_opt_outs(request: HttpRequest, customer: String, document: OptOuts) -> HttpResponse:
    """Add opt-outs, and lift none."""
    return writing.write_opt_outs(request, _customer(customer), document)


CUSTOMER = "/customers/{path:id}"


@_reads(CUSTOMER, "customer", CustomerDocument)
def read_customer(request: HttpRequest, id: String) -> HttpResponse:
    """Read a customer."""
    return _read(request, RowName("customer", {"id": id}))


@_puts(CUSTOMER, "customer", CustomerDocument)
def put_customer(request: HttpRequest, id: String, document: CustomerDocument) -> HttpResponse:
    """Add or replace a customer."""
    return writing.write_row(request, RowName("customer", {"id": id}), document)


@_changes("PATCH", CUSTOMER, ["change_customer"], CustomerDocument)
def patch_customer(request: HttpRequest, id: String, document: CustomerDocument) -> HttpResponse:
    """Change some fields of a customer, or make it quit."""
    return writing.write_row(request, RowName("customer", {"id": id}), document)


DIRECTORY = "/directories/{path:id}"


@_lists("/directories", "directory", schemas.DirectoriesPage)
def list_directories(request: HttpRequest, query: Query[NamedListQuery]) -> HttpResponse:
    """List the directories."""
    return _list("directory", query)


@_reads(DIRECTORY, "directory", DirectoryDocument)
def read_directory(request: HttpRequest, id: String) -> HttpResponse:
    """Read a directory."""
    return _read(request, RowName("directory", {"id": id}))


@_puts(DIRECTORY, "directory", DirectoryDocument)
def put_directory(request: HttpRequest, id: String, document: DirectoryDocument) -> HttpResponse:
    """Add or replace a directory."""
    return writing.write_row(request, RowName("directory", {"id": id}), document)


@_changes("PATCH", DIRECTORY, ["change_directory"], DirectoryDocument)
def patch_directory(request: HttpRequest, id: String, document: DirectoryDocument) -> HttpResponse:
    """Change some fields of a directory, or pause or retire it."""
    return writing.write_row(request, RowName("directory", {"id": id}), document)


KEYWORD = "/keywords/{path:phrase}"


@_lists("/keywords", "keyword", schemas.KeywordsPage)
def list_keywords(request: HttpRequest, query: Query[NamedListQuery]) -> HttpResponse:
    """List the keywords."""
    return _list("keyword", query)


@_reads(KEYWORD, "keyword", KeywordDocument)
def read_keyword(request: HttpRequest, phrase: String) -> HttpResponse:
    """Read a keyword."""
    return _read(request, RowName("keyword", {"phrase": phrase}))


@_puts(KEYWORD, "keyword", KeywordDocument)
def put_keyword(request: HttpRequest, phrase: String, document: KeywordDocument) -> HttpResponse:
    """Add or replace a keyword."""
    return writing.write_row(request, RowName("keyword", {"phrase": phrase}), document)


@_changes("PATCH", KEYWORD, ["change_keyword"], KeywordDocument)
def patch_keyword(request: HttpRequest, phrase: String, document: KeywordDocument) -> HttpResponse:
    """Change some fields of a keyword, or pause or retire it."""
    return writing.write_row(request, RowName("keyword", {"phrase": phrase}), document)


TEXT = "/texts/{site}/{path:keyword}/{locality}"


@_lists("/texts", "text", schemas.TextsPage)
def list_texts(request: HttpRequest, query: Query[ListQuery]) -> HttpResponse:
    """List the texts."""
    return JsonResponse(reading.list_page("text", query))


@_reads(TEXT, "text", TextDocument)
def read_text(request: HttpRequest, site: String, keyword: String, locality: String) -> HttpResponse:
    """Read a text.

    Its path has a site's domain or id, a keyword, and a locality's name or id. Write `-` for any.
    """
    return _read(request, _text(site, keyword, locality))


@_puts(TEXT, "text", TextDocument)
def put_text(
    request: HttpRequest, site: String, keyword: String, locality: String, document: TextDocument
) -> HttpResponse:
    """Add or replace a text.

    Its path has a site's domain or id, a keyword, and a locality's name or id. Write `-` for any.
    """
    return writing.write_row(request, _text(site, keyword, locality), document)


@_changes("PATCH", TEXT, ["change_text"], TextDocument)
def patch_text(
    request: HttpRequest, site: String, keyword: String, locality: String, document: TextDocument
) -> HttpResponse:
    """Change a text that exists."""
    return writing.write_row(request, _text(site, keyword, locality), document)


@router.route("DELETE", TEXT, ["directories.delete_text"], {204: None, 412: Errors}, parameters=[IF_MATCH])
def delete_text(request: HttpRequest, site: String, keyword: String, locality: String) -> HttpResponse:
    """Delete a text."""
    return writing.delete_text(request, _text(site, keyword, locality))


@router.route("POST", "/batch", [], {200: schemas.BatchOutcome})
def write_batch(request: HttpRequest, batch: schemas.Batch) -> dict[str, Any]:
    """Write up to 1,000 rows, all or none.

    Each row needs the permissions that it would alone. An error's field is like `customers.3.domain`.
    """
    return writing.write_batch(request, batch)
