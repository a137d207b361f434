"""The shard assets. They are one step, so a shard is read once and committed while others convert."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.defs.checks import check_specs
from ccrawl_assets.defs.config import batch_config_class
from ccrawl_assets.defs.keys import PIPELINES, assets_of, commit_key, extractors_of, parquet_key, source_key
from ccrawl_assets.defs.partitions import SHARDS, SHARDS_PER_RUN
from ccrawl_assets.defs.step import Step
from ccrawl_assets.extract.registry import ENGINES
from ccrawl_assets.options import Options

SOURCES = {
    "warc": "One WARC file of a crawl: its address, size and ETag. The bytes are streamed, never stored.",
    "wet": "The WET file made from the same WARC file, which holds Common Crawl's plain text.",
}
FILES = {"export": "One shard as Parquet", "refetch": "One shard's URLs fetched live, as Parquet"}


def _specs(pipeline: str) -> Iterator[dg.AssetSpec]:
    shared: dict[str, Any] = {"group_name": pipeline, "skippable": True}
    if pipeline == "export":
        yield from (dg.AssetSpec(source_key(kind), description=text, **shared) for kind, text in SOURCES.items())
    for name in extractors_of(pipeline):
        columns = [dg.TableColumn(*column) for column in columns_of(Recipe(pipeline, name))]
        yield dg.AssetSpec(
            parquet_key(pipeline, name),
            deps=[source_key(ENGINES[name].source_kind)],
            description=f"{FILES[pipeline]}: {ENGINES[name].description}.",
            metadata={"dagster/column_schema": dg.TableSchema(columns)},
            kinds={"parquet"},
            **shared,
        )
        yield dg.AssetSpec(
            commit_key(pipeline, name),
            deps=[parquet_key(pipeline, name)],
            description="The file committed to a Hugging Face dataset together with its card, and verified there.",
            kinds={"huggingface"},
            **shared,
        )


def shard_assets(defaults: Options) -> dg.AssetsDefinition:
    config_class = batch_config_class(defaults)

    @dg.multi_asset(
        specs=[spec for pipeline in PIPELINES for spec in _specs(pipeline)],
        check_specs=[spec for pipeline in PIPELINES for spec in check_specs(pipeline)],
        can_subset=True,
        partitions_def=SHARDS,
        backfill_policy=dg.BackfillPolicy.multi_run(SHARDS_PER_RUN),
        required_resource_keys={"command"},
    )
    def shards(context: dg.AssetExecutionContext, config: config_class) -> Iterator[Any]:  # type: ignore[valid-type]
        selected = {*context.selected_asset_keys, *(check.asset_key for check in context.selected_asset_check_keys)}
        for pipeline in [pipeline for pipeline in PIPELINES if selected & assets_of(pipeline)] or ["export"]:
            yield from Step(context, config, pipeline).events()

    return shards
