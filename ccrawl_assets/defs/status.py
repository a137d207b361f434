"""Progress by crawl and extractor, from history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import dagster as dg

from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.keys import PIPELINES, commit_key, extractors_of, parquet_key
from ccrawl_assets.defs.ledger import VERSION_TAG, FailureCount, Ledger

RECENT_EVENTS = 200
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
    statuses = (
        status
        for pipeline in PIPELINES
        for extractor in extractors_of(pipeline)
        for status in _statuses(instance, pipeline, extractor, registered)
    )
    return sorted(statuses, key=lambda status: (status.crawl, status.pipeline, status.extractor))


def _series(key: str) -> str:
    """The crawl, and for a part of a list of locations the list too."""
    crawl, _, name = key.partition("/")
    return f"{crawl}/{name.partition('-')[0]}" if "-" in name else crawl


def _statuses(
    instance: dg.DagsterInstance, pipeline: str, extractor: str, registered: Counter[str]
) -> Iterator[Status]:
    ledger, files, commits = Ledger(instance), parquet_key(pipeline, extractor), commit_key(pipeline, extractor)
    recent_files = ledger.recent(files, RECENT_EVENTS)
    recipes, repos = _latest_versions(recent_files), _latest_versions(ledger.recent(commits, RECENT_EVENTS))
    written = {key for key, version in ledger.versions(files).items() if recipes.get(_series(key), version) == version}
    committed = {
        key
        for key, version in ledger.versions(commits).items()
        if repos.get(series := _series(key), version) == version and version.startswith(recipes.get(series, ""))
    }
    ever_failed = ledger.versions(files, failures=True)
    failed = set(ever_failed)
    for asset in (files, commits):
        failed -= ledger.succeeded_since(asset, sorted(failed), failures_of=files)
    failures = [
        ShardFailure(key, _reason(record), FailureCount.parse(ever_failed[key]).sets_aside)
        for key, record in sorted(ledger.latest(files, sorted(failed)[:MAX_LISTED_FAILURES], failures=True).items())
    ]
    done = Counter(map(_series, (written | committed) - failed))
    published, unfinished = Counter(map(_series, committed - failed)), Counter(map(_series, failed))
    for series in done | unfinished:
        pending = max(0, registered[series] - done[series] - unfinished[series])
        rate = _rate(instance, series, recent_files)
        yield Status(
            crawl=series,
            pipeline=pipeline,
            extractor=extractor,
            total=done[series] + unfinished[series] + pending,
            done=done[series],
            committed=published[series],
            failed=unfinished[series],
            pending=pending,
            shards_per_hour=rate,
            seconds_left=3600 * pending / rate if rate else None,
            failures=[failure for failure in failures if _series(failure.shard) == series],
        )


def _latest_versions(newest_first: Sequence[dg.EventLogRecord]) -> dict[str, str]:
    """By series. Work with an earlier recipe or repo is another corpus, and does not count towards this one."""
    events = (record.asset_materialization for record in reversed(newest_first))
    return {
        _series(event.partition or ""): event.tags[VERSION_TAG]
        for event in events
        if event and event.tags and VERSION_TAG in event.tags
    }


def _reason(record: dg.EventLogRecord) -> str:
    observation = record.asset_observation
    return str(observation.metadata["reason"].value) if observation and "reason" in observation.metadata else ""


def _rate(instance: dg.DagsterInstance, series: str, recent: Sequence[dg.EventLogRecord]) -> float | None:
    """Shards an hour, over the time in which any run was making the recent ones."""
    records = [record for record in recent if _series(record.partition_key or "") == series]
    last_shards = {record.run_id: record.timestamp for record in reversed(records)}
    runs = instance.get_run_records(dg.RunsFilter(run_ids=list(last_shards))) if records else []
    busy, counted_until = 0.0, recent[-1].timestamp if len(recent) == RECENT_EVENTS else 0.0
    for start, end in sorted((run.start_time, last_shards[run.dagster_run.run_id]) for run in runs if run.start_time):
        busy += max(0.0, end - max(start, counted_until))
        counted_until = max(end, counted_until)
    return 3600 * len(records) / busy if busy else None
