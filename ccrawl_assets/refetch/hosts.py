"""What is known of each host, for all shards in flight: its pace, its robots.txt and whether it is dead."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from ccrawl_assets.refetch.failures import FetchError
from ccrawl_assets.refetch.robots import Robots

CONNECTIONS_PER_HOST = 8
MAX_WAIT_SECONDS = 60  # a host that asks for more is left alone, and its pages say so
STRIKES = 3  # silences or throttling replies in a row, before a host is given up
MEMORY_SECONDS = 3600


@dataclass
class WebOrigin:
    """A scheme and port of a host."""

    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    read_at: float | None = None
    robots: Robots | None = None  # None allows everything
    failure: FetchError | None = None  # what every page of it gets
    silences: int = 0

    @property
    def is_known(self) -> bool:
        return self.read_at is not None and time.monotonic() - self.read_at < MEMORY_SECONDS


class Host:
    def __init__(self, rate: float) -> None:
        self.origins: dict[tuple[str, int | None], WebOrigin] = {}
        self.interval = 1 / rate if rate else 0.0
        self.users = 0  # fetches that are waiting for it or talking to it
        self.last_request = float("-inf")
        self._queue, self._connections = asyncio.Lock(), asyncio.Semaphore(CONNECTIONS_PER_HOST)
        self._paused_until = 0.0
        self._throttles = 0
        self._refusal: FetchError | None = None

    def origin(self, scheme: str, port: int | None) -> WebOrigin:
        if (scheme, port) not in self.origins:
            self.origins[scheme, port] = WebOrigin()
        return self.origins[scheme, port]

    def pause(self, status: int, seconds: float) -> bool:
        """Heeds Retry-After, and tells whether the wait is short enough to ask again."""
        self._throttles += 1
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        if seconds > MAX_WAIT_SECONDS or self._throttles > STRIKES * CONNECTIONS_PER_HOST:
            self._refusal = FetchError("http", f"{status} on another page, with Retry-After of {seconds:.0f} s")
        return self._refusal is None

    def served(self) -> None:
        self._throttles = 0

    def _seconds_to_wait(self, origin: WebOrigin | None) -> float:
        now = time.monotonic()
        self._refusal = self._refusal if now < self._paused_until else None
        if failure := self._refusal or (origin and origin.failure):
            raise failure.again()
        return max(self.last_request + self.interval, self._paused_until) - now

    @asynccontextmanager
    async def turn(self, slots: asyncio.Semaphore, origin: WebOrigin | None) -> AsyncIterator[None]:
        """Takes one of the shard's `slots` only once it is this request's turn, so a slow host holds few."""
        async with self._connections:
            async with self._queue:
                while True:
                    await slots.acquire()
                    try:
                        if (seconds := self._seconds_to_wait(origin)) <= 0:
                            break
                    except FetchError:
                        slots.release()
                        raise
                    slots.release()
                    await asyncio.sleep(seconds)
                self.last_request = time.monotonic()
            try:
                yield
            finally:
                slots.release()
