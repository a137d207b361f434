"""A list of index locations as a dataset. A shard is a part of the list, within one crawl."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.sources.base import Dataset, Reading
from ccrawl_assets.sources.catalog import Catalog, NotReady
from ccrawl_assets.sources.location_parts import Location, listed_places, merged, part_count, read_part
from ccrawl_assets.storage.download import Download
from ccrawl_assets.support.errors import BadContent, NotFound
from ccrawl_assets.warc.capture import ONLY_HTML, Capture
from ccrawl_assets.warc.records import UNREADABLE, Passage, read_captures

REQUESTS_AHEAD = 4
MAX_NAMED = 10


class Locations(Dataset):
    def __init__(self, crawl: str, listing: str, catalog: Catalog, gap: int, max_span: int) -> None:
        self.crawl, self._listing, self._catalog, self._gap, self._max_span = crawl, listing, catalog, gap, max_span

    @cached_property
    def is_public(self) -> bool:  # type: ignore[override]
        """A list may also point into a user's own files."""
        parts = (listed_places(self._listing, self.crawl, n) for n in range(part_count(self._listing, self.crawl)))
        return all(name.startswith("crawl-data/CC-") for part in parts if part for name in part[0].unique().to_pylist())

    def names(self, kind: str) -> list[str]:
        return [f"{self._listing}-{number:06d}" for number in range(part_count(self._listing, self.crawl))]

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        locations = read_part(self._listing, self.crawl, _number(name))
        return _PartReading(self.crawl, list(merged(locations, self._gap, self._max_span)), self._catalog, media)

    def source_bytes(self, name: str, kind: str) -> int:
        return sum(location.length for location in read_part(self._listing, self.crawl, _number(name)))

    def slot(self, name: str) -> Slot:
        return Slot(self.crawl, f"locations-{self._listing}", _number(name))

    def file_name(self, name: str, extractor: str) -> str:
        return f"{self.crawl}.{extractor}.{name}"


def _number(name: str) -> int:
    return int(name.partition("-")[2])


class _PartReading(Reading):
    def __init__(self, crawl: str, spans: list[list[Location]], catalog: Catalog, media: frozenset[str]) -> None:
        super().__init__(catalog.source.base)
        self._crawl, self._spans, self._catalog, self._media = crawl, spans, catalog, media
        self._done = self._bytes = self._unreadable = 0

    def captures(self) -> Generator[Capture, None, None]:
        ahead: deque[tuple[list[Location], Future[bytes]]] = deque()
        threads = ThreadPoolExecutor(REQUESTS_AHEAD)
        try:
            for span in self._spans:
                ahead.append((span, threads.submit(self._download, span)))
                if len(ahead) >= REQUESTS_AHEAD:
                    yield from self._records(*ahead.popleft())
            while ahead:
                yield from self._records(*ahead.popleft())
            if not self._bytes:
                raise NotFound(f"{self.address} has none of the listed records. Check --source.")
            self.size = self._bytes
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _download(self, span: list[Location]) -> bytes:
        """Short where the file is. A failure that may pass raises, and fails the part."""
        stop, content = max(location.offset + location.length for location in span), bytearray()
        download = Download(self._catalog.source, span[0].filename, self._catalog.retry, span[0].offset, stop)
        try:
            with suppress(BadContent):
                for chunk in download.chunks():
                    content += chunk
        except NotFound as error:
            if self._may_exist(span[0].filename):
                raise NotFound(f"{error} Run again, or check --source, or take it out of the list.") from error
        return bytes(content)

    def _may_exist(self, filename: str) -> bool:
        """Only the crawl's manifest can tell a mistake in the list from a server's passing 404."""
        try:
            return filename in self._catalog.paths(self._crawl, "warc", explains=False)
        except NotReady:
            return True

    def _records(self, span: list[Location], download: Future[bytes]) -> Iterator[Capture]:
        content = download.result()
        self._bytes, self._done = self._bytes + len(content), self._done + 1
        for location in span:
            start, place = location.offset - span[0].offset, f"{location.filename}#{location.offset}"
            record = content[start : start + location.length]
            try:
                if len(record) < location.length:
                    raise BadContent("the file is missing or shorter than that")
                passage = Passage(self._media, not_pages=self.not_pages)
                captures = list(read_captures(iter([record]), location.filename, location.offset, passage=passage))
            except BadContent as error:
                self._unreadable += 1
                if self._unreadable <= MAX_NAMED:
                    self._catalog.retry.monitor.notice(f"cannot read the record at {place}: {error}")
                yield Capture(location.url or place, refusal=UNREADABLE)
            else:
                pages = [capture for capture in captures if not capture.is_plain_text]
                yield from pages or [Capture(location.url or place, refusal="not_a_page")]

    def share_read(self) -> float:
        return self._done / max(len(self._spans), 1)
