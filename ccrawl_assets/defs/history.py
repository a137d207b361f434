"""Materialization history as the ledger: the only record of what is done.

Dagster indexes one tag of an event, its data version, so that tag carries all that resuming needs: the recipe, the
repo and the source. A failure is an observation, which a later materialization mends.
"""

import base64
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import dagster as dg
from dagster._core.storage.event_log.schema import AssetEventTagsTable, SqlEventLogStorageTable
from sqlalchemy import select

from ccrawl_assets.corpus.pipelines import PIPELINES, Mode
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.sample import from_readable
from ccrawl_assets.defs import events, partitions
from ccrawl_assets.defs.events import SUMMARY_ENTRY, VERSION_TAG
from ccrawl_assets.defs.faults import Fault
from ccrawl_assets.defs.keys import commit_key, failed_keys, file_key, final_key, parquet_key, source_key
from ccrawl_assets.defs.shown import Shown
from ccrawl_assets.export.ledger import Ledger, LedgerEntry
from ccrawl_assets.export.outcomes import Committed, Failed, Outcome, SourceRead, Written
from ccrawl_assets.export.work import Work
from ccrawl_assets.sources.crawl_ids import CONVERTED, series_of

if TYPE_CHECKING:  # it loads pyarrow, which `status` does without
    from ccrawl_assets.corpus.summary import Summary

MAX_KEYS_IN_QUERY = 1000
KEYS_PER_CALL = 10_000
EVENTS_PER_PAGE = 500
MATERIALIZATION, OBSERVATION = dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.ASSET_OBSERVATION


class History(Ledger):
    def __init__(self, instance: dg.DagsterInstance, log_event: Callable[[Any], None] | None = None) -> None:
        """A run gives its own `log_event`. Without one, events belong to no run."""
        self.instance, self._log_event = instance, log_event or instance.report_runless_asset_event
        self._opened_at = time.time()

    def entries(self, recipe: Recipe, published: bool, keys: Sequence[str] | None = None) -> dict[str, LedgerEntry]:
        asset = (commit_key if published else parquet_key)(recipe.pipeline, recipe.extractor)
        return {key: LedgerEntry.parse(version) for key, version in self.versions(asset, keys).items()}

    def content_failures(self, works: Iterable[Work]) -> dict[Work, int]:
        groups: dict[Recipe, dict[str, Work]] = defaultdict(dict)
        for work in works:
            groups[work.recipe][work.shard.key] = work
        return {
            by_key[key]: fault.content_failures
            for recipe, by_key in groups.items()
            for key, fault in self.faults(recipe.pipeline, recipe.extractor, list(by_key)).items()
            if fault.applies_to(by_key[key])
        }

    def faults(self, pipeline: Mode, extractor: str, keys: Sequence[str] | None = None) -> dict[str, Fault]:
        """The latest failure of each shard that has been neither written nor committed since."""
        assets = (commit_key(pipeline, extractor), parquet_key(pipeline, extractor))
        return {key: fault for asset in assets for key, fault in self.faults_of(asset, keys, assets).items()}

    def faults_of(
        self, asset: dg.AssetKey, keys: Sequence[str] | None, mended_by: Sequence[dg.AssetKey] = ()
    ) -> dict[str, Fault]:
        failed = self._latest_ids(asset, OBSERVATION, keys)
        for other in (mended_by or [asset]) if failed else ():
            made = self._latest_ids(other, MATERIALIZATION, list(failed))
            failed = {key: number for key, number in failed.items() if number > made.get(key, 0)}
        observations = (record.asset_observation for record in self._fetch(asset, OBSERVATION, failed.values()))
        return {observation.partition or "": Fault.read(observation) for observation in observations if observation}

    def written(self, asset: dg.AssetKey) -> set[str]:
        """The shards that have a materialization, without the files that `markdown convert` recorded up to 0.2."""
        return {key for key in self.instance.get_materialized_partitions(asset) if not key.startswith(f"{CONVERTED}/")}

    def record(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failed):
            recipe, key = outcome.work.recipe, outcome.work.shard.key
            fault = Fault.of(outcome, self.faults(recipe.pipeline, recipe.extractor, [key]).get(key))
            for asset in sorted(failed_keys(outcome)):
                self._log_event(fault.observation(asset, key))
        elif isinstance(outcome, SourceRead):
            # A later time would make the UI call every other extractor's file out of date.
            event = events.materialization(outcome)
            earlier = self.latest(event.asset_key, [outcome.key]).get(outcome.key)
            if not (
                earlier
                and earlier.asset_materialization
                and event.metadata.items() <= earlier.asset_materialization.metadata.items()
            ):
                self._log_event(event)
        elif isinstance(outcome, Written | Committed):
            if isinstance(outcome, Committed) and not outcome.stored.revision:
                self._record_file_of(outcome)
            self._log_event(events.materialization(outcome, self._opened_at))

    def turn_to(self, works: Iterable[Work]) -> int:
        corpora = {(series_of(work.shard.key), work.engine.name): work for work in works}
        return sum(
            Shown(self, work.recipe.pipeline, extractor).turn_to(series, work.file_version, work.version)
            for (series, extractor), work in corpora.items()
        )

    def repaint(self) -> None:
        for pipeline in PIPELINES.values():
            for extractor in self.extractors(pipeline):
                Shown(self, pipeline, extractor).repaint()

    def confirm(self, works: Iterable[Work]) -> None:
        keys = defaultdict(list)
        for work in works:
            for asset in {file_key(work), final_key(work)}:
                keys[asset].append(work.shard.key)
        for asset in sorted(keys, reverse=True):  # a file before its commit
            for record in self.latest(asset, list(self.faults_of(asset, keys[asset]))).values():
                assert record.asset_materialization
                self._log_event(events.said_again(record.asset_materialization))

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
        if new and name == partitions.NAME:
            self.repaint()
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

    def keep(self, name: str, content: bytes) -> None:
        self.instance.daemon_cursor_storage.set_cursor_values({f"ccrawl/{name}": base64.b64encode(content).decode()})

    def kept(self, name: str) -> bytes:
        return base64.b64decode(
            "".join(self.instance.daemon_cursor_storage.get_cursor_values({f"ccrawl/{name}"}).values())
        )

    def extractors(self, pipeline: Mode) -> list[str]:
        """Those that have any event, whether or not they are installed here."""
        paths = (key.path for key in self.instance.get_asset_keys())
        return sorted(path[1] for path in paths if len(path) == 2 and path[0] == pipeline.file_asset)

    def versions(self, asset: dg.AssetKey, keys: Sequence[str] | None = None) -> dict[str, str]:
        """The latest data version of each partition. No public call reads 100,000 in a second."""
        storage = self.instance.event_log_storage
        tags = storage.get_latest_tags_by_partition(asset, MATERIALIZATION, [VERSION_TAG], _few(keys))
        return {key: values[VERSION_TAG] for key, values in tags.items()}

    def ever_made(self, asset: dg.AssetKey, version: str) -> set[str]:
        """The partitions that have had this version, whatever came later. Dagster filters no event by a tag."""
        storage: Any = self.instance.event_log_storage
        logged, tags = SqlEventLogStorageTable.c, AssetEventTagsTable.c
        query = select(logged.partition).where(
            logged.id == tags.event_id,
            logged.dagster_event_type == MATERIALIZATION.value,
            tags.asset_key == asset.to_string(),
            tags.key == VERSION_TAG,
            (tags.value == version) | tags.value.startswith(f"{version}~", autoescape=True),
        )
        with storage.index_connection() as connection:
            return set(connection.execute(query).scalars())

    def latest(self, asset: dg.AssetKey, keys: Sequence[str]) -> dict[str, dg.EventLogRecord]:
        """The latest materialization of each of these partitions that has one."""
        numbers = self._latest_ids(asset, MATERIALIZATION, keys).values()
        return {record.partition_key or "": record for record in self._fetch(asset, MATERIALIZATION, numbers)}

    def _latest_ids(self, asset: dg.AssetKey, kind: dg.DagsterEventType, keys: Sequence[str] | None) -> dict[str, int]:
        if keys is not None and not keys:
            return {}
        few, wanted = _few(keys), set(keys or ())
        numbers = self.instance.get_latest_storage_id_by_partition(asset, kind, set(few) if few else None)
        return {key: number for key, number in numbers.items() if keys is None or key in wanted}

    def _fetch(self, asset: dg.AssetKey, kind: dg.DagsterEventType, ids: Iterable[int]) -> Iterator[dg.EventLogRecord]:
        fetch = self.instance.fetch_observations if kind == OBSERVATION else self.instance.fetch_materializations
        numbers = sorted(ids)
        for start in range(0, len(numbers), EVENTS_PER_PAGE):
            wanted = dg.AssetRecordsFilter(asset, storage_ids=numbers[start : start + EVENTS_PER_PAGE])
            yield from fetch(wanted, EVENTS_PER_PAGE).records

    def recent(self, asset: dg.AssetKey, limit: int) -> Sequence[dg.EventLogRecord]:
        return self.instance.fetch_materializations(asset, limit).records

    def summaries(self, asset: dg.AssetKey, keys: Sequence[str]) -> dict[str, "Summary"]:
        return {key: summary for key, record in self.latest(asset, keys).items() if (summary := summary_in(record))}


def summary_in(record: dg.EventLogRecord) -> "Summary | None":
    from ccrawl_assets.corpus.summary import Summary

    event = record.asset_materialization
    stored: Any = event.metadata[SUMMARY_ENTRY].value if event and SUMMARY_ENTRY in event.metadata else None
    return Summary.from_json(stored | {"sample": from_readable(stored.get("sample", ""))}) if stored else None


def _few(keys: Sequence[str] | None) -> Sequence[str] | None:
    return keys if keys is not None and len(keys) <= MAX_KEYS_IN_QUERY else None
