"""One run of the shard assets: the selected assets and partitions as a call of the flow."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import dagster as dg

from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.corpus.folder import OutFolder
from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.defs import events, partitions
from ccrawl_assets.defs.checks import CorpusChecks
from ccrawl_assets.defs.export_run import ExportRun
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.keys import chain, commit_key, file_key, parquet_key, source_key
from ccrawl_assets.defs.resources import Hub
from ccrawl_assets.export.files import settle
from ccrawl_assets.export.outcomes import SourceRead
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.selection import open_datasets
from ccrawl_assets.export.work import Work
from ccrawl_assets.extractors.registry import source_kind_of
from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import Failure, Fatal, UsageError
from ccrawl_assets.support.retry import Retry

BACKFILL_TAG = "dagster/backfill"


class ShardsStep(ExportRun):
    def __init__(
        self,
        run: dg.AssetExecutionContext,
        pipeline: Mode,
        offered: Extractors,
        keys: list[str],
        hub: Hub,
        defaults: Options,
    ) -> None:
        """`keys` counts where the run was not launched on partitions."""
        super().__init__(run.op_execution_context, defaults)
        self._run, self._pipeline, self._offered, self._hub = run, pipeline, offered, hub
        self._on_partitions = run.has_partition_key or run.has_partition_key_range
        self._keys = list(run.partition_keys) if self._on_partitions else keys
        assets = run.selected_asset_keys or {key.asset_key for key in run.selected_asset_check_keys}
        names = (engine.name for engine in offered.engines(pipeline))
        self._extractors = [name for name in names if assets & {*chain(pipeline, name, True)[1:]}]

    def events(self, configured: Callable[[], Options]) -> Iterator[dg.AssetCheckResult]:
        action = self._materialize if self._run.selected_asset_keys else self._recheck
        failure = self.attempt(configured, lambda: action(self._plan(self.options)))
        checks = CorpusChecks(self.history)
        selected = {(key.asset_key, key.name) for key in self._run.selected_asset_check_keys}
        for engine in self._offered.engines(self._pipeline):
            if any(asset == parquet_key(self._pipeline, engine.name) for asset, _ in selected):
                results = checks.results(self._pipeline, engine.name)
                yield from (result for result in results if (result.asset_key, result.check_name) in selected)
        checks.refresh(self._pipeline)
        if failure:
            raise failure

    def _plan(self, options: Options) -> Plan:
        # Dagster gives a backfill's files and commits separate runs where some of its files are made already.
        backfill_id = self._run.run.tags.get(BACKFILL_TAG)
        backfill = self._run.instance.get_backfill(backfill_id) if backfill_id else None
        selected = {*self._run.selected_asset_keys, *((backfill and backfill.asset_selection) or ())}
        unpublished = [name for name in self._extractors if commit_key(self._pipeline, name) not in selected]
        publishes = len(unpublished) < len(self._extractors)
        if publishes and not (options.repo and options.push):
            raise UsageError("hub_commit needs `repo` in the configuration. Set it, or leave hub_commit unselected.")
        typed = ",".join(self._offered[name].typed for name in self._extractors) or "raw"
        account = self._hub.account() if publishes else None
        return Plan(replace(options, extractor=typed, push=publishes), self._pipeline, account, unpublished)

    def _materialize(self, plan: Plan) -> None:
        if not self._keys:
            raise UsageError(
                "No shards are chosen. Launch on partitions, or use the job export_crawl, which needs none."
            )
        if self._extractors:
            done, _, to_do = self.export(plan, self._keys, fails_on_set_aside=self._on_partitions)
            if self._on_partitions:
                self._repeat_history(done + to_do)
        for kind in {"warc", "wet"} - set(map(source_kind_of, self._extractors)):
            if source_key(kind) in self._run.selected_asset_keys and (self._on_partitions or not self._extractors):
                self._probe_sources(plan, kind)

    def _repeat_history(self, works: list[Work]) -> None:
        """A backfill counts only its own events, so what it skips is said again, under the time when it was done."""
        unsaid: dict[dg.AssetKey, dict[str, Work]] = defaultdict(dict)
        for work in works:
            source, *made = chain(self._pipeline, work.engine.name, bool(work.repo))
            assets = {source} if work in self.findings.failures else {source, *made}
            for asset in self._run.selected_asset_keys & assets:
                unsaid[asset][work.shard.key] = work
        run, step = self._run.run, self._run.op_def.name
        for asset, by_key in unsaid.items():
            records = self.history.latest(asset, list(by_key))
            for key, work in by_key.items():
                if key not in records:
                    if work in self.findings.failures:
                        continue  # its source was never read
                    tags = {events.VERSION_TAG: work.file_version} if asset == file_key(work) else None
                    self._run.log_event(dg.AssetMaterialization(asset, None, {events.REPEATED_ENTRY: True}, key, tags))
                elif records[key].run_id != run.run_id:
                    self._run.instance.handle_new_event(events.repeated(records[key].event_log_entry, run, step))

    def _probe_sources(self, plan: Plan, kind: str) -> None:
        """For a source asset that is selected without any of its extractors."""
        problems = []
        with closing(open_datasets(plan, self.history, Retry(plan.options.retries, self))) as datasets:
            for shard in map(datasets.shard, self._keys):
                try:
                    source = shard.dataset.open(shard.name, kind)
                    source.probe()
                    read = SourceRead(shard.key, kind, source.address, source.size, source.etag)
                    self._run.log_event(events.materialization(read))
                except Fatal:
                    raise
                except Failure as error:
                    problems.append(f"{shard.key}: {error}")
        if problems:
            raise Failure(f"{len(problems):,} failed. {' '.join(problems)}"[:2000])

    def _recheck(self, plan: Plan) -> None:
        """A run of checks alone reads the local files of the chosen shards, or else of the latest ones, again."""
        assets = (parquet_key(self._pipeline, name) for name in self._extractors)
        recent = {
            record.partition_key or ""
            for asset in assets
            for record in self.history.recent(asset, partitions.SHARDS_PER_RUN)
        }
        keys = self._keys or sorted(recent & {*self._run.instance.get_dynamic_partitions(partitions.NAME)})
        retry, folder = Retry(plan.options.retries, self), OutFolder(plan.out)
        with closing(open_datasets(plan, self.history, retry)) as datasets:
            for work in plan.works(map(datasets.shard, keys)):
                is_brought = bool(work.out.stored(work.file_name)) and not work.path.exists()
                work.out.fetch(work.file_name, folder.drafts(work.file_name)[0])
                summary = Summary.read(work.path)
                if summary and (checked := check_file(work.path, summary, plan.options.min_yield)).problems:
                    failed = settle(work, checked, work.path, folder)
                    self.history.record(failed)
                    self.observe(failed)
                elif is_brought:
                    work.path.unlink()
