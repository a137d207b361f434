"""A scraper's values over many pages, as Parquet."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.fields.drift import Scraping
from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.runtime import item_schema, type_of
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.urls import doc_id

ROWS_PER_GROUP = 5000
TYPES = {"integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}


def _arrow_type(schema: dict[str, Any]) -> pa.DataType:
    kind = type_of(schema)
    return pa.list_(_arrow_type(item_schema(schema))) if kind == "array" else TYPES.get(kind, pa.string())


def write_values(pages: Iterable[HtmlPage], scraping: Scraping, path: Path) -> None:
    """A table in which most fields are empty throughout never replaces one that has rows."""
    fields = scraping.scraper["schema"]["properties"]
    # A field may itself be called url.
    id_name, url_name = (f"page_{name}" if name in fields else name for name in ("doc_id", "url"))
    schema = pa.schema(
        {id_name: pa.string(), url_name: pa.string()} | {name: _arrow_type(field) for name, field in fields.items()}
    )
    rows: Iterator[dict[str, Any]] = (
        {id_name: doc_id(page.name), url_name: page.name} | scraping.values(page.root()) for page in pages
    )
    draft = path.with_suffix(".draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with pq.ParquetWriter(draft, schema, compression="zstd") as writer:
            while batch := list(islice(rows, ROWS_PER_GROUP)):
                writer.write_table(pa.Table.from_pylist(batch, schema))
        filled = sum(bool(profile.filled) for profile in scraping.profiles.values())
        if 2 * filled < max(len(scraping.scraper["locators"]), 1) and _has_rows(path):
            raise Failure(
                f"Most fields have no value on any of these {scraping.pages:,} pages, so {path} is left as it was. "
                "The pages may be of another site, or the site may have changed. Delete that file to replace it."
            )
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _has_rows(path: Path) -> bool:
    with suppress(OSError, pa.ArrowInvalid):
        return pq.read_metadata(path).num_rows > 0
    return False


def first_rows(path: Path, count: int) -> list[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        return next((batch.to_pylist() for batch in file.iter_batches(count)), [])
