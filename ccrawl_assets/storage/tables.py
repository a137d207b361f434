"""What the steps and their workers do with Arrow tables."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.support.urls import doc_id

# As FineWeb and datatrove call the columns that the steps read.
OTHER_NAMES = {"doc_id": "id", "crawl_date": "date", "crawl_id": "dump", "language_confidence": "language_score"}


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


def is_blank(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.binary_length(texts), 0), pc.utf8_is_space(texts))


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
