"""Every column, declared once for Parquet, checks, Dagster, the card and the docs. Releases only append."""

from typing import NamedTuple

from ccrawl_assets.corpus.recipe import Recipe

FORMAT_VERSION = 1


class Column(NamedTuple):
    name: str
    type: str  # as pyarrow spells it
    meaning: str


OPEN_MARKDOWN_V3 = (
    Column("doc_id", "string", "First 16 bytes of the SHA-256 of the URL, in hex"),
    Column("url", "string", "The address as captured"),
    Column("host", "string", "Its host name, in lower case"),
    Column("crawl_date", "string", "Day of the capture, YYYY-MM-DD"),
    Column("warc_record_id", "string", "The record's id, angle brackets included"),
    Column("html_length", "int64", "Bytes of the page"),
    Column("markdown_length", "int64", "Bytes of the Markdown"),
    Column("markdown", "string", "The extracted text"),
    Column("language", "string", "ISO 639-3 code of the prose; empty under 40 characters"),
    Column("language_confidence", "float64", "From 0 to 1"),
    Column("extractor", "string", "The engine, as name@version"),
    Column("simhash", "uint64", "Fingerprint of the Markdown; near duplicates differ in few bits"),
)
PAGE = (
    Column("crawl_id", "string", "The crawl"),
    Column("title", "string", "The page's title element"),
)
ARCHIVE = (
    Column("truncated", "bool", "The capture was cut short"),
    Column("warc_filename", "string", "The archive that holds the record"),
    Column("warc_offset", "int64", "Where the record starts; null unless the archive is gzipped by record"),
    Column("warc_length", "int64", "The record's compressed bytes; null likewise"),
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
TERMS = (
    Column("opt_out", "string", "Which of noai, noindex and tdm the page declares, joined by commas"),
    Column("license", "string", "A declared Creative Commons licence, such as CC-BY-SA-4.0"),
)
SIGNALS = (
    Column("word_count", "int64", "Words; each Chinese or Japanese character counts as one"),
    Column("repeated_line_share", "float64", "Share of lines that repeat an earlier one"),
    Column("link_text_share", "float64", "Share of the text that stands in links"),
    Column("sentence_line_share", "float64", "Share of lines that end a sentence"),
    Column("code_block_count", "int64", "Fenced code blocks"),
    Column("table_count", "int64", "Tables"),
    Column("formula_count", "int64", "Formulas"),
)
SKIPPED = (*OPEN_MARKDOWN_V3[:2], Column("reason", "string", "Why the page gave no row"))


def columns_of(recipe: Recipe) -> tuple[Column, ...]:
    origin = FETCH if recipe.pipeline == "refetch" else ARCHIVE
    return (*OPEN_MARKDOWN_V3, *PAGE, *origin, *TERMS, *(SIGNALS if recipe.signals else ()))
