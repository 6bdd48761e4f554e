from collections import Counter
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, connection
from django.utils import timezone

from common import background, counters
from common.counters import BufferedCounter
from common.models import CounterReceipt

pytestmark = pytest.mark.django_db


def store(batch):
    for name, count in batch:
        for _ in range(count):
            User.objects.create(username=f"{name} {User.objects.count()}")


def stored():
    return Counter(name.split()[0] for name in User.objects.values_list("username", flat=True))


def counter_of(letters, limit=10):
    counter = BufferedCounter("letters", store, seconds=1, limit=limit)
    for letter in letters:
        counter.add(letter)
    return counter


def fail_after_writing(batch):
    store(batch)
    raise OperationalError


def test_a_dead_database_costs_bounded_memory_and_the_drops_are_reported_when_it_is_back():
    counter = counter_of("ab", limit=2)
    counter.store = fail_after_writing
    for letters in ("cdc", "efc", "gh"):
        with pytest.raises(OperationalError):
            counter.flush()
        for letter in letters:
            counter.add(letter)
    assert not stored()
    counter.store = store
    counter.flush()
    assert (stored(), counter.dropped()) == (Counter("abcccd"), 4)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("unanswered", [1, 2])
def test_a_commit_whose_answer_is_lost_is_not_repeated(monkeypatch, unanswered):
    monkeypatch.setattr(counters, "BATCH", 1)
    counter, commit = counter_of("aabc"), connection.commit
    batches = []
    counter.store = lambda batch: (store(batch), batches.append(batch))

    def commit_and_fail():
        commit()
        if len(batches) == unanswered:
            raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(connection, "commit", commit_and_fail)
        with pytest.raises(OperationalError):
            counter.flush()
    counter.add("a")
    counter.flush()
    assert stored() == Counter("aaabc")


def test_old_receipts_go_unless_they_record_drops():
    counter_of("a").flush()
    counter_of("ab", limit=1).flush()
    CounterReceipt.objects.update(stored_at=timezone.now() - timedelta(days=31))
    counter = counter_of("a")
    counter.flush()
    assert (CounterReceipt.objects.count(), counter.dropped()) == (2, 1)


def test_one_outage_is_logged_once_and_a_failure_at_the_stop_always(caplog, monkeypatch):
    monkeypatch.setattr(background, "close_old_connections", lambda: None)
    task = Mock(side_effect=[OperationalError, OperationalError, None, OperationalError, OperationalError])
    repeater, logged = background.Repeater("letters", 1, task, at_stop=True), []
    for run in [repeater._run] * 4 + [repeater.stop]:
        run()
        logged.append(len(caplog.records))
    assert logged == [1, 1, 1, 2, 3]
