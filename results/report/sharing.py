"""Makes, revokes and recognises the link at which a customer reads its reports."""

import re
import secrets

from django.utils import timezone

from directories.models import Customer
from results.dialects import writing
from results.models import ReportLink

TOKEN_BYTES = 20
_TOKEN = re.compile(f"[0-9a-f]{{{2 * TOKEN_BYTES}}}")


def link_of(customer: int) -> ReportLink | None:
    return ReportLink.objects.filter(site=customer).first()


def make_link(customer: int, username: str) -> tuple[ReportLink, bool]:
    """Return the customer's link, and whether it is new. One that exists is kept, since it may have been sent."""
    values = {"token": secrets.token_hex(TOKEN_BYTES), "made_at": timezone.now(), "made_by": username}
    with writing():
        return ReportLink.objects.get_or_create(site=customer, defaults=values)


def revoke_link(customer: int, token: str) -> bool:
    """Revoke the link that someone was shown. Return False if it has gone already, and leave any newer one alone."""
    return bool(_TOKEN.fullmatch(token) and ReportLink.objects.filter(site=customer, token=token).delete()[0])


def customer_with(token: str) -> Customer | None:
    link = ReportLink.objects.filter(token=token).first() if _TOKEN.fullmatch(token) else None
    return Customer.objects.filter(pk=link.site).first() if link else None
