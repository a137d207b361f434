"""A scraper's values over many pages, as Parquet."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.runtime import item_schema, scrape, type_of
from ccrawl_assets.urls import doc_id

ROWS_PER_GROUP = 5000
TYPES = {"integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}


def _arrow_type(schema: dict[str, Any]) -> pa.DataType:
    kind = type_of(schema)
    return pa.list_(_arrow_type(item_schema(schema))) if kind == "array" else TYPES.get(kind, pa.string())


def write_values(pages: Iterable[HtmlPage], scraper: dict[str, Any], path: Path) -> tuple[int, dict[str, float]]:
    """Returns the number of rows, and for each field the share of them that have a value."""
    fields = scraper["schema"]["properties"]
    # A field may itself be called url.
    id_name, url_name = (f"page_{name}" if name in fields else name for name in ("doc_id", "url"))
    schema = pa.schema(
        {id_name: pa.string(), url_name: pa.string()} | {name: _arrow_type(field) for name, field in fields.items()}
    )
    rows: Iterator[dict[str, Any]] = (
        {id_name: doc_id(page.name), url_name: page.name} | scrape(page.root(), scraper) for page in pages
    )
    filled, count, draft = Counter[str](), 0, path.with_suffix(".draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with pq.ParquetWriter(draft, schema, compression="zstd") as writer:
            while batch := list(islice(rows, ROWS_PER_GROUP)):
                writer.write_table(pa.Table.from_pylist(batch, schema))
                filled.update(name for row in batch for name in fields if row[name] not in (None, []))
                count += len(batch)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return count, {name: filled[name] / max(count, 1) for name in fields}
