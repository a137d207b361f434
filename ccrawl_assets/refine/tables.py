"""What the steps and their workers do with Arrow tables."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.urls import doc_id


def strings(table: pa.Table, name: str, default: str = "") -> pa.ChunkedArray:
    """A column as text, with the default for nulls and where the table lacks it."""
    column = table[name] if name in table.schema.names else pa.chunked_array([pa.nulls(len(table))])
    return pc.fill_null(column.cast(pa.string()), default)


def is_blank(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.binary_length(texts), 0), pc.utf8_is_space(texts))


def doc_ids(table: pa.Table) -> pa.ChunkedArray:
    if "doc_id" in table.schema.names and not table["doc_id"].null_count:
        return strings(table, "doc_id")
    pairs = zip(strings(table, "doc_id").to_pylist(), strings(table, "url").to_pylist(), strict=True)
    return pa.chunked_array([[given or doc_id(url) for given, url in pairs]], pa.string())


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """With nulls for the columns that it lacks."""
    present = set(table.schema.names)
    columns = [
        table[f.name].cast(f.type, safe=not pa.types.is_floating(f.type))
        if f.name in present
        else pa.nulls(len(table), f.type)
        for f in schema
    ]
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
