"""What Linkloom keeps about sites' own web servers. None of it is part of the catalogue, or reaches a build."""

import secrets

from django.db import models
from django.db.models import F

from directories.models import Site

MOST_DETAIL = 1000


def new_secret() -> str:
    return secrets.token_hex(20)


class ProxySecret(models.Model):
    """The value by which a site's own proxy proves that it may name the visitor. See `hosting.visitors`."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    secret = models.CharField(max_length=40, default=new_secret)

    class Meta:
        default_permissions = ()  # Whoever may change the site may read and replace it.

    def __str__(self) -> str:
        return f"The proxy secret of site {self.site_id}"


class Finding(models.TextChoices):
    """What a check makes of a site's public address, the most serious first."""

    SOMEONE_ELSE = "someone_else", "Serves someone else"
    CERTIFICATE_BAD = "certificate_bad", "Certificate bad"
    PROXY_BROKEN = "proxy_broken", "Proxy broken"
    NOT_SET_UP = "not_set_up", "Not set up yet"
    NOT_CHECKED = "not_checked", "Could not be checked"
    WORKING = "working", "Working"


ADVICE: dict[str, str] = {
    Finding.SOMEONE_ELSE: "Ask whether the domain is still theirs. If it is, set the site up again. If not, give the "
    "site its new domain or mark it as quit or retired: until you do, links lead there.",
    Finding.CERTIFICATE_BAD: "Visitors get a warning in place of the page. Ask whoever runs the web server at that "
    "address to install or renew its certificate.",
    Finding.PROXY_BROKEN: "Ask whoever runs the website to see that it is up, and to compare its configuration with "
    "the lines on the site’s “Set up” screen.",
    Finding.NOT_SET_UP: "Links to it lead to no page. Send the lines on the site’s “Set up” screen to whoever runs "
    "the website.",
    Finding.NOT_CHECKED: "Nothing is known about the pages. Open one in a browser, or mend the cause and check again.",
    Finding.WORKING: "",
}


class SiteChecks(models.QuerySet["SiteCheck"]):
    def current(self) -> "SiteChecks":
        """Leave out the checks of an address that a site has left, and of sites that no longer have pages."""
        has_pages = self.filter(site__status=Site.Status.ACTIVE, site__hosting=Site.Hosting.PAGES)
        return has_pages.filter(domain=F("site__domain"), pages_url=F("site__pages_url"))


class SiteCheck(models.Model):
    """What `check_sites` last found at a site's public address. It is for staff to read, and withdraws nothing."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    # The site's, as they were published at the time.
    domain = models.CharField(max_length=253)
    pages_url = models.CharField(max_length=255, blank=True)

    url = models.CharField(max_length=1000)  # The page that was asked for.
    finding = models.CharField(max_length=15, choices=Finding)
    detail = models.CharField(max_length=MOST_DETAIL)
    checked_at = models.DateTimeField()
    last_worked_at = models.DateTimeField(null=True)  # At this address.

    objects = SiteChecks.as_manager()

    class Meta:
        default_permissions = ()  # Whoever may see builds, or the site, may see its check.

    def __str__(self) -> str:
        return f"{self.domain}: {self.get_finding_display()}"

    @property
    def advice(self) -> str:
        return ADVICE[self.finding]

    @property
    def tone(self) -> str:
        """The admin's CSS class for the finding."""
        if self.finding == Finding.WORKING:
            return "good"
        return "warn" if self.finding in (Finding.NOT_SET_UP, Finding.NOT_CHECKED) else "bad"
