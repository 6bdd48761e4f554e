"""Short links, the pool that their codes come from, and their counts."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from common.models import BaseAllowance

from . import codes, dialects
from .customers import LinkCustomer
from .tags import MAX_LENGTH as MAX_TAGS_LENGTH
from .tags import split as split_tags

MAX_TITLE_LENGTH = 200
MAX_HOST_LENGTH = 253  # RFC 1035.


class CodeField(models.CharField):
    """A text column that is case-sensitive on every database.

    The collation is part of the column's type, so that a later AlterField keeps it.
    """

    def db_type(self, connection: Any) -> str:
        return dialects.case_sensitive(super().db_type(connection) or "", connection)


class ShortLink(models.Model):
    """A code and where it leads. Rows are disabled, never deleted, so that no code is used twice."""

    class State(models.TextChoices):
        ACTIVE = "active"
        DISABLED = "disabled"
        EXPIRED = "expired"
        USED_UP = "used_up"

    code = CodeField(max_length=codes.MAX_LENGTH, editable=False)
    url = models.TextField("URL")
    title = models.CharField(max_length=MAX_TITLE_LENGTH, blank=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="short_links"
    )
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    expires_at = models.DateTimeField("expires", null=True, blank=True)
    max_visits = models.PositiveIntegerField("maximum visits", null=True, blank=True)
    disabled = models.BooleanField(default=False)
    visits = models.PositiveBigIntegerField(default=0, editable=False)
    bot_visits = models.PositiveBigIntegerField(default=0, editable=False)
    is_alias = models.BooleanField(default=False, editable=False)  # Chosen or imported, not drawn.
    customer_id = models.PositiveBigIntegerField(null=True, editable=False)  # See `customers`.
    tags = models.CharField(max_length=MAX_TAGS_LENGTH, blank=True)
    forward_query = models.BooleanField("forward the query string", default=False)
    # A hash of the owner, the URL and the three fields above, by which the same request finds this link again. It is
    # null if the link has an alias, an expiry or a visit limit, if it is disabled, or if another link has that hash.
    fingerprint = models.CharField(max_length=32, null=True, editable=False)  # noqa: DJ001

    customer: LinkCustomer | None = None  # None until `customers.attach`, so that no screen shows one by accident.

    class Meta:
        permissions = [("manage_all_shortlinks", "Can reach other people's short links")]
        constraints = [
            # The redirect's lookup.
            models.UniqueConstraint(fields=["code"], name="shortlink_code_unique"),
            # "Has this owner shortened this URL?", also when two requests ask at once.
            models.UniqueConstraint(
                fields=["fingerprint"],
                condition=Q(fingerprint__isnull=False),
                name="shortlink_fingerprint_unique",
            ),
        ]
        indexes = [
            # A customer's links, for its screen and its report.
            models.Index(fields=["customer_id"], condition=Q(customer_id__isnull=False), name="shortlink_customer"),
            # The tags in use, for the admin's filter.
            models.Index(fields=["tags"], condition=Q(tags__gt=""), name="shortlink_tags"),
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def tag_list(self) -> list[str]:
        return split_tags(self.tags)

    @property
    def state(self) -> State:
        if self.disabled:
            return self.State.DISABLED
        if self.expires_at and self.expires_at <= timezone.now():
            return self.State.EXPIRED
        if self.max_visits is not None and self.visits >= self.max_visits:
            return self.State.USED_UP
        return self.State.ACTIVE


class PoolCode(models.Model):
    """A code that is ready for a link, or was claimed since the last refill."""

    code = CodeField(max_length=codes.LENGTH)
    used_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["code"], name="poolcode_code_unique")]
        # "The next ready code", without walking past the used ones.
        indexes = [models.Index(fields=["id"], condition=Q(used_at__isnull=True), name="poolcode_ready")]

    def __str__(self) -> str:
        return self.code


class VisitCount(models.Model):
    """A link's visits on one day from one referring host. Nothing here describes a visitor."""

    pk = models.CompositePrimaryKey("link", "day", "referrer")
    # There is no constraint, so that a visit to a link lost in a restore cannot fail a whole batch of counts.
    link = models.ForeignKey(ShortLink, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="counts")
    day = models.DateField()
    referrer = models.CharField(max_length=MAX_HOST_LENGTH)
    visits = models.PositiveBigIntegerField()
    bot_visits = models.PositiveBigIntegerField()

    class Meta:
        default_permissions = ()
        # The admin's chart of all links over the last weeks.
        indexes = [models.Index(fields=["day"], name="visitcount_day")]

    def __str__(self) -> str:
        return f"{self.link_id} on {self.day}"


class StaleCode(models.Model):
    """A code whose link was edited, and whose old entry Redis may still hold.

    The row commits with the edit, so no outage or crash loses it. `cache.pass_on_edits` deletes it.
    """

    code = CodeField(max_length=codes.MAX_LENGTH)
    edited_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.code


class Allowance(BaseAllowance):
    """How many links a caller has made in its current minute."""


class BlockedDomain(models.Model):
    """A domain that no new or edited link may lead to, nor any of its subdomains."""

    domain = models.CharField(
        max_length=MAX_HOST_LENGTH,
        unique=True,
        help_text="Covers its subdomains. Links that exist keep working until you disable them.",
    )
    reason = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return self.domain
