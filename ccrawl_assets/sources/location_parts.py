"""Cuts a list of index locations into parts, which are then partitions like any shard."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.home import state_folder

ROWS_AT_ONCE = 50_000
SCHEMA = pa.schema(
    {"crawl": pa.string(), "filename": pa.string(), "offset": pa.int64(), "length": pa.int64(), "url": pa.string()}
)
# The order of a list, and repeats in it, change nothing.
SORTED = 'SELECT crawl, filename, "offset", length, max(url) FROM locations GROUP BY ALL ORDER BY ALL'
DELETE_HELD = """
    DELETE FROM locations WHERE filename IN (SELECT filename FROM archives)
    OR EXISTS (FROM held WHERE held.filename = locations.filename AND held."offset" = locations."offset"
               AND coalesce(held.length = locations.length, true))
"""


class Location(NamedTuple):
    filename: str
    offset: int
    length: int
    url: str


def _file(folder: Path, crawl: str, number: int) -> Path:
    return folder / f"{crawl}.{number:06d}.parquet"


def store_parts(locations: Iterable[dict[str, Any]], part_size: int) -> tuple[str, list[str]]:
    """The list's digest and its crawls. The parts are kept beside the history, where any later run finds them."""
    digest, crawls = hashlib.sha256(f"{part_size}".encode()), []
    with tempfile.TemporaryDirectory(dir=state_folder("locations")) as scratch:
        draft = Path(scratch, "parts")
        draft.mkdir()
        for crawl, rows in groupby(_sorted(iter(locations), scratch), lambda row: row[0]):
            for number, part in enumerate(_chunks((Location(*row[1:]) for row in rows), part_size)):
                digest.update(repr((crawl, [location[:3] for location in part])).encode())
                pq.write_table(
                    pa.Table.from_pylist([location._asdict() for location in part]), _file(draft, crawl, number)
                )
            crawls.append(crawl)
        listing = digest.hexdigest()[:12]
        if crawls and not (state_folder("locations") / listing).exists():
            shutil.move(draft, state_folder("locations") / listing)
    return listing, crawls


def _chunks(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(items, size)), [])


def _database(scratch: str) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(Path(scratch, "list.duckdb"), config={"memory_limit": "1GB"})
    database.from_arrow(SCHEMA.empty_table()).create("locations")
    return database


def _sorted(locations: Iterator[dict[str, Any]], scratch: str) -> Iterator[tuple[Any, ...]]:
    with _database(scratch) as database:
        for chunk in _chunks(locations, ROWS_AT_ONCE):
            database.from_arrow(pa.Table.from_pylist(chunk, SCHEMA)).insert_into("locations")
        database.execute(SORTED)
        while rows := database.fetchmany(ROWS_AT_ONCE):
            yield from rows


def part_count(listing: str, crawl: str) -> int:
    return len(list((state_folder("locations") / listing).glob(f"{crawl}.*.parquet")))


def read_part(listing: str, crawl: str, number: int) -> list[Location]:
    file = _file(state_folder("locations") / listing, crawl, number)
    if not file.exists():
        raise Failure(f"The list {listing} is not on this machine. Run `markdown export --locations` with it here.")
    return [Location(**row) for row in pq.read_table(file).to_pylist()]


def listed_places(listing: str, crawl: str, number: int) -> pa.Table | None:
    """The filenames, offsets and lengths of a part, if it is on this machine."""
    file = _file(state_folder("locations") / listing, crawl, number)
    return pq.ParquetFile(file).read(["filename", "offset", "length"]) if file.exists() else None


@contextmanager
def unheld(
    listing: str, crawl: str, numbers: Iterable[int], places: Iterator[pa.Table], archives: list[str]
) -> Iterator[tuple[Iterator[dict[str, Any]], int]]:
    """The locations of these parts that are at none of `places` and in none of `archives`, and how many others."""
    first = next(places, None)
    if first is None and not archives:
        yield iter(()), 0
        return
    with tempfile.TemporaryDirectory(dir=state_folder("locations")) as scratch, _database(scratch) as database:
        database.execute('CREATE TABLE held (filename TEXT, "offset" BIGINT, length BIGINT)')
        for table in chain([] if first is None else [first], places):
            database.from_arrow(table).insert_into("held")
        database.register("archives", pa.table({"filename": pa.array(archives, pa.string())}))
        for number in numbers:
            rows = [location._asdict() | {"crawl": crawl} for location in read_part(listing, crawl, number)]
            database.from_arrow(pa.Table.from_pylist(rows, SCHEMA)).insert_into("locations")
        ((held,),) = database.execute(DELETE_HELD).fetchall()
        batches = database.sql("FROM locations").to_arrow_reader(ROWS_AT_ONCE)
        yield (row for batch in batches for row in batch.to_pylist()), held


def merged(locations: list[Location], gap: int, max_span: int) -> Iterator[list[Location]]:
    """Groups sorted locations that are worth one request."""
    span: list[Location] = []
    end = 0
    for location in locations:
        if span and (
            location.filename != span[0].filename
            or location.offset - end > gap
            or location.offset + location.length - span[0].offset > max_span
        ):
            yield span
            span, end = [], 0
        span.append(location)
        end = max(end, location.offset + location.length)
    if span:
        yield span
