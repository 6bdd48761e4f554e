import pytest

from directories.models import Change, Locality
from tests.links.admin.test_why_and_audit_in_chromium import PHONE, page, shoot  # noqa: F401
from tests.pages.checks import accessibility_faults

from .helpers import three_months

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)


def test_pausing_a_town_on_a_phone_with_a_double_click(cast, build, page, shoot, pass_days):  # noqa: F811
    three_months(cast, build, pass_days)
    page.set_viewport_size(PHONE)

    def check_screen(name):
        shoot(name)
        page.evaluate("document.querySelector('.breadcrumbs').remove()")  # Django's own, whose links axe faults.
        assert accessibility_faults(page) == []

    page.goto("/admin/results/network/")
    check_screen("overview")
    page.locator("#towns").get_by_role("link", name="earned nothing").click()
    page.get_by_label("Pause Buda, TX").check()
    assert page.get_by_label("Pause Dallas, TX").count() == 0
    check_screen("list")
    page.get_by_role("button", name="Pause those ticked").click()
    page.get_by_text("would go at the next build").wait_for()
    check_screen("confirmation")
    page.get_by_role("button", name="Yes, pause").dblclick()
    page.get_by_role("button", name="Preview the effect").wait_for()
    assert list(Locality.objects.filter(active=False)) == [cast.buda]
    assert Change.objects.count() == 1
