from datetime import datetime, time, timedelta

import pytest
from django.utils import timezone

from directories.models import Change, Customer, Exclusion, OptOut
from links.graph import ids
from links.models import Build
from links.pagestore.withdrawn import publish_withdrawn
from results import roll_up
from results.dialects import writing
from results.models import Kind, SavedTally, SearchTotal
from results.report import tallies
from results.report.months import Comparison, Series, compare, days_of, month_before
from results.search_console.figures import Searched
from results.search_console.storing import store_days, store_quiet_days
from shortener import writes
from shortener.models import ShortLink, VisitCount
from tests.links.admin.helpers import save

from .helpers import BEFORE, MONTH, THIS_MONTH, Read, count_through, on, page_of, store

pytestmark = pytest.mark.django_db(databases="__all__")


def noon(day):
    return timezone.make_aware(datetime.combine(day, time(12)))


def test_a_month_is_told_in_full_and_holds_nothing_private(cast, build, client, admin_user):
    Customer.objects.filter(pk=cast.acme.pk).update(
        name="Acme <b>& Sons", enquiry_email="secret@acme.example", extra={"x_note": "secret"}
    )
    build()
    austin, buda, guide = page_of(cast, cast.acme), page_of(cast, cast.acme, cast.buda), cast.local.pk
    count_through(BEFORE, MONTH)
    store(
        (on(1, BEFORE), austin, Kind.VIEW, 0, 40),
        (on(2, BEFORE), austin, Kind.CALL, 0, 9),
        (on(3), austin, Kind.VIEW, 0, 20),
        (on(3), austin, Kind.ARRIVAL, guide, 6),
        (on(3), austin, Kind.GOOGLE, 0, 500),
        (on(4), buda, Kind.VIEW, 0, 30),
        (on(4), buda, Kind.CALL, 0, 4),
        (on(4), austin, Kind.CALL, guide, 3),
        (on(5), austin, Kind.DIRECTIONS, 0, 1),
        (on(5), buda, Kind.ENQUIRY, 0, 2),
        (on(5), page_of(cast, cast.bolt), Kind.VIEW, 0, 777),
    )
    for customer, tag, visits in [("acme", "flyer", 11), ("acme", "van", 0), ("bolt", "secret", 5)]:
        draft = writes.Draft("https://secret.example/", title="secret", customer=customer, tags=[tag])
        link = writes.shorten(draft, admin_user.pk).link
        VisitCount.objects.create(link=link, day=on(9), referrer="secret.example", visits=visits, bot_visits=70)
    ShortLink.objects.update(created_at=noon(BEFORE))

    report = Read(client, cast.acme)
    assert (
        "Acme <b>& Sons Your pages had 50 visits. People tapped Call 7 times and sent you 2 enquiries." in report.text
    )
    assert report.tiles == {
        "Shown in Google": ["No data"],
        "Visits": ["50", f"25% more than {BEFORE:%B}"],
        "Taps on Call": ["7", f"2 fewer than {BEFORE:%B}"],
        "Enquiries": ["2", f"2 more than {BEFORE:%B}"],
    }
    assert report.table("Your best") == [
        ["Plumber in Buda, TX", "30", "4", "2"],
        ["Plumber in Austin, TX", "20", "4", "0"],
    ]
    assert report.table("The directories") == [
        ["Austin Guide austin-guide.example", "6", "3"],
        ["Home Directory home-directory.example", "0", "0"],
    ]
    ((flyer, visits),) = report.table("Your campaign")
    assert (flyer.split()[0], visits) == ("Flyer", "11")
    assert "for your other link." in report.text
    assert report.table("Day by day")[3][1:] == ["30", "7"]
    assert "not a proven call" in report.text
    assert not any(word in report.html for word in ("secret", "Bolt", "777", "/admin/", "made up", "<script"))
    assert Read(client, cast.acme, None).text == report.text

    # Withdrawals show at once.
    OptOut.objects.create(customer=cast.acme, directory=cast.local, direction="inbound")
    Exclusion.objects.create(customer=cast.acme, locality=cast.buda)
    publish_withdrawn()
    report = Read(client, cast.acme)
    assert [row[0].endswith("no longer lists you") for row in report.table("The directories")] == [True, False]
    assert report.page.xpath("//main//a/@href") == ["https://acme.example/plumber/austin-tx/"]


def keeps_acme_off_the_guide(links):
    return (links.source.key != "austin-guide") | (links.target.key != "acme")


@pytest.mark.slow
def test_a_directory_that_a_rule_forbids_is_not_said_to_list_the_customer(cast, build, client, settings):
    settings.LINK_RULES = [f"{__name__}.keeps_acme_off_the_guide"]
    build()
    assert Read(client, cast.acme).table("The directories") == [["Home Directory home-directory.example", "No data"]]
    assert len(Read(client, cast.bolt).table("The directories")) == 2


def test_days_and_months_with_no_data_are_never_zero(cast, client):
    page = page_of(cast, cast.acme)
    count_through(month_before(BEFORE), BEFORE, MONTH, but=[on(12), on(13), on(20)])
    store(
        (on(11, BEFORE), page, Kind.VIEW, 0, 3),
        (on(12, BEFORE), page, Kind.VIEW, 0, 100),
        (on(2), page, Kind.VIEW, 0, 50),
        (on(11), page, Kind.VIEW, 0, 4),
    )
    report = Read(client, cast.acme)
    assert f"On 12–13 and 20 {MONTH:%B}, nothing was being counted." in report.text
    assert [row[1] for row in report.table("Day by day")[10:14]] == ["4", "No data", "No data", "0"]
    shared_days = min(len(days_of(MONTH)), len(days_of(BEFORE))) - 13
    assert report.tiles["Visits"] == ["54", f"1 more than {BEFORE:%B}, over the same {shared_days} days"]
    assert report.months == [f"{month:%Y-%m}" for month in (THIS_MONTH, MONTH, BEFORE)]
    assert "We cannot say just now which" in report.text  # Nothing is published.

    report = Read(client, cast.acme, BEFORE)
    assert f"On 1–10 {BEFORE:%B}, you had no pages with us." in report.text
    assert report.tiles["Visits"][1].startswith("Nothing in")
    for customer, month in [(cast.acme, month_before(BEFORE)), (cast.acme, THIS_MONTH), (cast.bolt, MONTH)]:
        report = Read(client, customer, month)
        assert list(report.tiles.values()) == [["No data"]] * 4
        assert " 0 " not in report.text


@pytest.mark.slow
def test_a_listing_has_only_taps_and_a_quit_ends_the_data(cast, build, client):
    save(cast.bolt, hosting="listing")
    save(cast.crest, status="quit")
    build()
    Change.objects.update(at=noon(on(10)))
    Build.objects.update(started_at=noon(on(1, BEFORE)), published_at=noon(on(1, BEFORE)))
    count_through(BEFORE, MONTH)
    Change.objects.filter(row_id=cast.bolt.pk).update(at=noon(on(15, BEFORE)))
    store(
        (on(3), page_of(cast, cast.bolt), Kind.CALL, cast.local.pk, 2),
        (on(3), ids.home_of(cast.crest.pk), Kind.VIEW, 0, 8),
    )
    listing = Read(client, cast.bolt)
    assert [(label, parts[0]) for label, parts in listing.tiles.items()] == [
        ("Taps on Call", "2"),
        ("Taps on Website", "0"),
        ("Taps on Directions", "0"),
        ("All taps", "2"),
    ]
    assert listing.table("Where people") == [["Plumber in Austin, TX", "2"]]
    assert "Visits" not in listing.text
    assert "you had a listing but no pages" in Read(client, cast.bolt, BEFORE).text

    gone = Read(client, cast.crest, None)
    assert gone.months == [f"{MONTH:%Y-%m}", f"{BEFORE:%Y-%m}"]
    assert gone.tiles["Visits"] == ["8", f"8 more than {BEFORE:%B}, over the same 10 days"]
    assert f"On 11–{len(days_of(MONTH))} {MONTH:%B}, you had no pages with us." in gone.text
    assert "None of our directories lists you today." in gone.text
    assert not gone.page.xpath("//main//a")


def test_a_search_total_is_never_split_between_months(cast, client):
    page = page_of(cast, cast.acme)

    def total(first, last, impressions):
        figures = {"clicks": 1, "impressions": impressions, "position_sum": 4 * impressions}
        SearchTotal.objects.create(page=page, host=0, first_day=first, last_day=last, **figures)

    total(on(20, BEFORE), on(5), 900)
    for month in (BEFORE, MONTH):
        report = Read(client, cast.acme, month)
        assert report.tiles["Shown in Google"] == ["No data"]
        assert f"to 5 {MONTH:%B %Y}, your pages were shown 900 times" in report.text
    total(on(6), on(10), 100)
    with writing():
        store_days(str(on(11)), {(page, 0): Searched(5, 100, 800)})
        store_quiet_days(cast.acme.pk, [on(13), on(14)])
    total(on(14), on(14), 0)
    report = Read(client, cast.acme)
    assert report.tiles["Shown in Google"] == ["200", f"Nothing in {BEFORE:%B} to compare with"]
    assert (
        "clicked on them 7 times. Their average place was 6.0, where 1 is the top. These figures cover 8 of"
        in report.text
    )
    assert [row[1] for row in report.table("Day by day")[9:14]] == ["No data", "100", "No data", "0", "No data"]


def test_saving_tallies_and_rolling_up_change_no_report(cast, client, monkeypatch):
    monkeypatch.setattr(tallies, "BUSY_ROWS", 2)
    monkeypatch.setattr(tallies, "SETTLING", timedelta(days=1))
    today, old = timezone.localdate(), month_before(roll_up.first_kept_day())
    settled = today - timedelta(days=2)
    for day in (on(3, old), on(9, old), settled, today):
        for number, town in enumerate([cast.austin, cast.buda], day.day):
            page = page_of(cast, cast.acme, town)
            store((day, page, Kind.VIEW, 0, number), (day, page, Kind.CALL, cast.local.pk, 2))
        store((day, page_of(cast, cast.bolt), Kind.VIEW, 0, 1))

    def reports():
        return [Read(client, cast.acme, month).html for month in (old, settled.replace(day=1))]

    plain = reports()
    saver = tallies.TallySaver()
    while saver.step():
        pass
    assert sorted(SavedTally.objects.values_list("site", "last_day")) == [
        (cast.acme.pk, on(9, old)),
        (cast.acme.pk, settled),
    ]
    tallies._save(cast.acme.pk, old, on(3, old))  # As a process would that is a day behind.
    assert reports() == plain

    store((settled, page, Kind.VIEW, 0, 1000))  # It waited out an outage.
    late = reports()
    assert late[1] != plain[1]
    SavedTally.objects.all().delete()
    assert reports() == late

    tallies._save(cast.acme.pk, old, on(3, old))  # Only part of a month that is about to be rolled up.
    while roll_up.roll_up_batch():
        assert reports() == late
    tallies.save_all()
    assert reports() == late


def test_today_is_left_out_of_a_comparison(monkeypatch):
    monkeypatch.setattr(timezone, "localdate", lambda: on(3))
    now, before = Series(MONTH, {on(1): 5, on(2): 5, on(3): 1}), Series(BEFORE, dict.fromkeys(days_of(BEFORE), 5))
    assert compare(now, before) == Comparison(10, 10, 2)
    assert compare(Series(MONTH, {on(3): 1}), before) is None


@pytest.mark.parametrize(
    ("now", "before", "words"),
    [(3, 0, "3 more"), (0, 40, "100% fewer"), (1, 900, "899 fewer"), (1001, 1000, "1 more"), (7, 7, "no change")],
)
def test_a_change_is_a_percentage_only_where_that_is_true_and_telling(now, before, words):
    assert Comparison(now, before, None).change == words
