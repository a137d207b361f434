"""A DuckDB database in the scratch folder, for what does not fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from ccrawl_assets.storage.tables import gathered
from ccrawl_assets.support.database import connect
from ccrawl_assets.support.errors import Failure, Stopped

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ROWS_AT_ONCE = 122_880  # one of DuckDB's row groups
BYTES_FOR_A_THREAD = 250_000_000


@contextmanager
def on_disk(scratch: Path, memory: int, workers: int) -> Iterator["DuckDBPyConnection"]:
    import duckdb

    threads = max(1, min(workers, memory // BYTES_FOR_A_THREAD))
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        connect(memory_limit=f"{memory}B", temp_directory=folder, threads=threads) as database,
    ):
        try:
            path = f"{folder}/rows.duckdb".replace("'", "''")
            database.execute(f"ATTACH '{path}' AS disk (RECOVERY_MODE no_wal_writes); USE disk")
            # Hashes do not compress, and trying takes longer than the queries.
            database.execute("SET preserve_insertion_order = false; SET force_compression = 'uncompressed'")
            yield database
        except duckdb.OutOfMemoryException as error:
            raise Failure(f"Grouping needs more memory, or more disk in {scratch.parent}. Raise --memory.") from error
        except (duckdb.IOException, duckdb.TransactionException) as error:
            raise Failure(f"Cannot use the disk of {scratch.parent}: {str(error).splitlines()[0]}") from error
        except (duckdb.InterruptException, RuntimeError) as error:
            raise (Stopped() if "nterrupt" in str(error) else error) from None


def insert(database: "DuckDBPyConnection", name: str, tables: Iterable[pa.Table]) -> int:
    """Into a table that is made if need be, unless they have no row. Returns the rows."""
    total = 0
    for table in gathered(tables, rows=ROWS_AT_ONCE):
        database.register("incoming", table)
        database.execute(
            f"CREATE TABLE IF NOT EXISTS {name} AS FROM incoming LIMIT 0; INSERT INTO {name} FROM incoming"
        )
        database.unregister("incoming")
        total += len(table)
    return total


def batches(database: "DuckDBPyConnection", query: str) -> Iterator[pa.RecordBatch]:
    yield from database.sql(query).to_arrow_reader(ROWS_AT_ONCE)
