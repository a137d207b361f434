"""The two kinds of corpus: pages as they were archived, and their URLs fetched again."""

from typing import NamedTuple

from ccrawl_assets.support.declare import Column

ARCHIVE = (
    Column("truncated", "bool", "The capture was cut short"),
    Column("warc_filename", "string", "The archive that holds the record"),
    Column("warc_offset", "int64", "Where the record starts; null unless the archive is gzipped by record", True),
    Column("warc_length", "int64", "The record's compressed bytes; null likewise", True),
)
FETCH = (
    Column("final_url", "string", "The address after redirects"),
    Column("ip_address", "string", "The server that answered"),
    Column("fetched_at", "int64", "Unix time in milliseconds"),
    Column("status", "int32", "HTTP status; 0 without a reply"),
    Column("content_type", "string", "The Content-Type header"),
    Column("fetch_duration_ms", "int64", "Time on the network, without waiting for the host's turn"),
    Column("ttfb_ms", "int64", "Time until the last reply's headers"),
    Column("etag", "string", "The ETag header"),
    Column("last_modified", "string", "The Last-Modified header"),
    Column("resp_headers", "string", "The response headers but cookies, as a JSON object"),
    Column("body_length", "int64", "Bytes of the decompressed body"),
    Column("digest", "string", "SHA-1 of the body, in hex"),
    Column("html", "string", "The decoded page with --fetch-only, else empty"),
    Column("error", "string", "Empty for a 2xx reply, else class: cause"),
)


class Mode(NamedTuple):
    name: str  # in recipes, and of the Dagster job and group
    is_live: bool  # every URL then has a row, since a page that is gone is a result too
    columns: tuple[Column, ...]  # that say where a row came from
    folder: str  # the default for --out, in the user's data folder
    file_asset: str
    commit_asset: tuple[str, ...]
    file_description: str


EXPORT = Mode("export", False, ARCHIVE, "markdown", "markdown_parquet", ("hub_commit",), "Parquet file")
REFETCH = Mode(
    "refetch", True, FETCH, "refetch", "refetch_parquet", ("hub_commit", "refetch"), "Parquet file of live pages"
)
PIPELINES = {pipeline.name: pipeline for pipeline in (EXPORT, REFETCH)}
