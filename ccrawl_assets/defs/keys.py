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
    keys = [
        source_key(ENGINES[extractor].source_kind),
        parquet_key(pipeline, extractor),
        commit_key(pipeline, extractor),
    ]
    return keys if publishes else keys[:2]


def assets_of(pipeline: str) -> set[dg.AssetKey]:
    """Without the source assets, which pipelines share."""
    return {key for extractor in extractors_of(pipeline) for key in chain(pipeline, extractor, True)[1:]}
