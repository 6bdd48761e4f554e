"""Hands documents to the service, if the key's owner may make those changes and the request's conditions hold."""

from collections.abc import Sequence
from typing import Any, cast

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja.errors import HttpError

from apis.auth import key_of, require
from apis.conditions import check_conditions, etag_of

from .. import service
from ..bulk import Values
from ..errors import InvalidValue
from ..history import Author
from ..models import Customer
from ..page_texts import clean_page_text
from ..service.fields import cell_of
from .naming import RowName, identities, row_ids_of
from .reading import documents, opt_outs_of
from .refusals import FieldsRefused, faults
from .schemas import HELD, KEPT_UNLESS_SENT, NAMING_FIELDS, Batch, Document, OptOuts

NO_WORDS = "It has no words. To remove a text, use DELETE"
NOT_HELD = f"Only an import can make a row “{HELD}”, and this one is not held now. GET it again"
TRAILING_SLASH = "No route ends in a slash, so leave it off. To add a row whose id really ends in one, use a batch."


def stored_documents(names: Sequence[RowName]) -> list[Values | None]:
    """Return the document that is stored under each name, if any."""
    row_ids = list(zip((name.kind for name in names), row_ids_of(names), strict=True))
    found = {
        kind: documents(kind, [row_id for its_kind, row_id in row_ids if row_id and its_kind == kind])
        for kind in NAMING_FIELDS
    }
    return [found[kind].get(row_id) if row_id else None for kind, row_id in row_ids]


def existing_document(name: RowName) -> Values:
    """Return the document that is stored under a name, or answer 404."""
    [document] = stored_documents([name])
    if document is None:
        raise not_found(name)
    return document


def not_found(name: RowName) -> HttpError:
    named = ", ".join(f"{field} “{text[:80]}”" for field, text in name.fields.items())
    return HttpError(404, f"There is no {name.kind} with {named}.")


def write_row(request: HttpRequest, name: RowName, document: Document) -> HttpResponse:
    """Answer a PUT or a PATCH of one row."""
    is_patch, given = request.method == "PATCH", document.given()
    with service.locked():
        _check_same_row(name, given)
        [stored] = (
            [existing_document(name)] if is_patch else stored_documents([RowName(name.kind, given | name.fields)])
        )
        if stored is None and request.path.endswith("/"):
            raise HttpError(404, TRAILING_SLASH)
        check_conditions(request, stored)
        # A stored keyword keeps its spelling, whatever the path's letter case.
        naming = {"phrase": stored["phrase"]} if stored and name.kind == "keyword" else name.fields
        [written] = _write(request, [_row_write(request, name.kind, naming | given, stored, is_patch)])
        [document_now] = documents(name.kind, [cast(int, written.row_id)]).values()
        if stored is None and not written.created:  # It was a branch with no id, which the service knew by its place.
            check_conditions(request, document_now)
    return _written_response(document_now, written)


def delete_text(request: HttpRequest, name: RowName) -> HttpResponse:
    with service.locked():
        stored = existing_document(name)
        check_conditions(request, stored)
        service.write([service.RowWrite("text", "", stored | {"text": None})], _author(request))
    return HttpResponse(status=204)


def write_opt_outs(request: HttpRequest, customer: Customer, document: OptOuts) -> HttpResponse:
    """Answer a PUT, which replaces a customer's opt-outs, or a PATCH, which adds to them."""
    opt_outs = [opt_out.model_dump(mode="json") for opt_out in document.opt_outs]
    with service.locked():
        check_conditions(request, opt_outs_of(customer.pk))
        write = service.OptOutsWrite(customer.key, opt_outs, replace=request.method == "PUT")
        [written] = service.write([write], _author(request))
        return _written_response(opt_outs_of(customer.pk), written)


def write_batch(request: HttpRequest, batch: Batch) -> Values:
    """Write all of a batch's rows or none, and return what happened to each."""
    rows = batch.rows()
    places = [place for _, place, _ in rows]
    names = [RowName(kind, document.given()) for kind, _, document in rows]
    for kind in {name.kind for name in names}:
        require(request, _permission("view", kind))
    _check_named(names, places)
    with service.locked():
        writes = [
            _row_write(request, name.kind, name.fields, stored, is_patch=batch.method == "PATCH")
            for name, stored in zip(names, stored_documents(names), strict=True)
        ]
        try:
            results = _write(request, writes, dry_run=batch.dry_run)
        except service.Refused as refusal:
            raise FieldsRefused(faults(refusal.problems, places)) from None
    warnings = faults([warning for written in results for warning in written.warnings], places)
    return {
        "dry_run": batch.dry_run,
        "rows": [{"row": place, "result": _result(written)} for place, written in zip(places, results, strict=True)],
        "warnings": [{"field": field, "message": message} for field, message in warnings],
    }


def _check_same_row(name: RowName, given: Values) -> None:
    """Refuse a document that names another row than its path does."""
    for field in name.fields:
        if given.get(field, name.fields[field]) != name.fields[field]:
            of_path, of_body = identities([name, RowName(name.kind, name.fields | {field: given[field]})])
            if of_path != of_body:
                raise FieldsRefused([(field, "It is not the one in the path. Leave it out, or make the two agree")])


def _check_named(names: Sequence[RowName], places: Sequence[str]) -> None:
    """Refuse the rows of a batch that do not say which they are. A text may name nothing, which means any."""
    unnamed = [
        (f"{place}.{field}", "A row of a batch needs this field")
        for name, place in zip(names, places, strict=True)
        for field in NAMING_FIELDS[name.kind]
        if name.kind != "text" and not name.fields.get(field)
    ]
    if unnamed:
        raise FieldsRefused(unnamed)


def _row_write(
    request: HttpRequest, kind: Any, given: Values, stored: Values | None, is_patch: bool
) -> service.RowWrite:
    """Return what the service is to do for a document, or answer 403 if the key's owner may not do that."""
    require(request, _permission("change" if stored or is_patch else "add", kind))
    opt_out = stored.get("opt_out", "") if stored else ""
    if given.get("opt_out", opt_out) != opt_out:
        if given["opt_out"]:
            require(request, "directories.add_optout")
        if opt_out:
            require(request, "directories.delete_optout")

    replaced = [] if is_patch else [*service.FIELDS[kind], *(stored or ())]
    fields: Values = {field: None for field in replaced if field not in KEPT_UNLESS_SENT} | given
    if stored and stored.get("status") == fields.get("status") == HELD:
        del fields["status"]
        is_patch = True  # Otherwise, having no status would bring it back.
    if kind == "text":
        return service.RowWrite(kind, "", fields, must_exist=is_patch)
    key = fields["phrase"] if kind == "keyword" else fields.pop("id")
    customer = fields.pop("customer", "")
    return service.RowWrite(kind, key, fields, customer, must_exist=is_patch)


def _write(request: HttpRequest, writes: list[service.RowWrite], dry_run: bool = False) -> list[service.Written]:
    """Write rows, inside `service.locked`, which undoes them if this raises."""
    problems = []
    for index, write in enumerate(writes):
        if _would_delete(write):
            problems.append(service.FieldProblem(index, "text", NO_WORDS))
        if write.fields.get("status") == HELD:
            problems.append(service.FieldProblem(index, "status", NOT_HELD))
    if problems:
        raise service.Refused(problems)
    results = service.write(writes, _author(request), dry_run=dry_run)
    # Only now is it certain which rows were new: one row of a batch can change what another's name means.
    for write, written in zip(writes, results, strict=True):
        require(request, _permission("add" if written.created else "change", write.kind))
    return results


def _would_delete(write: service.RowWrite) -> bool:
    if write.kind != "text" or "text" not in write.fields:
        return False
    try:
        return not clean_page_text(cell_of("text", write.fields["text"]))
    except InvalidValue:
        return False  # The service says what is wrong with it.


def _permission(verb: str, kind: str) -> str:
    """Name a permission. As in the admin, a branch is part of its customer, which adding one changes."""
    if kind == "branch":
        return "directories.view_customer" if verb == "view" else "directories.change_customer"
    return f"directories.{verb}_{kind}"


def _author(request: HttpRequest) -> Author:
    api_key = key_of(request)
    return Author(api_key.owner.get_username(), api_key.label)


def _result(written: service.Written) -> str:
    if written.created:
        return "created"
    return "changed" if written.changed else "unchanged"


def _written_response(document: Values, written: service.Written) -> HttpResponse:
    headers = {"ETag": etag_of(document)}
    if written.warnings:
        warnings = [{"field": field, "message": message} for field, message in faults(written.warnings)]
        document = document | {"warnings": warnings}
    return JsonResponse(document, status=201 if written.created else 200, headers=headers)
