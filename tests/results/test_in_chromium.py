from urllib.parse import urlsplit

import pytest

from directories.models import Branch, Customer
from links.graph import ids
from results.models import Kind
from tests.pages.helpers import GUIDE, client
from tests.results.helpers import PATH, PERSON, take_counts

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)


def open_tab(browser, is_tap_answered=True, **options):
    """A tab whose every request is answered by this process, whatever its host."""

    def answer(route):
        request, url = route.request, urlsplit(route.request.url)
        if url.path.endswith("/-/tap") and not is_tap_answered:
            return route.abort()
        headers = request.all_headers() | {"host": url.netloc}
        content_type = headers.pop("content-type", "")
        response = client.generic(request.method, url.path, request.post_data or "", content_type, headers=headers)
        if request.is_navigation_request() and response.status_code == 404:
            # Another website. With 204 the tab stays, for Playwright can lose sight of a departing page's beacon.
            return route.fulfill(status=204)
        return route.fulfill(status=response.status_code, headers=dict(response.items()), body=response.content)

    context = browser.new_context(user_agent=PERSON, viewport={"width": 390, "height": 800}, **options)
    context.route("**/*", answer)
    return context.new_page()


def test_taps_and_arrivals_are_counted_and_the_buttons_need_neither(cast, build, browser):
    acme_url = f"https://www.acme.example/areas{PATH}"
    Branch.objects.update(phone="+15125550100", address="1 Main St")
    for customer in (cast.acme, cast.bolt):
        customer.branches.update(web_page=f"https://own.{customer.domain}/")
    Customer.objects.filter(pk=cast.acme.pk).update(
        pages_url="https://www.acme.example/areas/", booking_url="https://book.example/acme"
    )
    Customer.objects.filter(pk=cast.bolt.pk).update(hosting="listing")
    build()
    acme, bolt, guide = (
        ids.pack(site.pk, cast.plumber.pk, cast.austin.pk) for site in (cast.acme, cast.bolt, cast.local)
    )
    tab = open_tab(browser)

    def tap(url, selector):
        # A tab that has asked to open the telephone takes no more clicks.
        new_tab = tab.context.new_page()
        new_tab.goto(url)
        with new_tab.context.expect_event("response", lambda response: response.url.endswith("/-/tap")) as sent:
            new_tab.locator(selector).first.click(no_wait_after=True)
        assert sent.value.status == 204

    for button in ("call", "directions", "book", "website"):
        tap(acme_url, f".lead .{button}")
    tap(GUIDE, ".listing:has-text('Acme') .call")
    tap(f"{GUIDE}all/", ".listing:has-text('Bolt') .directions")
    tap(GUIDE, ".listing:has-text('Bolt') > a")
    tab.goto(GUIDE)
    tab.click(".listing:has-text('Acme') > a")
    tab.wait_for_url(acme_url)
    assert tab.context.cookies() == []
    assert take_counts() == {
        **{(acme, kind, 0): 1 for kind in (Kind.CALL, Kind.DIRECTIONS, Kind.BOOKING, Kind.WEBSITE)},
        (acme, Kind.CALL, cast.local.pk): 1,
        (bolt, Kind.DIRECTIONS, cast.local.pk): 1,
        (bolt, Kind.WEBSITE, cast.local.pk): 1,
        (acme, Kind.ARRIVAL, cast.local.pk): 1,
        (acme, Kind.VIEW, 0): 5,
        (guide, Kind.VIEW, 0): 3,
    }

    for hampered in (open_tab(browser, java_script_enabled=False), open_tab(browser, is_tap_answered=False)):
        hampered.goto(acme_url)
        with hampered.expect_request("https://book.example/acme"):
            hampered.click(".lead .book", no_wait_after=True)
