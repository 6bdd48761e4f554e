"""The rules that staff set for one customer: opt-outs, exclusions and pins."""

from datetime import date

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import F, Q

from common.constraints import PortableCheck

from .places import Keyword, Locality
from .sites import Customer, Directory

DATES_OUT_OF_ORDER = "The end date is before the start date."


class OptOutQuerySet(models.QuerySet):
    def not_ended(self, day: date) -> "OptOutQuerySet":
        """Keep the opt-outs that apply on `day` or will start later."""
        return self.exclude(ends_on__lt=day)

    def in_force(self, day: date) -> "OptOutQuerySet":
        """Keep the opt-outs that apply on `day`."""
        return self.not_ended(day).exclude(starts_on__gt=day)


class OptOut(models.Model):
    """A customer's wish for no links from directories, to them, or both (L3). Its dates are inclusive."""

    class Direction(models.TextChoices):
        INBOUND = "inbound"
        OUTBOUND = "outbound"
        BOTH = "both"

    class Source(models.TextChoices):
        STAFF = "staff"
        IMPORT = "import"

    customer = models.ForeignKey(Customer, models.CASCADE, related_name="opt_outs")
    direction = models.CharField(
        max_length=8,
        choices=Direction,
        default=Direction.BOTH,
        help_text="Inbound: no directory links to the customer. Outbound: it links to no directory.",
    )
    directory = models.ForeignKey(
        Directory,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Empty: all directories.",
    )
    reason = models.CharField(max_length=500, blank=True)
    starts_on = models.DateField(null=True, blank=True, help_text="Empty: at once.")
    ends_on = models.DateField(null=True, blank=True, help_text="Its last day. Empty: until lifted.")
    source = models.CharField(max_length=6, choices=Source, default=Source.STAFF, editable=False)

    objects = OptOutQuerySet.as_manager()

    class Meta:
        verbose_name = "opt-out"
        constraints = [
            PortableCheck(condition=Q(direction__in=["inbound", "outbound", "both"]), name="optout_direction_known"),
            PortableCheck(
                condition=Q(ends_on__gte=F("starts_on")),
                name="optout_dates_in_order",
                violation_error_message=DATES_OUT_OF_ORDER,
            ),
        ]

    def __str__(self) -> str:
        return f"{self.customer}: {self.direction}"

    def clean(self) -> None:
        """Say what the constraint on its dates says, but with the field to blame."""
        if self.starts_on and self.ends_on and self.ends_on < self.starts_on:
            raise ValidationError({"ends_on": DATES_OUT_OF_ORDER})


class Exclusion(models.Model):
    """A keyword or a locality for which one customer has no pages, and so no links."""

    customer = models.ForeignKey(Customer, models.CASCADE, related_name="exclusions")
    keyword = models.ForeignKey(Keyword, models.CASCADE, null=True, blank=True, related_name="+")
    locality = models.ForeignKey(Locality, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            PortableCheck(
                condition=Q(keyword__isnull=True, locality__isnull=False)
                | Q(keyword__isnull=False, locality__isnull=True),
                name="exclusion_names_one_thing",
                violation_error_message="Choose either a keyword or a locality.",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.customer}: not {self.keyword or self.locality}"


class Pin(models.Model):
    """Puts a customer ahead of the others on every page of a directory that lists it."""

    customer = models.ForeignKey(Customer, models.CASCADE, related_name="pins")
    directory = models.ForeignKey(Directory, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["customer", "directory"], name="pin_unique")]

    def __str__(self) -> str:
        return f"{self.customer} on {self.directory}"
