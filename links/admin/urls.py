"""The link screens' routes, each with the permission that it needs, and their place in the menu."""

from typing import Any

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path, reverse

from common.lazy_views import lazy_view

VIEW = "links.view_build"

ROUTES = [
    # Path, name, view, and the permission needed beside VIEW.
    ("builds/", "builds", "builds.build_list", VIEW),
    ("builds/<int:number>/", "build", "builds.build_detail", VIEW),
    ("progress/", "progress", "dashboard.progress", VIEW),
    ("start/", "start", "actions.start", "links.run_build"),
    ("force/", "force", "actions.force", "links.force_build"),
    ("roll-back/", "roll_back", "actions.roll_back", "links.roll_back_build"),
    ("effect/", "effect_start", "effects.of_waiting_changes", VIEW),
    ("effect/<uuid:token>/", "effect", "effects.show", VIEW),  # These three need the change's own permissions too.
    ("effect/<uuid:token>/progress/", "effect_progress", "effects.progress", VIEW),
    ("effect/<uuid:token>/changes.csv", "effect_csv", "effects.download", VIEW),
    ("why/", "why", "why.why", VIEW),
    ("audit/", "audits", "audit.choose", VIEW),
    ("audit/<int:site_id>/", "audit", "audit.audit", VIEW),
    ("audit/<int:site_id>/<slug:table>.csv", "audit_csv", "audit.download", VIEW),
    ("safety/", "safety", "safety.sites", VIEW),
    ("safety/<int:site_id>/", "safety_site", "safety.site", VIEW),  # Each of its buttons needs its own too.
    ("site/<int:site_id>/", "site", "panels.site_screen", VIEW),
    ("site/<int:site_id>/branches/", "branches", "panels.branches_screen", VIEW),
    ("panel/<int:site_id>/", "panel", "panels.deferred_panels", VIEW),
    ("sites/<slug:kind>/", "sites", "pickers.search", VIEW),
]


def urls(site: AdminSite) -> list[URLPattern]:
    return [
        path(
            f"links/{route}", site.admin_view(lazy_view(f"links.admin.{view}", VIEW, permission)), name=f"links_{name}"
        )
        for route, name, view, permission in ROUTES
    ]


def menu(request: Any) -> list[dict[str, Any]]:
    """Return the "Links" section of the admin's menu, as `AdminSite.get_app_list` would, if the user may see it."""
    if not request.user.has_perm(VIEW):
        return []
    screens = [
        {"name": label, "object_name": name, "admin_url": reverse(f"admin:links_{name}"), "view_only": True}
        for label, name in (
            ("Why?", "why"),
            ("Link audit", "audits"),
            ("Search safety", "safety"),
            ("Builds", "builds"),
        )
    ]
    return [{"name": "Links", "app_label": "links", "app_url": screens[-1]["admin_url"], "models": screens}]
