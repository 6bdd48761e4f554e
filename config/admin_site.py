"""Django's admin with the dashboard for its first screen, and the link screens in its menu.

It puts the guards against repeats and stale saves on every screen, so that no screen has to ask for them.
"""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.admin.apps import SimpleAdminConfig
from django.core import checks
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, reverse

from common.model_admin import merging_admin
from config.cli import is_nightly_command

APP_ORDER = ["directories", "enquiries", "links", "results", "shortener", "apis", "auth"]
FIRST_SCREENS = [
    "Customer",
    "Branch",
    "Directory",
    "OptOut",
    "Keyword",
    "Category",
    "Locality",
    "Exclusion",
    "Pin",
    "Text",
    "ShortLink",
    "User",
]
HIDDEN_SCREENS = {"AccessLog", "AccessFailureLog"}  # The settings keep django-axes from writing these.


def _place(name: str, order: list[str]) -> int:
    """Return a name's position in an order, for sorting. Names that it lacks come last."""
    return order.index(name) if name in order else len(order)


class LinkloomAdminSite(admin.AdminSite):
    site_header = site_title = "Linkloom"
    site_url = None
    index_template = "admin/dashboard.html"

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        super().register(model_or_iterable, merging_admin(admin_class or admin.ModelAdmin), **options)

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        from common.repeats import masked_csrf_token, once  # It has a model, and this module loads before any.

        return super().admin_view(once(view, masked_csrf_token, waiting_room="admin:index"), cacheable)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        """Sign staff in, or any user who is on the way to the shortener's form."""
        from django.contrib.auth.views import LoginView  # It has models, and this module loads before any.

        if not request.GET.get("next", "").startswith(reverse("shortener:form")):
            return super().login(request, extra_context)
        context = {**self.each_context(request), "title": "Log in", "app_path": request.get_full_path()}
        return LoginView.as_view(template_name="admin/login.html", extra_context=context)(request)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        from hosting.admin import urls as hosting_urls
        from links.admin.urls import urls
        from results.network.urls import urls as results_urls
        from results.report.urls import urls as report_urls
        from results.search_console.urls import urls as search_urls

        ours = [urls, hosting_urls, results_urls, report_urls, search_urls]
        return [*(route for routes in ours for route in routes(self)), *super().get_urls()]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[dict[str, Any]]:
        """Return the admin's menu, with the link screens added and the most used screens first."""
        from links.admin.urls import menu
        from results.network.urls import menu as results_menu

        found = super().get_app_list(request, app_label)
        if not app_label:
            found = [*found, *menu(request), *results_menu(request)]
        apps = {app["app_label"]: app for app in found}
        if staff := apps.get("auth"):
            staff["name"] = "Staff"
            # The screen of failed logins goes beside the users.
            staff["models"] += apps.pop("axes", {}).get("models", [])
        for app in apps.values():
            screens = (screen for screen in app["models"] if screen["object_name"] not in HIDDEN_SCREENS)
            app["models"] = sorted(screens, key=lambda screen: _place(screen["object_name"], FIRST_SCREENS))
        return sorted(apps.values(), key=lambda app: _place(app["app_label"], APP_ORDER))

    def index(self, request: Any, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        from apis.models import ApiKey
        from enquiries.models import count_troubles
        from hosting.admin import checks as site_checks
        from links.admin.dashboard import dashboard
        from links.admin.urls import VIEW

        context = {"title": "Dashboard", **dashboard(request)}
        keys_screen: Any = self.get_model_admin(ApiKey)
        context["exempt_keys"] = keys_screen.count_exempt(request)
        if request.user.has_perm("enquiries.view_enquiry"):
            context["troubled_enquiries"] = count_troubles()
        if request.user.has_perm(VIEW):
            context["site_checks"] = site_checks.summary()
        return super().index(request, {**context, **(extra_context or {})})


class LinkloomAdminConfig(SimpleAdminConfig):
    default_site = "config.admin_site.LinkloomAdminSite"

    def ready(self) -> None:
        super().ready()
        if not is_nightly_command():  # Those show no screen. If one names a screen's address, `config.urls` loads them.
            admin.autodiscover()
        checks.register(check_proxy, checks.Tags.security)
        checks.register(check_mail, checks.Tags.security, deploy=True)


def check_proxy(**options: Any) -> list[checks.CheckMessage]:
    """Warn when HTTPS is on and TRUSTED_PROXIES is not set."""
    if not settings.HTTPS or settings.SECURE_PROXY_SSL_HEADER:
        return []
    problem = "HTTPS is on but no proxy is trusted, so behind one the admin would redirect for ever."
    return [checks.Warning(problem, hint="Set TRUSTED_PROXIES.", id="linkloom.W001")]


def check_mail(**options: Any) -> list[checks.CheckMessage]:
    """Warn when ADMINS is set and EMAIL_URL is not."""
    if not settings.ADMINS or "dummy" not in settings.EMAIL_BACKEND:
        return []
    return [checks.Warning("ADMINS will get no mail.", hint="Set EMAIL_URL.", id="linkloom.W002")]
