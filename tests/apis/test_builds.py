import pytest
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from links.errors import Refusal
from links.models import Build

from .conftest import refused

pytestmark = pytest.mark.django_db(databases="__all__")


@pytest.mark.slow
def test_a_build_is_started_followed_and_listed(api, cast, launched, build):
    started = api("POST", "builds")
    assert (started.status_code, launched) == (202, [["build_links"]])
    first = api.ok("GET", started["Location"])
    assert first | {"status": "published", "finished": True, "served": True, "percent": None} == first
    assert first["links"] == Build.objects.get().links > 0
    assert LogEntry.objects.get().change_message == f"Started with {api.key.label}"

    second = api.ok("POST", "builds", {})
    assert (second["status"], second["served"]) == ("unchanged", False)
    page = api.ok("GET", "builds?limit=1")
    assert page["builds"] == [second]
    assert api.ok("GET", f"builds?before={page['next']}") == {"builds": [first], "next": None}


def test_no_build_starts_while_one_runs_and_one_that_was_killed_has_failed(api, launched, monkeypatch):
    run = Build.objects.create(started_at=timezone.now(), phase="plan")
    with monkeypatch.context() as patch:
        patch.setattr("links.admin.state.close_dead_runs", lambda: False)  # Its process has the lock.
        busy = api("POST", "builds")
        followed = api.ok("GET", busy["Location"])
    assert (refused(busy), launched) == ((409, [None]), [])
    assert (followed["id"], followed["finished"], followed["percent"]) == (run.pk, False, 8)
    followed = api.ok("GET", busy["Location"])
    assert (followed["status"], followed["finished"]) == ("failed", True)


def test_a_build_that_cannot_start_says_why(api, monkeypatch):
    def launch(arguments, under_way):
        raise Refusal("The lock is held by rollback_links.")

    monkeypatch.setattr("links.admin.actions.launch", launch)
    answer = api("POST", "builds")
    assert (answer.status_code, answer["Retry-After"]) == (503, "30")
    assert "rollback_links" in answer.text
