"""Fetches as captures, fresh from the network or read back from a --fetch-only file."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from ccrawl_assets.corpus.pipelines import FETCH
from ccrawl_assets.warc.capture import HTML, TERMS_HEADERS, Capture, is_html_type, says_nothing
from ccrawl_assets.warc.payload import sniffed_type

if TYPE_CHECKING:
    from ccrawl_assets.refetch.fetcher import Fetch

FROM_THE_ARCHIVE = ("crawl_date", "warc_record_id")
STORED = (*FROM_THE_ARCHIVE, "crawl_id", "html_length", *(column.name for column in FETCH))


def _headers(all_headers: dict[str, str], content_type: str) -> dict[str, str]:
    return {name: all_headers[name] for name in TERMS_HEADERS if name in all_headers} | {"content-type": content_type}


def live_capture(url: str, archived: dict[str, Any], fetch: "Fetch") -> Capture:
    reply, content_type = fetch.reply, fetch.reply.header("content-type")
    digest = "" if fetch.error else hashlib.sha1(reply.body, usedforsecurity=False).hexdigest()
    columns = archived | {
        "final_url": fetch.final_url,
        "ip_address": reply.address,
        "fetched_at": int(fetch.at * 1000),
        "status": reply.status,
        "content_type": content_type,
        "fetch_duration_ms": round(fetch.seconds * 1000),
        "ttfb_ms": round(reply.first_byte_seconds * 1000),
        "etag": reply.header("etag"),
        "last_modified": reply.header("last-modified"),
        "resp_headers": json.dumps(reply.headers) if reply.headers else "",
        "body_length": len(reply.body),
        "digest": digest,
        "error": str(fetch.error or ""),
    }
    is_page = is_html_type(content_type) or not content_type
    is_page = is_page or (says_nothing(content_type) and sniffed_type(Capture(url, reply.body)) == HTML)
    refusal = "not_fetched" if fetch.error else "" if is_page else "not_html"
    columns["html_length"] = 0 if refusal else len(reply.body)
    headers = _headers(reply.headers or {}, content_type)
    return Capture(
        url, b"" if refusal else reply.body, headers, fetch.final_url, digest=digest, refusal=refusal, columns=columns
    )


def stored_captures(path: Path) -> Iterator[Capture]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(32, columns=["url", *STORED]):
            for row in batch.to_pylist():
                url, html = row.pop("url"), row.pop("html")
                # The text was decoded before it was stored.
                headers = _headers(json.loads(row["resp_headers"] or "{}"), "text/html; charset=utf-8")
                refusal = "not_fetched" if row["error"] else "" if html else "not_html"
                yield Capture(
                    url, html.encode(), headers, row["final_url"], digest=row["digest"], refusal=refusal, columns=row
                )
