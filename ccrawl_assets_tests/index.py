"""Writes a columnar index with the layout, the columns and the order of Common Crawl's."""

import gzip
import re
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from warcio import ArchiveIterator

from ccrawl_assets.demo.crawl import write_manifest

HOST_PARTS = ["tld", "2nd_last_part", "3rd_last_part", "4th_last_part", "5th_last_part"]
HOST_NAMES = ["registry_suffix", "registered_domain", "private_suffix", "private_domain", "name_reversed"]
CONTENT = ["digest", "mime_type", "mime_detected", "charset", "languages", "truncated"]
SCHEMA = pa.schema(
    dict.fromkeys(["url_surtkey", "url", "url_host_name"], pa.string())
    | {f"url_host_{name}": pa.string() for name in HOST_PARTS + HOST_NAMES}
    | {"url_protocol": pa.string(), "url_port": pa.int32(), "url_path": pa.string(), "url_query": pa.string()}
    | {"fetch_time": pa.timestamp("ms"), "fetch_status": pa.int16(), "fetch_redirect": pa.string()}
    | {f"content_{name}": pa.string() for name in CONTENT}
    | {"warc_filename": pa.string(), "warc_record_offset": pa.int32(), "warc_record_length": pa.int32()}
    | {"warc_segment": pa.string()}
)


def entry(url: str, filename: str, offset: int, length: int, **columns: Any) -> dict[str, Any]:
    parts = urlsplit(url)
    host, port = parts.hostname or "", f":{parts.port}" * bool(parts.port)
    labels, key = host.split(".")[::-1], ",".join(re.sub(r"^www\d*\.", "", host).split(".")[::-1])
    return {
        "url_surtkey": f"{key}{port}){parts.path or '/'}{f'?{parts.query}' * bool(parts.query)}".lower(),
        "url": url,
        "url_host_name": host,
        **{f"url_host_{name}": label for name, label in zip(HOST_PARTS, labels, strict=False)},
        "url_host_registered_domain": ".".join(labels[1::-1]),
        "url_path": parts.path,
        "fetch_status": 200,
        "content_mime_type": "text/html",
        "content_mime_detected": "text/html",
        "warc_filename": filename,
        "warc_record_offset": offset,
        "warc_record_length": length,
    } | columns


def entries_of(root: Path, crawl: str) -> Iterator[dict[str, Any]]:
    """For the crawl's own shards. Every page counts as English."""
    for path in gzip.decompress((root / f"crawl-data/{crawl}/warc.paths.gz").read_bytes()).decode().split():
        with (root / path).open("rb") as file:
            for record in (records := ArchiveIterator(file)):
                url, kind = (record.rec_headers[f"WARC-{name}"] for name in ("Target-URI", "Identified-Payload-Type"))
                place = path, records.get_record_offset(), records.get_record_length()
                yield entry(url, *place, content_mime_detected=kind, content_languages="eng")


def write_index(root: Path, crawl: str, files: Iterable[tuple[str, pa.Table]], **settings: Any) -> list[Path]:
    """Each file is a subset's name and its rows. `settings` are those of pyarrow's writer."""
    paths = []
    for number, (subset, rows) in enumerate(files):
        name = f"part-{number:05d}-{uuid.uuid5(uuid.NAMESPACE_URL, crawl)}.c000.gz.parquet"
        paths.append(f"cc-index/table/cc-main/warc/crawl={crawl}/subset={subset}/{name}")
        (root / paths[-1]).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(rows, root / paths[-1], **{"compression": "gzip", "store_schema": False} | settings)
    write_manifest(root, crawl, "cc-index-table", paths)
    return [root / path for path in paths]


def in_files(entries: Iterable[dict[str, Any]], count: int = 2) -> list[tuple[str, pa.Table]]:
    rows = pa.Table.from_pylist(list(entries), SCHEMA).sort_by("url_surtkey")
    size = -(-len(rows) // count)
    return [("warc", rows[start : start + size]) for start in range(0, len(rows), size)]
