"""Counts page views, crawls, arrivals and enquiries as they happen. Nothing here waits for anything."""

from typing import Any

from links.graph import ids
from pages.origins import Origin
from pages.reader import Answer

from . import background
from .counts import COUNTER, count, today
from .models import NO_DIRECTORY, Kind
from .visitors import VIEW, kind_of_request


def page_served(meta: dict[str, Any], origin: Origin, answer: Answer) -> None:
    """Count a request that was answered with a page, or with 304. `meta` is its `request.META`.

    This runs for every page, where each further call of a Python function costs about 0.3% of the rate.
    """
    if origin.preview or not answer.page or meta["REQUEST_METHOD"] != "GET" or not (kind := kind_of_request(meta)):
        return
    if COUNTER.add((today(), answer.page.id, kind, NO_DIRECTORY)):
        background.start()
    if kind == VIEW and (referrer := meta.get("HTTP_REFERER")):
        # From one site to another a browser sends only the origin, so the directory is known and its page is not.
        host = referrer.partition("//")[2].partition("/")[0].partition(":")[0]
        source = answer.edition.dictionary.site_by_pages_host.get(host)
        if source and source.is_directory and source is not answer.site:
            count(answer.page.id, Kind.ARRIVAL, source.id)


def enquiry_stored(origin: Origin, customer: int, source: Answer | None) -> None:
    """Count a new enquiry on the page that it was sent from, or on its customer's home if that is unknown."""
    if not origin.preview:
        count(source.page.id if source and source.page else ids.home_of(customer), Kind.ENQUIRY)
