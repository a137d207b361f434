"""The pages of one WARC, WET, ARC or WACZ file, wherever it is."""

import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ccrawl_assets.corpus.origin import HEAD_BYTES, Origin, checksum
from ccrawl_assets.sources.base import Reading, Workers
from ccrawl_assets.storage.download import Download
from ccrawl_assets.storage.stores import Store
from ccrawl_assets.support.errors import BadContent, NotFound
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets.warc.inflate import UnpackLimit
from ccrawl_assets.warc.records import Passage, read_captures
from ccrawl_assets.warc.slices import Slice, Slicer
from ccrawl_assets.warc.wacz import ZIP_MAGIC, read_wacz


class Archive(NamedTuple):
    store: Store
    path: str  # in the store
    name: str  # in `warc_filename`
    size: int | None = None  # where a listing gave it

    def origin(self) -> Origin:
        if self.store.is_remote:
            return Origin(self.name, self.size)
        return Origin.of_file(self.name, Path(self.store.base, self.path))

    def looked_at(self, retry: Retry) -> Origin:
        """The whole origin, even if that takes a request."""
        if not self.store.is_remote:
            return self.origin()
        download, start = Download(self.store, self.path, retry, 0, HEAD_BYTES), b""
        with suppress(BadContent, NotFound):  # a mirror may lack what is finished, and a file may be short
            for chunk in download.chunks():
                start += chunk
        return Origin(self.name, download.size, checksum(start) if start else "")

    def has_grown_from(self, earlier: Origin) -> bool:
        """Whether it starts as it did and has more at its end. Only a local file can be looked at."""
        if self.store.is_remote or earlier.size is None:
            return False
        now = Origin.of_file(self.name, Path(self.store.base, self.path), min(earlier.size, HEAD_BYTES))
        return now.head == earlier.head and (now.size or 0) > earlier.size


class ArchiveReading(Reading):
    def __init__(
        self,
        archive: Archive,
        kind: str,
        media: frozenset[str],
        retry: Retry,
        provider: str | None = None,
        scratch: Path | None = None,
    ) -> None:
        """A shard of Common Crawl has no `provider`; a user's own archive has one. No `kind` means both."""
        self._archive, self._kind, self._scratch = archive, kind, scratch
        self._download = Download(archive.store, archive.path, retry)
        self._chunks, self._zip_position = self._download.chunks(), 0
        self._slicer = Slicer(self._noting_origin())
        self._unconfirmed: deque[Slice] = deque()
        self._passage, self._limit = Passage(media), UnpackLimit()  # of the confirmed slices
        super().__init__(self._download.address)
        self.providers, self.not_pages = [] if provider is None else [provider], self._passage.not_pages

    def _noting_origin(self) -> Iterator[bytes]:
        start = b""
        while len(start) < HEAD_BYTES and (chunk := next(self._chunks, b"")):
            start += chunk
        self.origin = Origin(self._archive.name, None, checksum(start))
        yield from chain([start], self._chunks)

    def slices(self, workers: Workers) -> Iterator[Slice]:
        with self._naming_faults():
            for offset, piece in self._slicer.pieces():
                wanted = (self._kind, self._passage.media)
                self._unconfirmed.append(Slice(piece, offset, self._archive.name, bool(self.providers), *wanted))
                yield self._unconfirmed[-1]

    def confirm(self, passage: Passage) -> None:
        piece = self._unconfirmed.popleft()
        self._passage.add(passage)
        with self._naming_faults():
            self._limit.count(passage.unpacked, piece.offset + sum(map(len, piece.chunks)))

    def captures(self) -> Generator[Capture, None, None]:
        kinds = self._passage.kinds
        with closing(self), self._naming_faults():
            yield from self._passage.of_kind(self._pages(), self._kind)
            if self.providers and self._kind and kinds and self._kind not in kinds:
                name = "with .wet" if "wet" in kinds else "without .wet"
                raise BadContent(f"it holds only {kinds.pop().upper()} records, so give it a name {name}")
        self.size, self.etag = self._download.size or self._download.position, self._download.etag
        self.origin = self.origin._replace(size=self.size)

    def close(self) -> None:
        self._chunks.close()

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except BadContent as error:
            raise BadContent(f"Cannot use {self.address}: {error}.") from error

    def _pages(self) -> Iterator[Capture]:
        (store, path, name, _), is_own = self._archive, bool(self.providers)
        chunks = chain(*(piece.chunks for piece in self._unconfirmed), self._slicer.rest())
        if not (is_own and self._slicer.starts_with(ZIP_MAGIC)):
            offset = self._unconfirmed[0].offset if self._unconfirmed else self._slicer.offset
            yield from read_captures(chunks, name, offset, is_shard=not is_own, is_own=is_own, passage=self._passage)
            return
        # A ZIP's table of contents is at its end, so a remote one is stored while it is read.
        if store.is_remote and self._scratch:
            self._scratch.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryFile(dir=self._scratch) if store.is_remote else Path(store.base, path).open("rb") as file
        ):
            if store.is_remote:
                file.writelines(chunks)
            for capture in read_wacz(file, name, self._passage):
                self._zip_position = file.tell()
                yield capture

    def share_read(self) -> float:
        position = self._zip_position or self._download.position
        return position / self._download.size if self._download.size else 0.0

    def probe(self) -> None:
        with closing(self._download.chunks()) as chunks:
            next(chunks, None)
        self.size, self.etag = self._download.size, self._download.etag
