"""The jobs that run a pipeline's assets, and those that add and remove a crawl's partitions."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.datasets.crawl_ids import crawl_id
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.config import config_class, options_from
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import source_key
from ccrawl_assets.defs.resources import Source
from ccrawl_assets.defs.status import crawl_statuses
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.options import Options
from ccrawl_assets.retry import Retry
from ccrawl_assets.runtime.plan import Plan
from ccrawl_assets.runtime.selection import open_datasets, register

REGISTER_OPTIONS = ("crawl", "archives", "name", "shards", "source", "source_kind", "retries", "timeout")


def pipeline_job(pipeline: str) -> Any:
    return dg.define_asset_job(
        pipeline,
        dg.AssetSelection.groups(pipeline) | dg.AssetSelection.assets(source_key("warc")),
        description=f"Runs {pipeline} on a batch of shards.",
    )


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
                added = register(plan, dataset, history, options.shards)
        context.log.info(f"Registered {added:,} shards of {dataset.crawl}.")

    @dg.job(description="Adds a partition for each shard of a crawl or of your own archives, or of a range of them.")
    def register_crawl() -> None:
        register_shards()

    return register_crawl


class RetireConfig(dg.Config):
    crawl: str = pydantic.Field(description="a crawl id such as CC-MAIN-2026-30, or the name of your archives")
    force: bool = pydantic.Field(False, description="retire it even with shards failed or not yet done")


@dg.op
def retire(context: dg.OpExecutionContext, config: RetireConfig) -> None:
    with plain_failures():
        crawl = config.crawl if partitions.keys_of(context.instance, config.crawl) else crawl_id(config.crawl)
    keys = partitions.keys_of(context.instance, crawl)
    statuses = [status for status in crawl_statuses(context.instance) if status.crawl == crawl]
    if keys and not config.force and (not statuses or any(status.pending or status.failed for status in statuses)):
        raise dg.Failure(f"{crawl} has shards that are not done. Finish them, or set force.")
    for key in keys:
        context.instance.delete_dynamic_partition(partitions.NAME, key)
    context.log.info(f"Retired {len(keys):,} partitions of {crawl}. Their history is kept.")


@dg.job(description="Removes a finished crawl's partitions, which slow every backfill. Its history is kept.")
def retire_crawl() -> None:
    retire()
