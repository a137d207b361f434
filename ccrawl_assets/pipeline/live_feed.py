"""A shard's URLs, fetched from the live web."""

import pickle
import tempfile
import time
from collections.abc import Iterator

import pyarrow as pa

from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.feeds import Feed
from ccrawl_assets.pipeline.outcomes import SourceRead
from ccrawl_assets.refetch.captures import FROM_THE_ARCHIVE, live_capture
from ccrawl_assets.refetch.engine import Engine
from ccrawl_assets.refetch.fetcher import Fetch


class LiveFeed:
    """Pages arrive in any order and rows keep the archive's, so they wait in a file: a slow host holds no memory."""

    def __init__(self, archive: Feed, engine: Engine, context: Context, shard_key: str) -> None:
        self.seconds: dict[str, float] = {}
        self._archive, self._engine, self._context, self._key = archive, engine, context, shard_key
        self._total = self._steps = 0

    def captures(self) -> Iterator[Capture]:
        started, pages, monitor = time.monotonic(), [], self._context.monitor
        for capture in self._archive.captures():
            pages.append((capture.url, {name: capture.columns[name] for name in FROM_THE_ARCHIVE}))
        self.seconds["extract"], self._total = time.monotonic() - started, len(pages)
        places: dict[int, tuple[int, int, int]] = {}
        with tempfile.TemporaryFile(dir=self._context.folder.scratch) as spool:

            def keep(index: int, fetch: Fetch) -> None:
                plain = pickle.dumps(live_capture(*pages[index], fetch))
                places[index] = spool.tell(), spool.write(pa.compress(plain, "lz4")), len(plain)
                self._steps += 1
                if self._steps % 100 == 0:
                    monitor.advance(self._key, 0, self.share_read())

            wanted = {
                index: url for index, (url, _) in enumerate(pages) if not self._context.plan.blocklist.blocks(url)
            }
            self._engine.fetch_all(wanted, keep)
            self.seconds["fetch"] = time.monotonic() - started - self.seconds["extract"]
            for index, (url, _) in enumerate(pages):
                self._steps += 1
                if index not in places:
                    yield Capture(url)  # counted as blocked further on
                    continue
                start, stored_size, size = places[index]
                spool.seek(start)
                yield pickle.loads(pa.decompress(spool.read(stored_size), size, "lz4"))

    def share_read(self) -> float:
        return self._steps / (2 * self._total) if self._total else 0.0

    def source(self) -> SourceRead:
        return self._archive.source()
