"""The shortener's admin screens.

Every command loads this module. So whatever would bring in Redis, the URL parser or the spreadsheet reader is
imported inside the view that needs it.
"""

import contextlib
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.text import Truncator

from . import access, codes, customers
from .addresses import short_url, split_short_url
from .charts import chart_context
from .errors import FieldRefused, ImportRefused
from .filters import CustomerFilter, StateFilter, TagFilter
from .models import BlockedDomain, ShortLink, VisitCount


class LinkList(ChangeList):
    """Gives the links on the page their customers, with one query for them all."""

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        customers.reveal(self.result_list, request.user)


def _offered(request: HttpRequest, parts: Any) -> list[Any]:
    """Return a screen's columns, filters or fields, without the customer's if the user may not view customers."""
    hidden = () if customers.may_view(request.user) else ("customer", CustomerFilter)
    return [part for part in parts if part not in hidden]


@admin.register(ShortLink)
class ShortLinkAdmin(admin.ModelAdmin):
    list_display = ["code", "state_label", "visits", "leads_to", "title", "customer", "tags", "owner", "created_at"]
    list_filter = [StateFilter, CustomerFilter, TagFilter]
    list_select_related = ["owner"]
    search_fields = ["code", "url", "title", "tags"]
    search_help_text = "A short link or its code, or part of an address, title, tag or customer's name."
    ordering = ["-id"]
    show_full_result_count = False
    actions = ["disable", "export", "print_qr_codes"]
    readonly_fields = ["state_label", "visits", "bot_visits", "owner", "created_at"]
    fields = [
        "url",
        "title",
        "customer",
        "tags",
        "forward_query",
        "expires_at",
        "max_visits",
        "disabled",
        *readonly_fields,
    ]

    @admin.display(ordering="url")
    def leads_to(self, link: ShortLink) -> str:
        return Truncator(link.url).chars(50)

    @admin.display(description="state")
    def state_label(self, link: ShortLink) -> str:
        return str(link.state.label)

    @admin.display
    def customer(self, link: ShortLink) -> str:
        return link.customer.name if link.customer else ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[ShortLink]:
        return access.within_reach(super().get_queryset(request), request.user)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return LinkList

    def get_list_display(self, request: HttpRequest) -> Any:
        return _offered(request, self.list_display)

    def get_list_filter(self, request: HttpRequest) -> Any:
        return _offered(request, self.list_filter)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return _offered(request, self.fields)

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        # Django lets an address filter the list by any column, and these two would tell whose links are whose.
        return not lookup.startswith(("customer_id", "fingerprint")) and super().lookup_allowed(lookup, value, request)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> Any:
        """Also find a whole short link, a customer's links, and an address in another spelling than the stored one."""
        from . import targets

        host, code = split_short_url(search_term.strip())
        if host and code and host in (settings.SHORT_DOMAIN, *settings.ADMIN_HOSTS):
            code = code.rstrip("+.,)")
            if codes.is_code(code) and (link := queryset.filter(code=code)).exists():
                return link, False
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        with contextlib.suppress(FieldRefused):
            found |= queryset.filter(url=targets.parse(search_term).href)
        if search_term.strip() and customers.may_view(request.user):
            found |= queryset.filter(customer_id__in=customers.lookup.search(search_term.strip()))
        return found, may_repeat

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # A deleted link's code could be given out again.

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("shortener:form")

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        from .forms import EditForm, EditFormWithCustomer

        form = EditFormWithCustomer if customers.may_view(request.user) else EditForm
        return super().get_form(request, obj, change, **{**kwargs, "form": form})

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        link = context["original"]
        customers.reveal([link], request.user)
        context.update(short_url=short_url(request, link.code), chart=chart_context(request, link.counts.all()))
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: ShortLink, form: Any, change: bool) -> None:
        from . import writes

        writes.edit(obj.id, **{field: form.cleaned_data[field] for field in form.changed_data})

    @admin.action(description="Disable selected short links", permissions=["change"])
    def disable(self, request: HttpRequest, queryset: QuerySet[ShortLink]) -> None:
        from . import writes

        ids = list(queryset.filter(disabled=False).values_list("id", flat=True))
        writes.disable_all(ids)
        self.message_user(request, f"Links disabled: {len(ids):,}.")

    @admin.action(description="Export selected short links as CSV", permissions=["view"])
    def export(self, request: HttpRequest, queryset: QuerySet[ShortLink]) -> HttpResponseBase:
        from . import exporting

        return exporting.download(request, queryset)

    @admin.action(description="Print QR codes of selected short links", permissions=["view"])
    def print_qr_codes(self, request: HttpRequest, queryset: QuerySet[ShortLink]) -> HttpResponseBase | None:
        from .actions import sheet_of_links

        return sheet_of_links(self, request, queryset)

    def get_urls(self) -> list[URLPattern]:
        return [
            path("visits/", self.admin_site.admin_view(self.visits_view), name="shortener_shortlink_visits"),
            path("import/", self.admin_site.admin_view(self.import_view), name="shortener_shortlink_import"),
            path("sheet/<slug:name>/", self.admin_site.admin_view(self.sheet_view), name="shortener_shortlink_sheet"),
            *super().get_urls(),
        ]

    def sheet_view(self, request: HttpRequest, name: str) -> HttpResponse:
        from .actions import show_sheet

        return show_sheet(self.admin_site, request, name)

    def visits_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if request.user.has_perm(access.MANAGE_ALL):
            title, counts = "Visits to all links", VisitCount.objects.all()
        else:
            title, counts = "Visits to your links", VisitCount.objects.filter(link__owner=request.user.pk)
        return self._page(request, "visits", title=title, chart=chart_context(request, counts))

    def import_view(self, request: HttpRequest) -> HttpResponse:
        from tables import MAX_BYTES

        from .forms import ImportForm
        from .importing import import_links

        if not self.has_add_permission(request):
            raise PermissionDenied
        form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
        if form.is_valid():
            file, skip = form.cleaned_data["file"], form.cleaned_data["skip_invalid"]
            try:
                report = import_links(
                    file.read(MAX_BYTES + 1),
                    file.name,
                    request.user.pk,
                    skip_invalid=skip,
                    with_customers=customers.may_view(request.user),
                )
            except ImportRefused as refusal:
                for line in str(refusal).splitlines():
                    form.add_error(None, line)
            else:
                self.message_user(request, str(report), messages.SUCCESS)
                for line in [*report.notes, *report.fault_lines()]:
                    self.message_user(request, line, messages.WARNING)
                return redirect("admin:shortener_shortlink_changelist")
        return self._page(request, "import", title="Import short links", form=form)

    def _page(self, request: HttpRequest, name: str, **context: Any) -> HttpResponse:
        context = {**self.admin_site.each_context(request), "opts": self.opts, **context}
        return TemplateResponse(request, f"admin/shortener/shortlink/{name}.html", context)


@admin.register(BlockedDomain)
class BlockedDomainAdmin(admin.ModelAdmin):
    list_display = ["domain", "reason"]
    search_fields = ["domain", "reason"]
    ordering = ["domain"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        from .forms import BlockedDomainForm

        return super().get_form(request, obj, change, **{**kwargs, "form": BlockedDomainForm})
