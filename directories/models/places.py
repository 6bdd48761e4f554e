"""What pages are about: keywords and localities.

Their row ids are packed into page ids, so rows are retired, never deleted.
"""

from typing import Any

from django.db import models
from django.db.models import Q

from common.constraints import PortableCheck
from common.places import comparable_name

ON_EARTH = Q(latitude__gte=-90, latitude__lte=90, longitude__gte=-180, longitude__lte=180)

# A page id has room for this many keywords, localities and sites.
KEYWORD_IDS = LOCALITY_IDS = 1_000_000
SITE_IDS = 8_000_000


class Scope(models.TextChoices):
    LOCAL = "local"
    NATIONAL = "national"


class Category(models.Model):
    """A group of keywords, such as "plumbing". A customer in it has them all, and a directory in it carries them."""

    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "categories"

    def __str__(self) -> str:
        return self.name


class Keyword(models.Model):
    """A phrase that people search for. A local one has a page per locality, a national one a single page."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        RETIRED = "retired"

    key = models.CharField(max_length=200, unique=True, editable=False)  # The phrase, case-folded.
    phrase = models.CharField(max_length=200)
    slug = models.SlugField(max_length=220, unique=True, editable=False)
    category = models.ForeignKey(Category, models.PROTECT, null=True, blank=True, related_name="keywords")
    scope = models.CharField(
        max_length=8,
        choices=Scope,
        default=Scope.LOCAL,
        help_text="A local keyword has a page in each locality; a national one has a single page.",
    )
    status = models.CharField(
        max_length=8,
        choices=Status,
        default=Status.ACTIVE,
        help_text="Only an active keyword has pages. An import revives a retired one, but not a paused one.",
    )
    implied = models.BooleanField(default=False, editable=False)  # Known only from a customer's row.

    class Meta:
        constraints = [
            PortableCheck(condition=Q(scope__in=Scope.values), name="keyword_scope_known"),
            PortableCheck(condition=Q(status__in=["active", "paused", "retired"]), name="keyword_status_known"),
            PortableCheck(condition=Q(id__lt=KEYWORD_IDS), name="keyword_id_fits"),
        ]

    def __str__(self) -> str:
        return self.phrase


def indexed_name(name: str) -> str:
    """Return the `Locality.indexed_name` for a name."""
    return comparable_name(name)[:100]


class Locality(models.Model):
    """A town or city that customers can serve."""

    key = models.CharField("id", max_length=100, unique=True)
    name = models.CharField(max_length=200)
    state = models.CharField(max_length=50)
    country = models.CharField(max_length=2, blank=True)  # An ISO code. Empty matches the branches of any country.
    slug = models.SlugField(max_length=280, unique=True, editable=False)
    latitude = models.FloatField()
    longitude = models.FloatField()
    population = models.PositiveIntegerField(default=0)
    active = models.BooleanField(default=True, help_text="No customer serves an inactive locality.")
    built_in = models.BooleanField(default=False, editable=False)  # From the gazetteer, not from a file.
    # The same for "St. Louis" and "Saint Louis". Indexed to place one address without reading every locality.
    indexed_name = models.CharField(max_length=100, blank=True, db_index=True, editable=False)

    class Meta:
        verbose_name_plural = "localities"
        constraints = [
            PortableCheck(condition=ON_EARTH, name="locality_on_earth"),
            PortableCheck(condition=Q(id__lt=LOCALITY_IDS), name="locality_id_fits"),
        ]

    def __str__(self) -> str:
        return f"{self.name}, {self.state}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.indexed_name = indexed_name(self.name)
        super().save(*args, **kwargs)


class FormerSlug(models.Model):
    """A slug that a keyword or locality had before it was renamed. It redirects, and no other row gets it."""

    slug = models.SlugField(max_length=280)
    keyword = models.ForeignKey(Keyword, models.CASCADE, null=True, related_name="former_slugs")
    locality = models.ForeignKey(Locality, models.CASCADE, null=True, related_name="former_slugs")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.slug
