"""Totals from the files themselves, for a repo that ccrawl began or that lost its totals."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from huggingface_hub import RepoFile

from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.errors import UsageError
from ccrawl_assets.hub.client import Client, RemoteFile


def remote_summary(client: Client, entry: RepoFile, revision: str, recipe: Recipe) -> Summary:
    """ccrawl's files record only their pipeline and extractor; the rest of their recipe is taken from `recipe`."""
    try:
        file = pq.ParquetFile(RemoteFile(client, entry, revision))
        if summary := Summary.from_metadata(file.metadata, entry.size):
            return summary
        table = file.read(
            [name for name in ("html_length", "markdown_length", "extractor") if name in file.schema.names]
        )
        html_bytes, markdown_bytes = (pc.sum(table[name]).as_py() or 0 for name in ("html_length", "markdown_length"))
    except (pa.ArrowInvalid, KeyError) as error:
        raise UsageError(f"{entry.path} in {client.repo} is no Markdown corpus file. Name another repo.") from error
    # Before ccrawl had the column, it had one extractor.
    stamps = table["extractor"][:1].to_pylist() if "extractor" in table.column_names else ["h2m@unrecorded"]
    stamp = stamps[0] if stamps else f"{recipe.extractor}@unrecorded"
    pipeline = "refetch" if "final_url" in file.schema.names else "export"
    theirs = replace(recipe, pipeline=pipeline, extractor=stamp.partition("@")[0])
    return Summary(theirs, stamp, len(table), len(table), html_bytes, markdown_bytes, parquet_bytes=entry.size)
