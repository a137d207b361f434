"""Rows for the report: a few of each kind, and a sample to search. The lowest hashes are fair in any file order."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from ccrawl_assets.steps.duplicates import CLUSTER_SIZE, HAS_NEAR_COPY, KEPT_COPY

EXAMPLES_OF_A_KIND, SHOWN_CHARS = 3, 1200
MAX_KINDS = 200  # a stage may give each row a reason of its own
BARELY_KEPT, LARGEST, ORIGINAL, SAMPLE = "(barely kept)", "(largest clusters)", "(kept for a near copy)", "(sample)"
LIMITS = {(SAMPLE, "kept"): 2000, (SAMPLE, "removed"): 2000, (LARGEST, ""): 6, (ORIGINAL, ""): 30}
LINK_TARGET = re.compile(r"\]\(https?:[^\s()]*\)")  # they would crowd out the words
Kind = tuple[str, str]  # a step and a reason, or one of those names


class Example(NamedTuple):
    rank: int  # lower comes first
    doc_id: str
    step: str
    reason: str
    url: str
    crawl_id: str
    language: str
    value: str
    duplicate_of: str
    duplicate_of_url: str
    duplicate_of_crawl_id: str
    cluster_size: int
    text: str
    chars: int


class Examples:
    def __init__(self, share: float = 1) -> None:
        """A file that has this share of all rows keeps three times its share of the sample."""
        self.kinds: dict[Kind, list[Example]] = defaultdict(list)
        self._limits = {kind: min(most, math.ceil(3 * share * most) + 30) for kind, most in LIMITS.items()}

    def offer_rows(self, verdicts: pa.Table) -> None:
        names = ("step", "reason", "doc_id", "crawl_id", CLUSTER_SIZE, HAS_NEAR_COPY, *KEPT_COPY[::2])
        had = verdicts.schema.names
        columns = (verdicts[name].to_pylist() if name in had else [None] * len(verdicts) for name in names)
        for number, row in enumerate(zip(*columns, strict=True)):
            for kind, rank in _kinds_of(*row):
                if self._wants(kind, rank, row[2]):
                    self._add(kind, example_at(verdicts, number, rank, SHOWN_CHARS // (1 + (kind[0] == SAMPLE))))

    def offer_table(self, table: pa.Table) -> None:
        for step, reason, *fields in zip(*table.to_pydict().values(), strict=True):
            if self._wants((step, reason), *fields[:2]):
                self._add((step, reason), Example(*fields))

    def summary(self) -> list[tuple[str, str, int, str]]:
        """The best of each kind, by which a file's examples can be passed over unread."""
        return [(*kind, *examples[0][:2]) for kind, examples in self.kinds.items()]

    def wants_any(self, summary: Iterable[tuple[str, str, int, str]]) -> bool:
        return any(self._wants((step, reason), rank, doc_id) for step, reason, rank, doc_id in summary)

    def table(self) -> pa.Table:
        rows = ({"kind": a, "detail": b} | one._asdict() for (a, b), own in self.kinds.items() for one in own)
        return pa.Table.from_pylist(list(rows))

    def _wants(self, kind: Kind, rank: int, doc_id: str) -> bool:
        held = self.kinds.get(kind)
        if held is None:
            return kind in LIMITS or len(self.kinds) < MAX_KINDS
        return len(held) < self._limits.get(kind, EXAMPLES_OF_A_KIND) or (rank, doc_id) < held[-1][:2]

    def _add(self, kind: Kind, example: Example) -> None:
        held = self.kinds[kind]
        at = bisect_left(held, example[: 2 if kind[0] == LARGEST else 1])
        if kind[0] != LARGEST and at < len(held) and held[at].rank == example.rank:  # one copy shows its cluster
            held[at] = min(held[at], example)
        else:
            held.insert(at, example)
            del held[self._limits.get(kind, EXAMPLES_OF_A_KIND) :]


def _kinds_of(
    step: Any, reason: Any, doc_id: str, crawl: str, size: int, has_near: Any, *kept: Any
) -> Iterator[tuple[Kind, int]]:
    """A duplicate has the rank of the row that is kept for it, so that both are among the examples."""
    rank = rank_of(doc_id, crawl)
    yield (SAMPLE, "removed" if step else "kept"), rank
    if reason:
        yield (step or BARELY_KEPT, reason), rank_of(*kept) if kept[0] else rank
    if has_near:
        yield (ORIGINAL, ""), rank
    if size > 1 and not step:
        yield (LARGEST, ""), -size


def rank_of(doc_id: str, crawl: str) -> int:
    return xxh3_64_intdigest(f"{doc_id} {crawl}".encode()) >> 1


def example_at(verdicts: pa.Table, number: int, rank: int, chars: int) -> Example:
    had = verdicts.schema.names
    row: Any = {name: (name in had and verdicts[name][number].as_py()) or "" for name in Example._fields[1:-1]}
    text = LINK_TARGET.sub("]", row["text"][: 10 * chars])
    shown = text if len(text) <= chars else text[:chars].rsplit(" ", 1)[0]  # not half an address
    return Example(
        rank,
        **row | {"url": row["url"][:500], "text": shown, "cluster_size": row["cluster_size"] or 1},
        chars=len(row["text"]),
    )
