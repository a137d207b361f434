"""Another dataset's URLs, fetched from the live web."""

import pickle
import tempfile
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.refetch.captures import FROM_THE_ARCHIVE, live_capture
from ccrawl_assets.sources.base import Dataset, Reading
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.warc.capture import ONLY_HTML, Capture
from ccrawl_assets.warc.records import UNREADABLE

if TYPE_CHECKING:
    from ccrawl_assets.refetch.engine import FetchEngine
    from ccrawl_assets.refetch.fetcher import Fetch


class Live(Dataset):
    def __init__(self, archived: Dataset, snapshot: str, engine: Callable[[], "FetchEngine"], scratch: Path) -> None:
        self._archived, self._snapshot, self._engine, self._scratch = archived, snapshot, engine, scratch
        self.place, self.may_be_renamed = archived.place, archived.may_be_renamed
        self.crawl, self.default_shards, self.is_numbered = (
            archived.crawl,
            archived.default_shards,
            archived.is_numbered,
        )

    def names(self, kind: str) -> list[str]:
        return self._archived.names(kind)

    def unread(self, kinds: list[str]) -> int:
        return self._archived.unread(kinds)

    def every_name(self) -> list[str]:
        return self._archived.every_name()

    def take_former_names(self, names: list[str], origins: list[Origin]) -> dict[str, str]:
        return self._archived.take_former_names(names, origins)

    def source_name(self, name: str, kind: str) -> str:
        return self._archived.source_name(name, kind)

    def conflict(self, name: str, kind: str, finding: str, earlier: Origin) -> Failure:
        return self._archived.conflict(name, kind, finding, earlier)

    def origin(self, name: str, kind: str) -> Origin:
        return self._archived.origin(name, kind)

    def look_at(self, name: str, kind: str) -> None:
        self._archived.look_at(name, kind)

    def has_grown(self, name: str, earlier: Origin) -> bool:
        return self._archived.has_grown(name, earlier)

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        return _LiveReading(self._archived.open(name, kind), f"{self.crawl}/{name}", self._engine(), self._scratch)

    def slot(self, name: str) -> Slot:
        slot = self._archived.slot(name)
        return replace(slot, series=slot.series or (self._snapshot and f"snapshot-{self._snapshot}"))

    def file_name(self, name: str, extractor: str) -> str:
        return ".".join(filter(None, (self._archived.file_name(name, extractor), self._snapshot, "refetch")))


class _LiveReading(Reading):
    """Pages arrive in any order and rows keep the archive's, so they wait in a file: a slow host holds no memory."""

    def __init__(self, archive: Reading, key: str, engine: "FetchEngine", scratch: Path) -> None:
        super().__init__(archive.address)
        self._archive, self._key, self._engine, self._scratch = archive, key, engine, scratch
        self._total, self._steps, self.not_pages = 0, 0, archive.not_pages

    def captures(self) -> Generator[Capture, None, None]:
        started, archive, engine = time.monotonic(), self._archive, self._engine
        pages = [
            (capture.url, {name: capture.columns.get(name, "") for name in FROM_THE_ARCHIVE})
            for capture in archive.captures()
            if capture.refusal != UNREADABLE or capture.url.lower().startswith("http")
        ]
        self.size, self.etag, self.origin, self.providers = (
            archive.size,
            archive.etag,
            archive.origin,
            archive.providers,
        )
        self.seconds["extract"], self._total = time.monotonic() - started, len(pages)
        places: dict[int, tuple[int, int, int]] = {}
        with tempfile.TemporaryFile(dir=self._scratch) as spool:

            def keep(index: int, fetch: "Fetch") -> None:
                plain = pickle.dumps(live_capture(*pages[index], fetch))
                places[index] = spool.tell(), spool.write(pa.compress(plain, "lz4")), len(plain)
                self._steps += 1
                if self._steps % 100 == 0:
                    engine.monitor.advance(self._key, 0, self.share_read())

            engine.fetch_all({index: url for index, (url, _) in enumerate(pages) if not engine.is_unwanted(url)}, keep)
            self.seconds["fetch"] = time.monotonic() - started - self.seconds["extract"]
            for index, (url, _) in enumerate(pages):
                self._steps += 1
                if index not in places:
                    yield Capture(url)  # the stage that does not want it counts it further on
                    continue
                start, stored_size, size = places[index]
                spool.seek(start)
                yield pickle.loads(pa.decompress(spool.read(stored_size), size, "lz4"))

    def share_read(self) -> float:
        return self._steps / (2 * self._total) if self._total else 0.0
