"""The pages of one WARC, WET, ARC or WACZ file, wherever it is."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ccrawl_assets.corpus.origin import HEAD_BYTES, Origin, checksum
from ccrawl_assets.datasets.base import Reading
from ccrawl_assets.errors import BadContent
from ccrawl_assets.retry import Retry
from ccrawl_assets.transport.download import Download
from ccrawl_assets.transport.stores import Store
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets.warc.records import UNREADABLE, read_captures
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

    def has_grown_from(self, earlier: Origin) -> bool:
        """Whether it starts as it did and has more at its end. Only a local file can be looked at."""
        if self.store.is_remote or earlier.size is None:
            return False
        now = Origin.of_file(self.name, Path(self.store.base, self.path), min(earlier.size, HEAD_BYTES))
        return now.head == earlier.head and (now.size or 0) > earlier.size


class ArchiveReading(Reading):
    def __init__(
        self, archive: Archive, kind: str, retry: Retry, provider: str | None = None, scratch: Path | None = None
    ) -> None:
        """A shard of Common Crawl has no `provider`; a user's own archive has one. No `kind` means both."""
        self._archive, self._kind, self._scratch = archive, kind, scratch
        self._download = Download(archive.store, archive.path, retry)
        self._zip_position: int | None = None
        super().__init__(self._download.address)
        self.providers = [] if provider is None else [provider]

    def captures(self) -> Generator[Capture, None, None]:
        kinds = set()
        with closing(self._download.chunks()) as chunks:
            try:
                for capture in self._pages(chunks):
                    kind = self._kind if capture.refusal == UNREADABLE else "wet" if capture.is_plain_text else "warc"
                    kinds.add(kind)
                    if self._kind in ("", kind):
                        yield capture
                if self.providers and self._kind and kinds and self._kind not in kinds:
                    name = "with .wet" if "wet" in kinds else "without .wet"
                    raise BadContent(f"it holds only {kinds.pop().upper()} records, so give it a name {name}")
            except BadContent as error:
                raise BadContent(f"Cannot use {self.address}: {error}.") from error
        self.size, self.etag = self._download.size or self._download.position, self._download.etag
        self.origin = self.origin._replace(size=self.size)

    def _pages(self, chunks: Iterator[bytes]) -> Iterator[Capture]:
        start, (store, path, name, _) = b"", self._archive
        while len(start) < HEAD_BYTES and (chunk := next(chunks, b"")):
            start += chunk
        self.origin, chunks = Origin(name, None, checksum(start)), chain([start], chunks)
        if not (self.providers and start.startswith(ZIP_MAGIC)):
            yield from read_captures(chunks, name, is_shard=not self.providers, is_own=bool(self.providers))
            return
        # A ZIP's table of contents is at its end, so a remote one is stored while it is read.
        if store.is_remote and self._scratch:
            self._scratch.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryFile(dir=self._scratch) if store.is_remote else Path(store.base, path).open("rb") as file
        ):
            if store.is_remote:
                file.writelines(chunks)
            for capture in read_wacz(file, name):
                self._zip_position = file.tell()
                yield capture

    def share_read(self) -> float:
        position = self._download.position if self._zip_position is None else self._zip_position
        return position / self._download.size if self._download.size else 0.0

    def probe(self) -> None:
        with closing(self._download.chunks()) as chunks:
            next(chunks, None)
        self.size, self.etag = self._download.size, self._download.etag
