"""What the screens of all sites share, and the directories' screen."""

from collections.abc import Callable, Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from .. import edits
from ..domains import RELEASED
from ..forms import DirectoryForm
from ..forms.images import prepare_uploads
from ..models import Directory, Site
from .base import FoldedRelated, author, pause
from .proposals import PreviewsDirectory
from .searching import SearchesAddresses, site_search_fields
from .transfer import TableAdmin, export
from .waiting import tell_who_waits

# Other apps append to this. Each function returns HTML, which is shown unescaped below the form of a
# saved customer or directory; it checks for itself any permission beyond that of viewing the site.
site_panels: list[Callable[[HttpRequest, Site], str]] = []

NEW_IMAGE_FIELDS = {"logo_file", "logo_address", "photo_files", "photo_addresses"}
IMAGES: Any = (
    "Logo and photos",
    {
        "classes": ["collapse"],
        "fields": ["logo", "logo_file", "logo_address", "photos", "photo_files", "photo_addresses"],
    },
)
UPLOADS_KEPT = "Your uploads are kept under “Logo and photos”, so you need not choose them again. Nothing is saved yet."


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status.value, status.label) for status in model_admin.form.statuses]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(status=self.value()) if self.value() else queryset


@admin.action(description="Make selected %(verbose_name_plural)s active", permissions=["change"])
def activate(screen: Any, request: HttpRequest, rows: QuerySet) -> None:
    """Make sites active, except those whose domain went to another site, and chains with no open branch."""
    without_domain = rows.filter(domain__endswith=RELEASED)
    for site in without_domain[:10]:
        screen.message_user(request, f"{site.name} needs a new domain first.", messages.WARNING)
    with_domain = rows.exclude(domain__endswith=RELEASED)
    for site in edits.unable_to_return(with_domain.filter(kind=Site.Kind.CUSTOMER))[:10]:
        screen.message_user(request, f"All the branches of {site.name} are closed. Reopen one.", messages.WARNING)
    returning = list(with_domain.filter(status=Site.Status.QUIT))
    screen.report(request, edits.set_field(with_domain, author(request, "action"), "status", "active"), "made active")
    tell_who_waits(request, returning)


class SiteAdmin(SearchesAddresses, TableAdmin):
    change_form_template = "admin/directories/site_form.html"
    ordering = ["name", "id"]

    class Media:
        css = {"all": ["directories/forms.css"]}

    @admin.display(description="Domain", ordering="domain")
    def website(self, site: Site) -> str:
        return site.display_domain if site.has_pages else f"{site.display_domain or 'None'} (listing)"

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        """Return the form's sections. Whoever may only view gets none of the fields that add images."""
        left_out = NEW_IMAGE_FIELDS if obj and not self.has_change_permission(request, obj) else set()
        return [
            (title, options | {"fields": [line for line in options["fields"] if line not in left_out]})
            for title, options in self.sections(request, obj)
        ]

    def sections(self, request: HttpRequest, site: Any) -> Any:
        return self.fieldsets

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.FILES and (self.has_add_permission(request) or self.has_change_permission(request)):
            prepare_uploads(request.FILES)
        return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        edits.keep_images(form.uploads.values())
        super().save_model(request, obj, form, change)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if uploads := context[
            "adminform"
        ].form.uploads:  # The form was refused, and a browser will not send them again.
            edits.keep_images(uploads.values())
            self.message_user(request, UPLOADS_KEPT, messages.WARNING)
        if site := context.get("original"):
            # A generator, so that the panels are drawn with the template, after any write lock is released.
            context["site_panels"] = self._panels(request, site)
        return super().render_change_form(request, context, *args, **kwargs)

    def _panels(self, request: HttpRequest, site: Any) -> Iterator[str]:
        """Yield the HTML of each panel that is shown below a saved site's form."""
        return (panel(request, site) for panel in site_panels)


@admin.register(Directory)
class DirectoryAdmin(PreviewsDirectory, SiteAdmin):
    form = DirectoryForm
    fieldsets = [
        (None, {"fields": ["name", "domain", "pages_url", "status"]}),
        (
            "Whom it lists",
            {
                "description": "With no categories, it carries every keyword.",
                "fields": ["scope", "centre", ("latitude", "longitude"), "radius_miles", "country", "categories"],
            },
        ),
        ("Profile", {"classes": ["collapse"], "fields": ["brand", "about", "extra"]}),
        IMAGES,
        ("Links and imports", {"classes": ["collapse"], "fields": ["rel", "noindex", "key"]}),
    ]
    autocomplete_fields = ["categories"]
    list_display = ["name", "website", "scope", "radius_miles", "status"]
    list_filter = [StatusFilter, "scope", ("categories", FoldedRelated)]
    search_fields = site_search_fields()
    search_help_text = "A name, present or former web address, or id."
    actions = [pause, activate, export]
