"""Tells the shortener about the catalogue's customers. It is done here because neither app may import the other."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from directories.admin.searching import domain_in
from directories.models import Branch, Customer, Site
from shortener.customers import LinkCustomer
from shortener.panels import customer_panel


class CatalogueCustomers:
    """The shortener's `CustomerLookup`. Customers that have quit are included, since their links outlive them."""

    def may_view(self, user: Any) -> bool:
        return user.is_staff and any(map(user.has_perm, ("directories.view_customer", "directories.change_customer")))

    def with_ids(self, ids: Collection[int]) -> list[LinkCustomer]:
        return _found(Customer.objects.filter(pk__in=ids))

    def with_key(self, key: str) -> list[LinkCustomer]:
        return _found(Customer.objects.filter(key=key))

    def called(self, text: str) -> list[LinkCustomer]:
        by_domain = _found(Customer.objects.filter(domain=domain_in(text)))
        return by_domain or _found(Customer.objects.filter(name__iexact=text)[:2])

    def search(self, words: str) -> QuerySet:
        matches = Q(name__mentions=words) | Q(domain__icontains=domain_in(words)) | Q(key__iexact=words)
        return Customer.objects.filter(matches).values_list("pk", flat=True)


def _found(customers: QuerySet) -> list[LinkCustomer]:
    return [LinkCustomer(*row) for row in customers.values_list("pk", "key", "name")]


def home_url(customer: Site) -> str:
    """Return where a customer's short link leads: its pages, or a listing's own web page. A listing may have none."""
    from links.graph.urls import page_url  # Every command imports this module.

    if customer.has_pages:
        return page_url(customer)
    branches = Branch.objects.filter(customer=customer.pk).exclude(status=Branch.Status.CLOSED).exclude(web_page="")
    home = f"https://{customer.domain}/" if customer.domain else ""
    return branches.order_by("pk").values_list("web_page", flat=True).first() or home


def short_links_panel(request: HttpRequest, site: Site) -> str:
    if site.kind != Site.Kind.CUSTOMER:
        return ""
    return customer_panel(request, LinkCustomer(site.pk, site.key, site.name), home_url(site))
