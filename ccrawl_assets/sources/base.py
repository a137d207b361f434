"""What every dataset does."""

import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ccrawl_assets.corpus.calls import Call, Send, do_here
from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.slots import Slot, stem_of
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.spans import parse_spans
from ccrawl_assets.warc.capture import ONLY_HTML, Capture
from ccrawl_assets.warc.records import Passage
from ccrawl_assets.warc.slices import ListedSlice, Slice

# Dagster refuses some characters in a partition key, and its UI reads others as the syntax of a range.
UNSAFE_IN_KEY = re.compile(r"[^\w./:@=+-]|\.(?=\.\.)")
MAX_NAME_CHARS = 400
USUAL_BYTES = {"warc": 10**9, "wet": 10**8}  # of Common Crawl's files


def _one_by_one(items: Iterable[Any], send: Callable[[Any], Call]) -> Iterator[tuple[Any, Any]]:
    return ((item, send(item).result()) for item in items)


class Workers(NamedTuple):
    """Who fetches for a reading. By default that is its own process."""

    size: int = 1
    send: Send = do_here
    in_order: Callable[..., Iterator[tuple[Any, Any]]] = _one_by_one  # see `Pool.in_order`


class Reading(ABC):
    """One pass over one shard. What it says of the source is complete once the captures have run out."""

    def __init__(self, address: str) -> None:
        self.address, self.etag = address, ""
        self.size: int | None = None
        self.origin = Origin()
        self.providers: list[str] = []  # see `Summary.providers`
        self.not_pages = Counter[str]()  # records, by media type and status
        self.seconds: dict[str, float] = {}  # phases of its own

    def slices(self, workers: Workers) -> Iterator[Slice | ListedSlice]:
        """As much of the source's start as can be read elsewhere. Each that has been read is confirmed, in order."""
        return iter(())

    def confirm(self, passage: Passage) -> None:
        raise NotImplementedError

    @abstractmethod
    def captures(self) -> Generator[Capture, None, None]:
        """All those that are in no confirmed slice."""

    def close(self) -> None:
        return

    @abstractmethod
    def share_read(self) -> float: ...

    def probe(self) -> None:
        """Learns size and ETag without reading on."""
        return


class Dataset(ABC):
    """`kind` is `warc` or `wet`: the files that an extractor reads."""

    crawl: str  # the crawl's id, or the name that stands for one
    place = ""  # where a numbered dataset is read
    default_shards = "0"
    is_numbered = False  # its shards are places in a list, so one changed file casts doubt on all
    is_public = False  # every page is known to come from Common Crawl
    may_be_renamed = False  # its shards are files that a user keeps
    follows_changes = False  # an input that has changed replaces its own earlier result

    @abstractmethod
    def names(self, kind: str) -> list[str]:
        """Of all its shards, in order."""

    @abstractmethod
    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading: ...

    def unread(self, kinds: list[str]) -> int:
        """How many of its shards have no file of these kinds."""
        return 0

    def every_name(self) -> list[str]:
        """Where shards `may_be_renamed`: of whatever kind."""
        return []

    def take_former_names(self, names: list[str], origins: list[Origin]) -> dict[str, str]:
        """Those of `names` that are one of these origins go on under its name. Returns it for each."""
        return {}

    def source_name(self, name: str, kind: str) -> str:
        """For a numbered shard: the file that its number stands for now."""
        return ""

    def origin(self, name: str, kind: str) -> Origin:
        """What is known of the shard's source without a request for it."""
        return Origin()

    def look_at(self, name: str, kind: str) -> None:
        """Makes `origin` complete for one shard, even if that takes a request."""
        return

    def source_bytes(self, name: str, kind: str) -> int:
        """For an estimate."""
        return self.origin(name, kind).size or USUAL_BYTES[kind]

    def has_grown(self, name: str, earlier: Origin) -> bool:
        """Whether the source is the earlier one with more records at its end."""
        return False

    def is_source_of(self, name: str, kind: str, file: Path) -> bool:
        """For a file of the first release, whose footer has no more than the source's name."""
        return True

    def conflict(self, name: str, kind: str, finding: str, earlier: Origin) -> Failure:
        """The error for a file that was made from another source. A UsageError stops the whole run."""
        names = self.names(kind)
        return Failure(
            f"{finding}, and the archive is now {self.origin(name, kind).beside(earlier)}. To replace its rows, pass "
            f"--overwrite --shards {names.index(name)}. To keep both, rename the archive or choose another --name."
        )

    def share(self, keep: Callable[[str, bytes], None]) -> None:
        """Puts into the history what another machine needs to open its shards."""
        return

    def crawl_id(self, name: str) -> str:
        return self.crawl

    def slot(self, name: str) -> Slot:
        return Slot(self.crawl, "", stem_of(name))

    def file_name(self, name: str, extractor: str) -> str:
        """Without `.parquet`."""
        return f"{self.crawl}.{extractor}.{stem_of(name)}"

    def shard(self, name: str) -> "Shard":
        return Shard(f"{self.crawl}/{name}", name, self)

    def select(self, kind: str, typed: str = "", limit: int = 0) -> list["Shard"]:
        """By position, as `--shards` and `--limit` say."""
        spans, names = parse_spans(typed or self.default_shards), self.names(kind)
        highest = max((span.stop - 1 for span in spans or ()), default=-1)
        if highest >= len(names):
            raise UsageError(f"Shard {highest} is out of range: {self.crawl} has shards 0 to {len(names) - 1}.")
        numbers = sorted({number for span in spans for number in span}) if spans else range(len(names))
        return [self.shard(names[number]) for number in numbers[: limit or None]]


@dataclass(frozen=True, slots=True)
class Shard:
    key: str  # its Dagster partition
    name: str = field(compare=False)
    dataset: Dataset = field(compare=False, repr=False)


def shard_name(path: str) -> str:
    """A path as the second half of a partition key."""
    name = UNSAFE_IN_KEY.sub(lambda found: "".join(f"%{byte:02X}" for byte in os.fsencode(found[0])), path)
    if len(name) <= MAX_NAME_CHARS:
        return name
    return f"{hashlib.sha256(name.encode()).hexdigest()[:12]}-{name[-MAX_NAME_CHARS:]}"
