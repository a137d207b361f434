"""The jobs: an export in one launch, those that backfills run, and those that add and remove partitions."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import EXPORT, PIPELINES
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.checks import CorpusChecks
from ccrawl_assets.defs.config import config_class, launchpad_options, options_from, shards_from
from ccrawl_assets.defs.export_run import ExportRun
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import parquet_key, source_key
from ccrawl_assets.defs.resources import Hub, Source
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.selection import open_datasets, register
from ccrawl_assets.options import Options
from ccrawl_assets.sources.crawl_ids import crawl_id
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import parse_spans
from ccrawl_assets.support.units import some_of

REGISTER_OPTIONS = ("crawl", "archives", "name", "shards", "source", "source_kind", "retries", "timeout")
FILLED_IN = ("crawl", "shards", "extractor", "repo")


def pipeline_job(pipeline: str) -> Any:
    return dg.define_asset_job(
        pipeline,
        dg.AssetSelection.groups(pipeline) | dg.AssetSelection.assets(source_key("warc")),
        description=f"Runs {pipeline} on partitions. Backfills and the schedule use it; to begin, use export_crawl.",
    )


def export_crawl_job(defaults: Options) -> dg.JobDefinition:
    defaults = replace(defaults, shards=defaults.shards or ("all" if defaults.archives else "0"))
    names = [*FILLED_IN, "archives", "name", "limit", *launchpad_options(EXPORT)]
    export_config = config_class("ExportConfig", defaults, dict.fromkeys(names))

    @dg.op(name="export_shards")
    def export_shards(context: dg.OpExecutionContext, config: export_config, source: Source, hub: Hub) -> None:  # type: ignore[valid-type]
        run = ExportRun(context, defaults)

        def work() -> None:
            plan = Plan(run.options, EXPORT, hub.account() if run.options.repo and run.options.push else None)
            done, _, to_do = run.export(plan, None, fails_on_set_aside=True)
            context.log.info(f"The files are in {', '.join({work.place for work in done + to_do})}.")

        failure = run.attempt(lambda: source.completing(options_from(config)), work)
        CorpusChecks(run.history, run.options).refresh(EXPORT)
        if failure:
            raise failure

    @dg.job(
        description="Start here: exports shards of a crawl, and publishes them if you name a repo.",
        config={"ops": {export_shards.name: {"config": {name: getattr(defaults, name) for name in FILLED_IN}}}},
    )
    def export_crawl() -> None:
        export_shards()

    return export_crawl


def register_crawl_job(defaults: Options) -> dg.JobDefinition:
    register_config = config_class("RegisterConfig", replace(defaults, shards="all"), REGISTER_OPTIONS)

    @dg.op(name="register")
    def register_shards(context: dg.OpExecutionContext, config: register_config, source: Source) -> None:  # type: ignore[valid-type]
        history = History(context.instance, context.log_event)
        with plain_failures():
            options = source.completing(options_from(config))
            plan = Plan(replace(options, extractor="wet" if options.source_kind.lower() == "wet" else "raw"), EXPORT)
            with closing(open_datasets(plan, history, Retry(options.retries, Monitor()))) as datasets:
                dataset = datasets.newest(plan.crawl, plan.kinds[0])
                added = register(plan, dataset.select(plan.kinds[0], options.shards), history)
        context.log.info(f"Registered {added:,} shards of {dataset.crawl}.")

    @dg.job(description="Adds a partition for each shard of a crawl or of your own archives, or of a range of them.")
    def register_crawl() -> None:
        register_shards()

    return register_crawl


class RetireConfig(dg.Config):
    crawl: str = pydantic.Field(description="a crawl id such as CC-MAIN-2026-30, or the name of your archives")
    shards: Any = pydantic.Field("all", description="N, N-M, a comma list of those, or all")
    force: bool = pydantic.Field(False, description="retire them even if some have failed or are not done")


def retire_crawl_job(defaults: Options) -> dg.JobDefinition:
    @dg.op
    def retire(context: dg.OpExecutionContext, config: RetireConfig) -> None:
        history = History(context.instance)
        with plain_failures():
            crawl, keys = _chosen(context.instance, config)
            if not config.force and (unfinished := _unfinished(history, keys)):
                raise UsageError(
                    f"{len(unfinished):,} of these shards have failed or are not done: {some_of(unfinished)}. "
                    "Finish them, leave them out of `shards`, or set `force`."
                )
        for key in keys:
            context.instance.delete_dynamic_partition(partitions.NAME, key)
        for pipeline in PIPELINES.values():
            CorpusChecks(history, defaults).refresh(pipeline)
        context.log.info(f"Retired {len(keys):,} partitions of {crawl}. Their history is kept.")

    @dg.job(
        description="Removes the partitions of a finished crawl or range, which slow every backfill. History is kept.",
        config={"ops": {"retire": {"config": {"crawl": "", "shards": "all"}}}},
    )
    def retire_crawl() -> None:
        retire()

    return retire_crawl


def _chosen(instance: dg.DagsterInstance, config: RetireConfig) -> tuple[str, list[str]]:
    known = sorted({key.partition("/")[0] for key in instance.get_dynamic_partitions(partitions.NAME)})
    try:
        crawl = config.crawl if config.crawl in known else crawl_id(config.crawl)
    except UsageError:
        crawl = config.crawl
    if crawl not in known:
        raise UsageError(
            f"No partition is of the crawl {config.crawl!r}. Those of these are registered: {some_of(known) or 'none'}."
        )
    keys, typed = partitions.keys_of(instance, crawl), shards_from(config.shards)
    if spans := parse_spans(typed):
        numbered = {key: int(name) for key in keys if (name := key.partition("/")[2]).isdecimal()}
        if not (keys := [key for key, number in numbered.items() if any(number in span for span in spans)]):
            raise UsageError(f"No partition of {crawl} has a number in {typed}.")
    return crawl, keys


def _unfinished(history: History, keys: list[str]) -> list[str]:
    """A shard is finished when some extractor has done it, and none has failed on it."""
    used = [(pipeline, name) for pipeline in PIPELINES.values() for name in history.extractors(pipeline)]
    done = set[str]().union(*(history.written(parquet_key(*extractor)) for extractor in used))
    failed = set[str]().union(*(history.faults(*extractor) for extractor in used))
    return [key for key in keys if key in failed or key not in done]
