"""A user's own archives under a name. A shard is a file, known by its path under the place."""

import re
from pathlib import Path

from ccrawl_assets.corpus.origin import HEAD_BYTES, Origin
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.corpus.summary import COMMON_CRAWL
from ccrawl_assets.sources.base import Dataset, Reading, shard_name
from ccrawl_assets.sources.crawl_ids import has_kind
from ccrawl_assets.sources.places import find_archives
from ccrawl_assets.sources.reading import Archive, ArchiveReading
from ccrawl_assets.support.errors import Failure, NotFound, UsageError
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.warc.capture import ONLY_HTML

COMMON_CRAWLS_OWN = re.compile(r"(?:https?://data\.commoncrawl\.org|s3://commoncrawl)/")  # a file's name proves nothing
COMMON_CRAWLS_FILE = re.compile(r"(?:^|/)CC-(?:MAIN|NEWS)-\d{14}-|crawl-data/CC-(?:MAIN-|NEWS/)")


class Archives(Dataset):
    default_shards, may_be_renamed = "all", True

    def __init__(self, name: str, place: str, retry: Retry, timeout: float, scratch: Path) -> None:
        self.crawl, self._place, self._retry, self._scratch = name, place, retry, scratch
        self._archives = {shard_name(archive.name): archive for archive in find_archives(place, retry, timeout)}
        self.is_public = all(COMMON_CRAWLS_OWN.match(_address(archive)) for archive in self._archives.values())

    def names(self, kind: str) -> list[str]:
        names = [name for name in self._archives if has_kind(f"/{name}", kind)]
        if not names:
            advice = (
                "no WET files. Choose another extractor" if kind == "wet" else "only WET files. Use --extractor wet"
            )
            raise UsageError(f"{self._place} has {advice}.")
        return names

    def unread(self, kinds: list[str]) -> int:
        return sum(not any(has_kind(f"/{name}", kind) for kind in kinds) for name in self._archives)

    def every_name(self) -> list[str]:
        return list(self._archives)

    def take_former_names(self, names: list[str], origins: list[Origin]) -> dict[str, str]:
        by_head, renamed = {origin.head: origin for origin in origins if origin.head}, {}
        short = [origin for origin in by_head.values() if (origin.size or 0) < HEAD_BYTES]  # growing changes their head
        for name in names if by_head else ():
            archive = self._archives[name]
            try:
                now = archive.looked_at(self._retry)
            except Failure:
                continue  # it fails alone, when its turn comes
            for earlier in filter(None, [by_head.get(now.head), *short]):
                if earlier.head in by_head and (earlier[1:] == now[1:] or archive.has_grown_from(earlier)):
                    if earlier.name in {other.name for other in self._archives.values()}:
                        raise UsageError(
                            f"{archive.name} holds what was exported as {earlier.name}, and would repeat its rows. "
                            f"If it is a copy, remove it. If {earlier.name} is a new file, give that another name."
                        )
                    renamed[archive.name] = by_head.pop(earlier.head).name
                    self._archives[name] = archive._replace(name=earlier.name)
                    break
        return renamed

    def slot(self, name: str) -> Slot:
        return super().slot(self._stored_name(name))

    def file_name(self, name: str, extractor: str) -> str:
        return super().file_name(self._stored_name(name), extractor)

    def _stored_name(self, name: str) -> str:
        return shard_name(self._archives[name].name) if name in self._archives else name

    def origin(self, name: str, kind: str) -> Origin:
        return self._archives[name].origin() if name in self._archives else Origin()

    def has_grown(self, name: str, earlier: Origin) -> bool:
        return name in self._archives and self._archives[name].has_grown_from(earlier)

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        if name not in self._archives or not has_kind(f"/{name}", kind):
            raise NotFound(f"{self._place} has no {'WET file' if kind == 'wet' else 'archive of HTML'} {name}.")
        archive = self._archives[name]
        return ArchiveReading(archive, kind, media, self._retry, _provider(archive), self._scratch)


def _address(archive: Archive) -> str:
    return f"{archive.store.base}/{archive.path}"


def _provider(archive: Archive) -> str:
    """The card may be public, so it names no folder and no bucket."""
    address = _address(archive)
    return COMMON_CRAWL if COMMON_CRAWLS_FILE.search(address) else host_of(address) * address.startswith("http")
