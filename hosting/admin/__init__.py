"""The "Set up" screen of a site, and the panel on the site's form that leads to it.

Every command imports this module, so the screen is imported on first use.
"""

from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import URLPattern, path

from common.lazy_views import lazy_view
from directories.admin import site_panels
from directories.domains import is_released
from directories.models import Site
from directories.pages_urls import display_pages_url
from hosting.models import SiteCheck


def may_set_up(request: HttpRequest, site: Site) -> bool:
    """Say whether the user may change the site, and so may know its proxy's secret."""
    return request.user.has_perm(f"directories.change_{site.kind}")


def urls(admin_site: AdminSite) -> list[URLPattern]:
    set_up, check_list = lazy_view("hosting.admin.set_up.set_up"), lazy_view("hosting.admin.checks.check_list")
    return [
        path("hosting/<int:site_id>/", admin_site.admin_view(set_up), name="hosting_set_up"),
        path("hosting/checks/", admin_site.admin_view(check_list), name="hosting_checks"),
    ]


def _panel(request: HttpRequest, site: Site) -> str:
    from links.graph.urls import page_url

    site = Site.objects.get(pk=site.pk)  # After an invalid form, the given site holds the unsaved values.
    if not site.has_pages or is_released(site.domain):
        return ""
    context = {"site": site, "home": display_pages_url(page_url(site)), "may_set_up": may_set_up(request, site)}
    context["check"] = SiteCheck.objects.current().filter(site=site).first()
    return render_to_string("admin/hosting/panel.html", context)


site_panels.insert(0, _panel)
