import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from directories.models import Change, Directory, Keyword, Locality, Pin
from links.graph import ids
from results.dialects import writing
from results.models import Kind, MadeUpFigures, SearchImport, SearchTotal
from results.network import screens
from results.network.crawling import share
from results.network.survey import is_due, survey_now
from results.search_console.figures import Searched
from results.search_console.storing import store_days
from tests.common.tabs import messages_after, open_tab
from tests.links.admin.helpers import follow, save, text_of

from .helpers import count_for, happen, three_months

pytestmark = pytest.mark.django_db(databases="__all__")

HOME = "/admin/results/network/"


def downloaded(client, path):
    return list(csv.DictReader(io.StringIO(b"".join(client.get(path).streaming_content).decode("utf-8-sig"))))


def paused_keywords():
    return set(Keyword.objects.exclude(status="active").values_list("phrase", flat=True))


def test_a_share_is_rounded_to_none_or_all_only_if_it_is():
    assert [share(part, 1000) for part in (0, 1, 500, 999, 1000)] == ["0%", "under 1%", "50%", "over 99%", "100%"]


@pytest.mark.slow
def test_no_data_is_not_shown_as_zero(cast, build, pass_days, staff):
    build()
    pass_days(1)
    boss = staff()
    assert "No data yet" in text_of(boss.get(f"{HOME}towns/", follow=True))
    count_for(2, pass_days)
    survey_now()
    text = text_of(boss.get(HOME))
    assert "No data yet. This needs pages that were published while counting ran." in text
    assert "Counting has run on 2 of the 90 days" in text
    assert "Search Console has no data" in text
    assert "No data yet" in text_of(boss.get(f"{HOME}towns/?show=idle"))
    assert {(row["search_clicks"], row["notes"]) for row in downloaded(boss, f"{HOME}towns.csv")} == {
        ("", "too early to say")
    }


@pytest.mark.slow
def test_the_screens_show_what_earns_and_what_does_not(cast, build, pass_days, staff, monkeypatch):
    save(cast.drains, phrase="=drain <b>cleaning")
    three_months(cast, build, pass_days)
    boss = staff()
    overview = follow(boss, boss.get("/admin/"), "Network results")
    text = text_of(overview)
    for words in ["Search engines have fetched 1 of the", "3–7 days1", "only its claim", "plumber 1,200 3 0"]:
        assert words in text
    assert f"{cast.national.name} 0 3 7 " in text
    assert "=drain <b>cleaning" in text_of(follow(boss, overview, "4 earned nothing"))

    monkeypatch.setattr(screens, "ROWS_PER_PAGE", 2)
    assert "Page 3 of 3" in text_of(boss.get(f"{HOME}keywords/?p=99&by=id"))
    assert "None has “zzz”" in text_of(boss.get(f"{HOME}keywords/?q=zzz&p=x"))
    rows = downloaded(boss, f"{HOME}keywords.csv")
    assert (len(rows), rows[0]["keyword"], rows[0]["visits"]) == (5, "plumber", "1200")
    assert {row["keyword"]: row["notes"] for row in downloaded(boss, f"{HOME}keywords.csv?show=idle&q=r")} == {
        "'=drain <b>cleaning": "nothing in 90 days",
        "emergency plumber": "nothing in 90 days",
        "roofer": "nothing in 90 days; kept: a customer has no better keyword",
    }

    assert "made up" not in text
    MadeUpFigures.objects.create(id=1, last_day=pass_days(0))
    assert "made up" in text_of(boss.get(HOME))
    assert "made-up-" in boss.get(f"{HOME}towns.csv")["Content-Disposition"]


def test_pausing_needs_its_permission_and_acts_once_on_what_was_confirmed(cast, build, pass_days, staff):
    three_months(cast, build, pass_days)
    everything, drains = f"{HOME}keywords/pause/?all=1", f"{HOME}keywords/pause/?row={cast.drains.pk}&row=x"
    outsider, viewer = staff("change_keyword"), staff("view_network_results", "change_locality")
    assert {outsider.get(HOME + path).status_code for path in ("", "towns/", "towns.csv", "keywords/pause/")} == {403}
    assert "Network results" not in text_of(outsider.get("/admin/"))
    assert viewer.post(everything).status_code == 403
    assert "To pause any, ask" in text_of(viewer.get(f"{HOME}keywords/?show=idle"))

    client = staff("view_network_results", "change_keyword")
    assert "Tick the keywords" in text_of(client.get(f"{HOME}keywords/pause/", follow=True))
    one, same, all_three = open_tab(client, drains), open_tab(client, drains), open_tab(client, everything)
    assert paused_keywords() == set()
    assert messages_after(client, one.send()) == ["Paused 1 keyword. It takes effect at the next build."]
    assert "nothing was done twice" in messages_after(client, one.send())[-1]
    assert "paused already" in messages_after(client, same.send())[0]
    assert "the list has changed" in messages_after(client, all_three.send())[0]
    assert paused_keywords() == {"drain cleaning"}
    assert list(Change.objects.values_list("user", "source")) == [(client.user.username, "network results")]

    late = open_tab(client, everything)
    happen(ids.pack(cast.bolt.pk, cast.emergency.pk, cast.buda.pk), Kind.VIEW)
    survey_now()
    save(cast.guide, status="retired")
    assert "Nothing was changed" in messages_after(client, late.send())[0]
    assert paused_keywords() == {"drain cleaning", "plumbing guide"}
    assert Keyword.objects.get(pk=cast.guide.pk).status == "retired"

    pass_days(3)
    assert "out of date" in text_of(viewer.get(f"{HOME}towns/pause/?all=1", follow=True))
    assert not Locality.objects.filter(active=False).exists()


@pytest.mark.slow
@pytest.mark.parametrize("group", ["keywords", "towns", "directories"])
def test_the_pages_that_go_are_those_announced(group, cast, build, pass_days, staff):
    three_months(cast, build, pass_days)
    boss, pause = staff(), f"{HOME}{group}/pause/?all=1"
    announced = boss.get(pause).context["pages"]
    assert "Preview the effect" in text_of(boss.get(open_tab(boss, pause).send()["Location"]))
    assert build().pages_removed == announced > 0
    assert "no longer the published one" in text_of(boss.get(HOME))
    assert Keyword.objects.get(pk=cast.roofer.pk).status == "active"  # Crest has no other.
    assert Locality.objects.get(pk=cast.dallas.pk).active  # It is Dune's only town.


@pytest.mark.slow
def test_a_search_click_is_something_earned(cast, build, pass_days, staff):
    three_months(cast, build, pass_days)
    boss, today = staff(), pass_days(0.01)
    drains, emergency, guide = (ids.pack(cast.acme.pk, row.pk, 0) for row in (cast.drains, cast.emergency, cast.guide))
    with writing():
        store_days(str(today - timedelta(days=90)), {(drains, 0): Searched(2, 9, 9), (guide, 0): Searched(0, 9, 9)})
        store_days(str(today - timedelta(days=91)), {(guide, 0): Searched(1, 9, 9)})
    period = {"first_day": today - timedelta(days=120), "last_day": today - timedelta(days=80)}
    SearchTotal.objects.create(page=emergency, host=0, clicks=5, impressions=9, position_sum=9, **period)
    SearchImport.objects.create(ended_at=timezone.now(), summary=[])
    assert is_due()
    text = text_of(boss.get(f"{HOME}keywords/pause/?all=1", follow=True))
    assert "Nothing was changed" in text
    assert "from before the last import" in text

    survey_now()
    rows = {row["keyword"]: (row["search_clicks"], row["notes"]) for row in downloaded(boss, f"{HOME}keywords.csv")}
    assert (rows["drain cleaning"], rows["emergency plumber"]) == (("2", ""), ("5", ""))
    assert rows["plumbing guide"] == ("0", "nothing in 90 days")


@pytest.mark.slow
def test_a_directory_with_a_pin_is_kept(cast, build, pass_days, staff):
    Pin.objects.create(customer=cast.acme, directory=cast.local)
    three_months(cast, build, pass_days)
    text = text_of(staff().get(f"{HOME}directories/pause/?row={cast.local.pk}", follow=True))
    assert "kept: a customer is pinned on it" in text
    assert not Directory.objects.exclude(status="active").exists()
