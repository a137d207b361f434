"""A list of index locations in parts, which are then partitions like any shard.

The machine that reads a list keeps its parts beside the history. Other machines get them from the history itself.
"""

import hashlib
import io
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ccrawl_assets.sources.location_lines import NEEDED
from ccrawl_assets.sources.location_order import MEMORY_BYTES, SCHEMA, THREADS, in_parts
from ccrawl_assets.storage.database import batches, insert, on_disk
from ccrawl_assets.storage.tables import conformed
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.home import state_folder

PLACE = list(NEEDED)
DELETE_HELD = """
    DELETE FROM locations WHERE filename IN (SELECT filename FROM archives)
    OR EXISTS (FROM held WHERE held.filename = locations.filename AND held."offset" = locations."offset"
               AND coalesce(held.length = locations.length, true))
"""


class Listing:
    """The parts of one list in one crawl. `kept` reads what `share` has put into the history."""

    def __init__(self, digest: str, crawl: str, kept: Callable[[str], bytes]) -> None:
        self.digest, self.crawl, self._kept = digest, crawl, kept
        self._folder, self._name = state_folder("locations") / digest, f"locations/{digest}/{crawl}"

    @cached_property
    def _facts(self) -> tuple[int, bool]:
        """How many parts it has, and whether all point into Common Crawl's own files."""
        if stored := self._kept(self._name):
            return tuple(json.loads(stored))
        files = list(self._folder.glob(f"{self.crawl}.*.parquet"))
        names = (pq.ParquetFile(file, read_dictionary=PLACE[:1]).read(PLACE[:1])[0].unique() for file in files)
        is_public = all(name.startswith("crawl-data/CC-") for part in names for name in part.to_pylist())
        return len(files), is_public and bool(files)

    def __len__(self) -> int:
        return self._facts[0]

    @property
    def is_public(self) -> bool:
        return self._facts[1]

    def part(self, number: int) -> pa.Table:
        file = _file(self._folder, self.crawl, number)
        content = file.read_bytes() if file.exists() else self._kept(f"{self._name}/{number}")
        if not content:
            raise Failure(f"The history lacks the list {self.digest}. Give it to `markdown export --locations` again.")
        part = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        return conformed(part, SCHEMA).set_column(0, "crawl", pa.repeat(self.crawl, len(part)))

    def share(self, keep: Callable[[str, bytes], None]) -> None:
        """Without the URLs, which would take five times the room of the rest."""
        if self._kept(self._name) or not len(self):
            return
        for number in range(len(self)):
            packed, deltas = io.BytesIO(), dict.fromkeys(PLACE[1:], "DELTA_BINARY_PACKED")
            places = self.part(number).select(PLACE)
            pq.write_table(places, packed, compression="zstd", use_dictionary=PLACE[:1], column_encoding=deltas)
            keep(f"{self._name}/{number}", packed.getvalue())
        keep(self._name, json.dumps(self._facts).encode())


def _file(folder: Path, crawl: str, number: int) -> Path:
    return folder / f"{crawl}.{number:06d}.parquet"


def store_parts(locations: Iterable[pa.Table], part_size: int) -> tuple[str, list[str]]:
    """The list's digest and its crawls."""
    digest, counts = hashlib.sha256(f"{part_size}".encode()), dict[str, int]()
    with tempfile.TemporaryDirectory(dir=state_folder("locations")) as scratch:
        (draft := Path(scratch, "parts")).mkdir()
        for crawl, part in in_parts(locations, part_size, Path(scratch)):
            digest.update(_as_digested(crawl, part))
            file = _file(draft, crawl, counts.setdefault(crawl, 0))
            pq.write_table(part.drop_columns("crawl"), file, compression="zstd", use_dictionary=PLACE[:1])
            counts[crawl] += 1
        listing = digest.hexdigest()[:12]
        if counts and not (state_folder("locations") / listing).exists():
            with suppress(OSError):  # another machine has stored the same parts meanwhile
                draft.rename(state_folder("locations") / listing)
    return listing, list(counts)


def _as_digested(crawl: str, part: pa.Table) -> bytes:
    """Python's `repr` of the crawl and the list of places. Published file names hold a digest of this."""
    names = part["filename"].combine_chunks().dictionary_encode()
    quoted = pa.array([repr(name) for name in names.dictionary.to_pylist()]).take(names.indices)
    places = pc.binary_join_element_wise(quoted, *(part[name].cast(pa.string()) for name in PLACE[1:]), ", ")
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(places)], places.combine_chunks()), "), (")
    return b"(%b, [(%b)])" % (repr(crawl).encode(), joined[0].as_buffer())


@contextmanager
def unheld(
    parts: Iterable[pa.Table], places: Iterator[pa.Table], archives: list[str]
) -> Iterator[tuple[Iterator[pa.Table], int]]:
    """The locations of these parts that are at none of `places` and in none of `archives`, and how many others."""
    first = next(places, None)
    if first is None and not archives:
        yield iter(()), 0
        return
    with on_disk(state_folder("locations"), 2 * MEMORY_BYTES, THREADS) as database:
        database.execute('SET force_compression = auto; CREATE TABLE held (filename TEXT, "offset" INT8, length INT8)')
        insert(database, "held", (t.rename_columns(PLACE) for t in chain([] if first is None else [first], places)))
        insert(database, "locations", parts)
        database.register("archives", pa.table({"filename": pa.array(archives, pa.string())}))
        ((held,),) = database.execute(DELETE_HELD).fetchall()
        yield map(pa.table, batches(database, "FROM locations")), held
