"""Opens the dataset that a crawl id, a name or a partition key stands for."""

import threading
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ccrawl_assets.options import Options
from ccrawl_assets.sources.archives import Archives
from ccrawl_assets.sources.base import Dataset, Shard
from ccrawl_assets.sources.catalog import Catalog
from ccrawl_assets.sources.commoncrawl import NUMBER, Crawl, News
from ccrawl_assets.sources.crawl_ids import CONVERTED, LATEST, PART, is_main, is_news
from ccrawl_assets.sources.live import Live
from ccrawl_assets.sources.local import LocalFiles
from ccrawl_assets.sources.location_parts import Listing
from ccrawl_assets.sources.locations import Locations
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.retry import Retry

if TYPE_CHECKING:
    from ccrawl_assets.refetch.engine import FetchEngine


class Datasets:
    """Each is opened once for a run."""

    def __init__(
        self,
        options: Options,
        retry: Retry,
        scratch: Path,
        place_of: Callable[[str], str],
        kept: Callable[[str], bytes] = lambda name: b"",
        is_unwanted: Callable[[str], bool] | None = None,
    ) -> None:
        """`place_of` finds archives by their name, and `kept` the parts of a list that another machine has read.

        Given `is_unwanted`, the URLs that it allows are fetched live.
        """
        self._options, self._retry, self._scratch = options, retry, scratch
        self._place_of, self._is_unwanted = place_of, is_unwanted
        self._opened: dict[tuple[str, str], Dataset] = {}
        self.listing: Callable[[str, str], Listing] = cache(lambda digest, crawl: Listing(digest, crawl, kept))
        self._engine: FetchEngine | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self._options.source, self._options.timeout, self._retry)

    def open(self, crawl: str, listing: str = "") -> Dataset:
        """`listing` is the digest of a list of locations."""
        if (crawl, listing) not in self._opened:
            dataset = self._archived(crawl, listing)
            if self._is_unwanted and crawl != CONVERTED:
                dataset = Live(dataset, self._options.snapshot, self._fetching, self._scratch)
            self._opened[crawl, listing] = dataset
        return self._opened[crawl, listing]

    def newest(self, crawl: str, kind: str) -> Dataset:
        """As `open`, and for `latest` the newest crawl that has its files."""
        return self.open(self.catalog.newest(kind) if crawl == LATEST else crawl)

    def shard(self, key: str) -> Shard:
        crawl, _, name = key.partition("/")
        part = PART.fullmatch(name) if is_main(crawl) or is_news(crawl) else None
        if not name or (is_main(crawl) and not part and not NUMBER.fullmatch(name)):
            raise UsageError(f"{key!r} is no shard key. Keys look like CC-MAIN-2026-30/000042.")
        return self.open(crawl, part[1] if part else "").shard(name)

    def _archived(self, crawl: str, listing: str) -> Dataset:
        options = self._options
        if listing:
            return Locations(self.listing(listing, crawl), self.catalog, options)
        if is_main(crawl) or is_news(crawl) or crawl == LATEST:
            return (News if is_news(crawl) else Crawl)(crawl, self.catalog)
        if crawl == CONVERTED:
            return LocalFiles()
        return Archives(crawl, self._place_of(crawl), self._retry, options.timeout, self._scratch)

    def _fetching(self) -> "FetchEngine":
        from ccrawl_assets.refetch.engine import FetchEngine  # aiohttp is slow to import

        with self._lock:
            assert self._is_unwanted
            self._engine = self._engine or FetchEngine(self._options, self._retry.monitor, self._is_unwanted)
            return self._engine
