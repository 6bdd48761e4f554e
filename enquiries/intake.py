"""Stores an enquiry together with its deliveries: once, and within the limits."""

import hashlib
import json
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from common.allowances import charge
from directories.models import Customer

from .channels import channels_in_use, recipient_of
from .models import Allowance, Delivery, Enquiry

REPEAT_WITHIN = timedelta(hours=1)  # For this long, the same values for the same customer are the same enquiry.
ADDRESS_PERIOD = timedelta(hours=1)
CUSTOMER_PERIOD = timedelta(days=1)


class NotTaken(Exception):
    """The customer has quit, or has no `enquiry_email`."""


class TooMany(Exception):
    """The visitor's address has used up its limit."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds  # Until it may send again.


def receive(customer: Customer, page: str, values: dict[str, str], network: str) -> bool:
    """Store an enquiry, or return False if it repeats one. If this raises, nothing was stored and no limit was charged.

    `values` are a form's cleaned ones, and `network` is the visitor's, from `hosting.visitors.visitor_network`.
    """
    if not recipient_of(customer):
        raise NotTaken
    digest = hashlib.sha256(json.dumps([customer.pk, values], sort_keys=True).encode()).hexdigest()
    same = Enquiry.objects.filter(digest=digest)
    try:
        with transaction.atomic():
            same.filter(received_at__lt=timezone.now() - REPEAT_WITHIN).update(digest=None)
            # This comes before the limits, so that a repeat costs nothing and is thanked even at the limit.
            enquiry = Enquiry.objects.create(customer=customer, page=page, digest=digest, **values)
            if seconds := charge(Allowance, f"address {network}", 1, settings.ENQUIRIES_PER_ADDRESS, ADDRESS_PERIOD):
                raise TooMany(seconds)
            is_held = charge(Allowance, f"customer {customer.pk}", 1, settings.ENQUIRIES_PER_CUSTOMER, CUSTOMER_PERIOD)
            state = Delivery.State.HELD if is_held else Delivery.State.WAITING
            for channel in channels_in_use():
                Delivery.objects.create(enquiry=enquiry, channel=channel, state=state)
    except IntegrityError:
        if not same.exists():
            raise
        return False
    return True
