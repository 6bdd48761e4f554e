"""Issues, finds and revokes API keys.

Only a hash of each secret is stored. A secret has 256 random bits, so a fast hash protects it as well as a slow
one.
"""

import hashlib
import secrets

from django.db.models import QuerySet
from django.utils import timezone

from .models import ApiKey


def issue(api_key: ApiKey) -> str:
    """Save a new API key that has a name and an owner, and return its secret, which is not stored."""
    reserve(api_key)
    return give_secret(api_key)


def reserve(api_key: ApiKey) -> None:
    """Save a new API key that has a name and an owner, and no secret yet. Nobody can use it before `give_secret`."""
    api_key.prefix, api_key.digest = "", secrets.token_hex(32)
    api_key.save()


def give_secret(api_key: ApiKey) -> str:
    """Give a reserved API key its secret, and return that. Return "" if the key has one already, or is revoked."""
    secret = "ll_" + secrets.token_urlsafe(32)
    reserved = ApiKey.objects.filter(pk=api_key.pk, prefix="", revoked_at=None)
    is_given = reserved.update(prefix=secret[:9], digest=_digest(secret))
    api_key.refresh_from_db()
    return secret if is_given else ""


def revoke(api_keys: QuerySet[ApiKey]) -> int:
    """Revoke these API keys, and return how many were not revoked already."""
    return api_keys.filter(revoked_at=None).update(revoked_at=timezone.now())


def find(secret: str) -> ApiKey | None:
    """Return the API key with this secret, unless it is revoked or its owner is inactive."""
    valid = ApiKey.objects.filter(revoked_at=None, owner__is_active=True)
    return valid.select_related("owner").filter(digest=_digest(secret)).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
