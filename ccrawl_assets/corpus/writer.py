"""Writes one shard's rows, and the list of its pages that gave none. A file appears whole or not at all."""

import contextlib
import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from ccrawl_assets.corpus.calls import Send
from ccrawl_assets.corpus.columns import SKIPPED
from ccrawl_assets.corpus.parts import Part, Rows
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.corpus.sample import Sampler
from ccrawl_assets.corpus.seal import seal
from ccrawl_assets.corpus.summary import MAX_REASONS, Summary
from ccrawl_assets.storage.tables import arrow_schema, parquet_writer
from ccrawl_assets.support.declare import Column

# The Hub's viewer reads a whole row group to show a page of rows.
ROW_GROUP_ROWS = 2000
ROW_GROUP_BYTES = 16 << 20


class _Table:
    """A thread of its own encodes each row group, so the workers are fed meanwhile."""

    def __init__(self, path: Path, columns: Sequence[Column]) -> None:
        self.path, self._schema, self._file = path, arrow_schema(columns), path.open("wb")
        self._writer, self._thread = parquet_writer(self._file, self._schema), ThreadPoolExecutor(1)
        self._batches: list[pa.RecordBatch] = []
        self._rows = self._bytes = 0
        self._encoding: Future[None] = self._thread.submit(lambda: None)

    def add(self, rows: Rows) -> None:
        if self._rows + rows.number > ROW_GROUP_ROWS or self._bytes + len(rows.arrow) > ROW_GROUP_BYTES:
            self._end_group()
        if rows.number:
            self._batches.append(pa.ipc.read_record_batch(rows.arrow, self._schema))
            self._rows, self._bytes = self._rows + rows.number, self._bytes + len(rows.arrow)

    def _end_group(self) -> None:
        self._encoding.result()
        if self._batches:
            self._encoding = self._thread.submit(
                self._writer.write_table, pa.Table.from_batches(self._batches), self._rows
            )
        self._batches, self._rows, self._bytes = [], 0, 0

    def finish(self, footer: dict[str, str]) -> None:
        self._end_group()
        self._encoding.result()
        self._writer.add_key_value_metadata(footer)
        self._writer.close()
        self._file.flush()
        os.fsync(self._file.fileno())

    def discard(self) -> None:
        self._thread.shutdown()
        for close in (self._writer.close, self._file.close):
            with contextlib.suppress(OSError):  # closing writes, and the disk may be full
                close()
        self._writer.is_open = False
        self.path.unlink(missing_ok=True)


class ShardWriter:
    """Writes to `drafts`, a file of rows and one of skipped pages. The caller moves them into place."""

    def __init__(
        self, drafts: tuple[Path, Path], recipe: Recipe, stamp: str, columns: Sequence[Column], send: Send
    ) -> None:
        self.summary = Summary(recipe, stamp, columns=[column.name for column in columns])
        self.path, self.cpu_seconds, self._send = drafts[0], 0.0, send
        self._rows, self._skipped = _Table(drafts[0], columns), _Table(drafts[1], SKIPPED)
        self._sampler = Sampler()

    def add(self, part: Part) -> None:
        summary = self.summary
        self._rows.add(part.rows)
        self._skipped.add(part.skipped)
        summary.pages += part.pages
        summary.rows += len(part.facts)
        for doc_id, text_hash, html_length, markdown_length, language, error in part.facts:
            self._sampler.add(doc_id, text_hash)
            summary.html_bytes += html_length
            summary.markdown_bytes += markdown_length
            summary.languages[language] += 1
            if error:
                summary.errors[error.partition(":")[0]] += 1
        for result in part.without_row:
            self._count(result)

    def _count(self, result: NoRow) -> None:
        summary = self.summary
        if not result.filtered:
            summary.skipped[result.reason] += 1
            return
        is_listed = result.reason in summary.filtered or len(summary.filtered) < MAX_REASONS
        summary.filtered[result.reason if is_listed else "other"] += 1
        if result.language is not None:
            summary.filtered_languages[result.language] += 1

    def finish(self) -> Summary:
        self.summary.sample = self._sampler.encoded()
        self._skipped.finish({})
        self._rows.finish(self.summary.footer())
        self._send(seal, self.path).result()
        self.summary.parquet_bytes = self._rows.path.stat().st_size
        return self.summary

    def discard(self) -> None:
        self._rows.discard()
        self._skipped.discard()
