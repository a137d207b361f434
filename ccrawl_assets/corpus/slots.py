"""Where a shard's file lies in a repo."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import unquote

FLAT_SHARDS = 9000  # the Hub refuses more than 10,000 entries in a folder
PATH = re.compile(
    r"data/crawl=([^/]+)/(?:((?:locations|snapshot)-[^/]+)/)?"
    r"(?:(?:\d{3,}/)?(\d{6,})|[0-9a-f]{2}/([\w-]+\.[0-9a-f]{12}))\.parquet",
    re.A,
)
ENDINGS = re.compile(r"(?:\.(?:warc|wet|arc|wacz|gz))+$", re.I)
MAX_LABEL_CHARS = 80


def stem_of(name: str) -> str:
    """A file name for a named shard's rows: readable, safe anywhere, and different for every name."""
    plain = unicodedata.normalize("NFKD", ENDINGS.sub("", unquote(name))).encode("ascii", "ignore").decode()
    label = re.sub(r"[^A-Za-z0-9-]+", "_", plain)[-MAX_LABEL_CHARS:].strip("_-") or "archive"
    return f"{label}.{hashlib.sha256(name.encode()).hexdigest()[:12]}"


@dataclass(frozen=True)
class Slot:
    crawl: str
    series: str  # a sub-folder for a list of locations or a snapshot; empty for the crawl's own shards
    shard: int | str  # its number or, for a shard known by name, its `stem_of`

    @property
    def id(self) -> int | str:
        """As the totals list it."""
        return self.shard if isinstance(self.shard, int) else self.shard.rpartition(".")[2]

    def _path(self, folder: str) -> str:
        stem = f"{self.shard:06d}" if isinstance(self.shard, int) else self.shard
        return "/".join(filter(None, (f"data/crawl={self.crawl}", self.series, folder, f"{stem}.parquet")))

    @property
    def path(self) -> str:
        if isinstance(self.id, str):
            return self._path(self.id[:2])
        return self._path(f"{self.id // 1000:03d}" if self.id >= FLAT_SHARDS else "")

    @property
    def known_paths(self) -> list[str]:
        """With the path that ccrawl uses, which keeps every shard in one folder."""
        return list(dict.fromkeys((self.path, self._path("")))) if isinstance(self.shard, int) else [self.path]

    @classmethod
    def from_path(cls, path: str) -> "Slot | None":
        found = PATH.fullmatch(path)
        return cls(found[1], found[2] or "", found[4] or int(found[3])) if found else None
