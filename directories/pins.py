"""Says why a pin has no effect. A pin moves a customer up only on the pages that list it anyway."""

from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone

from common.countries import country_name
from common.distance import great_circle_miles

from .models import Branch, Keyword, OptOut, Pin, Scope, Site


def with_branches(pins: QuerySet) -> QuerySet:
    """Read, along with the pins, all that `plain_obstacle` needs."""
    branches = Branch.objects.only("customer", "status", "web_page", "country", "latitude", "longitude")
    return pins.select_related("customer", "directory").prefetch_related(Prefetch("customer__branches", branches))


def plain_obstacle(pin: Pin) -> str:
    """Return what keeps the customer off the directory, going by their rows and its branches, or "".

    It makes no query if the pin was read with `with_branches`.
    """
    customer, directory = pin.customer, pin.directory
    if customer.status != Site.Status.ACTIVE:
        return "the customer has quit"
    if directory.status != Site.Status.ACTIVE:
        return f"the directory is {directory.status}"
    branches = [branch for branch in customer.branches.all() if branch.status == Branch.Status.OPEN]
    if directory.country:
        branches = [branch for branch in branches if branch.country in ("", directory.country)]
    if not branches:
        return f"the customer has no open branch in {country_name(directory.country) or 'any country'}"
    if not (customer.domain or any(branch.web_page for branch in branches)):
        return "the customer is a listing with no web page, so there is nothing to link to"
    if directory.scope == Scope.LOCAL:
        miles = min(great_circle_miles(branch, directory) for branch in branches)
        if miles > directory.radius_miles:
            distance = f"{miles:,.0f}" if round(miles) > directory.radius_miles else f"{miles:,.2f}"
            who = "the customer" if len(branches) == 1 else "the customer's nearest branch"
            return (
                f"{who} is {distance} miles from the directory's centre, "
                f"beyond its radius of {directory.radius_miles:g} miles"
            )
    return ""


def obstacle(pin: Pin) -> str:
    """Return what keeps the customer off the directory, opt-outs and keywords included, or ""."""
    if cause := plain_obstacle(pin):
        return cause
    customer, directory = pin.customer, pin.directory
    opt_outs = OptOut.objects.in_force(timezone.localdate()).filter(customer=customer).exclude(direction="outbound")
    if opt_outs.filter(Q(directory=None) | Q(directory=directory)).exists():
        return "the customer opts out of links from this directory"
    its_own = Q(pk__in=customer.keywords.all()) | Q(category__in=customer.categories.all())
    keywords = Keyword.objects.filter(its_own, status=Keyword.Status.ACTIVE)
    if directory.categories.exists():
        keywords = keywords.filter(category__in=directory.categories.all())
    return "" if keywords.exists() else "the directory carries none of the customer's keywords"
