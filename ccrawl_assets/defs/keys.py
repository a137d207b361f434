"""Asset keys. They are part of the interface: users' history refers to them."""

import dagster as dg

from ccrawl_assets.corpus.pipelines import PIPELINES, Mode
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.export.work import Work
from ccrawl_assets.extractors.registry import source_kind_of

REFINE = "refine"
SOURCE_KEYS = {dg.AssetKey("warc_shard"), dg.AssetKey("wet_shard")}


def source_key(kind: str) -> dg.AssetKey:
    return dg.AssetKey(f"{kind}_shard")


def parquet_key(pipeline: Mode, extractor: str) -> dg.AssetKey:
    return dg.AssetKey([pipeline.file_asset, extractor])


def commit_key(pipeline: Mode, extractor: str) -> dg.AssetKey:
    return dg.AssetKey([*pipeline.commit_asset, extractor])


def refine_key(asset: str) -> dg.AssetKey:
    return dg.AssetKey([REFINE, asset])


def file_key(work: Work) -> dg.AssetKey:
    return parquet_key(work.recipe.pipeline, work.recipe.extractor)


def final_key(work: Work) -> dg.AssetKey:
    return commit_key(work.recipe.pipeline, work.recipe.extractor) if work.repo else file_key(work)


def failed_keys(failed: Failed) -> set[dg.AssetKey]:
    return {final_key(failed.work)} | (set() if failed.is_written else {file_key(failed.work)})


def chain(pipeline: Mode, extractor: str, publishes: bool) -> list[dg.AssetKey]:
    """The assets that a run of one extractor materializes."""
    keys = [source_key(source_kind_of(extractor)), parquet_key(pipeline, extractor), commit_key(pipeline, extractor)]
    return keys if publishes else keys[:2]


def is_shard_asset(key: dg.AssetKey) -> bool:
    """For any extractor. Other projects may share the instance."""
    return any(
        key == make(pipeline, key.path[-1]) for make in (parquet_key, commit_key) for pipeline in PIPELINES.values()
    )
