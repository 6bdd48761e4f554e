"""The receipts by which a form or a batch of counts is known to have been sent before, and rate limits' counts."""

from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """One posted form, and the answer that it got. The posted values are kept only as a hash."""

    digest = models.CharField(max_length=64, primary_key=True)  # An HMAC of the page, the address and the values.
    page = models.CharField(max_length=64)  # An HMAC of the user and the page's token.
    sent_at = models.DateTimeField(default=timezone.now)
    answer = models.TextField(blank=True)  # As JSON. It is empty while the view is at work.

    class Meta:
        default_permissions = ()
        indexes = [
            # "What else was sent from this page?"
            models.Index(fields=["page"], name="submission_page"),
            # "Which receipts are old enough to delete?"
            models.Index(fields=["sent_at"], name="submission_sent_at"),
        ]

    def __str__(self) -> str:
        return self.digest


class CounterReceipt(models.Model):
    """The last batch that one process's `common.counters.BufferedCounter` stored.

    It is written in the batch's own transaction, so each database that holds counts has this table.
    """

    writer = models.CharField(max_length=32, primary_key=True)  # Random, and new in each process.
    counter = models.CharField(max_length=20)
    batch = models.BigIntegerField()
    dropped = models.BigIntegerField()  # The counts that the process has had no room for.
    stored_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"batch {self.batch} of {self.writer}"


class BaseAllowance(models.Model):
    """How much a caller has done in its current period. Each app that uses `common.allowances` has such a table."""

    caller = models.CharField(max_length=32, primary_key=True)  # An HMAC, never an address.
    ends_at = models.DateTimeField()
    spent = models.PositiveIntegerField()

    class Meta:
        abstract = True
        default_permissions = ()

    def __str__(self) -> str:
        return self.caller
