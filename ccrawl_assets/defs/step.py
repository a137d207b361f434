"""One run's work: the selected assets and partitions as a call of the flow."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import dagster as dg

from ccrawl_assets import pipeline as flow
from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.corpus.pipelines import Pipeline
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.defs import events, partitions
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.findings import Findings
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.instance import is_temporary
from ccrawl_assets.defs.keys import chain, commit_key, file_key, parquet_key, source_key
from ccrawl_assets.defs.resources import Hub
from ccrawl_assets.defs.runs import heartbeat, show_as_failed
from ccrawl_assets.errors import Failure, Fatal, Stopped, UsageError
from ccrawl_assets.extractors.registry import source_kind_of
from ccrawl_assets.options import Options
from ccrawl_assets.retry import Retry
from ccrawl_assets.runtime.outcomes import Failed, Observer, Outcome, SourceRead
from ccrawl_assets.runtime.plan import Plan
from ccrawl_assets.runtime.selection import open_datasets
from ccrawl_assets.runtime.work import Work


class Step(Observer):
    def __init__(
        self, run: dg.AssetExecutionContext, pipeline: Pipeline, offered: Extractors, keys: list[str], hub: Hub
    ) -> None:
        """`keys` counts where the run was not launched on partitions."""
        super().__init__()
        self._run, self._pipeline, self._offered, self._hub = run, pipeline, offered, hub
        self._history, self._findings = History(run.instance, run.log_event), Findings()
        self._on_partitions = run.has_partition_key or run.has_partition_key_range
        self._keys = list(run.partition_keys) if self._on_partitions else keys
        assets = run.selected_asset_keys or {key.asset_key for key in run.selected_asset_check_keys}
        names = (engine.name for engine in offered.engines(pipeline))
        self._extractors = [name for name in names if assets & {*chain(pipeline, name, True)[1:]}]

    def notice(self, message: str) -> None:
        self._run.log.warning(message)

    def observe(self, outcome: Outcome) -> None:
        self._findings.add(outcome)
        if isinstance(outcome, Failed):
            self._run.log.error(f"{outcome.work.label}: {outcome.reason}")

    def events(self, options: Options) -> Iterator[Any]:
        if is_temporary(self._run.instance):
            self.notice("History is in a temporary folder and will be lost. Set DAGSTER_HOME to keep it.")
        try:
            with heartbeat(self._run.instance, self._run.run.run_id):
                plan = self._plan(options)
                self._materialize(plan) if self._run.selected_asset_keys else self._recheck(plan)
        except (Failure, Stopped) as error:
            raise dg.Failure(str(error) or "Stopped.", allow_retries=False) from None
        finally:
            if not self._on_partitions:
                show_as_failed(self._run.op_execution_context, self._findings.failed_partitions())
        selected = {(key.asset_key, key.name) for key in self._run.selected_asset_check_keys}
        results = self._findings.check_results(self._history, self._pipeline, self._extractors, self._keys, options)
        yield from (result for result in results if (result.asset_key, result.check_name) in selected)
        if self._findings.failures:
            raise self._findings.failure()

    def _plan(self, options: Options) -> Plan:
        selected = self._run.selected_asset_keys
        unpublished = [name for name in self._extractors if commit_key(self._pipeline, name) not in selected]
        publishes = len(unpublished) < len(self._extractors)
        if publishes and not (options.repo and options.push):
            raise UsageError("hub_commit needs `repo` in the configuration. Set it, or leave hub_commit unselected.")
        typed = ",".join(self._offered[name].typed for name in self._extractors) or "raw"
        account = self._hub.account() if publishes else None
        return Plan(replace(options, extractor=typed, push=publishes), self._pipeline, account, unpublished)

    def _materialize(self, plan: Plan) -> None:
        if not self._keys:
            raise UsageError("No shards are chosen. Launch on partitions; the register_crawl job adds a crawl's.")
        if self._extractors:
            done, set_aside, to_do = flow.run(plan, self._history, self, self._keys)
            for work in set_aside:
                self.notice(f"{work.label} is set aside after failing three runs. Set retry_failed to try it.")
            if self._on_partitions:
                self._run.log.info(f"{len(done)} of {len(done + set_aside + to_do)} were done already.")
                self._findings.failures |= dict.fromkeys(set_aside, "It is set aside.")
                self._repeat_history([work for work in done + to_do if work not in self._findings.failures])
        for kind in {"warc", "wet"} - set(map(source_kind_of, self._extractors)):
            if source_key(kind) in self._run.selected_asset_keys and (self._on_partitions or not self._extractors):
                self._probe_sources(plan, kind)

    def _repeat_history(self, finished: list[Work]) -> None:
        """A backfill counts only its own events, so what it skips is said again."""
        unsaid: dict[dg.AssetKey, dict[str, Work]] = defaultdict(dict)
        for work in finished:
            for asset in chain(self._pipeline, work.engine.name, bool(work.repo)):
                if (
                    asset in self._run.selected_asset_keys
                    and (asset, work.shard.key) not in self._findings.materialized
                ):
                    unsaid[asset][work.shard.key] = work
        for asset, by_key in unsaid.items():
            records = self._history.latest(asset, list(by_key))
            for key, work in by_key.items():
                tags = {events.VERSION_TAG: work.file_version} if asset == file_key(work) else None
                earlier = records[key].asset_materialization if key in records else None
                self._run.log_event(
                    events.repeated(earlier or dg.AssetMaterialization(asset, partition=key, tags=tags))
                )

    def _probe_sources(self, plan: Plan, kind: str) -> None:
        """For a source asset that is selected without any of its extractors."""
        with closing(open_datasets(plan, self._history, Retry(plan.options.retries, self))) as datasets:
            for shard in map(datasets.shard, self._keys):
                try:
                    source = shard.dataset.open(shard.name, kind)
                    source.probe()
                    self._history.record(SourceRead(shard.key, kind, source.address, source.size, source.etag))
                except Fatal:
                    raise
                except Failure as error:
                    self._findings.failures[plan.work(shard, plan.extractors[0])] = str(error)

    def _recheck(self, plan: Plan) -> None:
        """A run of checks alone looks at the chosen shards, or else at the latest ones."""
        assets = (parquet_key(self._pipeline, name) for name in self._extractors)
        recent = {
            record.partition_key or ""
            for asset in assets
            for record in self._history.recent(asset, partitions.SHARDS_PER_RUN)
        }
        self._keys = self._keys or sorted(recent & {*self._run.instance.get_dynamic_partitions(partitions.NAME)})
        with closing(open_datasets(plan, self._history, Retry(plan.options.retries, self))) as datasets:
            for work in plan.works(map(datasets.shard, self._keys)):
                if summary := Summary.read(work.path):
                    checked = check_file(work.path, summary, plan.options.min_yield)
                    self._findings.checked[file_key(work)][work.shard.key] = checked
