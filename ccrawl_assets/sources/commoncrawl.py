"""Common Crawl's datasets: a crawl, whose shards are the lines of its manifest, and a month of its news."""

import re
from functools import cached_property

from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.sources.base import Dataset, Reading, shard_name
from ccrawl_assets.sources.catalog import Catalog
from ccrawl_assets.sources.crawl_ids import folder_of
from ccrawl_assets.sources.reading import Archive, ArchiveReading
from ccrawl_assets.support.errors import Failure, NotFound, UsageError
from ccrawl_assets.warc.capture import ONLY_HTML

NUMBER = re.compile(r"\d{6,9}", re.A)


class Crawl(Dataset):
    is_numbered = is_public = True

    def __init__(self, crawl: str, catalog: Catalog) -> None:
        self.crawl, self.place, self._catalog = crawl, catalog.source.base, catalog
        self._looked_at: dict[str, Origin] = {}

    def names(self, kind: str) -> list[str]:
        return [f"{number:06d}" for number in range(len(self._catalog.paths(self.crawl, kind)))]

    def _path(self, name: str, kind: str) -> str:
        paths = self._catalog.paths(self.crawl, kind)
        return paths[int(name)] if int(name) < len(paths) else ""

    def source_name(self, name: str, kind: str) -> str:
        return self._path(name, kind) or "no file"

    def origin(self, name: str, kind: str) -> Origin:
        path = self.source_name(name, kind)
        return self._looked_at.get(path) or Archive(self._catalog.source, path, path).origin()

    def look_at(self, name: str, kind: str) -> None:
        if self._catalog.source.is_remote and (path := self._path(name, kind)):
            self._looked_at[path] = Archive(self._catalog.source, path, path).looked_at(self._catalog.retry)

    def conflict(self, name: str, kind: str, finding: str, earlier: Origin) -> Failure:
        if not self._path(name, kind):
            return UsageError(
                f"{finding}, but shard {int(name)} of {self.crawl} is now no file. Restore the manifest, "
                "or choose another --out and repo, or delete that file."
            )
        return UsageError(
            f"{finding}, but shard {int(name)} of {self.crawl} is now {self.origin(name, kind).beside(earlier)}. "
            "Restore the manifest and add files only at its end, or choose another --out and repo, or redo "
            "every shard with --overwrite. A set of files that changes is best read with --archives."
        )

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        if not (path := self._path(name, kind)):
            raise NotFound(f"The {kind} manifest of {self.crawl} has no file for shard {int(name)}.")
        return ArchiveReading(Archive(self._catalog.source, path, path), kind, media, self._catalog.retry)

    def slot(self, name: str) -> Slot:
        return Slot(self.crawl, "", int(name))

    def file_name(self, name: str, extractor: str) -> str:
        return f"{self.crawl}.{extractor}.{name}"


class News(Dataset):
    """Its manifest grows during the month, so a shard is known by its file's name."""

    is_public = True

    def __init__(self, crawl: str, catalog: Catalog) -> None:
        self.crawl, self._catalog = crawl, catalog

    @cached_property
    def _archives(self) -> dict[str, Archive]:
        paths, folder = self._catalog.paths(self.crawl, "warc"), f"{folder_of(self.crawl)}/"
        return {shard_name(path.removeprefix(folder)): Archive(self._catalog.source, path, path) for path in paths}

    def names(self, kind: str) -> list[str]:
        if kind == "wet":
            raise UsageError("CC-NEWS has no WET files. Choose another extractor than 'wet'.")
        return list(self._archives)

    def origin(self, name: str, kind: str) -> Origin:
        return self._archives[name].origin() if name in self._archives else Origin()

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        if name not in self._archives or kind == "wet":
            raise NotFound(f"The manifest of {self.crawl} has no {kind.upper()} file {name}.")
        return ArchiveReading(self._archives[name], kind, media, self._catalog.retry)
