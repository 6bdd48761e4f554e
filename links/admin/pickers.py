"""Fields that find a site as you type, for staff who may see links but not the catalogue's own screens."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, JsonResponse
from django.urls import reverse

from directories.admin.searching import domain_in
from directories.models import Customer, Directory, FormerDomain, Pin, Site
from directories.pages_urls import with_pages_on

MODELS: dict[str, type[Site]] = {"customer": Customer, "directory": Directory}
OFFERED = 30


class SiteSelect(AutocompleteSelect):
    """Django's autocomplete widget, asking `search` in place of the catalogue's admin."""

    def __init__(self, kind: str) -> None:
        # The widget must be given some relation to this kind of site, and a pin has one to each kind.
        super().__init__(Pin._meta.get_field(kind), admin.site)
        self.kind = kind

    def get_url(self) -> str:
        return reverse("admin:links_sites", args=[self.kind])

    def optgroups(self, name: str, value: Sequence[str], attr: Any = None) -> Any:
        # The stock widget looks up whatever was sent, and fails on text that is no id.
        return super().optgroups(name, [text for text in value if text.isdecimal() and len(text) < 10], attr)


class SitesForm(forms.Form):
    customer = forms.ModelChoiceField(Customer.objects.all(), required=False, widget=SiteSelect("customer"))
    directory = forms.ModelChoiceField(Directory.objects.all(), required=False, widget=SiteSelect("directory"))


def search(request: HttpRequest, kind: str) -> JsonResponse:
    """Return the customers or directories whose name, key, or present or former domain matches every word typed."""
    if kind not in MODELS:
        raise Http404
    sites: QuerySet[Site] = MODELS[kind].objects.order_by("name", "id")
    for word in request.GET.get("term", "").replace("\0", "").split()[:8]:
        typed = word[:200]
        domain = domain_in(typed)
        moved = FormerDomain.objects.filter(domain__icontains=domain).values("site")
        on_host = Q(domain__icontains=domain) | with_pages_on(domain) | Q(pk__in=moved)
        sites = sites.filter(Q(name__mentions=typed) | Q(key=word) | on_host)
    return JsonResponse({"results": [{"id": site.pk, "text": str(site)} for site in sites[:OFFERED]]})
