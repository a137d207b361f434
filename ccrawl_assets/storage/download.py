"""A file as a stream of bytes that is whole, or raises."""

import codecs
from collections.abc import Generator, Iterator

from isal.isal_zlib import crc32

from ccrawl_assets.storage.stores import Reply, Store, unsigned
from ccrawl_assets.storage.throttle import Blocked
from ccrawl_assets.support.errors import BadContent, Failure, Transient
from ccrawl_assets.support.retry import Retry

MIN_PROGRESS_BYTES = 4096  # an attempt that gets this far starts the count of failures again
SIGNATURES = (b"\x1f\x8b", b"WARC/", b"filedesc://", b"PK\x03\x04")  # gzip, WARC, ARC, WACZ


class SourceChanged(Failure):
    """The bytes already read belong to another version of the file."""


class Download:
    """Resumes by Range after a stall or a cut, and reads past the known bytes where Range is ignored."""

    def __init__(self, store: Store, path: str, retry: Retry, start: int = 0, stop: int | None = None) -> None:
        self.address = unsigned(f"{store.base}/{path}")
        self.size: int | None = None
        self.etag = ""
        self.position = start
        self.passed_over = 0  # bytes that a server sent because it ignores ranges
        self._store, self._path, self._retry, self._start, self._stop = store, path, retry, start, stop
        self._checksum = 0

    def chunks(self) -> Generator[bytes, None, None]:
        failures, blocks, gate = 0, 0, self._store.gate
        while True:
            before = self.position
            if gate:
                gate.pass_through(self._retry)
            try:
                with self._store.request(self._path, self.position, self._stop) as reply:
                    yield from self._read(reply)
                if self._is_complete(self.position > before):
                    return
            except Transient as error:
                if self.position == self._stop:
                    return
                failures = 1 if self.position - before >= MIN_PROGRESS_BYTES else failures + 1
                self._retry.wait(self.address, error, failures)
            except Blocked as error:
                blocks += 1
                if not gate or blocks >= self._retry.attempts:
                    raise
                gate.wait_out(error, self._ask_for_one_byte, self._retry)

    def _ask_for_one_byte(self) -> None:
        with self._store.request(self._path, self.position, self.position + 1):
            pass

    def _is_complete(self, advanced: bool) -> bool:
        if self.position == self._stop or (self._stop is None and self.position == self.size):
            return True
        if self.size is not None and self.position < self.size:
            raise Transient(f"the stream ended at byte {self.position} of {self.size}")
        # With no stated size, only a request that brings nothing more proves the end.
        if self.size is None and advanced:
            return False
        if self._stop is not None:
            raise BadContent(f"{self.address} ends before byte {self._stop}.")
        return True

    def _read(self, reply: Reply) -> Iterator[bytes]:
        if reply.start not in (0, self.position):
            raise Transient(f"asked for byte {self.position} and got byte {reply.start}")
        position, checksum, is_first = reply.start, 0, True
        for chunk in filter(None, reply.chunks):
            self._retry.monitor.check_stop()
            if is_first:
                self._check_identity(reply, chunk)
                is_first = False
            known = min(len(chunk), self.position - position)
            if known:
                self.passed_over += known
                checksum = crc32(chunk[max(0, self._start - position) : known], checksum)
                if position + known == self.position and checksum != self._checksum:
                    raise self._changed()
            fresh = chunk[known : None if self._stop is None else self._stop - position]
            position += len(chunk)
            if fresh:
                self._checksum = crc32(fresh, self._checksum)
                self.position += len(fresh)
                yield fresh
            if self.position == self._stop and position >= self._stop:
                if position == self._stop and self._store.is_remote:
                    next(reply.chunks, None)  # only a reply that is read to its end leaves its connection open
                return
        if position < self.position:
            raise Transient(f"the stream ended at byte {position}")
        if self.size is None:
            self.size = reply.size

    def _check_identity(self, reply: Reply, first_chunk: bytes) -> None:
        is_archive = self._store.is_remote and not self._path.endswith(".json")
        if is_archive and reply.start == 0 and _is_message(first_chunk, reply.media_type):
            raise Transient("the server sent a web page or a message, which is no archive")
        if self.position > self._start:
            other_size = None not in (self.size, reply.size) and self.size != reply.size
            if other_size or (self.etag and reply.etag and self.etag != reply.etag):
                raise self._changed()
        self.size, self.etag = reply.size if reply.size is not None else self.size, reply.etag or self.etag

    def _changed(self) -> SourceChanged:
        return SourceChanged(f"{self.address} changed while it was being read. Run the same command again.")


def _is_message(start: bytes, media_type: str) -> bool:
    """A throttling server or a proxy may answer 200 with an error in place of the file."""
    if any(signature.startswith(start[: len(signature)]) for signature in SIGNATURES):
        return False
    is_text = media_type.lower().startswith(("text/", "application/json"))
    return is_text or start.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"<", b"{"))
