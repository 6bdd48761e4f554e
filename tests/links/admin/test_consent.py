"""The number that staff confirmed reaches the command, which checks it under the lock."""

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command

from links.admin import actions
from links.errors import TooMuchRemoved
from links.models import Build, Pointer

from .helpers import save, text_of

pytestmark = pytest.mark.django_db(databases="__all__")


@pytest.fixture
def meanwhile(launched, monkeypatch):
    """Have something happen after the view's own checks, and before its command has the lock."""
    launch = actions.launch

    def arrange(happening):
        def launch_late(arguments, under_way):
            happening()
            return under_way() or launch(arguments, under_way)

        monkeypatch.setattr(actions, "launch", launch_late)

    return arrange


@pytest.fixture
def refuse(cast, build, monkeypatch):
    """Return a function that makes a customer quit and returns the build that the guard then refuses."""
    monkeypatch.setattr("links.nightly.guard.GUARDED_ABOVE_PAGES", 0)
    monkeypatch.setattr("links.nightly.guard.MOST_REMOVED", 0)
    build()

    def refuse(customer):
        save(customer, status="quit")
        with pytest.raises(TooMuchRemoved):
            build()
        return Build.objects.latest("pk")

    return refuse


def test_a_rollback_leaves_a_build_that_landed_meanwhile(cast, build, boss, meanwhile):
    def publish(name):
        save(cast.acme, name=name)
        return build()

    _, confirmed = publish("One"), publish("Two")
    meanwhile(lambda: publish("Three"))
    text = text_of(boss.post("/admin/links/roll-back/", {"build": confirmed.pk}, follow=True))
    assert Pointer.load().published_id == confirmed.pk + 1
    assert "nothing was rolled back" in text


def test_a_forced_build_does_not_publish_a_refusal_that_landed_meanwhile(cast, refuse, boss, meanwhile):
    confirmed, published = refuse(cast.acme), Pointer.load().published_id
    meanwhile(lambda: refuse(cast.bolt))
    text = text_of(boss.post("/admin/links/force/", {"build": confirmed.pk}, follow=True))
    assert not LogEntry.objects.exists()
    assert Pointer.load().published_id == published
    assert "nothing was forced" in text


def test_a_forced_build_does_not_publish_a_change_made_meanwhile(cast, refuse, boss, meanwhile):
    confirmed = refuse(cast.acme)
    meanwhile(lambda: save(cast.bolt, status="quit"))
    text = text_of(boss.post("/admin/links/force/", {"build": confirmed.pk}, follow=True))
    assert Build.objects.latest("pk") == confirmed
    assert "Build again first" in text


def test_a_confirmation_of_an_older_refusal_asks_again(cast, refuse, boss, launched):
    older, newer = refuse(cast.acme), refuse(cast.bolt)
    text = text_of(boss.post("/admin/links/force/", {"build": older.pk}))
    assert "Nothing was forced" in text
    assert f"Build {newer.pk} was refused" in text
    assert not launched


def test_only_a_refused_build_can_be_forced_by_its_number(cast, build):
    with pytest.raises(CommandError, match="was not refused"):
        call_command("build_links", "--force-refused", str(build().pk))
