"""What a batch of pages adds to a file. Workers make these, so that the writer never handles a row itself."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from ccrawl_assets.corpus.columns import SKIPPED
from ccrawl_assets.corpus.results import NoRow, Result
from ccrawl_assets.corpus.sample import text_hash
from ccrawl_assets.engine.step import Step, shown
from ccrawl_assets.storage.tables import arrow_schema
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.urls import doc_id, url_columns
from ccrawl_assets.warc.capture import Capture

RowFacts = tuple[str, bytes, int, int, str, str]  # doc_id, the text's hash, both lengths, the language, any error


class Rows(NamedTuple):
    number: int
    arrow: bytes  # a serialized batch


class Part(NamedTuple):
    rows: Rows
    skipped: Rows
    facts: list[RowFacts]
    without_row: list[NoRow]

    @property
    def pages(self) -> int:
        return len(self.facts) + len(self.without_row)


class Packer:
    def __init__(self, columns: Sequence[Column], is_live: bool, steps: Sequence[Step]) -> None:
        """A page that `is_live` has a row even without text, unless a filter dropped it. No stage sees that row."""
        self._shown = partial(shown, steps)
        self._schema, self._skipped_schema, self._is_live = arrow_schema(columns), arrow_schema(SKIPPED), is_live
        self._empty_row = {column.name: column.empty for column in columns} | {"markdown": b""}

    def pack(self, pages: Iterable[tuple[Capture, Result]], stamp: str) -> Part:
        rows, skipped, without_row = [], [], []
        for capture, result in pages:
            if not isinstance(result, NoRow):
                rows.append(result)
                continue
            if self._is_live and not result.filtered:
                rows.append(
                    self._empty_row | {"extractor": stamp} | self._shown(url_columns(capture.url) | capture.columns)
                )
            else:
                without_row.append(result)
            if not (result.filtered or capture.columns.get("error")):
                skipped.append(
                    self._shown({"doc_id": doc_id(capture.url), "url": capture.url, "reason": result.reason})
                )
        facts = list(map(_facts, rows))
        return Part(_serialized(rows, self._schema), _serialized(skipped, self._skipped_schema), facts, without_row)


def _facts(row: dict[str, Any]) -> RowFacts:
    lengths = row["html_length"], row["markdown_length"]
    return row["doc_id"], text_hash(row["markdown"]), *lengths, row["language"], row.get("error") or ""


def _serialized(rows: list[dict[str, Any]], schema: pa.Schema) -> Rows:
    if not rows:
        return Rows(0, b"")
    batch = pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))  # one call, and not one for each column
    return Rows(len(rows), batch.serialize().to_pybytes())
