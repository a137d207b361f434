"""Unpacks an archive's gzip members, noticing cuts and corruption and remembering where each member starts."""

import io
from collections.abc import Iterator
from typing import Any

from isal import isal_zlib

from ccrawl_assets.support.errors import BadContent

GZIP_MAGIC = b"\x1f\x8b"
INPUT_BYTES = 1 << 16  # the rest of the input is copied at each member's end, so keep it short
MAX_RATIO = 250
RATIO_APPLIES_FROM = 256 << 20


class UnpackLimit:
    """Refuses an archive that unpacks out of all proportion."""

    def __init__(self, packed: int | None = None) -> None:
        """`packed` is the size in an outer container. Without one, it is what the reader has taken in so far."""
        self._packed, self._unpacked = packed, 0

    def add_packed(self, size: int) -> None:
        self._packed = (self._packed or 0) + size

    def count(self, unpacked: int, taken_in: int = 0) -> None:
        self._unpacked += unpacked
        if self._unpacked > max(RATIO_APPLIES_FROM, MAX_RATIO * (taken_in if self._packed is None else self._packed)):
            raise BadContent(f"it unpacks to more than {MAX_RATIO} times its size")


class Inflater(io.RawIOBase):
    """Reads plain files as they are."""

    def __init__(
        self, chunks: Iterator[bytes], offset: int = 0, limit: UnpackLimit | None = None, unpacked: int = 0
    ) -> None:
        """`offset` and `unpacked` are where the chunks start, in the file and in its content."""
        self._limit = limit or UnpackLimit()
        self._pieces = (
            memoryview(chunk)[start : start + INPUT_BYTES]
            for chunk in chunks
            for start in range(0, len(chunk), INPUT_BYTES)
        )
        self._input: bytes | memoryview = b""
        self._member: Any = None
        self.is_gzip: bool | None = None
        self._first_offset = self._offset = offset
        self._unpacked = unpacked
        self.member_starts = {unpacked: offset}  # unpacked position to position in the file

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._unpacked

    def readinto(self, buffer: Any) -> int:
        data = self.block(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def block(self, size: int) -> bytes | memoryview:
        """Up to `size` bytes of one member; none at the end."""
        if self.is_gzip is None:
            while len(self._input) < len(GZIP_MAGIC) and (piece := next(self._pieces, b"")):
                self._input = bytes(self._input) + piece
            self.is_gzip = self._input[:2] == GZIP_MAGIC
        data = self._inflate(size) if self.is_gzip else self._take(size)
        self._limit.count(len(data), self._offset - self._first_offset if self.is_gzip else self._unpacked)
        return data

    def _take(self, size: int) -> bytes | memoryview:
        available = self._input or next(self._pieces, b"")
        self._input = available[size:]
        self._unpacked += min(size, len(available))
        return available[:size]

    def _inflate(self, size: int) -> bytes:
        while True:
            self._input = self._input or next(self._pieces, b"")
            if self._member is None:
                if not self._input:
                    return b""
                self._member = isal_zlib.decompressobj(wbits=31)
            fed = len(self._input)
            try:
                data: bytes = self._member.decompress(self._input, size)
            except isal_zlib.error as error:  # type: ignore[misc]
                raise BadContent(f"its gzip data is corrupt near byte {self._offset} ({error})") from error
            self._input = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
            self._offset += fed - len(self._input)
            self._unpacked += len(data)
            if self._member.eof:
                self._member = None
                self.member_starts[self._unpacked] = self._offset
            elif not fed and not data:
                raise BadContent(f"it is cut short inside a gzip member, at byte {self._offset}")
            if data:
                return data
