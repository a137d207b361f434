"""Parquet files in any store, as a table of DuckDB."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.storage.files import File
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.errors import UsageError

ROWS_AT_ONCE = 8192
PLACE = pa.schema({"file_number": pa.int64(), "row_number": pa.int64()})


@contextmanager
def scanning(database: duckdb.DuckDBPyConnection, paths: Iterable[File], **types: str) -> Iterator[None]:
    """Lets one query read these columns of the files, with `file_number` and `row_number`, as the table `files`.

    A column that a file lacks is null. DuckDB's own reader takes a path for a glob, and lets a file's columns stand
    in for its row numbers.
    """
    wanted = pa.schema({name: pa.type_for_alias(kind) for name, kind in types.items()})
    problems: list[UsageError] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for number, path in enumerate(paths):
                with naming_damage(path):
                    yield from _batches(path, number, wanted)
        except UsageError as error:
            problems.append(error)
            raise

    database.register("files", pa.RecordBatchReader.from_batches(pa.unify_schemas([wanted, PLACE]), batches()))
    try:
        yield
    except duckdb.Error as error:
        raise (problems[0] if problems else error) from None
    database.unregister("files")


def _batches(path: File, number: int, wanted: pa.Schema) -> Iterator[pa.RecordBatch]:
    with path.open("rb") as opened, pq.ParquetFile(opened, pre_buffer=False) as file:
        present, start = [name for name in wanted.names if name in file.schema_arrow.names], 0
        rows = min(ROWS_AT_ONCE, max(1, _rows_in_a_group(file)))
        for batch in file.iter_batches(rows, columns=present):
            batch.validate(full=True)
            columns = {field.name: _column(batch, field, path) for field in wanted}
            place = {"file_number": pa.repeat(number, len(batch)), "row_number": pa.arange(start, start + len(batch))}
            start += len(batch)
            yield pa.record_batch(columns | place)


def _rows_in_a_group(file: pq.ParquetFile) -> int:
    """Groups are cut by size, so this keeps a batch of long documents small."""
    return int(file.metadata.num_rows // max(file.metadata.num_row_groups, 1))


def _column(batch: pa.RecordBatch, field: pa.Field, path: File) -> pa.Array:
    if field.name not in batch.schema.names:
        return pa.nulls(len(batch), field.type)
    try:
        return batch[field.name].cast(field.type)
    except pa.ArrowException as error:
        raise UsageError(
            f"In {path} the column {field.name} is {batch[field.name].type} and does not fit {field.type}. "
            "Another tool has changed it: cast it back, or export the file again."
        ) from error
