"""Work files, in a folder or under an S3 prefix.

An item is a row of compressed tables in `NAME.bin`, and an index in `NAME.json` that is written last. Its name holds
a digest of all that it was made from, so an item that exists is finished and current.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
from filelock import FileLock, Timeout
from xxhash import xxh3_64_intdigest

from ccrawl_assets.storage.stores import FolderStore, S3Store
from ccrawl_assets.storage.tables import packed, unpacked
from ccrawl_assets.support.errors import BadContent, Failure, NotFound
from ccrawl_assets.support.retry import Retry

CODEC = pa.Codec("zstd", 1)
SCRATCH = "scratch-"
READ_GAP, READ_SPAN = 1 << 20, 16 << 20  # chunks this close together are read in one request of up to so many bytes


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def move(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # To another disk a move is a copy, which a kill could cut short.
    Path(shutil.move(file, target.with_name(f".{target.name}.{os.getpid()}"))).replace(target)


class Spoiled(Failure):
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


class _Folder(FolderStore):
    def put(self, path: str, file: Path) -> None:
        move(file, Path(self.base, path))

    def delete(self, path: str) -> None:
        Path(self.base, path).unlink(missing_ok=True)

    def sizes(self) -> dict[str, int]:
        paths = (path for path in Path(self.base).glob("*/*") if not path.parent.name.startswith(SCRATCH))
        return {str(path.relative_to(self.base)): path.stat().st_size for path in paths}


class WorkStore:
    def __init__(self, place: str, local: Path, retry: Retry, timeout: float) -> None:
        self._store = S3Store(place, timeout) if place.startswith("s3://") else _Folder(Path(place))
        self._retry, self._local, self._held, self.is_remote = retry, local, ExitStack(), self._store.is_remote

    @cached_property
    def scratch(self) -> Path:
        return self._held.enter_context(_scratch_in(self._local))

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
        raise Spoiled(name)

    def tables(self, name: str, chunks: Iterable[Chunk]) -> Iterator[pa.Table]:
        for near in _neighbours(chunks):
            try:
                span = memoryview(self._read(f"{name}.bin", near[0].start, near[-1].start + near[-1].size))
            except (NotFound, BadContent):
                raise Spoiled(name) from None
            for chunk in near:
                small = span[chunk.start - near[0].start :][: chunk.size]
                if xxh3_64_intdigest(small) != chunk.checksum:
                    raise Spoiled(name)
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

    def put(self, path: str, file: Path) -> None:
        """A folder takes the file itself, and S3 a copy."""
        self._retry.call(self._store.base, partial(self._store.put, path, file))

    def paths(self) -> set[str]:
        return set(self._retry.call(self._store.base, self._store.sizes))

    def delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._retry.call(self._store.base, partial(self._store.delete, path))

    def discard(self, name: str) -> None:
        self.delete([f"{name}.json", f"{name}.bin"])

    def _read(self, path: str, start: int, stop: int | None) -> bytes:
        def read() -> bytes:
            content = bytearray()
            with self._store.request(path, start, stop) as reply:
                for piece in reply.chunks:
                    content += piece
                    if stop is not None and len(content) >= stop - start:
                        break
            return bytes(content)

        return self._retry.call(self._store.base, read)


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
    """A folder for this process alone. Those of killed processes are removed."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "sweeping"):
        for other in folder.glob(f"{SCRATCH}*"):
            with suppress(Timeout, FileNotFoundError), FileLock(other / "lock", blocking=False):
                shutil.rmtree(other, ignore_errors=True)
        own = Path(tempfile.mkdtemp(prefix=SCRATCH, dir=folder))
        lock = FileLock(own / "lock", thread_local=False)
        lock.acquire()
    try:
        yield own
    finally:
        shutil.rmtree(own, ignore_errors=True)
        lock.release()
