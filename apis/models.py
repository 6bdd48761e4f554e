"""API keys, and the counts that limit their rate."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from common.models import BaseAllowance


class Scope(models.TextChoices):
    """A group of routes that a key may call. It gives no permission that the key's owner lacks."""

    SHORTENER = "shortener", "shortener: the owner's short links"
    CATALOGUE = "catalogue", "catalogue: customers, directories, keywords and texts"
    BUILDS = "builds", "builds: starting and following them"
    RESULTS = "results", "results: views, enquiries and search figures"


def default_scopes() -> list[str]:
    return [Scope.SHORTENER.value]


class ApiKey(models.Model):
    """Lets a program act as its owner, on the routes of its scopes. Only a hash of the secret is kept."""

    name = models.CharField(max_length=100, help_text="What will use the key.")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, editable=False, related_name="api_keys")
    scopes = models.JSONField(default=default_scopes)
    prefix = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)
    # Set by an upgrade on a key whose owner lacked the shortener's permissions. The key works without them.
    is_exempt = models.BooleanField(default=False, editable=False)

    class Meta:
        db_table = "shortener_apikey"  # The shortener's first migration made it.
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        """How histories name the key. Its name can change and repeat, so they have its first characters too."""
        return f"API key “{self.name}” ({self.prefix}…)"


class KeyAllowance(BaseAllowance):
    """How many requests a key has made in its current minute."""
