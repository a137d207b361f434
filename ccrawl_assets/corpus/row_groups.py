"""A Parquet file from row groups that were encoded apart, in any process.

pyarrow encodes each as a file of its own, and cannot join files without encoding them again. So their pages are
copied as they are, and the positions in their footers are moved.
"""

import struct
from collections.abc import Sequence
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus import thrift
from ccrawl_assets.corpus.thrift import Struct

REPETITIVE_COLUMNS = ["host", "crawl_date", "language", "extractor", "crawl_id", "warc_filename", "opt_out", "license"]
MAGIC = b"PAR1"

# Field numbers in parquet.thrift
FILE_ROWS, FILE_GROUPS = 3, 4
GROUP_CHUNKS, GROUP_ROWS, GROUP_START, GROUP_ORDINAL = 1, 3, 5, 7
CHUNK_START, CHUNK_METADATA = 2, 3
PAGE_STARTS = (9, 10, 11)  # in a chunk's metadata: of its data, index and dictionary pages
COLUMN_INDEX, OFFSET_INDEX = (6, 7), (4, 5)  # in a chunk: the start and the length of each
LOCATIONS, LOCATION_START = 1, 1  # in an offset index


class RowGroup(NamedTuple):
    pages: bytes
    description: Struct
    column_indexes: list[bytes]  # for each column
    offset_indexes: list[Struct]


def encode(schema: pa.Schema, batches: Sequence[bytes]) -> RowGroup:
    """Of serialized Arrow batches."""
    table = pa.Table.from_batches([pa.ipc.read_record_batch(batch, schema) for batch in batches], schema)
    file = _whole_file(schema, table, {})
    (group,) = _items(_footer_of(file), FILE_GROUPS)
    chunks = _items(group, GROUP_CHUNKS)
    indexes = [[_index_bytes(file, chunk, *fields) for chunk in chunks] for fields in (COLUMN_INDEX, OFFSET_INDEX)]
    end = min(chunk[start][1] for chunk in chunks for start, _ in (COLUMN_INDEX, OFFSET_INDEX) if start in chunk)
    offset_indexes = [thrift.read_struct(BytesIO(index)) for index in indexes[1]]
    return RowGroup(bytes(file[len(MAGIC) : end]), group, indexes[0], offset_indexes)


class JoinedFile:
    def __init__(self, file: BinaryIO, schema: pa.Schema) -> None:
        self._file, self._schema = file, schema
        self._groups: list[RowGroup] = []
        file.write(MAGIC)

    def add(self, group: RowGroup) -> None:
        distance = self._file.tell() - len(MAGIC)
        self._file.write(group.pages)
        _move(group.description, [GROUP_START], distance)
        group.description.pop(GROUP_ORDINAL, None)  # only encryption needs it
        for chunk, index in zip(_items(group.description, GROUP_CHUNKS), group.offset_indexes, strict=True):
            _move(chunk, [CHUNK_START], distance)
            _move(chunk[CHUNK_METADATA][1], PAGE_STARTS, distance)
            for location in _items(index, LOCATIONS):
                _move(location, [LOCATION_START], distance)
        self._groups.append(group._replace(pages=b""))

    def finish(self, metadata: dict[str, str]) -> None:
        chunks = [chunk for group in self._groups for chunk in _items(group.description, GROUP_CHUNKS)]
        column_indexes = [index for group in self._groups for index in group.column_indexes]
        offset_indexes = [thrift.encoded(index) for group in self._groups for index in group.offset_indexes]
        for (start, length), indexes in ((COLUMN_INDEX, column_indexes), (OFFSET_INDEX, offset_indexes)):
            for chunk, index in zip(chunks, indexes, strict=True):
                if index:
                    chunk[start][1], chunk[length][1] = self._file.tell(), self._file.write(index)
        footer = _footer_of(_whole_file(self._schema, None, metadata))
        footer[FILE_ROWS][1] = sum(group.description[GROUP_ROWS][1] for group in self._groups)
        footer[FILE_GROUPS][1] = thrift.STRUCT, [group.description for group in self._groups]
        written = thrift.encoded(footer)
        self._file.write(written + struct.pack("<I", len(written)) + MAGIC)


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


def _whole_file(schema: pa.Schema, table: pa.Table | None, metadata: dict[str, str]) -> memoryview:
    sink = BytesIO()
    with parquet_writer(sink, schema) as writer:
        if table is not None:
            writer.write_table(table, row_group_size=len(table))
        writer.add_key_value_metadata(metadata)
    return sink.getbuffer()


def _footer_of(file: memoryview) -> Struct:
    (length,) = struct.unpack("<I", file[-8:-4])
    return thrift.read_struct(BytesIO(file[-8 - length : -8]))


def _index_bytes(file: memoryview, chunk: Struct, start: int, length: int) -> bytes:
    return bytes(file[chunk[start][1] :][: chunk[length][1]]) if start in chunk else b""


def _items(fields: Struct, number: int) -> list[Any]:
    return list(fields[number][1][1])


def _move(fields: Struct, numbers: Sequence[int], distance: int) -> None:
    for number in numbers:
        if number in fields and fields[number][1]:  # zero stands for none
            fields[number][1] += distance
