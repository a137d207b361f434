"""Files and folders in any store, which readers use as they would a Path."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ccrawl_assets.storage.stores import Listed, Reply, S3Store, Store, is_bucket
from ccrawl_assets.support.errors import BadContent, Failure, NotFound, Transient
from ccrawl_assets.support.home import require_folder, typed_path
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry

DOWNLOAD_STEP = 32 << 20


def read_range(store: Store, path: str, retry: Retry, start: int = 0, stop: int | None = None) -> tuple[bytes, Reply]:
    def read() -> tuple[bytes, Reply]:
        retry.monitor.check_stop()
        content = bytearray()
        with store.request(path, start, stop) as reply:
            for piece in reply.chunks:
                content += piece
                if stop is not None and len(content) >= stop - start:
                    break
        if store.is_remote and stop is not None and len(content) < min(stop, reply.size or stop) - start:
            raise Transient(f"the server sent {len(content)} bytes of {stop - start}")
        return bytes(content[: None if stop is None else stop - start]), reply

    return retry.call(f"{store.base}/{path}", read)


class RangeReader(io.RawIOBase):
    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read, self._size, self._position = read, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        stop = min(self._position + len(buffer), self._size)
        content = self._read(self._position, stop) if self._position < stop else b""
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


class StoredFile(NamedTuple):
    """One version of a file. Reading fails once it has been replaced."""

    store: Store
    path: str
    listed: Listed
    retry: Retry

    def __str__(self) -> str:
        return f"{self.store.base}/{self.path}"

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def stat(self) -> Listed:
        return self.listed

    def read(self, start: int, stop: int) -> bytes:
        content, reply = read_range(self.store, self.path, self.retry, start, stop) if start < stop else (b"", None)
        if reply and reply.etag and self.listed.stamp.strip('"') not in (reply.etag.strip('"'), ""):
            raise Failure(f"{self} has changed since it was listed. Run again from the start.")
        return content

    def open(self, mode: str = "rb") -> Any:
        return RangeReader(self.read, self.listed.st_size)

    def pieces(self) -> Iterator[bytes]:
        size = self.listed.st_size
        return (self.read(start, min(size, start + DOWNLOAD_STEP)) for start in range(0, size, DOWNLOAD_STEP))

    def is_as_we_put_it(self) -> bool:
        return bool(self.listed.st_size) and read_range(self.store, self.path, self.retry, 0, 1)[1].is_ours


class StoredFolder:
    """The files are listed once."""

    def __init__(self, store: Store, retry: Retry) -> None:
        self.store, self._retry = store, retry

    def __str__(self) -> str:
        return self.store.base

    @cached_property
    def files(self) -> dict[str, StoredFile]:
        listing = self._retry.call(self.store.base, self.store.files)
        return {path: StoredFile(self.store, path, listing[path], self._retry) for path in sorted(listing)}

    def __truediv__(self, path: str) -> StoredFile:
        return self.files[path]

    def glob(self, pattern: str) -> list[StoredFile]:
        paths = (path for path in self.files if path.count("/") == pattern.count("/"))
        return [self.files[path] for path in paths if fnmatchcase(path, pattern)]


File = Path | StoredFile
Folder = Path | StoredFolder


def files_in_bucket(typed: str, retry: Retry, timeout: float) -> dict[str, StoredFile]:
    """Those under a prefix, by their path there. The address of a file gives that file, under an empty path."""
    if files := StoredFolder(store := S3Store(typed, timeout), retry).files:
        return files
    folder, _, name = store.base.rpartition("/")
    with suppress(NotFound, BadContent):
        if folder != "s3:/":
            reply = read_range(store := S3Store(folder, timeout), name, retry, 0, 1)[1]
            return {"": StoredFile(store, name, Listed(reply.size or 0, reply.etag), retry)}
    return {}


def open_folder(typed: str) -> Folder:
    if is_bucket(typed):
        return StoredFolder(S3Store(typed, 30), Retry(8, Monitor()))
    require_folder(folder := typed_path(typed))
    return folder
