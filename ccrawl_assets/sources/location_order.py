"""Sorts any number of index locations in flat memory, and groups neighbours into requests."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.storage.database import batches, insert, on_disk

SCHEMA = pa.schema(
    {"crawl": pa.string(), "filename": pa.string(), "offset": pa.int64(), "length": pa.int64(), "url": pa.string()}
)
MEMORY_BYTES, THREADS = 500_000_000, 2
SORTED = 'SELECT rank, "offset", length, url FROM locations JOIN ranks USING (file) ORDER BY 1, 2, 3, 4 DESC'


def in_parts(tables: Iterable[pa.Table], part_size: int, scratch: Path) -> Iterator[tuple[str, pa.Table]]:
    """Each part with its crawl. The order of the locations, and repeats among them, change nothing."""
    crawl, held = "", SCHEMA.empty_table()
    for table in _in_order(tables, scratch):
        for own in table["crawl"].unique().to_pylist():
            if own != crawl and len(held):
                yield crawl, held
                held = held[:0]
            crawl, held = own, pa.concat_tables([held, table.filter(pc.field("crawl") == own)])
            while len(held) >= part_size:
                yield crawl, held[:part_size]
                held = held[part_size:]
    if len(held):
        yield crawl, held


def _in_order(tables: Iterable[pa.Table], scratch: Path) -> Iterator[pa.Table]:
    numbers: dict[str, int] = {}  # the names of files are long and alike, so their numbers are sorted in their place

    def numbered(table: pa.Table) -> pa.Table:
        names = pc.binary_join_element_wise(table["crawl"], table["filename"], "\n").combine_chunks()
        names = names.dictionary_encode()
        own = pa.array([numbers.setdefault(name, len(numbers)) for name in names.dictionary.to_pylist()], pa.int32())
        return table.select(["offset", "length", "url"]).append_column("file", own.take(names.indices))

    with on_disk(scratch, MEMORY_BYTES, THREADS) as database:
        if not insert(database, "locations", map(numbered, tables)):
            return
        names = sorted(numbers)
        insert(database, "ranks", [pa.table({"file": [numbers[n] for n in names], "rank": pa.arange(0, len(names))})])
        crawls, filenames = (pa.array(name.split("\n")[at] for name in names) for at in (0, 1))
        last = np.full((3, 1), -1)
        for batch in batches(database, SORTED):
            keys = np.hstack([last, np.array(batch.columns[:3])])
            new, last = batch.filter(np.diff(keys).any(axis=0)), keys[:, -1:]
            yield pa.table([crawls.take(new["rank"]), filenames.take(new["rank"]), *new.columns[1:]], SCHEMA)


def requests_for(part: pa.Table, gap: int, max_span: int) -> Iterator[tuple[slice, int, int]]:
    """The rows that are worth one request, with its first byte and its end."""
    files = part["filename"].combine_chunks().dictionary_encode().indices.to_numpy().tolist()
    offsets, lengths = (part[name].to_numpy().tolist() for name in ("offset", "length"))
    first = end = 0
    for row, (file, offset, length) in enumerate(zip(files, offsets, lengths, strict=True)):
        if row and (file != files[first] or offset - end > gap or offset + length - offsets[first] > max_span):
            yield slice(first, row), offsets[first], end
            first, end = row, 0
        end = max(end, offset + length)
    if files:
        yield slice(first, len(files)), offsets[first], end
