"""Tells search engines which URLs a build or a rollback changed, by the IndexNow protocol."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from time import monotonic, sleep
from typing import Any, Self
from urllib.parse import urlsplit

from django.conf import settings
from urllib3 import BaseHTTPResponse, PoolManager, Retry
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError

from common.outgoing import client_for
from links.graph.urls import HasAddress, page_url

logger = logging.getLogger(__name__)

URLS_PER_REQUEST = 10_000  # The protocol's limit.
TIMEOUT_SECONDS = 15
RETRIES = 3
LONGEST_PAUSE_SECONDS = 60
# Submission holds the build lock, so it must end. Crawlers find in the sitemaps whatever is not sent.
BUDGET_SECONDS = 600

RETRIED_STATUSES = frozenset([HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)])
SITE_REFUSED_STATUSES = frozenset([HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY])


class _StopSubmitting(Exception):
    """Ends `submit` early because further requests would fare no better. It never leaves this module."""


class _RetryUntilDeadline(Retry):
    """urllib3's retries, with pauses of 1, 2 and 4 seconds and a limit on how long the build is kept waiting."""

    deadline: float  # By `monotonic()`.

    @classmethod
    def starting_now(cls) -> Self:
        retry = cls(
            total=RETRIES,
            allowed_methods=["POST"],
            status_forcelist=RETRIED_STATUSES,
            raise_on_status=False,
            respect_retry_after_header=False,  # Else a 413 with that header would be retried. `sleep` does obey it.
        )
        retry.deadline = monotonic() + BUDGET_SECONDS
        return retry

    def new(self, **changes: Any) -> Self:
        """Carry the deadline over to the copy that urllib3 makes for each attempt."""
        retry = super().new(**changes)
        retry.deadline = self.deadline
        return retry

    def get_backoff_time(self) -> float:
        """Double the pause from one second. urllib3's own would make the first retry at once."""
        return 2 ** (len(self.history) - 1)

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        """Pause before a retry, for as long as a readable `Retry-After` asks, or stop if that is too long."""
        pause = self.get_backoff_time()
        if response is not None:
            with suppress(InvalidHeader):
                pause = self.parse_retry_after(response.headers.get("Retry-After", ""))
            if pause > LONGEST_PAUSE_SECONDS:
                raise _StopSubmitting(f"it answered {response.status}.")
        sleep(pause)
        self.check_deadline()

    def check_deadline(self) -> None:
        if monotonic() >= self.deadline:
            raise _StopSubmitting(f"{BUDGET_SECONDS} seconds have passed.")


def submit(changes: Iterable[tuple[HasAddress, list[str]]]) -> int:
    """Send each site's URLs, and return how many were accepted. A failure is logged, not raised."""
    retry, accepted = _RetryUntilDeadline.starting_now(), 0
    try:
        with client_for(settings.INDEXNOW_URL) as client:
            for site, urls in changes:
                for first in range(0, len(urls), URLS_PER_REQUEST):
                    batch = urls[first : first + URLS_PER_REQUEST]
                    if not _send(client, retry, site, batch):
                        break
                    accepted += len(batch)
    except _StopSubmitting as error:
        logger.warning("IndexNow accepted %d URLs, and the rest were not sent: %s", accepted, error)
    else:
        logger.info("IndexNow accepted %d URLs.", accepted)
    return accepted


def _send(client: PoolManager, retry: _RetryUntilDeadline, site: HasAddress, urls: list[str]) -> bool:
    """Submit one batch. Return False if the service refuses this site, which says nothing of the other sites."""
    retry.check_deadline()
    key_url = page_url(site, f"/{settings.INDEXNOW_KEY}.txt")
    host = urlsplit(key_url).hostname
    document = {"host": host, "key": settings.INDEXNOW_KEY, "keyLocation": key_url, "urlList": urls}
    try:
        response = client.request(
            "POST",
            settings.INDEXNOW_URL,
            body=json.dumps(document).encode(),
            headers={"Content-Type": "application/json; charset=utf-8", "User-Agent": "Linkloom"},
            timeout=TIMEOUT_SECONDS,
            retries=retry,
            redirect=False,  # A redirected POST can arrive as a GET with no URLs, and look like a success.
            preload_content=False,  # Only the status matters.
        )
    except HTTPError as error:
        cause = error.reason if isinstance(error, MaxRetryError) else error
        raise _StopSubmitting(f"it cannot be reached ({cause}).") from error
    response.close()

    status = response.status
    if 200 <= status < 300:
        return True
    if status in SITE_REFUSED_STATUSES:
        logger.warning("IndexNow refused the URLs of %s: it answered %d. Is its key file served?", host, status)
        return False
    if status in RETRIED_STATUSES:
        raise _StopSubmitting(f"it answered {status}.")
    raise _StopSubmitting(f"it answered {status}. Check INDEXNOW_URL.")
