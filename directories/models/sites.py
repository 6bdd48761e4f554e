"""The websites: customers and directories."""

from typing import Any, ClassVar

from django.db import models
from django.db.models import Q

from common.constraints import PortableCheck
from common.domains import display_domain

from .places import ON_EARTH, SITE_IDS, Category, Keyword, Scope


class Site(models.Model):
    """A website with a domain of its own, or a *listing*: a customer that only directories show, and may have none.

    Customers and directories share this table so that the database keeps a domain to one site, and
    so that one row id names either kind in a page id. Rows are therefore never deleted.
    """

    class Kind(models.TextChoices):
        CUSTOMER = "customer"
        DIRECTORY = "directory"

    class Status(models.TextChoices):
        ACTIVE = "active"
        QUIT = "quit"
        PAUSED = "paused"
        RETIRED = "retired"

    class Hosting(models.TextChoices):
        PAGES = "pages"
        LISTING = "listing"

    class Rel(models.TextChoices):
        SPONSORED = "sponsored"
        NOFOLLOW = "nofollow"

    kind = models.CharField(max_length=9, choices=Kind, editable=False)
    key = models.CharField("id", max_length=253)
    name = models.CharField(max_length=200)
    # Lower case, Punycode, no "www.". Only a listing's can be empty. The index serves lookups, which the partial one
    # of `site_domain_unique` cannot on every database.
    domain = models.CharField(max_length=253, blank=True, db_index=True)
    # Where its home is, as `directories.pages_urls` spells it. Empty for the root of its domain.
    pages_url = models.CharField("pages address", max_length=255, blank=True)
    status = models.CharField(max_length=8, choices=Status, default=Status.ACTIVE)
    categories = models.ManyToManyField(Category, blank=True, related_name="sites")
    rel = models.CharField(
        max_length=9, choices=Rel, blank=True, help_text="Marks the links between this site and others."
    )
    noindex = models.BooleanField(
        default=False,
        help_text="Asks search engines to leave this site's pages out, and empties its sitemap.",
    )

    brand = models.CharField(max_length=200, blank=True)
    about = models.TextField(blank=True)
    logo = models.CharField(max_length=2000, blank=True)
    photos = models.JSONField(default=list, blank=True)
    extra = models.JSONField(default=dict, blank=True)  # The cells of a file's `x_…` columns, for templates.

    # Customers only. Where they are is in `Branch`.
    hosting = models.CharField(max_length=7, choices=Hosting, default=Hosting.PAGES)
    booking_url = models.CharField("booking page", max_length=2000, blank=True)
    enquiry_email = models.CharField(max_length=254, blank=True)
    business_type = models.CharField(max_length=50, blank=True)  # One of schema.org's kinds of local business.
    keywords = models.ManyToManyField(Keyword, blank=True, related_name="customers")
    weight = models.PositiveSmallIntegerField(
        default=1, help_text="Where customers compete for a link, 2 has twice the chance of 1."
    )
    noindex_without_text = models.BooleanField(
        default=False,
        help_text="Asks search engines to leave out each town's page that has no text of its own, unless an open "
        "branch is in that town. It applies from the next build.",
    )
    # Set when it quit only by going missing from a file. It is active again once a file has it, with no status.
    went_missing = models.BooleanField(default=False, editable=False)
    # Set while it has quit but its pages stay, because too many went missing at once. See `directories.holds`.
    withdrawal_held = models.BooleanField(default=False, editable=False)

    # Directories only.
    scope = models.CharField(max_length=8, choices=Scope, blank=True)
    latitude = models.FloatField(null=True, blank=True)
    longitude = models.FloatField(null=True, blank=True)
    country = models.CharField(max_length=2, blank=True)  # An ISO code. If set, it lists only branches there.
    radius_miles = models.FloatField(
        null=True, blank=True, help_text="A local directory lists the customers within this distance."
    )

    class Meta:
        default_permissions = ()  # Staff are given those of Customer and Directory.
        constraints = [
            models.UniqueConstraint(fields=["kind", "key"], name="site_key_unique"),
            models.UniqueConstraint(fields=["domain"], condition=Q(domain__gt=""), name="site_domain_unique"),
            PortableCheck(
                condition=Q(hosting="pages", domain__gt="") | Q(hosting="listing", kind="customer"),
                name="site_hosted_on_domain",
            ),
            PortableCheck(condition=ON_EARTH, name="site_on_earth"),
            PortableCheck(condition=Q(id__lt=SITE_IDS), name="site_id_fits"),
            PortableCheck(condition=Q(weight__gte=1), name="site_measures_in_range"),
            PortableCheck(
                condition=Q(kind="customer")
                | Q(scope="national")
                | Q(scope="local", latitude__isnull=False, longitude__isnull=False)
                & Q(radius_miles__isnull=False, radius_miles__gte=0),
                name="site_placed",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_pages(self) -> bool:
        """False for a listing, which has no host, page or sitemap here."""
        return self.hosting == Site.Hosting.PAGES

    @property
    def display_domain(self) -> str:
        return display_domain(self.domain)


class OfKind(models.Manager[Any]):
    """Limits `Customer.objects` to customers, and `Directory.objects` to directories."""

    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(kind=self.model._meta.model_name)


class Customer(Site):
    """A business. It serves the localities that its branches do, and has a page for each of its keywords in each."""

    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True

    def __str__(self) -> str:
        # Names repeat, and staff pick customers by this.
        return f"{self.name} ({self.display_domain or f'id {self.key}'})"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if not args:  # Django passes a stored row's values by position, with its kind among them.
            kwargs.setdefault("kind", Site.Kind.CUSTOMER)
        super().__init__(*args, **kwargs)


class Directory(Site):
    """One of the company's own sites. It lists the customers within its radius, or all when national."""

    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True
        verbose_name_plural = "directories"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if not args:  # Django passes a stored row's values by position, with its kind among them.
            kwargs.setdefault("kind", Site.Kind.DIRECTORY)
        super().__init__(*args, **kwargs)


class FormerDomain(models.Model):
    """A domain that a site has left. It redirects to the site until another site takes it."""

    domain = models.CharField(max_length=253, unique=True)
    site = models.ForeignKey(Site, models.CASCADE, related_name="former_domains")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.domain


class FormerPagesUrl(models.Model):
    """Where a site's home was before its `pages_url` changed. The pages redirect until another site takes the host."""

    url = models.CharField(max_length=261)  # It may be the root of a domain of any length.
    host = models.CharField(max_length=253, db_index=True)  # Without "www.". Indexed for a site that takes it.
    site = models.ForeignKey(Site, models.CASCADE, related_name="former_pages_urls")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.url
