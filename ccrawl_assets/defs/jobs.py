"""The jobs that run a pipeline's assets, and those that add and remove a crawl's partitions."""

from dataclasses import replace
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.crawl.catalog import Catalog
from ccrawl_assets.crawl.shards import crawl_id
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.config import config_class, options_from
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.keys import source_key
from ccrawl_assets.defs.status import crawl_statuses
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.options import Options
from ccrawl_assets.retry import Retry


def pipeline_job(pipeline: str) -> Any:
    return dg.define_asset_job(
        pipeline,
        dg.AssetSelection.groups(pipeline) | dg.AssetSelection.assets(source_key("warc")),
        description=f"Runs {pipeline} on a batch of shards.",
    )


def register_crawl_job(defaults: Options) -> dg.JobDefinition:
    register_config = config_class(
        "RegisterConfig", replace(defaults, shards="all"), ("crawl", "shards", "source", "retries", "timeout")
    )

    @dg.op
    def register(context: dg.OpExecutionContext, config: register_config) -> None:  # type: ignore[valid-type]
        with plain_failures():
            options = options_from(config)
            catalog = Catalog(options.source, options.timeout, Retry(options.retries, Monitor()))
            crawl = catalog.resolve(crawl_id(options.crawl), "warc")
            added = partitions.register(context.instance, catalog.select(crawl, "warc", options.shards, 0))
        context.log.info(f"Registered {added:,} shards of {crawl}.")

    @dg.job(description="Adds a partition for each shard of a crawl, or of a range of it.")
    def register_crawl() -> None:
        register()

    return register_crawl


class RetireConfig(dg.Config):
    crawl: str = pydantic.Field(description="a crawl id such as CC-MAIN-2026-30")
    force: bool = pydantic.Field(False, description="retire it even with shards failed or not yet done")


@dg.op
def retire(context: dg.OpExecutionContext, config: RetireConfig) -> None:
    with plain_failures():
        crawl = crawl_id(config.crawl)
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
