"""Reads materialization history, the only record of what is done.

Dagster indexes one tag of an event, its data version, so that tag carries all that resuming needs:
the recipe and repo on a materialization, and the count of failures on an observation.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import dagster as dg

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.defs.keys import commit_key, parquet_key
from ccrawl_assets.pipeline.plan import Work

VERSION_TAG = "dagster/data_version"
SUMMARY_ENTRY = "summary"
RUNS_BEFORE_SET_ASIDE = 3
MAX_KEYS_IN_QUERY = 1000
EVENTS_PER_PAGE = 500


class FailureCount(NamedTuple):
    file_version: str
    content_failures: int

    def __str__(self) -> str:
        return f"failed:{self.file_version}:{self.content_failures}"

    @property
    def sets_aside(self) -> bool:
        return self.content_failures >= RUNS_BEFORE_SET_ASIDE

    @classmethod
    def parse(cls, version: str) -> "FailureCount":
        parts = version.split(":")
        return cls(parts[1], int(parts[2])) if len(parts) == 3 and parts[0] == "failed" else cls("", 0)


def file_key(work: Work) -> dg.AssetKey:
    return parquet_key(work.recipe.pipeline, work.recipe.extractor)


def final_key(work: Work) -> dg.AssetKey:
    return commit_key(work.recipe.pipeline, work.recipe.extractor) if work.repo else file_key(work)


class Ledger:
    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._instance = instance

    def versions(self, asset: dg.AssetKey, keys: Sequence[str] | None = None, failures: bool = False) -> dict[str, str]:
        """The latest data version of each partition. No public call reads 100,000 in a second."""
        event_type = dg.DagsterEventType.ASSET_OBSERVATION if failures else dg.DagsterEventType.ASSET_MATERIALIZATION
        partitions = keys if keys is not None and len(keys) <= MAX_KEYS_IN_QUERY else None
        storage = self._instance.event_log_storage
        tags = storage.get_latest_tags_by_partition(asset, event_type, [VERSION_TAG], partitions)
        return {key: values[VERSION_TAG] for key, values in tags.items()}

    def _versions_of(self, works: Iterable[Work], failures: bool) -> Iterator[tuple[Work, str]]:
        groups = defaultdict(list)
        for work in works:
            groups[work.recipe.extractor].append(work)
        for group in groups.values():
            asset = file_key(group[0]) if failures else final_key(group[0])
            versions = self.versions(asset, [work.shard.key for work in group], failures)
            yield from ((work, versions[work.shard.key]) for work in group if work.shard.key in versions)

    def recorded(self, works: Iterable[Work]) -> set[Work]:
        """Committed with this recipe to this repo or, unpublished, written with this recipe."""
        versions = self._versions_of(works, failures=False)
        return {work for work, found in versions if found == (work.commit_version if work.repo else work.file_version)}

    def done(self, works: Iterable[Work]) -> set[Work]:
        return {work for work in self.recorded(works) if work.repo or _is_in_place(work)}

    def content_failures(self, works: Iterable[Work]) -> dict[Work, int]:
        """How many runs have failed on each one's content since its file was last written."""
        counts = ((work, FailureCount.parse(version)) for work, version in self._versions_of(works, failures=True))
        failed = {work: count.content_failures for work, count in counts if count.file_version == work.file_version}
        mended = {
            (asset, key)
            for asset in set(map(file_key, failed))
            for key in self.succeeded_since(asset, [work.shard.key for work in failed], failures_of=asset)
        }
        return {work: count for work, count in failed.items() if (file_key(work), work.shard.key) not in mended}

    def succeeded_since(self, asset: dg.AssetKey, keys: Sequence[str], failures_of: dg.AssetKey) -> set[str]:
        """Those of `keys` that were materialized after their latest failure."""
        written = self.latest(asset, keys)
        failures = self.latest(failures_of, list(written), failures=True)
        return {key for key, failure in failures.items() if failure.storage_id < written[key].storage_id}

    def latest(self, asset: dg.AssetKey, keys: Sequence[str], failures: bool = False) -> dict[str, dg.EventLogRecord]:
        """The latest materialization, or failure, of each of these partitions that has one."""
        fetch = self._instance.fetch_observations if failures else self._instance.fetch_materializations
        found: dict[str, dg.EventLogRecord] = {}
        for start in range(0, len(keys), EVENTS_PER_PAGE):
            wanted = set(keys[start : start + EVENTS_PER_PAGE])
            while wanted:
                page = fetch(dg.AssetRecordsFilter(asset, asset_partitions=sorted(wanted)), EVENTS_PER_PAGE)
                found |= {record.partition_key or "": record for record in reversed(page.records)}
                wanted = wanted - found.keys() if page.has_more else set()
        return found

    def recent(self, asset: dg.AssetKey, limit: int) -> Sequence[dg.EventLogRecord]:
        return self._instance.fetch_materializations(asset, limit).records

    def summaries(self, asset: dg.AssetKey, keys: Sequence[str]) -> dict[str, Summary]:
        events = ((key, record.asset_materialization) for key, record in self.latest(asset, keys).items())
        return {
            key: Summary.from_json(event.metadata[SUMMARY_ENTRY].value)  # type: ignore[arg-type]
            for key, event in events
            if event and SUMMARY_ENTRY in event.metadata
        }


def _is_in_place(work: Work) -> bool:
    summary = Summary.read(work.path)
    return summary is not None and summary.recipe == work.recipe
