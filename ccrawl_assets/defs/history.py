"""Materialization history as the ledger: the only record of what is done.

Dagster indexes one tag of an event, its data version, so that tag carries all that resuming needs: the recipe, the
repo and the source on a materialization, and the count of failures on an observation.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import dagster as dg

from ccrawl_assets.corpus.pipelines import Pipeline
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.defs import events, partitions
from ccrawl_assets.defs.events import SUMMARY_ENTRY, VERSION_TAG, FailureCount
from ccrawl_assets.defs.keys import commit_key, file_key, parquet_key, source_key
from ccrawl_assets.runtime.ledger import Entry
from ccrawl_assets.runtime.outcomes import Committed, Failed, Outcome, SourceRead, Written
from ccrawl_assets.runtime.work import Work

if TYPE_CHECKING:  # it loads pyarrow, which `status` does without
    from ccrawl_assets.corpus.summary import Summary

MAX_KEYS_IN_QUERY = 1000
KEYS_PER_CALL = 10_000
EVENTS_PER_PAGE = 500


class History:
    def __init__(self, instance: dg.DagsterInstance, log_event: Callable[[Any], None] | None = None) -> None:
        """A run gives its own `log_event`. Without one, events belong to no run."""
        self.instance, self._log_event = instance, log_event or instance.report_runless_asset_event
        self._opened_at = time.time()

    def entries(self, recipe: Recipe, published: bool, keys: Sequence[str] | None = None) -> dict[str, Entry]:
        asset = (commit_key if published else parquet_key)(recipe.pipeline, recipe.extractor)
        return {key: Entry.parse(version) for key, version in self.versions(asset, keys).items()}

    def content_failures(self, works: Iterable[Work]) -> dict[Work, int]:
        groups: dict[Recipe, dict[str, Work]] = defaultdict(dict)
        failed: dict[Work, int] = {}
        for work in works:
            groups[work.recipe][work.shard.key] = work
        for by_key in groups.values():
            asset = file_key(next(iter(by_key.values())))
            counts = {
                key: count.content_failures
                for key, version in self.versions(asset, list(by_key), failures=True).items()
                if key in by_key and (count := FailureCount.parse(version)).applies_to(by_key[key])
            }
            mended = self.succeeded_since(asset, list(counts), failures_of=asset)
            failed |= {by_key[key]: count for key, count in counts.items() if key not in mended}
        return failed

    def record(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failed):
            earlier = self.content_failures([outcome.work]).get(outcome.work, 0)
            self._log_event(events.failure(outcome, earlier + outcome.is_content))
        elif isinstance(outcome, SourceRead | Written | Committed):
            if isinstance(outcome, Committed) and not outcome.stored.revision:
                self._record_file_of(outcome)
            self._log_event(events.materialization(outcome, self._opened_at))

    def _record_file_of(self, found: Committed) -> None:
        """Checks read a file's summary from history, which may lack a file that the Hub has."""
        from ccrawl_assets.corpus.checks import CheckedFile

        work = found.work
        entry = self.entries(work.recipe, False, [work.shard.key]).get(work.shard.key)
        if not entry or entry.version != work.file_version:
            self.record(Written(work, CheckedFile(found.stored.summary, [])))

    def register(self, keys: Iterable[str], name: str = partitions.NAME) -> int:
        known = set(self.instance.get_dynamic_partitions(name))
        new = [key for key in keys if key not in known]
        for start in range(0, len(new), KEYS_PER_CALL):
            self.instance.add_dynamic_partitions(name, new[start : start + KEYS_PER_CALL])
        return len(new)

    def remember(self, topic: str, name: str, value: str) -> None:
        if self.recall(topic, name) != value:
            self._log_event(events.choice(topic, name, value))

    def recall(self, topic: str, name: str) -> str:
        cursor, has_more = None, True
        while has_more:
            records, cursor, has_more = self.instance.fetch_observations(source_key("warc"), EVENTS_PER_PAGE, cursor)
            for record in records:
                if value := events.chosen(record.asset_observation, topic, name):
                    return value
        # The first release kept the crawl that `latest` meant in the tags of a run.
        runs = self.instance.get_run_records(dg.RunsFilter(tags={f"ccrawl/{topic}": name}), limit=1)
        return runs[0].dagster_run.tags.get("ccrawl/crawl", "") if runs else ""

    def extractors(self, pipeline: Pipeline) -> list[str]:
        """Those that have any event, whether or not they are installed here."""
        paths = (key.path for key in self.instance.get_asset_keys())
        return sorted(path[1] for path in paths if len(path) == 2 and path[0] == pipeline.file_asset)

    def versions(self, asset: dg.AssetKey, keys: Sequence[str] | None = None, failures: bool = False) -> dict[str, str]:
        """The latest data version of each partition. No public call reads 100,000 in a second."""
        event_type = dg.DagsterEventType.ASSET_OBSERVATION if failures else dg.DagsterEventType.ASSET_MATERIALIZATION
        chosen = keys if keys is not None and len(keys) <= MAX_KEYS_IN_QUERY else None
        tags = self.instance.event_log_storage.get_latest_tags_by_partition(asset, event_type, [VERSION_TAG], chosen)
        return {key: values[VERSION_TAG] for key, values in tags.items()}

    def succeeded_since(self, asset: dg.AssetKey, keys: Sequence[str], failures_of: dg.AssetKey) -> set[str]:
        """Those of `keys` that were materialized after their latest failure."""
        written = self.latest(asset, keys)
        failures = self.latest(failures_of, list(written), failures=True)
        return {key for key, failure in failures.items() if failure.storage_id < written[key].storage_id}

    def latest(self, asset: dg.AssetKey, keys: Sequence[str], failures: bool = False) -> dict[str, dg.EventLogRecord]:
        """The latest materialization, or failure, of each of these partitions that has one."""
        fetch = self.instance.fetch_observations if failures else self.instance.fetch_materializations
        found: dict[str, dg.EventLogRecord] = {}
        for start in range(0, len(keys), EVENTS_PER_PAGE):
            wanted = set(keys[start : start + EVENTS_PER_PAGE])
            while wanted:
                page = fetch(dg.AssetRecordsFilter(asset, asset_partitions=sorted(wanted)), EVENTS_PER_PAGE)
                found |= {record.partition_key or "": record for record in reversed(page.records)}
                wanted = wanted - found.keys() if page.has_more else set()
        return found

    def recent(self, asset: dg.AssetKey, limit: int) -> Sequence[dg.EventLogRecord]:
        return self.instance.fetch_materializations(asset, limit).records

    def summaries(self, asset: dg.AssetKey, keys: Sequence[str]) -> dict[str, "Summary"]:
        from ccrawl_assets.corpus.summary import Summary

        events = ((key, record.asset_materialization) for key, record in self.latest(asset, keys).items())
        return {
            key: Summary.from_json(event.metadata[SUMMARY_ENTRY].value)  # type: ignore[arg-type]
            for key, event in events
            if event and SUMMARY_ENTRY in event.metadata
        }
