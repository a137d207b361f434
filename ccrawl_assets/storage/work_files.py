"""Work files, in a folder or under an S3 prefix.

An item is a row of compressed tables in `NAME.bin`, and an index in `NAME.json` that is written last. Its name holds
a digest of all that it was made from, so an item that exists is finished and current.
"""

import json
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
from filelock import FileLock, Timeout
from xxhash import xxh3_64_intdigest

from ccrawl_assets.storage.files import read_range
from ccrawl_assets.storage.stores import FolderStore, S3Store, is_bucket
from ccrawl_assets.storage.tables import packed, unpacked
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import BadContent, Failure, NotFound
from ccrawl_assets.support.retry import Retry

CODEC = pa.Codec("zstd", 1)
SCRATCH = "scratch-"
READ_GAP, READ_SPAN = 1 << 20, 16 << 20  # chunks this close together are read in one request of up to so many bytes


class DamagedItem(Failure):
    """An item is damaged or gone, and must be made again."""

    def __init__(self, name: str) -> None:
        super().__init__(f"The work file {name} is damaged or gone. Run again to make it anew.")
        self.name = name


class Chunk(NamedTuple):
    label: str
    start: int
    size: int
    raw_size: int
    rows: int
    checksum: int


class Item(NamedTuple):
    name: str
    chunks: list[Chunk]
    facts: dict[str, Any]

    def labelled(self, label: str) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.label == label]


class Draft:
    """An item that is being written."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.chunks: list[Chunk] = []
        self.facts: dict[str, Any] = {}

    def add(self, label: str, table: pa.Table) -> None:
        raw = packed(table.combine_chunks())
        small = CODEC.compress(raw)
        self.chunks.append(Chunk(label, self._file.tell(), len(small), len(raw), len(table), xxh3_64_intdigest(small)))
        self._file.write(small)


class WorkStore:
    def __init__(self, place: str, local: Path, retry: Retry, timeout: float) -> None:
        self._store = S3Store(place, timeout) if is_bucket(place) else FolderStore(Path(place))
        self._timeout = timeout
        self._retry, self._local, self._held, self.is_remote = retry, local, ExitStack(), self._store.is_remote

    @cached_property
    def scratch(self) -> Path:
        return self._held.enter_context(_scratch_in(self._local))

    def beside(self, place: str) -> "WorkStore":
        """Another store, with this one's scratch folder."""
        other = WorkStore(place, self._local, self._retry, self._timeout)
        other.scratch = self.scratch
        return other

    def close(self) -> None:
        self._held.close()

    def find(self, name: str) -> Item | None:
        try:
            checksum, _, text = self._read(f"{name}.json", 0, None).partition(b"\n")
        except (NotFound, BadContent):
            return None
        if checksum != b"%d" % xxh3_64_intdigest(text):
            return None
        chunks, facts = json.loads(text)
        return Item(name, [Chunk(*chunk) for chunk in chunks], facts)

    def get(self, name: str) -> Item:
        if item := self.find(name):
            return item
        raise DamagedItem(name)

    def tables(self, name: str, chunks: Iterable[Chunk]) -> Iterator[pa.Table]:
        for near in _neighbours(chunks):
            try:
                span = memoryview(self._read(f"{name}.bin", near[0].start, near[-1].start + near[-1].size))
            except (NotFound, BadContent):
                raise DamagedItem(name) from None
            for chunk in near:
                small = span[chunk.start - near[0].start :][: chunk.size]
                if xxh3_64_intdigest(small) != chunk.checksum:
                    raise DamagedItem(name)
                yield unpacked(CODEC.decompress(small, chunk.raw_size))

    @contextmanager
    def writing(self, name: str) -> Iterator[Draft]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            tables, index = Path(folder, "tables"), Path(folder, "index")
            with tables.open("wb") as file:
                draft = Draft(file)
                yield draft
            text = json.dumps([draft.chunks, draft.facts]).encode()
            index.write_bytes(b"%d\n%s" % (xxh3_64_intdigest(text), text))
            if draft.chunks:
                self.put(f"{name}.bin", tables)
            self.put(f"{name}.json", index)

    @contextmanager
    def extending(self, name: str) -> Iterator[Draft]:
        """The chunks that it has stay where they are, so the old index holds until the new one is written."""
        with self.writing(name) as draft:
            if item := self.find(name):
                for chunk, table in zip(item.chunks, self.tables(name, item.chunks), strict=True):
                    draft.add(chunk.label, table)
            yield draft

    def put(self, path: str, file: Path) -> None:
        self._retry.call(self._store.base, partial(self._store.put, path, file))

    def paths(self) -> set[str]:
        paths = self._retry.call(self._store.base, self._store.files)
        return {path for path in paths if "/" in path and not path.startswith(SCRATCH)}

    def delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._retry.call(self._store.base, partial(self._store.delete, path))

    def discard(self, name: str) -> None:
        self.delete([f"{name}.json", f"{name}.bin"])

    def _read(self, path: str, start: int, stop: int | None) -> bytes:
        return read_range(self._store, path, self._retry, start, stop)[0]


def _neighbours(chunks: Iterable[Chunk]) -> Iterator[Sequence[Chunk]]:
    near: list[Chunk] = []
    for chunk in chunks:
        gap = chunk.start - near[-1].start - near[-1].size if near else 0
        if near and (not 0 <= gap <= READ_GAP or chunk.start + chunk.size - near[0].start > READ_SPAN):
            yield near
            near = []
        near.append(chunk)
    if near:
        yield near


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """A folder for this process alone. Those of this machine's killed ones go; locks may not reach another."""
    prefix = f"{SCRATCH}{digest_of(socket.gethostname())[:8]}-"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "sweeping"):
        for other in folder.glob(f"{prefix}*"):
            with suppress(Timeout, FileNotFoundError), FileLock(other / "lock", blocking=False):
                shutil.rmtree(other, ignore_errors=True)
        own = Path(tempfile.mkdtemp(prefix=prefix, dir=folder))
        lock = FileLock(own / "lock", thread_local=False)
        lock.acquire()
    try:
        yield own
    finally:
        shutil.rmtree(own, ignore_errors=True)
        lock.release()
