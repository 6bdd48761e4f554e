"""A change that staff have prepared and not yet made, so that `links` can show its effect first."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, QueryDict

from ..errors import CannotImport
from ..models import Directory

# The names of two submit buttons, neither of which saves.
PREVIEW_BUTTON = "_preview_effect"
EDIT_BUTTON = "_keep_editing"
NOT_TYPED = {PREVIEW_BUTTON, "csrfmiddlewaretoken"}


class Proposal(NamedTuple):
    """An upload that waits to be imported, or a directory's form that waits to be saved."""

    kind: str  # "import" or "directory".
    subject: str  # The files' names, or the directory's.
    target: str  # The upload's token, or the directory's row id. Empty for a new directory.
    url: str
    fields: dict[str, list[str]]  # Posting these to `url` makes the change.
    permissions: list[str]  # What that takes.


# `links` appends its one function to this. It starts a preview, and answers with a redirect to it.
preview_starters: list[Callable[[HttpRequest, Proposal], HttpResponse]] = []


def start_preview(request: HttpRequest, proposal: Proposal) -> HttpResponse:
    [start] = preview_starters
    return start(request, proposal)


class PreviewsDirectory(admin.ModelAdmin):
    """Lets a directory's form be sent without saving it: to preview its effect, or to come back to it afterwards."""

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, obj, change=change, **kwargs)
        if PREVIEW_BUTTON in request.POST or EDIT_BUTTON in request.POST:
            # The admin then saves nothing and shows the form again. The class was made for this request alone.
            form_class.is_valid = lambda form: False
        return form_class

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response: Any = super().changeform_view(request, *args, **kwargs)
        if PREVIEW_BUTTON not in request.POST or response.status_code != 200:
            return response
        form = response.context_data["adminform"].form
        if form.errors:
            return response
        # The form's data, not the request's: there an uploaded image has become a choice, which can be posted again.
        fields = {name: values for name, values in form.data.lists() if name not in NOT_TYPED}
        row_id = form.instance.pk
        needed = [f"directories.{'change' if row_id else 'add'}_directory"]
        name, url = form.cleaned_data["name"], request.get_full_path()
        return start_preview(request, Proposal("directory", name, str(row_id or ""), url, fields, needed))


class Rehearsal:
    """Makes a proposed change as its screen would. `run` really writes, so call it only on a copy of the catalogue."""

    def __init__(self, proposal: Proposal, user: Any) -> None:
        self.proposal, self.request = proposal, HttpRequest()
        self.request.user = user
        user.get_all_permissions()  # A form asks for them, and the copy has no staff. They are cached from now on.
        self.notes: list[str] = []  # What staff would be told, once it has run.

    def run(self) -> None:
        if self.proposal.kind == "import":
            self._import()
        else:
            self._save_directory()

    def _import(self) -> None:
        from ..importing import import_sheets, read_sheets
        from ..uploads import fetch

        upload, user = fetch(UUID(self.proposal.target), self.request.user.pk), self.request.user.get_username()
        plan = import_sheets(read_sheets(upload.files), user, skip_invalid=True, keep_gazetteer=True, **upload.flags)
        self.notes = [str(tally).capitalize() for tally in plan.tallies()]

    def _save_directory(self) -> None:
        screen: Any = admin.site.get_model_admin(Directory)
        stored = Directory.objects.get(pk=self.proposal.target) if self.proposal.target else None
        posted = QueryDict(mutable=True)
        for name, values in self.proposal.fields.items():
            posted.setlist(name, values)
        form = screen.get_form(self.request, stored, change=bool(stored))(posted, instance=stored)
        if not form.is_valid():
            problems = " ".join(problem for field in form.errors.values() for problem in field)
            raise CannotImport(f"The form can no longer be saved as it is. {problems}")
        screen.write(self.request, form.save(commit=False), form, {"categories": form.cleaned_data["categories"]})
        self.notes = [f"{self.proposal.subject}: {warning}" for warning in form.warnings]
