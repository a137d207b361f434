"""Cuts an archive that is gzipped by record into slices, still packed, for workers to read side by side.

A cut is a guess: it is made where a gzip member seems to start a WARC record. Reading the slice before it proves it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from isal import isal_zlib

from ccrawl_assets.support.errors import BadContent
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES, Capture
from ccrawl_assets.warc.inflate import UnpackLimit
from ccrawl_assets.warc.records import UNREADABLE, Passage, read_captures

# Slices grow with their offset, so that a small archive still gives every worker some.
LEAST_BYTES, MOST_BYTES, SLICES_PER_DOUBLING = 1 << 16, 1 << 20, 32
MEMBER_START = b"\x1f\x8b\x08"
PROBE_BYTES = 2048
MAX_PROBES = 1000  # for one cut
MAX_UNPACKED_BYTES = 64 << 20


class Slice(NamedTuple):
    chunks: list[bytes]
    offset: int
    filename: str
    is_own: bool  # see `read_captures`
    kind: str  # of the pages that are wanted
    media: frozenset[str]

    def unpacked(self) -> tuple[list[Capture], Passage] | None:
        """None unless it holds whole records, of a size that a worker can hold."""
        passage = Passage(self.media)
        captures = read_captures(
            iter(self.chunks), self.filename, self.offset, is_own=self.is_own, limit=_SliceLimit(), passage=passage
        )
        try:
            return list(passage.of_kind(captures, self.kind)), passage
        except BadContent:
            return None


class ListedRecord(NamedTuple):
    filename: str
    offset: int
    content: bytes  # empty where the file does not have all of it
    url: str  # as the list has it


class ListedSlice(NamedTuple):
    """Records that were fetched one by one. Each gives a capture, if only one with a refusal."""

    records: list[ListedRecord]
    media: frozenset[str]

    def unpacked(self) -> tuple[Iterator[Capture], Passage]:
        """The passage is complete once the captures have run out."""
        passage = Passage(self.media)
        return self._captures(passage), passage

    def _captures(self, passage: Passage) -> Iterator[Capture]:
        for filename, offset, content, url in self.records:
            place, own = f"{filename}#{offset}", Passage(self.media, not_pages=passage.not_pages)
            try:
                if not content:
                    raise BadContent("the file is missing or shorter than that")
                found = read_captures(iter([content]), filename, offset, passage=own)
                pages = [capture for capture in found if not capture.is_plain_text]
            except BadContent as error:
                passage.faults.append(f"cannot read the record at {place}: {error}")
                pages = [Capture(url or place, refusal=UNREADABLE)]
            yield from pages or [Capture(url or place, refusal="not_a_page")]


class _SliceLimit(UnpackLimit):
    def count(self, unpacked: int, taken_in: int = 0) -> None:
        self._unpacked += unpacked
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise BadContent("it is too large for a slice")


class Slicer:
    """The cuts depend on the archive's bytes alone, and not on how they arrive."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self.offset = chunks, 0
        self._passed: list[bytes] = []  # chunks that the next slice will have whole, which saves copying them
        self._held = bytearray()

    def pieces(self) -> Iterator[tuple[int, list[bytes]]]:
        """Each with its offset, up to the last place that can be cut. `rest` has what follows."""
        if not self._starts_record(0):
            return
        while (cut := self._next_cut()) is not None:
            offset, piece = self.offset, [*self._passed, bytes(memoryview(self._held)[:cut])]
            self._passed, self._held = [], self._held[cut:]
            self.offset += sum(map(len, piece))
            yield offset, piece

    def starts_with(self, signature: bytes) -> bool:
        return not (self.offset or self._passed) and self._holds(len(signature)) and self._held.startswith(signature)

    def rest(self) -> Iterator[bytes]:
        yield from filter(None, [*self._passed, bytes(self._held)])
        yield from self._chunks

    def _holds(self, size: int) -> bool:
        while len(self._held) < size and (chunk := next(self._chunks, b"")):
            self._held += chunk
        return len(self._held) >= size

    def _pass(self, size: int) -> int:
        """Returns where that many bytes end in `_held`."""
        chunk = bytes(self._held)
        while chunk and len(chunk) <= size:
            self._passed.append(chunk)
            size, chunk = size - len(chunk), next(self._chunks, b"")
        self._held = bytearray(chunk)
        return size

    def _next_cut(self) -> int | None:
        start = self._pass(min(max(self.offset // SLICES_PER_DOUBLING, LEAST_BYTES), MOST_BYTES))
        end, probes = start + MAX_PAGE_BYTES, 0
        while probes < MAX_PROBES and start < end and self._holds(start + len(MEMBER_START)):
            found = self._held.find(MEMBER_START, start, end + len(MEMBER_START) - 1)
            if found < 0:
                start = len(self._held) - len(MEMBER_START) + 1
            elif self._starts_record(found):
                return found
            else:
                start, probes = found + 1, probes + 1
        return None

    def _starts_record(self, at: int) -> bool:
        self._holds(at + PROBE_BYTES)
        try:
            start = isal_zlib.decompressobj(wbits=31).decompress(self._held[at : at + PROBE_BYTES], 16)
        except isal_zlib.error:  # type: ignore[misc]
            return False
        return start.startswith((b"WARC/1.0\r\n", b"WARC/1.1\r\n"))
