"""Asset keys. They are part of the interface: users' history refers to them."""

import dagster as dg

from ccrawl_assets.extract.registry import ENGINES

PIPELINES = ("export", "refetch")


def extractors_of(pipeline: str) -> list[str]:
    return [name for name, engine in ENGINES.items() if pipeline == "export" or engine.source_kind == "warc"]


def source_key(kind: str) -> dg.AssetKey:
    return dg.AssetKey(f"{kind}_shard")


def parquet_key(pipeline: str, extractor: str) -> dg.AssetKey:
    return dg.AssetKey(["markdown_parquet" if pipeline == "export" else "refetch_parquet", extractor])


def commit_key(pipeline: str, extractor: str) -> dg.AssetKey:
    return dg.AssetKey(["hub_commit", extractor] if pipeline == "export" else ["hub_commit", "refetch", extractor])


def chain(pipeline: str, extractor: str, publishes: bool) -> list[dg.AssetKey]:
    """The assets that a run of one extractor materializes."""
    keys = [source_key(ENGINES[extractor].source_kind)] if pipeline == "export" else []
    return [*keys, parquet_key(pipeline, extractor), *([commit_key(pipeline, extractor)] if publishes else [])]
