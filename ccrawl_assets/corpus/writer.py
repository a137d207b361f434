"""Writes one shard's rows, and the list of its pages that gave none. A file appears whole or not at all."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus.columns import SKIPPED
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.results import NoRow, Result
from ccrawl_assets.corpus.sample import Sampler
from ccrawl_assets.corpus.seal import seal
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.declare import Column
from ccrawl_assets.urls import doc_id, url_columns
from ccrawl_assets.warc.capture import Capture

# The Hub's viewer reads a whole row group to show a page of rows.
ROW_GROUP_ROWS = 2000
ROW_GROUP_BYTES = 16 << 20
REPETITIVE_COLUMNS = ["host", "crawl_date", "language", "extractor", "crawl_id", "warc_filename", "opt_out", "license"]
MAX_REASONS = 100  # a stage could make one up for every page, and the footer and the totals hold them all


def arrow_schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(name, pa.type_for_alias(kind) if isinstance(kind, str) else kind) for name, kind, *_ in columns])


class _Table:
    def __init__(self, path: Path, columns: Sequence[Column]) -> None:
        self.path, self._schema = path, arrow_schema(columns)
        self._rows: list[dict[str, Any]] = []
        self._bytes = 0
        self._file = path.open("wb")
        self._writer = pq.ParquetWriter(
            self._file,
            self._schema,
            compression="zstd",
            compression_level=3,
            use_dictionary=REPETITIVE_COLUMNS,
            write_statistics=[name for name in self._schema.names if name not in ("markdown", "html")],
            write_page_index=True,
        )

    def add(self, row: dict[str, Any], size: int) -> None:
        self._rows.append(row)
        self._bytes += size
        if len(self._rows) >= ROW_GROUP_ROWS or self._bytes >= ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._writer.write_table(pa.Table.from_pylist(self._rows, self._schema))
        self._rows, self._bytes = [], 0

    def finish(self, footer: dict[str, str]) -> None:
        self._flush()
        self._writer.add_key_value_metadata(footer)
        self._writer.close()
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()

    def discard(self) -> None:
        for opened in (self._writer, self._file):
            with contextlib.suppress(OSError):  # closing writes, and the disk may be full
                opened.close()
        self.path.unlink(missing_ok=True)


class ShardWriter:
    """Writes to `draft` and `skipped_draft`; the caller moves them into place once they pass their checks."""

    def __init__(self, draft: Path, skipped_draft: Path, recipe: Recipe, stamp: str, columns: Sequence[Column]) -> None:
        self.summary = Summary(recipe, stamp, columns=[column.name for column in columns])
        self.path, self.cpu_seconds = draft, 0.0
        self._empty_row = {column.name: column.empty for column in columns} | {"markdown": b"", "extractor": stamp}
        self._rows, self._skipped = _Table(draft, columns), _Table(skipped_draft, SKIPPED)
        self._sampler = Sampler()

    def add(self, capture: Capture, result: Result) -> None:
        summary = self.summary
        summary.pages += 1
        if not isinstance(result, NoRow):
            self._add_row(result)
        elif result.filtered:
            is_listed = result.reason in summary.filtered or len(summary.filtered) < MAX_REASONS
            summary.filtered[result.reason if is_listed else "other"] += 1
            if result.language is not None:
                summary.filtered_languages[result.language] += 1
        elif summary.recipe.pipeline.is_live:
            self._add_row(self._empty_row | url_columns(capture.url) | capture.columns)
            if not capture.columns["error"]:
                self._list_skipped(capture.url, result.reason)
        else:
            summary.skipped[result.reason] += 1
            self._list_skipped(capture.url, result.reason)

    def _list_skipped(self, url: str, reason: str) -> None:
        self._skipped.add({"doc_id": doc_id(url), "url": url, "reason": reason}, len(url))

    def _add_row(self, row: dict[str, Any]) -> None:
        summary = self.summary
        self._rows.add(row, row["markdown_length"] + len(row.get("html", "")))
        self._sampler.add(row["doc_id"], row["markdown"])
        summary.rows += 1
        summary.html_bytes += row["html_length"]
        summary.markdown_bytes += row["markdown_length"]
        summary.languages[row["language"]] += 1
        if row.get("error"):
            summary.errors[row["error"].partition(":")[0]] += 1

    def finish(self) -> Summary:
        self.summary.sample = self._sampler.encoded()
        self._skipped.finish({})
        self._rows.finish(self.summary.footer())
        seal(self.path)
        self.summary.parquet_bytes = self._rows.path.stat().st_size
        return self.summary

    def discard(self) -> None:
        self._rows.discard()
        self._skipped.discard()
