"""Exact and near duplicates across shards and crawls, and which row of each cluster to keep."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.analysis.neighbours import cluster
from ccrawl_assets.corpus.folder import parquet_files
from ccrawl_assets.corpus.summary import holds_markdown
from ccrawl_assets.support.database import connect, scanning
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.home import require_folder

MEMORY_LIMIT = "2GB"  # DuckDB spills the rest to disk
LARGEST_LISTED = 5
KEEP_LIST_FORMATS = {
    ".parquet": "FORMAT parquet, COMPRESSION zstd",
    ".jsonl": "FORMAT json",
    ".tsv": "HEADER, DELIMITER '\t'",
}

# A row's place is its file's number and its row number in one integer, so the lowest place is the first row.
# Extractors are kept apart: one page through two of them is a comparison, not a duplicate.
ROWS = """
    CREATE TABLE rows AS
    SELECT (file_number << 32) + row_number AS place, coalesce(split_part(extractor, '@', 1), 'h2m') AS engine,
           md5_number(markdown) AS text, strlen(markdown) AS bytes, simhash
    FROM files WHERE markdown != ''
"""
TEXTS = """
    CREATE TABLE texts AS
    SELECT engine, min(place) AS place, count(*) AS copies, min(bytes) AS bytes,
           CASE WHEN min(bytes) >= $min_bytes THEN nullif(min(simhash), 0) END AS simhash
    FROM rows GROUP BY engine, text
"""
# The longest text of a cluster is kept, and of equal ones the first.
KEPT = """
    CREATE TABLE kept AS
    SELECT arg_min(place, place - (bytes::HUGEINT << 64)) AS place,
           sum(copies) AS size, count(*) AS texts, max(bytes) AS bytes
    FROM texts JOIN clusters USING (engine, simhash) GROUP BY engine, root
    UNION ALL SELECT place, copies, 1, bytes FROM texts WHERE simhash IS NULL
"""
WITH_URLS = """
    CREATE TABLE listed AS
    SELECT place, doc_id, url, size::BIGINT AS cluster_size
    FROM files JOIN {kept} kept ON kept.place = (file_number << 32) + row_number
"""
KEEP_LIST = """
    SELECT list_extract($names, (place >> 32) + 1) AS file, place & 4294967295 AS row, doc_id, url, cluster_size
    FROM listed ORDER BY place
"""


@dataclass(frozen=True)
class Duplicates:
    files: int
    rows: int
    exact_duplicates: int
    near_duplicates: int
    kept: int
    clusters: int  # with more than one row
    markdown_bytes: int
    kept_bytes: int
    rows_without_simhash: int
    distance: int
    largest: list[dict[str, object]]


def corpus_files(folder: Path) -> list[Path]:
    """Sub-folders count, so a download of a Hub repo works as it is."""
    require_folder(folder)
    if files := [path for path in parquet_files(folder) if holds_markdown(path)]:
        return files
    raise UsageError(f"{folder} holds no Markdown Parquet files.")


def find_duplicates(folder: Path, distance: int, min_bytes: int, keep_list: Path | None) -> Duplicates:
    files = corpus_files(folder)
    if keep_list and _holds_rows(keep_list):
        raise UsageError(f"--keep-list {keep_list} would overwrite a file of the corpus. Name another.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        connect(memory_limit=MEMORY_LIMIT, temp_directory=scratch) as database,
    ):
        database.execute("SET preserve_insertion_order = false")
        with scanning(database, files, markdown="string", extractor="string", simhash="uint64"):
            database.execute(ROWS)
        rows, size, unhashed = database.execute(
            "SELECT count(*), coalesce(sum(bytes), 0), count(*) - count(simhash) FROM rows"
        ).fetchall()[0]
        database.execute(TEXTS, {"min_bytes": min_bytes})
        database.execute("DROP TABLE rows")
        _cluster(database, distance)
        database.execute(KEPT)
        totals = (
            "SELECT count(*), coalesce(sum(texts), 0), count(*) FILTER (size > 1), coalesce(sum(bytes), 0) FROM kept"
        )
        kept, texts, clusters, kept_size = database.execute(totals).fetchall()[0]
        top = f"(FROM kept WHERE size > 1 ORDER BY size DESC, place LIMIT {LARGEST_LISTED})"
        with scanning(database, files, doc_id="string", url="string"):
            database.execute(WITH_URLS.format(kept="kept" if keep_list else top))
        largest = database.execute(f"SELECT size, url FROM {top} JOIN listed USING (place) ORDER BY size DESC, place")
        listed: list[dict[str, object]] = [{"rows": int(count), "url": url} for count, url in largest.fetchall()]
        if keep_list:
            _write_keep_list(database, [str(path.relative_to(folder)) for path in files], keep_list)
    return Duplicates(
        len(files), rows, rows - texts, texts - kept, kept, clusters, size, kept_size, unhashed, distance, listed
    )


def _holds_rows(path: Path) -> bool:
    """Rows of any corpus, or a list of skipped pages. An earlier keep list is neither."""
    try:
        return path.is_file() and bool({"markdown", "reason"} & {*pq.read_schema(path).names})
    except (OSError, pa.ArrowException):
        return False


def _cluster(database: duckdb.DuckDBPyConnection, distance: int) -> None:
    database.execute("CREATE TABLE clusters (engine TEXT, simhash UBIGINT, root UINTEGER)")
    for (engine,) in database.execute("SELECT DISTINCT engine FROM texts WHERE simhash IS NOT NULL").fetchall():
        distinct = database.sql(
            "SELECT DISTINCT simhash FROM texts WHERE engine = ? AND simhash IS NOT NULL", params=[engine]
        )
        table: Any = distinct.to_arrow_table()
        values = table["simhash"].combine_chunks()
        roots = cluster(memoryview(values.buffers()[1]).cast("B")[: 8 * len(values)].cast("Q"), distance)
        database.register(
            "found",
            pa.table(
                {"simhash": values, "root": pa.Array.from_buffers(pa.uint32(), len(roots), [None, pa.py_buffer(roots)])}
            ),
        )
        database.execute("INSERT INTO clusters SELECT ?, simhash, root FROM found", [engine])
        database.unregister("found")


def _write_keep_list(database: duckdb.DuckDBPyConnection, names: list[str], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    database.execute("SET preserve_insertion_order = true")
    form = KEEP_LIST_FORMATS.get(path.suffix.lower(), "FORMAT csv, HEADER")
    try:
        database.execute(f"COPY ({KEEP_LIST}) TO $target ({form})", {"names": names, "target": str(path.absolute())})
    except duckdb.IOException as error:
        raise Failure(f"Cannot write {path}: {error}") from error
