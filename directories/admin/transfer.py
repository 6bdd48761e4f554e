"""Import and export in the browser.

Every command loads the admin, so the importer is imported inside the views, where only they pay for it.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path

from common.downloads import csv_download
from tables import MAX_BYTES, MAX_ROWS, TableError

from .. import holds
from ..errors import CannotImport, CatalogueRefusal
from ..models import Switches
from .base import CatalogueAdmin
from .proposals import PREVIEW_BUTTON, Proposal, start_preview

if TYPE_CHECKING:
    from ..importing import ImportPlan, InputFile, Sheet
    from ..uploads import Upload

LISTED = 200  # Rows in each list of the preview.
MAX_FILES = 8


def may_import(request: Any, model_name: str) -> bool:
    return request.user.has_perms([f"directories.add_{model_name}", f"directories.change_{model_name}"])


@admin.action(description="Export selected %(verbose_name_plural)s", permissions=["view"])
def export(screen: Any, request: HttpRequest, rows: QuerySet) -> StreamingHttpResponse:
    from ..exporting import export_lines

    return csv_download(f"{screen.table_name}.csv", export_lines(screen.table_name, rows))


def _plan(upload: "Upload", sheets: list["Sheet"]) -> "ImportPlan":
    """Plan an upload's import against the catalogue as it is now."""
    from ..importing import plan_import

    return plan_import(sheets, keep_gazetteer=True, **upload.flags)


def _proposal(request: HttpRequest, token: UUID, sheets: list["Sheet"]) -> Proposal:
    """Describe the import that the user is looking at. It keeps the fingerprint of the plan that they saw."""
    from ..importing.formats import TABLE_NAMES

    tables = {sheet.table_name for sheet in sheets}
    models = [model for model, table in TABLE_NAMES.items() if table in tables]
    needed = [f"directories.{verb}_{model}" for model in models for verb in ("add", "change")]
    names, fields = ", ".join(sheet.name for sheet in sheets), {"fingerprint": request.POST.getlist("fingerprint")}
    return Proposal("import", names, str(token), request.path, fields, needed)


class TableAdmin(CatalogueAdmin):
    """The screen of one of the tables that come as files."""

    change_list_template = "admin/directories/table_list.html"

    @property
    def table_name(self) -> str:
        return str(self.opts.verbose_name_plural)

    def get_urls(self) -> list[URLPattern]:
        name, guard = f"directories_{self.opts.model_name}", self.admin_site.admin_view
        return [
            path("export/", guard(self.export_view), name=f"{name}_export"),
            path("import/", guard(self.upload_view), name=f"{name}_import"),
            path("import/<uuid:token>/", guard(self.preview_view), name=f"{name}_preview"),
            path("import/<uuid:token>/mapping/<int:number>/", guard(self.mapping_view), name=f"{name}_mapping"),
            path("import/<uuid:token>/refused/<int:number>/", guard(self.refused_view), name=f"{name}_refused"),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"may_import": may_import(request, str(self.opts.model_name)), **(extra_context or {})}
        return super().changelist_view(request, context)

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        """Download the rows that the list's current search and filters show."""
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        try:
            return export(self, request, self.get_changelist_instance(request).queryset)
        except IncorrectLookupParameters as error:
            raise BadRequest from error

    def upload_view(self, request: HttpRequest) -> HttpResponse:
        """Ask for files, and keep for the preview those that can be read, or could be with a mapping."""
        from ..importing import FORMATS, read_sheets
        from ..importing.files import ColumnsUnclear
        from ..uploads import Upload, keep

        self._check_permission(request)
        errors = []
        if request.method == "POST":
            try:
                files = self._posted_files(request)
                with suppress(ColumnsUnclear):
                    self._check_permission(request, *(sheet.table_name for sheet in read_sheets(files)))
                flags = {name: name in request.POST for name in ("sync", "branches", "list_without_site")}
                token = keep(Upload(files, **flags), request.user.pk)
            except CatalogueRefusal as refusal:
                errors = str(refusal).splitlines()
            else:
                return redirect(f"admin:directories_{self.opts.model_name}_preview", token)
        table_format, read_new_columns = FORMATS[self.table_name], Switches.load().read_new_columns
        context = {
            "errors": errors,
            "format": table_format,
            "columns": table_format.all_columns if read_new_columns else table_format.columns,
            "read_new_columns": read_new_columns,
            "megabytes": MAX_BYTES // 2**20,
            "rows": f"{MAX_ROWS:,}",
        }
        return self.page(request, "import_upload.html", f"Import {self.table_name}", **context)

    def preview_view(self, request: HttpRequest, token: UUID) -> HttpResponse:
        """Show what an upload would change, and import it when the user confirms. Then show what it did."""
        from ..importing.files import ColumnsUnclear
        from ..importing.receipts import outcome_of

        try:
            upload, sheets = self._read_upload(request, token)
            if PREVIEW_BUTTON in request.POST:
                return start_preview(request, _proposal(request, token, sheets))
            if request.method == "POST":
                self._confirm(request, token, upload, sheets)
                return redirect(request.path)
            outcome = outcome_of(token)
            if outcome:
                context = {**outcome._asdict(), "hold": holds.notice(), **upload.flags}
                return self._upload_page(request, "import_result.html", "Imported", token, sheets, context)
            plan = _plan(upload, sheets)
        except ColumnsUnclear as refusal:
            return redirect(f"admin:directories_{self.opts.model_name}_mapping", token, refusal.first_file)
        except CatalogueRefusal as refusal:
            return self._start_again(request, refusal)
        context = {
            "plan": plan,
            "tallies": plan.tallies(),
            "errors": plan.errors,
            "warnings": plan.warnings,
            # What is lost or altered matters more to a reviewer than what is new.
            "changes": sorted(plan.changes, key=lambda edit: ["retired", "changed", "added"].index(edit.action)),
            "hold": holds.describe(plan.held, beforehand=True) if plan.held else "",
            **upload.flags,
            "files": zip(upload.files, sheets, strict=True),
        }
        return self._upload_page(request, "import_preview.html", "Check the import", token, sheets, context)

    def mapping_view(self, request: HttpRequest, token: UUID, number: int) -> HttpResponse:
        """Ask what the headers of one of an upload's files mean. The answer makes a new upload, to be previewed."""
        from ..importing.remembered import remember
        from ..uploads import fetch, keep
        from .mapping_form import MappingForm

        self._check_permission(request)
        try:
            upload = fetch(token, request.user.pk)
            if number >= len(upload.files):
                raise Http404
            table_name = self._table_of(upload.files[number])
            self._check_permission(request, table_name)
            form = MappingForm(request.POST or None, upload.files[number], table_name)
            if form.is_bound and table_name == "customers":
                upload = upload._replace(
                    branches="branches" in request.POST, list_without_site="list_without_site" in request.POST
                )
            if "forget" in request.POST or form.is_valid():
                file = form.unmapped_file() if "forget" in request.POST else form.mapped_file()
                upload.files[number] = file
                token = keep(upload, request.user.pk)
                if file.mapping != form.file.mapping:  # An untouched form must not undo a colleague's answer.
                    remember(file, form.guess.labels)
                return redirect(f"admin:directories_{self.opts.model_name}_preview", token)
        except (CatalogueRefusal, TableError) as refusal:
            return self._start_again(request, refusal)
        shown, folded = form.questions()
        context = {"form": form, "shown": shown, "folded": folded, **upload.flags}
        return self.page(request, "import_mapping.html", "Choose the columns", **context)

    def _table_of(self, file: "InputFile") -> str:
        """Return the table that a file is read as, or else the one that it is expected to hold."""
        from ..importing.files import ColumnsUnclear, likely_table, read_sheets

        try:
            return read_sheets([file])[0].table_name
        except ColumnsUnclear:
            return likely_table(file, otherwise=self.table_name)

    def _upload_page(
        self, request: HttpRequest, template: str, title: str, token: UUID, sheets: list["Sheet"], context: Any
    ) -> HttpResponse:
        """Render an upload's preview or result, with a download for each file that has refused rows."""
        faulty_files = {problem.file for problem in context["errors"]}
        downloads = [(number, sheet.name) for number, sheet in enumerate(sheets) if sheet.name in faulty_files]
        context |= {"token": token, "sheets": sheets, "downloads": downloads, "listed": LISTED}
        return self.page(request, template, title, **context)

    def refused_view(self, request: HttpRequest, token: UUID, number: int) -> HttpResponseBase:
        """Download the refused rows of one of an upload's files, each with its cause."""
        from ..importing.receipts import outcome_of
        from ..importing.refused import refused_lines

        try:
            upload, sheets = self._read_upload(request, token, keep_records=True)
            errors = (outcome_of(token) or _plan(upload, sheets)).errors
        except CatalogueRefusal as refusal:
            return self._start_again(request, refusal)
        if number >= len(sheets):
            raise Http404
        return csv_download(f"refused-{sheets[number].table_name}.csv", refused_lines(sheets[number], errors))

    def _posted_files(self, request: HttpRequest) -> list["InputFile"]:
        """Return the uploaded files. A single file is expected to hold this screen's table."""
        from ..importing import InputFile
        from ..importing.remembered import with_remembered_mapping

        posted = request.FILES.getlist("files")
        if not 1 <= len(posted) <= MAX_FILES:
            raise CannotImport(f"Choose from one to {MAX_FILES} files.")
        if len({file.name for file in posted}) < len(posted):
            raise CannotImport("Two of the files have the same name. Rename one, so that messages can tell them apart.")
        screen = self.table_name if len(posted) == 1 else ""
        files = [InputFile(str(file.name), file.read(MAX_BYTES + 1), screen) for file in posted]
        return [with_remembered_mapping(file, self.table_name) for file in files]

    def _read_upload(
        self, request: HttpRequest, token: UUID, *, keep_records: bool = False
    ) -> tuple["Upload", list["Sheet"]]:
        """Fetch and read an upload that this user made and may still import."""
        from ..importing import read_sheets
        from ..uploads import fetch

        self._check_permission(request)
        upload = fetch(token, request.user.pk)
        sheets = read_sheets(upload.files, keep_records=keep_records)
        self._check_permission(request, *(sheet.table_name for sheet in sheets))
        return upload, sheets

    def _confirm(self, request: Any, token: UUID, upload: "Upload", sheets: list["Sheet"]) -> None:
        """Import the upload if it would still do what the preview showed. If it is not imported now, say why."""
        from ..importing.receipts import import_once, outcome_of

        plan = _plan(upload, sheets)
        sets_opt_outs = any(edit.new.get("opt_out") or edit.old.get("opt_out") for edit in plan.edits)
        forbidden = ""
        if sets_opt_outs and not request.user.has_perms(["directories.add_optout", "directories.delete_optout"]):
            forbidden = "changes opt-outs"
        removes_texts = any(edit.kind == "text" and edit.action == "retired" for edit in plan.edits)
        if removes_texts and not request.user.has_perm("directories.delete_text"):
            forbidden = "deletes texts"
        previewed = request.POST.get("fingerprint")
        is_ready = not forbidden and previewed == plan.fingerprint()
        if is_ready and import_once(token, sheets, request.user.get_username(), previewed=previewed, **upload.flags):
            return
        if outcome_of(token):
            self.message_user(request, "This upload was already imported, and was not imported twice.", messages.INFO)
        elif forbidden:
            self.message_user(request, f"This file {forbidden}, which you may not do.", messages.ERROR)
        else:
            stale = "The catalogue changed after you saw the preview, so nothing was imported. Check it again."
            self.message_user(request, stale, messages.WARNING)

    def _start_again(self, request: HttpRequest, refusal: Exception) -> HttpResponse:
        self.message_user(request, str(refusal), messages.ERROR)
        return redirect(f"admin:directories_{self.opts.model_name}_import")

    def _check_permission(self, request: HttpRequest, *other_tables: str) -> None:
        """Refuse a user who may not import this screen's table, or one of the others."""
        from ..importing.formats import TABLE_NAMES

        tables = {self.table_name, *other_tables}
        if not all(may_import(request, model) for model, table in TABLE_NAMES.items() if table in tables):
            raise PermissionDenied
