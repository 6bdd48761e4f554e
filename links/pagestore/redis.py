"""The page store in Redis, on django-redis's connection pool.

It uses the raw client: the cache API would pickle every value and give every Redis key an expiry.
"""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

import hiredis
from django_redis import get_redis_connection
from redis.exceptions import AskError, ClusterCrossSlotError, ClusterDownError, OutOfMemoryError, RedisError, WatchError
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import TimeoutError as RedisTimeoutError

from links.errors import StoreUnavailable
from links.pagestore.base import (
    CONTENT_PREFIX,
    FORMAT_NUMBER,
    MARK,
    POINTER,
    RECORDS_AT_ONCE,
    WITHDRAWN_STAMP,
    PageStore,
    StoreEmptied,
    StoreReading,
    content_name,
    refuse_newer_records,
)

if TYPE_CHECKING:
    from links.arrays import Ints

logger = logging.getLogger(__name__)

PREFIX = "linkloom:"
PAGE_PREFIX = PREFIX + "p:"  # Then the page id, as 16 hex digits.
_PAGE_KEY = PAGE_PREFIX.encode() + b"%016x"
READ_WITH_EVERY_PAGE = tuple((PREFIX + name).encode() for name in (FORMAT_NUMBER, POINTER, WITHDRAWN_STAMP))
READ_SECONDS = 2  # The time limit on a page view's read. The settings have the limit on every other call.

NO_CLUSTER = (
    "REDIS_URL names a Redis Cluster, which Linkloom cannot use: a page view reads several records in one command. "
    "Use a single Redis server, or a managed one with cluster mode off."
)

# The breaker: the connection pools whose Redis has run out of time, and has not answered since.
_silent: set[Any] = set()
os.register_at_fork(after_in_child=_silent.clear)


def _bare_connection(pool: Any) -> Any:
    """Return a connection to the pool's Redis that is outside the pool, and has a page view's time limit."""
    limits = {"socket_timeout": READ_SECONDS, "socket_connect_timeout": READ_SECONDS}
    return pool.connection_class(**{**pool.connection_kwargs, **limits})


def _close_breaker_when_redis_answers(pool: Any) -> None:
    """Ping a silent Redis until the outcome is anything but a timeout. This runs on a thread that nobody waits for."""
    connection = _bare_connection(pool)
    try:
        while True:
            try:
                connection.send_command("PING")
                connection.read_response()
                return
            except RedisTimeoutError:
                continue
            except RedisError:
                return  # Calls now fail quickly by themselves, and with the true cause.
    finally:
        _silent.discard(pool)
        connection.disconnect()


def _batches(pages: "Ints") -> Iterator[tuple[slice, list[bytes]]]:
    """Cut the pages into batches, and yield each batch's slice of `pages` with its Redis keys."""
    import numpy as np

    digits = np.frombuffer(pages.astype(">i8").tobytes().hex().encode(), "S16")
    redis_keys = np.strings.add(PAGE_PREFIX.encode(), digits)
    for first in range(0, len(pages), RECORDS_AT_ONCE):
        batch = slice(first, first + RECORDS_AT_ONCE)
        yield batch, redis_keys[batch].tolist()


def _mset(redis_keys: list[bytes], records: Sequence[bytes]) -> list[bytes]:
    """Return the command that stores these records: MSET, then each Redis key followed by its record."""
    command = [b"MSET"] * (1 + 2 * len(redis_keys))
    command[1::2], command[2::2] = redis_keys, records
    return command


def _read_on(connection: Any, command: bytes, idle: list[Any]) -> Any:
    """Send a page view's packed command. The connection joins the idle ones only if it answers."""
    connection.send_packed_command([command], check_health=False)
    reply = connection.read_response()
    idle.append(connection)
    return reply


class RedisStore(PageStore):
    """Keeps each record under a Redis key that begins with `PREFIX`, and leaves other Redis keys alone."""

    def __init__(self) -> None:
        self.client = get_redis_connection("default")
        self._pool = self.client.connection_pool
        self._idle: dict[int, list[Any]] = defaultdict(list)  # By process id: a fork must not share a socket.

    def read(self, *pages: int) -> StoreReading:
        command = (b"MGET", *READ_WITH_EVERY_PAGE, *[_PAGE_KEY % page for page in pages])
        format_number, pointer, stamp, *values = self._read_for_page_view(command)
        refuse_newer_records(format_number)
        return StoreReading(pointer, stamp, values)

    def read_content(self, digest: str) -> bytes | None:
        return self._read_for_page_view((b"GET", PREFIX + content_name(digest)))

    def _read_for_page_view(self, command: Any) -> Any:
        """Read on a bare connection, because the client's pool and retries cost more than the rest of a page view."""
        idle, packed = self._idle[os.getpid()], hiredis.pack_command(command)
        self._refuse_if_silent()
        try:
            try:
                return _read_on(idle.pop(), packed, idle)
            except (IndexError, RedisConnectionError):  # None was idle, or Redis has closed it since.
                return _read_on(_bare_connection(self._pool), packed, idle)
        except RedisError as error:
            raise self._refusal_for(error) from error

    def _refuse_if_silent(self) -> None:
        if self._pool in _silent:
            raise StoreUnavailable("Redis cannot be used: it ran out of time, and has not answered since.")

    def _refusal_for(self, error: RedisError) -> StoreUnavailable:
        """Put one of the client's errors into an operator's words. A timeout also opens the breaker."""
        if isinstance(error, RedisTimeoutError) and self._pool not in _silent:
            _silent.add(self._pool)
            threading.Thread(target=_close_breaker_when_redis_answers, args=[self._pool], daemon=True).start()
        if isinstance(error, OutOfMemoryError):
            return StoreUnavailable("Redis is out of memory. Raise its maxmemory and run the command again.")
        if isinstance(error, AskError | ClusterCrossSlotError | ClusterDownError):  # MOVED is a kind of the first.
            return StoreUnavailable(NO_CLUSTER)
        return StoreUnavailable(f"Redis cannot be used: {error}")

    @contextmanager
    def _as_refusals(self) -> Iterator[None]:
        """Turn the client's errors into `StoreUnavailable`, and raise that at once while the breaker is open."""
        self._refuse_if_silent()
        try:
            yield
        except RedisError as error:
            raise self._refusal_for(error) from error

    def _run_bulk(self, commands: Iterable[list[Any]]) -> list[Any]:
        """Run commands of many arguments, one after another, and return their replies."""
        replies = []
        with self._as_refusals():
            connection = self._pool.get_connection()
            try:
                for command in commands:
                    # The client's own path would check each argument's type in Python.
                    connection.send_packed_command([hiredis.pack_command(tuple(command))])
                    replies.append(connection.read_response())
            finally:
                self._pool.release(connection)
        return replies

    def get_pages(self, pages: "Ints") -> list[bytes | None]:
        replies = self._run_bulk([b"MGET", *redis_keys] for _, redis_keys in _batches(pages))
        return list(chain.from_iterable(replies))

    def put_pages(self, pages: "Ints", values: Sequence[bytes]) -> None:
        self._run_bulk(_mset(redis_keys, values[batch]) for batch, redis_keys in _batches(pages))

    def delete_pages(self, pages: "Ints") -> None:
        with self._as_refusals():
            for _, redis_keys in _batches(pages):
                self.client.unlink(*redis_keys)

    def _scan(self, prefix: str) -> Iterator[list[bytes]]:
        """Yield all Redis keys with this prefix, in batches. One may come more than once."""
        cursor = 0
        while True:
            cursor, redis_keys = self.client.scan(cursor, match=f"{prefix}*", count=RECORDS_AT_ONCE)
            if redis_keys:
                yield redis_keys
            if cursor == 0:
                return

    def all_pages(self) -> "Ints":
        import numpy as np

        from links.arrays import distinct

        with self._as_refusals():
            digits = (b"".join(redis_keys).decode().replace(PAGE_PREFIX, "") for redis_keys in self._scan(PAGE_PREFIX))
            return distinct(*(np.frombuffer(bytes.fromhex(batch), ">i8") for batch in digits))

    def all_content(self) -> set[str]:
        prefix = PREFIX + CONTENT_PREFIX
        with self._as_refusals():
            return {redis_key.decode().removeprefix(prefix) for batch in self._scan(prefix) for redis_key in batch}

    def _get_unchecked(self, *names: str) -> list[bytes | None]:
        with self._as_refusals():
            return self.client.mget([PREFIX + name for name in names])

    def _get_starts_unchecked(self, length: int, *names: str) -> list[bytes]:
        with self._as_refusals(), self.client.pipeline() as transaction:
            for name in names:
                transaction.getrange(PREFIX + name, 0, length - 1)
            return transaction.execute()

    def put(self, records: Mapping[str, bytes]) -> None:
        with self._as_refusals():
            self.client.mset({PREFIX + name: value for name, value in records.items()})

    def put_unless_changed(self, records: Mapping[str, bytes], name: str, seen: bytes | None) -> bool:
        with self._as_refusals(), self.client.pipeline() as transaction:
            transaction.watch(PREFIX + name)
            if transaction.get(PREFIX + name) != seen:
                return False
            transaction.multi()
            transaction.mset({PREFIX + record_name: value for record_name, value in records.items()})
            try:
                transaction.execute()
            except WatchError:
                return False
        return True

    def delete(self, *names: str) -> None:
        with self._as_refusals():
            self.client.unlink(*(PREFIX + name for name in names))

    def _remove_everything(self) -> None:
        self.delete(POINTER)
        with self._as_refusals():
            for redis_keys in self._scan(PREFIX):
                self.client.unlink(*redis_keys)

    def _refuse_eviction(self) -> str | None:
        """Refuse a Redis that would drop records when its memory is full. Return its policy, if it tells."""
        with self._as_refusals():
            policy = self.client.info("memory").get("maxmemory_policy")
        # The volatile-* policies evict only Redis keys with an expiry, and these have none. `maxmemory` is not
        # consulted: a managed Redis may hide it, or report 0 and keep a limit of its own.
        if policy and policy.startswith("allkeys"):
            raise StoreUnavailable(f"Redis would evict pages under maxmemory-policy {policy}. Set it to noeviction.")
        return policy

    def mark(self) -> bytes:
        with self._as_refusals():
            if self.client.info().get("cluster_enabled"):
                raise StoreUnavailable(NO_CLUSTER)
        if not self._refuse_eviction():
            logger.warning(
                "Redis does not say what its maxmemory-policy is. Check with its provider that it is noeviction: "
                "under an allkeys policy, pages would vanish when its memory is full."
            )
        # A restart could bring the mark back from disk without the records written after it.
        return super().mark() + self._run_id()

    def _run_id(self) -> bytes:
        """Return the id of this run of the Redis server, which changes with every restart."""
        with self._as_refusals():
            return str(self.client.info("server").get("run_id")).encode()

    def flip(self, pointer: bytes, mark: bytes) -> None:
        self._refuse_eviction()  # The policy may have changed since the mark.
        with self._as_refusals(), self.client.pipeline() as transaction:
            transaction.watch(PREFIX + MARK)
            if (transaction.get(PREFIX + MARK) or b"") + self._run_id() != mark:
                raise StoreEmptied
            transaction.multi()
            transaction.set(PREFIX + POINTER, pointer)
            try:
                transaction.execute()
            except WatchError:
                raise StoreEmptied from None
