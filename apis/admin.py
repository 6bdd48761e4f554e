"""The screens that make and revoke API keys."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_GET

from . import keys
from .models import ApiKey, Scope, default_scopes


class ApiKeyForm(forms.ModelForm):
    scopes = forms.MultipleChoiceField(
        choices=Scope.choices,
        initial=default_scopes,
        widget=forms.CheckboxSelectMultiple,
        help_text="What the key may reach. It can never do more than its owner may.",
    )

    def clean_scopes(self) -> list[str]:
        return [scope for scope in Scope.values if scope in self.cleaned_data["scopes"]]


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin):
    """Makes and revokes API keys. Each belongs to whoever made it; a superuser sees and can revoke them all."""

    form = ApiKeyForm
    list_display = ["name", "prefix", "scope_names", "owner", "exemption", "created_at", "revoked_at"]
    list_select_related = ["owner"]
    actions = ["revoke", "end_exemption"]

    @admin.display(description="scopes")
    def scope_names(self, api_key: ApiKey) -> str:
        return ", ".join(api_key.scopes)

    @admin.display(description="exemption", ordering="is_exempt")
    def exemption(self, api_key: ApiKey) -> str:
        return "Exempt: may do more than its owner" if api_key.is_exempt and not api_key.revoked_at else ""

    def count_exempt(self, request: HttpRequest) -> int:
        """Count the exempt keys that this user can decide about."""
        if not self.has_change_permission(request):
            return 0
        return self.get_queryset(request).filter(is_exempt=True, revoked_at=None).count()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"exempt_keys": self.count_exempt(request), **(extra_context or {})})

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        found = super().get_queryset(request)
        return found if request.user.is_superuser else found.filter(owner=request.user)

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        return ["prefix", "owner", "created_at", "revoked_at"] if obj else []

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name", "scopes"])
        else:
            obj.owner = request.user
            keys.reserve(obj)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        return redirect("admin:apis_apikey_issued", obj.pk)

    def get_urls(self) -> list[URLPattern]:
        issued = self.admin_site.admin_view(require_GET(self.issued_view))
        return [path("<int:key_id>/issued/", issued, name="apis_apikey_issued"), *super().get_urls()]

    def issued_view(self, request: HttpRequest, key_id: int) -> HttpResponse:
        """Show a new key's secret to its owner, the first time.

        The secret is made here and not when the form is saved, so that nothing has to carry it across the redirect.
        """
        if not self.has_add_permission(request):
            raise PermissionDenied
        api_key = get_object_or_404(ApiKey, pk=key_id, owner=request.user)
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": "Your new API key"}
        context |= {"api_key": api_key, "secret": keys.give_secret(api_key)}
        return TemplateResponse(request, "admin/apis/apikey/issued.html", context)

    @admin.action(description="End the exemption of selected API keys", permissions=["change"])
    def end_exemption(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"Exemptions ended: {queryset.filter(is_exempt=True).update(is_exempt=False):,}.")

    @admin.action(description="Revoke selected API keys", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"API keys revoked: {keys.revoke(queryset):,}.")
