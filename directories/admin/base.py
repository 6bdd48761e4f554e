"""What every catalogue screen does: it writes through `edits`, and shows each row's history."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import model_ngettext, unquote
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from .. import edits
from ..history import Author, changes_since, lock_catalogue


def author(request: HttpRequest, source: str) -> Author:
    return Author(request.user.get_username(), source)


class FoldedValues(admin.AllValuesFieldListFilter):
    """A filter on a column's values that starts folded, because its list is long."""

    template = "admin/directories/folded_filter.html"


class FoldedRelated(admin.RelatedFieldListFilter):
    """A filter on related rows that starts folded, because its list is long."""

    template = "admin/directories/folded_filter.html"


class CatalogueAdmin(admin.ModelAdmin):
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Page ids are made of row ids. And a directory that lost its only category would carry every keyword.
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or self._is_autocompleting(request)

    def _is_autocompleting(self, request: HttpRequest) -> bool:
        """Say whether this is an autocomplete search from a catalogue form that the user may fill in.

        Support staff must find a customer for an opt-out, although they may not open the customers' screens.
        """
        if getattr(request.resolver_match, "url_name", "") != "autocomplete":
            return False
        app, model = request.GET.get("app_label"), request.GET.get("model_name", "")
        forms = {"site": ["customer", "directory"], "branch": ["customer"]}.get(model, [model])
        needed = [f"directories.{verb}_{form}" for verb in ("add", "change") for form in forms]
        return app == "directories" and any(map(request.user.has_perm, needed))

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return super().changeform_view(request, *args, **kwargs)
        with transaction.atomic():
            lock_catalogue()  # Before the form is checked: an import could take its domain meanwhile.
            return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        names = [field.name for field in self.opts.many_to_many if field.name in form.cleaned_data]
        self.write(request, obj, form, {name: form.cleaned_data[name] for name in names})
        for warning in getattr(form, "warnings", []):
            self.message_user(request, f"{obj}: {warning}.", messages.WARNING)

    def write(self, request: HttpRequest, row: Any, form: Any, lists: edits.Lists) -> None:
        """Store what a valid form holds."""
        edits.save(row, author(request, "form"), lists)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Nothing is left to save: `save_model` writes a row and its lists as one change."""

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        row = self.get_object(request, unquote(object_id))
        if row is None:
            raise Http404
        kind = self.opts.model_name
        about = {"customer_id": row.pk} if kind == "customer" else {"kind": kind, "row_id": row.pk}
        if kind == "branch" and row.customer.branches.count() == 1:  # It is also changed as part of its customer.
            about = {"customer_id": row.customer_id, "kind__in": ["customer", "branch"]}
        page = Paginator(changes_since(None).filter(**about), 100).get_page(request.GET.get("p"))
        return self.page(request, "history.html", f"History of {row}", original=row, page=page)

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        """Render one of the catalogue's own templates inside the admin."""
        request.current_app = self.admin_site.name
        context |= {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, f"admin/directories/{template}", context)

    def report(self, request: HttpRequest, count: int, outcome: str) -> None:
        """Tell the user what an action did, as in “3 customers made active”."""
        self.message_user(request, f"{count:,} {model_ngettext(self.opts, count)} {outcome}.")


def set_field_action(
    name: str, description: str, *, field: str, value: str | bool, outcome: str
) -> Callable[..., None]:
    """Return an action that sets `field` to `value` on the selected rows, and reports them as `outcome`."""

    @admin.action(description=description, permissions=["change"])
    def action(screen: Any, request: HttpRequest, rows: QuerySet) -> None:
        screen.report(request, edits.set_field(rows, author(request, "action"), field, value), outcome)

    action.__name__ = name
    return action


pause = set_field_action(
    "pause", "Pause selected %(verbose_name_plural)s", field="status", value="paused", outcome="paused"
)
