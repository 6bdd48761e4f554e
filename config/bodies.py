"""Receives a request's body on the server's event loop, where a slow client holds no thread."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

PAUSE_SECONDS = 15  # The longest that a client may send nothing.
SLOWEST_RATE = 1024  # In bytes a second. A slower client uses up PAUSE_SECONDS little by little.
SMALL_BYTES = 64 * 1024  # There is always room for a body of this size.
MEMORY_BYTES = 128 * 1024 * 1024  # For the rest of all the bodies that one worker has yet to answer.
BUSY = "The server is busy. Try again shortly."


class BodyRefused(OSError):
    """The body did not arrive whole, or cannot be taken. It is an `OSError`, which Django expects of a failed read."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class IncomingBody:
    """One request's body, as Granian receives it."""

    def __init__(self, protocol: Any, length: int | None) -> None:
        self._chunks: AsyncIterator[bytes] | None = aiter(protocol)
        self._length = length  # None if the body is sent in chunks.
        self._received = 0
        self._patience: float = PAUSE_SECONDS

    async def next_chunk(self) -> bytes:
        """Return more of the body, or no bytes at its end. Raise `BodyRefused` if it stalls or is cut off."""
        if self._received == self._length:
            return b""
        clock = asyncio.get_running_loop().time
        started = clock()
        try:
            async with asyncio.timeout(self._patience):
                chunk = await self._from_granian() or b""
                # Granian ends every body with an empty chunk, and reports a broken one with another before that.
                is_cut_off = not chunk and (self._length is not None or await self._from_granian() is not None)
        except TimeoutError:
            raise BodyRefused(HTTPStatus.REQUEST_TIMEOUT, "The request arrived too slowly. Send it again.") from None
        if is_cut_off:
            raise BodyRefused(HTTPStatus.BAD_REQUEST, "The request was cut off. Send it again.")
        self._received += len(chunk)
        self._patience = min(self._patience - (clock() - started) + len(chunk) / SLOWEST_RATE, PAUSE_SECONDS)
        return chunk

    def close(self) -> None:
        """Let go of the rest of the body.

        Granian tries to drop it after the answer, but cannot while a read is still being cancelled. The connection then
        stays open as long as anything refers to the body, and the application's request may outlive its answer.
        """
        self._chunks = None

    async def _from_granian(self) -> bytes | None:
        if self._chunks is None:
            return None
        # Not `anext` with a default: with Granian's iterator, that crashes Python 3.11.
        try:
            return await anext(self._chunks)
        except StopAsyncIteration:
            return None


class BodyMemory:
    """Receives bodies into one worker's memory, of which they may take MEMORY_BYTES together."""

    def __init__(self) -> None:
        self._used = 0

    @asynccontextmanager
    async def holding(self, body: IncomingBody, limit: int) -> AsyncIterator[bytes]:
        """Yield the whole body, and count it until the block ends. Of one longer than `limit`, enough to show that."""
        received = io.BytesIO()
        try:
            while received.tell() <= limit and (chunk := await body.next_chunk()):
                self._used += received.write(chunk)
                if self._used > MEMORY_BYTES and received.tell() > SMALL_BYTES:
                    raise BodyRefused(HTTPStatus.SERVICE_UNAVAILABLE, BUSY)
            yield received.getvalue()
        finally:
            self._used -= received.tell()


class UploadStream(io.RawIOBase):
    """A large body as a file for a lane's thread. Nothing is received until the application asks for it."""

    def __init__(self, body: IncomingBody) -> None:
        self._body, self._loop = body, asyncio.get_running_loop()
        self._unread = memoryview(b"")
        self.refusal: tuple[HTTPStatus, str] | None = None  # Django hides a failed read, so the server looks here.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (self._unread or self.refusal):
            self._unread = memoryview(asyncio.run_coroutine_threadsafe(self._next_chunk(), self._loop).result())
        if self.refusal:
            raise BodyRefused(*self.refusal)
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        return count

    async def _next_chunk(self) -> bytes:
        try:
            return await self._body.next_chunk()
        except BodyRefused as refusal:
            self.refusal = refusal.status, str(refusal)
            return b""
