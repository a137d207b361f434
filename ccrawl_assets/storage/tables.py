"""What the steps and their workers do with Arrow tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ccrawl_assets.storage.column_types import plain
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.urls import doc_id

REPETITIVE_COLUMNS = ["host", "crawl_date", "language", "extractor", "crawl_id", "warc_filename", "opt_out", "license"]
BATCH_BYTES, BATCH_ROWS = 4 << 20, 4096
# As FineWeb and datatrove call the columns that the steps read.
OTHER_NAMES = {"doc_id": "id", "crawl_date": "date", "crawl_id": "dump", "language_confidence": "language_score"}


def arrow_schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(name, pa.type_for_alias(kind) if isinstance(kind, str) else kind) for name, kind, *_ in columns])


def names_of(schema: pa.Schema, name: str) -> list[str]:
    """Ours first. Another tool's name counts only for a column of a fitting type."""
    other, types = OTHER_NAMES.get(name, ""), pa.types
    kinds = (
        (types.is_floating, types.is_integer)
        if "confidence" in name
        else (types.is_string, types.is_integer, types.is_temporal)
    )
    fits = other in schema.names and any(test(schema.field(other).type) for test in kinds)
    return [name] * (name in schema.names) + [other] * fits


def has(schema: pa.Schema, name: str) -> bool:
    return bool(names_of(schema, name))


def values(table: pa.Table, name: str, kind: pa.DataType) -> pa.ChunkedArray:
    """Under either name, and null where the table lacks the column."""
    columns = [table[own].cast(kind) for own in names_of(table.schema, name)]
    return pc.coalesce(*columns) if columns else pa.chunked_array([pa.nulls(len(table), kind)])


def strings(table: pa.Table, name: str, default: str = "") -> pa.ChunkedArray:
    """A column as text, with the default for nulls."""
    return pc.fill_null(values(table, name, pa.string()), default)


def beginnings(column: pa.ChunkedArray, chars: int) -> list[str]:
    """Of any values, for people to read. Only whole words are shown, since half an address could not be masked."""
    try:
        texts = pc.utf8_slice_codeunits(column.cast(pa.string()), 0, chars + 1).fill_null("null").to_pylist()
    except pa.ArrowException:
        return ["…"] * len(column)
    return [text if len(text) <= chars else text.rpartition(" ")[0] + "…" for text in texts]


def doc_ids(table: pa.Table) -> pa.ChunkedArray:
    if "doc_id" in table.schema.names and not table["doc_id"].null_count:
        return strings(table, "doc_id")
    pairs = zip(strings(table, "doc_id").to_pylist(), strings(table, "url").to_pylist(), strict=True)
    return pa.chunked_array([[given or doc_id(url) for given, url in pairs]], pa.string())


def cluster_sizes(table: pa.Table) -> pa.ChunkedArray:
    """How many rows each stands for already, after an earlier refine."""
    is_count = "cluster_size" in table.schema.names and pa.types.is_integer(table["cluster_size"].type)
    return pc.max_element_wise(values(table if is_count else table.select([]), "cluster_size", pa.int64()), 1)


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """With nulls for the columns that it lacks."""
    present = set(table.schema.names)
    columns = [table[f.name].cast(f.type) if f.name in present else pa.nulls(len(table), f.type) for f in schema]
    return pa.table(columns, schema)


def with_columns(table: pa.Table, columns: Iterable[tuple[str, Any]]) -> pa.Table:
    """Each replaces the column of its name, or is appended."""
    return pa.table(dict(zip(table.schema.names, table.columns, strict=True)) | dict(columns))


def packed(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return sink.getvalue()


def unpacked(buffer: pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(buffer).read_all()


def gathered(tables: Iterable[pa.Table], rows: int, size: int = 64 << 20) -> Iterator[pa.Table]:
    """Joined until they have so many rows or bytes."""
    held: list[pa.Table] = []
    held_rows = held_size = 0
    for table in filter(len, tables):
        held.append(table)
        held_rows, held_size = held_rows + len(table), held_size + table.nbytes
        if held_rows >= rows or held_size >= size:
            yield pa.concat_tables(held)
            held, held_rows, held_size = [], 0, 0
    if held:
        yield pa.concat_tables(held)


def parquet_writer(sink: BinaryIO, schema: pa.Schema, text_column: str = "markdown") -> pq.ParquetWriter:
    return pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        compression_level=3,
        use_dictionary=REPETITIVE_COLUMNS,
        write_statistics=[name for name in schema.names if name not in (text_column, "html")],
        write_page_index=True,
    )


def tables_of(path: Path, name: str) -> Iterator[pa.Table]:
    """A file in pieces of a few megabytes. There is at least one, and the cuts depend on the file alone."""
    with naming_damage(name), path.open("rb") as opened:
        file = pq.ParquetFile(opened, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True)
        schema, groups = plain(file.schema_arrow), map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((group.total_byte_size // max(1, group.num_rows) for group in groups), default=1)
        for batch in file.iter_batches(max(1, min(BATCH_ROWS, BATCH_BYTES // max(1, row_bytes))), use_threads=False):
            batch.validate(full=True)
            yield from _halved(pa.table(batch).cast(schema))
        if not file.metadata.num_rows:
            yield schema.empty_table()


def _halved(table: pa.Table) -> Iterator[pa.Table]:
    if len(table) > 1 and table.nbytes > 4 * BATCH_BYTES:
        yield from _halved(table[: len(table) // 2])
        yield from _halved(table[len(table) // 2 :])
    else:
        yield table
