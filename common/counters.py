"""Counts that gather in each process's memory, and are added to the database in bulk.

    visits = BufferedCounter("visits", store=add_to_table, seconds=2, limit=200_000)
    visits.add((link_id, day))

Adding never waits for the database. A thread stores the counts every few seconds, and once more at a clean stop.
A process that crashes loses what it had not yet stored.
"""

import os
import threading
import uuid
from collections import deque
from collections.abc import Callable, Hashable
from datetime import timedelta
from typing import Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Sum
from django.utils import timezone

from common.background import Repeater
from common.models import CounterReceipt

Group = TypeVar("Group", bound=Hashable)  # What is counted together. Groups must be sortable.

# Groups in one transaction: too few for SQL Server to lock the whole table, and brief for SQLite's one writer.
BATCH = 2_000
SORTED_AT_ONCE = 20_000  # No other thread runs during a sort, so a full buffer is sorted in parts.
KEEP_RECEIPTS = timedelta(days=30)


class BufferedCounter(Generic[Group]):
    """One process's counts of one kind of thing.

    `store` adds a batch of groups and their counts to `database`, inside a transaction that is opened for it. The
    batch is sorted, so that two processes take their locks in the same order. While `limit` groups are waiting,
    a count for any other group is dropped.
    """

    def __init__(
        self,
        name: str,
        store: Callable[[list[tuple[Group, int]]], None],
        seconds: float,
        limit: int,
        database: str = DEFAULT_DB_ALIAS,
    ) -> None:
        self.name, self.store, self.limit, self.database = name, store, limit, database
        self.flusher = Repeater(f"{name}-flush", seconds, self.flush, at_stop=True)
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        """Forget all that is unstored, and count as a new process would."""
        self._counts: dict[Group, int] = {}
        self._batches: deque[list[tuple[Group, int]]] = deque()  # Taken from `_counts`, and not known to be stored.
        self._writer = uuid.uuid4().hex
        self._batches_stored = 0
        self._dropped = 0
        self._adding, self._flushing = threading.Lock(), threading.Lock()

    def __len__(self) -> int:
        """Return the number of groups that count towards the limit."""
        return len(self._counts)

    def add(self, group: Group) -> bool:
        """Count one, in memory, and say whether it is the first since the last flush.

        The first starts the thread if need be, so counts are stored under any WSGI server.
        """
        with self._adding:
            counts = self._counts
            is_first = not counts
            if group in counts:
                counts[group] += 1
            elif len(counts) < self.limit:
                counts[group] = 1
            else:
                self._dropped += 1
        if is_first:
            self.flusher.start()
        return is_first

    def flush(self) -> None:
        """Store this process's counts. What a failure leaves unstored waits for the next flush."""
        with self._flushing:
            self._store_batches()  # Until those of a failed flush are gone no more are taken, which bounds memory.
            self._take_batches()
            self._store_batches()

    def dropped(self) -> int:
        """Return how many counts all processes have ever dropped. Each reports its own with its next stored batch."""
        receipts = CounterReceipt.objects.using(self.database).filter(counter=self.name)
        return receipts.aggregate(total=Sum("dropped"))["total"] or 0

    def _take_batches(self) -> None:
        with self._adding:
            taken, self._counts = self._counts, {}
        groups = list(taken)
        for start in range(0, len(groups), SORTED_AT_ONCE):
            part = [(group, taken[group]) for group in sorted(groups[start : start + SORTED_AT_ONCE])]  # type: ignore[type-var]
            self._batches.extend(part[first : first + BATCH] for first in range(0, len(part), BATCH))

    def _store_batches(self) -> None:
        while self._batches:
            if not self._batches_stored:
                self._delete_old_receipts()
            with transaction.atomic(self.database):
                if self._sign_for(self._batches_stored + 1):
                    self.store(self._batches[0])
            self._batches.popleft()
            self._batches_stored += 1

    def _sign_for(self, batch: int) -> bool:
        """Write a batch's number on this process's receipt, or return False if it is there already.

        It is there when an earlier attempt was committed, but the database's answer never arrived.
        """
        receipts = CounterReceipt.objects.using(self.database)
        values = {"batch": batch, "dropped": self._dropped, "stored_at": timezone.now()}
        if receipts.filter(writer=self._writer, batch__lt=batch).update(**values):
            return True
        return receipts.get_or_create(writer=self._writer, defaults={"counter": self.name, **values})[1]

    def _delete_old_receipts(self) -> None:
        """Delete the receipts of processes that are long gone, but for those that `dropped` adds up."""
        old = CounterReceipt.objects.using(self.database).filter(stored_at__lt=timezone.now() - KEEP_RECEIPTS)
        old.filter(dropped=0).delete()
