"""What can happen to a shard. The asset body turns these into events."""

from dataclasses import dataclass, field

from ccrawl_assets.analysis.checks import CheckedFile
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.pipeline.plan import Work


@dataclass(frozen=True)
class SourceRead:
    shard: Shard
    kind: str
    address: str
    size: int | None
    etag: str


@dataclass(frozen=True)
class Written:
    work: Work
    checked: CheckedFile
    seconds: dict[str, float] = field(default_factory=dict)  # by phase; empty for a file that was already there
    preview: str = ""


@dataclass(frozen=True)
class Committed:
    work: Work
    path: str
    revision: str = ""
    summary: Summary | None = None  # None for a file that was already there
    seconds: float = 0.0
    supersedes_file: bool = True  # the local file is no longer needed


@dataclass(frozen=True)
class Failed:
    work: Work
    reason: str
    is_content: bool = False
    checked: CheckedFile | None = None


Outcome = SourceRead | Written | Committed | Failed
