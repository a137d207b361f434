"""A list of index locations as a dataset. A shard is a part of the list, within one crawl."""

from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import pyarrow.compute as pc

from ccrawl_assets.corpus.calls import Call
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.options import Options
from ccrawl_assets.sources.base import Dataset, Reading, Workers
from ccrawl_assets.sources.catalog import Catalog, NotReady
from ccrawl_assets.sources.location_order import requests_for
from ccrawl_assets.sources.location_parts import Listing
from ccrawl_assets.sources.spans import WORKER_ATTEMPTS, Fetched, Span, fetch, fetch_some
from ccrawl_assets.support.errors import NotFound, Transient
from ccrawl_assets.support.units import parse_bytes
from ccrawl_assets.warc.capture import MEDIA, ONLY_HTML, Capture
from ccrawl_assets.warc.records import Passage
from ccrawl_assets.warc.slices import MOST_BYTES, ListedRecord, ListedSlice

CONNECTIONS_FOR_A_PART = 4
GROUP_SPANS, GROUP_BYTES = 64, 4 << 20  # that a worker fetches in one task
SLICE_RECORDS = 64
MAX_NAMED = 10


class Locations(Dataset):
    def __init__(self, listing: Listing, catalog: Catalog, options: Options) -> None:
        self.crawl, self.listing, self._catalog, self._options = listing.crawl, listing, catalog, options

    @property
    def is_public(self) -> bool:  # type: ignore[override]
        """A list may also point into a user's own files."""
        return self.listing.is_public

    def names(self, kind: str) -> list[str]:
        return [f"{self.listing.digest}-{number:06d}" for number in range(len(self.listing))]

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        part, options = self.listing.part(_number(name)), self._options
        gap, max_span = parse_bytes(options.gap, "--gap"), parse_bytes(options.max_span, "--max-span")
        rows = list(zip(*(part[name].to_pylist() for name in ("offset", "length", "url")), strict=True))
        names = part["filename"].combine_chunks().dictionary_encode()
        filenames, files = names.dictionary.to_pylist(), names.indices.to_pylist()
        requests = [
            _Request(Span(filenames[files[own.start]], start, stop), rows[own])
            for own, start, stop in requests_for(part, gap, max_span)
        ]
        return _PartReading(self.crawl, requests, self._catalog, media, options)

    def source_bytes(self, name: str, kind: str) -> int:
        return int(pc.sum(self.listing.part(_number(name))["length"]).as_py())

    def share(self, keep: Callable[[str, bytes], None]) -> None:
        self.listing.share(keep)

    def slot(self, name: str) -> Slot:
        return Slot(self.crawl, f"locations-{self.listing.digest}", _number(name))

    def file_name(self, name: str, extractor: str) -> str:
        return f"{self.crawl}.{extractor}.{name}"


def _number(name: str) -> int:
    return int(name.partition("-")[2])


class _Request(NamedTuple):
    span: Span
    locations: list[tuple[int, int, str | None]]  # offset, length and URL


class _PartReading(Reading):
    """The workers fetch. What they cannot get at once is waited for here, where the user hears of it."""

    def __init__(
        self, crawl: str, requests: list[_Request], catalog: Catalog, media: frozenset[str], options: Options
    ) -> None:
        super().__init__(catalog.source.base)
        self._crawl, self._requests, self._catalog, self._media = crawl, requests, catalog, media
        self._retry, self._options = catalog.retry, options
        self._done = self._bytes = self._unreadable = 0

    def slices(self, workers: Workers) -> Iterator[ListedSlice]:
        records, size = list[ListedRecord](), 0
        for record in self._records(workers):
            records.append(record)
            size += len(record.content)
            if len(records) == SLICE_RECORDS or size >= MOST_BYTES:
                yield ListedSlice(records, self._media)
                records, size = [], 0
        if not self._bytes:
            raise NotFound(f"{self.address} has none of the listed records. Check --source.")
        self.size = self._bytes
        if records:
            yield ListedSlice(records, self._media)

    def confirm(self, passage: Passage) -> None:
        self.not_pages += passage.not_pages
        for fault in passage.faults[: max(0, MAX_NAMED - self._unreadable)]:
            self._retry.monitor.notice(fault)
        self._unreadable += len(passage.faults)
        kinds = {MEDIA.get(label.partition(" ")[0]) for label in passage.not_pages if label.endswith(" 200")}
        for kind in kinds - {None}:
            self._retry.monitor.notice_once(f"media {kind}", f"the list has {kind} files, which need --media {kind}")

    def captures(self) -> Generator[Capture, None, None]:
        for piece in () if self._done else self.slices(Workers()):
            captures, passage = piece.unpacked()
            yield from captures
            self.confirm(passage)

    def _records(self, workers: Workers) -> Iterator[ListedRecord]:
        source = self._catalog.source
        threads = max(1, CONNECTIONS_FOR_A_PART * self._options.parallel // workers.size)

        def send(group: list[_Request]) -> Call:
            if source.gate:
                source.gate.pass_through(self._retry)
            settings = (self._options.timeout, min(self._retry.attempts, WORKER_ATTEMPTS), threads)
            return workers.send(fetch_some, source.base, [request.span for request in group], *settings)

        for group, fetched in workers.in_order(self._groups(workers.size), send):
            contents = self._completed(group, fetched, send)
            for (span, locations), content in zip(group, contents, strict=True):
                self._bytes, self._done = self._bytes + len(content), self._done + 1
                for offset, length, url in locations:
                    record = content[offset - span.start : offset - span.start + length]
                    yield ListedRecord(span.filename, offset, record if len(record) == length else b"", url or "")

    def _groups(self, workers: int) -> Iterator[list[_Request]]:
        group, size, most = list[_Request](), 0, min(GROUP_SPANS, -(-len(self._requests) // workers))
        for request in self._requests:
            group.append(request)
            size += request.span.stop - request.span.start
            if len(group) == most or size >= GROUP_BYTES or request is self._requests[-1]:
                yield group
                group, size = [], 0

    def _completed(
        self, group: list[_Request], fetched: Fetched, send: Callable[[list[_Request]], Call]
    ) -> list[bytes]:
        contents: dict[Span, bytes] = {}
        while True:
            contents |= fetched.contents
            for notice in fetched.notices[:1]:
                self._retry.monitor.notice(notice)
            for span, error in list(fetched.errors.items())[:1]:  # the others may well have the same cause
                contents[span] = self._patiently(span, error)
            if not (rest := [request for request in group if request.span not in contents]):
                return [contents[request.span] for request in group]
            fetched = send(rest).result()

    def _patiently(self, span: Span, error: Exception) -> bytes:
        try:
            if isinstance(error, Transient):
                self._retry.wait(f"{self.address}/{span.filename}", error, min(self._retry.attempts, WORKER_ATTEMPTS))
            return fetch(self._catalog.source, span, self._retry)
        except NotFound as missing:
            if self._may_exist(span.filename):
                raise NotFound(f"{missing} Run again, or check --source, or take it out of the list.") from missing
            return b""

    def _may_exist(self, filename: str) -> bool:
        """Only the crawl's manifest can tell a mistake in the list from a server's passing 404."""
        try:
            return filename in self._catalog.paths(self._crawl, "warc", explains=False)
        except NotReady:
            return True

    def share_read(self) -> float:
        return self._done / max(len(self._requests), 1)
