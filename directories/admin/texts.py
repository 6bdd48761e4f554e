"""The screens of texts, and their panel on a site's screen."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.text import Truncator

from ..forms.texts import PREVIEW, TextForm
from ..models import Site, Text
from .rules import RuleAdmin
from .searching import domain_in, site_search_fields
from .sites import site_panels
from .transfer import TableAdmin, export

# `config` appends to this, because pages are rendered above this app. The function takes an unsaved text and the
# address of a page, which may be empty, and returns what the template `text_preview.html` shows.
text_previewers: list[Callable[[Text, str], object]] = []

SUGGESTED = 20
LISTED_ON_SITE = 10
PREVIEW_ADDRESS = "_preview_address"


def _site_label(site: Any) -> str:
    return f"{site.name} ({site.display_domain or f'id {site.key}'})"


class SitePicker(AutocompleteSelect):
    """Offers customers and directories together. Django's own picker needs one screen that lists both."""

    def get_url(self) -> str:
        return reverse("admin:directories_text_sites")


class SiteKindFilter(admin.SimpleListFilter):
    title, parameter_name = "site", "for"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("any", "Shared by sites"), ("customer", "A customer's"), ("directory", "A directory's")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "any":
            return queryset.filter(site=None)
        return queryset.filter(site__kind=self.value()) if self.value() else queryset


@admin.register(Text)
class TextAdmin(RuleAdmin, TableAdmin):
    form = TextForm
    change_form_template = "admin/directories/text_form.html"
    fieldsets = [
        (
            None,
            {
                "description": "A page takes the one most specific text: a site counts for more than a keyword, "
                "and a keyword for more than a locality. Changes are published by the next build.",
                "fields": ["site", "keyword", "locality", "text"],
            },
        )
    ]
    autocomplete_fields = ["keyword", "locality"]
    list_display = ["words", "its_site", "keyword", "locality"]
    list_filter = [SiteKindFilter]
    empty_value_display = "Any"
    search_fields = [
        *site_search_fields("site__"),
        *("keyword__phrase__mentions", "locality__name__mentions", "=locality__state", "text__mentions"),
    ]
    search_help_text = "A site's name, address or id, a keyword, a town, or words of the text."
    actions = [export]

    class Media:
        css = {"all": ["directories/forms.css"]}

    @admin.display(description="Text")
    def words(self, text: Text) -> str:
        return Truncator(text.text).chars(90)

    @admin.display(description="Site", ordering="site__name")
    def its_site(self, text: Text) -> str | None:
        return _site_label(text.site) if text.site else None

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).select_related("site")

    def searched_for(self, word: str) -> str:
        return super().searched_for(word.removesuffix(",") or word)  # As in "Austin, TX".

    def get_urls(self) -> list[URLPattern]:
        sites = path("sites/", self.admin_site.admin_view(self.sites_view), name="directories_text_sites")
        return [sites, *super().get_urls()]

    def sites_view(self, request: HttpRequest) -> JsonResponse:
        """Answer the site picker's search."""
        if not (self.has_add_permission(request) or self.has_change_permission(request)):
            raise PermissionDenied
        sites = Site.objects.order_by("name", "id")
        for word in request.GET.get("term", "").replace("\0", "").split():
            sites = sites.filter(Q(name__mentions=word) | Q(domain__icontains=domain_in(word)) | Q(key=word))
        page = Paginator(sites, SUGGESTED).get_page(request.GET.get("page"))
        results = [{"id": str(site.pk), "text": _site_label(site)} for site in page]
        return JsonResponse({"results": results, "pagination": {"more": page.has_next()}})

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name != "site":
            return super().formfield_for_foreignkey(db_field, request, **kwargs)
        field = db_field.formfield(widget=SitePicker(db_field, self.admin_site))
        field.label_from_instance = _site_label
        return field

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        form, address = context["adminform"].form, request.POST.get(PREVIEW_ADDRESS, "").strip()
        context["preview_address"] = address
        if PREVIEW in request.POST and not form.errors:
            # The template calls this, after the write lock is released.
            context["make_preview"] = partial(text_previewers[0], form.instance, address)
        return super().render_change_form(request, context, *args, **kwargs)


def _texts_panel(request: Any, site: Site) -> str:
    """List a site's own texts below its form."""
    if not any(request.user.has_perm(f"directories.{verb}_text") for verb in ("view", "change")):
        return ""
    texts = list(site.texts.select_related("keyword", "locality").order_by("-id")[: LISTED_ON_SITE + 1])
    if not (site.has_pages or texts):
        return ""
    context = {"site": site, "texts": texts[:LISTED_ON_SITE], "has_more": len(texts) > LISTED_ON_SITE}
    return render_to_string("admin/directories/site_texts.html", context, request)


site_panels.append(_texts_panel)
