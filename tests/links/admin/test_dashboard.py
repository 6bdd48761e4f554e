from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from directories.models import Customer, OptOut
from links.errors import TooMuchRemoved
from links.models import Build, Pointer
from links.nightly.lock import exclusively
from links.nightly.operations import rollback_links
from links.pagestore import page_store
from tests.factories import CustomerFactory, DirectoryFactory
from tests.links.admin.helpers import follow, save, text_of

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]

MISSING = "Last night’s build is missing"


def age(hours):
    Build.objects.update(started_at=F("started_at") - timedelta(hours=hours))


def running_build(**fields):
    return Build.objects.create(started_at=timezone.now(), **fields)


@pytest.fixture
def refused(cast, build, monkeypatch):
    monkeypatch.setattr("links.nightly.guard.GUARDED_ABOVE_PAGES", 1)
    build()
    save(cast.national, status="paused")
    with pytest.raises(TooMuchRemoved):
        build()
    return Build.objects.latest("pk")


def test_a_new_installation_says_what_to_do(boss):
    text = text_of(boss.get("/admin/"))
    assert "None yet" in text
    assert "Build now" in text
    assert "Roll back" not in text
    assert MISSING not in text


def test_it_shows_the_published_build_and_a_bar_per_run(cast, build, boss):
    first, _ = build(), build()
    response = boss.get("/admin/")
    assert f"Build {first.pk} Published" in text_of(response)
    assert f"Links {first.links:,} " in text_of(response)
    assert [[bar.status for bar in chart.bars] for chart in response.context["charts"]] == [
        ["published", "unchanged"]
    ] * 2


def test_last_night_goes_by_the_last_successful_run(cast, build, boss):
    build()
    age(25)
    assert MISSING not in text_of(boss.get("/admin/"))
    age(2)
    running_build(status="failed", message="The disk is full.", finished_at=timezone.now())
    assert MISSING in text_of(boss.get("/admin/"))
    assert "The disk is full." in text_of(boss.get("/admin/"))
    assert build().status == "unchanged"
    assert MISSING not in text_of(boss.get("/admin/"))


def test_changes_wait_until_a_run_has_seen_them(cast, build, boss):
    build()
    save(cast.acme, name="Acme Pipes")
    save(cast.acme, name="Acme Plumbing")
    response = boss.get("/admin/")
    assert response.context["waiting"] == 2
    link = response.content.decode().partition('id="waiting"')[2].split('href="')[1].partition('"')[0]
    assert boss.get(link).context["cl"].result_count == 2
    assert build().status == "unchanged"
    assert boss.get("/admin/").context["waiting"] == 0


def test_an_opt_out_that_has_ended_since_the_build_is_waiting_too(cast, build, boss):
    OptOut.objects.create(customer=cast.acme, ends_on=timezone.localdate() - timedelta(days=1))
    build()
    assert "started or ended" not in text_of(boss.get("/admin/"))
    age(24)
    assert "1 opt-out has started or ended since" in text_of(boss.get("/admin/"))


def test_it_names_what_needs_attention(cast, build, boss):
    CustomerFactory(name="No Keywords")
    CustomerFactory(name="Far Roofer", latitude=32.78, longitude=-96.8, categories=["roofing"])
    DirectoryFactory(name="Empty Guide", latitude=45)
    cast.national.categories.set([cast.plumber.category])
    OptOut.objects.create(customer=cast.bolt, direction="inbound")
    build()
    found = {c.name: [entry["name"] for entry in c.entries] for c in boss.get("/admin/").context["concerns"]}
    assert found == {
        "without_pages": ["No Keywords"],
        "without_inbound": ["Far Roofer"],
        "empty_directories": ["Empty Guide"],
    }


def test_a_long_concern_has_a_list_of_its_own(cast, build, boss):
    for number in range(12):
        CustomerFactory(name=f"Idle {number}")
    published = build()
    assert "and 7 more" in text_of(boss.get("/admin/"))
    assert text_of(boss.get(f"/admin/links/builds/{published.pk}/?list=without_pages")).count("Idle") == 12


def test_an_emptied_page_store_is_loud(cast, build, boss, either_store):
    build()
    assert "Pages may not be served" not in text_of(boss.get("/admin/"))
    page_store().clear()
    assert "Pages may not be served" in text_of(boss.get("/admin/"))


def test_it_opens_while_redis_is_down(cast, use_redis, build, boss):
    build()
    use_redis.stop()
    assert "Pages may not be served" in text_of(boss.get("/admin/"))


def test_progress_follows_a_running_build_and_notices_its_death(boss, launched):
    with exclusively("a test"):
        running_build(phase="write", passes=4, passes_written=2)
        assert "Writing links: 2 of 4 passes done" in text_of(boss.get("/admin/links/progress/"))
        assert "Build now" not in text_of(boss.get("/admin/"))
        assert "already running" in text_of(boss.post("/admin/links/start/", follow=True))
    assert not launched
    assert boss.get("/admin/links/progress/").status_code == 204
    text = text_of(boss.get("/admin/"))
    assert "its process ended before it finished" in text
    assert "Build now" in text


def test_build_now_needs_a_post_and_records_who_asked(cast, boss, launched):
    assert boss.get("/admin/links/start/").status_code == 405
    boss.post("/admin/links/start/")
    assert launched == [["build_links"]]
    assert f"Started by {boss.user}" in text_of(boss.get(f"/admin/links/builds/{Pointer.load().published_id}/"))


def test_a_refused_build_can_be_forced_after_asking(refused, boss, launched):
    assert "Publish it anyway" in text_of(boss.get("/admin/"))
    assert f"removes {refused.pages_removed} pages" in text_of(boss.get("/admin/links/force/"))
    boss.post("/admin/links/force/")
    assert not launched
    boss.post("/admin/links/force/", {"build": refused.pk})
    assert Pointer.load().published.pages == refused.pages
    assert "nothing to force" in text_of(boss.post("/admin/links/force/", {"build": refused.pk}, follow=True))


def test_consent_to_a_forced_build_does_not_cover_later_changes(cast, refused, boss, launched):
    save(cast.local, status="paused")
    assert "Build again first" in text_of(boss.post("/admin/links/force/", {"build": refused.pk}, follow=True))
    assert not launched


def test_a_refused_build_mails_admins(settings, mailoutbox, request):
    settings.ADMINS = [("", "ops@company.example")]
    request.getfixturevalue("refused")
    [mail] = mailoutbox
    assert mail.to == ["ops@company.example"]
    assert "would remove" in mail.body


def test_roll_back_asks_first_and_its_changes_wait_again(cast, build, boss, launched):
    first = build()
    save(cast.acme, name="Acme Pipes")
    second, _ = build(), build()
    assert f"Roll back to build {first.pk}?" in text_of(boss.get("/admin/links/roll-back/"))
    assert "Nothing was rolled back" in text_of(boss.post("/admin/links/roll-back/", {"build": first.pk}))
    assert not launched

    response = boss.post("/admin/links/roll-back/", {"build": second.pk}, follow=True)
    assert Pointer.load().published_id == first.pk
    assert f"Build {second.pk} was rolled back" in text_of(response)
    assert response.context["waiting"] == 1
    assert "no earlier build" in text_of(boss.get("/admin/links/roll-back/", follow=True))
    build()
    assert "was rolled back" not in text_of(boss.get("/admin/"))


def test_a_morning_rollback_does_not_make_last_nights_build_missing(cast, build, boss):
    build()
    age(24)
    save(cast.acme, name="Acme Pipes")
    build()
    age(6)
    rollback_links()
    assert MISSING not in text_of(boss.get("/admin/"))
    age(24)
    assert MISSING in text_of(boss.get("/admin/"))


@pytest.mark.parametrize("status", ["failed", "refused", "running"])
def test_nothing_reassures_under_a_run_that_did_not_finish(cast, build, boss, status):
    build(), build()
    reassurances = ["nothing to change", "up to date"]
    assert all(words in text_of(boss.get("/admin/")) for words in reassurances)
    running_build(status=status, message="" if status == "running" else "It went wrong.")
    assert not [words for words in reassurances if words in text_of(boss.get("/admin/"))]


@pytest.mark.parametrize("path", ["builds/", "builds/{number}/"])
def test_a_killed_build_is_not_shown_as_running(boss, path):
    with exclusively("a test"):
        url = "/admin/links/" + path.format(number=running_build().pk)
        assert "running" in text_of(boss.get(url))
    assert "running" not in text_of(boss.get(url))
    assert "failed" in text_of(boss.get(url))


def test_a_failed_build_links_to_its_cause_and_its_remedy(cast, build, boss):
    build()
    failed = running_build(status="failed", message="The disk is full.", finished_at=timezone.now())
    text = text_of(follow(boss, boss.get("/admin/"), f"Build {failed.pk}"))
    assert "The disk is full. Visitors see none of it." in text
    assert "build again" in text
    assert "Pages 0" not in text


def test_a_build_that_failed_after_publishing_is_not_said_to_be_unseen(cast, build, boss):
    Build.objects.filter(pk=build().pk).update(message="The page store is down.")
    text = text_of(boss.get("/admin/"))
    assert "was published, but did not finish. The page store is down." in text
    assert "Visitors see none of it" not in text


def test_a_viewer_is_told_who_can_deal_with_a_refused_build(refused, staff):
    forcer, viewer = staff("view_build", "force_build"), staff("view_build")
    assert f"Publish it anyway: ask {forcer.user}." in text_of(viewer.get("/admin/"))


def test_a_held_withdrawal_is_shown_before_any_build_is_refused(cast, build, boss):
    build()
    Customer.objects.filter(pk=cast.acme.pk).update(status="quit", went_missing=True, withdrawal_held=True)
    dashboard = boss.get("/admin/")
    assert "The withdrawal of 1 customer is held" in text_of(dashboard)
    assert follow(boss, dashboard, "Import the whole file").request["PATH_INFO"].endswith("/customer/import/")
    form = text_of(boss.get(f"/admin/directories/customer/{cast.acme.pk}/change/"))
    assert "its pages and links stay up" in form
