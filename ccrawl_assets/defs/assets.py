"""The shard assets. They are one step, so a shard is read once and committed while others convert."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from ccrawl_assets.corpus.pipelines import EXPORT, PIPELINES, Mode
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.defs.checks import check_specs
from ccrawl_assets.defs.config import batch_config_class, options_from
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.keys import commit_key, parquet_key, source_key
from ccrawl_assets.defs.partitions import SHARDS, SHARDS_PER_RUN
from ccrawl_assets.defs.resources import Hub, Source
from ccrawl_assets.defs.step import ShardsStep
from ccrawl_assets.options import Options
from ccrawl_assets.support.literal import as_text

SOURCES = {
    "warc": "One archive of a crawl, or of your own: its address, size and ETag. The bytes are streamed.",
    "wet": "The WET file made from the same WARC file, which holds its plain text.",
}


def _specs(pipeline: Mode, offered: Extractors) -> Iterator[dg.AssetSpec]:
    shared: dict[str, Any] = {"group_name": pipeline.name, "skippable": True}
    for engine in offered.engines(pipeline):
        columns = [dg.TableColumn(*column[:3]) for column in Recipe(pipeline, engine.name).built_in_columns]
        yield dg.AssetSpec(
            parquet_key(pipeline, engine.name),
            deps=[source_key(engine.source_kind)],
            description=f"{pipeline.file_description}, by {engine.name}. {as_text(engine.description)}".strip(),
            metadata={"dagster/column_schema": dg.TableSchema(columns)},
            kinds={"parquet", pipeline.file_asset},  # a node shows only the last part of its key
            **shared,
        )
        yield dg.AssetSpec(
            commit_key(pipeline, engine.name),
            deps=[parquet_key(pipeline, engine.name)],
            description=f"The {pipeline.name} by {engine.name} on the Hub. Green is in the repo that was named last.",
            kinds={"huggingface", "_".join(pipeline.commit_asset)},
            **shared,
        )


def shard_assets(defaults: Options, offered: Extractors) -> dg.AssetsDefinition:
    config_class = batch_config_class(defaults)
    specs = {pipeline: list(_specs(pipeline, offered)) for pipeline in PIPELINES.values()}
    sources = [
        dg.AssetSpec(source_key(kind), description=text, group_name=EXPORT.name, skippable=True)
        for kind, text in SOURCES.items()
    ]

    @dg.multi_asset(
        specs=[*sources, *(spec for of_pipeline in specs.values() for spec in of_pipeline)],
        check_specs=[spec for pipeline in specs for spec in check_specs(pipeline, offered)],
        can_subset=True,
        partitions_def=SHARDS,
        backfill_policy=dg.BackfillPolicy.multi_run(SHARDS_PER_RUN),
    )
    def shards(context: dg.AssetExecutionContext, config: config_class, source: Source, hub: Hub) -> Iterator[Any]:  # type: ignore[valid-type]
        keys = config.shard_keys  # type: ignore[attr-defined]
        selected = {*context.selected_asset_keys, *(check.asset_key for check in context.selected_asset_check_keys)}
        for pipeline in [pipeline for pipeline in specs if selected & {s.key for s in specs[pipeline]}] or [EXPORT]:
            step = ShardsStep(context, pipeline, offered, keys, hub, defaults)
            yield from step.events(lambda: source.completing(options_from(config)))

    return shards
