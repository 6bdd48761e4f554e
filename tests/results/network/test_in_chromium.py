import pytest

from directories.models import Change, Locality
from tests.pages.checks import accessibility_faults

from .helpers import three_months

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)


def test_pausing_a_town_on_a_phone_with_a_double_click(cast, build, pass_days, staff, live_server, browser):
    three_months(cast, build, pass_days)
    context = browser.new_context(viewport={"width": 390, "height": 800})
    context.add_cookies([{"name": "sessionid", "value": staff().cookies["sessionid"].value, "url": live_server.url}])
    tab = context.new_page()

    def check_screen():
        tab.wait_for_load_state()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        assert [fault for fault in accessibility_faults(tab) if fault[0] != "link-in-text-block"] == []

    tab.goto(f"{live_server.url}/admin/results/network/")
    check_screen()
    tab.locator("#towns").get_by_role("link", name="earned nothing").click()
    tab.get_by_label("Pause Buda, TX").check()
    assert tab.get_by_label("Pause Dallas, TX").count() == 0
    check_screen()
    tab.get_by_role("button", name="Pause those ticked").click()
    tab.get_by_text("would go at the next build").wait_for()
    check_screen()
    tab.get_by_role("button", name="Yes, pause").dblclick()
    tab.get_by_role("button", name="Preview the effect").wait_for()
    assert list(Locality.objects.filter(active=False)) == [cast.buda]
    assert Change.objects.count() == 1
