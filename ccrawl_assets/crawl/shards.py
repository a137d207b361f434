"""Names of crawls and shards, and the selections that users type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from ccrawl_assets.errors import UsageError

CRAWL_ID = re.compile(r"(?:CC-MAIN-)?(\d{4}(?:-\d{2}|-\d{4})?)", re.A)
SPAN = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?", re.A)
KEY = re.compile(r"(CC-MAIN-[\d-]+)/(?:([0-9a-f]+)-)?(\d{6,})", re.A)


@dataclass(frozen=True, order=True)
class Shard:
    """One archive of a crawl or, with `listing`, one part of a list of index locations."""

    crawl: str
    number: int
    listing: str = ""

    @property
    def name(self) -> str:
        return f"{self.listing}-{self.number:06d}" if self.listing else f"{self.number:06d}"

    @property
    def key(self) -> str:
        """Its Dagster partition key."""
        return f"{self.crawl}/{self.name}"

    @classmethod
    def from_key(cls, key: str) -> "Shard":
        found = KEY.fullmatch(key)
        if not found:
            raise UsageError(f"{key!r} is no shard key. Keys look like CC-MAIN-2026-30/000042.")
        return cls(found[1], int(found[3]), found[2] or "")


def crawl_id(typed: str) -> str:
    """The id in its usual spelling, or `latest`."""
    name = typed.strip().upper()
    if name == "LATEST":
        return "latest"
    if found := CRAWL_ID.fullmatch(name):
        return f"CC-MAIN-{found[1]}"
    raise UsageError(f"{typed!r} is no crawl id. Write it as CC-MAIN-2026-30, 2026-30 or latest.")


def parse_spans(typed: str) -> list[range] | None:
    """The ranges of a selection such as `0-9, 42`; None for `all`."""
    if typed.strip().lower() == "all":
        return None
    spans = []
    for part in filter(None, map(str.strip, typed.split(","))):
        found = SPAN.fullmatch(part)
        if not found:
            raise UsageError(f"Cannot read {part!r} in --shards. Write N, N-M, a comma list of those, or all.")
        first, last = int(found[1]), int(found[2] or found[1])
        if last < first:
            raise UsageError(f"The shard range {part!r} runs backwards. Write {last}-{first}.")
        spans.append(range(first, last + 1))
    if not spans:
        raise UsageError("--shards is empty. Write N, N-M, a comma list of those, or all.")
    return spans


def select(typed: str, limit: int, crawl: str, count: int) -> list[Shard]:
    spans = parse_spans(typed) or [range(count)]
    highest = max(span.stop for span in spans) - 1
    if highest >= count:
        raise UsageError(f"Shard {highest} is out of range: {crawl} has shards 0 to {count - 1}.")
    numbers = sorted({number for span in spans for number in span})
    return [Shard(crawl, number) for number in numbers[: limit or None]]


def format_spans(numbers: Iterable[int]) -> str:
    """The reverse of `parse_spans`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda p: p[1] - p[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
