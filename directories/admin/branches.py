"""The list of branches and a branch's form, and the parts of them that a customer's form shows too."""

import re
from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.urls import reverse

from common.phones import display_phone

from .. import edits
from ..domains import is_released
from ..forms import BranchForm
from ..forms.branches import BranchFields
from ..models import Branch, Customer, Site
from .base import CatalogueAdmin, FoldedValues, author
from .searching import SearchesBranches, place_search_fields, site_search_fields
from .waiting import built_branches, some_of, tell_if_address_waits

BRANCHES_LISTED = 10
ORDER = ["state", "city", "address", "id"]

PLACE_ADVICE = "A ZIP code, or a city and state, is enough. Coordinates are more exact."
PLACE_FIELDS: list[Any] = [
    *("address", "city", "state", "zip", "country", ("latitude", "longitude"), "position", "hide_address"),
    *("service_miles", "towns"),
]
CONTACT_FIELDS = ["phone", "hours"]


def branches_url(customer: Customer) -> str:
    return f"{reverse('admin:directories_branch_changelist')}?customer={customer.pk}"


def branches_in_brief(customer: Customer, may_change: bool) -> str:
    """Return HTML that counts a customer's branches, lists the first few and leads to the rest."""
    counts = customer.branches.aggregate(
        count=Count("pk"), closed=Count("pk", filter=Q(status=Branch.Status.CLOSED)), a_name=Max("name")
    )
    # The customer's form holds all of an only branch, apart from any name of its own.
    is_on_the_form = may_change and counts["count"] == 1 and not counts["a_name"]
    listed = [] if is_on_the_form else customer.branches.order_by("-status", *ORDER)[:BRANCHES_LISTED]
    context = {"customer": customer, "may_change": may_change, "listed": listed, "all_url": branches_url(customer)}
    return render_to_string("admin/directories/branches_in_brief.html", context | counts)


def describe_position(branch: Branch | None) -> str:
    if branch is None:
        return "Worked out when you save."
    how = "ZIP code" if branch.placed_by == Branch.PlacedBy.ZIP else branch.placed_by
    return f"{branch.latitude:.4f}, {branch.longitude:.4f}, by its {how}"


def save_branch_form(request: HttpRequest, form: BranchFields, row: Any) -> None:
    """Store what a valid form holds: a branch, or a customer with its branch."""
    from .. import service

    service.save(form.draft(row), author(request, "form"))
    _tell_of_branch_form(request, form)


def _tell_of_branch_form(request: HttpRequest, form: BranchFields) -> None:
    """Say how a saved form's hours were read, and when hiding or showing its address takes effect."""
    for sentence in form.hours_as_understood():
        messages.info(request, sentence)
    if not form.stored or "hide_address" not in form.changed_data:
        return
    if form.branch.hide_address:
        messages.info(request, "Its street, ZIP code and coordinates are off every page from now on.")
    else:
        tell_if_address_waits(request, form.branch.pk)


def tell_of_closing(request: HttpRequest, outcome: edits.BranchOutcome) -> None:
    messages.info(
        request,
        "At once, a closed branch leaves every page, and the pages that no other open branch serves are gone, "
        "with the links to them. The next build gives the lost links' places to other pages.",
    )
    if names := some_of(customer.name for customer in outcome.customers):
        messages.warning(request, f"{names}: no branch is open now, so the customer has quit and its site is down.")
    if names := some_of(_left_with_only_unbuilt_branches(outcome)):
        messages.warning(
            request,
            f"{names}: its site is down until the next build, because the published build has none of the branches "
            "that are still open. To bring it back now, reopen a branch or start a build.",
        )


def _left_with_only_unbuilt_branches(outcome: edits.BranchOutcome) -> Iterator[str]:
    """Name the active customers that have just lost the last of their published branches."""
    built = built_branches()
    customers = {branch.customer_id: branch.customer.name for branch in outcome.branches if branch.pk in built}
    still_open = Branch.objects.filter(status=Branch.Status.OPEN, customer__status=Site.Status.ACTIVE)
    for customer_id, name in customers.items():
        open_ids = set(still_open.filter(customer=customer_id).values_list("pk", flat=True))
        if open_ids and open_ids.isdisjoint(built):
            yield name


def tell_of_opening(request: HttpRequest, outcome: edits.BranchOutcome) -> None:
    """Say when these new or reopened branches will show, and what became of their customers."""
    returned = {customer.pk: customer.name for customer in outcome.customers}
    if returned:
        messages.info(request, f"{some_of(returned.values())}: a branch is open, so the customer is active again.")
    built, at_once, later = built_branches(), 0, 0
    without_domain: list[str] = []
    still_quit: list[str] = []
    for branch in outcome.branches:
        customer = branch.customer
        if customer.status == Site.Status.QUIT and customer.pk not in returned:
            (without_domain if is_released(customer.domain) else still_quit).append(customer.name)
        elif branch.pk in built:
            at_once += 1
        else:
            later += 1
    if at_once:
        messages.info(request, f"{_counted(at_once)} back on the pages at once, as before the closing.")
    if later:
        messages.info(request, f"{_counted(later)} not in the published build, and will show with the next build.")
    for names, remedy in (still_quit, "make it active"), (without_domain, "give it a new domain and make it active"):
        if names:
            messages.warning(request, f"{some_of(names)}: the customer has quit, so nothing shows until you {remedy}.")


def _counted(count: int) -> str:
    return "1 branch is" if count == 1 else f"{count:,} branches are"


@admin.action(description="Close selected branches", permissions=["change"])
def close(screen: Any, request: HttpRequest, rows: QuerySet) -> None:
    outcome = edits.set_branch_status(rows, author(request, "action"), Branch.Status.CLOSED.value)
    screen.report(request, len(outcome.branches), "closed")
    if outcome.branches:
        tell_of_closing(request, outcome)


@admin.action(description="Reopen selected branches", permissions=["change"])
def reopen(screen: Any, request: HttpRequest, rows: QuerySet) -> None:
    outcome = edits.set_branch_status(rows, author(request, "action"), Branch.Status.OPEN.value)
    screen.report(request, len(outcome.branches), "reopened")
    tell_of_opening(request, outcome)


class BranchStatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Branch.Status.choices, ("held", "Withdrawal held")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "held":
            return queryset.filter(withdrawal_held=True)
        return queryset.filter(status=self.value()) if self.value() else queryset


def _customer_in(query: QueryDict) -> Customer | None:
    """Return the customer to which a list's address limits it, if any."""
    row_id = query.get("customer", "")
    return Customer.objects.filter(pk=row_id).first() if re.fullmatch("[0-9]{1,9}", row_id) else None


@admin.register(Branch)
class BranchAdmin(SearchesBranches, CatalogueAdmin):
    """A branch is part of its customer, so the permissions to view and to change customers cover it."""

    form = BranchForm
    change_list_template = "admin/directories/branch_list.html"
    fieldsets = [
        (None, {"fields": ["customer", "name", "status"]}),
        ("Where it is", {"description": PLACE_ADVICE, "fields": PLACE_FIELDS}),
        ("Phone and hours", {"fields": [*CONTACT_FIELDS, "special_hours", "web_page"]}),
        ("Imports", {"classes": ["collapse"], "fields": ["key"]}),
    ]
    autocomplete_fields = ["customer"]
    list_display = ["branch", "standing", "city", "state", "address", "its_phone"]
    list_select_related = ["customer"]
    list_filter = [BranchStatusFilter, ("state", FoldedValues), ("country", FoldedValues)]
    search_fields = [*place_search_fields(), "address__mentions", "=key", *site_search_fields("customer__")]
    search_help_text = "A name, street, city, ZIP code, phone or id."
    ordering = ["customer__name", "customer_id", *ORDER]
    show_full_result_count = False  # That would count all customers' branches.
    actions = [close, reopen]

    class Media:
        css = {"all": ["directories/forms.css"]}

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return request.user.has_perm("directories.view_customer") or self.has_change_permission(request)

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return request.user.has_perm("directories.change_customer")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).select_related("customer")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["customer", "position"] if obj else ["position"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        """Start a new branch with the customer whose list of branches the user came from."""
        customer = _customer_in(QueryDict(request.GET.get("_changelist_filters", "")))
        initial: dict[str, Any] = super().get_changeform_initial_data(request)
        if customer:  # As in an import, it hides its address if all the open ones do.
            branches = customer.branches.all()
            deciding = branches.filter(status=Branch.Status.OPEN) or branches
            initial |= {"customer": customer.pk, "hide_address": all(branch.hide_address for branch in deciding)}
        return initial

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        customer = _customer_in(request.GET)
        context = {"customer": customer, "title": f"Branches of {customer.name}" if customer else "Branches"}
        return super().changelist_view(request, context | (extra_context or {}))

    @admin.display(description="Name", ordering="name")
    def branch(self, branch: Branch) -> str:
        customer = branch.customer.name
        if branch.name and customer.casefold() not in branch.name.casefold():
            return f"{customer}: {branch.name}"
        return branch.name or customer

    @admin.display(description="Phone", ordering="phone")
    def its_phone(self, branch: Branch) -> str:
        return display_phone(branch.phone, branch.country)

    @admin.display(description="Status", ordering="status")
    def standing(self, branch: Branch) -> str:
        if branch.withdrawal_held:
            return "Closed, but held: pages show it"
        if branch.status == Branch.Status.OPEN and branch.customer.status == Site.Status.QUIT:
            return "Open, but its customer has quit"
        return branch.get_status_display()

    @admin.display(description="Placed at")
    def position(self, branch: Branch) -> str:
        return describe_position(Branch.objects.filter(pk=branch.pk).first())  # A refused form has altered `branch`.

    @admin.display(description="Named towns")
    def towns(self, branch: Branch) -> str:
        """Return what the form's field of this name holds, for a user who may only view."""
        return " | ".join(sorted(map(str, branch.localities.all())))

    def write(self, request: HttpRequest, branch: Any, form: Any, lists: edits.Lists) -> None:
        is_new, customer = not branch.pk, Customer.objects.get(pk=branch.customer_id)
        save_branch_form(request, form, branch)
        followed = list(Customer.objects.filter(pk=customer.pk).exclude(status=customer.status))
        outcome = edits.BranchOutcome([branch], followed)
        if branch.status == Branch.Status.OPEN and (is_new or "status" in form.changed_data):
            tell_of_opening(request, outcome)
        elif not is_new and "status" in form.changed_data:
            tell_of_closing(request, outcome)
