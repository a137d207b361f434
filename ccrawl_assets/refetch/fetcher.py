"""Fetches one URL politely: robots.txt, the host's pace and the address guard hold on every redirect."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from yarl import URL

from ccrawl_assets.options import Options
from ccrawl_assets.refetch.addresses import Resolver
from ccrawl_assets.refetch.failures import SILENCE, FetchError
from ccrawl_assets.refetch.hosts import MAX_WAIT_SECONDS, MEMORY_SECONDS, STRIKES, Host, WebOrigin
from ccrawl_assets.refetch.robots import Robots
from ccrawl_assets.refetch.transport import Transport, WebReply
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.retry import retry_after

REDIRECTS = (301, 302, 303, 307, 308)
ROBOTS_REDIRECTS = 5
ROBOTS_BYTES = 512 << 10
ROBOTS_SECONDS = 10
WITNESSES = 5
MAX_IDLE_HOSTS = 100_000


@dataclass
class Fetch:
    final_url: str
    reply: WebReply = field(default_factory=WebReply)
    error: FetchError | None = None
    seconds: float = 0.0
    at: float = field(default_factory=time.time)


def _checked_url(reference: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(reference)) if base else URL(reference)
        if url.scheme not in ("http", "https") or not url.raw_host:
            raise FetchError("blocked", "only http and https addresses are fetched")
        return url.with_user(None).with_fragment(None)
    except (ValueError, IndexError) as error:
        raise FetchError("other", f"invalid address ({error})") from None


class Fetcher:
    """Belongs to one event loop."""

    def __init__(self, options: Options, is_unwanted: Callable[[str], bool]) -> None:
        self._options, self._is_unwanted = options, is_unwanted
        self.resolver = Resolver(options.allow_private)
        self._transport = Transport(self.resolver, options.contact)
        self._hosts: dict[str, Host] = {}
        self.witnesses: deque[URL] = deque(maxlen=WITNESSES)  # robots.txt of the hosts that answered last
        self.silences = 0  # since anything last answered

    async def close(self) -> None:
        await self._transport.close()
        await self.resolver.close()

    async def fetch(self, address: str, slots: asyncio.Semaphore) -> Fetch:
        fetch = Fetch(address)
        try:
            await self._follow(fetch, slots)
        except FetchError as error:
            fetch.error = error.again()
        except Failure:
            raise
        except Exception as error:  # a library tripped over what a host sent
            fetch.error = FetchError("other", f"{type(error).__name__} {error}")
        return fetch

    async def _follow(self, fetch: Fetch, slots: asyncio.Semaphore) -> None:
        url = _checked_url(fetch.final_url)
        for _ in range(self._options.max_redirects + 1):
            with self._host(url) as host:
                origin = await self._origin(url, host, slots)
                if origin.robots and not await origin.robots.allow(str(url)):
                    raise FetchError("robots", "disallowed by robots.txt")
                if await self._request(url, fetch, host, origin, slots):
                    await self._request(url, fetch, host, origin, slots)
            status, location = fetch.reply.status, fetch.reply.header("location")
            if 200 <= status < 300:
                return
            if status not in REDIRECTS or not location:
                raise FetchError("http", str(status))
            url = _checked_url(location, url)
            fetch.final_url = str(url)
            if self._is_unwanted(fetch.final_url):
                raise FetchError("blocked", "the host is on the block list")
        raise FetchError("redirects", f"more than {self._options.max_redirects}")

    @contextmanager
    def _host(self, url: URL) -> Iterator[Host]:
        name = (url.raw_host or "").rstrip(".")
        if name not in self._hosts:
            self._hosts[name] = Host(self._options.rate)
        host = self._hosts[name]
        host.users += 1
        try:
            yield host
        finally:
            host.users -= 1

    async def _request(
        self, url: URL, fetch: Fetch, host: Host, origin: WebOrigin | None, slots: asyncio.Semaphore
    ) -> bool:
        """Tells whether the host asked for a short wait. Without an origin, the request is for robots.txt."""
        seconds = self._options.fetch_timeout if origin else min(self._options.fetch_timeout, ROBOTS_SECONDS)
        try:
            await self.resolver.look_up(url.raw_host or "")
        except FetchError as error:
            self.silences += error.kind in SILENCE
            raise
        async with host.turn(slots, origin):
            reply = fetch.reply = WebReply()
            fetch.at = time.time()
            try:
                keep_alive, cut_at = host.users > 1 or not origin, None if origin else ROBOTS_BYTES
                await self._transport.get(url, reply, seconds - fetch.seconds, keep_alive, cut_at)
            except FetchError as error:
                if error.kind in SILENCE and not reply.status:
                    self._note_silence(origin, error)
                raise
            finally:
                fetch.seconds += reply.seconds
                self.silences = 0 if reply.status else self.silences
        if origin:
            origin.silences = 0
        wait = retry_after(reply.header("retry-after")) if reply.status in (429, 503) else None
        if wait is None:
            host.served()
        return wait is not None and host.pause(reply.status, wait)

    def _note_silence(self, origin: WebOrigin | None, error: FetchError) -> None:
        self.silences += 1
        if origin:
            origin.silences += 1
            # Pages that were in flight together are one piece of evidence, not several.
            if origin.silences >= 3 * STRIKES:
                origin.failure = FetchError(error.kind, f"{error.cause}, on {origin.silences} other pages in a row")

    async def _origin(self, url: URL, host: Host, slots: asyncio.Semaphore) -> WebOrigin:
        """Reads robots.txt once, which also proves a dead host dead once."""
        origin = host.origin(url.scheme, url.port)
        if not origin.is_known:
            async with origin.opening:
                if not origin.is_known:
                    try:
                        origin.robots = await self._robots(url.with_path("/robots.txt"), host, slots)
                        origin.failure = None
                    except FetchError as error:
                        origin.failure = error.again()
                    origin.read_at, origin.silences = time.monotonic(), 0
        if origin.failure:
            raise origin.failure.again()
        return origin

    async def _robots(self, url: URL, host: Host, slots: asyncio.Semaphore) -> Robots | None:
        fetch, first = Fetch(str(url)), url
        for _ in range(ROBOTS_REDIRECTS + 1):
            with self._host(url) as serving:
                if await self._request(url, fetch, serving, None, slots):
                    await self._request(url, fetch, serving, None, slots)
            if fetch.reply.status not in REDIRECTS or not fetch.reply.header("location"):
                break
            url = _checked_url(fetch.reply.header("location"), url)
        self.witnesses.append(first)
        if fetch.reply.status >= 500:
            raise FetchError("robots", f"robots.txt answered {fetch.reply.status}, which forbids everything")
        if not fetch.reply.body:
            return None
        robots = await Robots.read(fetch.reply.body)
        if robots.delay > MAX_WAIT_SECONDS:
            raise FetchError("robots", f"a crawl delay of {robots.delay:g} s is too long to wait")
        host.interval = max(host.interval, robots.delay)
        return robots

    async def witness_answers(self) -> bool:
        """Whether any host that answered before still does."""
        slots = asyncio.Semaphore(WITNESSES)
        for url in list(self.witnesses)[::-1]:
            fetch = Fetch(str(url))
            with self._host(url) as host, suppress(FetchError):
                await self._request(url, fetch, host, None, slots)
            if fetch.reply.status:
                return True
        return False

    def forget(self, everything: bool = False) -> None:
        """Drops what is known of idle hosts, so that memory stays flat over a crawl."""
        oldest = time.monotonic() - (
            MAX_WAIT_SECONDS if everything or len(self._hosts) > MAX_IDLE_HOSTS else MEMORY_SECONDS
        )
        self._hosts = {name: host for name, host in self._hosts.items() if host.users or host.last_request > oldest}
        self.resolver.known = {name: found for name, found in self.resolver.known.items() if name in self._hosts}
        for host in self._hosts.values() if everything else ():
            host.origins = {place: origin for place, origin in host.origins.items() if not origin.failure}
