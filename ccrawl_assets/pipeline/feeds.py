"""Where a shard's pages come from."""

from collections.abc import Generator, Iterator
from typing import Protocol

from ccrawl_assets.crawl.archive import read_captures
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.crawl.catalog import Catalog
from ccrawl_assets.crawl.download import Download
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.errors import BadContent
from ccrawl_assets.pipeline.outcomes import SourceRead
from ccrawl_assets.retry import Retry


class Feed(Protocol):
    """One pass over one shard."""

    seconds: dict[str, float]  # phases of its own

    def captures(self) -> Iterator[Capture]: ...

    def share_read(self) -> float: ...

    def source(self) -> SourceRead: ...


class ArchiveFeed:
    def __init__(self, shard: Shard, kind: str, catalog: Catalog, retry: Retry) -> None:
        self.seconds: dict[str, float] = {}
        self._shard, self._kind, self._path = shard, kind, catalog.path(shard, kind)
        self._download = Download(catalog.source, self._path, retry)

    def captures(self) -> Generator[Capture, None, None]:
        chunks = self._download.chunks()
        try:
            for capture in read_captures(chunks, self._path, is_shard=True):
                if capture.is_plain_text == (self._kind == "wet"):
                    yield capture
        except BadContent as error:
            raise BadContent(f"Cannot use {self._download.address}: {error}.") from error
        finally:
            chunks.close()

    def share_read(self) -> float:
        return self._download.position / self._download.size if self._download.size else 0.0

    def source(self) -> SourceRead:
        download = self._download
        return SourceRead(self._shard, self._kind, download.address, download.position, download.etag)

    def probe(self) -> SourceRead:
        """Size and ETag, from the first bytes alone."""
        chunks, download = self._download.chunks(), self._download
        next(chunks, None)
        chunks.close()
        return SourceRead(self._shard, self._kind, download.address, download.size, download.etag)
