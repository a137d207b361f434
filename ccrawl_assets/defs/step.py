"""One run's work: a batch of shards through the pipeline, told to Dagster as events."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import dagster as dg

from ccrawl_assets.analysis.checks import CheckedFile, check_file
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.defs import checks, events
from ccrawl_assets.defs.config import options_from
from ccrawl_assets.defs.instance import is_temporary
from ccrawl_assets.defs.keys import chain, commit_key, extractors_of, parquet_key, source_key
from ccrawl_assets.defs.ledger import VERSION_TAG, Ledger, file_key, final_key
from ccrawl_assets.defs.partitions import SHARDS_PER_RUN
from ccrawl_assets.defs.runs import heartbeat, show_as_failed
from ccrawl_assets.defs.triage import triage
from ccrawl_assets.errors import Failure, Fatal, Stopped, UsageError
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.pipeline.batch import run_batch
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.feeds import ArchiveFeed
from ccrawl_assets.pipeline.outcomes import Failed, Outcome, SourceRead, Written
from ccrawl_assets.pipeline.plan import Plan, Work


@dataclass
class Command:
    """The resource through which a command lends its runs its open context and hears what happens."""

    context: Context
    observe: Callable[[Outcome], None]
    error: Exception | None = None


class _RunLog(Monitor):
    def __init__(self, log: dg.DagsterLogManager) -> None:
        super().__init__()
        self._log = log

    def notice(self, message: str) -> None:
        self._log.warning(message)


class Step:
    def __init__(self, run: dg.AssetExecutionContext, config: dg.Config, pipeline: str) -> None:
        self._run, self._config, self._pipeline = run, config, pipeline
        self._ledger = Ledger(run.instance)
        self._command: Command | None = run.resources.command
        self._on_partitions = run.has_partition_key or run.has_partition_key_range
        self._keys: list[str] = list(run.partition_keys if self._on_partitions else config.model_dump()["shard_keys"])
        self._emitted: set[tuple[dg.AssetKey, str | None]] = set()
        self._checked: dict[dg.AssetKey, dict[str, CheckedFile]] = defaultdict(dict)
        self._failures: dict[Work, str] = {}

    def events(self) -> Iterator[Any]:
        if is_temporary(self._run.instance):
            self._run.log.warning("History is in a temporary folder and will be lost. Set DAGSTER_HOME to keep it.")
        try:
            with heartbeat(self._run.instance, self._run.run.run_id):
                yield from self._materialize() if self._run.selected_asset_keys else self._recheck()
        except (Failure, Stopped) as error:
            if self._command:
                self._command.error = error
            raise dg.Failure(str(error) or "Stopped.", allow_retries=False) from None
        if self._failures:
            reasons = {work.label: reason for work, reason in self._failures.items()}
            raise dg.Failure(f"{len(reasons)} failed: {', '.join(reasons)}"[:2000], metadata={"reasons": reasons})

    def _open_context(self, extractors: list[str]) -> Context:
        selected = self._run.selected_asset_keys
        unpublished = [name for name in extractors if commit_key(self._pipeline, name) not in selected]
        options = options_from(self._config, extractor=",".join(extractors) or "raw")
        if len(unpublished) < len(extractors) and not (options.repo and options.push):
            raise UsageError("hub_commit needs `repo` in the configuration. Set it, or leave hub_commit unselected.")
        if len(unpublished) == len(extractors):
            options = replace(options, push=False)
        return Context(Plan(options, self._pipeline, unpublished), _RunLog(self._run.log))

    def _materialize(self) -> Iterator[Any]:
        if not self._keys:
            raise UsageError("No shards are chosen. Launch on partitions; the register_crawl job adds a crawl's.")
        shards, selected = [Shard.from_key(key) for key in self._keys], self._run.selected_asset_keys
        extractors = [
            name for name in extractors_of(self._pipeline) if selected & {*chain(self._pipeline, name, True)[-2:]}
        ]
        context = self._command.context if self._command else self._open_context(extractors)
        works = [context.plan.work(shard, name) for shard in shards for name in extractors]
        if works:
            yield from self._convert(context, works)
        if self._on_partitions or not works:
            yield from self._probe_sources(context, shards, extractors)
        yield from self._check_results(extractors)

    def _convert(self, context: Context, works: list[Work]) -> Iterator[Any]:
        for crawl in {work.shard.crawl for work in works}:
            context.open_repos(crawl)
        sorted_works = triage(self._ledger, context, works)
        with closing(run_batch(context, sorted_works.to_do)) as outcomes:
            for outcome in outcomes:
                yield self._event(outcome, sorted_works.content_failures)
                if self._command:
                    self._command.observe(outcome)
        context.folder.sweep(delete_published=context.plan.deletes_files)
        for work in sorted_works.set_aside:
            self._run.log.warning(f"{work.label} is set aside after failing three runs. Set retry_failed to try it.")
        if self._on_partitions:
            self._run.log.info(f"{len(sorted_works.done)} of {len(works)} were done already.")
            self._failures |= dict.fromkeys(sorted_works.set_aside, "set aside")
            yield from self._repeat_history([work for work in works if work not in self._failures])

    def _event(
        self, outcome: Outcome, earlier_failures: dict[Work, int]
    ) -> dg.AssetMaterialization | dg.AssetObservation:
        if isinstance(outcome, Written | Failed) and outcome.checked:
            self._checked[file_key(outcome.work)][outcome.work.shard.key] = outcome.checked
        if not isinstance(outcome, Failed):
            event = events.materialization(outcome)
            self._emitted.add((event.asset_key, event.partition))
            return event
        work = outcome.work
        self._failures[work] = outcome.reason
        self._run.log.error(f"{work.label}: {outcome.reason}")
        if not self._on_partitions:
            for asset in {file_key(work), final_key(work)}:
                if (asset, work.shard.key) not in self._emitted:
                    show_as_failed(self._run, asset, work.shard.key)
        return events.failure(outcome, earlier_failures.get(work, 0) + outcome.is_content)

    def _repeat_history(self, finished: list[Work]) -> Iterator[dg.AssetMaterialization]:
        """A backfill counts only its own events, so what it skips is said again."""
        unsaid: dict[dg.AssetKey, dict[str, Work]] = defaultdict(dict)
        for work in finished:
            for asset in chain(self._pipeline, work.recipe.extractor, bool(work.repo)):
                if asset in self._run.selected_asset_keys and (asset, work.shard.key) not in self._emitted:
                    unsaid[asset][work.shard.key] = work
        for asset, by_key in unsaid.items():
            earlier = self._ledger.latest(asset, list(by_key))
            for key, work in by_key.items():
                tags = {VERSION_TAG: work.file_version} if asset == file_key(work) else None
                self._emitted.add((asset, key))
                repeated = earlier[key].asset_materialization if key in earlier else None
                yield repeated or dg.AssetMaterialization(asset, "Found already done.", partition=key, tags=tags)

    def _probe_sources(
        self, context: Context, shards: list[Shard], extractors: list[str]
    ) -> Iterator[dg.AssetMaterialization]:
        """For a source asset that is selected without any of its extractors."""
        for kind in ("warc", "wet"):
            is_read = any(source_key(kind) in chain(self._pipeline, name, False) for name in extractors)
            if source_key(kind) not in self._run.selected_asset_keys or is_read:
                continue
            for shard in shards:
                try:
                    read = SourceRead(shard, kind, "index locations", None, "")
                    if not shard.listing:
                        read = ArchiveFeed(shard, kind, context.catalog, context.retry).probe()
                    yield events.materialization(read)
                except Fatal:
                    raise
                except Failure as error:
                    self._failures[context.plan.work(shard, context.plan.extractors[0])] = str(error)

    def _check_results(self, extractors: list[str]) -> Iterator[dg.AssetCheckEvaluation]:
        results = [result for asset, files in self._checked.items() for result in checks.file_results(asset, files)]
        if self._pipeline == "export" and extractors:
            results += checks.cross_results(self._ledger, extractors, self._keys, options_from(self._config))
        selected = {(key.asset_key, key.name) for key in self._run.selected_asset_check_keys}
        return (
            checks.about_latest(self._ledger, result)
            for result in results
            if (result.asset_key, result.check_name) in selected
        )

    def _recheck(self) -> Iterator[dg.AssetCheckEvaluation]:
        """A run of checks alone looks at the chosen shards, or else at the latest ones."""
        assets = {key.asset_key for key in self._run.selected_asset_check_keys}
        extractors = [name for name in extractors_of(self._pipeline) if parquet_key(self._pipeline, name) in assets]
        recent = (record for asset in assets for record in self._ledger.recent(asset, SHARDS_PER_RUN))
        self._keys = self._keys or sorted({record.partition_key for record in recent if record.partition_key})
        plan = self._open_context(extractors).plan
        for work in plan.works([Shard.from_key(key) for key in self._keys]):
            if summary := Summary.read(work.path):
                self._checked[file_key(work)][work.shard.key] = check_file(work.path, summary, plan.options.min_yield)
        return self._check_results(extractors)
