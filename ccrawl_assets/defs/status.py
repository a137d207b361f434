"""Progress by crawl and extractor, from history."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import dagster as dg

from ccrawl_assets.corpus.pipelines import PIPELINES, Mode
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.events import REPEATED_ENTRY, RUN_START_ENTRY
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import parquet_key
from ccrawl_assets.defs.shown import RECENT_EVENTS, Shown
from ccrawl_assets.extractors.registry import source_kind_of
from ccrawl_assets.sources.crawl_ids import has_kind, series_of

MAX_LISTED_FAILURES = 1000


@dataclass(frozen=True)
class ShardFailure:
    shard: str
    reason: str
    set_aside: bool


@dataclass(frozen=True)
class Status:
    crawl: str
    pipeline: str
    extractor: str
    total: int
    done: int
    committed: int
    failed: int
    pending: int
    shards_per_hour: float | None
    seconds_left: float | None
    failures: list[ShardFailure]
    repo: str  # in which `committed` counts


def crawl_statuses(instance: dg.DagsterInstance) -> list[Status]:
    history, keys = History(instance), instance.get_dynamic_partitions(partitions.NAME)
    registered = cache(lambda kind: Counter(series_of(key) for key in keys if has_kind(key, kind)))
    known = set(keys)
    statuses = (
        status
        for pipeline in PIPELINES.values()
        for extractor in history.extractors(pipeline)
        for status in _statuses(history, pipeline, extractor, registered(source_kind_of(extractor)), known)
    )
    return sorted(statuses, key=lambda status: (status.crawl, status.pipeline, status.extractor))


def _statuses(
    history: History, pipeline: Mode, extractor: str, registered: Counter[str], keys: set[str]
) -> Iterator[Status]:
    recent_files = history.recent(parquet_key(pipeline, extractor), RECENT_EVENTS)
    shown = Shown(history, pipeline, extractor)
    written, _, committed, _ = shown.shards()
    faults = history.faults(pipeline, extractor)
    failed = faults.keys() & keys  # not the retired ones
    failures = [
        ShardFailure(key, faults[key].reason, faults[key].sets_aside) for key in sorted(failed)[:MAX_LISTED_FAILURES]
    ]
    published, unfinished = Counter(map(series_of, committed - faults.keys())), Counter(map(series_of, failed))
    done = published + Counter(map(series_of, written - committed - faults.keys()))
    for series in done | unfinished:
        pending = max(0, registered[series] - done[series] - unfinished[series])
        rate = _rate(series, recent_files)
        yield Status(
            crawl=series,
            pipeline=pipeline.name,
            extractor=extractor,
            total=done[series] + unfinished[series] + pending,
            done=done[series],
            committed=published[series],
            failed=unfinished[series],
            pending=pending,
            shards_per_hour=rate,
            seconds_left=3600 * pending / rate if rate else None,
            failures=[failure for failure in failures if series_of(failure.shard) == series],
            repo=shown.repo(series).partition("#")[0],
        )


def _rate(series: str, recent: Sequence[dg.EventLogRecord]) -> float | None:
    """Shards an hour, over the time in which any run was making the recent ones. Skipped shards are no work."""
    spans = sorted(
        filter(None, (_busy(record) for record in recent if series_of(record.partition_key or "") == series))
    )
    # Work before the oldest of these is not counted, so neither is its time.
    is_cut = len(recent) == RECENT_EVENTS and _busy(recent[-1]) and len(spans) > 1
    busy, counted_until = 0.0, recent[-1].timestamp if is_cut else 0.0
    for start, end in spans:
        busy += max(0.0, end - max(start, counted_until))
        counted_until = max(end, counted_until)
    return 3600 * len(spans) / busy if busy else None


def _busy(record: dg.EventLogRecord) -> tuple[float, float] | None:
    metadata: Mapping[str, Any] = record.asset_materialization.metadata if record.asset_materialization else {}
    if REPEATED_ENTRY in metadata or "elapsed_seconds" not in metadata:
        return None
    own_start = record.timestamp - metadata["elapsed_seconds"].value  # all that the first release recorded
    return metadata[RUN_START_ENTRY].value if RUN_START_ENTRY in metadata else own_start, record.timestamp
