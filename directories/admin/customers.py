"""The customers' list and form."""

from collections.abc import Callable, Iterator
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html

from .. import edits
from ..forms import CustomerForm, OneBranchCustomerForm
from ..forms.keywords import KeywordsWidget
from ..holds import held_customers
from ..models import Branch, Customer, OptOut
from ..pins import plain_obstacle, with_branches
from .base import FoldedRelated, FoldedValues, author, set_field_action
from .branches import (
    CONTACT_FIELDS,
    PLACE_ADVICE,
    PLACE_FIELDS,
    branches_in_brief,
    branches_url,
    describe_position,
    save_branch_form,
)
from .searching import SearchesBranches, place_search_fields, site_search_fields
from .sites import IMAGES, SiteAdmin, StatusFilter, activate
from .transfer import export
from .waiting import tell_who_waits

RULES_LISTED = 20


class CustomerStatusFilter(StatusFilter):
    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [*super().lookups(request, model_admin), ("held", "Withdrawal held")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "held":
            return queryset.filter(pk__in=held_customers())
        return super().queryset(request, queryset)


class HostingFilter(admin.SimpleListFilter):
    title = parameter_name = "hosting"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [*Customer.Hosting.choices, ("unlinked", "Listing with no web page")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "unlinked":
            with_page = Branch.objects.filter(status=Branch.Status.OPEN).exclude(web_page="")
            return queryset.filter(domain="").exclude(pk__in=with_page.values("customer"))
        return queryset.filter(hosting=self.value()) if self.value() else queryset


class OptedOutFilter(admin.SimpleListFilter):
    title = "opt-out"
    parameter_name = "opted_out"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "In force"), ("no", "None")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(opted_out=self.value() == "yes") if self.value() else queryset


class ChainFilter(admin.SimpleListFilter):
    title = "number of branches"
    parameter_name = "chain"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("no", "One"), ("yes", "Several")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if not self.value():
            return queryset
        chains = Branch.objects.values("customer").annotate(count=Count("pk")).filter(count__gt=1).values("customer")
        return queryset.filter(pk__in=chains) if self.value() == "yes" else queryset.exclude(pk__in=chains)


class CustomerList(ChangeList):
    """Gives each customer on the page its `branch_summary`, with one query for them all."""

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        customers = {customer.pk: customer for customer in self.result_list}
        by_customer = Branch.objects.filter(customer__in=customers).values("customer")
        closed = Count("pk", filter=Q(status=Branch.Status.CLOSED))
        summaries = by_customer.annotate(count=Count("pk"), closed=closed, one_city=Min("city"), one_state=Min("state"))
        for summary in summaries:
            customers[summary["customer"]].branch_summary = summary


def opt_out_action(direction: str, description: str) -> Callable[..., None]:
    """Return an action that opts the selected customers out of all directories, in one direction or both."""

    @admin.action(description=description, permissions=["opt_out"])
    def action(screen: Any, request: HttpRequest, rows: QuerySet) -> None:
        count = edits.opt_out(rows, author(request, "action"), direction, timezone.localdate())
        screen.report(request, count, "newly opted out")

    action.__name__ = f"opt_out_{direction}"
    return action


@admin.action(description="Lift the opt-outs of selected customers", permissions=["lift"])
def lift_opt_outs(screen: Any, request: HttpRequest, rows: QuerySet) -> None:
    rules = OptOut.objects.not_ended(timezone.localdate()).filter(customer__in=rows.values("pk"))
    customers = list(Customer.objects.filter(pk__in=rules.values("customer")))
    count = edits.remove(rules, author(request, "action"))
    screen.message_user(request, f"{count:,} opt-out(s) lifted.")
    tell_who_waits(request, customers)


@admin.register(Customer)
class CustomerAdmin(SearchesBranches, SiteAdmin):
    form = CustomerForm
    exclude = ["latitude", "longitude", "country"]  # A site's own are a directory's. The form's are the branch's.
    readonly_fields = ["position", "its_branches"]
    autocomplete_fields = ["categories", "keywords"]
    list_display = ["name", "website", "where", "standing", "opt_out"]
    list_filter = [
        CustomerStatusFilter,
        HostingFilter,
        OptedOutFilter,
        ChainFilter,
        ("branches__state", FoldedValues),
        ("branches__country", FoldedValues),
        ("categories", FoldedRelated),
    ]
    search_fields = [*site_search_fields(), *place_search_fields("branches__")]
    search_help_text = "A name, present or former web address, or id. Or any branch's city, ZIP code or phone."
    row_of_branch = "customer"
    actions = [
        opt_out_action("both", "Opt out of all links"),
        opt_out_action("inbound", "Opt out of links from directories"),
        opt_out_action("outbound", "Opt out of links to directories"),
        lift_opt_outs,
        set_field_action(
            "quit", "Mark selected customers as quit", field="status", value="quit", outcome="marked as quit"
        ),
        activate,
        set_field_action(
            "noindex_without_text_on",
            "Turn on “Noindex without text”",
            field="noindex_without_text",
            value=True,
            outcome="will have “Noindex without text” on from the next build",
        ),
        set_field_action(
            "noindex_without_text_off",
            "Turn off “Noindex without text”",
            field="noindex_without_text",
            value=False,
            outcome="will have “Noindex without text” off from the next build",
        ),
        export,
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        in_force = OptOut.objects.in_force(timezone.localdate()).filter(customer=OuterRef("pk"))
        return super().get_queryset(request).annotate(opted_out=Exists(in_force))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return CustomerList

    def _edits_a_branch(self, request: HttpRequest, customer: Any) -> bool:
        """Say whether the customer's form holds its branch."""
        if customer is None:
            return True
        if request.method == "POST":  # It goes by the form that was shown, even if a branch has been added since.
            return "service_miles" in request.POST
        return self.has_change_permission(request, customer) and customer.branch_count == 1

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = OneBranchCustomerForm if self._edits_a_branch(request, obj) else CustomerForm
        return super().get_form(request, obj, change, **kwargs | {"form": form})

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        customer: Any = super().get_object(request, object_id, from_field)
        if customer:
            customer.branch_count = customer.branches.count()
        return customer

    def sections(self, request: HttpRequest, site: Any) -> Any:
        profile = ["brand", "about", "business_type", "booking_url", "enquiry_email", "extra"]
        if self._edits_a_branch(request, site):
            place = [*PLACE_FIELDS, "its_branches"] if site else PLACE_FIELDS
            of_branches = [
                ("Where it is", {"description": PLACE_ADVICE, "fields": place}),
                ("Phone and hours", {"fields": CONTACT_FIELDS}),
            ]
            profile, first = (
                ["special_hours", *profile],
                ["name", "hosting", "domain", "web_page", "pages_url", "status"],
            )
        else:
            branches = "its_branches" if self.has_change_permission(request, site) else "its_branches_to_view"
            of_branches = [("Where it is", {"fields": [branches]})]
            first = ["name", "hosting", "domain", "pages_url", "status"]
        return [
            (None, {"fields": first}),
            *of_branches,
            (
                "What it offers",
                {
                    "description": "It has the keywords named here and all those of its categories.",
                    "fields": ["categories", "keywords"],
                },
            ),
            ("More of its profile", {"classes": ["collapse"], "fields": profile}),
            IMAGES,
            (
                "Links and imports",
                {"classes": ["collapse"], "fields": ["weight", "rel", "noindex", "noindex_without_text", "key"]},
            ),
        ]

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "keywords":
            kwargs["widget"] = KeywordsWidget(db_field, self.admin_site)
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    @admin.display(description="Status", ordering="status")
    def standing(self, customer: Customer) -> str:
        return "Quit, but held: its site is up" if customer.withdrawal_held else customer.get_status_display()

    @admin.display(description="Opt-out")
    def opt_out(self, customer: Any) -> str:
        return "In force" if customer.opted_out else ""

    @admin.display(description="Where")
    def where(self, customer: Any) -> str:
        branches = customer.branch_summary
        if branches["count"] == 1:
            return ", ".join(filter(None, [branches["one_city"], branches["one_state"]]))
        closed = f", {branches['closed']:,} closed" if branches["closed"] else ""
        return format_html('<a href="{}">{} branches</a>{}', branches_url(customer), f"{branches['count']:,}", closed)

    @admin.display(description="Placed at")
    def position(self, customer: Customer) -> str:
        return describe_position(Branch.objects.filter(customer=customer.pk).order_by("pk").first())

    @admin.display(description="Branches")
    def its_branches(self, customer: Customer) -> str:
        return branches_in_brief(customer, may_change=True)

    @admin.display(description="Branches")
    def its_branches_to_view(self, customer: Customer) -> str:
        return branches_in_brief(customer, may_change=False)

    def has_opt_out_permission(self, request: Any) -> bool:
        return request.user.has_perm("directories.add_optout")

    def has_lift_permission(self, request: Any) -> bool:
        return request.user.has_perm("directories.delete_optout")

    def write(self, request: HttpRequest, row: Any, form: Any, lists: edits.Lists) -> None:
        if isinstance(form, OneBranchCustomerForm):
            save_branch_form(request, form, row)
        else:
            super().write(request, row, form, lists)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and "status" in form.changed_data:
            tell_who_waits(request, [obj])

    def _panels(self, request: HttpRequest, site: Any) -> Iterator[str]:
        pins = with_branches(site.pins.all()).order_by("-id")[:RULES_LISTED]
        rules = {
            "opt_outs": site.opt_outs.select_related("directory").order_by("-id")[:RULES_LISTED],
            "exclusions": site.exclusions.select_related("keyword", "locality").order_by("-id")[:RULES_LISTED],
            "pins": [(pin, plain_obstacle(pin)) for pin in pins],
        }
        context = {"customer": site, "listed": RULES_LISTED, **rules}
        yield render_to_string("admin/directories/customer_rules.html", context, request)
        yield from super()._panels(request, site)
