"""The screen that gives a site's webmaster all the lines to copy, filled in."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from directories.domains import is_released
from directories.models import Site
from directories.pages_urls import display_pages_url
from hosting import proxies
from hosting.admin import may_set_up
from hosting.admin.block import block_section
from hosting.models import ProxySecret, SiteCheck, new_secret
from hosting.proxies import Folder, Upstream
from links.graph.urls import page_url

_ADDRESS = re.compile(r"https?://([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(:(?P<port>[0-9]{1,5}))?")


class UpstreamForm(forms.Form):
    """Asks for another way to Linkloom than the default one. It changes the lines shown, and saves nothing."""

    address = forms.CharField(
        label="Linkloom’s address, as that server reaches it",
        required=False,
        max_length=300,
        help_text="Give one, such as http://10.0.0.5:8000, if both are on one network. The lines then keep the Host.",
    )

    def clean_address(self) -> str:
        address = self.cleaned_data["address"].lower().removesuffix("/")
        found = _ADDRESS.fullmatch(address)
        if address and not (found and 0 < int(found["port"] or 443) <= 65535):
            raise forms.ValidationError("Give http:// or https://, a host and perhaps a port, with no path.")
        return address

    def upstream(self) -> Upstream:
        """Return the way that a valid form asks for."""
        address, default = self.cleaned_data["address"], proxies.default_upstream()
        if not address:
            return default
        typed = Upstream(address, keeps_host=True)
        return typed._replace(keeps_host=False) if typed.host == settings.ORIGIN_HOST else typed


def set_up(request: HttpRequest, site_id: int) -> HttpResponse:
    site = get_object_or_404(Site, pk=site_id)
    if not may_set_up(request, site):
        raise PermissionDenied
    if not site.has_pages or is_released(site.domain):
        messages.warning(request, f"{site.name} has no pages of its own, so there is nothing to set up.")
        return redirect(f"admin:directories_{site.kind}_change", site.pk)
    if request.method == "POST":
        _replace_secret(request, site)
        return redirect(request.get_full_path())
    context = {
        **admin.site.each_context(request),
        "title": f"Set up {site.name}",
        "site": site,
        "home": display_pages_url(page_url(site)),
        "sitemap": page_url(site, "/sitemap.xml"),
        "former_folders": _former_folders(site),
        "linkloom_host": proxies.default_upstream().host,
        "link_block": block_section(request, site),
        "check": SiteCheck.objects.current().filter(site=site).first(),
        **_proxy_section(request, site),
    }
    return TemplateResponse(request, "admin/hosting/set_up.html", context)


def _former_folders(site: Site) -> list[str]:
    """Return the subfolders that the pages have left. They redirect for as long as their own lines stay in place."""
    left = site.former_pages_urls.exclude(url=page_url(site)).order_by("url").values_list("url", flat=True)
    return [display_pages_url(url) for url in left if Folder.at(url).path]


def _proxy_section(request: HttpRequest, site: Site) -> dict[str, Any]:
    form = UpstreamForm(request.GET)
    form.fields["address"].widget.attrs["placeholder"] = proxies.default_upstream().address
    folder = Folder.at(page_url(site))
    secret = ProxySecret.objects.get_or_create(site=site)[0].secret
    section = {"form": form, "folder": folder, "secret": secret}
    if not form.is_valid():
        return section
    upstream = form.upstream()
    recipes = [
        {"name": name, "label": label, "lines": proxies.proxy_lines(name, folder, upstream, secret)}
        for name, label in proxies.WEB_SERVERS.items()
    ]
    return section | {"upstream": upstream, "recipes": recipes}


def _replace_secret(request: HttpRequest, site: Site) -> None:
    """Replace the secret that the screen showed. A second tab must not undo the lines that the first handed out."""
    shown = request.POST.get("shown_secret", "").replace("\0", "")
    if ProxySecret.objects.filter(site=site, secret=shown).update(secret=new_secret()):
        messages.success(
            request,
            "The secret is replaced. Put the new lines on the site’s web server. Until then its pages work, but all "
            "its visitors share one limit on enquiries.",
        )
    else:
        messages.warning(request, "The secret had been replaced already. The lines below have the present one.")
