"""The records of one part of a list of index locations."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from ccrawl_assets.crawl.archive import read_captures
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.crawl.download import Download
from ccrawl_assets.crawl.parts import Location, merged, read_part
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.errors import BadContent, NotFound
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.outcomes import SourceRead

REQUESTS_AHEAD = 4
MAX_NAMED = 10


class PartFeed:
    def __init__(self, part: Shard, context: Context) -> None:
        self.seconds: dict[str, float] = {}
        self._part, self._context, self._locations = part, context, read_part(part)
        self._done = self._bytes = self._unreadable = 0

    def captures(self) -> Iterator[Capture]:
        plan = self._context.plan
        ahead: deque[tuple[list[Location], Future[bytes]]] = deque()
        threads = ThreadPoolExecutor(REQUESTS_AHEAD)
        try:
            for span in merged(self._locations, plan.gap, plan.max_span):
                ahead.append((span, threads.submit(self._download, span)))
                if len(ahead) >= REQUESTS_AHEAD:
                    yield from self._records(*ahead.popleft())
            while ahead:
                yield from self._records(*ahead.popleft())
            if not self._bytes:
                raise NotFound(f"{self._context.catalog.source.base} has none of the listed records. Check --source.")
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _download(self, span: list[Location]) -> bytes:
        """Short where the file is. A network failure raises, and fails the part."""
        stop, content = max(location.offset + location.length for location in span), bytearray()
        with suppress(BadContent, NotFound):
            for chunk in Download(
                self._context.catalog.source, span[0].filename, self._context.retry, span[0].offset, stop
            ).chunks():
                content += chunk
        return bytes(content)

    def _records(self, span: list[Location], download: Future[bytes]) -> Iterator[Capture]:
        content = download.result()
        self._bytes += len(content)
        for location in span:
            start, place = location.offset - span[0].offset, f"{location.filename}#{location.offset}"
            record = content[start : start + location.length]
            self._done += 1
            try:
                if len(record) < location.length:
                    raise BadContent("the file is missing or shorter than that")
                captures = list(read_captures(iter([record]), location.filename, location.offset))
            except BadContent as error:
                self._unreadable += 1
                if self._unreadable <= MAX_NAMED:
                    self._context.monitor.notice(f"cannot read the record at {place}: {error}")
                yield Capture(location.url or place, refusal="unreadable_record")
            else:
                yield from [c for c in captures if not c.is_plain_text] or [
                    Capture(location.url or place, refusal="not_a_page")
                ]

    def share_read(self) -> float:
        return self._done / len(self._locations)

    def source(self) -> SourceRead:
        return SourceRead(self._part, "warc", self._context.catalog.source.base, self._bytes, "")
