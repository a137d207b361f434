"""Puts each language's kept rows in a seeded order. Rows that do not fit in memory are first dealt out to files."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from ccrawl_assets.refine.files import Parts, tables_in
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.steps.shuffle import Shuffle
from ccrawl_assets.storage.tables import conformed, gathered, strings
from ccrawl_assets.support.digests import digest_of

SHUFFLED, KEY = "shuffled", "(the order of the shuffle)"
HEAP_BITS, CHUNK_BYTES = 6, 8 << 20
COPIES_WHILE_SORTING = 4
PACKING = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1))


class Shuffled:
    """A work item for each language. Like the pieces that it is made from, it loses its rows once they are written."""

    def __init__(self, space: Workspace, kept: Mapping[str, Parts], require: Callable[[set[str]], object]) -> None:
        self._space, self._kept, self._require_pieces = space, kept, require
        self._seed = next(step.seed for step in space.steps if isinstance(step, Shuffle))
        self._names = {
            label: f"{SHUFFLED}/{digest_of(self._seed, label, str(space.schema), sorted(c.checksum for _, c in parts))}"
            for label, parts in kept.items()
        }

    def parts(self) -> dict[str, Parts]:
        store = self._space.store
        self._make([label for label, name in self._names.items() if not store.find(name)])
        return {label: [(name, chunk) for chunk in store.get(name).chunks] for label, name in self._names.items()}

    def make_again(self, needed: set[str]) -> bool:
        """Whether any had lost its rows."""
        paths = self._space.store.paths()
        self._make(
            gone := [label for label, name in self._names.items() if name in needed and f"{name}.bin" not in paths]
        )
        return bool(gone)

    def _make(self, labels: list[str]) -> None:
        space = self._space
        if labels:
            self._require_pieces({name for label in labels for name, _ in self._kept[label]})
            space.watcher.inform("shuffling")
        for label in labels:
            tables = (self._with_keys(table) for table in tables_in(space, self._kept[label]))
            with space.store.writing(self._names[label]) as draft:
                ordered = self._in_order(tables, sum(chunk.raw_size for _, chunk in self._kept[label]), 64)
                for table in _in_chunks(ordered, space.text_column):
                    draft.add(label, table.drop_columns(KEY))

    def _with_keys(self, table: pa.Table) -> pa.Table:
        names = (strings(table, name) for name in ("doc_id", "url", "crawl_id", self._space.text_column))
        rows = pc.binary_join_element_wise(*names, "\0").cast(pa.binary()).to_pylist()
        keys = pa.array([xxh3_64_intdigest(row, self._seed) for row in rows], pa.uint64())
        return conformed(table, self._space.schema).append_column(KEY, keys)

    def _in_order(self, tables: Iterable[pa.Table], size: int, bits: int) -> Iterator[pa.Table]:
        """Their keys differ only in so many of the lowest bits."""
        room = self._space.plan.memory_bytes // COPIES_WHILE_SORTING
        if size <= room or bits < HEAP_BITS:  # with no bits left, the rows are all alike
            yield from (table.sort_by(KEY) for table in gathered(tables, rows=1 << 62, size=2 * room))
            return
        with tempfile.TemporaryDirectory(dir=self._space.store.scratch) as folder:
            for heap, own_size in sorted(self._deal(gathered(tables, 1 << 62, room // 4), Path(folder), bits).items()):
                with pa.OSFile(f"{folder}/{heap}") as file:
                    yield from self._in_order(map(pa.table, pa.ipc.open_stream(file)), own_size, bits - HEAP_BITS)
                Path(folder, str(heap)).unlink()

    def _deal(self, tables: Iterable[pa.Table], folder: Path, bits: int) -> dict[int, int]:
        """By the highest of those bits. Returns the size of each heap."""
        sizes, writers = dict[int, int](), dict[int, pa.RecordBatchStreamWriter]()
        with ExitStack() as stack:
            for table in tables:
                self._space.wait_for_room()
                table, start = table.sort_by(KEY), 0
                shifted = pc.shift_right(table[KEY], pa.scalar(bits - HEAP_BITS, pa.uint64()))
                for heap, count in (entry.values() for entry in pc.value_counts(shifted).to_pylist()):
                    if heap not in writers:
                        writers[heap] = stack.enter_context(
                            pa.ipc.new_stream(f"{folder}/{heap}", table.schema, options=PACKING)
                        )
                    writers[heap].write_table(part := table.slice(start, count))
                    sizes[heap], start = sizes.get(heap, 0) + part.nbytes, start + count
        return sizes


def _in_chunks(tables: Iterable[pa.Table], text_column: str) -> Iterator[pa.Table]:
    """Cut by the rows alone, so that the files are the same with any --memory."""
    held, size = list[pa.Table](), 0
    for table in tables:
        start = 0
        for at, length in enumerate(pc.binary_length(table[text_column]).to_pylist(), 1):
            if (size := size + length + 1000) >= CHUNK_BYTES:
                yield pa.concat_tables([*held, table[start:at]])
                held, size, start = [], 0, at
        held.append(table[start:].take(pa.arange(0, len(table) - start)))  # a copy, which frees the rest
    if size:
        yield pa.concat_tables(held)
