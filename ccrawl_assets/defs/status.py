"""Progress by crawl and extractor, from history."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import dagster as dg

from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.keys import PIPELINES, commit_key, extractors_of, parquet_key
from ccrawl_assets.defs.ledger import RUNS_BEFORE_SET_ASIDE, FailureCount, Ledger

RATE_EVENTS = 200
IDLE_SECONDS = 1800  # a longer gap between shards is a stopped run, not a slow one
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


def crawl_statuses(instance: dg.DagsterInstance) -> list[Status]:
    registered = Counter(map(_series, instance.get_dynamic_partitions(partitions.NAME)))
    ledger = Ledger(instance)
    statuses = (
        status
        for pipeline in PIPELINES
        for extractor in extractors_of(pipeline)
        for status in _statuses(ledger, pipeline, extractor, registered)
    )
    return sorted(statuses, key=lambda status: (status.crawl, status.pipeline, status.extractor))


def _series(key: str) -> str:
    """The crawl, and for a part of a list of locations the list too."""
    crawl, _, name = key.partition("/")
    return f"{crawl}/{name.partition('-')[0]}" if "-" in name else crawl


def _statuses(ledger: Ledger, pipeline: str, extractor: str, registered: Counter[str]) -> Iterator[Status]:
    asset = parquet_key(pipeline, extractor)
    written, committed = ledger.versions(asset), ledger.versions(commit_key(pipeline, extractor))
    ever_failed = ledger.versions(asset, failures=True)
    # A file whose commit failed is written, but its failure is the later event.
    unpublished = [key for key in ever_failed if key not in committed]
    failures = ledger.latest(asset, unpublished[:MAX_LISTED_FAILURES], failures=True)
    failed = set(unpublished) - ledger.written_since_failing(asset, [key for key in unpublished if key in written])
    done_by_series = Counter(map(_series, (written.keys() | committed.keys()) - failed))
    committed_by_series, failed_by_series = Counter(map(_series, committed)), Counter(map(_series, failed))
    rates = _rates(ledger, asset) if written else {}
    for series in done_by_series | failed_by_series:
        done, failed_count, rate = done_by_series[series], failed_by_series[series], rates.get(series)
        pending = max(0, registered[series] - done - failed_count)
        listed = [
            ShardFailure(
                key,
                _reason(failures[key]),
                FailureCount.parse(ever_failed[key]).content_failures >= RUNS_BEFORE_SET_ASIDE,
            )
            for key in sorted(failed & failures.keys())
            if _series(key) == series
        ]
        total, seconds_left = done + failed_count + pending, 3600 * pending / rate if rate else None
        yield Status(
            series,
            pipeline,
            extractor,
            total,
            done,
            committed_by_series[series],
            failed_count,
            pending,
            rate,
            seconds_left,
            listed,
        )


def _reason(record: dg.EventLogRecord) -> str:
    observation = record.asset_observation
    return str(observation.metadata["reason"].value) if observation and "reason" in observation.metadata else ""


def _rates(ledger: Ledger, asset: dg.AssetKey) -> dict[str, float]:
    """Shards an hour, over the latest ones."""
    times = defaultdict(list)
    for record in ledger.recent(asset, RATE_EVENTS):
        times[_series(record.partition_key or "")].append(record.timestamp)
    gaps = {
        series: [a - b for a, b in pairwise(stamps) if 0 < a - b < IDLE_SECONDS] for series, stamps in times.items()
    }
    return {series: 3600 * len(busy) / sum(busy) for series, busy in gaps.items() if busy}
