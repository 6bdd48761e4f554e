"""What a visitor gets after sending the form. `config.site_routes` leads here."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from urllib.parse import unquote, urlencode

from django.db import DatabaseError, InterfaceError, OperationalError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from common import lanes
from common.lanes import Lane
from common.unavailable import RETRY_AFTER_SECONDS, log_unavailable
from directories.models import Customer
from directories.pages_urls import formerly_on, with_pages_on
from hosting.visitors import visitor_network
from links.errors import StoreUnavailable
from links.graph.dictionary import seed_of
from links.graph.resolver import Standing
from links.graph.urls import page_href, page_url
from pages import reader, templates, views
from pages.content import page_context
from pages.origins import Origin
from pages.reader import Answer
from pages.responses import HTML, expected, moved

from . import intake
from .forms import HONEYPOT, EnquiryForm, read_form

ENQUIRY, ENQUIRY_SENT = "/-/enquiry", "/-/thanks"

SQL_SECONDS = 10  # Shorter than the lane's limit, since a visitor who gives up waiting is not told what to do.
OUTAGE_WAIT_SECONDS = 0.5
NOT_SENT = "Your message has not been sent"
CHANGED_HANDS = (
    "This address may have passed to another business since you opened the page. "
    "Your message is kept below, for you to copy."
)


class Outage:
    """Lets only one request at a time wait for a database that has just failed.

    Otherwise visitors would queue behind a frozen database until the lane refused them, with no form and no phone.
    """

    def __init__(self) -> None:
        self.is_on = False
        self._turn = threading.Lock()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run the block, or raise `OperationalError` while another request finds out whether the outage is over."""
        has_turn = self.is_on and self._turn.acquire(timeout=OUTAGE_WAIT_SECONDS)
        if self.is_on and not has_turn:
            raise OperationalError("The database failed a moment ago.")
        has_failed = False
        try:
            yield
        except (InterfaceError, OperationalError):
            has_failed = True
            raise
        finally:
            self.is_on = has_failed
            if has_turn:
                self._turn.release()


_outage = Outage()


def enquiry(
    request: HttpRequest, origin: Origin, on_stored: Callable[[Origin, int, Answer | None], None]
) -> HttpResponse:
    """Store a posted enquiry and redirect to the thanks. Any other answer has the form again, with its text.

    `on_stored` is told of each new one: its origin, its customer's row id and the page that it was sent from.
    """
    if request.method != "POST":  # As when a browser opens the tab of a refused form again.
        return views.site_file(request, origin, lambda _, __, site, ___: moved(page_href(site), permanently=False))
    lanes.require(Lane.PUBLIC)
    form = read_form(request.POST)
    source = _source(request, origin, ENQUIRY, request.POST.get("page", ""))
    if source and source.site and not form.is_for(source.site.seed):
        return _page(origin, None, HTTPStatus.GONE, NOT_SENT, CHANGED_HANDS, form)
    if source and (not source.site or source.site.is_directory):
        return views.error(HTTPStatus.NOT_FOUND, source.site)
    look = _look(request, origin, source)

    def not_sent(status: HTTPStatus, reason: str, retry_after: int = 0) -> HttpResponse:
        return _page(origin, look, status, NOT_SENT, reason, form, retry_after)

    if source and source.site and source.edition.is_gone(source.site):
        return not_sent(HTTPStatus.GONE, "This business no longer takes messages here.")
    if request.POST.get(HONEYPOT):
        return _to_thanks(origin, source)  # A program is not told that it was found out.
    if form.errors:
        return not_sent(HTTPStatus.BAD_REQUEST, "Please correct what is marked below, and send it again.")
    try:
        with lanes.time_limit(SQL_SECONDS), _outage.watching():
            customer = _customer(origin, source)
            if not customer:
                raise intake.NotTaken
            if not source and not form.is_for(seed_of(customer.key)):
                return not_sent(HTTPStatus.GONE, CHANGED_HANDS)
            if intake.receive(customer, _path(source), form.cleaned, visitor_network(request, customer.pk)):
                on_stored(origin, customer.pk, source)
    except intake.NotTaken:
        return not_sent(HTTPStatus.GONE, "This business does not take messages here.")
    except intake.TooMany as error:
        minutes = math.ceil(error.seconds / 60)
        wait = "a minute" if minutes == 1 else f"{minutes} minutes"
        reason = f"Too many messages have come from your network. Yours is kept below: send it again in {wait}."
        return not_sent(HTTPStatus.TOO_MANY_REQUESTS, reason, retry_after=error.seconds)
    except (DatabaseError, InterfaceError) as error:
        log_unavailable("enquiries", error)
        reason = "We cannot take messages just now. Yours is kept below: send it again in a few minutes."
        return not_sent(HTTPStatus.SERVICE_UNAVAILABLE, reason, retry_after=RETRY_AFTER_SECONDS)
    return _to_thanks(origin, source)


def thanks(request: HttpRequest, origin: Origin) -> HttpResponse:
    """Thank the visitor. The address says nothing of the enquiry, and this needs no SQL."""
    source = _source(request, origin, ENQUIRY_SENT, request.GET.get("page", ""))
    if source and (not source.site or source.site.is_directory):
        return views.error(HTTPStatus.NOT_FOUND, source.site)
    # Not by the page's status: a customer whose last page has just been withdrawn still takes a form that was open.
    if source and source.site and source.edition.is_gone(source.site):
        return views.error(HTTPStatus.GONE, source.site)
    return _page(origin, _look(request, origin, source), HTTPStatus.OK, "Thank you", "We have received your message.")


def _source(request: HttpRequest, origin: Origin, route: str, page: str) -> Answer | None:
    """Return the page that a form was on, or else its site's home. With the page store down, return None.

    `page` is a whole path, or one that counts from the site's home. There is no site unless the request is for `route`
    at one of a site's addresses. A former one will do, since the pages may have moved while the form was open.
    """
    try:
        home = reader.find_home(origin.domain, request.path_info)
        location = home.edition.locate(origin.domain, request.path_info)
        if not (location and location.path == route):
            return Answer(HTTPStatus.NOT_FOUND, home.edition)
        answer = reader.find(origin.domain, unquote(page))
        if not (answer.page and answer.site and answer.site.id == location.site.id):
            answer = reader.find_inside(location.site, page)
        return answer if answer.page else home
    except StoreUnavailable:
        return None


def _look(request: HttpRequest, origin: Origin, source: Answer | None) -> Answer | None:
    """Return the page in whose look to answer, or None at a former address, where its style sheet is not served."""
    location = source.edition.locate(origin.domain, request.path_info) if source else None
    return None if location and location.standing is Standing.FORMER else source


def _path(source: Answer | None) -> str:
    """Return the source's own path. What the visitor posted is never stored, or put in a link."""
    return source.edition.dictionary.path(source.page.id) if source and source.page else "/"


def _customer(origin: Origin, source: Answer | None) -> Customer | None:
    """Read from the live catalogue the customer whose page this is. Its domain may have changed since the build."""
    if source and source.site:
        return Customer.objects.filter(pk=source.site.id).first()
    host, customers = origin.domain.removeprefix("www."), Customer.objects.filter(hosting=Customer.Hosting.PAGES)
    holder = customers.filter(Q(domain=host) | with_pages_on(host)).first()
    return holder or customers.filter(formerly_on(host)).first()


def _to_thanks(origin: Origin, source: Answer | None) -> HttpResponse:
    if not (source and source.site):  # With no site to say where its home is, the address counts from the form's own.
        location, page = f"..{ENQUIRY_SENT}", "/"
    else:
        site, page = source.site, page_href(source.site, _path(source))
        is_same_host = site.pages_host == origin.domain
        location = page_href(site, ENQUIRY_SENT) if is_same_host else page_url(site, ENQUIRY_SENT, origin.preview)
    response = moved(f"{location}?{urlencode({'page': page}, safe='/')}")
    response.status_code = HTTPStatus.SEE_OTHER
    return response


def _page(
    origin: Origin,
    source: Answer | None,
    status: HTTPStatus,
    heading: str,
    description: str,
    form: EnquiryForm | None = None,
    retry_after: int = 0,
) -> HttpResponse:
    """Answer in the look of the source page, whose branches give the phone numbers. Without one, the page is plain."""
    own = {
        "title": heading,
        "heading": heading,
        "description": description,
        "noindex": True,
        "json_ld": "",
        "keyword": None,  # So that no breadcrumb says that this is the source page.
        "locality": None,
        "actions": [],  # Some lead to parts of the source page, such as `#enquiry`.
        "status": status.value,
        "enquiry_form": form,
    }
    body = None
    if source and source.site and source.page:
        with suppress(StoreUnavailable):
            _, context = page_context(source.edition, source.site, source.page, origin)
            body = templates.render(source.site, "enquiry_page.html", context | own)
    if body is None:
        body = templates.render(None, "enquiry_page.html", {"site": None, **own})
    response = expected(HttpResponse(body, HTML, status.value))
    response["Cache-Control"], response["X-Robots-Tag"] = "no-store", "noindex"
    if retry_after:
        response["Retry-After"] = retry_after
    return response
