"""Where a shard's file lies in a repo."""

import re
from dataclasses import dataclass

FLAT_SHARDS = 9000  # the Hub refuses more than 10,000 entries in a folder
PATH = re.compile(r"data/crawl=([^/]+)/(?:((?:locations|snapshot)-[^/]+)/)?(?:\d{3,}/)?(\d{6,})\.parquet")


@dataclass(frozen=True)
class Slot:
    crawl: str
    series: str  # a sub-folder for a list of locations or a snapshot; empty for the crawl's own shards
    number: int

    def _path(self, folder: str) -> str:
        return "/".join(filter(None, (f"data/crawl={self.crawl}", self.series, folder, f"{self.number:06d}.parquet")))

    @property
    def path(self) -> str:
        return self._path(f"{self.number // 1000:03d}" if self.number >= FLAT_SHARDS else "")

    @property
    def known_paths(self) -> list[str]:
        """With the path that ccrawl uses, which keeps every shard in one folder."""
        return list(dict.fromkeys((self.path, self._path(""))))

    @classmethod
    def from_path(cls, path: str) -> "Slot | None":
        found = PATH.fullmatch(path)
        return cls(found[1], found[2] or "", int(found[3])) if found else None
