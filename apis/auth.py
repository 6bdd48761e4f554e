"""Decides what a request with an API key may do: what both the key's scopes and its owner's permissions allow.

Give a django-ninja API, or one of its routes, `auth=KeyAuth(Scope.BUILDS, "links.view_build")`.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import AuthorizationError, Throttled
from ninja.security import HttpBearer

from common.allowances import charge

from . import keys
from .models import ApiKey, KeyAllowance, Scope

RATE_PERIOD = timedelta(minutes=1)


class KeyAuth(HttpBearer):
    """Signs a request in as the owner of the API key that it sends. openapi.json publishes this class's name.

    The shortener's scope is apart in two ways: it has exempt keys, and it limits new links, not requests.
    """

    def __init__(self, scope: Scope, *permissions: str) -> None:
        super().__init__()
        self.scope, self.permissions = scope, permissions

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        api_key = keys.find(token)
        if api_key is None:
            return None
        if self.scope not in api_key.scopes:
            raise AuthorizationError(message=f"This key lacks the scope “{self.scope}”. Give it that in the admin.")
        request.user = api_key.owner
        if self.scope is Scope.SHORTENER and api_key.is_exempt:
            return api_key
        if not api_key.owner.is_staff:
            raise AuthorizationError(message=f"The key's owner, {api_key.owner}, is not staff.")
        is_limited = self.scope is not Scope.SHORTENER
        if is_limited and (seconds := charge(KeyAllowance, str(api_key.pk), 1, settings.API_RATE, RATE_PERIOD)):
            raise Throttled(seconds)
        require(request, *self.permissions)
        return api_key


def key_of(request: Any) -> ApiKey:
    """Return the key that `KeyAuth` accepted for this request."""
    return request.auth


def require(request: HttpRequest, *permissions: str) -> None:
    """Answer 403 unless the key's owner has all these permissions. As in the admin, who may change may view."""
    for permission in permissions:
        if not any(map(request.user.has_perm, (permission, permission.replace(".view_", ".change_")))):
            raise AuthorizationError(message=f"The key's owner, {request.user}, lacks the permission {permission}.")
