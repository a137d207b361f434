"""The event loop that all shards in flight fetch on, and the judgement of whether our own network is down."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ccrawl_assets.options import Options
from ccrawl_assets.refetch.failures import ANSWERS, SILENCE
from ccrawl_assets.refetch.fetcher import Fetch, Fetcher
from ccrawl_assets.refetch.file_limit import fetch_workers
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.monitor import Monitor

T = TypeVar("T")
# So many silences with no reply between them make us ask a host that answered before.
SUSPICIOUS_SILENCES = 20
MIN_SILENT_HOSTS = 3
NETWORK_DOWN = "No host answers, so this machine's network seems to be down. Run the same command when it is back."


class FetchEngine:
    def __init__(self, options: Options, monitor: Monitor, is_unwanted: Callable[[str], bool]) -> None:
        self.monitor, self.is_unwanted, self._workers = monitor, is_unwanted, fetch_workers(options)
        if not options.fetch_workers:
            monitor.notice(f"fetch-workers={self._workers} for each shard in flight, from the limit on open files")
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

        async def create() -> Fetcher:
            return Fetcher(options, is_unwanted)

        self._fetcher, self._asking = self._run(create()), asyncio.Lock()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._fetcher.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            while True:
                with suppress(TimeoutError):
                    return future.result(0.2)
                self.monitor.check_stop()
        finally:
            future.cancel()

    def fetch_all(self, urls: dict[int, str], receive: Callable[[int, Fetch], None]) -> None:
        """`receive` is called on the loop's thread as each fetch ends. Raises if the failures may be our own."""
        self._run(self._fetch_all(urls, receive))

    async def _fetch_all(self, urls: dict[int, str], receive: Callable[[int, Fetch], None]) -> None:
        slots, silent, answers = asyncio.Semaphore(self._workers), [], 0

        async def fetch_one(index: int, url: str) -> None:
            nonlocal answers
            fetch = await self._fetcher.fetch(url, slots)
            receive(index, fetch)
            if fetch.error and fetch.error.kind in SILENCE and not fetch.reply.status:
                silent.append(url)
                await self._require_network(SUSPICIOUS_SILENCES)
            elif fetch.reply.status or (fetch.error and fetch.error.kind in ANSWERS):
                answers += 1

        try:
            async with asyncio.TaskGroup() as tasks:
                for count, (index, url) in enumerate(urls.items()):
                    tasks.create_task(fetch_one(index, url))
                    if count % 200 == 0:
                        await asyncio.sleep(0)  # other shards' fetches are on the clock
            if len(silent) >= SUSPICIOUS_SILENCES:
                await self._require_network(MIN_SILENT_HOSTS)
                if not answers and len({urlsplit(url).netloc for url in silent}) >= MIN_SILENT_HOSTS:
                    raise Failure(NETWORK_DOWN)
        except Exception as error:
            self._fetcher.forget(everything=True)
            raise (error.exceptions[0] if isinstance(error, ExceptionGroup) else error) from None
        self._fetcher.forget()

    async def _require_network(self, silences: int) -> None:
        fetcher = self._fetcher
        # One at a time, and an answer resets the count for those who wait.
        async with self._asking:
            if fetcher.resolver.failures >= silences and not await fetcher.resolver.works():
                raise Failure(NETWORK_DOWN)
            is_suspicious = fetcher.silences >= silences and fetcher.witnesses
            if is_suspicious and not await fetcher.witness_answers() and fetcher.silences >= silences:
                raise Failure(NETWORK_DOWN)
