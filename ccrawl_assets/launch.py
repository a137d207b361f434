"""Runs a command's selection as Dagster runs in this process, on the instance that the UI uses."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import dagster as dg

from ccrawl_assets.crawl.locations import LocationReader
from ccrawl_assets.crawl.parts import store_parts
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.config import run_config
from ccrawl_assets.defs.keys import chain
from ccrawl_assets.defs.ledger import Ledger
from ccrawl_assets.defs.runs import fail_dead_runs, process_tags
from ccrawl_assets.defs.step import Command
from ccrawl_assets.defs.triage import Triage, triage
from ccrawl_assets.errors import Failure, Stopped, UsageError
from ccrawl_assets.options import Options
from ccrawl_assets.pipeline.batch import files_first
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.folder import finished_file
from ccrawl_assets.pipeline.outcomes import Failed, Outcome
from ccrawl_assets.pipeline.plan import Work

LATEST_TAG, CRAWL_TAG = "ccrawl/latest", "ccrawl/crawl"
MIN_SHARDS_PER_RUN = 500  # a run ends in a commit and a moment with few shards in flight
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Launcher:
    def __init__(self, instance: dg.DagsterInstance, context: Context) -> None:
        self._instance, self._context, self._plan = instance, context, context.plan
        self._ledger = Ledger(instance)
        fail_dead_runs(instance)

    def prepare(self) -> Triage:
        """Settles the crawl, opens the repos, registers the shards and finds what is left to do."""
        context, plan = self._context, self._plan
        parts = self._location_parts() if plan.options.locations else []
        if "{crawl}" not in plan.options.repo:
            context.open_repos("")
        result = self._triage_parts(parts) if parts else self._triage_shards()
        self._look_at_local_files(result)
        return result

    def _location_parts(self) -> list[Shard]:
        options, notice = self._plan.options, self._context.monitor.notice
        reader = LocationReader(options.locations, "" if self._plan.crawl == "latest" else self._plan.crawl)
        parts = store_parts(reader, options.part_size)
        if not parts:
            raise UsageError(
                f"{options.locations} holds no usable location. {next(iter(reader.bad_examples), '')}".strip()
            )
        for example in reader.bad_examples:
            notice(f"left out {example}")
        if reader.bad_count:
            notice(f"{reader.bad_count} bad lines in the locations were left out")
        return parts[: options.limit or None]

    def _triage_parts(self, parts: list[Shard]) -> Triage:
        for crawl in {part.crawl for part in parts}:
            self._context.open_repos(crawl)
        partitions.register(self._instance, parts)
        return triage(self._ledger, self._context, self._plan.works(parts))

    def _triage_shards(self) -> Triage:
        context, plan = self._context, self._plan
        result = self._unfinished_latest() if plan.crawl == "latest" else None
        if result is None:
            result = self._triage_crawl(context.catalog.resolve(plan.crawl, plan.kinds[0]))
        if result.to_do:
            partitions.register_crawl(self._instance, context.catalog, result.to_do[0].shard.crawl, plan.kinds[0])
        return result

    def _triage_crawl(self, crawl: str) -> Triage:
        context, options = self._context, self._plan.options
        shards = context.catalog.select(crawl, self._plan.kinds[0], options.shards, options.limit)
        context.open_repos(crawl)
        return triage(self._ledger, context, self._plan.works(shards))

    def _command_name(self) -> str:
        options = self._plan.options
        works = self._plan.works([Shard("latest", 0)])
        identity = [options.source, options.shards, options.limit, *((w.commit_version, str(w.path)) for w in works)]
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]

    def _unfinished_latest(self) -> Triage | None:
        runs = self._instance.get_runs(dg.RunsFilter(tags={LATEST_TAG: self._command_name()}), limit=1)
        if not runs or self._plan.options.overwrite:
            return None
        crawl = runs[0].tags[CRAWL_TAG]
        result = self._triage_crawl(crawl)
        # Files that were finished and then moved away do not make the command unfinished.
        if len(self._ledger.recorded(result.to_do)) == len(result.to_do):
            return None
        self._context.monitor.notice(f"resuming {crawl}, which this command left unfinished; --crawl chooses another")
        return result

    def _look_at_local_files(self, result: Triage) -> None:
        """Refuses another recipe before any work, and notices an upgrade."""
        present = {path.name for path in self._context.folder.path.iterdir()}
        for work in [] if self._plan.options.overwrite else result.done[: len(self._plan.extractors)] + result.to_do:
            if work.path.name in present and (summary := finished_file(work.path, work.recipe)):
                self._context.notice_upgrade(summary.extractor, work.recipe.extractor, work.shard.crawl)

    def run(self, works: list[Work], observe: Callable[[Outcome], None]) -> None:
        """Raises only what stops the whole command; a failed shard goes to `observe`."""
        options = self._plan.options
        by_shard = [list(group) for _, group in groupby(files_first(works), lambda work: work.shard)]
        size = -(-MIN_SHARDS_PER_RUN // options.commit_batch) * options.commit_batch
        for start in range(0, len(by_shard), size):
            self._run_batch([work for group in by_shard[start : start + size] for work in group], observe)
        self._context.folder.sweep(delete_published=self._plan.deletes_files)

    def _run_batch(self, works: list[Work], observe: Callable[[Outcome], None]) -> None:
        plan, failures = self._plan, []

        def note(outcome: Outcome) -> None:
            failures.append(isinstance(outcome, Failed))
            observe(outcome)

        command = Command(self._context, note)
        keys = list(dict.fromkeys(work.shard.key for work in works))
        assets = {
            key
            for name in {work.recipe.extractor for work in works}
            for key in chain(plan.pipeline, name, plan.publishes)
        }
        tags = process_tags() | {CRAWL_TAG: works[0].shard.crawl, "dagster/max_retries": "0"}
        if plan.crawl == "latest" and not plan.options.locations:
            tags[LATEST_TAG] = self._command_name()
        job = build_definitions(Options(), command).resolve_job_def(plan.pipeline)
        result = job.execute_in_process(
            # Listed keys rather than a range: a ranged run loads all 100,000 keys nine times, and cannot have gaps.
            run_config=run_config(replace(plan.options, out=str(plan.out)), keys) | QUIET,
            instance=self._instance,
            asset_selection=sorted(assets),
            tags=tags,
            raise_on_error=False,
        )
        if command.error:
            raise command.error
        if not result.success:
            _raise_unexpected(result, any(failures))


def _raise_unexpected(result: dg.ExecuteInProcessResult, shards_failed: bool) -> None:
    errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
    if not errors or not errors[0] or "Interrupt" in (errors[0].cls_name or ""):
        raise Stopped
    if not (shards_failed and errors[0].cls_name == "Failure"):
        cause = (errors[0].cause or errors[0]).message.strip().splitlines()[0]
        raise Failure(f"{cause} (`ccrawl-assets ui` shows the details, under run {result.run_id[:8]}).")
